/* A profile's datasets, and their groups, in its report. */
#ifndef H5PROF_DATASETS_JSON_H
#define H5PROF_DATASETS_JSON_H

#include "report/document/document.h"
#include "results.h"

void report_add_datasets(json_t *report, const struct h5prof_results *results);

#endif
