/* Which of the chunks that the program read are not in its files. Asking in the program would have
 * flushed its cache, so the files are asked now, and only about datasets that it did not change. */
#include "profile.h"

#include "access/visit.h"
#include "dataset/footprint.h"
#include "dataset/input.h"
#include "dataset/linked.h"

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
    return access->operation == OP_READ
               ? visit_chunks(&access->selection, finder->layout, look_at, finder)
               : 0;
}

static int finish(struct consumer *consumer, struct traffic *traffic)
{
    (void)traffic;
    map_free(&((struct finder *)consumer)->seen);
    return 0;
}

/* The trace is read only once some dataset turns out to have holes. */
static int find_holes(const struct dataset_tally *tally, uint64_t number, struct trace *trace,
                      const char *written, FILE *out)
{
    const struct layout *layout = &tally->layout;
    struct dataset description = {0};
    struct footprint allocation;
    H5_AUTO hid_t file = input_open(tally->path, NULL);
    H5_AUTO hid_t dataset = file < 0 ? -1 : H5Dopen2(file, tally->name, H5P_DEFAULT);
    if (dataset < 0 || inspect_dataset(&linked_hdf5, dataset, 0, arena_current(), &description) ||
        !shape_equal(&description.layout.chunk, &layout->chunk) ||
        !shape_equal(&description.layout.shape, &layout->shape))
        return 0;
    /* Counting walks the whole index, which pays only if the program did about as much. */
    bool counted = tally->counts[COUNT_READS] + tally->io.read_calls > layout_chunks(layout) / 16;
    if (counted && (footprint_measure(dataset, &description, &allocation) ||
                    allocation.chunks == layout_chunks(layout)))
        return 0;
    if ((!trace->path && trace_open(trace, written, MAX_SIZE)) || number >= trace->count)
        return -1;
    struct finder finder = {{take, finish},     layout,           layout_grid(layout),
                            .dataset = dataset, .number = number, .out = out};
    return access_run(&trace->recordings[number].source, &finder.consumer, NULL);
}

int holes_append(const struct profile *profile, const char *written, FILE *out)
{
    struct trace trace = {0};
    for (size_t i = 0, asked = 0;
         !error_status() && i < profile->dataset_count && asked < MOST_DATASETS; i++) {
        const struct dataset_tally *tally = &profile->datasets[i];
        if (!tally->counts[COUNT_READS] || tally->counts[COUNT_WRITES] ||
            !tally->layout.chunk.rank || tally->flags & DATASET_FRESH)
            continue;
        asked++;
        (void)find_holes(tally, i, &trace, written, out);
        /* The program may have deleted its file, or another may have locked it, which is no failure
         * of ours.
         */
        if (error_is_hdf5s() || error_cause() == ENOENT)
            error_clear();
    }
    trace_close(&trace);
    return error_status() ? -1 : 0;
}
