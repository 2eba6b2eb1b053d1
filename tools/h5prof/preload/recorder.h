/* This process's ledger: its file, its lock, and the room for its items.
 *
 * Any function that takes the ledger needs the lock. Never call HDF5 while holding it: a thread
 * inside HDF5 may be waiting for it. A child of fork starts with no ledger. */
#ifndef H5PROF_PRELOAD_RECORDER_H
#define H5PROF_PRELOAD_RECORDER_H

#include "../ledger.h"
#include "settings.h"

const struct settings *recorder_settings(void);

/* Locks the ledger, creating it if need be. NULL, and not locked, if there can be none. */
struct ledger *recorder_lock(void);
void recorder_unlock(void);

/* The same, but only if there is one and its lock is free. */
struct ledger *recorder_try_lock(void);

/* Zeroed room for an item, or 0. The ledger may move, and with it every item. */
ledger_link recorder_allocate(struct ledger **ledger, size_t bytes);

/* Appends to the ledger's spill file. After a failure, ledger->stop_cause says why. */
bool recorder_spill(struct ledger *ledger, const uint8_t *bytes, size_t count);

#endif
