/* A field goes through in blocks that stay in a core's cache, and in steps that are each a plain
 * loop: pack, swap, widen to 64 bits, narrow, swap, unpack. Those that it does not need are left
 * out. */
#include "codec/convert.h"

#include "codec/vectors.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define BLOCK_ELEMENTS 1024
#define MOST_NUMBER_BYTES 8

/* X(kind, type, least, most), for those that an int64_t holds. */
#define SMALL_INTEGERS(X)                                                                          \
    X(NUMBER_I8, int8_t, INT8_MIN, INT8_MAX)                                                       \
    X(NUMBER_U8, uint8_t, 0, UINT8_MAX)                                                            \
    X(NUMBER_I16, int16_t, INT16_MIN, INT16_MAX)                                                   \
    X(NUMBER_U16, uint16_t, 0, UINT16_MAX)                                                         \
    X(NUMBER_I32, int32_t, INT32_MIN, INT32_MAX)                                                   \
    X(NUMBER_U32, uint32_t, 0, UINT32_MAX)                                                         \
    X(NUMBER_I64, int64_t, INT64_MIN, INT64_MAX)

/* Over `count` elements from `from` to `to`, neither of which need be aligned. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types */
#define EACH(to_type, from_type, expression)                                                       \
    for (size_t i = 0; i < count; i++) {                                                           \
        from_type value;                                                                           \
        memcpy(&value, from + i * sizeof value, sizeof value);                                     \
        to_type result = (to_type)(expression);                                                    \
        memcpy(to + i * sizeof result, &result, sizeof result);                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define CASE(kind, ...)                                                                            \
    case kind:                                                                                     \
        EACH (__VA_ARGS__)                                                                         \
            break;

#define STEP_PARAMETERS                                                                            \
    (uint8_t *restrict to, const uint8_t *restrict from, size_t count, size_t choice)
#define STEP(name)                                                                                 \
    VECTORISED(name, STEP_PARAMETERS, (to, from, count, choice), name##_by(to, from, count, choice))

typedef void(*step) STEP_PARAMETERS;

static inline int64_t clamped(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* A cast would round the nearest of those that are too large down to the limit. */
static inline double within_float(double value)
{
    return fabs(value) > FLT_MAX ? copysign(INFINITY, value) : value;
}

/* NOLINTBEGIN(*-signed-char-misuse, cert-str34-c, *-cognitive-complexity): tables of loops */
/* clang-format off */
ALWAYS_INLINE void swap_by STEP_PARAMETERS
{
    switch (choice) {
    CASE(2, uint16_t, uint16_t, __builtin_bswap16(value))
    CASE(4, uint32_t, uint32_t, __builtin_bswap32(value))
    default: EACH(uint64_t, uint64_t, __builtin_bswap64(value))
    }
}

#define TO_INTEGER(kind, type, ...) CASE(kind, int64_t, type, value)
ALWAYS_INLINE void to_integer_by STEP_PARAMETERS
{
    switch (choice) {
    SMALL_INTEGERS(TO_INTEGER)
    default: EACH(int64_t, uint64_t, min_u64(value, INT64_MAX))
    }
}

#define FROM_INTEGER(kind, type, least, most) CASE(kind, type, int64_t, clamped(value, least, most))
ALWAYS_INLINE void from_integer_by STEP_PARAMETERS
{
    switch (choice) {
    SMALL_INTEGERS(FROM_INTEGER)
    default: EACH(uint64_t, int64_t, clamped(value, 0, INT64_MAX))
    }
}

#define TO_DOUBLE(kind, type, ...) CASE(kind, double, type, value)
ALWAYS_INLINE void to_double_by STEP_PARAMETERS
{
    switch (choice) {
    SMALL_INTEGERS(TO_DOUBLE)
    CASE(NUMBER_U64, double, uint64_t, value)
    default: EACH(double, float, value)
    }
}

ALWAYS_INLINE void from_double_by STEP_PARAMETERS
{
    (void)choice;
    EACH(float, double, within_float(value))
}

STEP(swap)
STEP(to_integer)
STEP(from_integer)
STEP(to_double)
STEP(from_double)

/* clang-format on */
/* NOLINTEND(*-signed-char-misuse, cert-str34-c, *-cognitive-complexity) */

/* By way of a double, a long integer would be rounded twice. */
bool field_is_convertible(const struct converted_field *field)
{
    enum number_kind to = field->to.kind, from = field->from.kind;
    if (to == NO_NUMBER || from == NO_NUMBER)
        return false;
    if (number_is_real(from))
        return number_is_real(to);
    return to != NUMBER_F32 || field->from.bytes < sizeof(int64_t);
}

struct route {
    struct {
        step run;
        size_t choice;
    } steps[4];

    size_t count;
};

static void add_step(struct route *route, bool is_needed, step run, size_t choice)
{
    if (!is_needed)
        return;

    route->steps[route->count].run = run;
    route->steps[route->count++].choice = choice;
}

static struct route route_of(const struct field_form *to, const struct field_form *from)
{
    struct route route = {0};
    if (to->kind == from->kind) {
        add_step(&route, to->is_swapped != from->is_swapped, swap, to->bytes);
        return route;
    }

    bool is_real = number_is_real(to->kind);
    enum number_kind wide = is_real ? NUMBER_F64 : NUMBER_I64;
    add_step(&route, from->is_swapped, swap, from->bytes);
    add_step(&route, from->kind != wide, is_real ? to_double : to_integer, from->kind);
    add_step(&route, to->kind != wide, is_real ? from_double : from_integer, to->kind);
    add_step(&route, to->is_swapped, swap, to->bytes);
    return route;
}

/* Evenly spaced elements on both sides. */
struct row {
    uint8_t *to;
    const uint8_t *from;
    size_t to_step, from_step, count;
};

static void convert_field(const struct converted_field *field, struct row row)
{
    uint8_t blocks[2][BLOCK_ELEMENTS * MOST_NUMBER_BYTES];
    struct route route = route_of(&field->to, &field->from);
    uint8_t *to = row.to + field->to.offset;
    const uint8_t *from = row.from + field->from.offset;
    if (route.count == 0) {
        row_copy(to, row.to_step, from, row.from_step, row.count, field->to.bytes);
        return;
    }

    if (row.from_step != field->from.bytes) {
        row_copy(blocks[1], field->from.bytes, from, row.from_step, row.count, field->from.bytes);
        from = blocks[1];
    }
    for (size_t i = 0; i < route.count; i++) {
        bool is_in_place = i + 1 == route.count && row.to_step == field->to.bytes;
        uint8_t *out = is_in_place ? to : blocks[i % 2];
        route.steps[i].run(out, from, row.count, route.steps[i].choice);
        from = out;
    }
    if (from != to)
        row_copy(to, row.to_step, from, field->to.bytes, row.count, field->to.bytes);
}

static void convert_row(const struct conversion *conversion, struct row row)
{
    for (size_t left = row.count; left > 0; left -= row.count) {
        row.count = min_u64(left, BLOCK_ELEMENTS);
        for (size_t i = 0; i < conversion->field_count; i++)
            convert_field(&conversion->fields[i], row);

        if (left > row.count) {
            row.to += row.count * row.to_step;
            row.from += row.count * row.from_step;
        }
    }
}

/* Takes into the row as many of the last axes as continue it, and gives how many are left. */
static unsigned longest_row(const struct strides *to_strides, const struct strides *from_strides,
                            const struct shape *size, struct row *row)
{
    for (unsigned axis = size->rank; axis-- > 0;) {
        if (size->dim[axis] == 1)
            continue;

        if (row->count == 1) {
            row->to_step = to_strides->bytes[axis];
            row->from_step = from_strides->bytes[axis];
        } else if (to_strides->bytes[axis] != row->count * row->to_step ||
                   from_strides->bytes[axis] != row->count * row->from_step) {
            return axis + 1;
        }
        row->count *= size->dim[axis];
    }
    return 0;
}

void box_convert(uint8_t *to, const struct strides *to_strides, const uint8_t *from,
                 const struct strides *from_strides, const struct shape *size,
                 const struct conversion *conversion)
{
    struct row row = {.count = 1};
    struct shape rows;
    uint64_t at[MAX_RANK];

    rows.rank = longest_row(to_strides, from_strides, size, &row);
    for (unsigned i = 0; i < rows.rank; i++) {
        rows.dim[i] = size->dim[i];
        at[i] = 0;
    }

    do {
        row.to = to;
        row.from = from;
        for (unsigned i = 0; i < rows.rank; i++) {
            row.to += at[i] * to_strides->bytes[i];
            row.from += at[i] * from_strides->bytes[i];
        }
        convert_row(conversion, row);
    } while (shape_step(&rows, at));
}
