/* timed_reads FILE DATASET WINDOW COUNT [WORD...]: reads so many windows, such as 1x360x720, in
 * row-major order, and prints the seconds that the reads took with their opens. The words are:
 *
 *   random    in a random order
 *   strided   every second element of the window's last axis
 *   doubles   converted to that type
 *   dataset   it is opened for each read
 *   file      so is its file
 *   numbered  the same, and each read is of another dataset: DATASET0, DATASET1 and so on */
#include "gauge/gauge.h"

#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_WORD = 5, NAME_BYTES = 256 };

struct loop {
    const char *path, *name;
    bool random, strided, doubles, reopens_dataset, reopens_file, numbered;

    int rank;
    hsize_t window[H5S_MAX_RANK], shape[H5S_MAX_RANK];
    hid_t file, dataset, type, file_space, memory_space;
    void *buffer;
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

static void open_dataset(struct loop *loop, long number)
{
    char name[NAME_BYTES];
    (void)snprintf(name, sizeof name, loop->numbered ? "%s%ld" : "%s", loop->name, number);

    loop->dataset = must(H5Dopen2(loop->file, name, H5P_DEFAULT));
}

static void reopen(struct loop *loop, long number)
{
    must(H5Dclose(loop->dataset));
    if (loop->reopens_file) {
        must(H5Fclose(loop->file));
        loop->file = must(H5Fopen(loop->path, H5F_ACC_RDONLY, H5P_DEFAULT));
    }
    open_dataset(loop, number);
}

static void read_window(const struct loop *loop, hsize_t number)
{
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK];

    for (int i = loop->rank; i-- > 0;) {
        stride[i] = loop->strided && i == loop->rank - 1 ? 2 : 1;
        hsize_t places = loop->shape[i] / (loop->window[i] * stride[i]);
        start[i] = number % places * loop->window[i] * stride[i];
        number /= places;
    }

    must(H5Sselect_hyperslab(loop->file_space, H5S_SELECT_SET, start, stride, loop->window, NULL));
    must(H5Dread(loop->dataset, loop->type, loop->memory_space, loop->file_space, H5P_DEFAULT,
                 loop->buffer));
}

static void prepare(struct loop *loop, char *window)
{
    for (char *axis = strtok(window, "x"); axis; axis = strtok(NULL, "x"))
        loop->window[loop->rank++] = strtoull(axis, NULL, 10);

    loop->file = must(H5Fopen(loop->path, H5F_ACC_RDONLY, H5P_DEFAULT));
    open_dataset(loop, 0);
    loop->type = must(H5Tcopy(loop->doubles ? H5T_NATIVE_DOUBLE : loop->dataset));
    loop->file_space = must(H5Dget_space(loop->dataset));
    loop->memory_space = must(H5Screate_simple(loop->rank, loop->window, NULL));
    must(H5Sget_simple_extent_dims(loop->file_space, loop->shape, NULL));

    loop->buffer =
        calloc((size_t)H5Sget_select_npoints(loop->memory_space), H5Tget_size(loop->type));
    if (!loop->buffer)
        abort();
}

int main(int argc, char **argv)
{
    if (argc < FIRST_WORD)
        return 2;

    struct loop loop = {
        .path = argv[1],
        .name = argv[2],
        .random = has_word(argv, "random"),
        .strided = has_word(argv, "strided"),
        .doubles = has_word(argv, "doubles"),
        .reopens_dataset = has_word(argv, "dataset"),
        .reopens_file = has_word(argv, "file"),
        .numbered = has_word(argv, "numbered"),
    };
    long count = strtol(argv[4], NULL, 10);
    prepare(&loop, argv[3]);

    uint64_t tic = gauge_tic();
    for (long i = 0; i < count; i++) {
        if (loop.reopens_dataset || loop.reopens_file || loop.numbered)
            reopen(&loop, i);
        read_window(&loop, (hsize_t)(loop.random ? random() : i));
    }

    printf("%.6f\n", (double)gauge_toc(tic) / 1e9);
    free(loop.buffer);
    return 0;
}
