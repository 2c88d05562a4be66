%global debug_package %{nil}
%global places PREFIX=/usr SBINDIR=%{_sbindir}

Name:           hosttune
Version:        %{hosttune_version}
Release:        1%{?dist}
Summary:        Declarative tuning agent for GPU hosts
# rpm insists on the field.
License:        Unspecified
Source0:        hosttune-%{version}.tar.gz
BuildRequires:  gcc make pkgconf scdoc libyaml-devel pciutils-devel systemd-devel jansson-devel numactl-devel

%description
hosttune compares a YAML profile with the state in effect on a Linux GPU host,
and applies or verifies it. Installing it tunes nothing; see "hosttune enable".

%prep
%setup -q

%build
make %{?_smp_mflags} CFLAGS='%{optflags}' LDFLAGS='%{?build_ldflags}'

%install
make install DESTDIR=%{buildroot} %{places}

%preun
if [ "$1" = 0 ]; then
	# Without the lock and the journal, if those are what stands in the way.
	%{_sbindir}/hosttune disable --quiet || %{_sbindir}/hosttune disable --quiet --image / || :
	systemctl --quiet --no-reload disable hosttune-metrics.timer 2>/dev/null || :
	systemctl stop hosttune-metrics.timer hosttune.service 2>/dev/null || :
fi

%files
%{_bindir}/hosttune
%{_sbindir}/hosttune
/usr/lib/kernel/install.d/99-hosttune.install
/usr/lib/systemd/system-preset/90-hosttune.preset
/usr/lib/systemd/system/hosttune*
/usr/lib/systemd/system/irqbalance.service.wants
/usr/lib/udev/rules.d/90-hosttune.rules
/usr/share/bash-completion/completions/hosttune
/usr/share/hosttune
/usr/share/man/man?/hosttune*
