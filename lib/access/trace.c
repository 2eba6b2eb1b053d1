/* A trace is checked and indexed once, when it is opened. A recording then decodes its own records
 * as they are asked for, so memory follows their number, not their size. */
#include "access/trace.h"

#include "base/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ACCESS_CHUNKS ((uint64_t)1 << 30)
#define CHECK_BYTES 2
#define END_BODY_BYTES 2 /* its type, and 0 for a dataset's number */

static int rewind_recording(struct source *source)
{
    struct recording *recording = (struct recording *)source;

    recording->next_gap = (struct cursor){0};
    if (recording->gaps)
        recording->next_gap =
            (struct cursor){.at = recording->gaps, .end = recording->gaps + recording->gap_bytes};
    recording->offset = 0;
    recording->extent = recording->dataset.layout.shape;
    return 0;
}

static bool is_skipped(const struct recording *recording, enum operation operation)
{
    if (operation == OP_CLOSE)
        return recording->skips_closes;
    return operation == OP_FLUSH && recording->skips_flushes;
}

static int next_access(struct source *source, const struct access **access)
{
    struct recording *recording = (struct recording *)source;
    struct trace *trace = recording->trace;

    while (recording->next_gap.at != recording->next_gap.end) {
        recording->offset += take_number(&recording->next_gap, MAX_SIZE);
        struct cursor body = {.at = trace->bytes + recording->offset,
                              .end = trace->bytes + trace->size};
        enum operation operation = (enum operation)take_number(&body, OP_RESIZE);
        (void)take_number(&body, MAX_SIZE); /* the dataset's number */

        if (trace_take_access(&body, operation, &recording->extent, &trace->decoded))
            return -1;
        if (body.bad)
            return fail("'%s' changed while it was being read", trace->path);

        *access = &trace->decoded.access;
        if (!is_skipped(recording, operation))
            return 1;
    }
    return 0;
}

/* At most how many chunks a selection touches. */
static uint64_t most_chunks(const struct selection *selection, const struct layout *layout)
{
    if (selection->kind == SELECT_POINTS)
        return min_u64(selection->elements, selection->items);
    if (selection->kind == SELECT_BLOCKS)
        return min_u64(selection->elements,
                       capped_product(selection->items, layout_chunks(layout)));

    uint64_t chunks = 1;
    for (unsigned i = 0; i < layout->chunk.rank; i++) {
        const struct axis *axis = &selection->axis[i];
        uint64_t last = axis->start + (axis->count - 1) * axis->stride + axis->block - 1;
        uint64_t spanned = last / layout->chunk.dim[i] - axis->start / layout->chunk.dim[i] + 1;
        chunks *= min_u64(axis_length(axis), spanned);
    }
    return chunks;
}

static int remember_offset(struct recording *recording, uint64_t offset)
{
    size_t needed = recording->gap_bytes + MAX_NUMBER_BYTES;
    if (memory_reserve(&recording->gaps, &recording->gap_capacity, needed, 1))
        return -1;

    uint8_t *end =
        put_number(recording->gaps + recording->gap_bytes, offset - recording->last_offset);
    recording->gap_bytes = (size_t)(end - recording->gaps);
    recording->last_offset = offset;
    return 0;
}

static void index_resize(struct recording *recording, struct cursor *body)
{
    struct layout *layout = &recording->dataset.layout;

    recording->resizes |= !shape_equal(&layout->shape, &recording->extent);
    for (unsigned i = 0; i < layout->shape.rank; i++)
        layout->shape.dim[i] = max_u64(layout->shape.dim[i], recording->extent.dim[i]);
    if (layout_bytes(layout) > MAX_SIZE)
        body->bad = true;
}

static int index_transfer(struct recording *recording, const struct access *access)
{
    uint64_t chunks = most_chunks(&access->selection, &recording->dataset.layout);
    if (chunks > MAX_ACCESS_CHUNKS)
        return fail("'%s' has an access to over 2^30 chunks, which is the limit",
                    recording->trace->path);

    recording->reads |= access->operation == OP_READ;
    recording->writes |= access->operation == OP_WRITE;
    recording->source.length++;
    recording->visits = min_u64(MAX_SIZE, recording->visits + chunks);
    return 0;
}

static int index_access(struct recording *recording, enum operation operation, uint64_t offset,
                        struct cursor *body)
{
    struct decoded_access *decoded = &recording->trace->decoded;

    if (trace_take_access(body, operation, &recording->extent, decoded))
        return -1;
    if (body->bad)
        return 0;
    if (remember_offset(recording, offset))
        return -1;

    switch (operation) {
    case OP_CLOSE:
        recording->closes++;
        return 0;
    case OP_FLUSH:
        recording->flushes++;
        return 0;
    case OP_RESIZE:
        index_resize(recording, body);
        return 0;
    default:
        return index_transfer(recording, &decoded->access);
    }
}

static int index_dataset(struct trace *trace, struct cursor *body)
{
    if (memory_reserve(&trace->recordings, &trace->capacity, trace->count + 1,
                       sizeof *trace->recordings))
        return -1;

    struct recording *recording = &trace->recordings[trace->count++];
    *recording = (struct recording){
        .source = {.rewind = rewind_recording, .next = next_access},
        .trace = trace,
    };
    if (trace_take_dataset(body, &trace->arena, &recording->dataset, &recording->conditions))
        return -1;

    recording->extent = recording->dataset.layout.shape;
    return 0;
}

static int index_holes(struct recording *recording, struct cursor *body)
{
    while (body->at < body->end && !body->bad)
        if (set_add(&recording->holes, take_number(body, MAX_SIZE)) < 0)
            return -1;
    return 0;
}

/* A record that makes no sense sets the body's `bad`. */
static int index_record(struct trace *trace, struct cursor *body)
{
    uint64_t offset = (uint64_t)(body->at - trace->bytes);
    uint64_t type = take_number(body, RECORD_END);
    uint64_t number = take_number(body, MAX_TRACED_DATASETS - 1);
    if (type == RECORD_END) {
        trace->cut = false;
        return 0;
    }

    /* Datasets come in the order of their numbers, each before its other records. */
    bool in_order = type == RECORD_DATASET ? number == trace->count : number < trace->count;
    if (!in_order || body->bad) {
        body->bad = true;
        return 0;
    }

    if (type == RECORD_DATASET)
        return index_dataset(trace, body);
    if (type == RECORD_HOLES)
        return index_holes(&trace->recordings[number], body);
    return index_access(&trace->recordings[number], (enum operation)type, offset, body);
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
    const uint8_t *end = trace->bytes + trace->size - CHECK_BYTES;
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
        size_t offset = (size_t)(rest.at - trace->bytes);
        size_t length = take_number(&rest, MAX_RECORD_BYTES);
        bool whole = !rest.bad && length + CHECK_BYTES <= (size_t)(rest.end - rest.at);
        if (!whole && is_cut_here(trace, &rest))
            return 0;

        /* Nothing may follow the end record. */
        struct cursor body = {.at = rest.at, .end = whole ? rest.at + length : rest.at};
        body.bad = !whole || !trace->cut || !passes_check(&body);
        if (!body.bad && index_record(trace, &body))
            return -1;
        if (body.bad || body.at != body.end)
            return fail("'%s' is damaged at byte %zu", trace->path, offset);

        rest.at = body.end + CHECK_BYTES;
    }
    return 0;
}

int trace_parse(struct trace *trace, const char *name, const uint8_t *bytes, size_t size)
{
    size_t magic_bytes = strlen(TRACE_MAGIC);
    *trace = (struct trace){.path = name, .bytes = bytes, .size = size, .cut = true};

    if (size <= magic_bytes || memcmp(bytes, TRACE_MAGIC, magic_bytes) != 0)
        return fail("'%s' is not a trace; h5prof --trace writes one", name);
    if (bytes[magic_bytes] != TRACE_FORMAT)
        return fail("'%s' has trace format %d, but this version reads format %d; upgrade h5gauge",
                    name, bytes[magic_bytes], TRACE_FORMAT);

    return index_records(trace,
                         (struct cursor){.at = bytes + magic_bytes + 1, .end = bytes + size});
}

static int map_and_parse(struct trace *trace, int fd, const char *path, uint64_t most_bytes)
{
    struct stat status;
    if (fstat(fd, &status))
        return fail_errno("cannot read '%s'", path);
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return trace_parse(trace, path, NULL, 0);

    size_t size = min_u64((uint64_t)status.st_size, most_bytes);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return fail_errno("cannot read '%s'", path);

    int result = trace_parse(trace, path, bytes, size);
    trace->mapped = true;
    return result;
}

int trace_open(struct trace *trace, const char *path, uint64_t most_bytes)
{
    *trace = (struct trace){0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_errno("cannot open '%s'", path);

    int result = map_and_parse(trace, fd, path, most_bytes);
    return close(fd) ? fail_errno("cannot read '%s'", path) : result;
}

void trace_close(struct trace *trace)
{
    for (size_t i = 0; i < trace->count; i++) {
        free(trace->recordings[i].gaps);
        map_free(&trace->recordings[i].holes);
    }
    free(trace->recordings);
    free(trace->decoded.list);
    arena_free(&trace->arena);

    if (trace->mapped && munmap((void *)trace->bytes, trace->size))
        (void)fail_errno("cannot unmap '%s'", trace->path);
    *trace = (struct trace){0};
}
