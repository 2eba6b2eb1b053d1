#include "h5boost/preload/aids/internal.h"

#include "base/map.h"
#include "base/memory.h"
#include "h5boost/preload/process/process.h"

#include <limits.h>
#include <math.h>

/* Of each outcome, so many bytes are tried at first, and then one chunk in so many. That is a
 * prime, so that it meets each of a few variables that are written in turn. */
#define FIRST_TRIED_BYTES (32 * KIB)
#define CHUNKS_PER_TRIAL 61

/* Sizes are the same outcome if their binary logarithms agree to within one part in so many. */
#define OUTCOMES_PER_DOUBLING 16

#define MOST_SAMPLES 512
#define LEAST_SAMPLE_STEP 31

/* Of a kind or of an outcome, by its key. */
struct record {
    uint64_t chunks;
    enum effort effort;
    struct trial tried;
};

static struct map records;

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

static bool is_fast_gzip(const struct filter *filter)
{
    return filter->id == FILTER_GZIP && settings_fast_gzip();
}

static enum effort first_effort(const struct filter *filter)
{
    return is_fast_gzip(filter) ? EFFORT_LEAST : boost_first_effort(filter);
}

/* NULL for want of memory. */
static struct record *record_for(uint64_t key)
{
    uint64_t *place = map_at(&records, key);

    if (place && !*place)
        *place = (uintptr_t)memory_new(1, sizeof(struct record));
    return map_get_pointer(&records, key);
}

enum effort kind_effort(uint64_t kind, const struct filter *filter)
{
    const struct record *record = map_get_pointer(&records, kind);

    return record ? record->effort : first_effort(filter);
}

void kind_set_effort(uint64_t kind, enum effort effort)
{
    struct record *record = map_get_pointer(&records, kind);

    if (record)
        record->effort = effort;
}

enum effort kind_next_effort(uint64_t kind, const struct filter *filter)
{
    struct record *record = record_for(kind);
    if (!record)
        return LEFT_TO_STOCK;

    if (record->chunks == 0)
        record->effort = first_effort(filter);
    return record->chunks++ % CHUNKS_PER_TRIAL == 0 ? first_effort(filter) : record->effort;
}

/* zlib's own output is mostly the stock filter's, whatever its size. */
uint64_t outcome_of(uint64_t kind, enum effort effort, size_t plain_bytes, size_t bytes)
{
    double share = effort == EFFORT_STOCK ? 1 : (double)bytes / (double)plain_bytes;

    return mix64(mix64(kind + effort) + (uint64_t)lround(OUTCOMES_PER_DOUBLING * log2(share))) >> 1;
}

bool outcome_is_due(uint64_t outcome, const struct filter *filter)
{
    struct record *record = is_fast_gzip(filter) ? NULL : record_for(outcome);

    return record && (record->chunks++ % CHUNKS_PER_TRIAL == 0 ||
                      record->tried.plain_bytes < FIRST_TRIED_BYTES);
}

void outcome_add_trial(uint64_t outcome, const struct trial *trial)
{
    struct record *record = map_get_pointer(&records, outcome);
    if (!record)
        return;

    record->tried.plain_bytes += trial->plain_bytes;
    record->tried.own_bytes += trial->own_bytes;
    record->tried.stock_bytes += trial->stock_bytes;
    record->tried.is_misread |= trial->is_misread;
}

bool outcome_is_good(uint64_t outcome, const struct filter *filter, enum effort effort)
{
    const struct record *record = map_get_pointer(&records, outcome);
    if (!record || record->tried.plain_bytes == 0)
        return is_fast_gzip(filter);

    const struct trial *tried = &record->tried;
    return !tried->is_misread &&
           boost_is_small_enough(filter, effort,
                                 (double)tried->own_bytes / (double)tried->plain_bytes,
                                 (double)tried->stock_bytes / (double)tried->plain_bytes);
}

void kinds_forget(void)
{
    for (size_t i = 0; i < records.capacity; i++)
        free(map_cell_pointer(&records.cells[i]));
    map_free(&records);
}
