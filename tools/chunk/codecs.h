/* --codecs: lossless filters, tried on a sample of the user's chunks. */
#ifndef CHUNK_CODECS_H
#define CHUNK_CODECS_H

#include "base/messages.h"
#include "chunk_options.h"
#include "target.h"

struct codec_row {
    const char *name; /* as --filter takes it */
    struct filters filters;
    bool is_present;
    const char *skipped; /* why it has no figures, or NULL */

    double stored_bytes; /* of the whole dataset */
    double read_bytes_per_s, write_bytes_per_s;
    bool is_estimate;  /* its size is from a part of the dataset */
    bool is_confirmed; /* it has been timed in turns with the present one */
};

/* What it points to lies in the current arena. */
struct codec_study {
    const struct target *target;
    struct shape chunk; /* the dataset's own, or one for contiguous data */
    double plain_bytes; /* of the elements in stored chunks */
    uint64_t sample_bytes;

    struct codec_row *rows;
    size_t count;
    const struct codec_row *present;

    /* Each is NULL if it is no better than the present one. The first needs no plugin that the file
     * does not need already; the second is clearly better still, and does. */
    const struct codec_row *recommended, *with_plugin;
};

int codecs_study(struct codec_study *study, struct target *target,
                 const struct chunk_options *options, struct messages *messages);

/* Such as "any HDF5". */
const char *codec_readers(const struct filters *filters);

#endif
