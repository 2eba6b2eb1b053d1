/* Moves a dataset's values from one store to another, by a schedule. */
#ifndef REWRITE_RECHUNK_H
#define REWRITE_RECHUNK_H

#include "chunkio/chunk_workers.h"
#include "codec/value_sum.h"
#include "rewrite/schedule.h"

struct rechunking {
    const struct store *source;
    struct store *target; /* gets the chunks that have any element of the source's */
    const struct schedule *schedule;
    progress_listener listener;

    int scratch_fd; /* of an empty file, if the schedule uses one */
    const char *scratch_dir;

    const struct value_summer *summer; /* or NULL */
    uint64_t source_sum;               /* is set, if there is a summer */
};

int rechunk(struct rechunking *rechunking);

/* The same sum, of the values in a store. */
struct summing {
    const struct store *store;
    const struct resources *resources;
    progress_listener listener;        /* or NULL */
    const struct value_summer *summer; /* with none, every chunk is only decoded */
    struct aside aside;                /* as in struct chunk_workers */
    uint64_t sum;
};

int store_sum_values(struct summing *summing);

#endif
