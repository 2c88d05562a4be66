VERSION = 0.3.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
UNITDIR ?= $(PREFIX)/lib/systemd/system
PRESETDIR ?= $(UNITDIR)-preset
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
# kernel-install does not look under /usr/local.
KERNELDIR ?= $(if $(filter /usr/local,$(PREFIX)),/etc,$(PREFIX)/lib)/kernel/install.d

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# The distribution's own, which sees the python3-* packages.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
JOBS := $(shell nproc)

LIBRARIES = yaml-0.1 libpci libsystemd jansson numa
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers
OWN_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DHOSTTUNE_VERSION='"$(VERSION)"' -Iagent $(WARNINGS)
LIBRARY_CFLAGS = $(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
# Before glibc 2.34, dlopen() and threads have libraries of their own.
LIBRARY_LIBS = $(or $(shell $(PKG_CONFIG) --libs $(LIBRARIES)),$(error Libraries are missing; run scripts/install-deps)) -lm -ldl -pthread
COMPILE = $(CC) $(OWN_CFLAGS) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS)

SOURCES = $(wildcard agent/*/*.c agent/*/*/*.c)
LINKED_FIRST := $(wildcard $(patsubst %,agent/%.c,$(shell grep '^[a-z]' agent/link-order)))
OBJECTS = $(BUILD)/builtin_profiles.o $(patsubst %.c,$(BUILD)/%.o,$(LINKED_FIRST) $(filter-out $(LINKED_FIRST),$(SOURCES)))
PROFILES = $(sort $(wildcard profiles/*.yaml))
UNITS = $(wildcard units/*.service units/*.timer units/*.path)
MAN_PAGES = $(patsubst docs/man/%.scd,$(BUILD)/%,$(wildcard docs/man/*.scd))

all: $(BUILD)/hosttune $(if $(shell command -v scdoc),$(MAN_PAGES))

$(BUILD)/hosttune: $(BUILD)/agent/main.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS) $(LDLIBS)

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/builtin_profiles.o: scripts/embed-profiles profiles $(PROFILES) agent/profile/files.h
	@mkdir -p $(@D)
	scripts/embed-profiles $(PROFILES) >$(@:.o=.c)
	$(COMPILE) -c -o $@ $(@:.o=.c)

$(MAN_PAGES): $(BUILD)/%: docs/man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

# Users run doctor and exec too, and Debian gives them no sbin in PATH. On Fedora the two folders are one.
install: $(BUILD)/hosttune $(MAN_PAGES)
	install -D -m 755 $(BUILD)/hosttune $(DESTDIR)$(SBINDIR)/hosttune
	mkdir -p $(DESTDIR)$(BINDIR)
	[ $(DESTDIR)$(BINDIR) -ef $(DESTDIR)$(SBINDIR) ] || ln -sfr $(DESTDIR)$(SBINDIR)/hosttune $(DESTDIR)$(BINDIR)/hosttune
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man8 $(BUILD)/hosttune.8
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man5 $(BUILD)/hosttune-profile.5
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man7 $(filter %.7,$(MAN_PAGES))
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/hosttune/schemas schemas/*.json
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/hosttune/profiles $(PROFILES)
	install -D -m 644 -t $(DESTDIR)$(UNITDIR) $(UNITS)
	sed -i 's|@SBINDIR@|$(SBINDIR)|' $(UNITS:units/%=$(DESTDIR)$(UNITDIR)/%)
	install -d $(DESTDIR)$(UNITDIR)/irqbalance.service.wants
	ln -sf ../hosttune-irqbalance.service $(DESTDIR)$(UNITDIR)/irqbalance.service.wants/
	install -D -m 644 -t $(DESTDIR)$(PRESETDIR) units/90-hosttune.preset
	install -D -m 644 -t $(DESTDIR)$(UDEVDIR) units/90-hosttune.rules
	install -D -m 755 -t $(DESTDIR)$(KERNELDIR) units/99-hosttune.install
	sed -i 's|@SBINDIR@|$(SBINDIR)|g' $(DESTDIR)$(KERNELDIR)/99-hosttune.install
	install -D -m 644 packaging/completion.bash $(DESTDIR)$(DATADIR)/bash-completion/completions/hosttune
	install -D -m 755 -t $(DESTDIR)$(DATADIR)/hosttune fleet/slurm/health-check

uninstall:
	rm -f $(DESTDIR)$(UNITDIR)/irqbalance.service.wants/hosttune-irqbalance.service $(DESTDIR)$(PRESETDIR)/90-hosttune.preset
	rm -f $(DESTDIR)$(UDEVDIR)/90-hosttune.rules $(DESTDIR)$(DATADIR)/bash-completion/completions/hosttune
	rm -f $(DESTDIR)$(BINDIR)/hosttune $(DESTDIR)$(SBINDIR)/hosttune
	rm -f $(DESTDIR)$(KERNELDIR)/99-hosttune.install $(UNITS:units/%=$(DESTDIR)$(UNITDIR)/%)
	rm -f $(DESTDIR)$(MANDIR)/man8/hosttune.8 $(DESTDIR)$(MANDIR)/man[57]/hosttune-*.[57]
	rm -rf $(DESTDIR)$(DATADIR)/hosttune

demo:
	@scripts/install-deps build demo
	@$(MAKE) -s -j$(JOBS) all
	@PYTHON=$(PYTHON) scripts/demo $(BUILD)/hosttune

deb rpm:
	@scripts/install-deps build $@
	packaging/build $@ $(VERSION) $(BUILD)

image:
	@scripts/install-deps build image
	@$(MAKE) -s -j$(JOBS) $(BUILD)/hosttune
	packaging/image localhost/hosttune:$(VERSION) $(BUILD)/hosttune-image.tar $(BUILD)/hosttune

# The profile schema and the manual's list of settings come from the settings table.
generate: $(BUILD)/hosttune
	$(PYTHON) scripts/generate.py $<

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(OBJECTS:.o=.d) $(BUILD)/agent/main.d

.PHONY: all install uninstall deb rpm image demo generate clean
.DELETE_ON_ERROR:
