/* A recording decodes its records as they are asked for, so memory follows their number and not
 * their size. trace.c has checked them. */
#include "access/recording.h"

#include "base/memory.h"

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

/* The parent's records come next, from its open of the dataset to the fork. */
static int begin_inheritance(struct recording *recording, struct cursor *fields)
{
    if (!recording->parent_walk)
        recording->parent_walk = memory_new(1, sizeof *recording->parent_walk);

    struct record_walk *walk = recording->parent_walk;
    if (!walk)
        return -1;

    start_walk(recording, walk);
    for (uint64_t earlier = take_number(fields, recording->records); earlier > 0; earlier--)
        walk->offset += take_number(&walk->gaps, MAX_SIZE);

    recording->parent_records_left = take_number(fields, recording->records);
    trace_take_extent(fields, &recording->walk.extent);
    return 0;
}

/* These two give 1 with the access decoded, 0 if the record yields none, or -1. */
static int take_inherited(struct recording *recording)
{
    struct access *access = &recording->bytes->decoded.access;
    struct cursor fields;
    unsigned type = step(recording->bytes, recording->parent_walk, &fields);

    recording->parent_records_left--;
    if (type != OP_RESIZE && !operation_transfers((enum operation)type))
        return 0;

    /* The parent stores what it wrote. The child only has those chunks at hand. */
    enum operation operation = type == OP_WRITE ? OP_READ : (enum operation)type;
    recording->parent_walk->extent = recording->dataset.layout.shape;
    access->inherited = true;
    access->by_others = true;
    return decode(recording->bytes, recording->parent_walk, operation, &fields) ? -1 : 1;
}

static bool is_mended_away(struct recording *recording, unsigned type)
{
    if (type == OP_CLOSE)
        return recording->skips_closes;
    if (type != OP_FLUSH || recording->flush_interval == 0)
        return false;

    recording->flushes_passed++;
    return recording->flushes_passed % recording->flush_interval != 0;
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
    free(recording->parent_walk);
    map_free(&recording->holes);
    map_free(&recording->writers);
}
