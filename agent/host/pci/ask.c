#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>

#include "host/pci/ask.h"
#include "util/child.h"
#include "util/clock.h"

struct task {
	struct host *host;
	const struct pci_device *device;
	pci_question_fn *question;
	void *answer;
	size_t size;
	int fd; /* or a negative errno */
	pid_t pid;
};

static void serve(int fd, const void *data)
{
	const struct task *task = data;
	struct host *host = task->host;

	/* child_start() has closed the parent's descriptors, so open the root again. */
	host->root_fd = open(*host->root ? host->root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	task->question(host, task->device, task->answer);
	send(fd, task->answer, task->size, MSG_NOSIGNAL);
}

struct map pci_ask_each(struct host *host, struct pci_list devices, pci_question_fn *question, size_t size)
{
	VEC(struct task) tasks = { 0 };
	struct map answers = { 0 };
	uint64_t deadline_ms;

	VEC_EACH(device, devices) {
		struct task task = { host, device, question, mem_alloc(size), size };

		if (host_has(host, HAS_DRIVERS)) {
			task.fd = child_start(serve, &task, &task.pid);
			VEC_PUSH(tasks, task);
		} else { /* The files of a copy do not hang. */
			question(host, device, task.answer);
			map_set(&answers, device->name, task.answer);
		}
	}

	deadline_ms = clock_now_ms() + host->timeout_ms;
	VEC_FOREACH(task, tasks) {
		int r = task->fd < 0 ? task->fd : child_receive(task->fd, deadline_ms, task->answer, size);

		HOST_PART(host, task->device->name)
			if (r < 0 && r != -ETIMEDOUT)
				host_note_fault(host, "cannot ask %s in a process of its own: %s", task->device->name,
						errno_text(r));
		if (r == 0)
			map_set(&answers, task->device->name, task->answer);
		if (task->fd >= 0) {
			kill(task->pid, SIGKILL);
			close(task->fd);
		}
	}

	/* Wait only briefly, since a child that is stuck in the kernel never ends. */
	deadline_ms = clock_now_ms() + 100;
	VEC_FOREACH(task, tasks)
		if (task->fd >= 0)
			child_await(task->pid, deadline_ms);
	return answers;
}
