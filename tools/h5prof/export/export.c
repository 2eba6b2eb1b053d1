#include "h5prof/export/internal.h"

#include "access/trace_write.h"
#include "app/output.h"

#include <string.h>

/* So that nothing is written until some of the records' space has been given back. */
#define TRACE_BUFFER_BYTES (2 * RELEASED_SPILL_BYTES)

struct exporter {
    const struct profile *profile;
    FILE *trace;
    struct timeline timeline; /* with no stream if none is wanted */

    size_t process;   /* whose records are being read */
    uint64_t records; /* of those, so far */

    struct record_run *sessions; /* as inheritances_pass takes them */
    struct inheritances inheritances;
};

/* Each request for filtered data moves one stored chunk, unless it moves a page. */
static double size_ratio(const struct layout *layout, const struct profiled_dataset *profiled)
{
    const struct file_io *io = &profiled->usage.io;
    if (!layout->filtered || file_io_calls(io) == 0 || profiled->conditions.page_buffered)
        return 1;

    double stored_bytes = (double)(io->read_bytes + io->written_bytes) / (double)file_io_calls(io);
    return stored_bytes / (double)layout_chunk_bytes(layout);
}

static int put_datasets(const struct profile *profile, FILE *trace)
{
    for (size_t i = 0; i < min_u64(profile->dataset_count, MAX_TRACED_DATASETS); i++) {
        ARENA_SCOPE;
        const struct profiled_dataset *profiled = &profile->datasets[i];
        struct dataset_details details;
        if (profiled_dataset_details(profiled, &details))
            return -1;

        struct trace_conditions conditions = {
            .hdf5 = profiled->conditions.hdf5,
            .cache = profiled->conditions.cache,
            .size_ratio = size_ratio(&details.dataset.layout, profiled),
            .fresh = profiled->conditions.fresh,
            .partial = profiled->conditions.partial || profile->stopped,
            .reopened = usage_reopens(&profiled->usage),
            .reopens_file = usage_reopens_file(&profiled->usage),
            .direct_chunks = profiled->usage.direct_chunks,
            .updates_index = profiled->updates_index,
        };
        trace_put_dataset(trace, i, &details.dataset, &conditions);
    }
    return 0;
}

/* Puts the parent's records before the extent, which is all that the child could record. */
static void put_inheritance(const struct exporter *exporter, uint32_t dataset, struct cursor extent)
{
    const struct process *process = &exporter->profile->processes[exporter->process];
    struct record_run run = inheritances_find(&exporter->inheritances, process, dataset);

    uint8_t fields[(2 + MAX_RANK) * MAX_NUMBER_BYTES];
    uint8_t *end = put_number(put_number(fields, run.first), run.count);
    for (unsigned i = 0; i < MAX_RANK && extent.at < extent.end; i++)
        end = put_number(end, take_number(&extent, UINT64_MAX));

    trace_put_record(exporter->trace, RECORD_INHERIT, dataset, fields, (size_t)(end - fields));
}

/* `entry` is the process's own number for the dataset. */
static void put_use(struct exporter *exporter, unsigned type, uint64_t entry, struct cursor fields)
{
    /* A process that is still running may have gone on to other datasets. */
    const struct process *process = &exporter->profile->processes[exporter->process];
    if (entry >= process->entry_count)
        return;

    /* Without a true description, a replay would give wrong figures. */
    uint32_t dataset = process->entries[entry].dataset;
    if (dataset >= MAX_TRACED_DATASETS ||
        !exporter->profile->datasets[dataset].conditions.inspected)
        return;

    if (type == RECORD_INHERIT)
        put_inheritance(exporter, dataset, fields);
    else
        trace_put_record(exporter->trace, type, dataset, fields.at,
                         (size_t)(fields.end - fields.at));

    struct record_run *session = &exporter->sessions[dataset];
    session->count++;
    if (type == OP_CLOSE || type == RECORD_EXIT)
        *session = (struct record_run){.first = session->first + session->count};
}

static void put_record(void *context, struct cursor body)
{
    struct exporter *exporter = context;
    const struct process *process = &exporter->profile->processes[exporter->process];
    unsigned type = (unsigned)take_number(&body, RECORD_CALL);
    uint64_t dataset = take_number(&body, MAX_SIZE);
    if (body.bad)
        return;

    if (type != RECORD_CALL)
        put_use(exporter, type, dataset, body);
    else if (exporter->timeline.out)
        timeline_put_call(&exporter->timeline, process, dataset, &body);

    exporter->records++;
    inheritances_pass(&exporter->inheritances, exporter->process, exporter->records,
                      exporter->sessions);
}

static int put_process(struct exporter *exporter, size_t index)
{
    const struct process *process = &exporter->profile->processes[index];
    exporter->process = index;
    exporter->records = 0;

    if (exporter->timeline.out)
        timeline_put_process(&exporter->timeline, process);
    if (ledger_take_records(process->ledger_path, put_record, exporter))
        return -1;

    for (size_t entry = 0; entry < process->entry_count; entry++)
        put_use(exporter, RECORD_EXIT, entry, (struct cursor){0});
    return 0;
}

static int put_processes(const struct profile *profile, FILE *trace, FILE *timeline)
{
    ARENA_SCOPE;
    struct exporter exporter = {
        .profile = profile,
        .trace = trace,
        .timeline = {.out = timeline, .profile = profile},
        .sessions = arena_new(arena_current(), profile->dataset_count, sizeof(struct record_run)),
    };
    if (!exporter.sessions || inheritances_list(&exporter.inheritances, profile))
        return -1;

    if (timeline)
        timeline_put_start(&exporter.timeline);
    for (size_t i = 0; i < profile->process_count; i++)
        if (put_process(&exporter, i))
            return -1;
    if (timeline)
        timeline_put_end(&exporter.timeline);
    return 0;
}

/* The holes are found by reading the trace back, which a pipe does not allow. */
static int put_holes(const struct profile *profile, const struct output *trace)
{
    if (ferror(trace->file) || fflush(trace->file))
        return 0;
    if (!trace->staged.is_open)
        return 0;
    return holes_append(profile, staged_file_present_path(&trace->staged), trace->file);
}

static int write_files(const struct profile *profile, struct output *trace, FILE *timeline)
{
    char *buffer = arena_new(arena_current(), TRACE_BUFFER_BYTES, 1);
    if (!buffer)
        return -1;
    (void)setvbuf(trace->file, buffer, _IOFBF, TRACE_BUFFER_BYTES);

    trace_put_start(trace->file);
    if (put_datasets(profile, trace->file) || put_processes(profile, trace->file, timeline))
        return -1;
    if (put_holes(profile, trace))
        return -1;

    /* Without its end, a trace is known to be cut. */
    if (!profile->stopped)
        trace_put_end(trace->file);
    return 0;
}

int export_records(const struct profile *profile, const char *trace_path, const char *timeline_path,
                   struct messages *messages)
{
    ARENA_SCOPE;
    struct output trace = {0};
    struct output timeline = {0};

    int result = output_open(&trace, trace_path);
    if (result == 0 && timeline_path)
        result = output_open(&timeline, timeline_path);
    if (result == 0)
        result = write_files(profile, &trace, timeline.file);

    /* A trace is good up to where it is cut. */
    if (result == 0 && output_cut_short(&trace))
        messages_warn(messages,
                      "recording stopped early: cannot write all of '%s' (%s); the program was not "
                      "affected",
                      trace_path, strerror(errno));

    if (output_close(&trace))
        result = -1;
    return output_close(&timeline) ? -1 : result;
}
