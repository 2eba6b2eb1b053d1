#include "h5boost/preload/virtual/internal.h"

#include "access/boost_rules.h"
#include "base/memory.h"
#include "dataset/inspect.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define VIRTUAL_LAYOUT 3 /* H5D_VIRTUAL */

static struct {
    struct virtual_dataset *first;
    unsigned restarts; /* of the library, when they were examined */
} lists[MAX_LIBRARIES];

static atomic_size_t dataset_count;

bool virtual_holds_any(void)
{
    return atomic_load_explicit(&dataset_count, memory_order_relaxed) > 0;
}

/* The program may have closed one of the sources' ids, among all those of a file. */
static void close_ids(const struct hdf5_library *library, const struct virtual_dataset *dataset)
{
    for (size_t i = 0; dataset->mappings && i < dataset->count; i++) {
        if (dataset->mappings[i].virtual_space > 0)
            (void)library->calls.H5Sclose(dataset->mappings[i].virtual_space);
        if (dataset->mappings[i].source_space > 0)
            (void)library->calls.H5Sclose(dataset->mappings[i].source_space);
    }

    for (size_t i = 0; i < dataset->sources.capacity; i++) {
        hid_t source = (hid_t)dataset->sources.cells[i].value;
        if (source > 0 && library->H5Iis_valid(source) > 0)
            (void)library->H5Dclose(source);
    }
}

void mappings_drop(const struct hdf5_library *library, struct virtual_dataset *dataset)
{
    struct virtual_dataset **link = &lists[library->number].first;
    while (*link != dataset)
        link = &(*link)->next;
    *link = dataset->next;
    dataset_count--;

    if (lists[library->number].restarts == datasets_restarts(library))
        close_ids(library, dataset);
    map_free(&dataset->sources);
    arena_free(&dataset->names);
    free(dataset->mappings);
    free(dataset->corners);
    free(dataset);
}

/* Those from before HDF5's latest end are dropped. */
static struct virtual_dataset *first_of(const struct hdf5_library *library)
{
    unsigned restarts = datasets_restarts(library);

    while (lists[library->number].first && lists[library->number].restarts != restarts)
        mappings_drop(library, lists[library->number].first);
    lists[library->number].restarts = restarts;
    return lists[library->number].first;
}

struct virtual_dataset *mappings_find(const struct read *read)
{
    struct virtual_dataset *dataset = first_of(read->library);

    while (dataset && dataset->id != read->id)
        dataset = dataset->next;
    return dataset;
}

struct release {
    const struct hdf5_library *library;
    hid_t closed; /* or 0, for all of them */
};

static void release(void *context)
{
    const struct release *what = context;
    struct virtual_dataset *next;

    for (struct virtual_dataset *dataset = first_of(what->library); dataset; dataset = next) {
        bool may_be_closed = what->closed == dataset->id || id_kind(what->closed) == ID_FILE;
        next = dataset->next;
        if (!what->closed || (may_be_closed && what->library->H5Iis_valid(dataset->id) <= 0))
            mappings_drop(what->library, dataset);
    }
}

void virtual_release_closed(const struct hdf5_library *library, hid_t id)
{
    if (id_kind(id) == ID_DATASET || id_kind(id) == ID_FILE)
        independent_exclusively(library, release, &(struct release){library, id});
}

void virtual_release_all(const struct hdf5_library *library)
{
    independent_exclusively(library, release, &(struct release){library, 0});
}

/* NULL for one with a percent sign, which is a pattern. */
static const char *read_name(ssize_t (*get)(hid_t, size_t, char *, size_t), hid_t creation,
                             size_t number, struct arena *arena)
{
    ssize_t length = get(creation, number, NULL, 0);
    char *name = length > 0 ? arena_new(arena, (size_t)length + 1, 1) : NULL;

    return name && get(creation, number, name, (size_t)length + 1) == length && !strchr(name, '%')
               ? name
               : NULL;
}

/* One that has no limit grows with its sources, and so may the dataset if it is asked about. */
static bool read_mapping(const struct hdf5_library *library, hid_t creation,
                         struct virtual_dataset *dataset, size_t number)
{
    const struct hdf5_calls *calls = &library->calls;
    hid_t space = calls->H5Pget_virtual_vspace(creation, number);
    struct mapping *mapping = &dataset->mappings[number];
    *mapping = (struct mapping){
        .virtual_space = space,
        .source_space = library->H5Pget_virtual_srcspace(creation, number),
        .file_name = read_name(library->H5Pget_virtual_filename, creation, number, &dataset->names),
        .name = read_name(library->H5Pget_virtual_dsetname, creation, number, &dataset->names),
    };
    if (mapping->source_space < 0 || !mapping->file_name || !mapping->name)
        return false;

    struct shape shape;
    int rank = space < 0 ? -1 : calls->H5Sget_simple_extent_dims(space, shape.dim, NULL);
    if (rank <= 0 || library->H5Sget_select_npoints(space) <= 0)
        return false;

    shape.rank = (unsigned)rank;
    if (number == 0) {
        dataset->shape = shape;
        dataset->corners = memory_new(2 * dataset->count, shape.rank * sizeof *dataset->corners);
    }
    if (!dataset->corners || !shape_equal(&shape, &dataset->shape))
        return false;

    uint64_t *first = dataset->corners + 2 * number * shape.rank;
    return calls->H5Sget_select_bounds(space, first, first + shape.rank) >= 0;
}

static bool has_plain_type(const struct hdf5_calls *calls, hid_t id)
{
    struct datatype type;
    uint64_t stored_bytes;
    hid_t type_id = calls->H5Dget_type(id);
    if (type_id < 0)
        return false;

    bool result =
        inspect_type(calls, type_id, &type, &stored_bytes) == 0 && !datatype_holds_addresses(&type);
    return calls->H5Tclose(type_id) >= 0 && result;
}

static bool read_mappings(const struct read *read, hid_t creation, struct virtual_dataset *dataset)
{
    const struct hdf5_calls *calls = &read->library->calls;
    if (calls->H5Pget_layout(creation) != VIRTUAL_LAYOUT ||
        calls->H5Pget_virtual_count(creation, &dataset->count) < 0 || dataset->count == 0)
        return false;

    dataset->mappings = memory_new(dataset->count, sizeof *dataset->mappings);
    for (size_t i = 0; i < dataset->count; i++)
        if (!dataset->mappings || !read_mapping(read->library, creation, dataset, i))
            return false;

    struct dataset extent = {0};
    return inspect_extent(calls, read->id, &extent) == 0 &&
           shape_equal(&extent.layout.shape, &dataset->shape);
}

struct virtual_dataset *mappings_examine(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    if (!library->H5Sselect_project_intersection || !library->H5Smodify_select ||
        !source_is_findable(read) || !has_plain_type(&library->calls, read->id))
        return NULL;

    struct virtual_dataset *dataset = memory_new(1, sizeof *dataset);
    if (!dataset)
        return NULL;

    dataset->id = read->id;
    dataset->next = first_of(library);
    lists[library->number].first = dataset;
    dataset_count++;

    /* HDF5 1.10 crashes at its end if such a list is still open. */
    hid_t creation = library->calls.H5Dget_create_plist(read->id);
    bool is_read = creation >= 0 && read_mappings(read, creation, dataset);
    if (creation >= 0 && library->calls.H5Pclose(creation) >= 0 && is_read)
        return dataset;

    mappings_drop(library, dataset);
    return NULL;
}

/* By reading the mapping's first element. */
static bool have_hdf5_open(const struct read *read, const struct virtual_dataset *dataset,
                           size_t number)
{
    struct box element = {.size.rank = dataset->shape.rank};
    for (unsigned i = 0; i < element.size.rank; i++) {
        element.start[i] = dataset->corners[2 * number * element.size.rank + i];
        element.size.dim[i] = 1;
    }

    hid_t type = read->library->calls.H5Dget_type(read->id);
    void *unwanted = type < 0 ? NULL : memory_new(1, read->library->calls.H5Tget_size(type));
    bool result = unwanted && read_box_by_hdf5(read, &element, &element.size, unwanted) == 0;
    free(unwanted);
    return type >= 0 && read->library->calls.H5Tclose(type) >= 0 && result;
}

/* HDF5 has just read of it, as it has of one that the program reads beside us. */
static bool can_gain(const struct read *read, hid_t source)
{
    struct read part = *read;
    part.id = source;
    bypass_note(&part, REASON_VIRTUAL, false);
    held_note_unseen(UNSEEN_READ);

    struct eligibility eligibility = datasets_use(&part);
    if (!eligibility.dataset)
        return false;

    bool result = boost_takes_source(&eligibility.dataset->grid.layout);
    datasets_release(eligibility.dataset);
    return result;
}

static hid_t find_source(const struct read *read, struct virtual_dataset *dataset, size_t number)
{
    const char *file_name = dataset->mappings[number].file_name;
    const char *name = dataset->mappings[number].name;
    uint64_t key =
        XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(file_name, strlen(file_name)));
    uint64_t *known = map_at(&dataset->sources, key >> 1);
    if (!known || *known)
        return known ? (hid_t)*known : -1;

    ARENA_SCOPE;
    hid_t source = have_hdf5_open(read, dataset, number) ? source_open(read, file_name, name) : -1;
    *known = (uint64_t)source;
    if (source >= 0 && !can_gain(read, source) && dataset->sources.count == 1)
        dataset->is_fruitless = !settings_verify();
    return source;
}

/* The file has its selection, but not the source's extent. */
static bool fit_to_source(const struct hdf5_library *library, const struct mapping *mapping)
{
    const struct hdf5_calls *calls = &library->calls;
    hid_t space = mapping->source_space, actual = calls->H5Dget_space(mapping->source);
    if (actual < 0)
        return false;

    bool fits = (calls->H5Sget_select_type(space) == ABI_SELECTION_ALL ||
                 calls->H5Sget_simple_extent_dims(space, NULL, NULL) ==
                     calls->H5Sget_simple_extent_dims(actual, NULL, NULL)) &&
                library->H5Sextent_copy(space, actual) >= 0 &&
                library->H5Sselect_valid(space) > 0 &&
                library->H5Sget_select_npoints(space) ==
                    library->H5Sget_select_npoints(mapping->virtual_space);
    return calls->H5Sclose(actual) >= 0 && fits;
}

bool mappings_open(const struct read *read, struct virtual_dataset *dataset, size_t number)
{
    const struct hdf5_library *library = read->library;
    struct mapping *mapping = &dataset->mappings[number];
    if (mapping->source != 0)
        return mapping->source > 0 && library->H5Iis_valid(mapping->source) > 0;

    mapping->source = find_source(read, dataset, number);
    if (mapping->source > 0 && !fit_to_source(library, mapping))
        mapping->source = -1;
    return mapping->source > 0 && !dataset->is_fruitless;
}
