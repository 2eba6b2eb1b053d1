#include "dataset/virtual.h"

#include "base/text.h"

#include <string.h>
#include <unistd.h>

typedef ssize_t (*name_getter)(hid_t creation, size_t which, char *name, size_t size);

/* In a stored name, %b stands for the number in a series, and %% for %. */
static const char *first_of_series(char *name, bool *is_series)
{
    char *end = name;

    for (const char *at = name; *at; at++) {
        bool is_number = at[0] == '%' && at[1] == 'b';
        if (at[0] == '%' && at[1])
            at++;

        *end++ = (char)(is_number ? '0' : *at);
        *is_series |= is_number;
    }
    *end = '\0';
    return name;
}

static int get_name(name_getter get, hid_t creation, size_t which, const char **text,
                    bool *is_series)
{
    ssize_t length = get(creation, which, NULL, 0);
    char *name = length < 0 ? NULL : arena_new(arena_current(), (size_t)length + 1, 1);
    if (!name || get(creation, which, name, (size_t)length + 1) < 0)
        return h5_fail("cannot read a virtual mapping");

    *text = first_of_series(name, is_series);
    return 0;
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
    mapping->is_series = false;

    if (get_name(H5Pget_virtual_filename, creation, which, &mapping->file, &mapping->is_series))
        return -1;
    return get_name(H5Pget_virtual_dsetname, creation, which, &mapping->name, &mapping->is_series);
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
