#include "h5boost/preload/aids/internal.h"

#include "base/map.h"
#include "base/memory.h"
#include "h5boost/preload/process/process.h"

#include <limits.h>

/* Of each kind, so many bytes are tried at first, and then one chunk in so many. That is a prime,
 * so that it meets each of a few variables that are written in turn. */
#define FIRST_TRIED_BYTES (64 * KIB)
#define CHUNKS_PER_TRIAL 61

/* Over the stock filter's size. The rest of the promised 1% and 3% is for what no trial saw. */
#define MOST_GROWTH 1.006
#define MOST_GROWTH_AT_GZIP_1 1.02

#define MOST_SAMPLES 1024
#define LEAST_SAMPLE_STEP 17

struct kind {
    uint64_t chunks;
    struct kind_trial tried;
    enum effort effort;
};

static struct map kinds;

/* Its codec and level, and roughly: its size, how many values its bytes take, and how much of it
 * repeats. */
uint64_t kind_of(const struct hdf5_library *library, const struct filter *filter, struct span in)
{
    enum { WORD = sizeof(uint64_t) };

    uint16_t seen[UCHAR_MAX + 1] = {0};
    uint64_t samples = 0, pairs = 1, changes = 1;
    size_t step = max_u64(in.size / MOST_SAMPLES, LEAST_SAMPLE_STEP) | 1;

    for (const uint8_t *at = in.bytes + WORD; at + WORD <= in.bytes + in.size; at += step) {
        samples++;
        pairs += 2U * seen[*at]++ + 1;
        changes += memcmp(at, at - WORD, WORD) != 0;
    }

    uint64_t key = hash_text(library->number, filter_name(filter).text);
    key = mix64(key + ceil_log2(in.size) / 2);
    key = mix64(key + ceil_log2(samples * samples / pairs + 1));
    return mix64(key + ceil_log2(samples / changes + 1) / 2) >> 1;
}

static bool is_gzip_1(const struct filter *filter)
{
    return filter->id == FILTER_GZIP && filter->parameters[0] == 1;
}

static bool is_fast_gzip(const struct filter *filter)
{
    return filter->id == FILTER_GZIP && settings_fast_gzip();
}

enum effort first_effort(const struct filter *filter)
{
    return is_gzip_1(filter) || is_fast_gzip(filter) ? EFFORT_LEAST : EFFORT_USUAL;
}

bool is_small_enough(const struct filter *filter, uint64_t bytes, uint64_t stock_bytes)
{
    return (double)bytes <=
           (is_gzip_1(filter) ? MOST_GROWTH_AT_GZIP_1 : MOST_GROWTH) * (double)stock_bytes;
}

enum effort kind_effort(uint64_t key, const struct filter *filter)
{
    const struct kind *kind = map_get_pointer(&kinds, key);

    return kind && kind->tried.plain_bytes > 0 ? kind->effort : first_effort(filter);
}

bool kind_is_due(uint64_t key, const struct filter *filter)
{
    if (is_fast_gzip(filter))
        return false;

    uint64_t *place = map_at(&kinds, key);
    if (place && !*place)
        *place = (uintptr_t)memory_new(1, sizeof(struct kind));

    struct kind *kind = map_get_pointer(&kinds, key);
    return !kind || kind->chunks++ % CHUNKS_PER_TRIAL == 0 ||
           kind->tried.plain_bytes < FIRST_TRIED_BYTES;
}

void kind_add_trial(uint64_t key, const struct filter *filter, const struct kind_trial *trial)
{
    struct kind *kind = map_get_pointer(&kinds, key);
    if (!kind)
        return;

    struct kind_trial *all = &kind->tried;
    all->plain_bytes += trial->plain_bytes;
    all->stock_bytes += trial->stock_bytes;
    all->is_misread |= trial->is_misread;
    for (size_t i = 0; i < EFFORTS; i++)
        all->ours.bytes[i] += trial->ours.bytes[i];

    kind->effort = all->is_misread ? LEFT_TO_STOCK : first_effort(filter);
    while (kind->effort != LEFT_TO_STOCK &&
           !is_small_enough(filter, all->ours.bytes[kind->effort], all->stock_bytes))
        kind->effort = effort_after(kind->effort);
}

void kinds_forget(void)
{
    for (size_t i = 0; i < kinds.capacity; i++)
        free(map_cell_pointer(&kinds.cells[i]));
    map_free(&kinds);
}
