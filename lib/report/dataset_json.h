/* A dataset's description in a report. */
#ifndef REPORT_DATASET_JSON_H
#define REPORT_DATASET_JSON_H

#include "dataset/dataset.h"
#include "report/fields.h"

/* Puts shape, chunk, type and filter. */
void put_dataset(json_t *object, const struct dataset *dataset);

/* Those fields in a phrase that is safe for a terminal, such as "8x30 f32 in 4x30 chunks, gzip:4".
 */
const char *dataset_phrase(const json_t *object);

#endif
