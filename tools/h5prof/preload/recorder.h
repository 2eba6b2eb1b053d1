/* This process's ledger. Never call HDF5 while holding its lock: a thread inside HDF5 may be
 * waiting for it.
 */
#ifndef PRELOAD_RECORDER_H
#define PRELOAD_RECORDER_H

#include "access/record.h"
#include "library.h"

struct settings {
    const char *folder; /* NULL if we are not to record */
    bool trace, timeline;
    int64_t verbose_pid, cache_bytes, slots, w0_millionths; /* -1 unless given */
};
const struct settings *recorder_settings(void);

/* Locks the ledger, creating it if need be. NULL, and not locked, if there can be none. It may move
 * when a dataset is added. */
struct ledger *recorder_lock(void);
void recorder_unlock(void);
/* Changes in a child after fork, whose ledger starts empty. */
extern unsigned recorder_generation;

/* These need the lock. */
struct ledger *recorder_ledger(void);
/* The number of a new, zeroed dataset tally, or -1. */
int64_t recorder_add_dataset(void);
void recorder_append(const uint8_t *body, size_t bytes);
void recorder_append_access(int64_t dataset, const struct access *access);

#endif
