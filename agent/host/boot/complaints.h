/* What the kernel has said of the boot arguments and module options that it did not know. */
#pragma once

enum complaint {
	COMPLAINT_NONE,
	COMPLAINT_OF_NAME,  /* Linux has listed the arguments that it does not know since 5.14 */
	COMPLAINT_OF_VALUE, /* not every argument tells when it refuses one */
};

/* For the log's reader: the names in such a message, without the values, which may be secrets; or NULL. */
const char *complaint_gist(const char *text);
/* What that gist says of an argument, as cmdline_split() gives it. */
enum complaint complaint_about(const char *gist, const char *argument);
