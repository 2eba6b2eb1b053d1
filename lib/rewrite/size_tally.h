/* What all of a sample's chunks would take under some filters, from the few that were tried.
 *
 * A chunk's weight is what a quick codec makes of it. Another codec may gain a third on that where
 * the data is nearly empty, and nothing where it is noise. So a chunk speaks only for its own
 * class, which has those of about the same weight, and for the nearest classes in which none was
 * tried. */
#ifndef REWRITE_SIZE_TALLY_H
#define REWRITE_SIZE_TALLY_H

#include "rewrite/sample.h"

#define WEIGHT_CLASSES 64 /* one for each power of two */

struct size_tally {
    const struct sample *sample;
    bool shuffles;
    double weight;

    struct weight_class {
        size_t first_chunk;
        double weight;
        double tried_weight, tried_bytes;
    } classes[WEIGHT_CLASSES];
};

void size_tally_begin(struct size_tally *tally, const struct sample *sample,
                      const struct filters *filters);

void size_tally_add(struct size_tally *tally, size_t chunk, double stored_bytes);

/* Whether much of the weight is in chunks unlike all that were tried. If so it gives one of them.
 */
bool size_tally_wants(const struct size_tally *tally, size_t *chunk);

/* Of all the sample. A chunk must have been added. */
double size_tally_bytes(const struct size_tally *tally);

#endif
