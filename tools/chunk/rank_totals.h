/* Under MPI, each rank reads some of the windows. This adds their figures up for a row. */
#ifndef CHUNK_RANK_TOTALS_H
#define CHUNK_RANK_TOTALS_H

#include "measurement.h"
#include "team/rank_records.h"

/* The places in a rank_record's figures. */
enum rank_figure {
    RANK_READ_BYTES,
    RANK_READ_CALLS,
    RANK_ENTRY_BYTES,
    RANK_CAPACITY,
    RANK_ENTRIES,
    RANK_CAPACITY_EVICTIONS,
    RANK_COLLISION_EVICTIONS,
    RANK_FIGURE_COUNT,
};

/* Collective. Makes the measurement that of all ranks, and gives rank 0 the record of each, which
 * the caller frees. `modelled` is what the model says of this rank's cache. */
int rank_totals_gather(const struct model_setup *setup, const struct traffic *modelled,
                       struct measurement *measurement, struct rank_records *ranks);

/* Whether the rank's cache could not keep all that it read. */
bool rank_cache_spilled(const struct rank_record *record);

#endif
