/* How far the copy, or the check, of a file is. */
#ifndef H5REWRITE_METER_H
#define H5REWRITE_METER_H

#include "app/staged_file.h"
#include "dataset_pair.h"

/* `output` is had stored as it grows; it may be NULL. */
void meter_start(const struct survey *survey, const struct staged_file *output);

/* The dataset that meter_advance is about to be told so many bytes of. */
void meter_begin_dataset(const struct surveyed_dataset *surveyed, double work_bytes);

/* A progress_listener. */
void meter_advance(uint64_t bytes);

/* The plain bytes of a store's chunks. */
double store_plain_bytes(const struct store *store);

#endif
