/* A dataset's filters, and their names. */
#ifndef CODEC_FILTER_H
#define CODEC_FILTER_H

#include "base/text.h"

enum {
    FILTER_NONE,

    /* HDF5's own. */
    FILTER_GZIP,
    FILTER_SHUFFLE,
    FILTER_FLETCHER32,
    FILTER_SZIP,
    FILTER_NBIT,
    FILTER_SCALEOFFSET,

    /* Plugins', as the HDF Group has registered them. */
    FIRST_PLUGIN_FILTER = 256,
    FILTER_BZIP2 = 307,
    FILTER_LZF = 32000,
    FILTER_BLOSC = 32001,
    FILTER_LZ4 = 32004,
    FILTER_BITSHUFFLE = 32008,
    FILTER_ZSTD = 32015,
    FILTER_BLOSC2 = 32026,
    MAX_FILTER_ID = 65535,
};

#define FILTER_HELP                                                                                \
    "none, gzip[:LEVEL], shuffle, szip, fletcher32, zstd[:LEVEL], lz4, lzf, bzip2[:LEVEL], "       \
    "blosc[:CODEC[:LEVEL]], blosc2[:CODEC[:LEVEL]], bitshuffle[:CODEC] or a plugin's "             \
    "NUMBER[:PARAMETER...], joined by +"

#define NEWER_PLUGINS_ADVICE                                                                       \
    "install conda-forge's hdf5plugin, and name its plugins' folder in HDF5_PLUGIN_PATH"

#define FLETCHER32_BYTES 4

struct filter {
    int id;
    bool optional; /* a chunk that it fails on is stored without it */
    size_t parameter_count;
    const unsigned *parameters;
};

/* In the order in which a write applies them. It points into an arena, or to constants. */
struct filters {
    const struct filter *items;
    size_t count;
};

/* The filter of that number, with its codec's default parameters or none. */
struct filter filter_with_defaults(int id);

/* Gives it its own copy of the parameters, with one of them changed. */
int filter_set_parameter(struct filter *filter, size_t at, unsigned value, struct arena *arena);

/* How many of a stored filter's first parameters its plugin puts before those that it is given. */
size_t filter_inserted_parameters(int id);

/* Whether it may give back other values than it was given. Of unknown plugins this cannot be told.
 */
bool filter_is_lossy(const struct filter *filter);

/* How quickly HDF5 or its plugins decode a chunk, beside the time that a copy of it takes. */
enum stock_speed {
    STOCK_IS_SLOW,
    STOCK_COPIES_NOISE, /* it is slow only on what it could compress */
    STOCK_IS_QUICK,
};

/* That of the compressor among them. */
enum stock_speed filters_stock_speed(const struct filters *filters);

/* Where to get a filter's plugin, as a clause in the current arena. */
const char *filter_plugin_advice(int id);

/* Such as "gzip:4", "shuffle", "blosc:lz4:5" or "32013". */
struct label filter_name(const struct filter *filter);

/* Their names joined by +, or "none", in the current arena. */
const char *filters_text(const struct filters *filters);

/* The reverse, for a trace. It keeps only what the names say, so other parameters are defaults. */
int filters_from_text(const char *text, struct arena *arena, struct filters *filters);

/* Those that stand in for `real` on made-up data: the same codecs and levels, and otherwise
 * defaults. There are none if one of them depends on the real data's type. */
int filters_imitate(const struct filters *real, struct arena *arena, struct filters *filters);

/* With their parameters. */
int filters_copy(const struct filters *filters, struct arena *arena, struct filters *copy);

/* The first with that number, or NULL. */
const struct filter *filters_find(const struct filters *filters, int id);

/* Whether they have the same numbers and parameters. */
bool filters_equal(const struct filters *a, const struct filters *b);

/* Whether a chunk that the one has encoded means the same under the other. */
bool filters_decode_alike(const struct filters *a, const struct filters *b);

bool filters_need_plugin(const struct filters *filters);

/* Whether any of them is more than a shuffle or a checksum. */
bool filters_compress(const struct filters *filters);

#endif
