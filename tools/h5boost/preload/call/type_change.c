/* We convert numbers on all cores where the result is beyond doubt, and only once HDF5 has been
 * seen to give the same bits for the hardest values. Other numbers it converts itself. */
#include "h5boost/preload/call/call.h"

#include "base/memory.h"

#include <endian.h>
#include <float.h>
#include <limits.h>
#include <math.h>

#define MOST_NUMBER_BYTES 8
#define NUMBER_FORMS (2 * NUMBER_KINDS)

/* Around each power of two, and at random. */
#define TRIED_PER_BIT 8
#define TRIED_NUMBERS ((size_t)2 * TRIED_PER_BIT * 64)

enum agreement { NOT_TRIED, AGREES, DISAGREES };

static _Atomic uint8_t agreements[MAX_LIBRARIES][NUMBER_FORMS][NUMBER_FORMS];

static bool is_ieee(const struct hdf5_library *library, hid_t type, size_t bytes)
{
    size_t mantissa_bits = (bytes == sizeof(float) ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
    size_t bias = (bytes == sizeof(float) ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;
    size_t sign_at, exponent_at, exponent_bits, mantissa_at, own_bits;

    return library->H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &mantissa_at,
                                  &own_bits) >= 0 &&
           mantissa_at == 0 && own_bits == mantissa_bits && exponent_at == mantissa_bits &&
           sign_at == exponent_at + exponent_bits && sign_at == CHAR_BIT * bytes - 1 &&
           library->H5Tget_ebias(type) == bias && library->H5Tget_norm(type) == ABI_IMPLIED_BIT;
}

/* Whether it is a number of any form, all of whose bits count. */
static bool is_full_number(const struct hdf5_library *library, hid_t type, size_t bytes)
{
    int type_class = library->calls.H5Tget_class(type);

    return (type_class == TYPE_INTEGER || type_class == TYPE_FLOAT) &&
           library->H5Tget_precision(type) == CHAR_BIT * bytes;
}

static struct field_form form_of(const struct hdf5_library *library, hid_t type, size_t offset)
{
    const struct hdf5_calls *calls = &library->calls;
    struct field_form form = {.offset = offset, .bytes = calls->H5Tget_size(type)};
    if (form.bytes > MOST_NUMBER_BYTES || (form.bytes & (form.bytes - 1)) != 0 ||
        !is_full_number(library, type, form.bytes))
        return form;

    int order = calls->H5Tget_order(type);
    if (order < 0 || order > ABI_ORDER_BIG_ENDIAN)
        return form;

    if (calls->H5Tget_class(type) == TYPE_INTEGER)
        form.kind =
            NUMBER_I8 + 2 * ceil_log2(form.bytes) + (calls->H5Tget_sign(type) == ABI_SIGN_NONE);
    else if (form.bytes >= sizeof(float) && is_ieee(library, type, form.bytes))
        form.kind = form.bytes == sizeof(float) ? NUMBER_F32 : NUMBER_F64;
    form.is_swapped = form.kind != NO_NUMBER && form.bytes > 1 &&
                      (order == ABI_ORDER_BIG_ENDIAN) != (BYTE_ORDER == BIG_ENDIAN);
    return form;
}

/* Outside the machine's byte order, HDF5 has rounding and NaNs of its own. */
static bool is_beyond_doubt(const struct converted_field *field)
{
    const struct field_form *to = &field->to, *from = &field->from;
    bool is_exact = !number_is_real(to->kind) || to->kind == from->kind ||
                    (!number_is_real(from->kind) && from->bytes < to->bytes);

    return field_is_convertible(field) && (is_exact || (!to->is_swapped && !from->is_swapped));
}

/* As an integer it is near a limit, and as a real number often a NaN, an infinity or a denormal.
 * Doubles also come near the largest float. */
static uint64_t hard_value(size_t number, size_t bytes)
{
    size_t near = number / 2 % TRIED_PER_BIT, bit = number / 2 / TRIED_PER_BIT % (CHAR_BIT * bytes);
    double largest = FLT_MAX;
    uint64_t value = ((uint64_t)1 << bit) + near - 2;

    if (near == TRIED_PER_BIT - 1)
        return mix64(number);
    if (near == TRIED_PER_BIT - 2) {
        memcpy(&value, &largest, sizeof value);
        return (value + ((uint64_t)1 << bit)) ^ (uint64_t)number << 63;
    }
    return number % 2 ? -value : value;
}

static void write_hard_values(uint8_t *values, const struct field_form *form)
{
    bool is_big_endian = form->is_swapped != (BYTE_ORDER == BIG_ENDIAN);

    for (size_t i = 0; i < TRIED_NUMBERS; i++)
        for (size_t at = 0; at < form->bytes; at++)
            values[i * form->bytes + (is_big_endian ? form->bytes - 1 - at : at)] =
                (uint8_t)(hard_value(i, form->bytes) >> CHAR_BIT * at);
}

static enum agreement try_both(const struct hdf5_library *library, hid_t to_type, hid_t from_type,
                               struct converted_field field)
{
    size_t room = TRIED_NUMBERS * MOST_NUMBER_BYTES;
    uint8_t *theirs = memory_new(2, room);
    if (!theirs)
        return NOT_TRIED;

    field.to.offset = field.from.offset = 0;
    struct shape size = {.rank = 1, .dim = {TRIED_NUMBERS}};
    struct strides to = strides_of(&size, field.to.bytes),
                   from = strides_of(&size, field.from.bytes);
    write_hard_values(theirs, &field.from);
    box_convert(theirs + room, &to, theirs, &from, &size,
                &(struct conversion){.fields = &field, .field_count = 1});

    bool agrees = library->H5Tconvert(from_type, to_type, TRIED_NUMBERS, theirs, NULL,
                                      ABI_DEFAULT_LIST) >= 0 &&
                  memcmp(theirs, theirs + room, TRIED_NUMBERS * field.to.bytes) == 0;
    free(theirs);
    return agrees ? AGREES : DISAGREES;
}

static size_t number_of(const struct field_form *form)
{
    return 2 * (size_t)form->kind + form->is_swapped;
}

/* Fills in all but the offsets. No floating-point trap may be set. */
static bool is_ours(const struct hdf5_library *library, hid_t to_type, hid_t from_type,
                    struct converted_field *field)
{
    field->to = form_of(library, to_type, field->to.offset);
    field->from = form_of(library, from_type, field->from.offset);
    if (library->H5Tequal(to_type, from_type) > 0)
        return true;
    if (!is_beyond_doubt(field))
        return false;

    _Atomic uint8_t *agreement =
        &agreements[library->number][number_of(&field->to)][number_of(&field->from)];

    /* Between integers of one size and two byte orders, HDF5 overlooks the sign. */
    if (!number_is_real(field->to.kind) && field->to.bytes == field->from.bytes &&
        field->to.is_swapped != field->from.is_swapped)
        field->to.kind = field->from.kind;

    if (*agreement == NOT_TRIED)
        *agreement = (uint8_t)try_both(library, to_type, from_type, *field);
    return *agreement == AGREES;
}

/* The stored member of the same name, or a negative number. */
static int stored_member(const struct read *read, hid_t stored_type, unsigned member)
{
    const struct hdf5_library *library = read->library;
    char *name = library->H5Tget_member_name(read->memory_type, member);
    int found = name ? library->H5Tget_member_index(stored_type, name) : -1;

    return library->H5free_memory(name) < 0 ? -1 : found;
}

static bool member_is_ours(const struct read *read, hid_t stored_type, unsigned member,
                           struct converted_field *field)
{
    const struct hdf5_library *library = read->library;
    int stored = stored_member(read, stored_type, member);
    if (stored < 0)
        return false;

    field->to.offset = library->H5Tget_member_offset(read->memory_type, member);
    field->from.offset = library->H5Tget_member_offset(stored_type, (unsigned)stored);
    hid_t to_type = library->calls.H5Tget_member_type(read->memory_type, member);
    hid_t from_type = library->calls.H5Tget_member_type(stored_type, (unsigned)stored);
    bool result = to_type >= 0 && from_type >= 0 && is_ours(library, to_type, from_type, field);

    if (to_type >= 0 && library->calls.H5Tclose(to_type) < 0)
        result = false;
    return from_type >= 0 && library->calls.H5Tclose(from_type) >= 0 && result;
}

/* Where every field is just where it is stored, HDF5 may copy the gaps between them too. */
static bool fields_are_ours(const struct read *read, struct type_change *change)
{
    size_t covered_bytes = 0;
    bool has_moved = false;

    for (unsigned i = 0; i < change->conversion.field_count; i++) {
        struct converted_field *field = &change->fields[i];
        if (!member_is_ours(read, change->stored_type, i, field))
            return false;
        covered_bytes += field->to.bytes;
        has_moved |= field->to.offset != field->from.offset || field->to.kind != field->from.kind ||
                     field->to.is_swapped != field->from.is_swapped;
    }

    change->has_gaps = covered_bytes < change->bytes;
    return has_moved || !change->has_gaps;
}

static enum reason choose_converter(const struct read *read, struct type_change *change)
{
    const struct hdf5_library *library = read->library;
    int stored_class = library->calls.H5Tget_class(change->stored_type);
    bool has_fields = stored_class == TYPE_COMPOUND &&
                      library->calls.H5Tget_class(read->memory_type) == TYPE_COMPOUND;
    int count = has_fields ? library->calls.H5Tget_nmembers(read->memory_type) : 1;

    change->fields = count > 0 ? memory_new((size_t)count, sizeof *change->fields) : NULL;
    if (!change->fields)
        return REASON_ERROR;
    change->conversion.fields = change->fields;
    change->conversion.field_count = (size_t)count;

    change->converter = CONVERTED_BY_US;
    if (has_fields)
        return fields_are_ours(read, change) ? REASON_NONE : REASON_CONVERSION;
    if (is_ours(library, read->memory_type, change->stored_type, change->fields))
        return REASON_NONE;

    change->converter = CONVERTED_BY_HDF5;
    bool are_numbers = (stored_class == TYPE_INTEGER || stored_class == TYPE_FLOAT) &&
                       is_full_number(library, read->memory_type, change->bytes);
    return are_numbers ? REASON_NONE : REASON_CONVERSION;
}

enum reason type_change_find(const struct read *read, struct type_change *change)
{
    const struct hdf5_library *library = read->library;
    change->converter = CONVERTED_BY_NONE;
    change->has_gaps = false;
    change->fields = NULL;
    change->stored_type = library->calls.H5Dget_type(read->id);
    if (change->stored_type < 0)
        return REASON_ERROR;

    int equal = library->H5Tequal(change->stored_type, read->memory_type);
    change->bytes = equal < 0 ? 0 : library->calls.H5Tget_size(read->memory_type);
    if (change->bytes == 0)
        return REASON_ERROR;
    if (equal)
        return REASON_NONE;

    /* The program's rounding, with none of its traps. */
    fenv_t programs;
    if (feholdexcept(&programs))
        return REASON_CONVERSION;
    enum reason reason =
        fegetenv(&change->conversion.environment) ? REASON_ERROR : choose_converter(read, change);
    return fesetenv(&programs) ? REASON_ERROR : reason;
}

void type_change_free(const struct read *read, struct type_change *change)
{
    if (change->stored_type >= 0)
        (void)read->library->calls.H5Tclose(change->stored_type);
    free(change->fields);
}
