/* A dataset as the options --shape, --chunk, --type and --filter describe it. */
#ifndef APP_SPEC_H
#define APP_SPEC_H

#include "app/options.h"
#include "dataset/h5.h"
#include "report/report.h"

#define MAX_FILTERS 8

enum { SPEC_SHAPE = FIRST_TOOL_KEY, SPEC_CHUNK, SPEC_TYPE, SPEC_FILTER, SPEC_KEYS_END };

#define SPEC_TYPE_HELP "u8 to i64, f32, f64 or a NumPy name"
#define SPEC_FILTER_HELP                                                                           \
    "none, gzip[:LEVEL], shuffle, szip, fletcher32 or a plugin's number, joined by +"

/* A zeroed one is contiguous, of bytes, with no shape yet. */
struct spec {
    struct shape shape, chunk;
    unsigned type;
    uint64_t opaque_bytes; /* if not 0, the type is so many plain bytes instead */
    hid_t opaque_type;
    bool typed; /* --type was given */
    size_t filter_count;

    struct filter {
        H5Z_filter_t id;
        unsigned level;
    } filters[MAX_FILTERS];

    bool never_fills, raw_edges;
    uint32_t unlimited; /* a bit for each such axis */
};

/* Takes the value of one of the SPEC_ keys. */
int spec_parse(struct spec *spec, int key, const char *value);
/* Takes the type and filters that come nearest to those of a described dataset. */
void spec_imitate(struct spec *spec, const char *type, uint64_t element_bytes, const char *filter);
/* Checks the parts against each other and against the limits. */
int spec_check(const struct spec *spec);
/* Fails unless this HDF5 can write each filter. */
int spec_check_filters(const struct spec *spec);

/* Of the same size in the file and in memory, and not to be closed. */
hid_t spec_type(const struct spec *spec);
const char *spec_type_name(const struct spec *spec);
const char *spec_filter_text(const struct spec *spec);
struct layout spec_layout(const struct spec *spec);
/* Adds shape, chunk, type and filter. */
void spec_describe(const struct spec *spec, json_t *parameters);
/* Those fields in a phrase, such as "8x30 f32 in 4x30 chunks, gzip:4". */
const char *spec_phrase(const json_t *parameters);

/* Creates the dataset, and returns it open, or a negative id with the failure recorded. */
hid_t spec_create(const struct spec *spec, hid_t file, const char *name, const struct cache *cache);

/* The name of a number type such as "f32", with ">" before it if big-endian; or of another class.
 */
const char *h5_type_name(hid_t type);
const char *h5_filter_name(H5Z_filter_t id, unsigned level);

#endif
