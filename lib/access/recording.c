/* A recording decodes its records as they are asked for, so memory follows their number and not
 * their size. trace.c has checked them. */
#include "access/recording.h"

#include "base/memory.h"

/* Together, a recording's processes inherit at most so many times its records; but each may have
 * this many. */
#define MOST_INHERITED_PASSES 4
#define LEAST_INHERITED_RECORDS 1024

struct parent_walks {
    struct record_walk walk;

    /* Where the latest inheritance began. The next seldom begins earlier. */
    struct record_walk start;
    uint64_t records_before_start;
};

static void start_walk(const struct recording *recording, struct record_walk *walk)
{
    walk->gaps = (struct cursor){0};
    if (recording->gaps)
        walk->gaps =
            (struct cursor){.at = recording->gaps, .end = recording->gaps + recording->gap_bytes};
    walk->offset = 0;
    walk->extent = recording->dataset.layout.shape;
}

static int rewind_recording(struct source *source)
{
    struct recording *recording = (struct recording *)source;

    start_walk(recording, &recording->walk);
    recording->process = 0;
    recording->closes_passed = 0;
    recording->flushes_passed = 0;
    recording->parent_records_left = 0;
    return 0;
}

/* Steps to the next record, and gives its type and its fields. */
static unsigned step(const struct trace_bytes *bytes, struct record_walk *walk,
                     struct cursor *fields)
{
    walk->offset += take_number(&walk->gaps, MAX_SIZE);
    *fields = (struct cursor){.at = bytes->start + walk->offset, .end = bytes->start + bytes->size};

    unsigned type = (unsigned)take_number(fields, RECORD_INHERIT);
    (void)take_number(fields, MAX_SIZE); /* the dataset's number */
    return type;
}

static int decode(struct trace_bytes *bytes, struct record_walk *walk, enum operation operation,
                  struct cursor *fields)
{
    if (trace_take_access(fields, operation, &walk->extent, &bytes->decoded))
        return -1;
    return fields->bad ? fail("'%s' changed while it was being read", bytes->path) : 0;
}

/* A resize cannot be left out. */
static uint64_t most_inherited_records(const struct recording *recording)
{
    if (recording->resizes || recording->inheritances == 0)
        return recording->records;
    return max_u64(LEAST_INHERITED_RECORDS,
                   MOST_INHERITED_PASSES * recording->records / recording->inheritances);
}

bool recording_shortens_inheritance(const struct recording *recording)
{
    return recording->longest_inheritance > most_inherited_records(recording);
}

static void seek_parent(const struct recording *recording, uint64_t first)
{
    struct parent_walks *parent = recording->parent;

    if (parent->records_before_start == 0 || parent->records_before_start > first) {
        start_walk(recording, &parent->start);
        parent->records_before_start = 0;
    }
    for (; parent->records_before_start < first; parent->records_before_start++)
        parent->start.offset += take_number(&parent->start.gaps, MAX_SIZE);
    parent->walk = parent->start;
}

/* The parent's records come next, from its open of the dataset to the fork. */
static int begin_inheritance(struct recording *recording, struct cursor *fields)
{
    if (!recording->parent)
        recording->parent = memory_new(1, sizeof *recording->parent);
    if (!recording->parent)
        return -1;

    uint64_t first = take_number(fields, recording->records);
    uint64_t count = take_number(fields, recording->records - first);
    recording->parent_records_left = min_u64(count, most_inherited_records(recording));
    seek_parent(recording, first + count - recording->parent_records_left);

    trace_take_extent(fields, &recording->walk.extent);
    return 0;
}

/* These two give 1 with the access decoded, 0 if the record yields none, or -1. */
static int take_inherited(struct recording *recording)
{
    struct access *access = &recording->bytes->decoded.access;
    struct cursor fields;
    unsigned type = step(recording->bytes, &recording->parent->walk, &fields);

    recording->parent_records_left--;
    if (type != OP_RESIZE && !operation_transfers((enum operation)type))
        return 0;

    /* The parent stores what it wrote. The child only has those chunks at hand. */
    enum operation operation = type == OP_WRITE ? OP_READ : (enum operation)type;
    recording->parent->walk.extent = recording->dataset.layout.shape;
    access->inherited = true;
    access->by_others = true;
    return decode(recording->bytes, &recording->parent->walk, operation, &fields) ? -1 : 1;
}

static bool is_mended_away(struct recording *recording, unsigned type)
{
    if (type == OP_CLOSE && recording->close_interval > 0)
        return ++recording->closes_passed % recording->close_interval != 0;
    if (type == OP_FLUSH && recording->flush_interval > 0)
        return ++recording->flushes_passed % recording->flush_interval != 0;
    return false;
}

static int take_own(struct recording *recording)
{
    struct access *access = &recording->bytes->decoded.access;
    struct cursor fields;
    unsigned type = step(recording->bytes, &recording->walk, &fields);

    if (type == RECORD_INHERIT)
        return begin_inheritance(recording, &fields);
    if (is_mended_away(recording, type))
        return 0;

    if (type == RECORD_EXIT) {
        recording->process++;
        type = OP_CLOSE;
    }

    access->inherited = false;
    access->by_others = type == OP_RESIZE && !set_has(&recording->writers, recording->process);
    return decode(recording->bytes, &recording->walk, (enum operation)type, &fields) ? -1 : 1;
}

static int next_access(struct source *source, const struct access **access)
{
    struct recording *recording = (struct recording *)source;
    const struct cursor *gaps = &recording->walk.gaps;
    int found = 0;

    while (found == 0 && gaps->at != gaps->end)
        found = recording->parent_records_left ? take_inherited(recording) : take_own(recording);

    *access = &recording->bytes->decoded.access;
    return found;
}

void recording_init(struct recording *recording, struct trace_bytes *bytes, uint64_t number)
{
    *recording = (struct recording){
        .source = {.rewind = rewind_recording, .next = next_access},
        .number = number,
        .bytes = bytes,
    };
}

int recording_add_record(struct recording *recording, uint64_t offset)
{
    size_t needed = recording->gap_bytes + MAX_NUMBER_BYTES;
    if (memory_reserve(&recording->gaps, &recording->gap_capacity, needed, 1))
        return -1;

    uint8_t *end =
        put_number(recording->gaps + recording->gap_bytes, offset - recording->walk.offset);
    recording->gap_bytes = (size_t)(end - recording->gaps);
    recording->walk.offset = offset;
    recording->records++;
    return 0;
}

void recording_free(struct recording *recording)
{
    free(recording->gaps);
    free(recording->parent);
    map_free(&recording->holes);
    map_free(&recording->writers);
}
