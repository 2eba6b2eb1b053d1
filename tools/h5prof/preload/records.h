/* The records from which h5prof makes the trace and the timeline. They gather in the ledger's
 * buffer, and spill to a file when it is full. */
#ifndef H5PROF_PRELOAD_RECORDS_H
#define H5PROF_PRELOAD_RECORDS_H

#include "access/record.h"
#include "recorder.h"

void records_append(struct ledger *ledger, const uint8_t *body, size_t bytes);

void records_append_access(struct ledger *ledger, const struct ledger_entry *entry,
                           const struct access *access);

/* For OP_FLUSH and OP_CLOSE, which have no fields. */
void records_append_operation(struct ledger *ledger, const struct ledger_entry *entry,
                              enum operation operation);

/* For OP_RESIZE and RECORD_INHERIT, whose fields here are the entry's extent. */
void records_append_extent(struct ledger *ledger, const struct ledger_entry *entry, unsigned type);

#endif
