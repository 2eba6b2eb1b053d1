/* Which members are sampled, and the sample of one. */
#include "shrink/internal.h"

#include "base/resource_limits.h"
#include "contents/inventory.h"

#include <math.h>

#define GOLDEN_SHARE 0.6180339887498949

/* To open a dataset, or to fetch a chunk, takes as long as to decode this much. */
#define OPENING_BYTES (32 * KIB)
#define FETCHING_BYTES (4 * KIB)

#define LEAST_THREADED_BYTES (4 * MIB)

/* One draw falls in each step. Its place there varies, or it could keep time with the members. */
static double place_of_draw(const struct drawing *drawing)
{
    double drawn = (double)drawing->drawn;

    return drawing->step * (drawn + fmod(GOLDEN_SHARE * (drawn + 1), 1));
}

struct drawing drawing_start(double all_bytes, uint64_t draws)
{
    struct drawing drawing = {.step = fmax(1, all_bytes / (double)draws)};

    drawing.next = place_of_draw(&drawing);
    return drawing;
}

uint64_t drawing_next(struct drawing *drawing, double bytes)
{
    uint64_t before = drawing->drawn;

    for (drawing->passed += bytes; drawing->next < drawing->passed;) {
        drawing->drawn++;
        drawing->next = place_of_draw(drawing);
    }
    return drawing->drawn - before;
}

int member_sample_take(struct member_sample *taken, struct shrink_plan *plan, hid_t file,
                       size_t member, const struct shape *chunk, struct sample_limits limits)
{
    *taken = (struct member_sample){0};
    plan->spent_bytes += OPENING_BYTES;
    taken->id = open_inspected(file, plan->members[member].address, 0, &taken->dataset);
    if (taken->id < 0 || store_open(&taken->store, &taken->dataset, taken->id) ||
        store_find_chunks(&taken->store))
        return -1;

    store_read_in_parts(&taken->store, chunk);
    uint64_t chunk_bytes = taken->store.grid.chunk_bytes;
    if (chunk_bytes > plan->most_decoded_bytes)
        return 0;

    uint64_t allowed_bytes = DECODED_PER_SAMPLED_BYTE * limits.plain_bytes;
    uint64_t fetch_bytes = max_u64(chunk_bytes, FETCHING_BYTES);
    limits.decoded_bytes = max_u64(1, allowed_bytes / fetch_bytes) * chunk_bytes;
    limits.threads = limits.plain_bytes < LEAST_THREADED_BYTES ? 1 : system_cores();
    if (sample_take(&taken->sample, &taken->store, chunk, &limits))
        return -1;

    const struct sample *sample = &taken->sample;
    plan->sampled_bytes +=
        min_u64(sample->count * sample->chunk_bytes, plan->members[member].held_bytes);
    plan->spent_bytes += max_u64(sample->count * sample->chunk_bytes,
                                 sample->decoded_chunks * fetch_bytes / DECODED_PER_SAMPLED_BYTE);
    return 0;
}

void member_sample_free(struct member_sample *taken)
{
    sample_free(&taken->sample);
    store_close(&taken->store);
    (void)h5_close(&taken->id);
}

int forgive_unreadable(int result)
{
    if (result && error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : 0;
}
