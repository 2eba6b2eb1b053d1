/* From traffic to time. */
#ifndef MODEL_COSTS_H
#define MODEL_COSTS_H

#include "access/access.h"
#include "access/storage.h"

/* Seconds for each thing that the library does. */
struct costs {
    /* Whatever the cache does. */
    double access;      /* one H5Dread or H5Dwrite */
    double visit;       /* one chunk of an access */
    double piece;       /* a contiguous piece, copied to or from the cache */
    double reach;       /* more for a piece, for each step of piece_reach */
    double copied_byte; /* between the cache and the program */

    /* The file, and the cache's memory. */
    double call;       /* one read or write of the file */
    double moved_byte; /* in such a call */
    double held_byte;  /* of memory that is touched for the first time */

    /* The filters, by a chunk's full size. */
    double filter_call;
    double unfiltered_byte;
    double filtered_byte;

    struct storage_profile storage; /* whose time comes on top */
    bool is_calibrated;             /* on this machine; otherwise they are the usual ones */
};

/* Those of a usual server with gzip, so that findings do not change from run to run. */
extern const struct costs usual_costs;

/* Those, on that storage. */
struct costs usual_costs_on(const struct storage_profile *storage);

/* All the time that traffic takes. */
double costs_seconds(const struct costs *costs, const struct traffic *traffic,
                     const struct layout *layout);

/* The part of it that is spent waiting for the storage, for raw data. */
double costs_storage_seconds(const struct costs *costs, const struct traffic *traffic);

/* The part of it that a cache can change. */
double costs_io_seconds(const struct costs *costs, const struct traffic *traffic,
                        const struct layout *layout);

#endif
