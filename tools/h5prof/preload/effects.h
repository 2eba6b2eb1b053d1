/* What a followed call does to files and datasets. These ask HDF5, and take the ledger's lock
 * themselves. */
#ifndef H5PROF_PRELOAD_EFFECTS_H
#define H5PROF_PRELOAD_EFFECTS_H

#include "call.h"

/* Before the call: a close takes its id with it, and a write changes what is stored. */
void effects_prepare(struct call *call, const struct arguments *arguments);

/* After it has succeeded. `selection_text` is as for transfer_count. */
void effects_follow(struct call *call, const struct arguments *arguments, int64_t result,
                    struct label *selection_text);

#endif
