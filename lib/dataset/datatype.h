/* The type of a dataset's elements, and its names. */
#ifndef DATASET_DATATYPE_H
#define DATASET_DATATYPE_H

#include "base/text.h"

#define TYPE_HELP "u8 to i64, f32, f64 or a NumPy name"

/* With the values of H5T_class_t. */
enum type_class {
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_TIME,
    TYPE_STRING,
    TYPE_BITFIELD,
    TYPE_OPAQUE,
    TYPE_COMPOUND,
    TYPE_REFERENCE,
    TYPE_ENUM,
    TYPE_VLEN,
    TYPE_ARRAY,
    TYPE_COMPLEX,
    TYPE_UNKNOWN,
};

struct datatype {
    enum type_class type_class;
    uint64_t bytes;       /* in memory; variable-length parts take another size in the file */
    bool is_signed;       /* of an integer */
    bool big_endian;      /* of a number that has several bytes */
    bool variable_length; /* some part of it lies in the file's heap */
    bool has_references;
};

static inline bool datatype_is_number(const struct datatype *type)
{
    return type->type_class == TYPE_INTEGER || type->type_class == TYPE_FLOAT;
}

/* Whether its stored bytes have addresses, which mean nothing in another file. */
static inline bool datatype_holds_addresses(const struct datatype *type)
{
    return type->variable_length || type->has_references;
}

/* A table with a column of text, say, has most of its bytes where a filter sees them. */
static inline bool datatype_is_all_in_heap(const struct datatype *type)
{
    return type->variable_length && type->type_class != TYPE_COMPOUND;
}

/* Such as "f32" for a number, with ">" before it if big-endian; else the class, such as "enum". */
struct label datatype_name(const struct datatype *type);

/* Equal for the types that have one name. */
static inline uint64_t datatype_hash(const struct datatype *type)
{
    uint64_t form = 4 * type->bytes + (type->is_signed ? 2 : 0) + type->big_endian;

    return mix64(type->type_class) + (datatype_is_number(type) ? form : 0);
}

/* The reverse of datatype_name, for a type of so many bytes. Any other name gives TYPE_UNKNOWN. */
struct datatype datatype_from_name(const char *name, uint64_t bytes);

/* Finds one of the types of TYPE_HELP, as users spell it. */
bool datatype_find(const char *spelling, struct datatype *type);

/* Whether it is one of those, in either byte order. */
bool datatype_is_plain_number(const struct datatype *type);

#endif
