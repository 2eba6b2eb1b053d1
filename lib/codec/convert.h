/* Elements on their way from one type to another: numbers of the machine's own kinds, in either
 * byte order, alone or as the fields of a record. Any thread may convert. */
#ifndef CODEC_CONVERT_H
#define CODEC_CONVERT_H

#include "codec/box.h"

#include <fenv.h>

enum number_kind {
    NO_NUMBER,
    NUMBER_I8,
    NUMBER_U8,
    NUMBER_I16,
    NUMBER_U16,
    NUMBER_I32,
    NUMBER_U32,
    NUMBER_I64,
    NUMBER_U64,
    NUMBER_F32,
    NUMBER_F64,
    NUMBER_KINDS,
};

/* A field, on one side of a conversion. */
struct field_form {
    size_t offset, bytes;
    enum number_kind kind;
    bool is_swapped; /* it has the other byte order than the machine's */
};

/* One that is no number is copied. */
struct converted_field {
    struct field_form to, from;
};

/* The bytes of an element that no field covers stay as they are. */
struct conversion {
    const struct converted_field *fields;
    size_t field_count;
    fenv_t environment; /* whose rounding applies, on whichever thread */
};

static inline bool number_is_real(enum number_kind kind)
{
    return kind >= NUMBER_F32;
}

/* Whether the two are numbers that this converts. Beyond its new range, an integer becomes the
 * nearest limit, and a real one infinite. */
bool field_is_convertible(const struct converted_field *field);

/* As box_copy. */
void box_convert(uint8_t *to, const struct strides *to_strides, const uint8_t *from,
                 const struct strides *from_strides, const struct shape *size,
                 const struct conversion *conversion);

#endif
