#include "codec/box.h"

#include <string.h>

#define VECTOR_BYTES 16
#define MOST_INLINED_BYTES 256 /* of a run; for a longer one, the call to memcpy pays */

struct axis {
    size_t count;
    size_t to_step, from_step;
};

/* A box as stretches of bytes that have no gap on either side of a copy. */
struct runs {
    size_t bytes;
    struct axis axes[MAX_RANK]; /* fastest first, without those that a run takes in */
    size_t axis_count;
};

struct strides strides_of(const struct shape *shape, size_t element_bytes)
{
    struct strides strides = {{element_bytes}, element_bytes};

    for (unsigned i = shape->rank; i-- > 0;) {
        strides.bytes[i] = element_bytes;
        element_bytes *= shape->dim[i];
    }
    return strides;
}

/* Each run is copied in pieces of a constant size, of which the last may overlap the one before. */
ALWAYS_INLINE void copy_in_pieces(uint8_t *restrict to, const uint8_t *restrict from,
                                  struct axis axis, size_t run_bytes, size_t piece_bytes)
{
    size_t last = run_bytes - piece_bytes;

    for (size_t i = 0; i < axis.count; i++, to += axis.to_step, from += axis.from_step) {
        for (size_t at = 0; at < last; at += piece_bytes)
            memcpy(to + at, from + at, piece_bytes);
        memcpy(to + last, from + last, piece_bytes);
    }
}

static void copy_runs(uint8_t *to, const uint8_t *from, struct axis axis, size_t run_bytes)
{
    if (run_bytes > MOST_INLINED_BYTES)
        copy_in_pieces(to, from, axis, run_bytes, run_bytes);
    else if (run_bytes >= VECTOR_BYTES)
        copy_in_pieces(to, from, axis, run_bytes, VECTOR_BYTES);
    else if (run_bytes == sizeof(uint64_t))
        copy_in_pieces(to, from, axis, sizeof(uint64_t), sizeof(uint64_t));
    else if (run_bytes == sizeof(uint32_t))
        copy_in_pieces(to, from, axis, sizeof(uint32_t), sizeof(uint32_t));
    else if (run_bytes >= sizeof(uint64_t))
        copy_in_pieces(to, from, axis, run_bytes, sizeof(uint64_t));
    else if (run_bytes >= sizeof(uint32_t))
        copy_in_pieces(to, from, axis, run_bytes, sizeof(uint32_t));
    else if (run_bytes >= sizeof(uint16_t))
        copy_in_pieces(to, from, axis, run_bytes, sizeof(uint16_t));
    else
        copy_in_pieces(to, from, axis, 1, 1);
}

void row_copy(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step, size_t count,
              size_t element_bytes)
{
    copy_runs(to, from, (struct axis){count, to_step, from_step}, element_bytes);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static void copy_axes(uint8_t *to, const uint8_t *from, const struct axis *axes, size_t count,
                      size_t run_bytes)
{
    struct axis slowest = axes[count - 1];
    if (count == 1) {
        copy_runs(to, from, slowest, run_bytes);
        return;
    }

    for (size_t i = 0; i < slowest.count; i++)
        copy_axes(to + i * slowest.to_step, from + i * slowest.from_step, axes, count - 1,
                  run_bytes);
}

static void find_runs(const struct strides *to_strides, const struct strides *from_strides,
                      const struct shape *size, struct runs *runs)
{
    runs->axis_count = 0;
    runs->bytes = to_strides->element_bytes;

    for (unsigned i = size->rank; i-- > 0;) {
        struct axis axis = {size->dim[i], to_strides->bytes[i], from_strides->bytes[i]};

        if (runs->axis_count == 0 && axis.to_step == runs->bytes && axis.from_step == runs->bytes)
            runs->bytes *= axis.count;
        else if (axis.count > 1)
            runs->axes[runs->axis_count++] = axis;
    }
}

void box_copy(uint8_t *to, const struct strides *to_strides, const uint8_t *from,
              const struct strides *from_strides, const struct shape *size)
{
    struct runs runs;
    find_runs(to_strides, from_strides, size, &runs);

    if (runs.axis_count == 0)
        memcpy(to, from, runs.bytes);
    else
        copy_axes(to, from, runs.axes, runs.axis_count, runs.bytes);
}

size_t box_run_bytes(const struct strides *to_strides, const struct strides *from_strides,
                     const struct shape *size)
{
    struct runs runs;

    find_runs(to_strides, from_strides, size, &runs);
    return runs.bytes;
}

void elements_fill(uint8_t *elements, size_t bytes, const void *value, size_t element_bytes)
{
    if (!value) {
        memset(elements, 0, bytes);
        return;
    }

    memcpy(elements, value, min_u64(bytes, element_bytes));
    for (size_t done = element_bytes; done < bytes; done *= 2)
        memcpy(elements + done, elements, min_u64(done, bytes - done));
}

void box_fill(uint8_t *to, const struct strides *to_strides, const struct shape *size,
              const void *value, size_t element_bytes)
{
    struct strides dense = strides_of(size, element_bytes);
    struct runs runs;
    find_runs(to_strides, &dense, size, &runs);
    elements_fill(to, runs.bytes, value, element_bytes);

    /* Along each axis, what is filled so far is copied from the first place to all the others. */
    for (size_t i = 0; i < runs.axis_count; i++) {
        struct axis *axis = &runs.axes[i];
        size_t count = axis->count;

        *axis = (struct axis){.count = count - 1, .to_step = axis->to_step};
        copy_axes(to + axis->to_step, to, runs.axes, i + 1, runs.bytes);
        *axis = (struct axis){count, axis->to_step, axis->to_step};
    }
}
