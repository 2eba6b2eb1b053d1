/* This process's ledger: its file, its lock, and its entries.
 *
 * Any function that takes the ledger needs the lock. Never call HDF5 while holding it: a thread
 * inside HDF5 may be waiting for it. A child of fork starts with no ledger. */
#ifndef H5PROF_PRELOAD_RECORDER_H
#define H5PROF_PRELOAD_RECORDER_H

#include "../ledger.h"
#include "settings.h"

/* Where an entry is. A zeroed one is nowhere. */
struct entry_place {
    unsigned generation; /* of the ledger that it is in */
    uint32_t number;
    uint64_t offset; /* from the start of the ledger; 0 if there was no room */
};

const struct settings *recorder_settings(void);

/* Locks the ledger, creating it if need be. NULL, and not locked, if there can be none. */
struct ledger *recorder_lock(void);
void recorder_unlock(void);

/* Adds an entry that no call has been counted in yet. The ledger may move. */
struct entry_place recorder_add_entry(struct ledger **ledger, const struct dataset *description,
                                      const struct dataset_conditions *conditions);

/* NULL if it is not in this ledger. Valid until the lock is released or an entry is added. */
static inline struct ledger_entry *recorder_entry(struct ledger *ledger,
                                                  const struct entry_place *place)
{
    if (place->generation != ledger->generation || !place->offset)
        return NULL;
    return (struct ledger_entry *)((char *)ledger + place->offset);
}

/* Appends to the ledger's spill file. After a failure, ledger->stop_cause says why. */
bool recorder_spill(struct ledger *ledger, const uint8_t *bytes, size_t count);

#endif
