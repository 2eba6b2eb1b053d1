#include "advice/wording/wording.h"

#include "base/numbers.h"

#include <limits.h>

/* Every float holds the limits of an integer of this size exactly, but for a half. */
#define MOST_CLIPPED_BYTES 2

static uint64_t most_of(const struct datatype *integer)
{
    return UINT64_MAX >> (CHAR_BIT * (sizeof(uint64_t) - integer->bytes) + integer->is_signed);
}

static int64_t least_of(const struct datatype *integer)
{
    return integer->is_signed ? -(int64_t)most_of(integer) - 1 : 0;
}

static bool is_half(const struct datatype *type)
{
    return type->type_class == TYPE_FLOAT && type->bytes < sizeof(float);
}

static bool are_numbers(const struct datatype *from, const struct datatype *to)
{
    return datatype_is_number(from) && from->bytes <= sizeof(uint64_t) && datatype_is_number(to) &&
           to->bytes <= sizeof(uint64_t);
}

bool cast_is_lossless(const struct datatype *from, const struct datatype *to)
{
    if (!are_numbers(from, to))
        return false;
    if (from->type_class == TYPE_FLOAT)
        return to->type_class == TYPE_FLOAT && to->bytes >= from->bytes;
    if (to->type_class == TYPE_FLOAT)
        return to->bytes > from->bytes;
    return least_of(to) <= least_of(from) && most_of(to) >= most_of(from);
}

struct cast cast_between(const struct datatype *from, const struct datatype *to)
{
    if (cast_is_lossless(from, to))
        return (struct cast){.kind = CAST_SAME};
    if (!are_numbers(from, to) || is_half(from) || is_half(to))
        return (struct cast){.kind = CAST_DIFFERS};
    if (to->type_class == TYPE_FLOAT)
        return (struct cast){.kind = CAST_SAME};

    struct cast clipped = {CAST_AFTER_CLIPPING, least_of(to), most_of(to)};
    if (from->type_class == TYPE_FLOAT)
        return to->bytes <= MOST_CLIPPED_BYTES ? clipped : (struct cast){.kind = CAST_DIFFERS};

    /* HDF5 then only swaps the bytes, whatever the signs. */
    if (from->bytes == to->bytes && from->big_endian != to->big_endian)
        return (struct cast){.kind = CAST_DIFFERS};

    /* NumPy refuses a limit that the array's type does not hold. */
    clipped.least = clipped.least > least_of(from) ? clipped.least : least_of(from);
    clipped.most = min_u64(clipped.most, most_of(from));
    return clipped;
}
