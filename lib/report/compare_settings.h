/* What differs between two results apart from their figures. */
#ifndef REPORT_COMPARE_SETTINGS_H
#define REPORT_COMPARE_SETTINGS_H

#include <jansson.h>

/* Refuses results of different workloads, and names the parameters that differ. */
int check_same_workload(const json_t *baseline, const json_t *report);

void put_environment_differences(json_t *comparison, const json_t *baseline, const json_t *report);

#endif
