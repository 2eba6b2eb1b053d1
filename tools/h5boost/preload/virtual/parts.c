#include "h5boost/preload/virtual/internal.h"

#include "base/memory.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/gather/gather.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

struct splitting {
    const struct read *read;
    part_server serve_part;
    struct virtual_outcome outcome;

    /* Our own, which are negative until they are made. */
    hid_t file_space, memory_space;
    struct box bounds;
    uint64_t elements;

    /* Each owns its spaces. */
    struct read *parts;
    size_t count, capacity;
    uint64_t parts_elements;
};

static void close_space(const struct hdf5_library *library, hid_t space)
{
    if (space >= 0)
        (void)library->calls.H5Sclose(space);
}

/* HDF5 projects neither points nor offsets. Gives its elements, or 0. */
static uint64_t hyperslab_elements(const struct hdf5_library *library, hid_t space,
                                   struct selected *selected)
{
    if (space < 0 || library->calls.H5Sget_select_type(space) == ABI_SELECTION_POINTS)
        return 0;

    enum reason reason = selected_find(library, space, selected);
    return reason == REASON_NONE ? selected->selection.elements : 0;
}

static bool find_spaces(struct splitting *splitting, const struct virtual_dataset *dataset)
{
    const struct read *read = splitting->read;
    const struct hdf5_library *library = read->library;
    struct selected file = {0}, memory = {0};

    splitting->file_space = read->file_space == ABI_SPACE_ALL
                                ? library->calls.H5Dget_space(read->id)
                                : library->H5Scopy(read->file_space);
    splitting->memory_space = read_memory_space(read);
    splitting->elements = hyperslab_elements(library, splitting->file_space, &file);
    bool result =
        splitting->elements > 0 && shape_equal(&file.extent, &dataset->shape) &&
        hyperslab_elements(library, splitting->memory_space, &memory) == splitting->elements;

    if (result)
        selection_bounds(&file.selection, splitting->bounds.start, &splitting->bounds.size);
    free(file.list);
    free(memory.list);
    return result;
}

static bool is_near(const struct box *bounds, const struct virtual_dataset *dataset, size_t number)
{
    unsigned rank = bounds->size.rank;
    const uint64_t *first = dataset->corners + 2 * number * rank, *last = first + rank;

    for (unsigned i = 0; i < rank; i++)
        if (last[i] < bounds->start[i] || first[i] >= bounds->start[i] + bounds->size.dim[i])
            return false;
    return true;
}

/* For those of the read's elements that are in that space too. Gives how many, or -1. The part is
 * of the virtual dataset so far, and has no space in the file. */
static int64_t add_part(struct splitting *splitting, hid_t within)
{
    const struct hdf5_library *library = splitting->read->library;
    struct read part = *splitting->read;
    part.file_space = -1;
    part.memory_space = library->H5Sselect_project_intersection(splitting->file_space,
                                                                splitting->memory_space, within);

    int64_t elements =
        part.memory_space < 0 ? -1 : library->H5Sget_select_npoints(part.memory_space);
    if (elements > 0 && ARRAY_APPEND(splitting->parts, splitting->count, splitting->capacity, part))
        elements = -1;
    if (elements <= 0)
        close_space(library, part.memory_space);
    return elements;
}

static bool add_mapped_part(struct splitting *splitting, struct virtual_dataset *dataset,
                            size_t number)
{
    const struct mapping *mapping = &dataset->mappings[number];
    int64_t elements = add_part(splitting, mapping->virtual_space);
    if (elements <= 0)
        return elements == 0;
    if (!mappings_open(splitting->read, dataset, number))
        return false;

    struct read *part = &splitting->parts[splitting->count - 1];
    part->id = mapping->source;
    part->file_space = splitting->read->library->H5Sselect_project_intersection(
        mapping->virtual_space, mapping->source_space, splitting->file_space);
    splitting->parts_elements += (uint64_t)elements;
    return part->file_space >= 0;
}

static bool take_mappings_from(hid_t rest, const struct splitting *splitting,
                               const struct virtual_dataset *dataset)
{
    const struct hdf5_library *library = splitting->read->library;
    const uint64_t origin[MAX_RANK] = {0};

    if (library->calls.H5Sget_select_type(rest) == ABI_SELECTION_ALL &&
        library->H5Sselect_hyperslab(rest, ABI_SELECT_SET, origin, NULL, dataset->shape.dim, NULL) <
            0)
        return false;

    for (size_t i = 0; i < dataset->count; i++)
        if (is_near(&splitting->bounds, dataset, i) &&
            library->H5Smodify_select(rest, ABI_SELECT_NOT_SECOND,
                                      dataset->mappings[i].virtual_space) < 0)
            return false;
    return true;
}

static bool add_unmapped_part(struct splitting *splitting, const struct virtual_dataset *dataset)
{
    const struct hdf5_library *library = splitting->read->library;
    hid_t rest = library->H5Scopy(splitting->file_space);

    if (rest < 0 || !take_mappings_from(rest, splitting, dataset) ||
        add_part(splitting, rest) <= 0) {
        close_space(library, rest);
        return false;
    }
    splitting->parts[splitting->count - 1].file_space = rest;
    return true;
}

/* Later mappings lie over earlier ones. HDF5 fills nothing if the counts add up. */
static bool split(struct splitting *splitting, struct virtual_dataset *dataset)
{
    if (!find_spaces(splitting, dataset))
        return false;

    for (size_t i = 0; i < dataset->count; i++)
        if (is_near(&splitting->bounds, dataset, i) && !add_mapped_part(splitting, dataset, i))
            return false;

    if (splitting->count == 0 || splitting->parts_elements > splitting->elements)
        return false;
    return splitting->parts_elements == splitting->elements ||
           add_unmapped_part(splitting, dataset);
}

static struct virtual_outcome read_parts(const struct splitting *splitting)
{
    struct virtual_outcome outcome = {REASON_VIRTUAL, .is_filled = true};

    for (const struct read *part = splitting->parts; part < splitting->parts + splitting->count;
         part++) {
        enum reason reason =
            part->id == splitting->read->id ? REASON_VIRTUAL : splitting->serve_part(part);
        if (reason != REASON_NONE && read_by_hdf5(part) < 0)
            return (struct virtual_outcome){.reason = REASON_ERROR};
        if (reason == REASON_NONE || outcome.reason == REASON_VIRTUAL)
            outcome.reason = reason;
    }
    return outcome;
}

static struct virtual_outcome read_and_verify(const struct splitting *splitting)
{
    struct virtual_outcome outcome = {.reason = REASON_ERROR};
    struct verification verification;

    if (verification_begin(&verification, splitting->read) == 0)
        outcome = read_parts(splitting);
    if (outcome.is_filled && verification_end(&verification, splitting->read))
        outcome = (struct virtual_outcome){.reason = REASON_ERROR};
    verification_free(&verification, splitting->read);
    return outcome;
}

/* A program that opens the dataset for each frame would pay for our look at it each time. */
static bool is_first_frame(const struct read *read)
{
    struct corners corners;

    return !settings_verify() && !bypass_has_seen(read) && read_corners(read, &corners) &&
           corners.first[0] == corners.last[0];
}

static void serve_exclusively(void *context)
{
    struct splitting *splitting = context;
    const struct read *read = splitting->read;
    struct virtual_dataset *dataset = mappings_find(read);
    if (!dataset && is_first_frame(read))
        return;

    if (!dataset)
        dataset = mappings_examine(read);
    if (dataset && split(splitting, dataset))
        splitting->outcome = settings_verify() ? read_and_verify(splitting) : read_parts(splitting);

    splitting->outcome.is_final = !dataset || dataset->is_fruitless;
    if (dataset && dataset->is_fruitless)
        mappings_drop(read->library, dataset);
}

struct virtual_outcome virtual_serve(const struct read *read, part_server serve_part)
{
    struct splitting splitting = {read, serve_part, .outcome.reason = REASON_VIRTUAL,
                                  .file_space = -1, .memory_space = -1};
    independent_exclusively(read->library, serve_exclusively, &splitting);

    for (size_t i = 0; i < splitting.count; i++) {
        close_space(read->library, splitting.parts[i].file_space);
        close_space(read->library, splitting.parts[i].memory_space);
    }
    close_space(read->library, splitting.file_space);
    close_space(read->library, splitting.memory_space);
    free(splitting.parts);
    return splitting.outcome;
}
