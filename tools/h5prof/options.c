#include "options.h"

#include "app/output.h"
#include "app/values.h"
#include "dataset/layout.h"

#include <math.h>

enum { OPTION_TRACE = FIRST_TOOL_KEY, OPTION_TIMELINE, OPTION_CACHE, OPTION_SLOTS, OPTION_W0 };

const struct argp_option h5prof_option_table[] = {
    {NULL, 0, NULL, 0, "Recording:", 1},
    {"trace", OPTION_TRACE, "FILE", 0, "Record layouts and selections, for chunk --trace", 0},
    {"timeline", OPTION_TIMELINE, "FILE", 0,
     "Export each call in Chrome's trace format, for Perfetto", 0},

    {NULL, 0, NULL, 0, "A chunk cache to give every dataset of the command:", 2},
    {"cache", OPTION_CACHE, "SIZE", 0, "Its size, such as 64MiB", 0},
    {"slots", OPTION_SLOTS, "N", 0, "Its hash slots", 0},
    {"w0", OPTION_W0, "NUMBER", 0, "Its preference, 0 to 1, for evicting chunks that are used up",
     0},

    {NULL, 0, NULL, 0, "Predict the times for files on other storage:", 3},
    STORAGE_OPTION_ROWS,
    {0},
};

struct h5prof_options h5prof_default_options(void)
{
    return (struct h5prof_options){.cache_bytes = UNKNOWN, .slots = UNKNOWN, .w0 = NAN};
}

static int check_command(char *const *command)
{
    if (!command)
        return fail_usage("no command is given; for example h5prof -- python3 script.py");

    /* Any of its words may name a file that it reads. */
    for (char *const *word = command; *word; word++)
        output_protect(*word);
    return 0;
}

int h5prof_parse_option(void *state, int key, const char *value, struct options *shared)
{
    struct h5prof_options *options = state;
    if (is_storage_option(key))
        return storage_option_parse(&options->storage, key, value);

    switch (key) {
    case OPTION_TRACE:
        return options_path("--trace", value, &options->trace);
    case OPTION_TIMELINE:
        return options_path("--timeline", value, &options->timeline);
    case OPTION_CACHE:
        return parse_size("--cache", value, 0, &options->cache_bytes);
    case OPTION_SLOTS:
        return parse_count("--slots", value, 0, MAX_SLOTS, &options->slots);
    case OPTION_W0:
        return parse_real("--w0", value, 0, 1, &options->w0);
    case ARGP_KEY_ARG:
        return options_argument(shared, value);
    default: /* ARGP_KEY_END */
        options->shared = shared;
        if (storage_options_finish(&options->storage))
            return -1;
        return check_command(shared->command);
    }
}

int h5prof_check_outputs(const struct h5prof_options *options)
{
    const struct {
        const char *option;
        const char *path;
    } outputs[] = {
        {"--trace", options->trace},
        {"--timeline", options->timeline},
        {"--save", options->shared->save},
    };

    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        if (output_check(outputs[i].option, outputs[i].path))
            return -1;

        for (size_t j = 0; j < i; j++)
            if (output_check_distinct(outputs[j].option, outputs[j].path, outputs[i].option,
                                      outputs[i].path))
                return -1;
    }
    return 0;
}
