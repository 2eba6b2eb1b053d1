/* A user's program that is made up from a seed: random_reads SEED [THREADS [fork]].
 *
 * It writes a file, reads it in many ways, and replaces it with another under the same names. For
 * each reader it prints a hash of all its buffers, with what lies around the selections. Then comes
 * the number of reads that h5boost can serve, and of those in which it gains. With `fork`, a child
 * reads too, and is forked while the threads do. */
#include "random_datasets.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILE_NAME "random.h5"

enum { FILES = 2, OPENS = 3, VISITS = 8, MOST_THREADS = 8, GUARD_BYTES = 64 };

enum { LEAST_GAINING_BYTES = 16384, LEAST_GAINING_CHUNK_BYTES = 512 };

struct reader {
    uint64_t seed, hash;
    hid_t file;
    pthread_t thread;
};

/* One call. Either space may be H5S_ALL. */
struct request {
    hid_t file_space, memory_space;
    size_t buffer_elements;
    bool is_plain;
    bool is_in_one_chunk;
};

static struct made datasets[DATASETS];
static atomic_uint servable, gaining;

/* HDF5 itself cannot be forked while a thread is in it. */
static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* Sometimes by way of blocks that touch. With a request, also of an offset: HDF5 1.10 itself
 * overruns the buffer if a memory space has one. */
static void select_box(hid_t space, int rank, const hsize_t *start, const hsize_t *size,
                       struct request *request)
{
    bool has_offset = request && one_in(10);
    hsize_t zeros[MOST_RANK + 1] = {0}, ones[MOST_RANK + 1];
    hssize_t offset[MOST_RANK + 1];
    for (int i = 0; i < rank; i++) {
        ones[i] = 1;
        offset[i] = (hssize_t)start[i];
        if (has_offset && start[i] > 0)
            request->is_plain = false;
    }

    const hsize_t *first = has_offset ? zeros : start;
    if (one_in(2))
        must(H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, size, NULL));
    else
        must(H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, ones, size));
    if (has_offset)
        must(H5Soffset_simple(space, offset));
}

/* The box within a larger array, which may lack its axes of length 1 or have another. */
static void choose_padded_memory(int rank, const hsize_t *size, struct request *request)
{
    hsize_t extent[MOST_RANK + 1], start[MOST_RANK + 1], box[MOST_RANK + 1];
    int own_rank = 0;

    for (int i = 0; i < rank; i++)
        if (size[i] > 1 || one_in(2))
            box[own_rank++] = size[i];
    if (own_rank == 0 || one_in(4))
        box[own_rank++] = 1;

    for (int i = 0; i < own_rank; i++) {
        start[i] = below(2);
        extent[i] = start[i] + box[i] + below(2);
    }
    request->memory_space = must(H5Screate_simple(own_rank, extent, NULL));
    request->buffer_elements = product(extent, own_rank);
    select_box(request->memory_space, own_rank, start, box, NULL);
}

static void choose_memory(const struct made *made, const hsize_t *size, struct request *request)
{
    hsize_t elements = product(size, made->rank);
    hsize_t spare = 2 * elements + 3;
    request->buffer_elements = elements;

    switch (below(8)) {
    case 0:
        request->memory_space = H5S_ALL;
        request->buffer_elements = product(made->shape, made->rank);
        return;
    case 1:
        request->memory_space =
            must(elements == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(made->rank, size, NULL));
        return;
    case 2:
        request->memory_space = must(H5Screate_simple(1, &spare, NULL));
        request->buffer_elements = spare;
        select_box(request->memory_space, 1, (hsize_t[]){below(4)}, &elements, NULL);
        return;
    case 3:
        request->memory_space = must(H5Screate_simple(1, &spare, NULL));
        request->buffer_elements = spare;
        request->is_plain &= elements == 1;
        must(H5Sselect_hyperslab(request->memory_space, H5S_SELECT_SET, (hsize_t[]){1},
                                 (hsize_t[]){2}, &elements, NULL));
        return;
    default:
        choose_padded_memory(made->rank, size, request);
    }
}

static bool lies_in_one_chunk(const struct made *made, const hsize_t *start, const hsize_t *size)
{
    for (int i = 0; i < made->rank; i++)
        if (start[i] / made->chunk[i] != (start[i] + size[i] - 1) / made->chunk[i])
            return false;
    return true;
}

static void choose_box(hid_t id, const struct made *made, const hsize_t *start, const hsize_t *size,
                       struct request *request)
{
    *request = (struct request){.file_space = H5S_ALL, .is_plain = true};
    request->is_in_one_chunk = lies_in_one_chunk(made, start, size);
    bool is_whole = product(size, made->rank) == product(made->shape, made->rank);

    if (!is_whole || one_in(2))
        request->file_space = must(H5Dget_space(id));
    choose_memory(made, size, request);
    if (!is_whole)
        select_box(request->file_space, made->rank, start, size,
                   request->memory_space == H5S_ALL ? NULL : request);
}

/* Two neighbours, the later one first: they fill a box, but not in its order. */
static void choose_points(hid_t id, const struct made *made, struct request *request)
{
    hsize_t points[2 * MOST_RANK] = {0};
    points[made->rank - 1] = made->shape[made->rank - 1] > 1 ? 1 : 0;

    *request = (struct request){.file_space = must(H5Dget_space(id)),
                                .memory_space = must(H5Screate_simple(1, (hsize_t[]){2}, NULL)),
                                .buffer_elements = 2};
    must(H5Sselect_elements(request->file_space, H5S_SELECT_SET, 2, points));
}

static void count_read(const struct made *made, const struct request *request)
{
    if (made->filtering != OTHER_FILTER)
        servable++;

    size_t chunk_bytes = product(made->chunk, made->rank) * made->element_bytes;
    if (request->is_in_one_chunk && chunk_bytes < LEAST_GAINING_CHUNK_BYTES)
        return;
    if (made->filtering == OUR_FILTERS &&
        product(made->shape, made->rank) * made->element_bytes >= LEAST_GAINING_BYTES)
        gaining++;
}

static void do_read(struct reader *reader, hid_t id, const struct made *made,
                    struct request *request)
{
    hid_t type = must(H5Tcopy(id));
    if (H5Tget_class(type) == H5T_INTEGER && made->element_bytes > 1 && one_in(10)) {
        must(H5Tset_order(type, H5Tget_order(type) == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE));
        request->is_plain = false;
    }

    size_t words = (request->buffer_elements * made->element_bytes + 2 * (size_t)GUARD_BYTES) / 8;
    uint64_t *buffer = malloc(words * sizeof *buffer);
    if (!buffer)
        abort();
    memset(buffer, 0xa5, words * sizeof *buffer);

    /* A dataset with no chunk and no fill value cannot be read. */
    bool has_read = H5Dread(id, type, request->memory_space, request->file_space, H5P_DEFAULT,
                            (uint8_t *)buffer + GUARD_BYTES) >= 0;
    if (!has_read && made->has_storage)
        must(-1);
    if (has_read && request->is_plain)
        count_read(made, request);

    /* A conversion also swaps what a hole has left untouched, which is then undefined. */
    reader->hash += has_read;
    for (size_t i = 0; i < words && (request->is_plain || !made->may_skip_holes); i++)
        reader->hash = (reader->hash ^ buffer[i] ^ reader->hash >> 32) * 0x9e3779b97f4a7c15U;

    free(buffer);
    must(H5Tclose(type));
    if (request->file_space != H5S_ALL)
        must(H5Sclose(request->file_space));
    if (request->memory_space != H5S_ALL)
        must(H5Sclose(request->memory_space));
}

/* A box, and then its likes along one axis: in order, so that there is reading ahead. */
static void read_series(struct reader *reader, hid_t id, const struct made *made)
{
    hsize_t start[MOST_RANK], size[MOST_RANK];
    some_box(made, start, size);

    unsigned axis = below((hsize_t)made->rank);
    if (one_in(2)) {
        start[axis] = 0;
        size[axis] = 1 + below(made->chunk[axis] < made->shape[axis] ? made->chunk[axis] : 1);
    }

    hsize_t step = one_in(2) ? size[axis] : made->chunk[axis] * (1 + below(2));
    for (int i = 0; i < 6 && start[axis] + size[axis] <= made->shape[axis]; i++) {
        struct request request;
        if (one_in(12))
            choose_points(id, made, &request);
        else
            choose_box(id, made, start, size, &request);

        do_read(reader, id, made, &request);
        start[axis] += step;
    }
}

static void visit_dataset(struct reader *reader)
{
    const struct made *made = &datasets[below(DATASETS)];
    must(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    hid_t id = must(H5Dopen2(reader->file, made->name, H5P_DEFAULT));

    for (unsigned series = 1 + below(2); series > 0; series--)
        read_series(reader, id, made);
    must(H5Dclose(id));
}

static void *run_reader(void *context)
{
    struct reader *reader = context;
    state = reader->seed;

    for (int visit = 0; visit < VISITS; visit++) {
        pthread_rwlock_rdlock(&fork_lock);
        visit_dataset(reader);
        pthread_rwlock_unlock(&fork_lock);
    }
    return NULL;
}

static void read_in_child(struct reader reader)
{
    (void)fflush(stdout);
    pthread_rwlock_wrlock(&fork_lock);
    pid_t child = fork();

    if (child == 0) {
        state = reader.seed;
        for (int visit = 0; visit < VISITS; visit++)
            visit_dataset(&reader);
        printf("child %zx\n", reader.hash);
        _exit(fflush(stdout));
    }
    pthread_rwlock_unlock(&fork_lock);

    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        abort();
}

static void read_file(unsigned threads, bool forks)
{
    hid_t file = must(H5Fopen(FILE_NAME, H5F_ACC_RDONLY, H5P_DEFAULT));
    struct reader readers[MOST_THREADS];

    for (unsigned i = 0; i < threads; i++) {
        readers[i] = (struct reader){.seed = below(UINT32_MAX), .file = file};
        if (pthread_create(&readers[i].thread, NULL, run_reader, &readers[i]))
            abort();
    }
    if (forks)
        read_in_child((struct reader){.seed = below(UINT32_MAX), .file = file});

    for (unsigned i = 0; i < threads; i++) {
        if (pthread_join(readers[i].thread, NULL))
            abort();
        printf("reader %zx\n", readers[i].hash);
    }
    must(H5Fclose(file));
}

int main(int argc, char **argv)
{
    unsigned threads = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1;
    if (argc < 2 || threads > MOST_THREADS)
        return 2;

    state = strtoull(argv[1], NULL, 10);
    must(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    register_zstd();

    for (int i = 0; i < FILES; i++) {
        make_file(FILE_NAME, datasets);
        for (int open = 0; open < OPENS; open++)
            read_file(threads, argc > 3);
    }

    printf("%u %u\n", servable, gaining);
    return 0;
}
