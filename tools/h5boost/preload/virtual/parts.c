#include "h5boost/preload/virtual/internal.h"

#include "base/memory.h"
#include "h5boost/preload/gather/gather.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

struct splitting {
    const struct read *read;
    part_server serve_part;
    struct virtual_outcome outcome;
    struct virtual_dataset *dataset;

    /* What the read wants. Along one axis that is a list of stretches, and the lattice has only
     * their count of indices. A read that has no list has one stretch. */
    struct lattice wanted;
    unsigned listed_axis;
    struct steps *stretches;
    size_t stretch_count;
    uint64_t elements;

    /* Where that goes: a lattice that matches it, in an array. */
    struct lattice in_memory;
    struct shape array;
    void *buffer;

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

static bool start_stretches(struct splitting *splitting, unsigned axis, size_t count)
{
    splitting->listed_axis = axis;
    splitting->stretch_count = count;
    splitting->stretches = arena_new(arena_current(), count, sizeof *splitting->stretches);
    return splitting->stretches;
}

static bool want_regular(struct splitting *splitting, const struct selection *selection)
{
    unsigned listed = 0, lists = 0;
    for (unsigned i = 0; i < selection->rank; i++) {
        if (!steps_of(&selection->axis[i], &splitting->wanted.axes[i])) {
            listed = i;
            lists++;
        }
    }

    const struct axis *axis = &selection->axis[listed];
    if (lists > 1 || !start_stretches(splitting, listed, lists > 0 ? axis->count : 1))
        return false;

    for (size_t i = 0; i < splitting->stretch_count; i++)
        splitting->stretches[i] =
            lists > 0 ? (struct steps){axis->start + i * axis->stride, 1, axis->block}
                      : splitting->wanted.axes[listed];
    return true;
}

static bool are_alike(const struct axis *a, const struct axis *b)
{
    return a->start == b->start && a->block == b->block;
}

/* HDF5 lists blocks in their order. */
static bool want_blocks(struct splitting *splitting, const struct selection *selection)
{
    struct selection first, block;
    selection_item(selection, 0, &first);
    selection_item(selection, selection->items - 1, &block);

    unsigned listed = 0;
    while (listed + 1 < first.rank && are_alike(&first.axis[listed], &block.axis[listed]))
        listed++;
    if (!want_regular(splitting, &first) || !start_stretches(splitting, listed, selection->items))
        return false;

    splitting->wanted.axes[listed].count = 0;
    for (size_t item = 0; item < selection->items; item++) {
        selection_item(selection, item, &block);
        for (unsigned i = 0; i < block.rank; i++)
            if (i != listed && !are_alike(&first.axis[i], &block.axis[i]))
                return false;

        (void)steps_of(&block.axis[listed], &splitting->stretches[item]);
        splitting->wanted.axes[listed].count += splitting->stretches[item].count;
    }
    return true;
}

static bool find_wanted(struct splitting *splitting)
{
    const struct read *read = splitting->read;
    const struct shape *shape = &splitting->dataset->shape;
    struct selected file = {.extent = *shape};
    selection_box(&file.selection, NULL, shape);
    splitting->wanted = (struct lattice){
        shape->rank, arena_new(arena_current(), shape->rank, sizeof(struct steps))};

    bool result = splitting->wanted.axes &&
                  (read->file_space == ABI_SPACE_ALL ||
                   selected_find(read->library, read->file_space, &file) == REASON_NONE) &&
                  shape_equal(&file.extent, shape) && file.selection.kind != SELECT_POINTS &&
                  (file.list ? want_blocks : want_regular)(splitting, &file.selection);
    splitting->elements = file.selection.elements;
    free(file.list);
    return result;
}

/* One stretch of the buffer is taken for an array of the wanted shape. */
static bool find_in_memory(struct splitting *splitting, const struct selected *memory)
{
    const struct read *read = splitting->read;
    if (memory->selection.elements != splitting->elements)
        return false;

    splitting->buffer = read->buffer;
    splitting->array = memory->extent;
    if (!selected_is_one_run(memory))
        return lattice_of(&memory->selection, arena_current(), &splitting->in_memory) &&
               lattices_match(splitting->in_memory, splitting->wanted);

    uint64_t first[MAX_RANK];
    for (unsigned i = 0; i < memory->extent.rank; i++)
        first[i] = memory->selection.axis[i].start;
    splitting->buffer =
        (uint8_t *)read->buffer +
        grid_number(&memory->extent, first) * read->library->calls.H5Tget_size(read->memory_type);

    struct selection all;
    splitting->array.rank = splitting->wanted.rank;
    for (unsigned i = 0; i < splitting->wanted.rank; i++)
        splitting->array.dim[i] = splitting->wanted.axes[i].count;
    selection_box(&all, NULL, &splitting->array);
    return lattice_of(&all, arena_current(), &splitting->in_memory);
}

static bool find_destination(struct splitting *splitting)
{
    const struct hdf5_library *library = splitting->read->library;
    hid_t space = read_memory_space(splitting->read);
    struct selected memory = {0};

    bool result = space >= 0 && selected_find(library, space, &memory) == REASON_NONE &&
                  find_in_memory(splitting, &memory);
    free(memory.list);
    close_space(library, space);
    return result;
}

static hid_t new_memory_space(const struct splitting *splitting)
{
    return splitting->read->library->H5Screate_simple((int)splitting->array.rank,
                                                      splitting->array.dim, NULL);
}

static struct read *start_part(struct splitting *splitting, struct mapping *mapping)
{
    const struct read *read = splitting->read;
    struct read part = *read;
    part.file_space = part.memory_space = -1;
    if (!source_open(read, splitting->dataset, mapping) ||
        ARRAY_APPEND(splitting->parts, splitting->count, splitting->capacity, part))
        return NULL;

    struct read *added = &splitting->parts[splitting->count - 1];
    added->id = mapping->source;
    added->buffer = splitting->buffer;
    added->file_space = read->library->calls.H5Dget_space(mapping->source);
    added->memory_space = new_memory_space(splitting);
    return added;
}

/* Unless the read wants none of the mapping. */
static bool add_part(struct splitting *splitting, struct mapping *mapping)
{
    const struct hdf5_library *library = splitting->read->library;
    const struct steps *mapped = mapping->in_virtual.axes;
    unsigned listed = splitting->listed_axis;
    struct steps in_read[MAX_RANK], in_mapping[MAX_RANK];

    uint64_t row_elements = 1;
    for (unsigned i = 0; i < splitting->wanted.rank; i++) {
        if (i == listed)
            continue;
        if (!steps_intersect(splitting->wanted.axes[i], mapped[i], &in_read[i], &in_mapping[i]))
            return true;
        row_elements *= in_read[i].count;
    }

    struct read *part = NULL;
    for (uint64_t i = 0, before = 0; i < splitting->stretch_count;
         before += splitting->stretches[i++].count) {
        if (!steps_intersect(splitting->stretches[i], mapped[listed], &in_read[listed],
                             &in_mapping[listed]))
            continue;

        int operation = part ? ABI_SELECT_OR : ABI_SELECT_SET;
        in_read[listed].first += before;
        splitting->parts_elements += row_elements * in_read[listed].count;
        if (!part)
            part = start_part(splitting, mapping);
        if (!part ||
            lattice_select(library, part->file_space, operation, mapping->in_source,
                           mapping->in_virtual, in_mapping) ||
            lattice_select(library, part->memory_space, operation, splitting->in_memory,
                           splitting->wanted, in_read))
            return false;
    }
    return true;
}

/* Later mappings lie over earlier ones. */
static bool split(struct splitting *splitting)
{
    if (!find_wanted(splitting) || !find_destination(splitting))
        return false;

    for (size_t i = 0; i < splitting->dataset->count; i++)
        if (!add_part(splitting, &splitting->dataset->mappings[i]))
            return false;
    return splitting->count > 0 && splitting->parts_elements <= splitting->elements;
}

static bool select_unmapped(const struct splitting *splitting, hid_t space)
{
    const struct hdf5_library *library = splitting->read->library;
    struct steps all[MAX_RANK];
    for (unsigned i = 0; i < splitting->wanted.rank; i++)
        all[i] = (struct steps){0, 1, splitting->wanted.axes[i].count};

    if (lattice_select(library, space, ABI_SELECT_SET, splitting->in_memory, splitting->wanted,
                       all))
        return false;
    for (size_t i = 0; i < splitting->count; i++)
        if (library->H5Smodify_select(space, ABI_SELECT_NOT_SECOND,
                                      splitting->parts[i].memory_space) < 0)
            return false;
    return true;
}

/* HDF5 fills nothing if the counts add up, though mappings overlap. */
static bool fill_unmapped(const struct splitting *splitting)
{
    const struct read *read = splitting->read;
    const struct hdf5_library *library = read->library;
    if (splitting->parts_elements == splitting->elements ||
        splitting->dataset->fill_kind == FILL_UNDEFINED)
        return true;

    hid_t space = new_memory_space(splitting), type = library->calls.H5Dget_type(read->id);
    bool result = space >= 0 && type >= 0 && select_unmapped(splitting, space) &&
                  library->H5Dfill(splitting->dataset->fill_value, type, splitting->buffer,
                                   read->memory_type, space) >= 0;
    close_space(library, space);
    return type >= 0 && library->calls.H5Tclose(type) >= 0 && result;
}

static struct virtual_outcome read_parts(const struct splitting *splitting)
{
    struct virtual_outcome outcome = {REASON_VIRTUAL, .is_filled = true};

    for (const struct read *part = splitting->parts; part < splitting->parts + splitting->count;
         part++) {
        enum reason reason = splitting->serve_part(part);
        if (reason != REASON_NONE && read_by_hdf5(part) < 0)
            return (struct virtual_outcome){.reason = REASON_ERROR};
        if (reason == REASON_NONE || outcome.reason == REASON_VIRTUAL)
            outcome.reason = reason;
    }
    return fill_unmapped(splitting) ? outcome : (struct virtual_outcome){.reason = REASON_ERROR};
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

static void serve_exclusively(void *context)
{
    ARENA_SCOPE;
    struct splitting *splitting = context;
    const struct read *read = splitting->read;
    struct virtual_dataset *dataset = mappings_find(read);
    if (!dataset)
        dataset = mappings_examine(read, &splitting->outcome.is_final);
    if (!dataset)
        return;

    splitting->dataset = dataset;
    if (split(splitting))
        splitting->outcome = settings_verify() ? read_and_verify(splitting) : read_parts(splitting);

    splitting->outcome.is_final = dataset->is_fruitless;
    if (dataset->is_fruitless)
        mappings_drop(read->library, dataset);
}

struct virtual_outcome virtual_serve(const struct read *read, part_server serve_part)
{
    struct splitting splitting = {read, serve_part, .outcome.reason = REASON_VIRTUAL};
    independent_exclusively(read->library, serve_exclusively, &splitting);

    for (size_t i = 0; i < splitting.count; i++) {
        close_space(read->library, splitting.parts[i].file_space);
        close_space(read->library, splitting.parts[i].memory_space);
    }
    free(splitting.parts);
    return splitting.outcome;
}
