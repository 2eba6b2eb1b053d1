#include "h5prof/export/internal.h"

#include "access/trace.h"
#include "access/trace_write.h"
#include "access/visit.h"
#include "chunkio/stored.h"
#include "dataset/input.h"
#include "dataset/inspect.h"
#include "space/footprint.h"

#define MOST_DATASETS_ASKED 1000

/* Counting the stored chunks walks the whole index. That pays only if the program made a call for
 * every so many chunks. */
#define MOST_CHUNKS_PER_CALL 16

/* The trace is read only once some dataset may have holes. */
struct growing_trace {
    const char *path;
    FILE *out;
    struct map candidates; /* the set of the datasets that are asked about */
    bool opened;
    struct trace read_back;
};

/* Takes one dataset's accesses. */
struct hole_finder {
    struct consumer consumer;
    hid_t id;
    const struct layout *layout;
    struct shape grid;
    struct map seen; /* the set of chunks */

    uint64_t number; /* in the trace */
    FILE *out;
};

static int check_chunk(void *context, const struct visit *visit)
{
    struct hole_finder *finder = context;
    uint64_t chunk = grid_number(&finder->grid, visit->at);
    int added = set_add(&finder->seen, chunk);
    if (added <= 0)
        return added;

    uint64_t stored_bytes;
    if (stored_look_up(&linked_hdf5, finder->id, finder->layout, visit->at, &stored_bytes) < 0)
        return -1;
    if (stored_bytes > 0)
        return 0;

    uint8_t field[MAX_NUMBER_BYTES];
    size_t field_bytes = (size_t)(put_number(field, chunk) - field);
    trace_put_record(finder->out, RECORD_HOLES, finder->number, field, field_bytes);
    return 0;
}

static int take_access(struct consumer *consumer, const struct access *access)
{
    struct hole_finder *finder = (struct hole_finder *)consumer;
    if (access->operation != OP_READ || access->inherited)
        return 0;

    return visit_chunks(&access->selection, finder->layout, check_chunk, finder);
}

static int finish(struct consumer *consumer, struct traffic *traffic)
{
    struct hole_finder *finder = (struct hole_finder *)consumer;
    (void)traffic;

    map_free(&finder->seen);
    return 0;
}

/* Gives 1 or 0, or -1. */
static int may_have_holes(hid_t id, const struct layout *layout, const struct usage *usage)
{
    struct dataset present = {0};
    if (inspect_dataset(&linked_hdf5, id, 0, arena_current(), &present))
        return -1;

    /* One that has changed since tells nothing of what the program read. */
    if (!shape_equal(&present.layout.chunk, &layout->chunk) ||
        !shape_equal(&present.layout.shape, &layout->shape))
        return 0;

    uint64_t calls = usage->reads + usage->io.read_calls;
    if (calls <= layout_chunks(layout) / MOST_CHUNKS_PER_CALL)
        return 1;

    struct footprint footprint;
    if (footprint_measure(id, &present, &footprint))
        return -1;
    return footprint.chunks == layout_chunks(layout) ? 0 : 1;
}

static int check_read_chunks(hid_t id, const struct layout *layout, uint64_t number,
                             struct growing_trace *trace)
{
    if (!trace->opened) {
        trace->opened = true;
        struct trace_part part = {.datasets = &trace->candidates, .most_bytes = MAX_SIZE};
        if (trace_open(&trace->read_back, trace->path, &part))
            return -1;
    }

    struct recording *recording = trace_find(&trace->read_back, number);
    if (!recording)
        return 0;

    struct hole_finder finder = {
        .consumer = {.take = take_access, .finish = finish},
        .id = id,
        .layout = layout,
        .grid = layout_grid(layout),
        .number = number,
        .out = trace->out,
    };
    return access_run(&recording->source, &finder.consumer, NULL);
}

static int append_holes_of(const struct profiled_dataset *profiled, uint64_t number,
                           struct growing_trace *trace)
{
    ARENA_SCOPE;
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    H5_AUTO hid_t file = input_open(profiled->file.path, NULL);
    if (file < 0)
        return -1;

    /* It may have been deleted. */
    H5_AUTO hid_t id = H5Dopen2(file, profiled->name, H5P_DEFAULT);
    if (id < 0)
        return 0;

    int suspect = may_have_holes(id, &details.dataset.layout, &profiled->usage);
    if (suspect <= 0)
        return suspect;
    return check_read_chunks(id, &details.dataset.layout, number, trace);
}

static bool can_be_asked(const struct profiled_dataset *profiled)
{
    if (!profiled->conditions.inspected || !profiled->chunked)
        return false;
    if (!profiled->name || !*profiled->file.path)
        return false;
    return profiled->usage.reads > 0 && profiled->usage.writes == 0 && !profiled->conditions.fresh;
}

int holes_append(const struct profile *profile, const char *trace_path, FILE *out)
{
    struct growing_trace trace = {.path = trace_path, .out = out};

    size_t asked = 0;
    for (size_t i = 0; i < profile->dataset_count && asked < MOST_DATASETS_ASKED; i++)
        if (can_be_asked(&profile->datasets[i]) && set_add(&trace.candidates, i) > 0)
            asked++;

    for (size_t i = 0; i < profile->dataset_count && !error_status(); i++) {
        if (!set_has(&trace.candidates, i))
            continue;

        (void)append_holes_of(&profile->datasets[i], i, &trace);
        (void)forgive_missing_input();
    }

    trace_close(&trace.read_back);
    map_free(&trace.candidates);
    return error_status() ? -1 : 0;
}
