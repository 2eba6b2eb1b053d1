/* The one table of codecs. Each is a row of codecs.def, and a file beside this one. */
#ifndef CODEC_CODEC_H
#define CODEC_CODEC_H

#include "codec/coder.h"

#define MAX_CODEC_PARAMETERS 24

/* One filter's work on one chunk. */
struct coding {
    struct coder *coder;
    const struct filter *filter;
    struct span in;
    uint8_t *out;
    size_t room;
    size_t planes; /* into which a shuffle has just sorted an encoder's input; else 1 */

    struct span result; /* the codec sets its size, and may point it into `in` */
    bool lacked_room;   /* gzip's decoder sets it, since its stream does not state its size */
};

/* What an encoder gives, besides 0 and -1, for a chunk that it cannot shorten or cannot take. The
 * chunk then skips the filter, if it may. */
#define CODING_DECLINED 1

/* The chunks that a filter is to be used on. */
struct chunk_form {
    const struct shape *shape;
    size_t element_bytes;
};

struct parameters {
    unsigned values[MAX_CODEC_PARAMETERS]; /* 0 beyond the count */
    size_t count;
};

struct codec {
    /* It is typed NAME[:VARIANT][:LEVEL], with the parts that it has. Tables, JSON and traces give
     * this name in place of the number. */
    const char *name;
    int id;

    /* h5py's or hdf5plugin's, in the places that they have in a file. One that the plugin sets for
     * itself is 0. */
    struct parameters defaults;
    size_t inserted_parameters; /* that its plugin puts before those that it is given */

    /* The names of the values of one parameter, or NULL. "" stands for none; NULL ends them. */
    const char *const *variants;
    size_t variant_at;

    unsigned least_level, most_level; /* both 0 if it has no level */
    size_t level_at;

    enum stock_speed stock;
    const char *debian_package; /* that has its plugin, or NULL */
};

/* The one of that name, in any letter case, or NULL. */
const struct codec *codec_find(const char *name);

struct codec_functions {
    /* Sets the parameters that HDF5 or the plugin would as a dataset is created; or is NULL. */
    void (*complete)(struct parameters *parameters, const struct chunk_form *form);

    /* The rest is NULL where its library was missing from the build. The first says whether its
     * library is there, and it knows the meaning of every parameter. The others are given no other
     * filter. */
    bool (*handles)(const struct filter *filter);
    int (*encode)(struct coding *coding);

    /* Any bytes may come in. A failure says only what is wrong, and the caller adds where. */
    int (*decode)(struct coding *coding);

    /* For a compressor: the most that a stored chunk can decode to, by its own word. */
    uint64_t (*stated_bytes)(const struct filter *filter, struct span stored);

    /* The most memory that its encoder takes besides its output; NULL if that is little. */
    uint64_t (*state_bytes)(const struct filter *filter, uint64_t chunk_bytes);

    /* Whether its least effort may well be as small as HDF5's own output; NULL if never. */
    bool (*has_efforts)(const struct filter *filter);
};

/* All NULL for a filter that is not in the table. */
const struct codec_functions *codec_functions(int id);

/* The room that an encoder must be given for so many bytes. */
size_t most_after_filter(size_t bytes);

/* For the codecs' own files. */

static inline unsigned parameter_or(const struct filter *filter, size_t at, unsigned absent)
{
    return at < filter->parameter_count ? filter->parameters[at] : absent;
}

static inline void parameters_set(struct parameters *parameters, size_t at, uint64_t value)
{
    parameters->values[at] = (unsigned)value;
    parameters->count = max_u64(parameters->count, at + 1);
}

static inline uint64_t chunk_form_bytes(const struct chunk_form *form)
{
    return shape_elements(form->shape) * form->element_bytes;
}

#endif
