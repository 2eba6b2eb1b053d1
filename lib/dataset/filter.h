/* A dataset's filters, and the one table of the codecs that are known by name. */
#ifndef DATASET_FILTER_H
#define DATASET_FILTER_H

#include "base/text.h"

/* HDF5's own filters. Any higher number is a plugin's. */
enum {
    FILTER_NONE,
    FILTER_GZIP,
    FILTER_SHUFFLE,
    FILTER_FLETCHER32,
    FILTER_SZIP,
    FILTER_NBIT,
    FILTER_SCALEOFFSET,
    MAX_FILTER_ID = 65535,
};

/* What H5Pset_szip stores for nearest-neighbour coding. */
#define SZIP_OPTIONS 161
#define SZIP_BLOCK_PIXELS 8

/* The codecs that --filter takes by name, in the order of its help. A row is one of:
 *   LEVELLED(name, HDF5's number, default level, least level, greatest level): typed NAME[:LEVEL]
 *   PLAIN(name, HDF5's number, how many parameters, the parameters or 0): typed NAME
 * Tables, JSON and traces then give that name in place of the number. */
/* clang-format off */
#define CODECS(LEVELLED, PLAIN) \
    LEVELLED("gzip", FILTER_GZIP, 4, 0, 9) /* the default is h5py's */ \
    PLAIN("shuffle", FILTER_SHUFFLE, 0, 0) \
    PLAIN("szip", FILTER_SZIP, 2, SZIP_OPTIONS, SZIP_BLOCK_PIXELS) \
    PLAIN("fletcher32", FILTER_FLETCHER32, 0, 0)
/* clang-format on */

#define LEVELLED_HELP(name, ...) ", " name "[:LEVEL]"
#define PLAIN_HELP(name, ...) ", " name
#define FILTER_HELP "none" CODECS(LEVELLED_HELP, PLAIN_HELP) " or a plugin's number, joined by +"

#define MAX_CODEC_PARAMETERS 8

/* A row of that table. The level, if it has one, is the first parameter. */
struct codec {
    const char *name;
    int id;
    bool has_level;
    unsigned least_level, most_level;
    size_t parameter_count;
    unsigned parameters[MAX_CODEC_PARAMETERS];
};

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

/* The codec of that name, in any letter case, or NULL. */
const struct codec *codec_find(const char *name);

/* The filter of that number, with its codec's default parameters or none. */
struct filter filter_with_defaults(int id);

/* The same at another level, for a codec that has one. */
int filter_set_level(struct filter *filter, unsigned level, struct arena *arena);

/* Such as "gzip:4", "shuffle" or "32015". */
struct label filter_name(const struct filter *filter);

/* Their names joined by +, or "none", in the current arena. */
const char *filters_text(const struct filters *filters);

/* The reverse, for a trace. It keeps only numbers and levels, so other parameters are defaults. */
int filters_from_text(const char *text, struct arena *arena, struct filters *filters);

/* Those that stand in for `real` on made-up data: the same codecs and levels, and otherwise
 * defaults. There are none if one of them depends on the real data's type. */
int filters_imitate(const struct filters *real, struct arena *arena, struct filters *filters);

bool filters_need_plugin(const struct filters *filters);

#endif
