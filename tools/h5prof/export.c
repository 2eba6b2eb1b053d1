/* From the processes' records to the files that users keep: the trace and the timeline. */
#include "profile.h"

#include "app/output.h"
#include "base/memory.h"
#include "dataset/input.h"

#include <fcntl.h>
#include <string.h>

#define FREED_EVERY (64 * KIB)

struct export
{
    const struct profile *profile;
    const struct process *process;
    const struct ledger *ledger;
    struct output trace, timeline;
    uint64_t events;
    uint8_t *body;
    size_t capacity;
};

static void put_event(struct export *export, json_t *event)
{
    FILE *out = export->timeline.file;
    fputs(export->events++ ? ",\n" : "\n", out);
    if (json_dumpf(event, out, JSON_COMPACT | JSON_REAL_PRECISION(15)) && !ferror(out))
        error_out_of_memory();
    json_decref(event);
}

static void put_call(struct export *export, uint64_t dataset, struct cursor *fields)
{
    uint64_t function = take_number(fields, FUNCTIONS - 1), thread = take_number(fields, MAX_SIZE),
             begun_ns = take_number(fields, UINT64_MAX), ns = take_number(fields, MAX_SIZE);
    json_t *event = json_pack(
        "{ss ss sf sf sI sI}", "name", function_names[function], "ph", "X", "ts",
        ((double)begun_ns - (double)export->profile->processes->first_ns) / 1e3, "dur",
        (double)ns / 1e3, "pid", (json_int_t) export->ledger->pid, "tid", (json_int_t)thread);
    if (dataset && dataset <= export->ledger->dataset_count)
        put_text(put_object(event, KEY_args), KEY_dataset,
                 export->ledger->datasets[dataset - 1].name);
    put_event(export, event);
}

static void put_record(struct export *export, struct cursor body)
{
    uint64_t type = take_number(&body, RECORD_CALL), dataset = take_number(&body, MAX_SIZE);
    const struct process *next = export->process + 1;
    size_t known = (next < export->profile->processes + export->profile->process_count
                        ? next->first_dataset
                        : export->profile->number_count) -
                   export->process->first_dataset;
    if (type == RECORD_CALL && export->timeline.file)
        put_call(export, dataset, &body);
    if (type <= OP_RESIZE && !body.bad && dataset < known)
        trace_put_record(export->trace.file, (unsigned)type,
                         export->profile->numbers[export->process->first_dataset + dataset],
                         body.at, (size_t)(body.end - body.at));
}

/* Takes records from a stream until `bytes` have gone by. With `fd`, it gives their disk space back
 * as it goes, so that a disk which the records filled has room for the trace. */
static int put_records(struct export *export, FILE *in, uint64_t bytes, int fd)
{
    for (uint64_t done = 0, freed = 0; done < bytes;) {
        uint8_t head[MAX_NUMBER_BYTES];
        size_t used = 0;
        for (int byte = 0x80; byte >= 0x80 && used < sizeof head; head[used++] = (uint8_t)byte)
            byte = getc_unlocked(in);
        size_t length = take_number(&(struct cursor){head, head + used, false}, MAX_RECORD_BYTES);
        if (memory_reserve(&export->body, &export->capacity, length + 1, 1))
            return -1;
        if (fread(export->body, 1, length, in) != length || feof(in) || ferror(in))
            return fail_errno("cannot read a process's records");
        put_record(export, (struct cursor){export->body, export->body + length, false});
        done += used + length;
        if (fd >= 0 && done > freed + FREED_EVERY)
            (void)fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                            (off_t)(freed = done));
    }
    return 0;
}

static int put_stream(struct export *export, FILE *in, uint64_t bytes)
{
    int result = in ? put_records(export, in, bytes, fileno(in)) : -1;
    return !in || fclose(in) ? fail_errno("cannot read a process's records") : result;
}

static int put_process(struct export *export)
{
    const struct profile *profile = export->profile;
    struct ledger *ledger = ledger_load(export->process->path, true);
    if (!ledger)
        return -1;
    export->ledger = ledger;
    if (export->timeline.file)
        put_event(export,
                  json_pack("{ss ss sI s{ss}}", "name", "process_name", "ph", "M", "pid",
                            (json_int_t)ledger->pid, "args", "name", text_valid(ledger->program)));
    int result =
        (ledger->spilled_bytes &&
         put_stream(export, fopen(text_format("%s" SPILL_SUFFIX, export->process->path), "r+e"),
                    ledger->spilled_bytes)) ||
                (ledger->buffered_bytes &&
                 put_stream(export, fmemopen(ledger->buffer, ledger->buffered_bytes, "r"),
                            ledger->buffered_bytes))
            ? -1
            : 0;
    /* The next process starts with an empty cache. */
    for (size_t i = 0;
         i < ledger->dataset_count && export->process->first_dataset + i < profile->number_count;
         i++)
        trace_put_record(export->trace.file, OP_CLOSE,
                         profile->numbers[export->process->first_dataset + i], NULL, 0);
    free(ledger);
    export->ledger = NULL;
    return result;
}

/* The fix for a netCDF file is another command. Files that are gone, or locked, are taken not to be
 * one. */
static bool is_netcdf(const char *path, json_t *known)
{
    if (!json_object_get(known, text_valid(path))) {
        H5_AUTO hid_t file =
            json_object_size(known) < 100 ? input_open(path, NULL) : H5I_INVALID_HID;
        json_object_set_new_nocheck(known, text_valid(path),
                                    json_boolean(file > 0 && input_is_netcdf(file)));
        error_clear();
    }
    return json_is_true(json_object_get(known, text_valid(path)));
}

static void put_datasets(const struct profile *profile, FILE *out)
{
    json_auto_t *netcdf = json_object();
    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct dataset_tally *tally = &profile->datasets[i];
        double calls = (double)(tally->io.read_calls + tally->io.write_calls),
               moved = (double)(tally->io.read_bytes + tally->io.written_bytes);
        struct dataset dataset;
        dataset_of_tally(tally, &dataset);
        dataset.netcdf = tally->layout.chunk.rank && is_netcdf(tally->path, netcdf);
        struct trace_conditions conditions = {
            .hdf5_major = tally->hdf5_major,
            .cache = tally->cache,
            .size_ratio = tally->layout.filtered && calls > 0
                              ? moved / calls / (double)layout_chunk_bytes(&tally->layout)
                              : 1,
            .fresh = tally->flags & DATASET_FRESH,
            .partial = profile->stopped || tally->flags & DATASET_PARTIAL,
            .reopened =
                tally->counts[COUNT_SESSIONS] >= max_u64(4, 2 * tally->counts[COUNT_PROCESSES])};
        trace_put_dataset(out, i, &dataset, &conditions);
    }
}

int records_export(const struct profile *profile, const char *trace, const char *timeline,
                   json_t *report)
{
    struct export export = {.profile = profile};
    int result =
        output_open(&export.trace, trace) || (timeline && output_open(&export.timeline, timeline))
            ? -1
            : 0;
    if (!result) {
        /* Nothing is written until some of the records' space has been given back. */
        static char buffer[2 * FREED_EVERY];
        (void)setvbuf(export.trace.file, buffer, _IOFBF, sizeof buffer);
        trace_put_start(export.trace.file);
        put_datasets(profile, export.trace.file);
        if (timeline)
            fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", export.timeline.file);
    }
    for (size_t i = 0; !result && i < profile->process_count; i++) {
        export.process = &profile->processes[i];
        result = put_process(&export);
    }
    if (!result && timeline)
        fputs("\n]}\n", export.timeline.file);
    if (!result && !ferror(export.trace.file) && !fflush(export.trace.file) && export.trace.scratch)
        result = holes_append(profile, export.trace.scratch, export.trace.file);
    if (!result && !profile->stopped)
        trace_put_end(export.trace.file);
    /* A trace is good up to where it is cut. */
    if (!result && output_cut_short(&export.trace))
        report_warn(report, text_format("recording stopped early: cannot write all of '%s' (%s); "
                                        "the program was not affected",
                                        trace, strerror(errno)));
    free(export.body);
    result |= output_close(&export.trace);
    return output_close(&export.timeline) | result;
}
