#include "export.h"

#include "access/trace_write.h"
#include "app/output.h"
#include "holes.h"
#include "ledger_read.h"
#include "timeline.h"

#include <string.h>

/* So that nothing is written until some of the records' space has been given back. */
#define TRACE_BUFFER_BYTES (2 * RELEASED_SPILL_BYTES)

/* A dataset counts as reopened from so many sessions, in all and for each process. */
#define LEAST_REOPENED_SESSIONS 4
#define LEAST_SESSIONS_PER_PROCESS 2

struct exporter {
    const struct profile *profile;
    const struct process *process; /* whose records are being read */
    FILE *trace;
    struct timeline timeline; /* with no stream if none is wanted */
};

/* Each system call on filtered data moves one stored chunk. */
static double size_ratio(const struct profiled_dataset *profiled)
{
    const struct layout *layout = &profiled->dataset.layout;
    const struct file_io *io = &profiled->usage.io;
    if (!layout->filtered || file_io_calls(io) == 0)
        return 1;

    double stored_bytes = (double)(io->read_bytes + io->written_bytes) / (double)file_io_calls(io);
    return stored_bytes / (double)layout_chunk_bytes(layout);
}

static bool is_reopened(const struct usage *usage)
{
    return usage->sessions >= LEAST_REOPENED_SESSIONS &&
           usage->sessions >= LEAST_SESSIONS_PER_PROCESS * usage->processes;
}

static void put_datasets(const struct profile *profile, FILE *trace)
{
    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct profiled_dataset *profiled = &profile->datasets[i];
        struct trace_conditions conditions = {
            .hdf5_major = profiled->conditions.hdf5_major,
            .cache = profiled->conditions.cache,
            .size_ratio = size_ratio(profiled),
            .fresh = profiled->conditions.fresh,
            .partial = profiled->conditions.partial || profile->stopped,
            .reopened = is_reopened(&profiled->usage),
        };

        trace_put_dataset(trace, i, &profiled->dataset, &conditions);
    }
}

/* `entry` is the process's own number for the dataset. */
static void put_access(const struct exporter *exporter, unsigned operation, uint64_t entry,
                       const uint8_t *fields, size_t bytes)
{
    /* A process that is still running may have gone on to other datasets. */
    if (entry >= exporter->process->entry_count)
        return;

    /* Without a true description, a replay would give wrong figures. */
    size_t index = exporter->process->dataset_indexes[entry];
    if (exporter->profile->datasets[index].conditions.inspected)
        trace_put_record(exporter->trace, operation, index, fields, bytes);
}

static void put_record(void *context, struct cursor body)
{
    struct exporter *exporter = context;
    unsigned type = (unsigned)take_number(&body, RECORD_CALL);
    uint64_t dataset = take_number(&body, MAX_SIZE);
    if (body.bad)
        return;

    if (type < RECORD_DATASET) /* one of enum operation */
        put_access(exporter, type, dataset, body.at, (size_t)(body.end - body.at));
    if (type == RECORD_CALL && exporter->timeline.out)
        timeline_put_call(&exporter->timeline, exporter->process, dataset, &body);
}

static int put_process(struct exporter *exporter, const struct process *process)
{
    exporter->process = process;
    if (exporter->timeline.out)
        timeline_put_process(&exporter->timeline, process);
    if (ledger_take_records(process->ledger_path, put_record, exporter))
        return -1;

    /* The next process starts with an empty cache. */
    for (size_t entry = 0; entry < process->entry_count; entry++)
        put_access(exporter, OP_CLOSE, entry, NULL, 0);
    return 0;
}

static int put_processes(const struct profile *profile, FILE *trace, FILE *timeline)
{
    struct exporter exporter = {
        .profile = profile,
        .trace = trace,
        .timeline = {.out = timeline, .profile = profile},
    };

    if (timeline)
        timeline_put_start(&exporter.timeline);
    for (size_t i = 0; i < profile->process_count; i++)
        if (put_process(&exporter, &profile->processes[i]))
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
    return trace->scratch ? holes_append(profile, trace->scratch, trace->file) : 0;
}

static int write_files(const struct profile *profile, struct output *trace, FILE *timeline)
{
    char *buffer = arena_new(arena_current(), TRACE_BUFFER_BYTES, 1);
    if (!buffer)
        return -1;
    (void)setvbuf(trace->file, buffer, _IOFBF, TRACE_BUFFER_BYTES);

    trace_put_start(trace->file);
    put_datasets(profile, trace->file);
    if (put_processes(profile, trace->file, timeline) || put_holes(profile, trace))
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
