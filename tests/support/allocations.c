/*
 * A preloaded library that fails the allocation numbered FAIL_ALLOCATION, from 1, and says "failed it" on standard
 * error. Those before main() do not count. It cannot be used beside AddressSanitizer, which owns malloc().
 */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static long countdown;

/* It runs after the constructors of the libraries that the program is linked with. */
static void __attribute__((constructor)) start(void)
{
	const char *number = getenv("FAIL_ALLOCATION");

	countdown = number ? strtol(number, NULL, 10) : 0;
}

static bool fails(void)
{
	static const char message[] = "failed it\n";

	if (countdown == 0 || --countdown > 0)
		return false;
	syscall(SYS_write, STDERR_FILENO, message, sizeof(message) - 1);
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : __libc_realloc(ptr, size);
}
