/* The lock guards the tables. An output itself is used only while no other thread is in its HDF5.
 */
#include "h5boost/preload/write/internal.h"

#include "access/boost_rules.h"
#include "base/memory.h"
#include "codec/codec.h"
#include "dataset/inspect.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

static struct output_table {
    const struct hdf5_library *library;
    TAILQ_HEAD(, output) all;
    struct map by_id;
    unsigned restarts; /* of the library, when its ids were entered */
} tables[MAX_LIBRARIES];

static atomic_size_t output_count;

bool outputs_exist(void)
{
    return atomic_load_explicit(&output_count, memory_order_relaxed) > 0;
}

static bool is_current(const struct output_table *table)
{
    return table->by_id.count > 0 && table->restarts == datasets_restarts(table->library);
}

struct output *outputs_find(const struct hdf5_library *library, hid_t id)
{
    const struct output_table *table = &tables[library->number];

    lock_take();
    struct output *output = is_current(table) ? map_get_pointer(&table->by_id, (uint64_t)id) : NULL;
    lock_release();
    return output;
}

const struct hdf5_library *outputs_library(size_t number)
{
    lock_take();
    const struct hdf5_library *library =
        is_current(&tables[number]) ? tables[number].library : NULL;
    lock_release();
    return library;
}

void outputs_forget(struct output *output)
{
    struct output_table *table = &tables[output->library->number];
    feed_free(output);
    forget_cache_size(output);
    map_free(&output->filling.loads_at);

    lock_take();
    TAILQ_REMOVE(&table->all, output, link);
    map_remove(&table->by_id, (uint64_t)output->id);
    lock_release();

    free(output);
    if (--output_count == 0)
        ahead_rest();
}

struct output *outputs_next(const struct hdf5_library *library, struct output *after)
{
    struct output_table *table = &tables[library->number];

    for (;;) {
        struct output *next = after ? TAILQ_NEXT(after, link) : TAILQ_FIRST(&table->all);
        if (!next || (is_current(table) && library->H5Iis_valid(next->id) > 0))
            return next;
        outputs_forget(next);
    }
}

bool output_measure(struct output *output, const struct shape *extent)
{
    struct layout layout = output->grid.layout;
    if (extent->rank != layout.chunk.rank || shape_elements(extent) == 0)
        return false;
    if (output->grid.chunk_bytes > 0 && shape_equal(extent, &layout.shape))
        return true;

    output->was_resized = output->grid.chunk_bytes > 0;
    layout.shape = *extent;
    grid_make(&output->grid, &layout, NULL);
    return true;
}

void count_once(struct output *output, enum counter counter)
{
    unsigned bit = 1U << (counter - COUNT_KEPT_AHEAD);

    count(counter, !(output->room.counted & bit));
    output->room.counted |= bit;
}

static int descriptor_of(const struct hdf5_library *library, hid_t id)
{
    hid_t file = library->H5Iget_file_id(id);
    if (file < 0)
        return -1;

    void *handle;
    int descriptor =
        library->H5Fget_vfd_handle(file, ABI_DEFAULT_LIST, &handle) < 0 ? -1 : *(int *)handle;
    return library->H5Idec_ref(file) < 0 ? -1 : descriptor;
}

/* Ahead of HDF5 only where it is going to ask us. */
static void stand_in_for_filters(struct output *output, const struct dataset *dataset)
{
    struct filters ahead = boost_filters_ahead(dataset);

    for (size_t i = 0; i < dataset->filters.count; i++) {
        const struct filter *filter = &dataset->filters.items[i];
        if (boost_is_compressor(filter) && codec_functions(filter->id)->encode &&
            (output->library->H5Zfilter_avail(filter->id) <= 0 ||
             !filters_stand_in(output->library, filter->id)) &&
            i < ahead.count)
            ahead.count = 0;
    }
    if (ahead.count > 0 && output->cache && !output->has_mpi)
        output->ahead_filters = filter_list_of(&ahead);
}

static void describe(void *context)
{
    ARENA_SCOPE;
    struct output *output = context;
    struct dataset dataset = {0};
    if (inspect_dataset(&output->library->calls, output->id, INSPECT_LEAVING_EXTENT,
                        arena_current(), &dataset) ||
        dataset.storage != STORAGE_CHUNKED)
        return;

    output->grid.layout = dataset.layout;
    output->max_shape = dataset.max_shape;
    output->may_change = boost_may_change_cache(&dataset);
    output->is_ranks_own_in_writes =
        !output->has_mpi || (dataset.fill.known && dataset.fill.allocation != ALLOCATE_LATE);
    stand_in_for_filters(output, &dataset);
}

/* Two ids of one dataset share a cache, which only one of them may change. */
static bool is_another_ids(const struct output *output)
{
    for (struct output *other = outputs_next(output->library, NULL); other;
         other = outputs_next(output->library, other))
        if (other->cache == output->cache && other->may_change)
            return true;
    return false;
}

static void examine(struct output *output)
{
    const struct hdf5_library *library = output->library;
    struct file_mode mode;
    if (!independent_file(library, output->id, &mode) || !(mode.flags & ABI_WRITABLE))
        return;

    output->keys = written_keys_of(library, output->id);
    output->has_mpi = mode.has_mpi;
    output->cache = hdf5_cache_of(library, mode.object);
    independent_ask(library, output->id, describe, output);
    output->may_change &= output->cache != NULL;
    if (!output->may_change)
        return;

    const struct abi_chunk_cache *cache = output->cache;
    output->room.own = (struct cache){cache->most_bytes, cache->slot_count, cache->w0};
    output->may_change = !mode.has_mpi && !(mode.flags & ABI_SWMR) &&
                         ((mode.object_opens == 1 && mode.opens == 1) || !is_another_ids(output));
    if (output->may_change && mode.driver == library_local_driver(library))
        output->descriptor = descriptor_of(library, output->id);
}

static int enter(struct output_table *table, struct output *output)
{
    lock_take();
    if (!table->library)
        TAILQ_INIT(&table->all);
    table->library = output->library;
    table->restarts = datasets_restarts(output->library);

    uint64_t *place = map_at(&table->by_id, (uint64_t)output->id);
    if (place) {
        *place = (uintptr_t)output;
        TAILQ_INSERT_TAIL(&table->all, output, link);
        output_count++;
    }
    lock_release();
    return place ? 0 : -1;
}

struct output *outputs_use(const struct hdf5_library *library, hid_t id)
{
    struct output *output = outputs_find(library, id);
    if (output)
        return output;

    /* This forgets those from before a restart. */
    (void)outputs_next(library, NULL);
    output = memory_new(1, sizeof *output);
    if (!output)
        return NULL;

    *output = (struct output){.library = library, .id = id, .descriptor = -1};
    examine(output);
    if (enter(&tables[library->number], output) == 0)
        return output;

    free(output);
    return NULL;
}
