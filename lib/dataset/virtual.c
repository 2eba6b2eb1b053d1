#include "dataset/virtual.h"

#include "base/text.h"

#include <string.h>
#include <unistd.h>

typedef ssize_t (*name_getter)(hid_t creation, size_t which, char *name, size_t size);

/* In a stored name, %b stands for the number in a series, and %% for %. */
static const char *name_in_series(const char *stored, uint64_t number)
{
    const char *name = "";

    for (const char *mark; (mark = strchr(stored, '%')) && mark[1]; stored = mark + 2) {
        struct label part =
            mark[1] == 'b' ? label_format("%zu", number) : label_format("%c", mark[1]);
        name = text_format("%s%.*s%s", name, (int)(mark - stored), stored, part.text);
    }
    return text_format("%s%s", name, stored);
}

static bool names_series(const char *stored)
{
    return strchr(stored, '%') && strcmp(name_in_series(stored, 0), name_in_series(stored, 1)) != 0;
}

static const char *get_name(name_getter get, hid_t creation, size_t which)
{
    ssize_t length = get(creation, which, NULL, 0);
    char *name = length < 0 ? NULL : arena_new(arena_current(), (size_t)length + 1, 1);
    if (name && get(creation, which, name, (size_t)length + 1) >= 0)
        return name;

    h5_record("cannot read a virtual mapping");
    return NULL;
}

/* Takes the space. Gives 1, 0 if its selection is not regular, or -1. */
static int get_slab(hid_t taken, struct slab *slab)
{
    H5_AUTO hid_t space = taken;
    if (space < 0)
        return h5_fail("cannot read a virtual mapping");

    H5S_sel_type kind = H5Sget_select_type(space);
    slab->rank = 0;
    if (kind == H5S_SEL_ALL)
        return 1;
    if (kind != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0)
        return 0;

    int rank = H5Sget_simple_extent_ndims(space);
    if (rank < 0 ||
        H5Sget_regular_hyperslab(space, slab->start, slab->stride, slab->count, slab->block) < 0)
        return h5_fail("cannot read a virtual mapping");

    slab->rank = (unsigned)rank;
    return 1;
}

/* Each block along the unlimited axis is another source's. */
static void keep_first_block(struct virtual_mapping *mapping, const struct shape *shape)
{
    struct slab *here = &mapping->here;

    for (unsigned i = 0; i < min_u64(here->rank, shape->rank); i++) {
        if (here->count[i] != H5S_UNLIMITED)
            continue;

        here->count[i] = 1;
        mapping->series_length = max_u64(1, shape->dim[i] / max_u64(1, here->stride[i]));
    }
}

int virtual_mapping_names(hid_t creation, size_t which, struct virtual_mapping *mapping)
{
    const char *file = get_name(H5Pget_virtual_filename, creation, which);
    const char *name = file ? get_name(H5Pget_virtual_dsetname, creation, which) : NULL;
    if (!name)
        return -1;

    mapping->file_pattern = file;
    mapping->file = name_in_series(file, 0);
    mapping->name = name_in_series(name, 0);
    mapping->is_series = names_series(file) || names_series(name);
    return 0;
}

const char *virtual_series_file(const struct virtual_mapping *mapping, uint64_t number)
{
    return name_in_series(mapping->file_pattern, number);
}

int virtual_mapping_get(hid_t creation, const struct shape *shape, size_t which,
                        struct virtual_mapping *mapping)
{
    if (virtual_mapping_names(creation, which, mapping))
        return -1;

    int is_regular = get_slab(H5Pget_virtual_vspace(creation, which), &mapping->here);
    if (is_regular > 0)
        is_regular = get_slab(H5Pget_virtual_srcspace(creation, which), &mapping->in_source);

    mapping->series_length = 1;
    if (is_regular > 0 && mapping->is_series)
        keep_first_block(mapping, shape);
    return is_regular;
}

const char *virtual_source_path(const struct virtual_mapping *mapping, const char *virtual_path)
{
    const char *file = mapping->file;
    if (strcmp(file, ".") == 0)
        return virtual_path;
    if (*file == '/' && access(file, F_OK) == 0)
        return file;

    const char *name = *file == '/' ? strrchr(file, '/') + 1 : file;
    const char *slash = strrchr(virtual_path, '/');
    int folder_length = slash ? (int)(slash + 1 - virtual_path) : 0;
    const char *beside = text_format("%.*s%s", folder_length, virtual_path, name);
    return access(beside, F_OK) == 0 ? beside : name;
}
