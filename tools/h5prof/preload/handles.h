/* From ids, and from places in files, to datasets. All of it needs the ledger's lock. */
#ifndef PRELOAD_HANDLES_H
#define PRELOAD_HANDLES_H

#include "datasets.h"

struct dataset *handle_find(const struct library *library, hid_t id);
/* Joins the id to the dataset with that key, which is new if there is none or `replacing`. NULL
 * without memory. */
struct dataset *handle_add(struct library *library, hid_t id, uint64_t key, bool replacing);
/* Returns the id's dataset, or NULL. */
struct dataset *handle_remove(const struct library *library, hid_t id);
/* Lists the library's ids in an array that the caller frees, and returns how many. */
size_t handles_list(const struct library *library, hid_t **ids);

#endif
