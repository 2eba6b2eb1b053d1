#include "h5prof/export/internal.h"

#include "report/document/document.h"

#define NS_PER_MICROSECOND 1e3
#define TIME_DIGITS 15 /* nanoseconds, for eleven days */

/* Takes over the event. */
static void put_event(struct timeline *timeline, json_t *event)
{
    FILE *out = timeline->out;
    fputs(timeline->events ? ",\n" : "\n", out);
    timeline->events++;

    if (json_dumpf(event, out, JSON_COMPACT | JSON_REAL_PRECISION(TIME_DIGITS)) && !ferror(out))
        error_out_of_memory();
    json_decref(event);
}

void timeline_put_start(const struct timeline *timeline)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", timeline->out);
}

void timeline_put_process(struct timeline *timeline, const struct process *process)
{
    ARENA_SCOPE;

    /* clang-format off */
    put_event(timeline, json_pack("{ss ss sI s{ss}}",
                                  "name", "process_name",
                                  "ph", "M",
                                  "pid", (json_int_t)process->pid,
                                  "args", "name", text_valid(process->program)));
    /* clang-format on */
}

void timeline_put_call(struct timeline *timeline, const struct process *process, uint64_t dataset,
                       struct cursor *fields)
{
    const struct profile *profile = timeline->profile;
    uint64_t function = take_number(fields, FUNCTION_COUNT - 1);
    uint64_t thread = take_number(fields, MAX_SIZE);
    uint64_t begun_ns = take_number(fields, UINT64_MAX);
    uint64_t ns = take_number(fields, MAX_SIZE);
    double since_start_ns = (double)begun_ns - (double)profile->processes[0].first_ns;

    /* clang-format off */
    json_t *event = json_pack("{ss ss sf sf sI sI}",
                              "name", function_names[function],
                              "ph", "X",
                              "ts", since_start_ns / NS_PER_MICROSECOND,
                              "dur", (double)ns / NS_PER_MICROSECOND,
                              "pid", (json_int_t)process->pid,
                              "tid", (json_int_t)thread);
    /* clang-format on */

    /* Here datasets count from 1, and 0 is none. */
    if (dataset > 0 && dataset <= process->entry_count) {
        ARENA_SCOPE;
        size_t index = process->entries[dataset - 1].dataset;
        put_text(put_object(event, KEY_args), KEY_dataset,
                 profiled_dataset_name(&profile->datasets[index]));
    }
    put_event(timeline, event);
}

void timeline_put_end(const struct timeline *timeline)
{
    fputs("\n]}\n", timeline->out);
}
