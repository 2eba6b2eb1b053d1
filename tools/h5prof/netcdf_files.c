#include "netcdf_files.h"

#include "dataset/input.h"

#define MOST_FILES_OPENED 100

struct opened_files {
    struct names paths;
    bool netcdf[MOST_FILES_OPENED];
};

static int check_file(const char *path, bool *netcdf)
{
    ARENA_SCOPE;
    hid_t file = input_open(path, NULL);
    *netcdf = file > 0 && input_is_netcdf(file);
    error_clear();

    /* This failure must stand: after it, HDF5 would crash in an ordinary exit. */
    return h5_close(&file);
}

static int mark_dataset(struct opened_files *files, struct dataset *dataset)
{
    ssize_t number = names_find(&files->paths, dataset->path);

    if (number < 0 && files->paths.count < MOST_FILES_OPENED) {
        number = names_add(&files->paths, dataset->path);
        if (number < 0)
            return -1;
        if (check_file(dataset->path, &files->netcdf[number]))
            return -1;
    }

    dataset->netcdf = number >= 0 && files->netcdf[number];
    return 0;
}

int netcdf_files_mark(struct profile *profile)
{
    struct opened_files files = {0};
    int result = 0;

    for (size_t i = 0; i < profile->dataset_count && result == 0; i++) {
        struct dataset *dataset = &profile->datasets[i].dataset;
        if (dataset->storage == STORAGE_CHUNKED)
            result = mark_dataset(&files, dataset);
    }

    names_free(&files.paths);
    return result;
}
