#include "h5boost/preload/virtual/internal.h"

#include "base/memory.h"
#include "dataset/inspect.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#include <limits.h>

#define VIRTUAL_LAYOUT 3 /* H5D_VIRTUAL */
#define MEMOS 61

/* A read along so many indices of the first axis is taken to pay for opening the sources, and one
 * more index for each so many mappings. */
#define LEAST_FIRST_FRAMES 4
#define MAPPINGS_PER_FRAME 32

static struct {
    struct virtual_dataset *first;
    unsigned restarts; /* of the library, when they were examined */

    /* Of those that have been dropped, since a program may open one anew for each read. */
    struct memo {
        uint64_t place_key, mappings;
        bool is_fruitless;
    } memos[MEMOS];
} lists[MAX_LIBRARIES];

static atomic_size_t dataset_count;

bool virtual_holds_any(void)
{
    return atomic_load_explicit(&dataset_count, memory_order_relaxed) > 0;
}

void mappings_drop(const struct hdf5_library *library, struct virtual_dataset *dataset)
{
    struct virtual_dataset **link = &lists[library->number].first;
    while (*link != dataset)
        link = &(*link)->next;
    *link = dataset->next;
    dataset_count--;

    lists[library->number].memos[dataset->place_key % MEMOS] =
        (struct memo){dataset->place_key, dataset->count, dataset->is_fruitless};

    bool has_ids = lists[library->number].restarts == datasets_restarts(library);
    for (size_t i = 0; has_ids && i < dataset->sources.capacity; i++)
        source_close(library, (hid_t)dataset->sources.cells[i].value);
    map_free(&dataset->sources);
    arena_free(&dataset->arena);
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

/* It closes the space. One that has no limit is beyond its extent; it grows with its sources, and
 * so may the dataset if it is asked about. */
static bool read_lattice(const struct hdf5_library *library, hid_t space, struct arena *arena,
                         struct lattice *lattice, struct shape *extent)
{
    struct selected selected;
    bool result = selected_find(library, space, &selected) == REASON_NONE &&
                  lattice_of(&selected.selection, arena, lattice);

    *extent = selected.extent;
    free(selected.list);
    return library->calls.H5Sclose(space) >= 0 && result;
}

/* The file does not have the extent of a source. */
static bool read_source_part(const struct hdf5_library *library, hid_t space, struct arena *arena,
                             struct mapping *mapping)
{
    struct shape bounds;

    if (library->calls.H5Sget_select_type(space) == ABI_SELECTION_ALL)
        return library->calls.H5Sclose(space) >= 0;
    return read_lattice(library, space, arena, &mapping->in_source, &bounds) &&
           lattices_match(mapping->in_source, mapping->in_virtual);
}

static bool read_mapping(const struct hdf5_library *library, hid_t creation,
                         struct virtual_dataset *dataset, size_t number)
{
    struct arena *arena = &dataset->arena;
    struct mapping *mapping = &dataset->mappings[number];
    mapping->file_name = read_name(library->calls.H5Pget_virtual_filename, creation, number, arena);
    mapping->name = read_name(library->calls.H5Pget_virtual_dsetname, creation, number, arena);

    struct shape extent;
    if (!mapping->file_name || !mapping->name ||
        !read_lattice(library, library->calls.H5Pget_virtual_vspace(creation, number), arena,
                      &mapping->in_virtual, &extent))
        return false;

    if (number == 0)
        dataset->shape = extent;
    return shape_equal(&extent, &dataset->shape) &&
           read_source_part(library, library->calls.H5Pget_virtual_srcspace(creation, number),
                            arena, mapping);
}

static bool read_fill(const struct hdf5_calls *calls, hid_t creation, hid_t type_id,
                      struct virtual_dataset *dataset)
{
    struct datatype type;
    uint64_t stored_bytes;
    int kind;
    if (inspect_type(calls, type_id, &type, &stored_bytes) || datatype_holds_addresses(&type) ||
        calls->H5Pfill_value_defined(creation, &kind) < 0)
        return false;

    dataset->fill_kind = (enum fill_value)kind;
    if (kind != FILL_USER_DEFINED)
        return true;

    void *value = arena_new(&dataset->arena, 1, type.bytes);
    dataset->fill_value = value;
    return value && calls->H5Pget_fill_value(creation, type_id, value) >= 0;
}

static bool read_description(const struct read *read, hid_t creation,
                             struct virtual_dataset *dataset)
{
    const struct hdf5_calls *calls = &read->library->calls;
    if (calls->H5Pget_layout(creation) != VIRTUAL_LAYOUT ||
        calls->H5Pget_virtual_count(creation, &dataset->count) < 0 || dataset->count == 0)
        return false;

    dataset->mappings = arena_new(&dataset->arena, dataset->count, sizeof *dataset->mappings);
    for (size_t i = 0; i < dataset->count; i++)
        if (!dataset->mappings || !read_mapping(read->library, creation, dataset, i))
            return false;

    struct dataset extent = {0};
    if (inspect_extent(calls, read->id, &extent) ||
        !shape_equal(&extent.layout.shape, &dataset->shape))
        return false;

    hid_t type = calls->H5Dget_type(read->id);
    bool result = type >= 0 && read_fill(calls, creation, type, dataset);
    return type >= 0 && calls->H5Tclose(type) >= 0 && result;
}

/* The same after its file has been opened anew. */
static uint64_t place_key_of(const struct read *read)
{
    char name[PATH_MAX] = "";
    struct file_mode mode = {0};

    (void)read->library->H5Fget_name(read->id, name, sizeof name - 1);
    (void)independent_file(read->library, read->id, &mode);
    return mix64(hash_text(mode.object_address, name)) | 1;
}

/* The first read of an id may be its only one. */
static bool can_wait(const struct read *read, uint64_t mappings)
{
    struct corners corners;

    return !settings_verify() && !bypass_has_seen(read) && read_corners(read, &corners) &&
           corners.last[0] - corners.first[0] + 1 <
               LEAST_FIRST_FRAMES + mappings / MAPPINGS_PER_FRAME;
}

struct virtual_dataset *mappings_examine(const struct read *read, bool *is_final)
{
    const struct hdf5_library *library = read->library;
    uint64_t key = place_key_of(read);
    struct memo memo = lists[library->number].memos[key % MEMOS];
    if (memo.place_key != key)
        memo = (struct memo){0};

    *is_final = !can_wait(read, memo.mappings);
    if (!*is_final || memo.is_fruitless || !library->H5Smodify_select || !library->H5I_inc_ref ||
        !library->H5I_dec_ref || !source_is_findable(read))
        return NULL;

    struct virtual_dataset *dataset = memory_new(1, sizeof *dataset);
    if (!dataset)
        return NULL;

    dataset->id = read->id;
    dataset->place_key = key;
    dataset->next = first_of(library);
    lists[library->number].first = dataset;
    dataset_count++;

    /* HDF5 1.10 crashes at its end if such a list is still open. */
    hid_t creation = library->calls.H5Dget_create_plist(read->id);
    bool is_read = creation >= 0 && read_description(read, creation, dataset);
    if (creation >= 0 && library->calls.H5Pclose(creation) >= 0 && is_read)
        return dataset;

    dataset->is_fruitless = dataset->count > 0 && !settings_verify();
    mappings_drop(library, dataset);
    return NULL;
}
