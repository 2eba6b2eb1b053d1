/* Which of the chunks that the program read are not in its files. Asking in the program would have flushed
 * its cache, so the files are asked now, and only about datasets that it did not change. */
#include "profile.h"

#include "access/visit.h"
#include "h5/input.h"

#define MOST_DATASETS 1000

struct finder {
    struct consumer consumer;
    const struct layout *layout;
    struct shape grid;
    struct map seen;
    hid_t dataset;
    uint64_t number;
    FILE *out;
};

static int look_at(void *context, const struct visit *visit)
{
    struct finder *finder = context;
    uint64_t chunk = grid_number(&finder->grid, visit->at), bytes;
    uint8_t field[MAX_NUMBER_BYTES];
    int added = set_add(&finder->seen, chunk);
    if (added <= 0)
        return added;
    if (h5_stored_bytes(finder->dataset, finder->layout, visit->at, &bytes))
        return -1;
    if (!bytes)
        trace_put_record(finder->out, RECORD_HOLES, finder->number, field,
                         (size_t)(put_number(field, chunk) - field));
    return 0;
}

static int take(struct consumer *consumer, const struct access *access)
{
    struct finder *finder = (struct finder *)consumer;
    return access->operation == OP_READ ? visit_chunks(&access->selection, finder->layout, look_at, finder)
                                        : 0;
}

static int finish(struct consumer *consumer, struct traffic *traffic)
{
    (void)traffic;
    map_free(&((struct finder *)consumer)->seen);
    return 0;
}

static int find_holes(struct recording *recording, uint64_t number, FILE *out)
{
    const struct layout *layout = &recording->dataset.layout;
    struct description description;
    struct allocation allocation;
    H5_AUTO hid_t file = input_open(recording->dataset.path);
    H5_AUTO hid_t dataset = file < 0 ? -1 : H5Dopen2(file, recording->dataset.name, H5P_DEFAULT);
    if (dataset < 0 || input_describe(dataset, &description) ||
        !shape_equal(&description.layout.chunk, &layout->chunk) ||
        !shape_equal(&description.layout.shape, &layout->shape))
        return 0;
    /* Counting walks the whole index, which pays only if the program touched much of it. */
    if (recording->visits > layout_chunks(layout) / 16 &&
        (input_allocation(dataset, &description, &allocation) || allocation.chunks == layout_chunks(layout)))
        return 0;
    struct finder finder = {{take, finish},     layout,           layout_grid(layout),
                            .dataset = dataset, .number = number, .out = out};
    return access_run(&recording->source, &finder.consumer, NULL);
}

int holes_append(const char *written, FILE *out)
{
    struct trace trace;
    int result = trace_open(&trace, written);
    for (size_t i = 0, asked = 0; !result && i < trace.count && asked < MOST_DATASETS; i++) {
        struct recording *recording = &trace.recordings[i];
        if (!recording->reads || recording->writes || !recording->dataset.layout.chunk.rank ||
            recording->dataset.flags & DATASET_FRESH)
            continue;
        asked++;
        /* The program may have deleted its file, which is no failure of ours. */
        (void)find_holes(recording, i, out);
        error_clear();
    }
    trace_close(&trace);
    return result || error_status() ? -1 : 0;
}
