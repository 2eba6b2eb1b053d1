/* h5boost: runs a command with preload/ loaded into it. */
#include "access/boost_rules.h"
#include "app/child.h"
#include "app/options.h"
#include "app/preloading.h"
#include "app/program.h"
#include "app/values.h"
#include "base/resource_limits.h"
#include "base/text.h"
#include "gauge/gauge.h"
#include "h5boost/summary.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NAME "h5boost"

struct h5boost_options {
    /* Where these are 0, each process of the command chooses for itself. */
    uint64_t threads;
    uint64_t memory_bytes;

    bool reads_only, fast_gzip;
    bool verify;
    bool verbose;
    char **command;
};

enum {
    OPTION_VERBOSE = 'v',
    OPTION_THREADS = FIRST_TOOL_KEY,
    OPTION_MEMORY,
    OPTION_READS_ONLY,
    OPTION_FAST_GZIP,
    OPTION_VERIFY,
};

static const char help[] =
    "Make an unmodified program's reads and writes of HDF5 and netCDF-4 data faster.\v"
    "It decodes and compresses chunks on all cores, reads ahead, and keeps chunks that are used "
    "again. Any read that it is not sure of goes to HDF5, and HDF5 does every write. It exits as "
    "the command did.\n"
    "  h5boost -v -- python3 train.py\n"
    "  h5boost --verify -- python3 train.py";

static const struct argp_option option_table[] = {
    {"threads", OPTION_THREADS, "N", 0,
     "Threads that decode and compress, in each process (default: one for each core that it may "
     "use)",
     0},
    {"memory", OPTION_MEMORY, "SIZE", 0,
     "What it may hold in each process (default: an eighth of the free memory, up to 2G)", 0},
    {"reads-only", OPTION_READS_ONLY, NULL, 0,
     "Leave writes alone, so that output files are as without h5boost", 0},
    {"fast-gzip", OPTION_FAST_GZIP, NULL, 0,
     "Use the fastest gzip encoder, whatever level the program asks for; files get larger", 0},
    {"verify", OPTION_VERIFY, NULL, 0,
     "Have HDF5 do each read too, and decode each chunk that h5boost encodes; exit 3 at the first "
     "difference",
     0},
    {"verbose", OPTION_VERBOSE, NULL, 0,
     "End with what was done for reads and writes, what was not and why", 0},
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
    case OPTION_READS_ONLY:
        options->reads_only = true;
        return 0;
    case OPTION_FAST_GZIP:
        options->fast_gzip = true;
        return 0;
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
    case ARGP_KEY_END:
        if (options->reads_only && options->fast_gzip)
            return fail_usage("--fast-gzip changes what is written, which --reads-only forbids");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_option(int key, char *value, struct argp_state *argp)
{
    int result = take_option(key, value, argp);

    return result < 0 ? EINVAL : result;
}

/* Returns -1 on bad usage, with no message recorded if getopt has printed one. */
static int h5boost_parse_options(int argc, char **argv, struct h5boost_options *options)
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

static const char *count_text(uint64_t count)
{
    return count == 0 ? NULL : text_format("%zu", count);
}

static int prepare_environment(const struct h5boost_options *options)
{
    /* A profiler that is loaded already is to see the program's calls before we serve them. */
    if (preloading_add("libh5boost.so", PRELOAD_LAST))
        return -1;
    if (preloading_set(ENV_THREADS, count_text(options->threads)))
        return -1;
    if (preloading_set(ENV_MEMORY, count_text(options->memory_bytes)))
        return -1;
    if (preloading_set(ENV_READS_ONLY, options->reads_only ? "1" : NULL))
        return -1;
    if (preloading_set(ENV_FAST_GZIP, options->fast_gzip ? "1" : NULL))
        return -1;
    if (options->verify && preloading_set(ENV_VERIFY, "1"))
        return -1;

    /* A text that could not be made would have gone in empty. */
    return error_status() ? -1 : 0;
}

/* It is in no folder, and ends with us. */
static const struct boost_counts *share_counts(void)
{
    const char *name = text_format(NAME "-%zx", mix64(gauge_tic()));
    int fd = memfd_create(name, MFD_CLOEXEC);

    struct boost_counts *counts = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, sizeof *counts) == 0)
        counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (counts == MAP_FAILED) {
        (void)fail_errno("cannot share memory with the command");
        return NULL;
    }

    counts->launcher = getpid();
    if (preloading_set(ENV_TALLY, text_format("/proc/%d/fd/%d", counts->launcher, fd)))
        return NULL;
    return preloading_set(ENV_TALLY_NAME, name) || error_status() ? NULL : counts;
}

static int run_and_report(const struct h5boost_options *options)
{
    const struct boost_counts *counts = share_counts();
    if (!counts)
        return -1;

    struct child child = {.command = options->command, .dies_with_us = true, .status = -1};
    if (child_run(&child))
        return child.status;
    if (counts->totals[COUNT_DIFFERENCES] > 0)
        return STATUS_FLAGGED;

    if (options->verbose)
        summary_print(counts, options->verify, options->reads_only, stderr);
    if (options->verify)
        summary_print_verified(counts, stderr);
    return child.status;
}

int main(int argc, char **argv)
{
    program_start();

    struct h5boost_options options;
    if (h5boost_parse_options(argc, argv, &options))
        program_end(NAME, error_status() ? -1 : STATUS_USAGE);
    if (prepare_environment(&options))
        program_end(NAME, -1);

    bool reports = options.verbose || options.verify;
    program_end(NAME, reports ? run_and_report(&options) : child_become(options.command));
}
