#include "evidence_json.h"

#include <string.h>

#define MOST_FUNCTIONS 256

static const char *const operations[OPERATIONS + 1] = {
    [OPERATION_READ] = "read",     [OPERATION_WRITE] = "write",
    [OPERATION_RESIZE] = "resize", [OPERATION_DATASET] = "dataset",
    [OPERATION_FLUSH] = "flush",   [OPERATION_FILE] = "file",
    [OPERATION_OBJECT] = "object", [OPERATION_ATTRIBUTE] = "attribute",
    [OPERATION_SEARCH] = "search", [OPERATION_OTHER] = "other",
};
static const char *const interfaces[INTERFACES + 1] = {
    [INTERFACE_UNKNOWN] = "",
    [INTERFACE_C] = "C",
    [INTERFACE_FORTRAN] = "Fortran",
    [INTERFACE_NETCDF_C] = "netCDF-C",
    [INTERFACE_NETCDF_FORTRAN] = "netCDF-Fortran",
    [INTERFACE_CDO] = "cdo",
    [INTERFACE_NCO] = "NCO",
    [INTERFACE_NCCOPY] = "nccopy",
    [INTERFACE_H5REPACK] = "h5repack",
    [INTERFACE_H5PY] = "h5py",
    [INTERFACE_H5NETCDF] = "h5netcdf",
    [INTERFACE_NETCDF_PYTHON] = "netCDF4-python",
    [INTERFACE_PYTABLES] = "PyTables",
    [INTERFACE_PANDAS] = "pandas",
    [INTERFACE_DASK] = "dask",
    [INTERFACE_XARRAY] = "xarray",
    [INTERFACE_ANNDATA] = "anndata",
    [INTERFACE_PYNWB] = "pynwb",
    [INTERFACE_NEXUSFORMAT] = "nexusformat",
};
static const char *const subject_kinds[] = {[SUBJECT_DATASETS] = "datasets",
                                            [SUBJECT_INDEXES] = "indexes",
                                            [SUBJECT_FILES] = "files",
                                            [SUBJECT_REST] = "rest",
                                            NULL};

/* --- The table. */

enum field_kind {
    FIELD_FLAG,
    FIELD_NUMBER,
    FIELD_NAMED,
    FIELD_INDEX,    /* which is left out where it is NO_INDEX */
    FIELD_FUNCTION, /* by name, since the numbers change */

    FIELD_REAL, /* the first that is no integer */
    FIELD_TEXT,
    FIELD_SHAPE,
    FIELD_STRUCT,
    FIELD_POINTER,
    FIELD_LIST,
    FIELD_ARRAY,
};

struct field {
    const char *key; /* NULL after a struct's last */
    enum field_kind kind;
    size_t offset;
    size_t bytes; /* of a number, or of each item that it holds */

    const char *const *names;            /* of an enum */
    const struct field *(*fields)(void); /* of the structs that it holds, if they are that */
    size_t count_offset, capacity;       /* of a list, and of an array */
};

/* clang-format off */
#define MEMBER(member) (((owner *)0)->member)
#define KIND_OF(value) _Generic((value), bool: FIELD_FLAG, double: FIELD_REAL,                     \
    const char *: FIELD_TEXT, struct shape: FIELD_SHAPE, int: FIELD_NUMBER,                        \
    unsigned: FIELD_NUMBER, uint8_t: FIELD_NUMBER, uint16_t: FIELD_NUMBER, uint64_t: FIELD_NUMBER)
#define PLAIN(key, kind, member) key, kind, offsetof(owner, member), .bytes = sizeof MEMBER(member)
#define HOLDS(kind, member, tag)                                                                   \
    #member, kind, offsetof(owner, member), sizeof(struct tag), .fields = tag##_fields

#define AS(key, member) {PLAIN(key, KIND_OF(MEMBER(member)), member)}
#define F(member) AS(#member, member)
#define NAMED(member, list) {PLAIN(#member, FIELD_NAMED, member), .names = (list)}
#define INDEX(member) {PLAIN(#member, FIELD_INDEX, member)}
#define FUNCTION(member) {PLAIN(#member, FIELD_FUNCTION, member)}
#define HAS(member, tag) {HOLDS(FIELD_STRUCT, member, tag)}
#define TO(member, tag) {HOLDS(FIELD_POINTER, member, tag)}
#define LIST(member, count, tag)                                                                   \
    {HOLDS(FIELD_LIST, member, tag), .count_offset = offsetof(owner, count)}
#define ARRAY(member, count, tag) {HOLDS(FIELD_ARRAY, member, tag),                                \
    .count_offset = offsetof(owner, count), .capacity = COUNT_OF(MEMBER(member))}
#define NUMBERS(member, count) {#member, FIELD_LIST, offsetof(owner, member),                      \
    sizeof *MEMBER(member), .count_offset = offsetof(owner, count)}
/* clang-format on */

#define STRUCT(tag, ...)                                                                           \
    static const struct field *tag##_fields(void)                                                  \
    {                                                                                              \
        typedef struct tag owner;                                                                  \
        static const struct field fields[] = {__VA_ARGS__, {0}};                                   \
        return fields;                                                                             \
    }
#include "fields.def"

/* --- Numbers of any width. UINT64_MAX, as of an unlimited axis, is -1 in JSON. */

static uint64_t number_at(const void *at, size_t bytes)
{
    return bytes == 1   ? *(const uint8_t *)at
           : bytes == 2 ? *(const uint16_t *)at
           : bytes == 4 ? *(const uint32_t *)at
                        : *(const uint64_t *)at;
}

static void set_number(void *at, size_t bytes, uint64_t number)
{
    if (bytes == 1)
        *(uint8_t *)at = (uint8_t)number;
    else if (bytes == 2)
        *(uint16_t *)at = (uint16_t)number;
    else if (bytes == 4)
        *(uint32_t *)at = (uint32_t)number;
    else
        *(uint64_t *)at = number;
}

/* --- To JSON. Each gives NULL for what is left out. */

/* NOLINTBEGIN(misc-no-recursion): as deep as the table's structs */
static json_t *object_of(const struct evidence *run, const struct field *fields, const char *owner);

static json_t *list_of(const struct evidence *run, const struct field *field, const char *items,
                       size_t count)
{
    json_t *list = count ? json_array() : NULL;

    for (const char *item = items; count-- > 0; item += field->bytes)
        json_array_append_new(list, field->fields
                                        ? object_of(run, field->fields(), item)
                                        : json_integer((json_int_t)number_at(item, field->bytes)));
    return list;
}

static json_t *value_of(const struct evidence *run, const struct field *field, const char *owner)
{
    const void *at = owner + field->offset;
    const char *const *pointer = at;
    const size_t *count = (const void *)(owner + field->count_offset);
    const struct shape *shape = at;
    uint64_t number = field->kind < FIELD_REAL ? number_at(at, field->bytes) : 0;

    switch (field->kind) {
    case FIELD_FLAG:
        return number ? json_true() : NULL;
    case FIELD_NUMBER:
        return number ? json_integer((json_int_t)number) : NULL;
    case FIELD_NAMED:
        return json_string(field->names[number]);
    case FIELD_INDEX:
        return number == NO_INDEX ? NULL : json_integer((json_int_t)number);
    case FIELD_FUNCTION:
        return number == NO_FUNCTION ? NULL : json_string(run->functions[number]);
    case FIELD_REAL:
        return *(const double *)at == 0 ? NULL : json_real(*(const double *)at);
    case FIELD_TEXT:
        return *pointer ? json_string(text_valid(*pointer)) : NULL;
    case FIELD_SHAPE:
        return list_of(run, &(struct field){.bytes = sizeof *shape->dim}, (const char *)shape->dim,
                       shape->rank);
    case FIELD_STRUCT:
        return object_of(run, field->fields(), at);
    case FIELD_POINTER:
        return *pointer ? object_of(run, field->fields(), *pointer) : NULL;
    default:
        return list_of(run, field, field->kind == FIELD_LIST ? *pointer : at, *count);
    }
}

static json_t *object_of(const struct evidence *run, const struct field *fields, const char *owner)
{
    json_t *object = json_object();

    for (const struct field *field = fields; field->key; field++) {
        json_t *value = value_of(run, field, owner);
        bool is_empty = field->kind == FIELD_STRUCT
                            ? json_object_size(value) == 0
                            : field->kind == FIELD_NAMED && json_string_length(value) == 0;
        if (value && !is_empty)
            json_object_set(object, field->key, value);
        json_decref(value);
    }
    return object;
}

json_t *evidence_to_json(const struct evidence *evidence)
{
    json_t *json = object_of(evidence, evidence_fields(), (const char *)evidence);

    /* evidence_link copies these. */
    for (size_t i = 0; i < evidence->subject_count; i++)
        if (evidence->subjects[i].files != i)
            json_object_del(json_array_get(json_object_get(json, "subjects"), i), "file");
    return json;
}

/* --- From JSON. */

struct reading {
    const char **functions;
    size_t function_count;
};

static int read_object(struct reading *reading, const struct field *fields, json_t *object,
                       char *owner);

static uint64_t number_in(const json_t *value)
{
    return json_is_real(value) ? (uint64_t)json_real_value(value)
                               : (uint64_t)json_integer_value(value);
}

static int read_list(struct reading *reading, const struct field *field, json_t *list, char *items)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        if (!field->fields)
            set_number(items + i * field->bytes, field->bytes, number_in(item));
        else if (read_object(reading, field->fields(), item, items + i * field->bytes))
            return -1;
    }
    return 0;
}

/* Its place in a list that ends with NULL, or else that end. */
static size_t place_of(const char *const *names, const char *name)
{
    size_t place = 0;
    while (names[place] && strcmp(names[place], name) != 0)
        place++;
    return place;
}

static int read_name(struct reading *reading, const struct field *field, const char *name, void *at)
{
    const char *const *names = field->names ? field->names : reading->functions;
    size_t place = place_of(names, name);
    if (!names[place] && (field->names || place == MOST_FUNCTIONS))
        return fail("'%s' is no %s", name, field->key);

    if (!names[place])
        reading->functions[reading->function_count++] = arena_text(arena_current(), name);
    set_number(at, field->bytes, place);
    return 0;
}

static bool has_right_type(const struct field *field, const json_t *value)
{
    switch (field->kind) {
    case FIELD_FLAG:
        return json_is_boolean(value);
    case FIELD_NAMED:
    case FIELD_FUNCTION:
    case FIELD_TEXT:
        return json_is_string(value);
    case FIELD_STRUCT:
    case FIELD_POINTER:
        return json_is_object(value);
    case FIELD_SHAPE:
        return json_is_array(value) && json_array_size(value) <= MAX_RANK;
    case FIELD_LIST:
    case FIELD_ARRAY:
        return json_is_array(value) &&
               (field->kind == FIELD_LIST || json_array_size(value) <= field->capacity);
    default:
        return json_is_number(value);
    }
}

static int read_value(struct reading *reading, const struct field *field, json_t *value,
                      char *owner)
{
    void *at = owner + field->offset;
    char **pointer = at;
    size_t *count = (void *)(owner + field->count_offset);
    struct shape *shape = at;

    switch (field->kind) {
    case FIELD_NAMED:
    case FIELD_FUNCTION:
        return read_name(reading, field, json_string_value(value), at);
    case FIELD_REAL:
        *(double *)at = json_number_value(value);
        return 0;
    case FIELD_TEXT:
        *(const char **)at = arena_text(arena_current(), json_string_value(value));
        return 0;
    case FIELD_SHAPE:
        shape->rank = (unsigned)json_array_size(value);
        return read_list(reading, &(struct field){.bytes = sizeof *shape->dim}, value,
                         (char *)shape->dim);
    case FIELD_STRUCT:
        return read_object(reading, field->fields(), value, at);
    case FIELD_POINTER:
        *pointer = arena_new(arena_current(), 1, field->bytes);
        return *pointer ? read_object(reading, field->fields(), value, *pointer) : -1;
    case FIELD_LIST:
        *count = json_array_size(value);
        *pointer = arena_new(arena_current(), *count, field->bytes);
        return *pointer ? read_list(reading, field, value, *pointer) : -1;
    case FIELD_ARRAY:
        *count = json_array_size(value);
        return read_list(reading, field, value, at);
    default:
        set_number(at, field->bytes, json_is_true(value) ? 1 : number_in(value));
        return 0;
    }
}

static int read_object(struct reading *reading, const struct field *fields, json_t *object,
                       char *owner)
{
    for (const struct field *field = fields; field->key; field++)
        if (field->kind == FIELD_INDEX || field->kind == FIELD_FUNCTION)
            set_number(owner + field->offset, field->bytes, UINT64_MAX);

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        const struct field *field = fields;
        while (field->key && strcmp(field->key, key) != 0)
            field++;

        if (!field->key)
            return fail("'%s' is not in fields.def", key);
        if (!has_right_type(field, json_object_iter_value(at)))
            return fail("'%s' has the wrong type", key);
        if (read_value(reading, field, json_object_iter_value(at), owner))
            return -1;
    }
    return 0;
}

/* NOLINTEND(misc-no-recursion) */

static bool is_within(uint32_t index, size_t count)
{
    return index == NO_INDEX || index < count;
}

int evidence_from_json(json_t *json, struct evidence *evidence)
{
    struct reading reading = {
        .functions = arena_new(arena_current(), MOST_FUNCTIONS + 1, sizeof *reading.functions)};
    *evidence = (struct evidence){.functions = reading.functions};
    if (!reading.functions || read_object(&reading, evidence_fields(), json, (char *)evidence))
        return -1;
    evidence->function_count = reading.function_count;

    for (size_t i = 0; i < evidence->subject_count; i++)
        if (evidence->subjects[i].files >= evidence->subject_count)
            return fail("the files of subject %zu are not there", i);
    for (size_t i = 0; i < evidence->bucket_count; i++) {
        struct bucket *bucket = &evidence->buckets[i];
        bucket->processes = bucket->processes > 0 ? bucket->processes : 1;
        if (!is_within(bucket->site, evidence->site_count) ||
            !is_within(bucket->dataset, evidence->subject_count) ||
            !is_within(bucket->file, evidence->subject_count))
            return fail("the site or a subject of bucket %zu is not there", i);
    }

    evidence_link(evidence);
    return 0;
}

json_t *diagnosis_to_json(const struct evidence *evidence)
{
    struct findings findings = {0};
    struct diagnosis diagnosis;
    json_t *result = NULL;

    if (diagnose(evidence, &findings, &diagnosis) == 0 && findings_add_commands(&findings) == 0) {
        result = json_object();
        json_t *summary = put_object(result, KEY_summary);
        put_text(summary, KEY_verdict, diagnosis.verdict.text);
        put_text(summary, KEY_limit, diagnosis.verdict.limit);
        put_real(summary, KEY_elapsed_s, evidence->elapsed_s);
        report_add_findings(result, &findings,
                            FINDINGS_WITH_FILE | FINDINGS_WITH_SITE | FINDINGS_WITH_SAVED_TIME);
    }

    findings_free(&findings);
    return result;
}
