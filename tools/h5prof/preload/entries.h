/* The ledger's entries, and which dataset has which. All of it needs the ledger's lock. A function
 * that takes the ledger by its address may move it. */
#ifndef H5PROF_PRELOAD_ENTRIES_H
#define H5PROF_PRELOAD_ENTRIES_H

#include "recorder.h"

/* Where an entry is. A zeroed one is nowhere. */
struct entry_place {
    unsigned generation; /* of the ledger that it is in */
    ledger_link link;    /* 0 if there was no room */
};

/* NULL if it is not in this ledger. Valid until the lock is released or the ledger moves. */
static inline struct ledger_entry *entry_at(struct ledger *ledger, const struct entry_place *place)
{
    return place->generation == ledger->generation ? ledger_item(ledger, place->link) : NULL;
}

/* The latest entry under a key, which here and below is a dataset's location_key. */
struct entry_place entries_find(struct ledger *ledger, uint64_t key);

/* After a dataset has been created where another may have been. */
void entries_forget(struct ledger *ledger, uint64_t key);

/* Adds one that no call has been counted in yet. The description's name may be NULL. */
struct entry_place entries_add(struct ledger **ledger, uint64_t key, uint64_t address,
                               const struct dataset *description,
                               const struct dataset_conditions *conditions);

/* The ledger_file with those texts, which is added if need be; or 0. */
ledger_link entries_file(struct ledger **ledger, const char *name, const char *path);

void entries_rename(struct ledger **ledger, const struct entry_place *place, const char *name);

/* That of an entry, which gets one if need be; or NULL. */
struct slow_usage *entries_slow_usage(struct ledger **ledger, const struct entry_place *place);

/* Opens of a dataset that has no entry, since it was not used, are kept for one that it may get. */
void entries_keep_opens(struct ledger *ledger, uint64_t key, uint64_t opens);

/* Counts so many calls with that selection's shape. The commonest shapes are kept: a new one takes
 * the place of the rarest. */
void entries_count_selection(struct ledger **ledger, const struct entry_place *place,
                             const struct selection *selection, uint64_t calls);

#endif
