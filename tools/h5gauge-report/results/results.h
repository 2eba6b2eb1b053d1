/* The saved results that a page is made from. They are read and checked here, and protected from
 * being written over. */
#ifndef REPORTER_RESULTS_H
#define REPORTER_RESULTS_H

#include "base/names.h"
#include "report/document/document.h"

/* --- Saved results that belong together: those in one folder, or a single file. */

#define MAX_SETS 2 /* on a page */

struct saved_result {
    const char *path;
    json_t *report;
};

/* A zeroed one is empty. It owns all but its title. */
struct result_set {
    const char *title;
    bool is_temporary;  /* its files are gone once the page is written */
    struct names names; /* in a folder, each file's without .json; of a single file, its tool's */
    struct saved_result *results; /* one for each name */

    /* private */
    size_t capacity;
    struct arena arena;
};

/* Reads a file, or each *.json in a folder, and protects them from being written over. */
int result_set_load(struct result_set *set, const char *path);

/* The same for one file. With NULL for `name`, the result is named after its tool. */
int result_set_load_file(struct result_set *set, const char *path, const char *name);

/* NULL if the set has none of that name. */
const struct saved_result *result_set_find(const struct result_set *set, const char *name);

void result_set_free(struct result_set *set);

/* --- The results that are about one program. */

#define MOST_FILE_SYSTEMS 3

/* All of it belongs to the set. */
struct program_results {
    const char *title;
    bool is_temporary;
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

/* What a storage test measured. With neither flag, it could not tell storage from its cache. */
struct storage_speed {
    bool is_memory, is_device;
    double latency_s; /* of a small request, or NaN */
    double bytes_per_s;
};

struct storage_speed storage_speed_of(const json_t *test);

/* --- The files of one kind in a folder. */

/* In any letter case. `extension` starts with its dot. */
bool has_extension(const char *name, const char *extension);

/* Adds to `files`, in alphabetical order, the names that end in `extension` in any letter case and
 * are not hidden. The caller frees `files`, even after a failure. */
int folder_list(const char *folder, const char *extension, struct names *files);

#endif
