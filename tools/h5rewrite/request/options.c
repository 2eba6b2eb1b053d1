#include "h5rewrite/request/request.h"

#include "app/filter_values.h"
#include "app/output.h"
#include "app/values.h"
#include "base/memory.h"
#include "base/resource_limits.h"
#include "team/team.h"

#include <string.h>

#define LEAST_MEMORY_BYTES KIB

enum {
    OPTION_INTO = FIRST_TOOL_KEY,
    OPTION_MASTER,
    OPTION_AUTO,
    OPTION_DATASET,
    OPTION_CHUNK,
    OPTION_FILTER,
    OPTION_PLAN,
    OPTION_PAGE_SIZE,
    OPTION_FILE_FORMAT,
    OPTION_MEMORY,
    OPTION_THREADS,
    OPTION_DRY_RUN,
    OPTION_NO_VERIFY,
    OPTION_FORCE,
    OPTION_DROP_UNLINKED,
};

const char *const format_choice_names[] = {
    [FORMAT_KEEP] = "keep", [FORMAT_LATEST] = "latest", NULL};

const struct argp_option rewrite_option_table[] = {
    {NULL, 0, NULL, 0, "What to change (default: nothing but lost space):", 1},
    {"auto", OPTION_AUTO, NULL, 0,
     "Make the file smaller, with the same types and values: compress what gains by gzip, or by "
     "--filter, and mend tiny and padded chunks",
     0},
    {"dataset", OPTION_DATASET, "GLOB", 0,
     "The datasets that the next --chunk and --filter are for (default all); repeat it for others",
     0},
    {"chunk", OPTION_CHUNK, "SHAPE", 0,
     "Their new chunks, such as 240x20x20, with : for a whole axis; or contiguous", 0},
    {"filter", OPTION_FILTER, "LIST", 0, FILTER_HELP, 0},
    {"plan", OPTION_PLAN, "FILE", 0,
     "Make the changes that chunk, overhead or h5prof advised in a result that it saved", 0},
    {"page-size", OPTION_PAGE_SIZE, "SIZE", 0,
     "Lay the file out in pages, such as 4MiB, which needs HDF5 1.10's format; 0 for none", 0},
    {"file-format", OPTION_FILE_FORMAT, "FORMAT", 0,
     "keep (the default), or latest, which is HDF5 1.10's", 0},

    {NULL, 0, NULL, 0, "How:", 2},
    {"into", OPTION_INTO, "DIR", 0, "Write each FILE into DIR, under its own name", 0},
    {"master", OPTION_MASTER, "FILE", 0,
     "A file whose virtual datasets read the FILEs: copy it into DIR as it is, so that it reads "
     "their copies",
     0},
    {"memory", OPTION_MEMORY, "SIZE", 0,
     "The most to use for data (default 1GiB, or half of what is free); a dataset that needs more "
     "goes through a scratch file, beside the output or in --dir",
     0},
    {"threads", OPTION_THREADS, "N", 0, "How many encode and decode (default: one for each core)",
     0},
    {"dry-run", OPTION_DRY_RUN, NULL, 0,
     "Write nothing; estimate the size, time, memory and scratch space", 0},
    {"drop-unlinked", OPTION_DROP_UNLINKED, NULL, 0,
     "Take objects that only references lead to for deleted, and make those references null", 0},
    {"no-verify", OPTION_NO_VERIFY, NULL, 0, "Do not read the copy back and compare it", 0},
    {"force", OPTION_FORCE, NULL, 0, "Replace an output that exists", 0},
    {0},
};

struct rewrite_options rewrite_options_default(void)
{
    return (struct rewrite_options){
        .request = {.page_bytes = UNKNOWN, .format = FORMAT_NOT_GIVEN},
        .resources.threads = system_cores(),
        .verifies = true,
    };
}

static int add_rule(struct rewrite_options *options, const char *pattern)
{
    struct rewrite_request *request = &options->request;
    if (pattern && !*pattern)
        return fail_usage("--dataset: the name is empty");
    return ARRAY_APPEND(request->rules, request->rule_count, options->rule_capacity,
                        (struct dataset_rule){.pattern = pattern});
}

static bool changes_nothing(const struct dataset_rule *rule)
{
    return !rule->sets_layout && !rule->sets_filters;
}

static int parse_change(struct rewrite_options *options, int key, const char *value)
{
    struct rewrite_request *request = &options->request;
    if (request->rule_count == 0 && add_rule(options, NULL))
        return -1;

    struct dataset_rule *rule = &request->rules[request->rule_count - 1];
    bool *is_set = key == OPTION_CHUNK ? &rule->sets_layout : &rule->sets_filters;
    if (*is_set)
        return fail_usage("%s is given twice for the same datasets; put each after its own "
                          "--dataset",
                          key == OPTION_CHUNK ? "--chunk" : "--filter");
    *is_set = true;

    if (key == OPTION_FILTER)
        return parse_filters("--filter", value, &rule->filters);
    if (strcasecmp(value, "contiguous") == 0)
        return 0;
    return parse_shape("--chunk", value, true, &rule->chunk);
}

static int check_rule(const struct dataset_rule *rule, bool shrinks)
{
    if (shrinks && rule->sets_layout)
        return fail_usage("--auto chooses the chunks itself; leave out --chunk, or --auto");
    if (shrinks && rule->filters.count > 0 && !filters_compress(&rule->filters))
        return fail_usage("--auto needs a --filter that compresses; for example shuffle+zstd");
    if (changes_nothing(rule))
        return fail_usage("--dataset '%s' has no --chunk or --filter after it", rule->pattern);
    if (rule->sets_layout && rule->chunk.rank == 0 && rule->filters.count > 0)
        return fail_usage("--chunk contiguous cannot go with a --filter: only chunks are filtered");
    return 0;
}

static int parse_page_size(const char *text, uint64_t *bytes)
{
    if (parse_size("--page-size", text, NO_PAGES, bytes))
        return -1;
    if (*bytes != NO_PAGES && (*bytes < LEAST_PAGE_BYTES || *bytes > MOST_PAGE_BYTES))
        return fail_usage("--page-size: '%s' is not from 512 bytes to 1GiB, or 0 for no pages",
                          text);
    return 0;
}

static int parse_threads(const char *text, struct resources *resources)
{
    uint64_t threads;
    if (parse_count("--threads", text, 1, MAX_THREADS, &threads))
        return -1;

    resources->threads = (unsigned)threads;
    return 0;
}

static int add_file(struct rewrite_options *options, const char *path)
{
    if (!*path)
        return fail_usage("a file's name is empty");
    return ARRAY_APPEND(options->files, options->file_count, options->file_capacity, path);
}

static int check_files(const struct rewrite_options *options)
{
    if (options->into && options->file_count == 0 && !options->plan)
        return fail_usage("--into needs the files to rewrite; for example --into new *.h5");
    if (options->master && !options->into)
        return fail_usage("--master needs --into, and the files that it reads");
    if (options->into || options->file_count == 2)
        return 0;

    if (options->file_count > 2)
        return fail_usage("%zu files are given; name IN and OUT, or use --into DIR for several",
                          options->file_count);
    return fail_usage("name the file and its copy; for example h5rewrite in.h5 out.h5");
}

static int default_memory(struct resources *resources)
{
    uint64_t free_bytes;
    if (system_free_memory(&free_bytes))
        return -1;

    resources->memory_bytes = max_u64(MIB, min_u64(USUAL_REWRITE_MEMORY, free_bytes / 2));
    return 0;
}

static int finish(struct rewrite_options *options, struct options *shared)
{
    if (shared->compare && !options->into && options->file_count == 1)
        return options_argument(shared, options->files[0]);

    if (team_size() > 1)
        return fail_usage("it uses threads, not ranks; run it without mpirun");
    if (options->plan && options->request.rule_count > 0)
        return fail_usage("--plan has its own datasets; leave out --dataset, --chunk and --filter");
    if (options->plan && options->request.shrinks)
        return fail_usage("--auto makes its own plan; leave out --plan, or --auto");
    if (check_files(options))
        return -1;

    for (size_t i = 0; i < options->request.rule_count; i++)
        if (check_rule(&options->request.rules[i], options->request.shrinks))
            return -1;

    size_t inputs = options->into ? options->file_count : 1;
    for (size_t i = 0; i < inputs; i++)
        output_protect(options->files[i]);

    options->scratch_dir = shared->dir_given ? shared->dir : NULL;
    return options->memory_given ? 0 : default_memory(&options->resources);
}

int rewrite_options_parse(void *state, int key, const char *value, struct options *shared)
{
    struct rewrite_options *options = state;

    switch (key) {
    case OPTION_AUTO:
        options->request.shrinks = true;
        return 0;
    case OPTION_DATASET:
        return add_rule(options, value);
    case OPTION_CHUNK:
    case OPTION_FILTER:
        return parse_change(options, key, value);
    case OPTION_PLAN:
        output_protect(value);
        return options_path("--plan", value, &options->plan);
    case OPTION_PAGE_SIZE:
        return parse_page_size(value, &options->request.page_bytes);
    case OPTION_FILE_FORMAT:
        return parse_choice("--file-format", value, format_choice_names, &options->request.format);

    case OPTION_INTO:
        return options_path("--into", value, &options->into);
    case OPTION_MASTER:
        output_protect(value);
        return options_path("--master", value, &options->master);
    case OPTION_MEMORY:
        options->memory_given = true;
        return parse_size("--memory", value, LEAST_MEMORY_BYTES, &options->resources.memory_bytes);
    case OPTION_THREADS:
        return parse_threads(value, &options->resources);
    case OPTION_DRY_RUN:
        options->dry_run = true;
        return 0;
    case OPTION_NO_VERIFY:
        options->verifies = false;
        return 0;
    case OPTION_DROP_UNLINKED:
        options->drops_unlinked = true;
        return 0;
    case OPTION_FORCE:
        options->force = true;
        return 0;

    case ARGP_KEY_ARG:
        return add_file(options, value);
    default: /* ARGP_KEY_END */
        return finish(options, shared);
    }
}
