#include "library.h"

#include "access/dataspace.h"
#include "base/memory.h"
#include "base/system.h"
#include "dataset/counting.h"
#include "stage.h"
#include "team/team.h"

#include <string.h>

#define PAUSE_EVERY_NS 250000000U

struct library {
    struct consumer consumer;
    struct target *target;
    struct measurement *measurement;
    const char *name;
    uint64_t length, paused_at;
    struct io_counts counts;
    bool staged;
    bool used; /* since the dataset was opened */
    hid_t file, access, dataset, type, file_space, memory_space;
    struct shape memory_shape;

    struct buffer {
        void *data;
        uint64_t bytes;
    } buffers[2]; /* for reads and for writes */

    uint64_t memory_element_bytes;
};

static int pause_timer(struct library *library, bool paused)
{
    library->paused_at = gauge_tic();
    return (paused ? gauge_timer_stop : gauge_timer_start)(&library->measurement->timer)
               ? fail_errno("cannot read the clock")
               : 0;
}

static int open_dataset(struct library *library)
{
    if (library->dataset <= 0 &&
        (library->dataset = H5Dopen2(library->file, library->name, library->access)) < 0)
        return h5_fail("cannot open '%s'", library->name);
    if (library->file_space <= 0 && (library->file_space = H5Dget_space(library->dataset)) < 0)
        return h5_fail("cannot open '%s'", library->name);
    return 0;
}

/* Makes room, and the data to write, with the timer stopped. */
static int grow_buffer(struct library *library, const struct access *access, uint64_t bytes)
{
    struct buffer *buffer = &library->buffers[access->operation];
    free(buffer->data);
    *buffer = (struct buffer){0};
    if (pause_timer(library, true) || system_need_memory("one window", bytes) ||
        !(buffer->data = memory_pages(bytes)))
        return -1;
    buffer->bytes = bytes;
    if (access->operation == OP_WRITE &&
        (target_values(library->target, &access->selection, buffer->data) ||
         target_release(library->target)))
        return -1;
    return pause_timer(library, false);
}

/* A recorded conversion is replayed as one to a number of the same size, which the cache cannot
 * tell apart.
 */
static hid_t memory_type(const struct library *library, uint64_t bytes)
{
    H5T_class_t class = bytes ? H5Tget_class(library->type) : H5T_NO_CLASS;
    if (class != H5T_INTEGER && class != H5T_FLOAT)
        return library->type;
    return bytes == 1   ? H5T_STD_U8LE
           : bytes == 2 ? H5T_STD_U16LE
           : bytes == 4 ? H5T_STD_U32LE
           : bytes == 8 ? H5T_STD_U64LE
                        : library->type;
}

static int transfer(struct library *library, const struct access *access)
{
    struct measurement *measurement = library->measurement;
    const struct selection *selection = &access->selection;
    struct buffer *buffer = &library->buffers[access->operation];
    uint64_t bytes = capped_product(
        selection->elements, max_u64(library->memory_element_bytes, access->memory_element_bytes));
    hid_t type = memory_type(library, access->memory_element_bytes);
    if ((bytes > buffer->bytes && grow_buffer(library, access, bytes)) ||
        h5_select(library->file_space, selection) ||
        h5_fit_space(&library->memory_space, &library->memory_shape, selection))
        return -1;
    uint64_t tic = gauge_tic();
    herr_t result = access->operation == OP_READ
                        ? H5Dread(library->dataset, type, library->memory_space,
                                  library->file_space, H5P_DEFAULT, buffer->data)
                        : H5Dwrite(library->dataset, type, library->memory_space,
                                   library->file_space, H5P_DEFAULT, buffer->data);
    uint64_t now = gauge_tic();
    if (result < 0)
        return h5_fail("cannot %s '%s'", access->operation == OP_READ ? "read" : "write",
                       library->name);
    gauge_samples_add(&measurement->samples, now - tic);
    measurement->traffic.requested_bytes +=
        selection->elements * library->target->description.layout.element_bytes;
    if (library->target->description.type.variable_length &&
        h5_reclaim(type, library->memory_space, buffer->data))
        return -1;
    if (now < library->paused_at + PAUSE_EVERY_NS)
        return 0;
    if (pause_timer(library, true))
        return -1;
    progress_show((double)measurement->samples.ns.count / (double)library->length);
    return pause_timer(library, false);
}

static int resize(struct library *library, const struct selection *extent, bool opening)
{
    struct shape shape = selection_shape(extent);
    struct dims present;
    if (H5Sget_simple_extent_dims(library->file_space, present.dim, NULL) < 0)
        return h5_fail("cannot read the shape of '%s'", library->name);
    if ((opening || !library->staged) &&
        !memcmp(present.dim, h5_dims(&shape).dim, shape.rank * sizeof present.dim[0]))
        return 0;
    return H5Dset_extent(library->dataset, h5_dims(&shape).dim) < 0
               ? h5_fail("cannot resize '%s'", library->name)
               : h5_close(&library->file_space) | (opening ? h5_close(&library->dataset) : 0);
}

static int take(struct consumer *consumer, const struct access *access)
{
    struct library *library = (struct library *)consumer;
    bool opening = !library->used;
    library->used = access->operation != OP_CLOSE;
    if (access->operation == OP_CLOSE)
        return h5_close(&library->dataset);
    if (open_dataset(library))
        return -1;
    if (access->operation == OP_FLUSH)
        return H5Dflush(library->dataset) < 0 ? h5_fail("cannot flush '%s'", library->name) : 0;
    return access->operation == OP_RESIZE ? resize(library, &access->selection, opening)
                                          : transfer(library, access);
}

static int finish(struct consumer *consumer, struct traffic *traffic)
{
    struct library *library = (struct library *)consumer;
    int result = h5_close(&library->dataset);
    result |= pause_timer(library, true);
    traffic->accesses = library->measurement->samples.ns.count;
    traffic->read_bytes = library->counts.raw.read_bytes;
    traffic->written_bytes = library->counts.raw.written_bytes;
    traffic->read_calls = library->counts.raw.read_calls;
    traffic->write_calls = library->counts.raw.write_calls;
    traffic->metadata_bytes =
        library->counts.metadata.read_bytes + library->counts.metadata.written_bytes;
    return result;
}

static int start(struct library *library, const char *staged, const struct cache *cache)
{
    struct target *target = library->target;
    H5_AUTO hid_t access = counting_access(&library->counts);
    if (target_release(target) || access < 0 || (library->access = h5_cache_list(cache)) < 0)
        return -1;
    library->file = staged ? H5Fopen(staged, H5F_ACC_RDWR, access)
                           : input_open(target->description.file, &library->counts);
    if (library->file < 0)
        return h5_fail("cannot open the scratch file");
    library->counts = (struct io_counts){0};
    if (open_dataset(library) || input_check_filters(library->dataset, library->name))
        return -1;
    if ((library->type = H5Dget_type(library->dataset)) < 0 ||
        !(library->memory_element_bytes = H5Tget_size(library->type)))
        return h5_fail("cannot read the type of '%s'", library->name);
    return team_agree(0) ? -1 : pause_timer(library, false);
}

int library_run(struct target *target, const char *staged, const struct cache *cache,
                struct source *source, struct measurement *measurement)
{
    struct library library = {{take, finish},
                              target,
                              measurement,
                              staged ? STAGED_NAME : target->description.name,
                              .length = source->length,
                              .staged = staged};
    memset(measurement, 0, sizeof *measurement);
    int result = start(&library, staged, cache)
                     ? -1
                     : access_run(source, &library.consumer, &measurement->traffic);
    hid_t *ids[] = {&library.type,   &library.file_space, &library.memory_space,
                    &library.access, &library.dataset,    &library.file};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        result |= h5_close(ids[i]);
    free(library.buffers[OP_READ].data);
    free(library.buffers[OP_WRITE].data);
    return result;
}
