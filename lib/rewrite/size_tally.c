#include "rewrite/size_tally.h"

#include <math.h>
#include <stdlib.h>

/* A class needs a trial of its own if it has this share of the weight, and its neighbours had none.
 */
#define HEAVY_SHARE 0.1

static double weight_of(const struct size_tally *tally, size_t chunk)
{
    const struct chunk_weights *weights = &tally->sample->weights[chunk];

    return fmax(1, tally->shuffles ? weights->shuffled : weights->plain);
}

static struct weight_class *class_of(struct size_tally *tally, size_t chunk)
{
    return &tally->classes[ilogb(weight_of(tally, chunk))];
}

void size_tally_begin(struct size_tally *tally, const struct sample *sample,
                      const struct filters *filters)
{
    bool shuffles = filters_find(filters, FILTER_SHUFFLE) || filters_find(filters, FILTER_BLOSC) ||
                    filters_find(filters, FILTER_BITSHUFFLE);
    *tally = (struct size_tally){.sample = sample, .shuffles = shuffles};

    for (size_t chunk = sample->count; chunk-- > 0;) {
        struct weight_class *class = class_of(tally, chunk);
        double weight = sample->weights[chunk].counts_as * weight_of(tally, chunk);
        class->first_chunk = chunk;
        class->weight += weight;
        tally->weight += weight;
    }
}

void size_tally_add(struct size_tally *tally, size_t chunk, double stored_bytes)
{
    struct weight_class *class = class_of(tally, chunk);
    double counts_as = tally->sample->weights[chunk].counts_as;

    class->tried_weight += counts_as * weight_of(tally, chunk);
    class->tried_bytes += counts_as * stored_bytes;
}

static int nearest_tried_class(const struct size_tally *tally, int wanted)
{
    int nearest = 2 * WEIGHT_CLASSES;

    for (int i = 0; i < WEIGHT_CLASSES; i++)
        if (tally->classes[i].tried_weight > 0 && abs(i - wanted) < abs(nearest - wanted))
            nearest = i;
    return nearest;
}

bool size_tally_wants(const struct size_tally *tally, size_t *chunk)
{
    for (int i = 0; i < WEIGHT_CLASSES; i++) {
        bool is_heavy = tally->classes[i].weight >= HEAVY_SHARE * tally->weight;

        if (is_heavy && abs(nearest_tried_class(tally, i) - i) > 1) {
            *chunk = tally->classes[i].first_chunk;
            return true;
        }
    }
    return false;
}

double size_tally_bytes(const struct size_tally *tally)
{
    double bytes = 0;

    for (int i = 0; i < WEIGHT_CLASSES; i++) {
        const struct weight_class *tried = &tally->classes[nearest_tried_class(tally, i)];
        bytes += tally->classes[i].weight / tried->tried_weight * tried->tried_bytes;
    }
    return bytes;
}
