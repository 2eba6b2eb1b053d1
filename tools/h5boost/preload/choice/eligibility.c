/* The questions come cheapest first, since a program may open many datasets to read each once. */
#include "h5boost/preload/choice/internal.h"

#include "access/boost_rules.h"
#include "base/memory.h"
#include "dataset/inspect.h"
#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

/* This comes before any question about the extent, which could enlarge a virtual dataset. */
static enum reason check_layout(const struct hdf5_library *library, hid_t id)
{
    int index;
    if (inspect_has_offset(&library->calls, id))
        return REASON_NOT_CHUNKED;
    if (library->calls.H5Dget_chunk_index_type(id, &index) >= 0)
        return REASON_NONE;
    return library->calls.H5Dget_storage_size(id) > 0 ? REASON_NOT_CHUNKED : REASON_VIRTUAL;
}

/* Both give 0 after a failure. */
static uint64_t dataset_elements_of(const struct hdf5_library *library, hid_t id)
{
    hid_t space = library->calls.H5Dget_space(id);
    if (space < 0)
        return 0;

    int64_t elements = library->H5Sget_simple_extent_npoints(space);
    return library->calls.H5Sclose(space) < 0 || elements < 0 ? 0 : (uint64_t)elements;
}

static uint64_t element_bytes_of(const struct hdf5_library *library, hid_t id)
{
    hid_t type = library->calls.H5Dget_type(id);
    if (type < 0)
        return 0;

    size_t bytes = library->calls.H5Tget_size(type);
    return library->calls.H5Tclose(type) < 0 ? 0 : bytes;
}

static const enum reason reasons[] = {
    [OBSTACLE_NONE] = REASON_NONE,
    [OBSTACLE_MPI] = REASON_NOT_LOCAL,
    [OBSTACLE_SWMR] = REASON_SWMR,
    [OBSTACLE_PAGE_BUFFER] = REASON_PAGE_BUFFER,
    [OBSTACLE_NOT_CHUNKED] = REASON_NOT_CHUNKED,
    [OBSTACLE_SMALL] = REASON_SMALL_DATASET,
    [OBSTACLE_ADDRESSES] = REASON_VARIABLE_LENGTH,
    [OBSTACLE_FILTER] = REASON_FILTER,
    [OBSTACLE_LARGE_CHUNK] = REASON_LARGE_CHUNK,
};

/* A program whose HDF5 lacks a plugin is to get HDF5's error. One that has it has loaded its own
 * copy of the codec's library by then, which is the one that we get. */
static bool hdf5_has_filters(const struct hdf5_library *library, const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (library->H5Zfilter_avail(filters->items[i].id) <= 0)
            return false;
    return true;
}

static enum reason check_description(const struct hdf5_library *library,
                                     const struct dataset *description)
{
    if (layout_bytes(&description->layout) > MAX_SIZE)
        return REASON_ERROR;
    if (!hdf5_has_filters(library, &description->filters))
        return REASON_FILTER;

    /* Finding the default limit takes a millisecond, and the smallest holds most chunks. */
    enum boost_obstacle obstacle = boost_dataset_obstacle(description, 1, LEAST_BOOST_MEMORY_BYTES);
    if (obstacle == OBSTACLE_LARGE_CHUNK)
        obstacle = boost_dataset_obstacle(description, 1, settings_memory_bytes());
    return reasons[obstacle];
}

static enum reason describe(const struct hdf5_library *library, hid_t id,
                            struct served_dataset *dataset)
{
    ARENA_SCOPE;
    struct dataset description = {0};
    if (inspect_dataset(&library->calls, id, 0, arena_current(), &description))
        return REASON_ERROR;

    enum reason reason = check_description(library, &description);
    if (reason != REASON_NONE)
        return reason;

    grid_make(&dataset->grid, &description.layout, NULL);
    dataset->filters = filter_list_of(&description.filters);
    return dataset->filters ? REASON_NONE : REASON_ERROR;
}

static bool has_page_buffer(const struct hdf5_library *library, hid_t file)
{
    unsigned counts[5][2];

    return library->H5Fget_page_buffering_stats(file, counts[0], counts[1], counts[2], counts[3],
                                                counts[4]) >= 0;
}

/* Under HDF5's lock, since another thread's look ahead takes it away for a moment (fetch.c). */
static void copy_descriptor(void *context)
{
    struct served_dataset *dataset = context;

    dataset->file.descriptor = *dataset->hdf5_descriptor;
}

static int describe_file(const struct hdf5_library *library, int *descriptor,
                         struct served_dataset *dataset)
{
    dataset->hdf5_descriptor = descriptor;
    independent_exclusively(library, copy_descriptor, dataset);
    return stamp_describe_file(dataset->file.descriptor, &dataset->file);
}

static enum reason find_descriptor(const struct hdf5_library *library, hid_t id,
                                   struct boost_file way, struct served_dataset *dataset)
{
    hid_t file = library->H5Iget_file_id(id);
    if (file < 0)
        return REASON_ERROR;

    void *descriptor = NULL;
    way.has_page_buffer = has_page_buffer(library, file);
    enum reason reason = reasons[boost_file_obstacle(way)];
    if (reason == REASON_NONE &&
        (library->H5Fget_vfd_handle(file, ABI_DEFAULT_LIST, &descriptor) < 0 ||
         describe_file(library, descriptor, dataset)))
        reason = REASON_ERROR;

    return library->H5Fclose(file) < 0 ? REASON_ERROR : reason;
}

/* A file that is also open for writing under another id counts as that. */
static enum reason check_file(const struct hdf5_library *library, hid_t id,
                              struct served_dataset *dataset)
{
    struct file_mode mode;
    if (!independent_file(library, id, &mode))
        return REASON_NOT_LOCAL;

    struct boost_file way = {.has_mpi = mode.has_mpi,
                             .is_swmr = mode.flags & ABI_SWMR,
                             .is_writable = mode.flags & ABI_WRITABLE,
                             .has_local_driver = mode.driver == library_local_driver(library)};
    if (way.is_writable && settings_reads_only())
        return REASON_READS_ONLY;

    dataset->is_writable = way.is_writable;
    dataset->has_local_driver = way.has_local_driver;
    dataset->is_shared = mode.object_opens > 1;
    dataset->file_number = mode.number;
    dataset->address = mode.object_address;
    dataset->file = (struct stamped_file){.descriptor = -1, .key = mix64(mode.number)};
    return boost_uses_descriptor(way) ? find_descriptor(library, id, way, dataset)
                                      : reasons[boost_file_obstacle(way)];
}

static enum reason join_history(const struct read *read, struct served_dataset *dataset)
{
    dataset->users = 1;
    dataset->place_key = mix64(dataset->file.key + library_key(read->library, dataset->address));
    struct stamp stamp = stamp_take(&dataset->file);

    lock_take();
    dataset->history = history_join(dataset, stamp, bypass_has_seen(read));
    lock_release();
    return dataset->history ? REASON_NONE : REASON_ERROR;
}

static struct eligibility refusal(enum reason reason)
{
    return (struct eligibility){.reason = reason, .is_final = reason != REASON_ERROR};
}

/* One that is being written may yet grow. That is worth asking only of an id that is read again. */
static struct eligibility refusal_for_size(const struct read *read)
{
    struct file_mode mode;
    bool may_grow = !bypass_has_seen(read) ||
                    (independent_file(read->library, read->id, &mode) && mode.flags & ABI_WRITABLE);

    return (struct eligibility){.reason = REASON_SMALL_DATASET, .is_final = !may_grow};
}

static struct eligibility examine_in_full(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    struct served_dataset *dataset = memory_new(1, sizeof *dataset);
    if (!dataset)
        return refusal(REASON_ERROR);

    enum reason reason = check_file(library, read->id, dataset);
    if (reason == REASON_NONE)
        reason = describe(library, read->id, dataset);
    if (reason == REASON_NONE)
        reason = join_history(read, dataset);
    if (reason == REASON_NONE)
        return (struct eligibility){.dataset = dataset};

    free(dataset);
    return reason == REASON_SMALL_DATASET ? refusal_for_size(read) : refusal(reason);
}

struct eligibility eligibility_examine(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    enum reason reason = check_layout(library, read->id);
    if (reason != REASON_NONE)
        return refusal(reason);

    uint64_t elements = dataset_elements_of(library, read->id);
    if (elements <= MOST_UNEXAMINED_ELEMENTS && bypass_skips_new(read))
        return (struct eligibility){.reason = REASON_UNEXAMINED};

    if (!settings_verify() && elements < LEAST_BOOSTED_BYTES &&
        elements * element_bytes_of(library, read->id) < LEAST_BOOSTED_BYTES)
        return refusal_for_size(read);
    return examine_in_full(read);
}
