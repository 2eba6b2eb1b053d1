/* Reading a ledger's file. A process that outlives the command may still be writing it, so each
 * reading is of a copy. */
#ifndef H5PROF_LEDGER_READ_H
#define H5PROF_LEDGER_READ_H

#include "access/record.h"
#include "profiled_dataset.h"

/* Disk space is given back in steps of this. */
#define RELEASED_SPILL_BYTES (64 * KIB)

/* Each takes in those before it. */
enum ledger_part { LEDGER_TOTALS, LEDGER_BUFFER, LEDGER_ITEMS };

/* A copy that the caller frees, or NULL. What the file lacks, or was not asked for, is zero. */
struct ledger *ledger_load(const char *path, enum ledger_part last_part);

/* NULL unless so many bytes of the item are in the copy. */
const void *ledger_whole_item(const struct ledger *ledger, ledger_link link, size_t bytes);

/* They point into the ledger. */
struct profiled_file ledger_file_names(const struct ledger_file *file);

/* The entry after `entry`, or the first for NULL; NULL when no whole one is left. */
const struct ledger_entry *ledger_next_entry(const struct ledger *ledger,
                                             const struct ledger_entry *entry);

/* The dataset's texts and site are the ledger's, and it keeps no details yet. What those point to
 * goes into the current arena. */
int ledger_read_entry(const struct ledger *ledger, const struct ledger_entry *entry,
                      struct profiled_dataset *profiled, struct dataset_details *details);

typedef void (*record_visitor)(void *context, struct cursor body);

/* Visits the records in order. This can be done only once: the spill file's space is given back as
 * it goes, so that a disk which the records filled has room for the trace. */
int ledger_take_records(const char *path, record_visitor visit, void *context);

#endif
