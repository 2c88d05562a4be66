#include "util/interrupt.h"

#include <signal.h>

static volatile sig_atomic_t caught;

static void on_signal(UNUSED int number)
{
	caught = 1;
}

void interrupt_catch(void)
{
	static const int signals[] = { SIGTERM, SIGINT, SIGHUP };
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	struct sigaction before;

	/* A signal that is ignored, as under nohup, stays ignored. */
	for (size_t i = 0; i < ELEMENTSOF(signals); i++)
		if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
}

bool interrupted(void)
{
	return caught;
}
