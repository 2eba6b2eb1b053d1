#include "chunk/measure/measure.h"

#include "access/dataspace.h"
#include "app/progress.h"
#include "base/memory.h"
#include "base/resource_limits.h"
#include "base/timing.h"
#include "dataset/input.h"
#include "hdf5/h5.h"
#include "team/team.h"

#include <math.h>
#include <string.h>

/* The timer stops this often, so that progress is shown outside the timed region. */
#define PROGRESS_INTERVAL_NS 250000000U

/* HDF5 makes two dataspaces for each chunk of a selection, and may have so many copies of a chunk
 * at once. The rest is for alignment and its smaller buffers. */
#define CHUNK_MAP_BYTES (7 * KIB)
#define CHUNK_COPIES 3
#define OTHER_TRANSFER_BYTES (8 * MIB)

struct transfer_buffer {
    void *data;
    uint64_t bytes;
};

/* Makes an HDF5 call of each access. */
struct access_runner {
    struct consumer consumer;
    struct target *target;
    struct measurement *measurement;
    struct io_counts counts;
    uint64_t expected_transfers;
    uint64_t timer_switched_ns; /* when it last started or stopped */

    const char *name;
    bool is_scratch;
    bool accessed; /* since the dataset was opened */
    hid_t file, access_list, dataset, type, file_space, memory_space;
    struct shape memory_shape;
    uint64_t memory_element_bytes;

    struct transfer_buffer read_buffer, write_buffer;
};

static int start_timer(struct access_runner *runner)
{
    runner->timer_switched_ns = gauge_tic();
    return timing_start(&runner->measurement->timer);
}

static int stop_timer(struct access_runner *runner)
{
    runner->timer_switched_ns = gauge_tic();
    return timing_stop(&runner->measurement->timer);
}

static int show_progress(struct access_runner *runner)
{
    uint64_t done = runner->measurement->samples.ns.count;

    if (stop_timer(runner))
        return -1;
    progress_show((double)done / (double)runner->expected_transfers);
    return start_timer(runner);
}

/* Opens whatever a close or a resize has left closed. */
static int open_dataset(struct access_runner *runner)
{
    if (runner->dataset <= 0)
        runner->dataset = H5Dopen2(runner->file, runner->name, runner->access_list);
    if (runner->dataset < 0)
        return h5_fail("cannot open '%s'", runner->name);

    if (runner->file_space <= 0)
        runner->file_space = H5Dget_space(runner->dataset);
    if (runner->file_space < 0)
        return h5_fail("cannot open '%s'", runner->name);
    return 0;
}

uint64_t transfer_memory_bytes(const struct layout *layout, uint64_t buffer_bytes, uint64_t chunks)
{
    double bytes = (double)buffer_bytes + OTHER_TRANSFER_BYTES;

    if (layout->chunk.rank > 0)
        bytes += (double)chunks * CHUNK_MAP_BYTES;
    if (layout->filtered)
        bytes += CHUNK_COPIES * (double)layout_chunk_bytes(layout);
    return (uint64_t)fmin(bytes, (double)MAX_SIZE);
}

/* Makes room, and the data to write, with the timer stopped. */
static int grow_buffer(struct access_runner *runner, struct transfer_buffer *buffer,
                       const struct access *access, uint64_t bytes)
{
    free(buffer->data);
    *buffer = (struct transfer_buffer){0};
    if (stop_timer(runner))
        return -1;

    const struct layout *layout = &runner->target->dataset.layout;
    uint64_t chunks = layout->chunk.rank ? visit_most_chunks(&access->selection, layout) : 0;
    if (system_need_memory("one window", transfer_memory_bytes(layout, bytes, chunks)))
        return -1;

    buffer->data = memory_pages(bytes);
    if (!buffer->data)
        return -1;
    buffer->bytes = bytes;

    if (access->operation == OP_WRITE) {
        if (target_values(runner->target, &access->selection, buffer->data))
            return -1;
        if (target_release(runner->target))
            return -1;
    }
    return start_timer(runner);
}

/* A recorded conversion is replayed as one to a number of the same size, which the cache cannot
 * tell apart. */
static hid_t memory_type(const struct access_runner *runner, uint64_t converted_bytes)
{
    if (converted_bytes == 0)
        return runner->type;

    H5T_class_t type_class = H5Tget_class(runner->type);
    if (type_class != H5T_INTEGER && type_class != H5T_FLOAT)
        return runner->type;

    switch (converted_bytes) {
    case sizeof(uint8_t):
        return H5T_STD_U8LE;
    case sizeof(uint16_t):
        return H5T_STD_U16LE;
    case sizeof(uint32_t):
        return H5T_STD_U32LE;
    case sizeof(uint64_t):
        return H5T_STD_U64LE;
    default:
        return runner->type;
    }
}

/* Sets up the buffer and both dataspaces. */
static int prepare_transfer(struct access_runner *runner, const struct access *access,
                            struct transfer_buffer *buffer)
{
    const struct selection *selection = &access->selection;
    uint64_t element_bytes = max_u64(runner->memory_element_bytes, access->memory_element_bytes);
    uint64_t bytes = capped_product(selection->elements, element_bytes);

    if (bytes > buffer->bytes && grow_buffer(runner, buffer, access, bytes))
        return -1;
    if (h5_select(runner->file_space, selection))
        return -1;
    return h5_fit_space(&runner->memory_space, &runner->memory_shape, selection);
}

static int transfer(struct access_runner *runner, const struct access *access)
{
    const struct dataset *dataset = &runner->target->dataset;
    struct measurement *measurement = runner->measurement;
    bool reads = access->operation == OP_READ;
    struct transfer_buffer *buffer = reads ? &runner->read_buffer : &runner->write_buffer;

    hid_t type = memory_type(runner, access->memory_element_bytes);
    if (prepare_transfer(runner, access, buffer))
        return -1;

    uint64_t begun_ns = gauge_tic();
    herr_t status = reads ? H5Dread(runner->dataset, type, runner->memory_space, runner->file_space,
                                    H5P_DEFAULT, buffer->data)
                          : H5Dwrite(runner->dataset, type, runner->memory_space,
                                     runner->file_space, H5P_DEFAULT, buffer->data);
    uint64_t ended_ns = gauge_tic();
    if (status < 0)
        return h5_fail("cannot %s '%s'", reads ? "read" : "write", runner->name);

    gauge_samples_add(&measurement->samples, ended_ns - begun_ns);
    measurement->traffic.requested_bytes +=
        access->selection.elements * dataset->layout.element_bytes;

    if (dataset->type.variable_length && h5_reclaim(type, runner->memory_space, buffer->data))
        return -1;
    if (ended_ns >= runner->timer_switched_ns + PROGRESS_INTERVAL_NS)
        return show_progress(runner);
    return 0;
}

/* It warms the cache, and is left out of every figure. */
static int inherit(struct access_runner *runner, const struct access *access)
{
    struct transfer_buffer *buffer = &runner->read_buffer;
    struct io_counts counted = runner->counts;
    if (prepare_transfer(runner, access, buffer) || stop_timer(runner))
        return -1;

    if (H5Dread(runner->dataset, runner->type, runner->memory_space, runner->file_space,
                H5P_DEFAULT, buffer->data) < 0)
        return h5_fail("cannot read '%s'", runner->name);
    if (runner->target->dataset.type.variable_length &&
        h5_reclaim(runner->type, runner->memory_space, buffer->data))
        return -1;

    runner->counts = counted;
    return start_timer(runner);
}

/* With `opening`, this is not a call that the program made: it gives the extent at which the
 * program found the dataset. */
static int resize(struct access_runner *runner, const struct access *access, bool opening)
{
    struct shape shape = selection_shape(&access->selection);
    struct dims wanted = h5_dims(&shape);

    struct dims present;
    if (H5Sget_simple_extent_dims(runner->file_space, present.dim, NULL) < 0)
        return h5_fail("cannot read the shape of '%s'", runner->name);

    /* Shrinking would delete chunks that others had written by the time that they were read. */
    for (unsigned i = 0; i < shape.rank && access->by_others; i++)
        wanted.dim[i] = max_u64(wanted.dim[i], present.dim[i]);

    bool unchanged = memcmp(present.dim, wanted.dim, shape.rank * sizeof present.dim[0]) == 0;
    if (unchanged && (opening || access->by_others || !runner->is_scratch))
        return 0;
    if (H5Dset_extent(runner->dataset, wanted.dim) < 0)
        return h5_fail("cannot resize '%s'", runner->name);

    if (h5_close(&runner->file_space))
        return -1;
    return opening ? h5_close(&runner->dataset) : 0;
}

static int take_access(struct consumer *consumer, const struct access *access)
{
    struct access_runner *runner = (struct access_runner *)consumer;

    if (access->operation == OP_CLOSE) {
        runner->accessed = false;
        return h5_close(&runner->dataset);
    }

    bool opening = !runner->accessed;
    runner->accessed = true;
    if (open_dataset(runner))
        return -1;

    if (operation_transfers(access->operation))
        return access->inherited ? inherit(runner, access) : transfer(runner, access);
    if (access->operation == OP_RESIZE)
        return resize(runner, access, opening);
    if (H5Dflush(runner->dataset) < 0)
        return h5_fail("cannot flush '%s'", runner->name);
    return 0;
}

static int finish_accesses(struct consumer *consumer, struct traffic *traffic)
{
    struct access_runner *runner = (struct access_runner *)consumer;
    const struct io_counts *counts = &runner->counts;

    /* The close writes what the cache still holds, so it is timed. */
    int result = h5_close(&runner->dataset);
    result |= stop_timer(runner);

    traffic->accesses = runner->measurement->samples.ns.count;
    traffic->read_bytes = counts->raw.read_bytes;
    traffic->written_bytes = counts->raw.written_bytes;
    traffic->read_calls = counts->raw.read_calls;
    traffic->write_calls = counts->raw.write_calls;
    traffic->metadata_bytes = counts->metadata.read_bytes + counts->metadata.written_bytes;
    return result;
}

static int open_file(struct access_runner *runner, const char *scratch_path)
{
    if (!scratch_path) {
        runner->file = input_open(runner->target->dataset.file, &runner->counts);
        return runner->file < 0 ? -1 : 0;
    }

    H5_AUTO hid_t access = counting_access(&runner->counts);
    if (access < 0)
        return -1;

    runner->file = H5Fopen(scratch_path, H5F_ACC_RDWR, access);
    if (runner->file < 0)
        return h5_fail("cannot open the scratch file");
    return 0;
}

static int open_runner(struct access_runner *runner, const char *scratch_path,
                       const struct cache *cache)
{
    if (target_release(runner->target))
        return -1;

    runner->access_list = h5_cache_list(cache);
    if (runner->access_list < 0 || open_file(runner, scratch_path))
        return -1;

    /* Opening the dataset counts, but opening the file does not. */
    runner->counts = (struct io_counts){0};
    if (open_dataset(runner) || input_check_filters(runner->dataset, runner->name))
        return -1;

    runner->type = H5Dget_type(runner->dataset);
    if (runner->type >= 0)
        runner->memory_element_bytes = H5Tget_size(runner->type);
    if (runner->memory_element_bytes == 0)
        return h5_fail("cannot read the type of '%s'", runner->name);
    return 0;
}

static int run_accesses(struct access_runner *runner, struct source *source)
{
    /* The ranks start together. */
    if (team_agree(0) || start_timer(runner))
        return -1;
    return access_run(source, &runner->consumer, &runner->measurement->traffic);
}

static int close_runner(struct access_runner *runner)
{
    int result = H5_CLOSE(&runner->type, &runner->file_space, &runner->memory_space,
                          &runner->access_list, &runner->dataset, &runner->file);

    free(runner->read_buffer.data);
    free(runner->write_buffer.data);
    return result;
}

int measure_accesses(struct target *target, const char *scratch_path, const struct cache *cache,
                     struct source *source, struct measurement *measurement)
{
    struct access_runner runner = {
        .consumer = {.take = take_access, .finish = finish_accesses},
        .target = target,
        .measurement = measurement,
        .expected_transfers = source->length,
        .name = scratch_path ? SCRATCH_DATASET_NAME : target->dataset.name,
        .is_scratch = scratch_path != NULL,
    };
    memset(measurement, 0, sizeof *measurement);

    int result = open_runner(&runner, scratch_path, cache);
    if (result == 0)
        result = run_accesses(&runner, source);

    result |= close_runner(&runner);
    return result;
}
