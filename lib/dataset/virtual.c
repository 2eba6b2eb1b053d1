#include "dataset/virtual.h"

#include "base/text.h"

#include <string.h>
#include <unistd.h>

typedef ssize_t (*name_getter)(hid_t creation, size_t which, char *name, size_t size);

const char *virtual_name_in_series(const char *stored, uint64_t number)
{
    const char *name = "";

    for (const char *mark; (mark = strchr(stored, '%')) && mark[1]; stored = mark + 2) {
        struct label part =
            mark[1] == 'b' ? label_format("%zu", number) : label_format("%c", mark[1]);
        name = text_format("%s%.*s%s", name, (int)(mark - stored), stored, part.text);
    }
    return text_format("%s%s", name, stored);
}

const char *virtual_name_stored(const char *name)
{
    const char *stored = "";

    for (const char *mark; (mark = strchr(name, '%')); name = mark + 1)
        stored = text_format("%s%.*s%%%%", stored, (int)(mark - name), name);
    return text_format("%s%s", stored, name);
}

bool virtual_names_series(const char *stored)
{
    return strchr(stored, '%') &&
           strcmp(virtual_name_in_series(stored, 0), virtual_name_in_series(stored, 1)) != 0;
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
    mapping->name_pattern = name;
    mapping->file = virtual_name_in_series(file, 0);
    mapping->name = virtual_name_in_series(name, 0);
    mapping->is_series = virtual_names_series(file) || virtual_names_series(name);
    return 0;
}

/* A selection of all of a source is stored with no shape, but one that is set needs as many
 * elements as it maps to. */
static hid_t source_space(hid_t creation, size_t which, hid_t here)
{
    hid_t space = H5Pget_virtual_srcspace(creation, which);
    if (space < 0 || H5Sget_select_type(space) != H5S_SEL_ALL)
        return space;

    struct slab slab;
    hssize_t elements = H5Sget_select_npoints(here);
    if (elements < 0 && H5Iinc_ref(here) >= 0 && get_slab(here, &slab) > 0) {
        elements = 1;
        for (unsigned i = 0; i < slab.rank; i++)
            elements *=
                (hssize_t)(slab.block[i] * (slab.count[i] == H5S_UNLIMITED ? 1 : slab.count[i]));
    }
    return h5_close(&space) ? -1 : H5Screate_simple(1, &(hsize_t){(hsize_t)elements}, NULL);
}

int virtual_mappings_copy(hid_t creation, const char *const *files, hid_t other)
{
    size_t count;
    if (H5Pget_virtual_count(creation, &count) < 0 || H5Pset_layout(other, H5D_VIRTUAL) < 0)
        return h5_fail("cannot copy its sources");

    for (size_t i = 0; i < count; i++) {
        ARENA_SCOPE;
        const char *name = get_name(H5Pget_virtual_dsetname, creation, i);
        H5_AUTO hid_t here = name ? H5Pget_virtual_vspace(creation, i) : -1;
        H5_AUTO hid_t there = here < 0 ? -1 : source_space(creation, i, here);
        if (there < 0 || H5Pset_virtual(other, here, files[i], name, there) < 0)
            return h5_fail("cannot give its source the name '%s'", files[i]);
    }
    return 0;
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
