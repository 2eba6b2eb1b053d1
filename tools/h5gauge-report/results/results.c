#include "h5gauge-report/results/results.h"

#include "app/output.h"
#include "base/error.h"
#include "base/memory.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define EXTENSION ".json"

int result_set_load_file(struct result_set *set, const char *path, const char *name)
{
    json_auto_t *report = saved_read(path, NULL);
    if (!report)
        return -1;
    output_protect(path);

    if (memory_reserve(&set->results, &set->capacity, set->names.count + 1, sizeof *set->results))
        return -1;
    ssize_t number = names_add(&set->names, name ? name : get_text(report, KEY_tool));
    if (number < 0)
        return -1;

    /* Of a.JSON and a.json, the later counts. */
    json_decref(set->results[number].report);
    set->results[number] = (struct saved_result){
        .path = arena_text(&set->arena, path),
        .report = json_incref(report),
    };
    return 0;
}

static int load_files(struct result_set *set, const char *folder, const struct names *files)
{
    if (files->count == 0)
        return fail("'%s' has no saved results (*" EXTENSION ")", folder);

    for (size_t i = 0; i < files->count; i++) {
        ARENA_SCOPE;
        const char *file = files->texts[i];
        const char *name = text_format("%.*s", (int)(strlen(file) - strlen(EXTENSION)), file);

        if (result_set_load_file(set, text_format("%s/%s", folder, file), name))
            return -1;
    }
    return 0;
}

int result_set_load(struct result_set *set, const char *path)
{
    if (has_extension(path, ".html"))
        return fail("'%s' is a page, which holds no results; keep those with --results DIR", path);

    struct stat status;
    if (stat(path, &status) || !S_ISDIR(status.st_mode))
        return result_set_load_file(set, path, NULL);

    AUTO(names_free) struct names files = {0};
    return folder_list(path, EXTENSION, &files) ? -1 : load_files(set, path, &files);
}

const struct saved_result *result_set_find(const struct result_set *set, const char *name)
{
    ssize_t number = names_find(&set->names, name);
    return number < 0 ? NULL : &set->results[number];
}

void result_set_free(struct result_set *set)
{
    for (size_t i = 0; i < set->names.count; i++)
        json_decref(set->results[i].report);

    free(set->results);
    names_free(&set->names);
    arena_free(&set->arena);
    *set = (struct result_set){0};
}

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
    *program = (struct program_results){.title = set->title, .is_temporary = set->is_temporary};

    for (size_t i = 0; i < set->names.count; i++)
        if (!add_result(program, set->results[i].report))
            return false;
    return program->profile != NULL;
}

bool profile_has_time_parts(const json_t *profile)
{
    const json_t *time = get_value(get_value(profile, KEY_summary), KEY_time);

    for (size_t i = 0; i < COUNT_OF(time_part_titles); i++)
        if (time_part_titles[i].key != KEY_wrapper_s &&
            !(get_real(time, time_part_titles[i].key) >= 0))
            return false;
    return profile_saw_hdf5(profile);
}

struct storage_speed storage_speed_of(const json_t *test)
{
    const json_t *small = json_array_get(report_rows(test), 0);
    const json_t *large = json_array_get(report_rows(test), 1);

    return (struct storage_speed){
        .is_memory = has_text(small, KEY_path, "memory"),
        .is_device = has_text(large, KEY_path, "device"),
        .latency_s = has_text(small, KEY_path, "device") ? get_real(small, KEY_median_s) : NAN,
        .bytes_per_s = get_real(large, KEY_median_bytes_per_s),
    };
}

bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

int folder_list(const char *folder, const char *extension, struct names *files)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return fail_errno("cannot list '%s'", folder);

    int result = 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (*name != '.' && has_extension(name, extension) && names_add(files, name) < 0)
            result = -1;
        free(entries[i]);
    }

    free(entries);
    return result;
}
