/* The workload as the "parameters" of the report. */
#ifndef IOPIPE_PARAMETERS_JSON_H
#define IOPIPE_PARAMETERS_JSON_H

#include "report/document/document.h"
#include "workload.h"

/* `runs` stands for the workload's, since the classic test may choose its own number. */
void put_parameters(json_t *report, const struct workload *workload, uint64_t runs);

#endif
