#include "access/trace.h"

#include <math.h>
#include <string.h>

static void put_framed(FILE *out, const uint8_t *head, size_t head_bytes, const uint8_t *rest,
                       size_t rest_bytes)
{
    uint8_t length[MAX_NUMBER_BYTES];
    if (ferror(out))
        return; /* what follows a gap could not be read */
    uint16_t check = record_check(record_check(1, head, head_bytes), rest, rest_bytes);
    fwrite(length, 1, (size_t)(put_number(length, head_bytes + rest_bytes) - length), out);
    fwrite(head, 1, head_bytes, out);
    if (rest_bytes)
        fwrite(rest, 1, rest_bytes, out);
    fwrite((uint8_t[]){(uint8_t)check, (uint8_t)(check >> 8)}, 1, 2, out);
}

void trace_put_record(FILE *out, unsigned type, uint64_t dataset, const uint8_t *fields,
                      size_t bytes)
{
    uint8_t head[2 * MAX_NUMBER_BYTES];
    put_framed(out, head, (size_t)(put_number(put_number(head, type), dataset) - head), fields,
               bytes);
}

void trace_put_start(FILE *out)
{
    fputs(TRACE_MAGIC, out);
    fputc(TRACE_FORMAT, out);
}

void trace_put_dataset(FILE *out, uint64_t number, const struct traced *dataset)
{
    const struct layout *layout = &dataset->layout;
    const char *texts[] = {dataset->file, dataset->path, dataset->name, dataset->type,
                           dataset->filter};
    const uint64_t numbers[] = {dataset->hdf5_major,
                                dataset->flags,
                                layout->element_bytes,
                                dataset->cache.bytes,
                                dataset->cache.slots,
                                (uint64_t)round(dataset->cache.w0 * MILLION),
                                (uint64_t)round(fmin(dataset->share, MILLION) * MILLION),
                                layout->shape.rank,
                                layout->chunk.rank};
    uint8_t fields[COUNT_OF(texts) * (MAX_TRACED_TEXT + 2) +
                   (COUNT_OF(numbers) + MAX_RANK + MAX_RANK) * MAX_NUMBER_BYTES],
        *at = fields;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size_t length = strnlen(texts[i], MAX_TRACED_TEXT);
        at = mempcpy(put_number(at, length), texts[i], length);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        at = put_number(at, numbers[i]);
    for (unsigned i = 0; i < layout->shape.rank; i++)
        at = put_number(at, layout->shape.dim[i]);
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        at = put_number(at, layout->chunk.dim[i]);
    trace_put_record(out, RECORD_DATASET, number, fields, (size_t)(at - fields));
}

void trace_put_end(FILE *out)
{
    trace_put_record(out, RECORD_END, 0, NULL, 0);
}
