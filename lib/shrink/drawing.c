/* Which members are sampled, and the sample of one. */
#include "shrink/internal.h"

#include "base/resource_limits.h"
#include "contents/inventory.h"

#include <math.h>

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

    if (!datatype_holds_addresses(&taken->dataset.type))
        store_read_in_parts(&taken->store, chunk);
    else if (store_read_opaquely(&taken->store, chunk))
        return -1;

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

/* Adds what a chunk takes in parts of that size. */
static int add_encoded(struct coder *coder, const struct filters *filters, struct span chunk,
                       size_t part_bytes, double *bytes)
{
    for (size_t at = 0; at < chunk.size; at += part_bytes) {
        struct span part = {chunk.bytes + at, min_u64(part_bytes, chunk.size - at)};
        uint32_t skipped;
        if (coder_encode(coder, filters, &part, &skipped))
            return -1;
        *bytes += (double)part.size;
    }
    return 0;
}

int sample_split_sizes(const struct sample *sample, const struct filters *filters,
                       enum effort effort, size_t part_bytes, struct split_sizes *sizes)
{
    AUTO(coder_free) struct coder coder = {.effort = effort};
    struct filters completed;
    *sizes = (struct split_sizes){0};
    if (filters_complete(filters, &sample->chunk, sample->source->grid.layout.element_bytes,
                         arena_current(), &completed))
        return -1;

    for (size_t i = 0; i < sample->count; i++) {
        struct span chunk = sample_chunk(sample, i);
        if (add_encoded(&coder, &completed, chunk, chunk.size, &sizes->whole) ||
            add_encoded(&coder, &completed, chunk, part_bytes, &sizes->in_parts))
            return -1;
    }
    return 0;
}

int forgive_unreadable(int result)
{
    if (result && error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : 0;
}
