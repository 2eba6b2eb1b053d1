/* The advice in chunk's report, as text. */
#ifndef CHUNK_PRINT_ADVICE_H
#define CHUNK_PRINT_ADVICE_H

#include "report/document/document.h"

/* For each dataset: the cache, the chunk shape, the predictions and any trials. */
void print_advice(const json_t *report, FILE *out);

#endif
