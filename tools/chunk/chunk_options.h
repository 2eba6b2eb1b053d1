/* What the user asked chunk to do. */
#ifndef CHUNK_CHUNK_OPTIONS_H
#define CHUNK_CHUNK_OPTIONS_H

#include "access/pattern.h"
#include "app/storage_options.h"
#include "app/values.h"
#include "dataset/dataset.h"

#define MAX_WINDOWS 64
#define MAX_CODECS 64

/* The names of OP_READ and OP_WRITE, then NULL. */
extern const char *const transfer_names[];

struct weighted_window {
    struct shape shape;
    double weight;
    unsigned operations; /* the bit of its own read: or write:, or 0 for those of --op */
};

struct chunk_options {
    /* The dataset. */
    const char *file;
    const char *dataset_name;
    const char *trace;
    struct dataset made_up; /* from --shape, --chunk, --type and --filter */
    bool type_given;
    bool fresh;

    /* The accesses. */
    struct weighted_window windows[MAX_WINDOWS];
    size_t window_count;
    struct sweep scales;
    unsigned orders;       /* a bit for each enum order */
    unsigned operations;   /* a bit for each enum operation */
    uint64_t window_limit; /* --count; 0 for all */

    /* The cache. */
    struct sweep caches;
    uint64_t slots; /* UNKNOWN unless given */
    double w0;      /* NaN unless given */

    /* Prediction. */
    bool model;
    bool exact;
    bool advise;
    bool verify;
    uint64_t memory_bytes;
    struct storage_options storage;

    bool codecs;
    const char *codec_list; /* NULL for the usual ones */

    /* From the options that every tool has. */
    const char *scratch_dir;
    const char *work_dir;
    uint64_t seed;
    bool plots;

    bool classic_dataset; /* neither --shape, --file nor --trace was given */
    bool classic_test;    /* nor anything else that changes the classic test */
};

/* As they are before any option is given. */
void chunk_options_init(struct chunk_options *options);

/* Checks the options against each other, and fills in the defaults that do not depend on a file. */
int chunk_options_finish(struct chunk_options *options);

static inline bool chunk_options_has_order(const struct chunk_options *options, enum order order)
{
    return (options->orders & 1U << order) != 0;
}

static inline bool chunk_options_has_storage(const struct chunk_options *options)
{
    return storage_is_given(&options->storage.profile);
}

/* Whether any window is read, or written. */
bool chunk_options_has_operation(const struct chunk_options *options, enum operation operation);

/* How many caches are to be tried: without --cache, the one default. */
size_t chunk_options_cache_count(const struct chunk_options *options);

/* One of them, with whatever was not given taken from `defaults`. */
struct cache chunk_options_cache(const struct chunk_options *options, size_t index,
                                 const struct layout *layout, const struct cache *defaults);

#endif
