/* The stage that makes the report from the others' structs, and shows it. What prints or plots
 * reads only the report, so that --load shows the same. */
#ifndef OVERHEAD_OUTPUT_H
#define OVERHEAD_OUTPUT_H

#include "overhead/audit/audit.h"
#include "overhead/experiment/experiment.h"
#include "overhead/objects/objects.h"
#include "report/show/show.h"

/* --- A sweep of experiments in the report. */

/* Adds the parameters, the rows, the messages, and any curves and advice. */
void report_add_experiments(json_t *report, const struct experiment_sweep *sweep,
                            const struct sweep_results *results);

/* --- The results of --objects in a report. */

/* The columns that only these rows have, for use within KEYS. */
#define OBJECT_KEYS                                                                                \
    KEY_file_format, KEY_nesting, KEY_objects, KEY_create_s, KEY_open_s, KEY_list_s,               \
        KEY_create_each_s, KEY_open_each_s, KEY_list_each_s, KEY_bytes_per_object,                 \
        KEY_create_bytes, KEY_open_bytes, KEY_list_bytes, KEY_create_requests, KEY_open_requests,  \
        KEY_list_requests, KEY_time_growth, KEY_cliff

void report_put_objects(json_t *report, const struct object_sweep *sweep,
                        const struct object_advice *advice, uint64_t seed);

/* --- An audit in the report. */

/* Gives a sink that adds a row for each dataset or unreadable object, an entry in "files" for each
 * file, and a warning for all that could not be read. */
struct audit_sink report_start_audit(json_t *report);

/* Puts the rows with the most overhead first, and adds the findings. */
void report_finish_audit(json_t *report, const struct audit_summary *summary);

/* --- overhead's report as text. */

/* `fields` is the user's choice of columns, or NULL. */
void overhead_print(const json_t *report, const struct view *view, FILE *out);

/* --- overhead's report as plots. */

void overhead_plot(const json_t *report, struct plot *plot);

#endif
