/* Numbers whose sampled values all fit a narrower type, and what that would save. */
#include "shrink/internal.h"

#include "base/paths.h"
#include "codec/convert.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define GLANCE_BYTES (64 * KIB) /* which is enough to rule out most */
#define DRAWS_PER_GROUP 16
#define MOST_GROUPS_TRIED 32
#define VALUES_PER_STEP 512

/* The first of a size that holds the values is taken. */
static const struct number_type {
    const char *name;
    enum number_kind kind;
    double least, most; /* of whole numbers */
} number_types[] = {
    {"u8", NUMBER_U8, 0, UINT8_MAX},    {"i8", NUMBER_I8, INT8_MIN, INT8_MAX},
    {"u16", NUMBER_U16, 0, UINT16_MAX}, {"i16", NUMBER_I16, INT16_MIN, INT16_MAX},
    {"u32", NUMBER_U32, 0, UINT32_MAX}, {"i32", NUMBER_I32, INT32_MIN, INT32_MAX},
    {"f32", NUMBER_F32, NAN, NAN},      {"u64", NUMBER_U64, NAN, NAN},
    {"i64", NUMBER_I64, NAN, NAN},      {"f64", NUMBER_F64, NAN, NAN},
};

static const struct field_form as_double = {.bytes = sizeof(double), .kind = NUMBER_F64};

struct value_range {
    double least, most;
    bool are_whole, are_single;
    bool has_met_fill;
    uint64_t sampled_bytes;
};

struct narrowing {
    struct shrink_plan *plan;
    hid_t file;
    uint64_t last_spent_byte;
};

static const struct number_type *number_type_of(const struct datatype *type)
{
    struct label name = datatype_name(type);

    for (size_t i = 0; i < COUNT_OF(number_types); i++)
        if (strcmp(name.text + type->big_endian, number_types[i].name) == 0)
            return &number_types[i];
    return NULL;
}

static struct field_form form_of(const struct datatype *type)
{
    bool is_machine_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

    return (struct field_form){.bytes = type->bytes,
                               .kind = number_type_of(type)->kind,
                               .is_swapped = type->bytes > 1 && type->big_endian != is_machine_big};
}

static void convert(void *to, struct field_form to_form, const void *from,
                    struct field_form from_form, size_t count)
{
    struct converted_field field = {to_form, from_form};
    struct conversion conversion = {&field, .field_count = 1};
    struct shape size = {.rank = 1, .dim = {count}};
    struct strides to_strides = strides_of(&size, to_form.bytes);
    struct strides from_strides = strides_of(&size, from_form.bytes);

    (void)fegetenv(&conversion.environment);
    box_convert(to, &to_strides, from, &from_strides, &size, &conversion);
}

/* As many as VALUES_PER_STEP, from that element on. Gives their number. */
static size_t read_values(struct span chunk, size_t first, struct field_form form, double *values)
{
    size_t count = min_u64(VALUES_PER_STEP, chunk.size / form.bytes - first);

    convert(values, as_double, chunk.bytes + first * form.bytes, form, count);
    return count;
}

static void narrow_chunk(uint8_t *to, const struct datatype *narrow, struct span chunk,
                         struct field_form form)
{
    static const struct field_form as_integer = {.bytes = sizeof(int64_t), .kind = NUMBER_I64};
    double values[VALUES_PER_STEP];
    int64_t integers[VALUES_PER_STEP];

    for (size_t first = 0; first * form.bytes < chunk.size; first += VALUES_PER_STEP) {
        size_t count = read_values(chunk, first, form, values);
        for (size_t i = 0; i < count; i++)
            integers[i] = (int64_t)fmax(INT32_MIN, fmin(UINT32_MAX, values[i]));

        if (narrow->type_class == TYPE_FLOAT)
            convert(to + first * narrow->bytes, form_of(narrow), values, as_double, count);
        else
            convert(to + first * narrow->bytes, form_of(narrow), integers, as_integer, count);
    }
}

static void add_value(struct value_range *range, double value)
{
    range->least = fmin(range->least, value);
    range->most = fmax(range->most, value);
    range->are_whole &= isfinite(value) && value == floor(value);
    range->are_single &= !isfinite(value) || (fabs(value) <= FLT_MAX && value == (float)value);
}

/* The fill value marks what is missing, and would become another in a narrower type. */
static void add_chunk(struct value_range *range, struct span chunk, const struct dataset *dataset)
{
    struct field_form form = form_of(&dataset->type);
    double values[VALUES_PER_STEP];

    for (size_t first = 0; first * form.bytes < chunk.size; first += VALUES_PER_STEP) {
        size_t count = read_values(chunk, first, form, values);

        for (size_t i = 0; i < count; i++) {
            const uint8_t *stored = chunk.bytes + (first + i) * form.bytes;
            bool is_fill = dataset->fill.value && !memcmp(stored, dataset->fill.value, form.bytes);
            range->has_met_fill |= is_fill;
            if (!is_fill)
                add_value(range, values[i]);
        }
    }
    range->sampled_bytes += chunk.size;
}

/* NULL if none is narrower. A fill value needs one more than the values. */
static const struct number_type *narrowest(const struct value_range *range,
                                           const struct datatype *type)
{
    for (const struct number_type *each = number_types; each->kind != NUMBER_U64; each++) {
        struct datatype narrow;
        bool holds = each->kind == NUMBER_F32 ? range->are_single && type->type_class == TYPE_FLOAT
                                              : range->are_whole && range->least >= each->least &&
                                                    range->most + range->has_met_fill <= each->most;
        if (holds && datatype_find(each->name, &narrow) && narrow.bytes < type->bytes)
            return each;
    }
    return NULL;
}

static bool is_spent(const struct narrowing *narrowing)
{
    return narrowing->plan->spent_bytes >= narrowing->last_spent_byte;
}

static int take(struct narrowing *narrowing, size_t index, uint64_t bytes,
                struct member_sample *taken)
{
    struct dataset dataset;
    *taken = (struct member_sample){0};
    if (member_describe(narrowing->plan, index, &dataset))
        return -1;

    struct shape chunk = member_chunk(&narrowing->plan->members[index], &dataset, 1);
    return member_sample_take(taken, narrowing->plan, narrowing->file, index, &chunk,
                              (struct sample_limits){.plain_bytes = bytes});
}

static int add_member(struct narrowing *narrowing, size_t index, uint64_t bytes,
                      struct value_range *range)
{
    ARENA_SCOPE;
    AUTO(member_sample_free) struct member_sample taken;
    if (take(narrowing, index, bytes, &taken))
        return -1;

    sample_hide_padding(&taken.sample);
    for (size_t i = 0; i < taken.sample.count; i++)
        add_chunk(range, sample_chunk(&taken.sample, i), &taken.dataset);
    return 0;
}

/* Filters have squeezed out most of what is needless, so a sample goes through them both ways. */
static int try_narrowed(const struct member_sample *taken, const struct datatype *narrow,
                        double *share)
{
    const struct dataset *dataset = &taken->dataset;
    const struct sample *sample = &taken->sample;
    size_t count = sample->chunk_bytes / dataset->type.bytes;
    uint8_t *values = arena_new(arena_current(), count, narrow->bytes);

    struct filters usual, narrowed;
    if (!values || filters_imitate(&dataset->filters, arena_current(), &usual) ||
        filters_complete(&usual, &sample->chunk, narrow->bytes, arena_current(), &narrowed))
        return -1;

    AUTO(coder_free) struct coder coder = {0};
    double wide_bytes = 0, narrow_bytes = 0;
    for (size_t i = 0; i < sample->count && coder_handles(&narrowed); i++) {
        struct span wide = sample_chunk(sample, i), slim = {values, count * narrow->bytes};
        uint32_t skipped;
        narrow_chunk(values, narrow, wide, form_of(&dataset->type));
        if (coder_encode(&coder, &dataset->filters, &wide, &skipped) ||
            coder_encode(&coder, &narrowed, &slim, &skipped))
            return -1;

        wide_bytes += (double)wide.size;
        narrow_bytes += (double)slim.size;
    }

    *share = wide_bytes > 0 ? narrow_bytes / wide_bytes : 1;
    return 0;
}

static int find_share(struct narrowing *narrowing, size_t index, const struct dataset *dataset,
                      const struct datatype *narrow, double *share)
{
    *share = (double)narrow->bytes / (double)dataset->type.bytes;
    if (!filters_compress(&dataset->filters))
        return 0;

    AUTO(member_sample_free) struct member_sample taken;
    return take(narrowing, index, DRAWS_PER_GROUP * GLANCE_BYTES, &taken)
               ? -1
               : try_narrowed(&taken, narrow, share);
}

static int add_group(struct narrowing *narrowing, const struct member_list *list, uint64_t bytes,
                     struct value_range *range)
{
    struct drawing drawing = drawing_start((double)list->held_bytes, DRAWS_PER_GROUP);

    for (size_t i = 0; i < list->count && (range->sampled_bytes == 0 || !is_spent(narrowing));
         i++) {
        uint32_t index = list->items[i];
        uint64_t draws = drawing_next(&drawing, (double)narrowing->plan->members[index].held_bytes);
        if (draws > 0 && add_member(narrowing, index, draws * bytes / DRAWS_PER_GROUP, range))
            return -1;
    }
    return 0;
}

/* Values that are all the same tell nothing of those that were not seen. */
static int try_group(struct narrowing *narrowing, size_t group, uint64_t bytes,
                     struct wide_types *found)
{
    ARENA_SCOPE;
    struct member_list list = members_of(narrowing->plan, group);
    struct value_range range = {INFINITY, -INFINITY, .are_whole = true, .are_single = true};
    struct dataset dataset;
    if (member_describe(narrowing->plan, list.largest, &dataset) ||
        add_member(narrowing, list.largest, GLANCE_BYTES, &range))
        return -1;
    if (!narrowest(&range, &dataset.type))
        return 0;

    range.sampled_bytes = 0;
    if (add_group(narrowing, &list, bytes, &range))
        return -1;

    const struct number_type *type = narrowest(&range, &dataset.type);
    struct wide_type *wide = &found->items[found->count];
    *wide = (struct wide_type){.least = range.least,
                               .most = range.most,
                               .leaves_out_fill = range.has_met_fill,
                               .sampled_bytes = min_u64(range.sampled_bytes, list.held_bytes)};
    if (!type || !(range.least < range.most) || !datatype_find(type->name, &wide->narrow))
        return 0;

    double share;
    if (find_share(narrowing, list.largest, &dataset, &wide->narrow, &share) ||
        group_describe(narrowing->plan, group, &dataset, &wide->group))
        return -1;

    wide->group.bytes_before = (double)min_u64(list.stored_bytes, list.held_bytes);
    wide->group.bytes_after = share * wide->group.bytes_before;
    found->count++;
    return 0;
}

/* SciPy takes no fewer than 32 bits for those of a sparse matrix. */
static bool is_sparse_index(const char *name)
{
    return strcmp(path_name(name), "indices") == 0 || strcmp(path_name(name), "indptr") == 0;
}

int shrink_find_wide_types(struct shrink_plan *plan, hid_t file, uint64_t budget_bytes,
                           double least_bytes, struct wide_types *found)
{
    ARENA_SCOPE;
    uint64_t bytes = (uint64_t)(NARROWING_SHARE * (double)budget_bytes);
    struct narrowing narrowing = {plan, file, plan->spent_bytes + bytes};

    double *weights = arena_new(arena_current(), plan->groups.count, sizeof *weights);
    for (size_t i = 0; weights && i < plan->count; i++)
        if (plan->members[i].is_number && !is_sparse_index(plan->names[i].name) &&
            plan->members[i].fate < FIRST_BARRIER && plan->members[i].held_bytes > sizeof(double))
            weights[plan->groups.group_of[i]] += /* padding is another finding's */
                (double)min_u64(plan->members[i].stored_bytes, plan->members[i].held_bytes);

    const uint32_t *order = weights ? groups_by_weight(plan, weights) : NULL;
    found->count = 0;
    for (size_t i = 0; order && i < min_u64(plan->groups.count, MOST_GROUPS_TRIED); i++) {
        if (weights[order[i]] < fmax(1, least_bytes) || found->count == MOST_WIDE_TYPES ||
            is_spent(&narrowing))
            break;
        if (forgive_unreadable(try_group(&narrowing, order[i], bytes / MOST_WIDE_TYPES, found)))
            return -1;
    }
    return order ? 0 : -1;
}
