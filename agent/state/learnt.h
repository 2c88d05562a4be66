/*
 * What this boot has learnt, by subject (host/store.h) and key. It needs no write lock, so verify can learn too. What
 * is missing, is damaged or cannot be saved is merely found again, or reported as if it had never been learnt.
 */
#pragma once

#include "state/store.h"

#define LEARNT_DIR STATE_DIR "/learnt"

/* The value, or NULL. A subject is read once, until host_forget(). */
const char *learnt_recall(struct host *host, enum learnt_subject subject, const char *key);
/* Saves it at once. Where only the key matters, the value is "". */
void learnt_learn(struct host *host, enum learnt_subject subject, const char *key, const char *value);

/* Saves what version 0.2 kept in the journal and the holding. A writer calls this before it replaces either. */
void learnt_take_over(struct host *host);
