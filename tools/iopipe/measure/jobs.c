#include "iopipe/measure/internal.h"

#include "base/resource_limits.h"
#include "base/system.h"
#include "dataset/create.h"
#include "team/team.h"

#define BUFFERS "its buffers (request times depth, for each engine)"

const char *job_name(const struct job *job)
{
    return text_format("%s %s", job->writing ? "out" : "in", job->engine->row_name);
}

bool job_has_file(const struct job *job)
{
    return job->engine->file_kind != FILE_NONE;
}

const char *job_obstacle(const struct job *job)
{
    return job->engine->obstacle ? job->engine->obstacle(job) : NULL;
}

static bool uses_direct(const struct workload *workload, const struct engine *engine)
{
    if (engine->file_kind == FILE_NONE)
        return false;
    if (engine->file_kind == FILE_HDF5 && workload->driver == DRIVER_DIRECT)
        return true;
    return workload->direct || engine->queued;
}

static size_t job_count(const struct workload *workload, enum engine_id id)
{
    if (!engines_contain(workload->engines, id))
        return 0;
    return engines[id]->queued ? workload->depths.count : 1;
}

int jobs_list(const struct workload *workload, bool writing, uint64_t request_bytes,
              struct jobs *jobs)
{
    size_t count = 0;
    for (enum engine_id id = 0; id < ENGINE_COUNT; id++)
        count += job_count(workload, id);

    *jobs = (struct jobs){.items = arena_new(arena_current(), count, sizeof(struct job))};
    if (!jobs->items)
        return -1;

    for (enum engine_id id = 0; id < ENGINE_COUNT; id++) {
        const struct engine *engine =
            workload->user && id == ENGINE_hdf5 ? &engine_user_hdf5 : engines[id];

        for (size_t i = 0; i < job_count(workload, id); i++)
            jobs->items[jobs->count++] = (struct job){
                .workload = workload,
                .engine = engine,
                .request_bytes = request_bytes,
                .depth = engine->queued ? (unsigned)workload->depths.values[i].number : 1,
                .partition = writing ? team_rank() : workload_read_partition(workload),
                .writing = writing,
                .creating = writing && workload->fresh,
                .direct = uses_direct(workload, engine),
                .collective = workload->collective && engine->collective,
            };
    }
    return 0;
}

static int list_boxes(struct job *job)
{
    struct grid boxes;
    boxes_of(job->workload->user, job->request_bytes, &boxes);

    struct extents *listed = &job->listed;
    listed->count = grid_chunks(&boxes);
    listed->items = arena_new(arena_current(), listed->count, sizeof *listed->items);
    if (!listed->items)
        return -1;

    for (size_t i = 0; i < listed->count; i++)
        listed->items[i].offset = i;
    return 0;
}

int job_list_requests(struct job *job)
{
    if (job->engine == &engine_user_hdf5)
        return list_boxes(job);
    return user_dataset_requests(job->workload->user, job->request_bytes, job->direct,
                                 &job->listed);
}

static uint64_t largest_request(const struct workload *workload)
{
    uint64_t largest = 0;

    for (size_t i = 0; i < workload->request_sizes.count; i++)
        largest = max_u64(largest, (uint64_t)workload->request_sizes.values[i].number);
    return largest;
}

/* Of all the ranks on this host. */
static uint64_t buffer_bytes(const struct jobs *jobs)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < jobs->count; i++)
        bytes = min_u64(MAX_SIZE, bytes + min_u64(MAX_SIZE, runner_buffer_bytes(&jobs->items[i])));
    return min_u64(MAX_SIZE, capped_product(bytes, team_neighbours()));
}

static uint64_t raw_file_bytes(const struct workload *workload, const struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].engine->file_kind == FILE_RAW)
            return workload->size_bytes;
    return 0;
}

static uint64_t hdf5_file_bytes(const struct workload *workload, const struct jobs *jobs)
{
    bool is_written = false;
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].engine->file_kind == FILE_HDF5 && !job_obstacle(&jobs->items[i]))
            is_written = true;
    if (!is_written)
        return 0;

    /* Chunks at the edges are stored whole. */
    const struct layout *layout = &workload->dataset.layout;
    if (layout->chunk.rank)
        return min_u64(MAX_SIZE, capped_product(layout_chunks(layout), layout_chunk_bytes(layout)));
    return workload->size_bytes;
}

int jobs_check_resources(const struct workload *workload)
{
    ARENA_SCOPE;

    /* The largest writes need the most. */
    struct jobs jobs;
    if (jobs_list(workload, true, largest_request(workload), &jobs))
        return -1;

    if (workload->user)
        return system_need_memory(BUFFERS, buffer_bytes(&jobs));

    uint64_t hdf5_bytes = hdf5_file_bytes(workload, &jobs);
    uint64_t disk_bytes = raw_file_bytes(workload, &jobs) + hdf5_bytes;
    if (workload->file_per_rank)
        disk_bytes = disk_bytes / team_size() * team_neighbours();

    uint64_t memory_bytes = buffer_bytes(&jobs);
    if (workload->driver == DRIVER_CORE)
        memory_bytes += hdf5_bytes;
    if (file_system_is_memory(workload->dir))
        memory_bytes += disk_bytes;

    if (hdf5_bytes && create_check_filters(&workload->dataset.filters))
        return -1;
    if (system_need_disk(workload->dir, disk_bytes))
        return -1;
    return system_need_memory(BUFFERS, memory_bytes);
}
