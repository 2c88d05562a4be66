/* One question to the kernel's routing netlink, and the attributes that questions and answers are made of. */
#pragma once

#include "util/str.h"

/* A part of a message, which need not be aligned. For a part that is missing, `at` is NULL. */
struct netlink_bytes {
	const char *at;
	size_t size;
};

/* Appends an attribute. To nest attributes, collect them in a buffer and pass that as the data. */
void netlink_put(struct buf *out, uint16_t type, const void *data, size_t size);

/* Sends a request of that type, and gives the answer without its header. Returns a negative errno on failure. */
int netlink_ask(uint16_t type, struct buf request, struct netlink_bytes *ret);
/*
 * The second half of netlink_ask(): takes the header off an answer, or returns the error that the kernel
 * sent instead.
 */
int netlink_unwrap(struct netlink_bytes message, struct netlink_bytes *ret);

/* What follows a header of that size. */
struct netlink_bytes netlink_after(struct netlink_bytes bytes, size_t size);
/* Takes the first attribute off the list. False at the end, where bytes remain only if the list is malformed. */
bool netlink_next(struct netlink_bytes *list, uint16_t *ret_type, struct netlink_bytes *ret);
struct netlink_bytes netlink_find(struct netlink_bytes list, uint16_t type);
/* Copies the start of that attribute. False if it is missing or too short. */
bool netlink_get(struct netlink_bytes list, uint16_t type, void *ret, size_t size);
