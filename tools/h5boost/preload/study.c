/* The questions come cheapest first, since a program may open many datasets to read each once. */
#include "study.h"

#include "access/boost_limits.h"
#include "base/memory.h"
#include "codec/coder.h"
#include "dataset/inspect.h"
#include "filter_lists.h"
#include "passing.h"
#include "preload/independent.h"
#include "settings.h"

#include <limits.h>

/* This comes before any question about the extent, which could enlarge a virtual dataset. */
static bool is_chunked(const struct hdf5_library *library, hid_t id)
{
    int index;

    return !inspect_has_offset(&library->calls, id) &&
           library->calls.H5Dget_chunk_index_type(id, &index) >= 0;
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

/* 0 after a failure. */
static uint64_t place_key(const struct hdf5_library *library, hid_t id)
{
    struct abi_object_info info;
    char name[PATH_MAX];
    if (!library_object_info(library, id, &info) || library->H5Fget_name(id, name, sizeof name) < 0)
        return 0;

    name[sizeof name - 1] = '\0';
    return mix64(hash_text(mix64(info.address), name));
}

/* The versions name its id in three ways, but all can put it into a list. Negative on failure. */
static hid_t local_driver(const struct hdf5_library *library)
{
    hid_t list = library->H5Pcreate(list_class_id(&library->file_access));
    if (list < 0)
        return -1;

    hid_t driver = library->H5Pset_fapl_sec2(list) < 0 ? -1 : library->H5Pget_driver(list);
    return library->calls.H5Pclose(list) < 0 ? -1 : driver;
}

/* A file that is also open for writing under another id counts as that. */
static enum reason check_file(const struct hdf5_library *library, hid_t id)
{
    struct file_mode mode;
    if (!independent_file(library, id, &mode))
        return REASON_NOT_LOCAL;

    if (mode.flags & ABI_SWMR)
        return REASON_SWMR;
    if (mode.flags & ABI_WRITABLE)
        return REASON_WRITABLE;

    hid_t local = local_driver(library);
    if (local < 0)
        return REASON_ERROR;
    return mode.driver == local ? REASON_NONE : REASON_NOT_LOCAL;
}

/* A program whose HDF5 lacks a plugin is to get HDF5's error. */
static bool both_have_filters(const struct hdf5_library *library, const struct filters *filters)
{
    if (!coder_handles(filters))
        return false;

    for (size_t i = 0; i < filters->count; i++)
        if (library->H5Zfilter_avail(filters->items[i].id) <= 0)
            return false;
    return true;
}

static enum reason check_description(const struct hdf5_library *library,
                                     const struct dataset *description)
{
    const struct layout *layout = &description->layout;

    if (description->storage != STORAGE_CHUNKED || layout->shape.rank == 0)
        return REASON_NOT_CHUNKED;
    if (layout_bytes(layout) == 0)
        return REASON_SMALL_DATASET;
    if (layout_bytes(layout) > MAX_SIZE)
        return REASON_ERROR;
    if (datatype_holds_addresses(&description->type))
        return REASON_VARIABLE_LENGTH;
    if (!both_have_filters(library, &description->filters))
        return REASON_FILTER;

    /* Finding the default limit takes a millisecond, and the smallest holds most chunks. */
    if (!boost_has_room_for_chunk(layout, LEAST_BOOST_MEMORY_BYTES) &&
        !boost_has_room_for_chunk(layout, settings_memory_bytes()))
        return REASON_LARGE_CHUNK;
    return REASON_NONE;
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

    dataset->users = 1;
    dataset->place_key = place_key(library, id);
    grid_make(&dataset->grid, &description.layout, NULL);
    dataset->filters = filter_list_of(&description.filters);
    return dataset->filters ? REASON_NONE : REASON_ERROR;
}

static struct verdict refusal(enum reason reason)
{
    return (struct verdict){.reason = reason, .is_final = reason != REASON_ERROR};
}

static struct verdict study_in_full(const struct hdf5_library *library, hid_t id)
{
    struct served_dataset *dataset = memory_new(1, sizeof *dataset);
    if (!dataset)
        return refusal(REASON_ERROR);

    enum reason reason = check_file(library, id);
    if (reason == REASON_NONE)
        reason = describe(library, id, dataset);
    if (reason == REASON_NONE)
        return (struct verdict){.dataset = dataset};

    free(dataset);
    return refusal(reason);
}

struct verdict study_dataset(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    if (!is_chunked(library, read->id))
        return refusal(REASON_NOT_CHUNKED);

    uint64_t elements = dataset_elements_of(library, read->id);
    if (elements <= MOST_UNSTUDIED_ELEMENTS && passing_skips_new(read))
        return (struct verdict){.reason = REASON_UNEXAMINED};

    if (!settings_verify() && elements < LEAST_BOOSTED_BYTES &&
        elements * element_bytes_of(library, read->id) < LEAST_BOOSTED_BYTES)
        return refusal(REASON_SMALL_DATASET);
    return study_in_full(library, read->id);
}
