#include "model/recorded.h"

#include "access/summary.h"

/* A trace tells only whether a chunk is there, so any size above 0 does. */
static int has_chunk(void *context, const uint64_t *at, uint64_t *bytes)
{
    const struct recording *recording = context;
    struct shape grid = layout_grid(&recording->dataset.layout);

    *bytes = set_has(&recording->holes, grid_number(&grid, at)) ? 0 : 1;
    return 0;
}

static struct stored_chunks stored_chunks_of(struct recording *recording)
{
    struct stored_chunks stored = {
        .extent = STORED_ALL,
        .fraction = 1,
        .size_ratio = recording->conditions.size_ratio,
        .context = recording,
        .sizes_unknown = true,
    };

    if (recording->holes.count) {
        stored.extent = STORED_SOME;
        stored.bytes = has_chunk;
    }
    if (recording->conditions.fresh)
        stored.extent = STORED_NONE;
    return stored;
}

struct model_setup recorded_setup(struct recording *recording)
{
    return (struct model_setup){
        .layout = recording->dataset.layout,
        .cache = recording->conditions.cache,
        .rules = cache_rules_of(recording->conditions.hdf5),
        .stored = stored_chunks_of(recording),
    };
}

int recorded_stream(struct source *source, const struct dataset *dataset, uint64_t seed,
                    struct stream *stream)
{
    struct pattern patterns[1 + MAX_LESSER_PATTERNS];
    int count = source_patterns(source, &dataset->layout.shape, seed, patterns, COUNT_OF(patterns));
    if (count < 0)
        return -1;
    if (count == 0)
        return fail("the trace has no access to '%s'", dataset->name);

    *stream = (struct stream){
        .source = source,
        .typical = patterns[0],
        .weight = 1,
        .lesser_count = (size_t)count - 1,
    };
    for (size_t i = 0; i < stream->lesser_count; i++)
        stream->lesser[i] = patterns[i + 1];
    return 0;
}
