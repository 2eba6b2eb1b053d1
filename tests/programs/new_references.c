/* new_references write|check FILE: HDF5 1.12's references to an object, a region and an attribute,
 * in a chunked dataset and in an attribute. Exits with 77 on an HDF5 that has none. */
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#if H5_VERSION_GE(1, 12, 0)
enum { TO_OBJECT, TO_REGION, TO_ATTRIBUTE, TO_NOTHING, KINDS };

#define REGION_ELEMENTS 7

static hid_t must(hid_t result)
{
    if (result < 0)
        abort();
    return result;
}

static void write_file(const char *path)
{
    hid_t file = must(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t space = must(H5Screate_simple(1, (hsize_t[]){100}, NULL));
    must(H5Gclose(must(H5Gcreate2(file, "z", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT))));
    hid_t target =
        must(H5Dcreate2(file, "z/x", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    must(H5Acreate2(target, "note", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){3}, NULL,
                             (hsize_t[]){REGION_ELEMENTS}, NULL));

    H5R_ref_t references[KINDS] = {0};
    must(H5Rcreate_object(file, "z/x", H5P_DEFAULT, &references[TO_OBJECT]));
    must(H5Rcreate_region(file, "z/x", space, H5P_DEFAULT, &references[TO_REGION]));
    must(H5Rcreate_attr(file, "z/x", "note", H5P_DEFAULT, &references[TO_ATTRIBUTE]));

    hid_t all = must(H5Screate_simple(1, (hsize_t[]){KINDS}, NULL));
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_chunk(creation, 1, (hsize_t[]){2}));
    hid_t id = must(H5Dcreate2(file, "r", H5T_STD_REF, all, H5P_DEFAULT, creation, H5P_DEFAULT));
    must(H5Dwrite(id, H5T_STD_REF, H5S_ALL, H5S_ALL, H5P_DEFAULT, references));
    must(H5Awrite(must(H5Acreate2(id, "r", H5T_STD_REF, all, H5P_DEFAULT, H5P_DEFAULT)),
                  H5T_STD_REF, references));

    for (int i = 0; i < TO_NOTHING; i++)
        must(H5Rdestroy(&references[i]));
}

static void check_references(H5R_ref_t references[static KINDS], const char *path)
{
    char name[256];

    for (int i = 0; i < TO_NOTHING; i++) {
        hid_t object = must(H5Ropen_object(&references[i], H5P_DEFAULT, H5P_DEFAULT));
        must(H5Iget_name(object, name, sizeof name) > 0 && strcmp(name, "/z/x") == 0 ? 0 : -1);
        must(H5Fget_name(object, name, sizeof name) > 0 && strcmp(name, path) == 0 ? 0 : -1);
    }

    hid_t region = must(H5Ropen_region(&references[TO_REGION], H5P_DEFAULT, H5P_DEFAULT));
    must(H5Sget_select_npoints(region) == REGION_ELEMENTS ? 0 : -1);
    must(H5Ropen_attr(&references[TO_ATTRIBUTE], H5P_DEFAULT, H5P_DEFAULT));

    for (int i = 0; i < TO_NOTHING; i++)
        must(H5Rdestroy(&references[i]));
}

static void check_file(const char *path)
{
    H5R_ref_t references[KINDS];
    hid_t id = must(H5Dopen2(must(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT)), "r", H5P_DEFAULT));

    must(H5Dread(id, H5T_STD_REF, H5S_ALL, H5S_ALL, H5P_DEFAULT, references));
    check_references(references, path);
    must(H5Aread(must(H5Aopen(id, "r", H5P_DEFAULT)), H5T_STD_REF, references));
    check_references(references, path);
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;

    (strcmp(words[1], "write") == 0 ? write_file : check_file)(words[2]);
    return 0;
}
#else
int main(void)
{
    return 77;
}
#endif
