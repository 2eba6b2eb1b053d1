#include "model/costs.h"

/* A chunk's entry in a version 1 B-tree: its address, size and filter mask, and a coordinate for
 * each axis and one more. */
#define INDEX_ENTRY_BYTES 24
#define INDEX_AXIS_BYTES 8

const struct costs usual_costs = {
    .access = 2e-6,
    .visit = 1e-6,
    .piece = 3e-9,
    .reach = 1.5e-9,
    .copied_byte = 0.05e-9,
    .call = 2e-6,
    .moved_byte = 0.15e-9,
    .held_byte = 0.2e-9,
    .filter_call = 3e-6,
    .unfiltered_byte = 3e-9,
    .filtered_byte = 25e-9,
    .cast_byte = 0.5e-9,
    .soft_converted_byte = 30e-9,
    .mapped_element = 30e-9,
    .heap_item = 300e-9,
    .chunk = 4e-6,
    .dataset = 25e-6,
    .attribute = 8e-6,
    .scanned_attribute = 30e-9,
    .wrapper_call = 50e-6,
    .wrapper_byte = 0.4e-9,
    .boosted_byte = 1.26e-9,
    .hashed_byte = 0.1e-9,
};

struct costs usual_costs_on(const struct storage_profile *storage)
{
    struct costs costs = usual_costs;

    costs.storage = *storage;
    return costs;
}

double costs_storage_seconds(const struct costs *costs, const struct traffic *traffic)
{
    return storage_seconds(&costs->storage, (double)(traffic->read_calls + traffic->write_calls),
                           (double)(traffic->read_bytes + traffic->written_bytes));
}

double costs_io_seconds(const struct costs *costs, const struct traffic *traffic,
                        const struct layout *layout)
{
    double chunk_bytes = (double)layout_chunk_bytes(layout);
    double unfilter_s = costs->filter_call + chunk_bytes * costs->unfiltered_byte;
    double filter_s = costs->filter_call + chunk_bytes * costs->filtered_byte;

    double seconds = (double)(traffic->read_calls + traffic->write_calls) * costs->call;
    seconds += (double)(traffic->read_bytes + traffic->written_bytes) * costs->moved_byte;
    seconds += (double)traffic->filter_reads * unfilter_s;
    seconds += (double)traffic->filter_writes * filter_s;
    return seconds + costs_storage_seconds(costs, traffic);
}

static double copy_seconds(const struct costs *costs, const struct traffic *traffic)
{
    /* What goes round the cache is moved straight to or from the program's buffer. */
    if (traffic->bypasses)
        return 0;

    return (double)traffic->pieces * costs->piece + (double)traffic->piece_reach * costs->reach +
           (double)traffic->requested_bytes * costs->copied_byte;
}

double costs_seconds(const struct costs *costs, const struct traffic *traffic,
                     const struct layout *layout)
{
    /* A miss also finds its chunk in the index. */
    double entry_bytes = INDEX_ENTRY_BYTES + INDEX_AXIS_BYTES * layout->chunk.rank;
    double index_bytes = (double)traffic->misses * entry_bytes;
    double held_bytes = (double)traffic->peak_entries * (double)layout_chunk_bytes(layout);

    double seconds = costs_io_seconds(costs, traffic, layout) + copy_seconds(costs, traffic);
    seconds += index_bytes * costs->moved_byte;
    seconds += (double)traffic->accesses * costs->access;
    seconds += (double)(traffic->hits + traffic->misses) * costs->visit;
    seconds += held_bytes * costs->held_byte;
    return seconds;
}
