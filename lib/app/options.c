#include "app/options.h"

#include "app/scratch.h"
#include "app/tool.h"
#include "app/values.h"
#include "base/text.h"
#include "hdf5/h5.h"
#include "report/compare/compare.h"
#include "team/team.h"

#include <string.h>
#include <unistd.h>

#define MAX_THRESHOLD_PERCENT 1e6
#define SHARED_HELP_GROUP 99 /* after any group of the tool's own */

enum {
    OPTION_FIELDS = 'f',
    OPTION_QUIET = 'q',
    OPTION_VERBOSE = 'v',
    OPTION_FORMAT = 0x100, /* from here on there is no short form */
    OPTION_SORT,
    OPTION_FULL,
    OPTION_SAVE,
    OPTION_LOAD,
    OPTION_COMPARE,
    OPTION_THRESHOLD,
    OPTION_PLOT,
    OPTION_DIR,
    OPTION_SEED,
};

static const struct argp_option shared_options[] = {
    {"format", OPTION_FORMAT, "FORMAT", 0, "Print a table (the default), json or csv", 0},
    {"fields", OPTION_FIELDS, "LIST", 0, "Show these columns, or all", 0},
    {"sort", OPTION_SORT, "FIELD", 0,
     "Order rows by a column: figures largest first, names and settings ascending; "
     "+FIELD ascends, -FIELD descends",
     0},
    {"full", OPTION_FULL, NULL, 0,
     "Show every table and finding, with nothing folded; --fields and --sort do too", 0},
    {"save", OPTION_SAVE, "FILE", 0, "Also save the whole result as JSON", 0},
    {"load", OPTION_LOAD, "FILE", 0, "Show, plot or compare a saved result instead of running", 0},
    {"compare", OPTION_COMPARE, "FILE", 0,
     "Compare with a saved result and exit 3 on a regression; "
     "--compare OLD NEW compares two without running",
     0},
    {"threshold", OPTION_THRESHOLD, "PERCENT", 0,
     "The change that counts as a regression "
     "(default 5 for times; counts must match unless this is given)",
     0},
    {"plot", OPTION_PLOT, "DIR", 0, "Write a gnuplot script and its data into DIR", 0},
    {"dir", OPTION_DIR, "DIR", 0,
     "Where scratch files go (default . for those that are measured, else $TMPDIR)", 0},
    {"seed", OPTION_SEED, "N", 0, "Seed for data and random orders (default 1)", 0},
    {"verbose", OPTION_VERBOSE, NULL, 0, "Name and time each step on stderr", 0},
    {"quiet", OPTION_QUIET, NULL, 0, "No progress or warnings", 0},
    {0},
};

static const char *const format_names[] = {
    [FORMAT_TABLE] = "table",
    [FORMAT_JSON] = "json",
    [FORMAT_CSV] = "csv",
    NULL,
};

struct given_name {
    const struct argp_option *row;
    const char *value;
    struct given_name *earlier;
};

/* What argp hands to both of its parsers. */
struct parser {
    const struct tool *tool;
    void *state;
    struct options *options;

    struct given_names shared_names, tools_names;
    const char *tools_argument; /* one that is for a run */
};

/* The column of that name, if the tool offers it; or NULL. */
static const struct column *find_field(const char *option, const char *name,
                                       const struct tool *tool)
{
    const struct column *column = column_find(name);
    if (column && keys_contain(tool->fields, column->key))
        return column;

    (void)fail_usage("%s: '%s' is not a field of %s; choose from %s", option, name, tool->name,
                     keys_text(tool->fields));
    return NULL;
}

static int parse_fields(const char *list, const struct tool *tool, const enum key **fields)
{
    struct key_list *chosen = arena_new(arena_current(), 1, sizeof *chosen);
    if (!chosen)
        return -1;

    key_list_add(chosen, KEYS(KEY_name));
    while (list) {
        char item[MAX_ITEM];
        next_item(&list, ",", item);

        if (strcasecmp(item, "all") == 0) {
            *chosen = (struct key_list){0};
            key_list_add(chosen, tool->fields);
            continue;
        }

        const struct column *column = find_field("--fields", item, tool);
        if (!column)
            return -1;
        key_list_add(chosen, KEYS(column->key));
    }

    *fields = chosen->keys;
    return 0;
}

static int parse_sort(const char *text, const struct tool *tool, struct options *options)
{
    bool has_sign = *text == '+' || *text == '-';
    const struct column *column = find_field("--sort", has_sign ? text + 1 : text, tool);
    if (!column)
        return -1;

    bool is_figure = column->unit != UNIT_TEXT && !column_identifies_row(column);
    bool descends = has_sign ? *text == '-' : is_figure;
    options->sort_key = column->key;
    options->sort_direction = descends ? DESCENDING : ASCENDING;
    return 0;
}

static int parse_threshold(const char *text, struct options *options)
{
    size_t length = strlen(text);
    if (length > 1 && text[length - 1] == '%')
        text = text_format("%.*s", (int)length - 1, text);

    options->threshold_given = true;
    return parse_real("--threshold", text, 0, MAX_THRESHOLD_PERCENT, &options->threshold_percent);
}

const char *options_saved_result(const struct options *options)
{
    const char *path = options->save;

    if (!path || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        return NULL;
    return strstr(path, SCRATCH_PREFIX) ? NULL : path; /* as from h5gauge-report */
}

void put_sweep(json_t *object, enum key key, const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->count; i++)
        add_count(put_array(object, key), (uint64_t)sweep->values[i].number);
}

int options_path(const char *option, const char *text, const char **path)
{
    if (!*text)
        return fail_usage("%s: the name is empty", option);
    if (strncmp(text, "--", 2) == 0)
        return fail_usage("%s needs a name before '%s'; for one that starts so, write ./%s", option,
                          text, text);

    *path = text;
    return 0;
}

/* NULL if the table has no such option, or its value is no name. */
static const struct argp_option *find_naming_row(const struct argp_option *table, int key)
{
    static const char *const kinds[] = {"FILE", "FILE...", "DIR", "PATH", NULL};

    for (const struct argp_option *row = table; row->name || row->doc; row++)
        if (row->key == key && row->arg && find_name(row->arg, kinds) >= 0)
            return row;
    return NULL;
}

int options_note_name(struct given_names *given, const struct argp_option *table, int key,
                      const char *value)
{
    const struct argp_option *row = find_naming_row(table, key);
    if (!row)
        return 0;

    bool takes_several = strstr(row->arg, "...") != NULL;
    for (const struct given_name *name = given->latest; name && !takes_several;
         name = name->earlier)
        if (name->row == row && strcmp(name->value, value) != 0)
            return fail_usage("--%s is given twice, as '%s' and '%s'; it takes one", row->name,
                              name->value, value);

    struct given_name *name = arena_new(arena_current(), 1, sizeof *name);
    if (!name)
        return -1;

    *name = (struct given_name){.row = row, .value = value, .earlier = given->latest};
    given->latest = name;
    return 0;
}

int options_argument(struct options *options, const char *argument)
{
    if (!options->compare || options->load)
        return fail_usage("unexpected argument '%s'; see --help", argument);

    options->load = argument;
    return 0;
}

static int parse_load(const char *path, struct options *options)
{
    if (options->load && strcmp(options->load, path) != 0)
        return fail_usage("--load: '%s' would be a third result beside --compare OLD NEW", path);
    return options_path("--load", path, &options->load);
}

static error_t argp_result(int result)
{
    return result ? EINVAL : 0;
}

static error_t parse_shared_option(int key, char *value, struct argp_state *argp)
{
    struct parser *parser = argp->input;
    struct options *options = parser->options;

    /* The second --compare is the NEW of --compare OLD NEW. */
    if (key == OPTION_COMPARE && options->compare)
        return argp_result(options_argument(options, value));
    if (options_note_name(&parser->shared_names, shared_options, key, value))
        return EINVAL;

    switch (key) {
    case OPTION_FORMAT:
        return argp_result(parse_choice("--format", value, format_names, &options->format));
    case OPTION_FIELDS:
        return argp_result(parse_fields(value, parser->tool, &options->fields));
    case OPTION_SORT:
        return argp_result(parse_sort(value, parser->tool, options));
    case OPTION_FULL:
        options->full = true;
        return 0;
    case OPTION_SAVE:
        return argp_result(options_path("--save", value, &options->save));
    case OPTION_LOAD:
        return argp_result(parse_load(value, options));
    case OPTION_COMPARE:
        return argp_result(options_path("--compare", value, &options->compare));
    case OPTION_THRESHOLD:
        return argp_result(parse_threshold(value, options));
    case OPTION_PLOT:
        return argp_result(options_path("--plot", value, &options->plot));
    case OPTION_DIR:
        options->work_dir = value;
        options->dir_given = true;
        return argp_result(options_path("--dir", value, &options->dir));
    case OPTION_SEED:
        return argp_result(parse_count("--seed", value, 0, MAX_SIZE, &options->seed));
    case OPTION_VERBOSE:
        options->verbosity = VERBOSE;
        return 0;
    case OPTION_QUIET:
        options->verbosity = QUIET;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* With no -- before it, a file that is not a program is the NEW of --compare OLD NEW. */
static bool is_second_result(const char *argument, const struct argp_state *argp)
{
    const struct parser *parser = argp->input;
    bool follows_dashes = argp->quoted && argp->next > argp->quoted;

    if (!parser->options->compare || follows_dashes)
        return false;
    return access(argument, R_OK) == 0 && access(argument, X_OK) != 0;
}

char **options_take_command(struct argp_state *argp)
{
    char **command = &argp->argv[argp->next - 1];

    argp->next = argp->argc;
    return command;
}

static int take_argument(struct parser *parser, const char *word, struct argp_state *argp)
{
    struct options *options = parser->options;

    if (parser->tool->wraps_command && !is_second_result(word, argp))
        options->command = options_take_command(argp);
    else if (parser->tool->parse(parser->state, ARGP_KEY_ARG, word, options))
        return -1;

    if (word != options->load)
        parser->tools_argument = word;
    return 0;
}

/* With a saved result nothing runs, so whatever was named for a run would be ignored. */
static int check_nothing_is_for_a_run(const struct parser *parser)
{
    const char *load = parser->options->load;
    const struct given_name *name = parser->tools_names.latest;

    if (name)
        return fail_usage("--%s goes with a run, not with the saved result '%s'", name->row->name,
                          load);
    if (parser->tools_argument && parser->tools_argument != load)
        return fail_usage("'%s' goes with a run, not with the saved result '%s'",
                          parser->tools_argument, load);
    return 0;
}

static int finish(const struct parser *parser)
{
    struct options *options = parser->options;

    /* The tool may yet take its one argument for the NEW of --compare OLD NEW. */
    if (!options->load && parser->tool->parse(parser->state, ARGP_KEY_END, NULL, options))
        return -1;
    return options->load ? check_nothing_is_for_a_run(parser) : 0;
}

static error_t parse_tool_option(int key, char *value, struct argp_state *argp)
{
    struct parser *parser = argp->input;

    switch (key) {
    case ARGP_KEY_INIT:
        argp->child_inputs[0] = parser;
        argp->err_stream = NULL; /* getopt's one line is enough */
        return 0;
    case ARGP_KEY_ARG:
        return argp_result(take_argument(parser, value, argp));
    case ARGP_KEY_END:
        return argp_result(finish(parser));
    default:
        if (key < FIRST_TOOL_KEY || key > LAST_TOOL_KEY)
            return ARGP_ERR_UNKNOWN;
    }

    if (options_note_name(&parser->tools_names, parser->tool->options, key, value))
        return EINVAL;
    return argp_result(parser->tool->parse(parser->state, key, value, parser->options));
}

static void print_version(FILE *out, struct argp_state *argp)
{
    fprintf(out, "%s (h5gauge) %s\n", argp->name, H5GAUGE_VERSION);
    fprintf(out, "HDF5 %s%s\n", h5_version(), team_has_mpi() ? ", with MPI" : "");
}

int options_run_parser(const struct argp *argp, int argc, char **argv, unsigned flags, void *input)
{
    argp_program_version_hook = print_version;
    argv[0] = program_invocation_short_name; /* getopt's messages start with it */

    error_t error = argp_parse(argp, argc, argv, flags, NULL, input);
    if (error == ENOMEM)
        error_out_of_memory();
    return error ? -1 : 0;
}

int options_parse(const struct tool *tool, void *state, int argc, char **argv,
                  struct options *options)
{
    const struct argp shared = {.options = shared_options, .parser = parse_shared_option};
    const struct argp_child children[] = {
        {.argp = &shared, .header = "Results:", .group = SHARED_HELP_GROUP},
        {0},
    };
    const struct argp argp = {
        .options = tool->options,
        .parser = parse_tool_option,
        .args_doc = tool->arguments,
        .doc = tool->doc,
        .children = children,
    };

    unsigned flags = 0;
    if (tool->wraps_command)
        flags |= ARGP_IN_ORDER;
    if (team_rank() > 0)
        flags |= ARGP_SILENT;

    *options = (struct options){
        .dir = ".",
        .work_dir = scratch_temporary_dir(),
        .seed = 1,
        .threshold_percent = DEFAULT_THRESHOLD_PERCENT,
    };

    struct parser parser = {.tool = tool, .state = state, .options = options};
    return options_run_parser(&argp, argc, argv, flags, &parser);
}
