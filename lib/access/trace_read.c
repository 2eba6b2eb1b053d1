#include "access/trace.h"

#include "access/visit.h"
#include "base/memory.h"
#include "base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ACCESS_CHUNKS ((uint64_t)1 << 30)

static const char *take_text(struct cursor *body)
{
    size_t length = take_number(body, MAX_TRACED_TEXT);
    body->bad |= length > (size_t)(body->end - body->at);
    if (body->bad)
        return "";
    body->at += length;
    return text_format("%.*s", (int)length, (const char *)body->at - length);
}

static void take_dims(struct cursor *body, struct shape *shape)
{
    for (unsigned i = 0; i < shape->rank; i++)
        shape->dim[i] = take_number(body, MAX_SIZE);
}

static void take_dataset(struct cursor *body, struct traced *dataset)
{
    struct layout *layout = &dataset->layout;
    const char **texts[] = {&dataset->file, &dataset->path, &dataset->name, &dataset->type,
                            &dataset->filter};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = take_text(body);
    dataset->hdf5_major = (unsigned)take_number(body, 1000);
    dataset->flags = (unsigned)take_number(body, UINT32_MAX);
    layout->element_bytes = take_number(body, UINT32_MAX);
    dataset->cache.bytes = take_number(body, MAX_SIZE);
    dataset->cache.slots = take_number(body, MAX_SLOTS);
    dataset->cache.w0 = (double)take_number(body, MILLION) / MILLION;
    dataset->share = (double)take_number(body, (uint64_t)MILLION * MILLION) / MILLION;
    layout->shape.rank = (unsigned)take_number(body, MAX_RANK);
    layout->chunk.rank = (unsigned)take_number(body, MAX_RANK);
    take_dims(body, &layout->shape);
    take_dims(body, &layout->chunk);
    layout->filtered = dataset->flags & DATASET_FILTERED;
    layout->raw_edges = dataset->flags & DATASET_RAW_EDGES;
    layout->fills = dataset->flags & DATASET_FILLS;
    body->bad |= !layout_chunk_bytes(layout) || layout_chunk_bytes(layout) > MAX_SIZE ||
                 layout_bytes(layout) > MAX_SIZE ||
                 (layout->chunk.rank && layout->chunk.rank != layout->shape.rank);
}

static void take_regular(struct cursor *body, const struct shape *extent,
                         struct selection *selection)
{
    selection->elements = 1;
    for (unsigned i = 0; i < extent->rank; i++) {
        struct axis *axis = &selection->axis[i];
        axis->start = take_number(body, MAX_SIZE);
        uint64_t block = take_number(body, 2 * MAX_SIZE);
        axis->block = block >> 1;
        axis->count = block & 1 ? take_number(body, MAX_SIZE) : 1;
        axis->stride = block & 1 ? take_number(body, MAX_SIZE) : 1;
        uint64_t span = capped_product(axis->count - 1, axis->stride);
        body->bad |= !axis->block ||
                     (block & 1 && (axis->count < 2 || axis->stride <= axis->block)) ||
                     span > MAX_SIZE || axis->start + span + axis->block > extent->dim[i];
        selection->elements =
            capped_product(selection->elements, capped_product(axis->count, axis->block));
    }
}

static int take_listed(struct trace *trace, struct cursor *body, const struct shape *extent,
                       struct selection *selection)
{
    size_t rank = extent->rank, width = selection->kind == SELECT_BLOCKS ? 2 * rank : rank;
    selection->items = take_number(
        body, rank ? min_u64(MAX_LISTED_NUMBERS, (uint64_t)(body->end - body->at)) / width : 0);
    if (memory_reserve(&trace->list, &trace->list_capacity, selection->items * width,
                       sizeof *trace->list))
        return -1;
    selection->list = trace->list;
    selection->elements = 0;
    for (size_t item = 0; item < selection->items; item++) {
        uint64_t *first = trace->list + item * width, *last = first + width - rank, elements = 1;
        for (size_t i = 0; i < width; i++)
            first[i] = take_number(body, MAX_SIZE);
        for (size_t i = 0; i < rank; i++) {
            body->bad |= first[i] > last[i] || last[i] >= extent->dim[i];
            elements *= last[i] - first[i] + 1;
        }
        selection->elements += elements;
        body->bad |= selection->elements > MAX_SIZE;
    }
    body->bad |=
        !selection->items || (width > rank && selection->elements > shape_elements(extent));
    return 0;
}

/* Decodes into the trace's access, within the recording's present extent. */
static int take_access(struct recording *recording, enum operation operation, struct cursor *body)
{
    struct access *access = &recording->trace->access;
    struct selection *selection = &access->selection;
    access->operation = operation;
    if (operation == OP_RESIZE) {
        take_dims(body, &recording->extent);
        selection_box(selection, NULL, &recording->extent);
    }
    if (operation > OP_WRITE)
        return 0;
    uint64_t how = take_number(body, (uint64_t)UINT32_MAX << 3);
    selection->kind = (enum selection_kind)(how & 3);
    selection->rank = recording->extent.rank;
    access->scattered = how & 4;
    access->memory_element_bytes = how >> 3;
    body->bad |= selection->kind > SELECT_POINTS;
    if (selection->kind != SELECT_REGULAR)
        return take_listed(recording->trace, body, &recording->extent, selection);
    take_regular(body, &recording->extent, selection);
    return 0;
}

static int rewind_recording(struct source *source)
{
    struct recording *recording = (struct recording *)source;
    recording->next = (struct cursor){
        recording->gaps, recording->gaps ? recording->gaps + recording->gap_bytes : NULL, false};
    recording->offset = 0;
    recording->extent = recording->dataset.layout.shape;
    return 0;
}

static int next_access(struct source *source, const struct access **access)
{
    struct recording *recording = (struct recording *)source;
    const struct trace *trace = recording->trace;
    while (recording->next.at != recording->next.end) {
        recording->offset += take_number(&recording->next, MAX_SIZE);
        struct cursor body = {trace->bytes + recording->offset, trace->bytes + trace->size, false};
        enum operation operation = (enum operation)take_number(&body, OP_RESIZE);
        (void)take_number(&body, MAX_SIZE);
        if (take_access(recording, operation, &body))
            return -1;
        if (body.bad)
            return fail("'%s' changed while it was being read", trace->path);
        *access = &trace->access;
        if (!(operation == OP_CLOSE && recording->stays_open) &&
            !(operation == OP_FLUSH && recording->unflushed))
            return 1;
    }
    return 0;
}

/* At most how many chunks a selection touches. */
static uint64_t most_chunks(const struct selection *selection, const struct layout *layout)
{
    uint64_t chunks = 1;
    if (selection->kind != SELECT_REGULAR)
        return min_u64(selection->elements,
                       selection->kind == SELECT_POINTS
                           ? selection->items
                           : capped_product(selection->items, layout_chunks(layout)));
    for (unsigned i = 0; i < layout->chunk.rank; i++) {
        const struct axis *axis = &selection->axis[i];
        uint64_t chunk = layout->chunk.dim[i],
                 last = axis->start + (axis->count - 1) * axis->stride + axis->block - 1;
        chunks *= min_u64(axis->count * axis->block, last / chunk - axis->start / chunk + 1);
    }
    return chunks;
}

static int index_access(struct recording *recording, enum operation operation, uint64_t offset,
                        struct cursor *body)
{
    struct layout *layout = &recording->dataset.layout;
    if (take_access(recording, operation, body) ||
        memory_reserve(&recording->gaps, &recording->gap_capacity,
                       recording->gap_bytes + MAX_NUMBER_BYTES, 1))
        return -1;
    recording->gap_bytes =
        (size_t)(put_number(recording->gaps + recording->gap_bytes, offset - recording->last) -
                 recording->gaps);
    recording->last = offset;
    recording->reads |= operation == OP_READ;
    recording->writes |= operation == OP_WRITE;
    recording->closes += operation == OP_CLOSE;
    recording->flushes += operation == OP_FLUSH;
    if (operation == OP_RESIZE) {
        recording->resizes |= !shape_equal(&layout->shape, &recording->extent);
        for (unsigned i = 0; i < layout->shape.rank; i++)
            layout->shape.dim[i] = max_u64(layout->shape.dim[i], recording->extent.dim[i]);
        body->bad |= layout_bytes(layout) > MAX_SIZE;
    }
    if (operation > OP_WRITE || body->bad)
        return 0;
    uint64_t chunks = most_chunks(&recording->trace->access.selection, layout);
    recording->source.length++;
    recording->visits = min_u64(MAX_SIZE, recording->visits + chunks);
    return chunks > MAX_ACCESS_CHUNKS
               ? fail("'%s' has an access to over 2^30 chunks, which is the limit",
                      recording->trace->path)
               : 0;
}

static int index_record(struct trace *trace, struct cursor *body)
{
    uint64_t offset = (uint64_t)(body->at - trace->bytes), type = take_number(body, RECORD_END),
             number = take_number(body, MAX_TRACED_DATASETS - 1);
    if (type == RECORD_END) {
        trace->cut = false;
        return 0;
    }
    body->bad |= type == RECORD_DATASET ? number != trace->count : number >= trace->count;
    if (body->bad)
        return 0;
    if (type == RECORD_DATASET &&
        memory_reserve(&trace->recordings, &trace->capacity, number + 1, sizeof *trace->recordings))
        return -1;
    struct recording *recording = &trace->recordings[number];
    if (type <= OP_RESIZE)
        return index_access(recording, (enum operation)type, offset, body);
    if (type == RECORD_DATASET) {
        *recording = (struct recording){.source = {.rewind = rewind_recording, .next = next_access},
                                        .trace = trace};
        trace->count++;
        take_dataset(body, &recording->dataset);
        recording->extent = recording->dataset.layout.shape;
    }
    while (type == RECORD_HOLES && body->at < body->end && !body->bad)
        if (set_add(&recording->holes, take_number(body, MAX_SIZE)) < 0)
            return -1;
    return 0;
}

static bool is_sound(const struct cursor *body)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    return body != NULL; /* or no mutation would get past */
#else
    return record_check(1, body->at, (size_t)(body->end - body->at)) ==
           (body->end[0] | body->end[1] << 8);
#endif
}

/* A length that runs past the end means a cut, unless the end mark is there all the same. */
static bool has_end_mark(const struct trace *trace)
{
    const uint8_t *last = trace->bytes + trace->size - 5;
    return last[0] == 2 && last[1] == RECORD_END && !last[2] &&
           is_sound(&(struct cursor){last + 1, last + 3, false});
}

int trace_parse(struct trace *trace, const char *name, const uint8_t *bytes, size_t size)
{
    size_t magic = strlen(TRACE_MAGIC);
    *trace = (struct trace){.path = name, .bytes = bytes, .size = size, .cut = true};
    if (size <= magic || memcmp(bytes, TRACE_MAGIC, magic) != 0)
        return fail("'%s' is not a trace; h5prof --trace writes one", name);
    if (bytes[magic] != TRACE_FORMAT)
        return fail("'%s' has trace format %d, but this version reads format %d; upgrade h5gauge",
                    name, bytes[magic], TRACE_FORMAT);
    for (struct cursor file = {bytes + magic + 1, bytes + size, false}; file.at < file.end;) {
        size_t offset = (size_t)(file.at - bytes), length = take_number(&file, MAX_RECORD_BYTES);
        bool whole = !file.bad && length + 2 <= (size_t)(file.end - file.at),
             after_end = !trace->cut;
        if (!whole && !after_end && (!file.bad || file.at == file.end) && !has_end_mark(trace))
            return 0;
        struct cursor body = {file.at, file.at + (whole ? length : 0), false};
        body.bad = !whole || after_end || !is_sound(&body);
        if (!body.bad && index_record(trace, &body))
            return -1;
        if (body.bad || body.at != body.end)
            return fail("'%s' is damaged at byte %zu", name, offset);
        file.at = body.end + 2;
    }
    return 0;
}

int trace_open(struct trace *trace, const char *path, uint64_t most_bytes)
{
    struct stat status;
    *trace = (struct trace){0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_errno("cannot open '%s'", path);
    void *bytes = fstat(fd, &status) ? MAP_FAILED
                  : S_ISREG(status.st_mode) && status.st_size
                      ? mmap(NULL, min_u64((uint64_t)status.st_size, most_bytes), PROT_READ,
                             MAP_PRIVATE, fd, 0)
                      : NULL;
    int result = bytes == MAP_FAILED
                     ? fail_errno("cannot read '%s'", path)
                     : trace_parse(trace, path, bytes,
                                   bytes ? min_u64((uint64_t)status.st_size, most_bytes) : 0);
    trace->mapped = bytes && bytes != MAP_FAILED;
    return close(fd) ? fail_errno("cannot read '%s'", path) : result;
}

void trace_close(struct trace *trace)
{
    for (size_t i = 0; i < trace->count; i++) {
        free(trace->recordings[i].gaps);
        map_free(&trace->recordings[i].holes);
    }
    free(trace->recordings);
    free(trace->list);
    if (trace->mapped && munmap((void *)trace->bytes, trace->size))
        (void)fail_errno("cannot unmap '%s'", trace->path);
    *trace = (struct trace){0};
}

int recording_has_chunk(void *recording, const uint64_t *at, uint64_t *bytes)
{
    const struct recording *self = recording;
    struct shape grid = layout_grid(&self->dataset.layout);
    *bytes = !set_has(&self->holes, grid_number(&grid, at));
    return 0;
}
