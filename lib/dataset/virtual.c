#include "dataset/virtual.h"

/* A selection of all of a source is stored with no shape, but one that is set needs as many
 * elements as it maps to. */
static hid_t source_space(hid_t creation, size_t which, hid_t here)
{
    hid_t space = H5Pget_virtual_srcspace(creation, which);
    if (space < 0 || H5Sget_select_type(space) != H5S_SEL_ALL)
        return space;

    struct slab slab;
    hssize_t elements = H5Sget_select_npoints(here);
    if (elements < 0 && slab_read(&linked_hdf5, here, &slab) > 0) {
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
        struct virtual_mapping mapping;
        const char *name = virtual_mapping_names(&linked_hdf5, creation, i, &mapping)
                               ? NULL
                               : mapping.name_pattern;
        H5_AUTO hid_t here = name ? H5Pget_virtual_vspace(creation, i) : -1;
        H5_AUTO hid_t there = here < 0 ? -1 : source_space(creation, i, here);
        if (there < 0 || H5Pset_virtual(other, here, files[i], name, there) < 0)
            return h5_fail("cannot give its source the name '%s'", files[i]);
    }
    return 0;
}
