#include "stage.h"

#include "access/dataspace.h"
#include "app/scratch.h"
#include "base/memory.h"
#include "base/system.h"
#include "dataset/counting.h"
#include "model/forecast.h"

#include <math.h>

#define WHOLE_UP_TO (16 * MIB)

struct stager {
    struct consumer consumer;
    struct target *target;
    struct layout layout;
    struct shape grid;
    struct map done;
    double expected, count;
    hid_t dataset, type, space;
    void *buffer;
    uint64_t made_elements; /* of the made-up values in the buffer */
};

static int copy_chunk(void *context, const struct visit *visit)
{
    struct stager *stager = context;
    struct target *target = stager->target;
    const struct stored_chunks *stored = &target->stored;
    struct shape inside = stager->layout.chunk;
    struct selection box;
    uint64_t start[MAX_RANK], bytes = 1;
    int added = set_add(&stager->done, grid_number(&stager->grid, visit->at));
    if (added <= 0)
        return added;
    progress_show(stager->count++ / stager->expected);
    if (stored->extent == STORED_SOME && shape_equal(&inside, &target->description.layout.chunk) &&
        stored->bytes(stored->context, visit->at, &bytes))
        return -1;
    if (!bytes)
        return 0;
    for (unsigned i = 0; i < inside.rank; i++) {
        start[i] =
            visit->at[i] * inside.dim[i]; /* NOLINT(*core.*): a visit has the layout's rank */
        inside.dim[i] = layout_inside(&stager->layout, i, visit->at[i]);
    }
    selection_box(&box, start, &inside);
    /* Made-up values are the same in every chunk, and fewer are the first of more. */
    if ((target->is_file || box.elements > stager->made_elements) &&
        target_values(target, &box, stager->buffer))
        return -1;
    stager->made_elements = max_u64(stager->made_elements, box.elements);
    H5_AUTO hid_t memory = h5_space(&inside);
    if (memory < 0 || h5_select(stager->space, &box) ||
        H5Dwrite(stager->dataset, stager->type, memory, stager->space, H5P_DEFAULT,
                 stager->buffer) < 0)
        return h5_fail("cannot write the scratch dataset");
    return 0;
}

static int take(struct consumer *consumer, const struct access *access)
{
    struct stager *stager = (struct stager *)consumer;
    return access->operation > OP_WRITE
               ? 0
               : visit_chunks(&access->selection, &stager->layout, copy_chunk, stager);
}

static int finish(struct consumer *consumer, struct traffic *traffic)
{
    (void)consumer, (void)traffic;
    return 0;
}

/* The user's own creation list keeps every filter's parameters and the fill value. */
static hid_t create_like(struct target *target, hid_t file, const struct shape *chunk)
{
    if (target_borrow(target))
        return -1;
    H5_AUTO hid_t creation = H5Dget_create_plist(target->dataset),
                  space = H5Dget_space(target->dataset), stored = H5Dget_type(target->dataset);
    H5_AUTO hid_t type = stored < 0 ? -1 : H5Tcopy(stored);
    if (creation < 0 || space < 0 || type < 0 ||
        H5Pset_chunk(creation, (int)chunk->rank, h5_dims(chunk).dim) < 0 ||
        H5Pset_chunk_opts(creation, target->description.layout.raw_edges
                                        ? H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS
                                        : 0) < 0 ||
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR) < 0)
        return h5_fail("cannot copy the layout of '%s'", target->description.name);
    hid_t dataset = H5Dcreate2(file, STAGED_NAME, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    return dataset < 0 ? h5_fail("cannot create the scratch dataset") : dataset;
}

static int populate(struct stager *stager, struct source *source, bool partial)
{
    struct pattern_source whole;
    const struct shape *shape = &stager->layout.shape;
    if (stager->target->stored.extent == STORED_NONE)
        return 0;
    stager->type = H5Dget_type(stager->dataset);
    stager->space = H5Dget_space(stager->dataset);
    if (stager->type < 0 || stager->space < 0)
        return h5_fail("cannot use the scratch dataset");
    if (!(stager->buffer = memory_pages(layout_chunk_bytes(&stager->layout))))
        return -1;
    return access_run(
        partial ? source
                : pattern_open(&whole, &(struct pattern){.shape = *shape, .window = *shape}),
        &stager->consumer, NULL);
}

static int check_needs(const struct stager *stager)
{
    const struct target *target = stager->target;
    double chunk_bytes = (double)layout_chunk_bytes(&stager->layout);
    if (target->description.type.variable_length)
        return fail("'%s' holds variable-length data, which can be read but not copied for writing",
                    target->description.name);
    if (!target->is_file && create_check_filters(&target->spec.filters))
        return -1;
    double bytes = stager->expected *
                   (chunk_bytes * (stager->layout.filtered ? target->stored.size_ratio : 1) + 64);
    return system_need_disk(target->dir, bytes < (double)MAX_SIZE ? (uint64_t)bytes : MAX_SIZE) ||
                   system_need_memory("a chunk", 3 * (uint64_t)chunk_bytes)
               ? -1
               : 0;
}

const char *stage(struct target *target, const struct shape *chunk, struct source *source,
                  bool *partial)
{
    struct stager stager = {{take, finish}, target, .layout = target->description.layout};
    struct dataset spec = target->spec;
    spec.layout.chunk = stager.layout.chunk = *chunk;
    stager.grid = layout_grid(&stager.layout);
    double all = (double)shape_elements(&stager.grid);
    stager.expected = source->pattern ? pattern_chunks(source->pattern, &stager.layout)
                                      : fmin(all - 1, (double)source->length);
    if (source->pattern && source->pattern->order == ORDER_DIAG)
        stager.expected = pattern_visits(source->pattern, &stager.layout);
    *partial = stager.expected < all &&
               all * (double)(layout_chunk_bytes(&stager.layout) + 256) > (double)WHOLE_UP_TO;
    stager.expected = *partial ? stager.expected : all;
    const char *path = check_needs(&stager) ? NULL : scratch_file(target->dir);
    if (!path)
        return NULL;
    step_begin("preparing a scratch dataset");
    H5_AUTO hid_t access = counting_access(NULL);
    hid_t file = access < 0 ? -1 : H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    stager.dataset = file < 0          ? h5_fail("cannot create '%s'", path)
                     : target->is_file ? create_like(target, file, chunk)
                                       : create_dataset(&spec, file, STAGED_NAME, NULL);
    int result = stager.dataset < 0 ? -1 : populate(&stager, source, *partial);
    hid_t *ids[] = {&stager.type, &stager.space, &stager.dataset, &file};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        result |= h5_close(ids[i]);
    result |= target_release(target);
    free(stager.buffer);
    map_free(&stager.done);
    return step_end(result) ? NULL : path;
}
