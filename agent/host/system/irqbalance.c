#include "host/system/irqbalance.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "host/fs/fs.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/number.h"

#define SOCKET_DIR "/run/irqbalance"
#define MAX_MESSAGE 500 /* all that irqbalance 1.9.2 reads */

struct irqbalance {
	unsigned pid;
	struct strv *bans, *placed; /* the IRQs that it bans, and those that it balances; NULL until asked */
};

static struct irqbalance *cached(struct host *host)
{
	struct irqbalance *daemon = host->cache.irqbalance;

	if (daemon)
		return daemon;
	daemon = host->cache.irqbalance = NEW(struct irqbalance);
	/* An irqbalance that was killed leaves its socket behind, so check that the process exists. */
	VEC_EACH(name, host_has(host, HAS_BUS) ? fs_list(host, SOCKET_DIR) : (struct strv){ 0 }) {
		unsigned pid = (unsigned)number_or(str_until(str_or(str_after(name, "irqbalance"), ""), "."), 0);

		if (pid && streq(fs_try_line(host, str_fmt("/proc/%u/comm", pid)), "irqbalance"))
			daemon->pid = pid;
	}
	return daemon;
}

unsigned irqbalance_pid(struct host *host)
{
	return cached(host)->pid;
}

/* irqbalance answers only root, and only a message with credentials, which SO_PASSCRED has the kernel attach. */
static int exchange(struct host *host, const char *command, struct buf *reply)
{
	CLEANUP_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const char *path = str_fmt(SOCKET_DIR "/irqbalance%u.sock", irqbalance_pid(host));
	struct sockaddr_un address = { AF_UNIX };
	int r;

	if (geteuid() != 0 || host->irqbalance_hangs)
		return host->irqbalance_hangs ? -ETIMEDOUT : -EACCES;
	memcpy(address.sun_path, path, strlen(path));
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) < 0 ||
	    connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    send(fd, command, strlen(command) + 1, MSG_NOSIGNAL) < 0) /* irqbalance adds no NUL itself */
		return -errno;
	r = child_read(fd, clock_now_ms() + host->timeout_ms, reply);
	host->irqbalance_hangs = r == -ETIMEDOUT;
	return r;
}

static struct strv *irqs_in(struct buf reply)
{
	struct strv words = str_split(reply.text, " "), *irqs = NEW(struct strv);

	for (size_t i = 0; i + 1 < words.n; i++)
		if (streq(words.at[i], "IRQ"))
			VEC_PUSH(*irqs, words.at[i + 1]);
	return irqs;
}

/* "SLEEP 10 IRQ 24 LOAD 0 DIFF 0 CLASS 2 IRQ 25 ... BANNED 00000000" */
int irqbalance_bans(struct host *host, struct strv *ret)
{
	struct irqbalance *daemon = cached(host);
	struct buf reply = { 0 };

	if (!daemon->bans) {
		int r = exchange(host, "setup", &reply);

		if (r < 0 || !strstr(buf_text(&reply), "BANNED"))
			return r < 0 ? r : -EBADMSG;
		daemon->bans = irqs_in(reply);
	}
	*ret = *daemon->bans;
	return 0;
}

/* Whether irqbalance has a policy script, or a --banmod that is a part of one of the names. */
static bool may_ban(struct host *host, struct strv names)
{
	struct fs_file file = { 0 };

	fs_read_cached(host, str_fmt("/proc/%u/cmdline", irqbalance_pid(host)), &file);
	for (size_t at = 0; at < file.size; at += strlen(file.text + at) + 1) {
		const char *word = file.text + at, *module = str_after(word, "-m");

		if (str_after(word, "-l") || str_after(word, "--pol"))
			return true;
		if (str_after(word, "--banm"))
			module = strchr(word, '=') ? strchr(word, '=') + 1 : "";
		if (module && !*module && module < file.text + file.size)
			module = word + strlen(word) + 1;
		VEC_EACH(name, names)
			if (module && strstr(name, module))
				return true;
	}
	return false;
}

/* "TYPE 3 NUMBER 0 LOAD 0 SAVE_MODE 0 IRQ 24 LOAD 0 DIFF 0 CLASS 2 ..." */
bool irqbalance_passes_over(struct host *host, unsigned irq, struct strv names)
{
	struct irqbalance *daemon = cached(host);
	struct buf reply = { 0 };

	if (!may_ban(host, names))
		return false;
	if (!daemon->placed)
		daemon->placed = exchange(host, "stats", &reply) == 0 ? irqs_in(reply) : NEW(struct strv);
	/* Until irqbalance has finished a round it has placed no IRQ, and then nothing can be told. */
	return daemon->placed->n > 0 && !strv_contains(*daemon->placed, number_format(irq));
}

int irqbalance_set_bans(struct host *host, struct strv bans)
{
	const char *command;
	int r;

	/* irqbalance takes IRQ 0 for the end of the list, unless it comes first. */
	strv_sort_numerically(bans);
	command = str_fmt("settings ban irqs %s", bans.n ? strv_join(bans, " ") : "NONE");
	if (strlen(command) >= MAX_MESSAGE)
		return -E2BIG;
	r = exchange(host, command, &(struct buf){ 0 });
	host->cache.irqbalance = NULL;
	return r;
}

/* Sending the bans again would have the same effect, but the present list may be too long to send. */
int irqbalance_rescan(struct host *host)
{
	pid_t pid = (pid_t)irqbalance_pid(host);

	return pid > 0 && kill(pid, SIGHUP) < 0 && errno != ESRCH ? -errno : 0;
}

bool irqbalance_heeds_modes(struct host *host)
{
	const char *field = str_field(fs_try_line(host, str_fmt("/proc/%u/status", irqbalance_pid(host))), "CapEff");
	uint64_t capabilities;

	return field && number_parse_hex(field, &capabilities) && !(capabilities & 1U << CAP_DAC_OVERRIDE);
}
