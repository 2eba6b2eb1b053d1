#include "app/options.h"

#include "app/tool.h"
#include "app/values.h"
#include "base/text.h"
#include "dataset/h5.h"
#include "report/columns.h"
#include "team/team.h"

#include <string.h>
#include <unistd.h>

enum { FORMAT = 0x100, SORT, SAVE, LOAD, COMPARE, THRESHOLD, PLOT, DIRECTORY, SEED };

static const struct argp_option shared_options[] = {
    {"format", FORMAT, "FORMAT", 0, "Print a table (the default), json or csv", 0},
    {"fields", 'f', "LIST", 0, "Show these columns, or all", 0},
    {"sort", SORT, "FIELD", 0,
     "Order rows by a column: figures largest first, names and settings ascending; +FIELD ascends, "
     "-FIELD "
     "descends",
     0},
    {"save", SAVE, "FILE", 0, "Also save the whole result as JSON", 0},
    {"load", LOAD, "FILE", 0, "Show, plot or compare a saved result instead of running", 0},
    {"compare", COMPARE, "FILE", 0,
     "Compare with a saved result and exit 3 on a regression; --compare OLD NEW compares two "
     "without running",
     0},
    {"threshold", THRESHOLD, "PERCENT", 0,
     "The change that counts as a regression (default 5 for times; counts must match unless this "
     "is given)",
     0},
    {"plot", PLOT, "DIR", 0, "Write a gnuplot script and its data into DIR", 0},
    {"dir", DIRECTORY, "DIR", 0, "Where scratch files go (default .)", 0},
    {"seed", SEED, "N", 0, "Seed for data and random orders (default 1)", 0},
    {"verbose", 'v', NULL, 0, "Name and time each step on stderr", 0},
    {"quiet", 'q', NULL, 0, "No progress or warnings", 0},
    {0}};

struct parsing {
    const struct tool *tool;
    void *state;
    struct options *options;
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

int options_argument(struct options *options, const char *argument)
{
    if (!options->compare || options->load)
        return fail_usage("unexpected argument '%s'; see --help", argument);
    options->load = argument;
    return 0;
}

static int parse_path(const char *option, const char *value, const char **path)
{
    *path = value;
    return *value ? 0 : fail_usage("%s: the name is empty", option);
}

static error_t parse_shared(int key, char *value, struct argp_state *argp)
{
    const struct parsing *parsing = argp->input;
    struct options *options = parsing->options;
    int result = 0;
    switch (key) {
    case FORMAT:
        result =
            parse_choice("--format", value, (const char *const[]){"table", "json", "csv", NULL},
                         &options->format);
        break;
    case 'f':
        result = parse_fields(value, parsing->tool, &options->fields);
        break;
    case SORT:
        result = parse_sort(value, parsing->tool, options);
        break;
    case SAVE:
        result = parse_path("--save", value, &options->save);
        break;
    case LOAD:
        result = parse_path("--load", value, &options->load);
        break;
    case COMPARE:
        result = options->compare ? options_argument(options, value)
                                  : parse_path("--compare", value, &options->compare);
        break;
    case THRESHOLD: {
        size_t length = strlen(value);
        const char *number = length > 1 && value[length - 1] == '%'
                                 ? text_format("%.*s", (int)length - 1, value)
                                 : value;
        options->threshold_given = true;
        result = parse_real("--threshold", number, 0, 1e6, &options->threshold_percent);
        break;
    }
    case PLOT:
        result = parse_path("--plot", value, &options->plot);
        break;
    case DIRECTORY:
        result = parse_path("--dir", value, &options->dir);
        break;
    case SEED:
        result = parse_count("--seed", value, 0, MAX_SIZE, &options->seed);
        break;
    case 'v':
        options->verbosity = VERBOSE;
        break;
    case 'q':
        options->verbosity = QUIET;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return result ? EINVAL : 0;
}

static error_t parse_own(int key, char *value, struct argp_state *argp)
{
    struct parsing *parsing = argp->input;
    if (key == ARGP_KEY_INIT) {
        argp->child_inputs[0] = parsing;
        argp->err_stream = NULL; /* getopt's one line is enough */
        return 0;
    }
    /* With no -- before it, a file that is not a program is the NEW of --compare OLD NEW. */
    bool is_result = key == ARGP_KEY_ARG && parsing->options->compare &&
                     !(argp->quoted && argp->next > argp->quoted) && !access(value, R_OK) &&
                     access(value, X_OK);
    if (key == ARGP_KEY_ARG && parsing->tool->wraps_command && !is_result) {
        parsing->options->command = &argp->argv[argp->next - 1];
        argp->next = argp->argc;
        return 0;
    }
    if (key != ARGP_KEY_ARG && key != ARGP_KEY_END &&
        (key < FIRST_TOOL_KEY || key > 2 * FIRST_TOOL_KEY))
        return ARGP_ERR_UNKNOWN;
    if (key == ARGP_KEY_END && parsing->options->load)
        return 0;
    return parsing->tool->parse(parsing->state, key, value, parsing->options) ? EINVAL : 0;
}

static void print_version(FILE *out, struct argp_state *argp)
{
    fprintf(out, "%s (h5gauge) %s\nHDF5 %s%s\n", argp->name, H5GAUGE_VERSION, h5_version(),
            team_has_mpi() ? ", with MPI" : "");
}

int options_parse(const struct tool *tool, void *state, int argc, char **argv,
                  struct options *options)
{
    const struct argp shared = {.options = shared_options, .parser = parse_shared};
    const struct argp_child children[] = {{&shared, 0, "Results:", 99}, {0}};
    const struct argp own = {.options = tool->options,
                             .parser = parse_own,
                             .args_doc = tool->arguments,
                             .doc = tool->doc,
                             .children = children};
    struct parsing parsing = {tool, state, options};
    *options = (struct options){.dir = ".", .seed = 1, .threshold_percent = 5};
    argp_program_version_hook = print_version;
    argv[0] = program_invocation_short_name;
    unsigned flags = (tool->wraps_command ? ARGP_IN_ORDER : 0U) | (team_rank() ? ARGP_SILENT : 0U);
    error_t error = argp_parse(&own, argc, argv, flags, NULL, &parsing);
    if (error == ENOMEM)
        error_out_of_memory();
    return error ? -1 : 0;
}
