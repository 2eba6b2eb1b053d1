/* What a successful read or write adds to its dataset's entry, and to the records.
 * These functions take the ledger's lock themselves. */
#ifndef H5PROF_PRELOAD_TRANSFER_H
#define H5PROF_PRELOAD_TRANSFER_H

#include "call.h"

/* For each of the call's datasets. Describes a selection in `selection_text`, unless NULL. */
void transfer_count(struct call *call, const struct arguments *arguments,
                    struct label *selection_text);

/* For a chunk that was moved as it is stored. A trace has no record for that. */
void transfer_count_direct_chunk(struct call *call);

#endif
