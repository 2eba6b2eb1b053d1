#include "access/trace.h"

#include "access/visit.h"
#include "base/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ACCESS_CHUNKS ((uint64_t)1 << 30)
#define MAX_PIPED_BYTES (4 * GIB) /* since a pipe is read into memory */
#define PIPE_STEP_BYTES (64 * KIB)
#define MAGIC_BYTES (sizeof TRACE_MAGIC - 1)
#define CHECK_BYTES 2
#define END_BODY_BYTES 2 /* its type, and 0 for a dataset's number */

static void index_resize(struct recording *recording, struct cursor *body)
{
    struct layout *layout = &recording->dataset.layout;
    const struct shape *extent = &recording->walk.extent;

    recording->resizes |= !shape_equal(&layout->shape, extent);
    for (unsigned i = 0; i < layout->shape.rank; i++)
        layout->shape.dim[i] = max_u64(layout->shape.dim[i], extent->dim[i]);
    if (layout_bytes(layout) > MAX_SIZE)
        body->bad = true;
}

static int index_transfer(struct recording *recording, const struct access *access,
                          struct cursor *body)
{
    uint64_t chunks = visit_most_chunks(&access->selection, &recording->dataset.layout);
    if (chunks > MAX_ACCESS_CHUNKS)
        body->bad = true;

    recording->source.length++;
    recording->visits = min_u64(MAX_SIZE, recording->visits + chunks);
    if (access->operation == OP_READ) {
        recording->reads = true;
        return 0;
    }

    recording->writes = true;
    return set_add(&recording->writers, recording->process) < 0 ? -1 : 0;
}

static int index_access(struct recording *recording, enum operation operation, struct cursor *body)
{
    struct decoded_access *decoded = &recording->bytes->decoded;

    if (trace_take_access(body, operation, &recording->walk.extent, decoded))
        return -1;
    if (body->bad)
        return 0;

    if (operation == OP_FLUSH)
        recording->flushes++;
    if (operation == OP_CLOSE)
        recording->closes++;
    if (operation == OP_RESIZE)
        index_resize(recording, body);
    return operation_transfers(operation) ? index_transfer(recording, &decoded->access, body) : 0;
}

/* It names a run of the records before it. */
static void index_inheritance(struct recording *recording, struct cursor *body)
{
    uint64_t first = take_number(body, recording->records);
    uint64_t count = take_number(body, recording->records - first);

    recording->inheritances++;
    recording->longest_inheritance = max_u64(recording->longest_inheritance, count);
    trace_take_extent(body, &recording->walk.extent);
    index_resize(recording, body);
}

static bool is_wanted(const struct trace *trace, uint64_t number)
{
    return !trace->part || set_has(trace->part->datasets, number);
}

static struct recording *add_recording(struct trace *trace, uint64_t number)
{
    if (memory_reserve(&trace->recordings, &trace->capacity, trace->count + 1,
                       sizeof *trace->recordings))
        return NULL;

    struct recording *recording = &trace->recordings[trace->count++];
    recording_init(recording, &trace->bytes, number);
    return recording;
}

static int index_dataset(struct trace *trace, struct recording *recording, struct cursor *body)
{
    if (trace_take_dataset(body, trace->format, &trace->arena, &recording->dataset,
                           &recording->conditions))
        return -1;

    recording->walk.extent = recording->dataset.layout.shape;
    return 0;
}

static int index_holes(struct recording *recording, struct cursor *body)
{
    while (body->at < body->end && !body->bad)
        if (set_add(&recording->holes, take_number(body, MAX_SIZE)) < 0)
            return -1;
    return 0;
}

static int index_use(struct recording *recording, uint64_t type, uint64_t offset,
                     struct cursor *body)
{
    if (type == RECORD_HOLES)
        return index_holes(recording, body);

    if (type == RECORD_EXIT)
        recording->process++;
    else if (type == RECORD_INHERIT)
        index_inheritance(recording, body);
    else if (index_access(recording, (enum operation)type, body))
        return -1;
    return recording_add_record(recording, offset);
}

/* Fields that make no sense cost only their own dataset. */
static int index_fields(struct trace *trace, uint64_t type, uint64_t number, uint64_t offset,
                        struct cursor fields)
{
    bool is_dataset = type == RECORD_DATASET;
    struct recording *recording =
        is_dataset ? add_recording(trace, number) : trace_find(trace, number);
    if (!recording)
        return -1;
    if (recording->unusable)
        return 0;

    int result = is_dataset ? index_dataset(trace, recording, &fields)
                            : index_use(recording, type, offset, &fields);
    if (fields.bad || fields.at != fields.end) {
        recording->unusable = true;
        recording->source.length = 0;
        recording->gap_bytes = 0;
    }
    return result;
}

/* A record that has no place in a trace sets the body's `bad`. */
static int index_record(struct trace *trace, struct cursor *body)
{
    uint64_t offset = (uint64_t)(body->at - trace->bytes.start);
    uint64_t type = take_number(body, trace->format == 1 ? RECORD_END : RECORD_INHERIT);
    uint64_t number = take_number(body, MAX_TRACED_DATASETS - 1);
    if (type == RECORD_END) {
        trace->cut = false;
        return 0;
    }

    /* Datasets come in the order of their numbers, each before its other records. */
    bool is_dataset = type == RECORD_DATASET;
    bool in_order = is_dataset ? number == trace->dataset_count : number < trace->dataset_count;
    if (!in_order || body->bad) {
        body->bad = true;
        return 0;
    }

    if (is_dataset) {
        trace->dataset_count++;
        trace->datasets_end = offset;
    }
    return is_wanted(trace, number) ? index_fields(trace, type, number, offset, *body) : 0;
}

/* Whether the check value that follows a body is right. */
static bool passes_check(const struct cursor *body)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    return body != NULL; /* or no mutation would get past */
#else
    int stored = body->end[0] | body->end[1] << CHAR_BIT;

    return record_check(1, body->at, (size_t)(body->end - body->at)) == stored;
#endif
}

static bool has_end_record(const struct trace *trace)
{
    const uint8_t *end = trace->bytes.start + trace->bytes.size - CHECK_BYTES;
    const uint8_t *body = end - END_BODY_BYTES;

    if (body[-1] != END_BODY_BYTES || body[0] != RECORD_END || body[1] != 0)
        return false;
    return passes_check(&(struct cursor){.at = body, .end = end});
}

/* A length that runs past the end means a cut, unless the end record is there all the same. */
static bool is_cut_here(const struct trace *trace, const struct cursor *rest)
{
    bool length_is_nonsense = rest->bad && rest->at != rest->end;

    return trace->cut && !length_is_nonsense && !has_end_record(trace);
}

static int index_records(struct trace *trace, struct cursor rest)
{
    while (rest.at < rest.end) {
        size_t offset = (size_t)(rest.at - trace->bytes.start);
        if (trace->part && offset - trace->datasets_end > trace->part->most_bytes)
            return 0;

        size_t length = take_number(&rest, MAX_RECORD_BYTES);
        bool whole = !rest.bad && length + CHECK_BYTES <= (size_t)(rest.end - rest.at);
        if (!whole && is_cut_here(trace, &rest))
            return 0;

        /* Nothing may follow the end record. */
        struct cursor body = {.at = rest.at, .end = whole ? rest.at + length : rest.at};
        body.bad = !whole || !trace->cut || !passes_check(&body);
        if (!body.bad && index_record(trace, &body))
            return -1;
        if (body.bad)
            return fail("'%s' is damaged at byte %zu", trace->bytes.path, offset);

        rest.at = body.end + CHECK_BYTES;
    }
    return 0;
}

static uint64_t name_key(const struct dataset *dataset, const char *name)
{
    return mix64(hash_text(hash_text(0, dataset->file), name));
}

/* A table's own flag is missing in format 1, and where its file could not be asked. */
static int mark_indexed_tables(struct trace *trace)
{
    struct map tables = {0};

    for (size_t i = 0; i < trace->count; i++) {
        ARENA_SCOPE;
        const struct dataset *array = &trace->recordings[i].dataset;
        const char *table_name = pytables_indexed_table(array->name);
        if (table_name)
            (void)set_add(&tables, name_key(array, table_name));
    }

    for (size_t i = 0; i < trace->count && tables.count > 0; i++) {
        struct dataset *dataset = &trace->recordings[i].dataset;
        dataset->has_index |= set_has(&tables, name_key(dataset, dataset->name));
    }

    map_free(&tables);
    return error_status() ? -1 : 0;
}

static bool starts_with_magic(const struct trace_bytes *bytes)
{
    return bytes->size > MAGIC_BYTES && memcmp(bytes->start, TRACE_MAGIC, MAGIC_BYTES) == 0;
}

static int index_trace(struct trace *trace)
{
    const struct trace_bytes *bytes = &trace->bytes;
    if (!starts_with_magic(bytes))
        return fail("'%s' is not a trace; h5prof --trace writes one", bytes->path);

    trace->format = bytes->start[MAGIC_BYTES];
    if (trace->format < 1 || trace->format > TRACE_FORMAT)
        return fail("'%s' has trace format %u, but this version reads 1 to %d; upgrade h5gauge",
                    bytes->path, trace->format, TRACE_FORMAT);

    trace->cut = true;
    struct cursor records = {.at = bytes->start + MAGIC_BYTES + 1,
                             .end = bytes->start + bytes->size};
    return index_records(trace, records) ? -1 : mark_indexed_tables(trace);
}

int trace_parse(struct trace *trace, const char *name, const uint8_t *bytes, size_t size)
{
    *trace = (struct trace){.bytes = {.path = name, .start = bytes, .size = size}};

    return index_trace(trace);
}

static int map_file(struct trace *trace, int fd, size_t size)
{
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED)
        return fail_errno("cannot read '%s'", trace->bytes.path);

    trace->bytes.start = start;
    trace->bytes.size = size;
    trace->ownership = BYTES_MAPPED;
    return 0;
}

/* It stops early at what is no trace. */
static int read_pipe(struct trace *trace, int fd)
{
    struct trace_bytes *bytes = &trace->bytes;
    size_t capacity = 0;
    trace->ownership = BYTES_ALLOCATED;

    while (bytes->size <= MAGIC_BYTES || starts_with_magic(bytes)) {
        if (bytes->size > MAX_PIPED_BYTES)
            return fail("'%s' is a pipe with over 4 GiB; save it in a file first", bytes->path);
        if (memory_reserve(&bytes->start, &capacity, bytes->size + PIPE_STEP_BYTES, 1))
            return -1;

        uint8_t *end = (uint8_t *)bytes->start + bytes->size;
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, end, PIPE_STEP_BYTES));
        if (got <= 0)
            return got < 0 ? fail_errno("cannot read '%s'", bytes->path) : 0;
        bytes->size += (size_t)got;
    }
    return 0;
}

static int load_bytes(struct trace *trace, int fd)
{
    struct stat status;
    if (fstat(fd, &status))
        return fail_errno("cannot read '%s'", trace->bytes.path);

    if (S_ISFIFO(status.st_mode))
        return read_pipe(trace, fd);
    if (S_ISREG(status.st_mode) && status.st_size > 0)
        return map_file(trace, fd, (size_t)status.st_size);
    return 0;
}

int trace_open(struct trace *trace, const char *path, const struct trace_part *part)
{
    *trace = (struct trace){.bytes.path = path, .part = part};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno("cannot open '%s'", path);

    int result = load_bytes(trace, fd);
    if (close(fd))
        return fail_errno("cannot read '%s'", path);
    return result ? -1 : index_trace(trace);
}

static int by_number(const void *key, const void *item)
{
    uint64_t wanted = *(const uint64_t *)key;
    uint64_t number = ((const struct recording *)item)->number;

    return (wanted > number) - (wanted < number);
}

struct recording *trace_find(const struct trace *trace, uint64_t number)
{
    if (number < trace->count && trace->recordings[number].number == number)
        return &trace->recordings[number];
    if (trace->count == 0)
        return NULL;
    return bsearch(&number, trace->recordings, trace->count, sizeof *trace->recordings, by_number);
}

void trace_close(struct trace *trace)
{
    for (size_t i = 0; i < trace->count; i++)
        recording_free(&trace->recordings[i]);
    free(trace->recordings);
    free(trace->bytes.decoded.list);
    arena_free(&trace->arena);

    void *start = (void *)trace->bytes.start;
    if (trace->ownership == BYTES_ALLOCATED)
        free(start);
    if (trace->ownership == BYTES_MAPPED && munmap(start, trace->bytes.size))
        (void)fail_errno("cannot unmap '%s'", trace->bytes.path);
    *trace = (struct trace){0};
}
