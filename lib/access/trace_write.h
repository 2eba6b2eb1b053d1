/* Writing a trace. A failed write shows in ferror(out). */
#ifndef ACCESS_TRACE_WRITE_H
#define ACCESS_TRACE_WRITE_H

#include "access/trace_fields.h"

#include <stdio.h>

void trace_put_start(FILE *out);

/* Datasets are numbered from 0 in the order in which they are put. */
void trace_put_dataset(FILE *out, uint64_t number, const struct dataset *dataset,
                       const struct trace_conditions *conditions);

/* `fields` are those of a record after its type and dataset. */
void trace_put_record(FILE *out, unsigned type, uint64_t dataset, const uint8_t *fields,
                      size_t bytes);

void trace_put_end(FILE *out);

#endif
