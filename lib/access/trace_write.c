#include "access/trace_write.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* The fields of a dataset's record, besides its two shapes. */
#define DATASET_TEXTS 5
#define DATASET_NUMBERS 11
#define MAX_DATASET_BYTES                                                                          \
    (DATASET_TEXTS * (MAX_NUMBER_BYTES + MAX_TRACED_TEXT) +                                        \
     (DATASET_NUMBERS + 2 * MAX_RANK) * MAX_NUMBER_BYTES)

void trace_put_start(FILE *out)
{
    fputs(TRACE_MAGIC, out);
    fputc(TRACE_FORMAT, out);
}

void trace_put_record(FILE *out, unsigned type, uint64_t dataset, const uint8_t *fields,
                      size_t bytes)
{
    /* What follows a gap could not be read. */
    if (ferror(out))
        return;

    uint8_t head[2 * MAX_NUMBER_BYTES];
    size_t head_bytes = (size_t)(put_number(put_number(head, type), dataset) - head);
    uint8_t length[MAX_NUMBER_BYTES];
    size_t length_bytes = (size_t)(put_number(length, head_bytes + bytes) - length);
    uint16_t check = record_check(record_check(1, head, head_bytes), fields, bytes);
    const uint8_t check_bytes[] = {(uint8_t)check, (uint8_t)(check >> CHAR_BIT)};

    fwrite(length, 1, length_bytes, out);
    fwrite(head, 1, head_bytes, out);
    if (bytes)
        fwrite(fields, 1, bytes, out);
    fwrite(check_bytes, 1, sizeof check_bytes, out);
}

static uint8_t *put_text(uint8_t *at, const char *text)
{
    size_t length = strnlen(text, MAX_TRACED_TEXT);

    return mempcpy(put_number(at, length), text, length);
}

static uint8_t *put_millionths(uint8_t *at, double number)
{
    return put_number(at, (uint64_t)round(fmin(number, MILLION) * MILLION));
}

static uint8_t *put_dims(uint8_t *at, const struct shape *shape)
{
    for (unsigned i = 0; i < shape->rank; i++)
        at = put_number(at, shape->dim[i]);
    return at;
}

static unsigned flag_if(bool truth, enum dataset_flag flag)
{
    return truth ? (unsigned)flag : 0;
}

static unsigned description_flags(const struct dataset *dataset)
{
    return flag_if(dataset->layout.filtered, DATASET_FILTERED) |
           flag_if(dataset->layout.raw_edges, DATASET_RAW_EDGES) |
           flag_if(dataset->layout.chunk.rank && dataset->layout.fills, DATASET_FILLS) |
           flag_if(dataset->type.variable_length, DATASET_VARIABLE) |
           flag_if(dataset->framework == FRAMEWORK_NETCDF, DATASET_NETCDF) |
           flag_if(dataset->framework == FRAMEWORK_PYTABLES, DATASET_PYTABLES) |
           flag_if(dataset->framework == FRAMEWORK_PANDAS, DATASET_PANDAS) |
           flag_if(dataset->has_index, DATASET_HAS_INDEX);
}

static unsigned condition_flags(const struct trace_conditions *conditions)
{
    return flag_if(conditions->fresh, DATASET_FRESH) |
           flag_if(conditions->partial, DATASET_PARTIAL) |
           flag_if(conditions->reopened, DATASET_REOPENED) |
           flag_if(conditions->direct_chunks, DATASET_DIRECT_CHUNKS) |
           flag_if(conditions->updates_index, DATASET_UPDATES_INDEX) |
           flag_if(conditions->reopens_file, DATASET_REOPENS_FILE);
}

void trace_put_dataset(FILE *out, uint64_t number, const struct dataset *dataset,
                       const struct trace_conditions *conditions)
{
    ARENA_SCOPE;
    const struct layout *layout = &dataset->layout;
    uint8_t fields[MAX_DATASET_BYTES];
    uint8_t *at = fields;

    at = put_text(at, dataset->file);
    at = put_text(at, dataset->path);
    at = put_text(at, dataset->name);
    at = put_text(at, datatype_name(&dataset->type).text);
    at = put_text(at, filters_text(&dataset->filters));

    at = put_number(at, conditions->hdf5.major);
    at = put_number(at, conditions->hdf5.minor);
    at = put_number(at, conditions->hdf5.release);
    at = put_number(at, description_flags(dataset) | condition_flags(conditions));
    at = put_number(at, layout->element_bytes);
    at = put_number(at, conditions->cache.bytes);
    at = put_number(at, conditions->cache.slots);
    at = put_millionths(at, conditions->cache.w0);
    at = put_millionths(at, conditions->size_ratio);

    at = put_number(at, layout->shape.rank);
    at = put_number(at, layout->chunk.rank);
    at = put_dims(at, &layout->shape);
    at = put_dims(at, &layout->chunk);

    trace_put_record(out, RECORD_DATASET, number, fields, (size_t)(at - fields));
}

void trace_put_end(FILE *out)
{
    trace_put_record(out, RECORD_END, 0, NULL, 0);
}
