/*
 * The least that a program linked with our libraries could do in hosttune's place.
 *
 *   floor              nothing
 *   floor read ROOT    reads the governors, each device's class, vendor and config, and the GPUs' IRQ masks
 *   floor write FILE VALUE...
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char content[4096];

static ssize_t take(const char *dir, const char *name, const char *file)
{
	char path[PATH_MAX];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "%s/%s/%s", dir, name, file);
	fd = open(path, O_RDONLY);
	got = read(fd, content, 256);
	close(fd);
	if (got <= 0)
		exit(1);
	return got;
}

static void for_each(const char *dir, void (*visit)(const char *dir, const char *name))
{
	DIR *stream = opendir(dir);

	if (!stream)
		exit(1);
	for (const struct dirent *entry; (entry = readdir(stream));)
		if (entry->d_name[0] != '.')
			visit(dir, entry->d_name);
	closedir(stream);
}

static void visit_policy(const char *dir, const char *name)
{
	take(dir, name, "scaling_governor");
}

static void visit_vector(__attribute__((unused)) const char *dir, const char *name)
{
	take("proc/irq", name, "smp_affinity_list");
}

static void visit_device(const char *dir, const char *name)
{
	char vectors[PATH_MAX];

	take(dir, name, "vendor");
	take(dir, name, "config");
	take(dir, name, "class");
	snprintf(vectors, sizeof(vectors), "%s/%s/msi_irqs", dir, name);
	if (strncmp(content, "0x0302", 6) == 0)
		for_each(vectors, visit_vector);
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "read") == 0) {
		if (chdir(argv[2]) < 0)
			return 1;
		for_each("sys/devices/system/cpu/cpufreq", visit_policy);
		for_each("sys/bus/pci/devices", visit_device);
	}
	for (int i = 2; i + 1 < argc; i += 2) {
		int fd = open(argv[i], O_WRONLY);

		if (write(fd, argv[i + 1], strlen(argv[i + 1])) < 0)
			return 1;
		close(fd);
	}
	return 0;
}
