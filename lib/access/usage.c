#include "access/usage.h"

#include <stdlib.h>

static int by_calls(const void *left, const void *right)
{
    const struct selection_count *a = left;
    const struct selection_count *b = right;

    return (a->calls < b->calls) - (a->calls > b->calls);
}

void usage_sort_selections(struct usage *usage)
{
    qsort(usage->selections, SELECTION_SHAPES_KEPT, sizeof *usage->selections, by_calls);
}

/* A shape that is new takes the place of the rarest, if it is commoner than that. */
static void merge_selection(struct usage *into, const struct selection_count *other)
{
    usage_sort_selections(into);

    for (size_t i = 0; i < SELECTION_SHAPES_KEPT; i++) {
        struct selection_count *own = &into->selections[i];
        if (own->irregular == other->irregular && shape_equal(&own->shape, &other->shape)) {
            own->calls += other->calls;
            return;
        }
    }

    struct selection_count *rarest = &into->selections[SELECTION_SHAPES_KEPT - 1];
    if (other->calls > rarest->calls)
        *rarest = *other;
}

void usage_merge(struct usage *into, const struct usage *from)
{
    into->processes += from->processes;
    into->opens += from->opens;
    into->sessions += from->sessions;
    into->ns += from->ns;

    into->reads += from->reads;
    into->writes += from->writes;
    into->requested_read_bytes += from->requested_read_bytes;
    into->requested_written_bytes += from->requested_written_bytes;
    into->flushes += from->flushes;
    into->fill_bytes += from->fill_bytes;

    into->converted_bytes += from->converted_bytes;
    into->converted_ns += from->converted_ns;
    into->soft_converted_bytes += from->soft_converted_bytes;

    into->costly_calls += from->costly_calls;
    into->costly_ns += from->costly_ns;
    into->costly_elements += from->costly_elements;

    into->shared_io_calls += from->shared_io_calls;
    file_io_add(&into->io, &from->io);

    if (from->memory_type.bytes)
        into->memory_type = from->memory_type;
    for (size_t i = 0; i < SELECTION_SHAPES_KEPT; i++)
        merge_selection(into, &from->selections[i]);
}
