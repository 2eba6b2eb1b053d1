/* What a change to a profiled program saved, and where. */
#ifndef REPORT_COMPARE_PROFILES_H
#define REPORT_COMPARE_PROFILES_H

#include "report/report.h"

/* By more than the temporary names in their paths. */
bool commands_differ(const json_t *baseline, const json_t *report);

/* One that did may have been quick only because it stopped. */
bool a_command_failed(const json_t *baseline, const json_t *report);

/* False for a profile by 1.0.0, which timed some 50, and for any other tool's result. */
bool times_all_functions(const json_t *report);

/* A profile's time in HDF5, as far as the other profile's version would have timed it too. */
double comparable_hdf5_s(const json_t *report, const json_t *other);

/* Adds the saving in elapsed time. If both timed all functions, also that in each part of the time
 * and at each site, and the findings that are gone. */
void comparison_put_savings(json_t *comparison, const json_t *baseline, const json_t *report);

#endif
