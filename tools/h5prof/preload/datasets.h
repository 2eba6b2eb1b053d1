/* The datasets that the process has open. Handles to one dataset share its cache, and one record
 * here. Functions take the ledger's lock themselves unless they say otherwise, and accept a NULL
 * dataset. */
#ifndef PRELOAD_DATASETS_H
#define PRELOAD_DATASETS_H

#include "base/text.h"
#include "recorder.h"

struct dataset {
    struct library *library;
    uint64_t key, file;
    struct dataset *next_alike, *next_dirty, **dirty_link; /* the link is NULL unless it is dirty */
    hid_t used_id;                                         /* the handle of its latest I/O */
    unsigned handles, generation;
    int64_t number; /* of its tally in the ledger of that generation, or -1 */
    uint64_t opens; /* not yet in a tally */
    bool created, in_session;
    /* Copies of what each transfer needs. */
    struct layout layout;
    uint64_t elements, calls;
    bool uncached, wasteful, variable;
    hid_t memory_type; /* of the latest transfer, and what it means: */
    uint64_t memory_element_bytes;
    bool converts_softly;
};

/* After an open or create. `filled_bytes` is the raw data that it wrote. */
struct dataset *dataset_opened(struct library *library, hid_t id, bool created,
                               uint64_t filled_bytes);
/* Before a call on an id: its dataset, if it is one. With `using`, it is given a tally if it has
 * none. */
struct dataset *dataset_behind(struct library *library, hid_t id, bool using, bool writing);
void dataset_closed(struct library *library, hid_t id);
/* After a file or the whole library has been closed, which may have closed datasets too. */
void datasets_forget_closed(struct library *library, bool all);
void dataset_resized(struct dataset *dataset, hid_t id, bool refreshed, uint64_t filled_bytes);
void dataset_moved_chunk(struct dataset *dataset, const struct file_io *io);
/* After a flush of that dataset, or of the file with that key. */
void datasets_flushed(struct dataset *dataset, uint64_t file);

uint64_t datasets_file_key(const struct library *library, hid_t id);
/* Before a file is flushed: has each dataset write its chunks out in turn, as the flush would, so
 * that the bytes can be told apart. */
void datasets_write_out(struct library *library, uint64_t file);

/* These need the lock. */
struct dataset_tally *dataset_tally(const struct dataset *dataset);
int64_t dataset_number(const struct dataset *dataset);
void dataset_mark_dirty(struct dataset *dataset);
void dataset_mark_clean(struct dataset *dataset);
/* Credits a raw write outside a call on any one dataset to the dirty dataset that it must be from.
 */
void datasets_credit_write(uint64_t file, uint64_t bytes);

/* Ask HDF5, and so must not have the lock. */
void describe_dataset(const struct library *library, hid_t id, struct dataset_tally *tally,
                      bool *allocated_early);
void describe_cache(const struct library *library, hid_t id, struct cache *cache);
uint64_t describe_extent(const struct library *library, hid_t id, struct shape *shape);
void describe_type(const struct library *library, hid_t type, char name[static 24]);

#endif
