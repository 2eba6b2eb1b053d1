/* A user's program that is made up from a seed: random_writes SEED [THREADS|check].
 *
 * It creates, writes, overwrites, resizes, reads, flushes, reopens and forks, and may end by
 * killing itself after a flush. It prints a hash of what it has read. With `check`, it only
 * describes the file that is there, and prints a hash of each dataset. */
#include "random_requests.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPENS = 3, VISITS = 6, MOST_STEPS = 14, MOST_THREADS = 4, MOST_PARAMETERS = 8 };

struct writer {
    uint64_t seed, hash;
    hid_t file;
    unsigned number, count; /* each has its own datasets */
    pthread_t thread;
};

static struct made datasets[DATASETS];

static uint64_t hash_bytes(uint64_t hash, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3U;
    return hash;
}

/* Field by field, since HDF5 leaves anything in the gaps between them. */
static uint64_t hash_values(uint64_t hash, hid_t id)
{
    hid_t type = must(H5Tcopy(id)), space = must(H5Dget_space(id));
    if (H5Tget_class(type) == H5T_COMPOUND)
        must(H5Tpack(type));

    size_t bytes = (size_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
    uint8_t *values = calloc(1, bytes);
    must(H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    hash = hash_bytes(hash, values, bytes);

    free(values);
    must(H5Sclose(space));
    must(H5Tclose(type));
    return hash;
}

static void write_request(hid_t id, const struct made *made, struct request request)
{
    choose_memory(made, &request);
    choose_type(id, made, &request);

    uint8_t *values = some_bytes(request.buffer_elements * H5Tget_size(request.type));
    must(H5Dwrite(id, request.type, request.memory_space, request.file_space, H5P_DEFAULT, values));
    free(values);
    close_request(&request);
}

static void resize(hid_t id, struct made *made, int axis, hsize_t length)
{
    made->shape[axis] = length;
    must(H5Dset_extent(id, made->shape));
}

/* Slices along one axis, in order; appended where it can grow. */
static void sweep(hid_t id, struct made *made)
{
    int axis = (int)below((hsize_t)made->rank);
    bool appends = made->grows[axis] && one_in(2);
    hsize_t start[MOST_RANK] = {0}, size[MOST_RANK], end = made->shape[axis];
    hsize_t step = one_in(3) ? made->chunk[axis] : 1 + end / (4 + below(30));
    memcpy(size, made->shape, sizeof size);

    for (hsize_t stop = one_in(3) ? 1 + below(end) : end; start[axis] < stop; start[axis] += step) {
        size[axis] = step < end - start[axis] ? step : end - start[axis];
        if (appends)
            resize(id, made, axis, start[axis] + size[axis]);
        write_request(id, made, box_request(id, made, false, start, size));
    }
    if (appends)
        resize(id, made, axis, end);
}

/* Either the child ends at once, or it goes on in its parent's place. */
static void fork_a_child(struct writer *writer, hid_t id)
{
    bool goes_on = one_in(3);
    pid_t child = fork();
    int status;
    if (child == 0 && !goes_on)
        _exit(0);
    if (child == 0) {
        writer->hash = hash_values(writer->hash, id);
        return;
    }

    if (child < 0 || waitpid(child, &status, 0) != child)
        abort();
    if (goes_on)
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status) != SIGKILL);
}

static void take_step(struct writer *writer, hid_t id, struct made *made)
{
    hsize_t start[MOST_RANK], size[MOST_RANK];
    unsigned kind = below(20), axis = below((hsize_t)made->rank);

    if (kind < 5) {
        sweep(id, made);
    } else if (kind < 9) {
        some_box(made, start, size);
        write_request(id, made, box_request(id, made, false, start, size));
    } else if (kind < 14) {
        write_request(id, made, scattered_request(id, made, false));
    } else if (kind < 16) {
        writer->hash = hash_values(writer->hash, id);
    } else if (kind == 16 && made->grows[axis]) {
        resize(id, made, (int)axis, made->shape[axis] / 2 + 1 + below(made->shape[axis]));
    } else if (kind == 17) {
        must(one_in(2) ? H5Dflush(id) : H5Fflush(id, H5F_SCOPE_LOCAL));
    } else if (kind == 18 && writer->count == 1) {
        fork_a_child(writer, id);
    }
}

/* Mostly with a cache that holds few chunks, if any. */
static hid_t open_dataset(hid_t file, const struct made *made)
{
    size_t chunk_bytes = product(made->chunk, made->rank) * made->element_bytes;
    hid_t access = must(H5Pcreate(H5P_DATASET_ACCESS));
    if (!one_in(5))
        must(H5Pset_chunk_cache(access, one_in(3) ? below(9) : 521, chunk_bytes * below(8) / 2,
                                below(5) / 4.0));

    hid_t id = must(H5Dopen2(file, made->name, access));
    must(H5Pclose(access));
    return id;
}

static void visit(struct writer *writer, struct made *made)
{
    hid_t ids[] = {open_dataset(writer->file, made), open_dataset(writer->file, made)};
    unsigned count = one_in(4) ? 2 : 1, first = below(2);
    if (count == 1)
        must(H5Dclose(ids[!first]));

    for (unsigned steps = 1 + below(MOST_STEPS); steps > 0; steps--) {
        take_step(writer, ids[count == 2 ? below(2) : first], made);
        if (count == 2 && one_in(6)) {
            must(H5Idec_ref(ids[!first]));
            count = 1;
        }
    }

    if (count == 2)
        must(H5Dclose(ids[!first]));
    if (!one_in(4)) /* or else with its file */
        must(one_in(2) ? H5Dclose(ids[first]) : H5Idec_ref(ids[first]));
}

static void *visit_some(void *context)
{
    struct writer *writer = context;
    state = writer->seed;

    for (unsigned i = 0; i < VISITS; i++) {
        struct made *made =
            &datasets[below(DATASETS / writer->count) * writer->count + writer->number];
        if (!made->may_skip_holes)
            visit(writer, made);
    }
    return NULL;
}

static hid_t write_session(unsigned threads)
{
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_fclose_degree(access, H5F_CLOSE_STRONG));
    if (one_in(6))
        must(H5Pset_fapl_core(access, 1 << 20, true));
    hid_t file = must(H5Fopen(FILE_NAME, H5F_ACC_RDWR, access));
    must(H5Pclose(access));

    struct writer writers[MOST_THREADS];
    for (unsigned i = 0; i < threads; i++) {
        writers[i] = (struct writer){.seed = below(1 << 30), .file = file, i, threads};
        if (i > 0 && pthread_create(&writers[i].thread, NULL, visit_some, &writers[i]))
            abort();
    }

    (void)visit_some(&writers[0]);
    for (unsigned i = 0; i < threads; i++) {
        if (i > 0 && pthread_join(writers[i].thread, NULL))
            abort();
        printf("%016lx\n", writers[i].hash);
    }
    if (fflush(stdout))
        abort();
    return file;
}

static void describe(hid_t id)
{
    hid_t creation = must(H5Dget_create_plist(id)), space = must(H5Dget_space(id));
    hsize_t chunks;
    must(H5Dget_num_chunks(id, space, &chunks));
    printf("%lld elements, %llu chunks;", (long long)H5Sget_simple_extent_npoints(space),
           (unsigned long long)chunks);

    for (unsigned i = 0; i < (unsigned)must(H5Pget_nfilters(creation)); i++) {
        unsigned flags, parameters[MOST_PARAMETERS] = {0};
        int filter = H5Pget_filter2(creation, i, &flags, &(size_t){MOST_PARAMETERS}, parameters, 0,
                                    NULL, NULL);
        printf(" %d:%u:%u", filter, flags, parameters[0]);
    }
    must(H5Sclose(space));
    must(H5Pclose(creation));
}

static void check(void)
{
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset(access, "clear_status_flags", &(bool){true})); /* as h5clear does after a kill */
    hid_t file = must(H5Fopen(FILE_NAME, H5F_ACC_RDWR, access));

    for (unsigned i = 0; i < DATASETS; i++) {
        char name[8];
        (void)snprintf(name, sizeof name, "d%u", i);
        hid_t id = must(H5Dopen2(file, name, H5P_DEFAULT));
        hid_t creation = must(H5Dget_create_plist(id));
        H5D_fill_time_t time;
        H5D_fill_value_t kind;
        must(H5Pget_fill_time(creation, &time));
        must(H5Pfill_value_defined(creation, &kind));

        describe(id);
        bool is_defined = time != H5D_FILL_TIME_NEVER && kind != H5D_FILL_VALUE_UNDEFINED;
        printf(" %016lx\n", is_defined ? hash_values(0, id) : 0);
        must(H5Pclose(creation));
        must(H5Dclose(id));
    }
    must(H5Fclose(file));
    must(H5Pclose(access));
}

int main(int argc, char **argv)
{
    /* A parent that waits for its child still has the file open. */
    if (argc < 2 || setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1))
        return 2;
    register_zstd();
    if (argc > 2 && strcmp(argv[2], "check") == 0) {
        check();
        return 0;
    }

    must(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    state = strtoull(argv[1], NULL, 10);
    avoids_skipping_chunks = true;
    make_files(datasets);

    unsigned threads = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1;
    for (unsigned i = 1; i < OPENS; i++)
        must(H5Fclose(write_session(threads)));

    /* Or else HDF5 closes it at the exit. */
    hid_t file = write_session(threads);
    if (one_in(3)) {
        must(H5Fflush(file, H5F_SCOPE_LOCAL));
        (void)raise(SIGKILL);
    }
    return one_in(2) && H5Fclose(file) < 0;
}
