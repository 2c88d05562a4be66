/*
 * A value is "learnt" if a run keeps it in LEARNT_DIR for the rest of the boot, because it is slow or impossible to
 * find again. Values are stored by subject (host/store.h) and key. Learning does not need the writers' lock, so verify
 * can learn too. A value that is missing, is damaged or cannot be saved is simply found again, or treated as never
 * learnt.
 */
#pragma once

#include "state/store.h"

#define LEARNT_DIR STATE_DIR "/learnt"

/* Returns the value, or NULL. A subject's file is read once, and cached until host_forget(). */
const char *learnt_recall(struct host *host, enum learnt_subject subject, const char *key);
/* Saves the value at once. Where only the key matters, pass "" as the value. */
void learnt_learn(struct host *host, enum learnt_subject subject, const char *key, const char *value);

/*
 * Saves the learnt values that version 0.2 kept in the journal and in the holding. A writer calls this before it
 * replaces either file.
 */
void learnt_take_over(struct host *host);
