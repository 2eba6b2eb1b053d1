/* What only the data in the user's file can tell. */
#ifndef CHUNK_REAL_DATA_H
#define CHUNK_REAL_DATA_H

#include "model/costs.h"
#include "rewrite/sample.h"
#include "target.h"

/* The user's dataset, open for samples. It points into itself, so it must not be copied. */
struct real_data {
    struct dataset dataset;
    struct store store;

    /* private */
    hid_t file, id;
};

/* Fails, saying why, if it cannot be sampled. real_data_close is due even then. */
int real_data_open(struct real_data *data, struct target *target);

/* Returns `result`, unless closing fails. */
int real_data_close(struct real_data *data, int result);

/* Sets what its own filters cost on a sample of it. Gives 1; 0 if that cannot be timed; or -1. */
int real_data_time_filters(struct target *target, struct costs *costs);

/* UNKNOWN and NaN where they cannot be told. */
struct rechunk_price {
    uint64_t present_bytes, stored_bytes;
    double rewrite_s; /* for the whole file, with its check, on this machine's cores */
};

int real_data_price_rechunk(struct target *target, const struct shape *chunk,
                            struct rechunk_price *price);

#endif
