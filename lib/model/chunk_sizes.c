#include "model/chunk_sizes.h"

#include "base/memory.h"

#include <math.h>

/* Sizes are remembered because asking the file for one takes the time of a hundred visits. */
#define MAX_KNOWN_SIZES 65536

/* Whether the file can tell anything that the layout does not. */
static bool worth_asking(const struct stored_chunks *stored, const struct layout *layout)
{
    if (!stored->bytes || stored->extent == STORED_NONE)
        return false;
    return stored->extent == STORED_SOME || layout->filtered;
}

int chunk_sizes_open(struct chunk_sizes *sizes, const struct stored_chunks *stored,
                     const struct layout *layout)
{
    uint64_t full_bytes = layout_chunk_bytes(layout);

    *sizes = (struct chunk_sizes){
        .stored = *stored,
        .full_bytes = full_bytes,
        .filtered_bytes = (uint64_t)fmax(1, round(stored->size_ratio * (double)full_bytes)),
    };
    if (!worth_asking(stored, layout))
        return 0;

    sizes->known_count = (size_t)1 << ceil_log2(min_u64(MAX_KNOWN_SIZES, layout_chunks(layout)));
    sizes->known = memory_new(sizes->known_count, sizeof *sizes->known);
    return sizes->known ? 0 : -1;
}

void chunk_sizes_close(struct chunk_sizes *sizes)
{
    map_free(&sizes->written);
    free(sizes->known);
}
