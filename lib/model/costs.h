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

    /* Elements that are not copied as they are. */
    double cast_byte;           /* by a plain loop, as in NumPy; for each stored byte */
    double soft_converted_byte; /* by HDF5, where it must both swap and cast */
    double mapped_element;      /* of a selection that HDF5 maps one element at a time */
    double heap_item;           /* one variable-length value */

    /* Making or opening one thing (the mean of the two), moving its few bytes, and closing it. */
    double chunk; /* a new one, or one that is not cached, with its place in the index */
    double dataset;
    double attribute;         /* in an object that has few */
    double scanned_attribute; /* more, for each that an object in the old format ends up with */

    /* A Python wrapper's part in one read or write. They divide the time that was sampled between
     * the calls and the bytes. */
    double h5py_call;
    double wrapper_call; /* of the others */
    double wrapper_byte;

    /* h5boost. */
    double boosted_byte; /* in place of unfiltered_byte, for gzip on one core */
    double hashed_byte;  /* for each stored byte */

    struct storage_profile storage; /* whose time comes on top */
    bool is_calibrated;             /* on this machine; otherwise they are the usual ones */
};

/* Those of a usual server with gzip, so that findings do not change from run to run. `make costs`
 * measures them, and writes costs.def. */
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
