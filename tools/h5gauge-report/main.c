#include "app/output.h"
#include "app/program.h"
#include "app/progress.h"
#include "app/scratch.h"
#include "app/values.h"
#include "page.h"
#include "report/saved.h"
#include "suite.h"

#include <argp.h>
#include <string.h>
#include <sys/stat.h>

#define NAME "h5gauge-report"

enum { DIRECTORY = 0x100, SIZE, FILE_NAME, RESULTS };

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "The page to write (default report.html)", 0},
    {"dir", DIRECTORY, "DIR", 0, "The storage to measure, where scratch files go (default .)", 0},
    {"size", SIZE, "SIZE", 0, "The size of the device test's files, at least 4MiB (default 256MiB)",
     0},
    {"file", FILE_NAME, "FILE", 0, "Also audit this HDF5 file", 0},
    {"results", RESULTS, "DIR", 0, "Keep the results in DIR, for a later page", 0},
    {"verbose", 'v', NULL, 0, "Name and time each step on stderr", 0},
    {"quiet", 'q', NULL, 0, "No progress", 0},
    {0}};

struct request {
    struct suite suite;
    const char *output, *results;
    enum verbosity verbosity;
    struct set sets[MAX_SETS];
    size_t count;
};

static error_t parse(int key, char *value, struct argp_state *argp)
{
    struct request *request = argp->input;
    switch (key) {
    case ARGP_KEY_INIT:
        argp->err_stream = NULL;
        break;
    case 'o':
        request->output = value;
        break;
    case DIRECTORY:
        request->suite.dir = value;
        break;
    case SIZE:
        request->suite.size = value;
        (void)parse_size("--size", value, 4 * MIB, &(uint64_t){0});
        break;
    case FILE_NAME:
        request->suite.file = value;
        output_protect(value);
        break;
    case RESULTS:
        request->results = value;
        break;
    case 'v':
        request->verbosity = VERBOSE;
        break;
    case 'q':
        request->verbosity = QUIET;
        break;
    case ARGP_KEY_ARG:
        if (request->count < MAX_SETS)
            request->sets[request->count++].title = value;
        else
            (void)fail_usage(
                "'%s' is a third set of results; put those that belong together in one directory",
                value);
        break;
    case ARGP_KEY_END:
        if (request->count && (request->results || request->suite.file))
            (void)fail_usage("--results and --file go with a run, not with saved results");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return error_status() ? EINVAL : 0;
}

static int add_result(struct set *set, const char *path, const char *name)
{
    json_t *report = saved_read(path, NULL);
    if (!report)
        return -1;
    output_protect(path);
    json_object_set_new(report, key_name(KEY_path), json_string_nocheck(path));
    return json_object_set_new_nocheck(
        set->results,
        name ? text_format("%.*s", (int)(strrchr(name, '.') - name), name)
             : get_text(report, KEY_tool),
        report);
}

static int load_set(struct set *set, const char *path)
{
    struct stat status;
    set->results = json_object();
    if (stat(path, &status) || !S_ISDIR(status.st_mode))
        return add_result(set, path, NULL);
    json_auto_t *names = folder_names(path, ".json");
    EACH (name, names)
        if (add_result(set, text_format("%s/%s", path, as_text(name)), as_text(name)))
            return -1;
    return json_array_size(names) ? 0 : fail("'%s' has no saved results (*.json)", path);
}

static int run(struct request *request)
{
    struct output output;
    progress_start(NAME, request->verbosity);
    if (scratch_start() || output_check("--output", request->output))
        return -1;
    for (size_t i = 0; i < request->count; i++)
        if (load_set(&request->sets[i], request->sets[i].title))
            return -1;
    if (!request->count) {
        const char *folder =
            request->results ? request->results : scratch_folder(request->suite.dir);
        request->sets[request->count++].title = text_format("Measured in '%s'", request->suite.dir);
        if (!folder || output_folder(folder) || suite_run(&request->suite, folder) ||
            load_set(request->sets, folder))
            return -1;
    }
    step_begin("writing %s", request->output);
    if (!output_open(&output, request->output))
        (void)page_write(request->sets, request->count, request->suite.dir, output.file);
    return step_end(output_close(&output));
}

int main(int argc, char **argv)
{
    static struct request request = {{".", "256MiB", NULL}, .output = "report.html"};
    static const struct argp argp = {
        options, parse, "[RESULTS [OTHER-RESULTS]]",
        .doc =
            "Write one self-contained HTML page of h5gauge's results.\v"
            "With no RESULTS it runs the suite, which takes under a minute on a fast disk. RESULTS "
            "is a "
            "file that a tool's --save wrote, or a directory of them. Two are laid side by side."};
    program_start();
    argp_program_version = NAME " (h5gauge) " H5GAUGE_VERSION;
    argv[0] = program_invocation_short_name;
    if (argp_parse(&argp, argc, argv, 0, NULL, &request))
        program_end(NAME, error_status() ? -1 : STATUS_USAGE);
    program_end(NAME, run(&request));
}
