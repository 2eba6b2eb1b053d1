#include "model/costs.h"

/* A chunk's entry in a version 1 B-tree: its address, size and filter mask, and a coordinate for
 * each axis and one more. */
#define INDEX_ENTRY_BYTES 24
#define INDEX_AXIS_BYTES 8

const struct costs usual_costs = {
#include "model/costs.def"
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
