/* places callbacks|loop FILE: calls HDF5 from places that tests/cli/time.bats knows. */
#include <hdf5.h>
#include <string.h>
#include <unistd.h>

#define GROUPS 3
#define CALLBACK_US 200000
#define LOOP_CALLS 30000

static herr_t wait_for_link(hid_t group, const char *name, const H5L_info_t *info, void *count)
{
    (void)info;

    ++*(int *)count;
    return usleep(CALLBACK_US) || H5Lexists(group, name, H5P_DEFAULT) <= 0 ? -1 : 0;
}

static int iterate(hid_t file)
{
    static const char *const names[GROUPS] = {"a", "b", "c"};
    for (int i = 0; i < GROUPS; i++)
        if (H5Gclose(H5Gcreate2(file, names[i], H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)) < 0)
            return 1;

    int count = 0;
    return H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, wait_for_link, &count) < 0 ||
           count != GROUPS;
}

__attribute__((noinline)) static int loop(hid_t file)
{
    for (int i = 0; i < LOOP_CALLS; i++) {
        if (H5Sclose(H5Screate(H5S_SCALAR)) < 0)
            return 1;
        if (H5Lexists(file, "a", H5P_DEFAULT) < 0) /* the costly line */
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    hid_t file = argc == 3 ? H5Fcreate(argv[2], H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT) : -1;
    if (file < 0)
        return 1;

    int failed = strcmp(argv[1], "loop") == 0 ? loop(file) : iterate(file);
    return H5Fclose(file) < 0 || failed;
}
