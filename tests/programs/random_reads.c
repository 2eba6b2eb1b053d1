/* A user's program that is made up from a seed: random_reads SEED [THREADS [fork|doubts]].
 *
 * It writes a file, reads and changes it in many ways, and replaces it with another under the same
 * names. For each reader it prints a hash of all its buffers, with what lies around the selections.
 * Then comes the number of reads that h5boost can serve, and of those in which it gains; for one
 * thread with no `doubts`. With `fork`, a child reads too, and is forked while the threads do. */
#include "random_requests.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FILES = 2, OPENS = 4, VISITS = 8, MOST_THREADS = 8, GUARD_BYTES = 64, MOST_AT_ONCE = 3 };

enum { LEAST_GAINING_BYTES = 16384, LEAST_GAINING_CHUNK_BYTES = 512 };

enum opening { READ_ONLY, OTHER_DRIVER, WRITABLE };

struct reader {
    uint64_t seed, hash;
    hid_t file, twins_file;
    enum opening opening;
    unsigned number, count; /* in a writable file, each has its own datasets */
    pthread_t thread;
};

/* A dataset, or one of its virtual twins. */
struct visit {
    struct reader *reader;
    struct made *made;
    hid_t id;
    bool is_twin;
};

static struct made datasets[DATASETS];
static atomic_uint servable, gaining;

/* HDF5 itself cannot be forked while a thread is in it. */
static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static bool touches_a_slab(const struct made *made, hid_t space)
{
    for (unsigned i = 0; i < made->slabs; i++)
        if (space == H5S_ALL ||
            H5Sselect_intersect_block(space, made->slab_first[i], made->slab_last[i]) > 0)
            return true;
    return false;
}

static bool is_servable(const struct visit *visit, const struct request *request)
{
    const struct made *made = visit->made;
    enum opening opening = visit->reader->opening;

    if (!request->is_plain || made->filtering == OTHER_FILTER)
        return false;
    if (visit->is_twin)
        return opening == READ_ONLY && request->is_separable &&
               touches_a_slab(made, request->file_space);
    return opening != WRITABLE || (made->has_storage && !made->is_written);
}

static void count_read(const struct visit *visit, const struct request *request)
{
    const struct made *made = visit->made;
    if (!is_servable(visit, request))
        return;
    servable++;

    size_t chunk_bytes = product(made->chunk, made->rank) * made->element_bytes;
    if (!request->is_box || (request->is_in_one_chunk && chunk_bytes < LEAST_GAINING_CHUNK_BYTES))
        return;
    if (made->filtering == OUR_FILTERS && visit->reader->opening == READ_ONLY && !visit->is_twin &&
        product(made->shape, made->rank) * made->element_bytes >= LEAST_GAINING_BYTES)
        gaining++;
}

static size_t buffer_words(const struct request *request)
{
    return (request->buffer_elements * H5Tget_size(request->type) + 2 * (size_t)GUARD_BYTES) / 8;
}

static uint8_t *new_buffer(const struct request *request)
{
    uint8_t *buffer = malloc(8 * buffer_words(request));
    if (!buffer)
        abort();
    return (uint8_t *)memset(buffer, 0xa5, 8 * buffer_words(request)) + GUARD_BYTES;
}

/* A dataset with no chunk and no fill value cannot be read. */
static void end_read(const struct visit *visit, const struct request *request, uint8_t *buffer,
                     bool has_read)
{
    struct reader *reader = visit->reader;
    uint64_t *words = (void *)(buffer - GUARD_BYTES);
    if (!has_read && visit->made->has_storage && !visit->is_twin)
        must(-1);
    if (has_read)
        count_read(visit, request);

    reader->hash += has_read;
    for (size_t i = 0; has_read && request->is_defined && i < buffer_words(request); i++)
        reader->hash = (reader->hash ^ words[i] ^ reader->hash >> 32) * 0x9e3779b97f4a7c15U;
    free(words);
    close_request(request);
}

static void complete_request(const struct visit *visit, struct request *request)
{
    choose_memory(visit->made, request);
    choose_type(visit->id, visit->made, request);
}

static void do_read(const struct visit *visit, struct request request)
{
    complete_request(visit, &request);
    uint8_t *buffer = new_buffer(&request);

    end_read(visit, &request, buffer,
             H5Dread(visit->id, request.type, request.memory_space, request.file_space, H5P_DEFAULT,
                     buffer) >= 0);
}

/* A box, and then its likes along one axis: in order, so that there is reading ahead. */
static void read_series(const struct visit *visit)
{
    const struct made *made = visit->made;
    hsize_t start[MOST_RANK], size[MOST_RANK] = {0};
    some_box(made, start, size);

    unsigned axis = below((hsize_t)made->rank);
    if (one_in(2)) {
        start[axis] = 0;
        size[axis] = 1 + below(made->chunk[axis] < made->shape[axis] ? made->chunk[axis] : 1);
    }

    hsize_t step = one_in(2) ? size[axis] : made->chunk[axis] * (1 + below(2));
    for (int i = 0; i < 6 && start[axis] + size[axis] <= made->shape[axis]; i++) {
        do_read(visit, box_request(visit->id, made, visit->is_twin, start, size));
        if (one_in(3))
            do_read(visit, scattered_request(visit->id, made, visit->is_twin));
        start[axis] += step;
    }
}

static void resize(const struct visit *visit)
{
    struct made *made = visit->made;

    for (int i = 0; i < made->rank; i++)
        if (made->grows[i])
            made->shape[i] = 1 + below(made->shape[i] + made->chunk[i]);
    must(H5Dset_extent(visit->id, made->shape));
    made->is_full = false;
}

/* Through this id or another. A write to a twin is one that h5boost does not see. */
static void change(const struct visit *visit)
{
    struct made *made = visit->made;
    bool is_unseen = has_doubts && made->slabs > 0 && one_in(2);
    hid_t id = must(H5Dopen2(visit->reader->file, is_unseen ? made->twin_name : made->name, 0));
    hid_t type = must(H5Dget_type(id));

    if (is_unseen) {
        write_slab(id, type, made);
    } else if (made->slabs == 0 && one_in(3)) {
        resize(visit);
    } else {
        write_box(one_in(2) ? id : visit->id, type, made, false);
        made->has_storage = true;
    }
    must(H5Tclose(type));
    must(H5Dclose(id));

    made->is_written = one_in(3);
    if (!made->is_written && !is_unseen)
        must(H5Dflush(visit->id));
}

static void flush_file(const struct reader *reader)
{
    must(H5Fflush(reader->file, H5F_SCOPE_LOCAL));
    for (unsigned i = reader->number; i < DATASETS; i += reader->count)
        datasets[i].is_written = false;
}

static struct visit open_visit(struct reader *reader, bool may_be_twin)
{
    unsigned number = reader->opening == WRITABLE
                          ? reader->number + reader->count * below(DATASETS / reader->count)
                          : below(DATASETS);
    struct visit visit = {.reader = reader, .made = &datasets[number]};
    visit.is_twin = may_be_twin && visit.made->slabs > 0 && one_in(2);

    hid_t file =
        visit.is_twin && reader->twins_file >= 0 && one_in(2) ? reader->twins_file : reader->file;
    visit.id = must(H5Dopen2(file, visit.is_twin ? visit.made->twin_name : visit.made->name, 0));
    return visit;
}

static void visit_dataset(struct reader *reader)
{
    must(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    struct visit visit = open_visit(reader, true);

    for (unsigned series = 1 + below(3); series > 0; series--) {
        read_series(&visit);
        if (reader->opening == WRITABLE && !visit.is_twin && one_in(2))
            change(&visit);
        if (reader->opening == WRITABLE && one_in(6))
            flush_file(reader);
    }
    must(H5Dclose(visit.id));
}

#if H5_VERSION_GE(1, 14, 0)
static void visit_several(struct reader *reader)
{
    struct visit visits[MOST_AT_ONCE];
    struct request requests[MOST_AT_ONCE];
    hid_t ids[MOST_AT_ONCE], types[MOST_AT_ONCE], memories[MOST_AT_ONCE], files[MOST_AT_ONCE];
    void *buffers[MOST_AT_ONCE];
    size_t count = 0;

    for (int tries = 0; tries < MOST_AT_ONCE; tries++) {
        struct visit *visit = &visits[count];
        *visit = open_visit(reader, false);
        bool is_fit = visit->made->has_storage;
        for (size_t i = 0; i < count; i++)
            is_fit &= visits[i].made != visit->made;
        if (!is_fit) {
            must(H5Dclose(visit->id));
            continue;
        }

        requests[count] = scattered_request(visit->id, visit->made, false);
        complete_request(visit, &requests[count]);
        ids[count] = visit->id;
        types[count] = requests[count].type;
        memories[count] = requests[count].memory_space;
        files[count] = requests[count].file_space;
        buffers[count] = new_buffer(&requests[count]);
        count++;
    }

    bool has_read = H5Dread_multi(count, ids, types, memories, files, H5P_DEFAULT, buffers) >= 0;
    for (size_t i = 0; i < count; i++) {
        end_read(&visits[i], &requests[i], buffers[i], has_read);
        must(H5Dclose(ids[i]));
    }
}
#else
#define visit_several visit_dataset
#endif

static void *run_reader(void *context)
{
    struct reader *reader = context;
    void (*const visits[])(struct reader *) = {visit_dataset, visit_dataset, visit_several};
    state = reader->seed;

    for (size_t visit = 0; visit < VISITS; visit++) {
        pthread_rwlock_rdlock(&fork_lock);
        visits[visit % (sizeof visits / sizeof *visits)](reader);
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

static struct reader open_files(enum opening opening)
{
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    if (opening == OTHER_DRIVER)
        must(H5Pset_fapl_core(access, BUFSIZ, false));

    struct reader reader = {
        .file =
            must(H5Fopen(FILE_NAME, opening == WRITABLE ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access)),
        .twins_file = opening == READ_ONLY ? must(H5Fopen(TWINS_FILE_NAME, H5F_ACC_RDONLY, access))
                                           : H5I_INVALID_HID,
        .opening = opening,
    };
    must(H5Pclose(access));
    return reader;
}

static void read_files(enum opening opening, unsigned threads, bool forks)
{
    struct reader model = open_files(opening), readers[MOST_THREADS];

    for (unsigned i = 0; i < threads; i++) {
        readers[i] = model;
        readers[i].seed = below(UINT32_MAX);
        readers[i].number = i;
        readers[i].count = threads;
        if (pthread_create(&readers[i].thread, NULL, run_reader, &readers[i]))
            abort();
    }
    model.seed = below(UINT32_MAX);
    if (forks && opening != WRITABLE)
        read_in_child(model);

    for (unsigned i = 0; i < threads; i++) {
        if (pthread_join(readers[i].thread, NULL))
            abort();
        printf("reader %zx\n", readers[i].hash);
    }

    for (unsigned i = 0; i < DATASETS; i++)
        datasets[i].is_written = false;
    must(H5Fclose(model.file));
    if (model.twins_file >= 0)
        must(H5Fclose(model.twins_file));
    if (H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET) != 0)
        abort();
}

int main(int argc, char **argv)
{
    static const enum opening openings[OPENS] = {READ_ONLY, WRITABLE, READ_ONLY, OTHER_DRIVER};

    unsigned threads = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1;
    if (argc < 2 || threads < 1 || threads > MOST_THREADS)
        return 2;

    state = strtoull(argv[1], NULL, 10);
    has_doubts = argc > 3 && strcmp(argv[3], "doubts") == 0;
    must(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    register_zstd();

    for (int i = 0; i < FILES; i++) {
        make_files(datasets);
        for (int open = 0; open < OPENS; open++)
            read_files(openings[open], threads, argc > 3 && !has_doubts);
    }

    printf("%u %u\n", servable, gaining);
    return 0;
}
