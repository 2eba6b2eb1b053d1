/* The results that are about one program. */
#ifndef REPORTER_PROGRAM_RESULTS_H
#define REPORTER_PROGRAM_RESULTS_H

#include "result_set.h"
#include "storage_test.h"

/* All of it belongs to the set. */
struct program_results {
    const char *title;
    json_t *profile;
    const json_t *audit; /* or NULL */
    const json_t *storage_tests[MOST_FILE_SYSTEMS];
    size_t storage_count;
};

/* False unless the set has one profile, and beside that only what program_run adds. */
bool program_results_find(const struct result_set *set, struct program_results *program);

static inline const json_t *program_summary(const struct program_results *program)
{
    return get_value(program->profile, KEY_summary);
}

/* If not, nothing is known of where its time went. */
static inline bool profile_saw_hdf5(const json_t *profile)
{
    return json_array_size(report_rows(profile)) > 0;
}

/* A profile from 1.0.0 has none. */
bool profile_has_time_parts(const json_t *profile);

#endif
