#include "h5boost/preload/virtual/internal.h"

#include "access/boost_rules.h"
#include "base/memory.h"
#include "base/text.h"
#include "dataset/inspect.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define OWN_FILE "."

static bool has_no_prefix(const struct hdf5_library *library, hid_t id)
{
    hid_t access = library->calls.H5Dget_access_plist(id);
    if (access < 0)
        return false;

    bool result = library->H5Pget_virtual_prefix(access, NULL, 0) == 0;
    return library->calls.H5Pclose(access) >= 0 && result;
}

/* Another driver might fetch a file anew for each open, or take its name for something else. */
bool source_is_findable(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    struct file_mode mode;

    return !getenv("HDF5_VDS_PREFIX") && independent_file(library, read->id, &mode) &&
           !(mode.flags & (ABI_WRITABLE | ABI_SWMR)) &&
           mode.driver == library_local_driver(library) && independent_has_access_list(library) &&
           has_no_prefix(library, read->id);
}

/* In HDF5's order: as it is if absolute; then beside the virtual dataset's file; and then in the
 * working folder. */
static hid_t open_file(const struct read *read, const char *name, hid_t access)
{
    const struct hdf5_library *library = read->library;
    struct file_mode mode;
    hid_t file = -1;

    if (name[0] == '/') {
        file = library->H5Fopen(name, ABI_READ_ONLY, access);
        name = strrchr(name, '/') + 1;
    }
    if (file < 0 && independent_file(library, read->id, &mode) && mode.folder)
        file = library->H5Fopen(text_format("%s/%s", mode.folder, name), ABI_READ_ONLY, access);
    return file < 0 ? library->H5Fopen(name, ABI_READ_ONLY, access) : file;
}

static hid_t open_other_file(const struct read *read, hid_t own_file, const char *name)
{
    const struct hdf5_library *library = read->library;
    hid_t access = library->H5Fget_access_plist(own_file);
    if (access < 0)
        return -1;

    hid_t file = library->H5Pset_fclose_degree(access, ABI_CLOSE_WEAKLY) < 0
                     ? -1
                     : open_file(read, name, access);
    (void)library->calls.H5Pclose(access);
    return file;
}

/* If ours is its only open, the name no longer leads to the file that HDF5 has. */
static bool is_held_for_reading(const struct hdf5_library *library, hid_t file)
{
    struct file_mode mode;

    return independent_file(library, file, &mode) && mode.opens > 1 && !(mode.flags & ABI_WRITABLE);
}

static hid_t open_by_names(const struct read *read, const char *file_name, const char *name)
{
    const struct hdf5_library *library = read->library;
    hid_t own_file = library->H5Iget_file_id(read->id);
    if (own_file < 0)
        return -1;

    hid_t source = -1;
    if (strcmp(file_name, OWN_FILE) == 0) {
        source = library->H5Dopen2(own_file, name, ABI_DEFAULT_LIST);
    } else {
        hid_t file = open_other_file(read, own_file, file_name);
        if (file >= 0 && is_held_for_reading(library, file))
            source = library->H5Dopen2(file, name, ABI_DEFAULT_LIST);
        if (file >= 0)
            (void)library->H5Fclose(file);
    }

    (void)library->H5Fclose(own_file);
    return source;
}

/* As HDF5's own, the id is in none of the program's counts or lists. */
static void hide(const struct hdf5_library *library, hid_t source)
{
    if (library->H5I_inc_ref(source, false) >= 0)
        (void)library->H5Idec_ref(source);
}

/* A strong close of its file has taken it already. */
void source_close(const struct hdf5_library *library, hid_t source)
{
    if (source > 0 && library->H5Iget_type(source) == ID_DATASET &&
        library->H5Iinc_ref(source) >= 0 && library->H5I_dec_ref(source) >= 0)
        (void)library->H5Dclose(source);
}

/* By reading the mapping's first element. */
static bool have_hdf5_open(const struct read *read, const struct mapping *mapping)
{
    struct box element = {.size.rank = mapping->in_virtual.rank};
    for (unsigned i = 0; i < element.size.rank; i++) {
        element.start[i] = mapping->in_virtual.axes[i].first;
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

static hid_t find_source(const struct read *read, struct virtual_dataset *dataset,
                         const struct mapping *mapping)
{
    uint64_t key =
        XXH3_64bits_withSeed(mapping->name, strlen(mapping->name),
                             XXH3_64bits(mapping->file_name, strlen(mapping->file_name)));
    uint64_t *known = map_at(&dataset->sources, key >> 1);
    if (!known || *known)
        return known ? (hid_t)*known : -1;

    ARENA_SCOPE;
    hid_t source =
        have_hdf5_open(read, mapping) ? open_by_names(read, mapping->file_name, mapping->name) : -1;
    *known = (uint64_t)source;
    if (source < 0)
        return -1;

    if (!can_gain(read, source) && dataset->sources.count == 1)
        dataset->is_fruitless = !settings_verify();
    hide(read->library, source);
    return source;
}

static bool fit_to_source(const struct hdf5_calls *calls, struct arena *arena,
                          struct mapping *mapping)
{
    struct dataset source = {0};
    const struct shape *shape = &source.layout.shape;
    if (inspect_extent(calls, mapping->source, &source))
        return false;

    if (!mapping->in_source.axes) {
        struct selection all;
        selection_box(&all, NULL, shape);
        return lattice_of(&all, arena, &mapping->in_source) &&
               lattices_match(mapping->in_source, mapping->in_virtual);
    }

    for (unsigned i = 0; i < mapping->in_source.rank; i++) {
        struct steps axis = mapping->in_source.axes[i];
        if (axis.first + (axis.count - 1) * axis.step >= shape->dim[i])
            return false;
    }
    return mapping->in_source.rank == shape->rank;
}

bool source_open(const struct read *read, struct virtual_dataset *dataset, struct mapping *mapping)
{
    if (mapping->source == 0) {
        mapping->source = find_source(read, dataset, mapping);
        if (mapping->source > 0 && !fit_to_source(&read->library->calls, &dataset->arena, mapping))
            mapping->source = -1;
    }
    return mapping->source > 0 && !dataset->is_fruitless;
}
