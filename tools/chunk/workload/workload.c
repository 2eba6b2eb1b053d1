#include "chunk/workload/workload.h"

#include "base/text.h"

struct chunk_workload workload_new(const struct chunk_options *options, struct messages *messages)
{
    return (struct chunk_workload){
        .options = options,
        .messages = messages,
        .target = {.scratch_dir = options->scratch_dir, .seed = options->seed},
        .rules = h5_cache_rules(),
    };
}

int workload_reserve(struct chunk_workload *workload, size_t streams)
{
    workload->streams = arena_new(arena_current(), streams, sizeof *workload->streams);
    workload->details = arena_new(arena_current(), streams, sizeof *workload->details);

    return workload->streams && workload->details ? 0 : -1;
}

struct model_setup workload_setup(const struct chunk_workload *workload, size_t cache_index)
{
    const struct target *target = &workload->target;
    const struct layout *layout = &target->dataset.layout;

    return (struct model_setup){
        .layout = *layout,
        .cache = chunk_options_cache(workload->options, cache_index, layout,
                                     &target->default_cache.usual),
        .rules = workload->rules,
        .stored = target->stored,
    };
}

struct model_workload workload_for_model(const struct chunk_workload *workload,
                                         const struct costs *costs)
{
    const struct target *target = &workload->target;

    return (struct model_workload){
        .setup = workload_setup(workload, 0),
        .streams = workload->streams,
        .stream_count = workload->stream_count,
        .memory_bytes = workload->options->memory_bytes,
        .costs = costs,
        .least_cache = chunk_options_cache(workload->options, 0, &target->dataset.layout,
                                           &target->default_cache.most),
        .keeps_chunks = why_chunks_must_stay(&target->dataset, &target->program) != NULL,
    };
}

bool workload_reads_in_place(const struct chunk_workload *workload, size_t stream)
{
    const struct target *target = &workload->target;

    return target->is_file && !target->program.creates && !workload->details[stream].writes;
}

const char *workload_excuse_failure(const struct chunk_workload *workload)
{
    if (!workload->recording || workload->options->dataset_name || !error_is_hdf5s())
        return NULL;

    const char *reason = text_format("%s", error_message());
    error_clear();
    return reason;
}

const char *workload_stream_title(const struct chunk_workload *workload, size_t stream)
{
    return text_format("%s %s", workload->details[stream].name,
                       label_shape(&workload->streams[stream].typical.window, "x").text);
}

void workload_close(struct chunk_workload *workload)
{
    target_close(&workload->target);
}
