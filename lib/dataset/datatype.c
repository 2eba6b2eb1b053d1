#include "dataset/datatype.h"

#include "base/list.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SPELLINGS 4

static const char *const class_names[] = {
    "integer",   "float", "time", "string", "bitfield", "opaque",  "compound",
    "reference", "enum",  "vlen", "array",  "complex",  "unknown", NULL,
};

/* Our name comes first, and NumPy's follow. */
static const char *const plain_numbers[][MAX_SPELLINGS + 1] = {
    {"u8", "uint8", "ubyte", "u1"},     {"u16", "uint16", "ushort", "u2"},
    {"u32", "uint32", "uintc", "u4"},   {"u64", "uint64", "ulonglong", "uint"},
    {"i8", "int8", "byte", "i1"},       {"i16", "int16", "short", "i2"},
    {"i32", "int32", "intc", "i4"},     {"i64", "int64", "longlong", "int"},
    {"f32", "float32", "single", "f4"}, {"f64", "float64", "double", "f8"},
};

struct label datatype_name(const struct datatype *type)
{
    if (!datatype_is_number(type))
        return label_format("%s", class_names[type->type_class]);

    char letter = type->is_signed ? 'i' : 'u';
    if (type->type_class == TYPE_FLOAT)
        letter = 'f';
    return label_format("%s%c%zu", type->big_endian ? ">" : "", letter, CHAR_BIT * type->bytes);
}

/* Reads a name such as ">f32". */
static bool read_number_name(const char *name, struct datatype *type)
{
    bool big_endian = *name == '>';
    const char *letter = big_endian ? name + 1 : name;
    if (!*letter || !strchr("uif", *letter))
        return false;

    char *end;
    uint64_t bits = strtoull(letter + 1, &end, 10);
    if (*end || bits < CHAR_BIT)
        return false;

    *type = (struct datatype){
        .type_class = *letter == 'f' ? TYPE_FLOAT : TYPE_INTEGER,
        .bytes = bits / CHAR_BIT,
        .is_signed = *letter == 'i',
        .big_endian = big_endian,
    };
    return true;
}

struct datatype datatype_from_name(const char *name, uint64_t bytes)
{
    struct datatype type;
    if (read_number_name(name, &type) && type.bytes == bytes)
        return type;

    int found = find_name(name, class_names);
    enum type_class type_class = found > TYPE_FLOAT ? (enum type_class)found : TYPE_UNKNOWN;
    return (struct datatype){.type_class = type_class, .bytes = bytes};
}

bool datatype_find(const char *spelling, struct datatype *type)
{
    for (size_t i = 0; i < COUNT_OF(plain_numbers); i++)
        if (find_name(spelling, plain_numbers[i]) >= 0)
            return read_number_name(plain_numbers[i][0], type);
    return false;
}

bool datatype_is_plain_number(const struct datatype *type)
{
    struct datatype little_endian = *type;
    little_endian.big_endian = false;
    struct label name = datatype_name(&little_endian);

    for (size_t i = 0; i < COUNT_OF(plain_numbers); i++)
        if (strcmp(name.text, plain_numbers[i][0]) == 0)
            return true;
    return false;
}
