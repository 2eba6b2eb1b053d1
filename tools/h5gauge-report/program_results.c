#include "program_results.h"

#include "report/document/document.h"

/* False if there is no place for it. */
static bool add_result(struct program_results *program, json_t *report)
{
    if (has_text(report, KEY_tool, "h5prof") && !program->profile) {
        program->profile = report;
        return true;
    }
    if (has_text(report_parameters(report), KEY_test, TEST_AUDIT) && !program->audit) {
        program->audit = report;
        return true;
    }
    if (!has_value(report, KEY_storage) || program->storage_count == MOST_FILE_SYSTEMS)
        return false;

    program->storage_tests[program->storage_count++] = report;
    return true;
}

bool program_results_find(const struct result_set *set, struct program_results *program)
{
    *program = (struct program_results){.title = set->title};

    for (size_t i = 0; i < set->names.count; i++)
        if (!add_result(program, set->results[i].report))
            return false;
    return program->profile != NULL;
}

bool profile_has_time_parts(const json_t *profile)
{
    const json_t *time = get_value(get_value(profile, KEY_summary), KEY_time);

    for (size_t i = 0; i < COUNT_OF(time_part_titles); i++)
        if (!(get_real(time, time_part_titles[i].key) >= 0))
            return false;
    return profile_saw_hdf5(profile);
}
