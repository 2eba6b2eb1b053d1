#include "options.h"

#include "access/boost_limits.h"
#include "app/options.h"
#include "app/values.h"
#include "base/resource_limits.h"

enum {
    OPTION_VERBOSE = 'v',
    OPTION_THREADS = FIRST_TOOL_KEY,
    OPTION_MEMORY,
    OPTION_VERIFY,
};

static const char help[] =
    "Make an unmodified program's reads of compressed HDF5 and netCDF-4 data faster.\v"
    "It decodes chunks on all cores, reads ahead, and keeps them across reopens. Any read that it "
    "is not sure of goes to HDF5, and so does every write. It exits as the command did.\n"
    "  h5boost -v -- python3 train.py\n"
    "  h5boost --verify -- python3 train.py";

static const struct argp_option option_table[] = {
    {"threads", OPTION_THREADS, "N", 0,
     "Threads that decode, in each process (default: one for each core that it may use)", 0},
    {"memory", OPTION_MEMORY, "SIZE", 0,
     "The cache of each process (default: an eighth of the free memory, up to 2G)", 0},
    {"verify", OPTION_VERIFY, NULL, 0,
     "Have HDF5 do each read too, and exit 3 at the first difference", 0},
    {"verbose", OPTION_VERBOSE, NULL, 0, "End with what was served, what was passed on and why", 0},
    {0},
};

static int take_option(int key, const char *value, struct argp_state *argp)
{
    struct h5boost_options *options = argp->input;

    switch (key) {
    case OPTION_THREADS:
        return parse_count("--threads", value, 1, MAX_THREADS, &options->threads);
    case OPTION_MEMORY:
        return parse_size("--memory", value, LEAST_BOOST_MEMORY_BYTES, &options->memory_bytes);
    case OPTION_VERIFY:
        options->verify = true;
        return 0;
    case OPTION_VERBOSE:
        options->verbose = true;
        return 0;
    case ARGP_KEY_INIT:
        argp->err_stream = NULL; /* getopt's one line is enough */
        return 0;
    case ARGP_KEY_ARG:
        options->command = options_take_command(argp);
        return 0;
    case ARGP_KEY_NO_ARGS:
        return fail_usage("give a command, as in: h5boost -- python3 script.py");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_option(int key, char *value, struct argp_state *argp)
{
    int result = take_option(key, value, argp);

    return result < 0 ? EINVAL : result;
}

int h5boost_parse_options(int argc, char **argv, struct h5boost_options *options)
{
    const struct argp argp = {
        .options = option_table,
        .parser = parse_option,
        .args_doc = "-- COMMAND...",
        .doc = help,
    };

    *options = (struct h5boost_options){0};
    return options_run_parser(&argp, argc, argv, ARGP_IN_ORDER, options);
}
