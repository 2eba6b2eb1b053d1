/* timed_writes SHAPE CHUNK WINDOW [WORD...]: fills a dataset of floats in out.h5, window by window,
 * and prints the seconds that this took with the close. A shape is such as 1x360x720, and CHUNK may
 * be "none". The words are:
 *
 *   gzip      under shuffle and gzip:4
 *   maps      the values are those of maps.raw, over and over
 *   reopened  the dataset is opened for each write
 *   numbered  each window is a new dataset */
#include "gauge/gauge.h"

#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_WORD = 4, NAME_BYTES = 32, GZIP_LEVEL = 4, MAPS_VALUES = 120 * 360 * 720 };

struct sizes {
    int rank;
    hsize_t dim[H5S_MAX_RANK];
    size_t elements;
};

static hid_t must(hid_t result)
{
    if (result < 0)
        abort();
    return result;
}

static bool has_word(char **argv, const char *word)
{
    for (char **given = argv + FIRST_WORD; *given; given++)
        if (strcmp(*given, word) == 0)
            return true;
    return false;
}

static struct sizes sizes_from(char *text)
{
    struct sizes sizes = {.elements = 1};

    for (char *end; (sizes.dim[sizes.rank] = strtoull(text, &end, 10)) > 0; text = end + !!*end)
        sizes.elements *= sizes.dim[sizes.rank++];
    return sizes;
}

static float *values_for(size_t count, bool are_maps)
{
    float *values = malloc(count * sizeof *values);
    FILE *maps = are_maps ? fopen("maps.raw", "rb") : NULL;
    if (!values || (are_maps && (!maps || fread(values, sizeof *values, count, maps) != count)))
        abort();

    for (size_t i = 0; !are_maps && i < count; i++)
        values[i] = (float)i;
    if (maps && fclose(maps))
        abort();
    return values;
}

static hid_t creation_for(const struct sizes *chunk, bool compresses)
{
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));

    if (chunk->rank > 0)
        must(H5Pset_chunk(creation, chunk->rank, chunk->dim));
    if (compresses) {
        must(H5Pset_shuffle(creation));
        must(H5Pset_deflate(creation, GZIP_LEVEL));
    }
    return creation;
}

static void select_window(hid_t space, const struct sizes *shape, const struct sizes *window,
                          size_t number)
{
    hsize_t start[H5S_MAX_RANK];

    for (int i = shape->rank; i-- > 0; number /= shape->dim[i] / window->dim[i])
        start[i] = number % (shape->dim[i] / window->dim[i]) * window->dim[i];
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, window->dim, NULL));
}

int main(int argc, char **argv)
{
    if (argc < FIRST_WORD)
        return 2;

    struct sizes shape = sizes_from(argv[1]), chunk = sizes_from(argv[2]);
    struct sizes window = sizes_from(argv[3]);
    bool are_maps = has_word(argv, "maps"), reopens = has_word(argv, "reopened");
    bool numbers = has_word(argv, "numbered");
    size_t count = are_maps ? MAPS_VALUES : window.elements;
    float *values = values_for(count, are_maps);
    (void)unlink("out.h5");

    hid_t creation = creation_for(&chunk, has_word(argv, "gzip"));
    hid_t space = must(H5Screate_simple(shape.rank, shape.dim, NULL));
    hid_t memory = must(H5Screate_simple(window.rank, window.dim, NULL));
    uint64_t tic = gauge_tic();
    hid_t file = must(H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t id = must(H5Dcreate2(file, "x", H5T_NATIVE_FLOAT, space, 0, creation, 0));

    for (size_t i = 0; i < shape.elements / window.elements; i++) {
        char name[NAME_BYTES];
        if (reopens || numbers)
            must(H5Dclose(id));
        if (reopens)
            id = must(H5Dopen2(file, "x", H5P_DEFAULT));
        if (numbers && snprintf(name, sizeof name, "x%zu", i) > 0)
            id = must(H5Dcreate2(file, name, H5T_NATIVE_FLOAT, memory, 0, creation, 0));
        if (!numbers)
            select_window(space, &shape, &window, i);

        must(H5Dwrite(id, H5T_NATIVE_FLOAT, numbers ? H5S_ALL : memory, numbers ? H5S_ALL : space,
                      H5P_DEFAULT, values + i * window.elements % count));
    }

    must(H5Dclose(id));
    must(H5Fclose(file));
    printf("%g\n", (double)gauge_toc(tic) / 1e9);
    free(values);
    return 0;
}
