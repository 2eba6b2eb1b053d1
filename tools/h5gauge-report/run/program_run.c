#include "h5gauge-report/run/internal.h"

#include "app/child.h"
#include "app/output.h"
#include "app/progress.h"
#include "app/scratch.h"
#include "base/paths.h"
#include "report/show/show.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_AUDITED_FILES 20
#define RUSAGE_BLOCK_BYTES 512

enum { PROFILE, AUDIT, FIRST_STORAGE };

static const char *const result_names[] = {
    [PROFILE] = "h5prof", [AUDIT] = "overhead-audit", [FIRST_STORAGE] = "iopipe-storage",
    "iopipe-storage-2",   "iopipe-storage-3",
};

_Static_assert(COUNT_OF(result_names) == FIRST_STORAGE + MOST_FILE_SYSTEMS, "each has a name");

struct steps {
    const struct program_run *run;
    const char *folder;
    struct result_set *set;
    json_t *profile;
    uint64_t device_bytes; /* or UNKNOWN */
};

static const char *result_path(const struct steps *steps, size_t which)
{
    return text_format("%s/%s.json", steps->folder, result_names[which]);
}

static int load_result(const struct steps *steps, size_t which)
{
    return result_set_load_file(steps->set, result_path(steps, which), result_names[which]);
}

static bool is_own_result(const char *file)
{
    for (size_t i = 0; i < COUNT_OF(result_names); i++)
        if (strcmp(file, text_format("%s.json", result_names[i])) == 0)
            return true;
    return false;
}

/* With other results in it, the folder would no longer be about one program. */
static int check_folder_is_own(const char *folder)
{
    AUTO(names_free) struct names files = {0};
    if (folder_list(folder, ".json", &files))
        return -1;

    for (size_t i = 0; i < files.count; i++)
        if (!is_own_result(files.texts[i]))
            return fail_usage("--results: '%s' has %s in it; give this run a directory of its own",
                              folder, files.texts[i]);
    return 0;
}

static int check_result_paths(const struct steps *steps)
{
    for (size_t i = 0; i < COUNT_OF(result_names); i++)
        if (output_check("--results", result_path(steps, i)))
            return -1;
    return check_folder_is_own(steps->folder);
}

/* Those of an earlier run in the same folder would pass for this one's. */
static int remove_earlier_results(const struct steps *steps)
{
    for (size_t i = AUDIT; i < COUNT_OF(result_names); i++) {
        const char *path = result_path(steps, i);
        if (unlink(path) && errno != ENOENT)
            return fail_errno("cannot replace '%s'", path);
    }
    return 0;
}

static void add_storage_words(struct command *command, const struct program_run *run)
{
    for (size_t i = 0; i < STORAGE_OPTIONS; i++)
        if (run->storage_words[i])
            command_add(command, run->storage_words[i]);
}

/* A saved result takes the place of the one before it, so it is another file. 0 if there is none.
 */
static ino_t file_number(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* What the kernel read from block devices for the command. A process is counted only if it was
 * waited for, which a pool's workers may not have been. */
static uint64_t fetched_bytes(const json_t *profile)
{
    struct rusage usage;
    bool has_one_process = json_array_size(get_value(profile, KEY_processes)) == 1;

    if (!has_one_process || has_value(profile, KEY_ranks) || getrusage(RUSAGE_CHILDREN, &usage))
        return UNKNOWN;
    return (uint64_t)usage.ru_inblock * RUSAGE_BLOCK_BYTES;
}

/* The command has our terminal, and h5prof prints its usual report there. */
static int run_profiler(struct steps *steps, int *status)
{
    const char *path = result_path(steps, PROFILE);
    ino_t earlier = file_number(path);

    struct command command = command_of_tool("h5prof");
    COMMAND_ADD(&command, "--save", path);
    if (steps->run->dir)
        COMMAND_ADD(&command, "--dir", steps->run->dir);
    add_storage_words(&command, steps->run);
    command_add(&command, "--");
    for (char **word = steps->run->command; *word; word++)
        command_add(&command, *word);

    struct child child = {.command = (char **)command.words};
    if (error_status() || child_run(&child) || child_release_signals(false))
        return -1;
    *status = child.status;

    if (file_number(path) == earlier)
        return 0;
    if (load_result(steps, PROFILE))
        return -1;

    steps->profile = result_set_find(steps->set, result_names[PROFILE])->report;
    steps->device_bytes = fetched_bytes(steps->profile);
    return 0;
}

/* The page can do without any step but the profile. */
static int note_failure(const struct steps *steps, const char *what)
{
    const char *message = text_format("%s: %s", what, error_message());

    error_clear();
    report_warn(steps->profile, message);
    progress_warn(message);
    return error_status() ? -1 : 0;
}

/* Gives how many it has added. A file keeps the program's name for it, if that holds from here. */
static size_t add_audited_files(struct command *command, const struct steps *steps)
{
    const char *extra = steps->run->file;
    size_t count = 0;

    EACH (file, get_value(steps->profile, KEY_files)) {
        const char *name = get_text(file, KEY_file), *path = get_text(file, KEY_path);
        if (count == MOST_AUDITED_FILES || access(path, R_OK))
            continue;

        COMMAND_ADD(command, "--file", paths_are_one_file(name, path) ? name : path);
        count++;
        if (extra && paths_are_one_file(extra, path))
            extra = NULL;
    }

    if (extra)
        COMMAND_ADD(command, "--file", extra);
    return extra ? count + 1 : count;
}

static int audit_files(const struct steps *steps, const char *scratch)
{
    ARENA_SCOPE;
    const char *path = result_path(steps, AUDIT);

    struct command command = command_of_tool("overhead");
    COMMAND_ADD(&command, "-q", "--save", path);
    add_storage_words(&command, steps->run);
    if (add_audited_files(&command, steps) == 0)
        return 0;

    step_begin("auditing the files");
    progress_show(0);
    int result = step_end(command_run(command.words, scratch));

    if (result && access(path, F_OK))
        return note_failure(steps, "the files were not audited");

    /* A damaged file makes it fail too, but the result then has a warning, and the other files. */
    error_clear();
    return load_result(steps, AUDIT);
}

static int measure_storage(const struct steps *steps, const char *scratch)
{
    ARENA_SCOPE;
    struct used_storage used[MOST_FILE_SYSTEMS];
    size_t count = used_storage_find(steps->profile, used);

    for (size_t i = 0; i < count && i < COUNT_OF(used); i++) {
        const struct storage_test test = {
            .used = &used[i],
            .profile = steps->profile,
            .device_bytes = steps->device_bytes,
            .dir = steps->run->dir,
            .size = steps->run->size,
            .saved_path = result_path(steps, FIRST_STORAGE + i),
            .scratch = scratch,
        };

        step_begin("measuring the storage of %s", used[i].folder);
        progress_show((double)i / (double)count);
        int result = step_end(storage_test_run(&test));
        if (result == 0 && load_result(steps, FIRST_STORAGE + i))
            return -1;

        const char *what = text_format("the storage of '%s' was not measured", used[i].folder);
        if (result && note_failure(steps, what))
            return -1;
    }
    return 0;
}

int program_run(const struct program_run *run, const char *folder, struct result_set *set,
                int *status)
{
    ARENA_SCOPE;
    struct steps steps = {.run = run, .folder = folder, .set = set};

    if (run->file && access(run->file, R_OK))
        return fail_errno("--file: cannot read '%s'", run->file);
    if (check_result_paths(&steps) || run_profiler(&steps, status))
        return -1;
    if (!steps.profile)
        return 0;

    const char *scratch = scratch_folder(run->dir ? run->dir : scratch_temporary_dir());
    if (!scratch || remove_earlier_results(&steps) || audit_files(&steps, scratch))
        return -1;

    /* Storage that was described is not the one that the files are on. */
    if (!report_has_storage(steps.profile) && measure_storage(&steps, scratch))
        return -1;
    return scratch_remove(scratch);
}
