/* Configuration files in systemd's manner: directories of *.conf that mask and override each other. */
#pragma once

#include "host/host.h"

/* A line that is not blank or a comment. */
struct conf_line {
	const char *section; /* "" before the first */
	const char *key;     /* the whole line if it has no "=" */
	const char *value;   /* NULL if it has no "=" */
	const char *path;
	unsigned number;
};

VEC_NAMED(conf_lines, struct conf_line);

/* Returns a configuration file's text, or "" if it is not there. A file with too many lines is a fault. */
const char *conf_text(struct host *host, const char *path);
/* Appends the lines of a text, joining those that end in a backslash. */
void conf_parse(const char *text, const char *path, struct conf_lines *lines);
/* Appends the lines of a file, if it exists. */
void conf_read(struct host *host, const char *path, struct conf_lines *lines);

/* Returns the files with that suffix, in order of name. A file masks those of the same name in later directories. */
struct strv conf_files(struct host *host, struct strv dirs, const char *suffix);
/* Appends the lines of the directories' "*.conf" files, in the order of conf_files(). */
void conf_read_dirs(struct host *host, struct strv dirs, struct conf_lines *lines);
/* /etc/NAME, /run/NAME, /usr/local/lib/NAME and so on, strongest first. */
struct strv conf_dirs(const char *name);

/* The lines of a systemd daemon's file, such as "system.conf", and of its drop-ins, weakest first. */
struct conf_lines conf_read_daemon(struct host *host, const char *name);

/* The last assignment to the key, or NULL. */
const struct conf_line *conf_last(struct conf_lines lines, const char *section, const char *key);
/* Returns the first word of the line's value, without quotes or a comment. */
const char *conf_word(const struct conf_line *line);
/* "path:number" */
const char *conf_place(const struct conf_line *line);
