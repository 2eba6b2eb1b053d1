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
#include "h5boost/shared.h"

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

    bool verify;
    bool verbose;
    char **command;
};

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

static const char *const reason_words[REASON_COUNT] = {
#define REASON(name, words) [REASON_##name] = (words),
#include "reasons.def"
};

static const char *counted(uint64_t count, const char *noun)
{
    return text_format("%s %s%s", label_count((double)count).text, noun, count == 1 ? "" : "s");
}

static struct label label_ns(uint64_t ns)
{
    return label_seconds((double)ns / NS_PER_S);
}

static void print_served(const struct boost_counts *counts, bool was_verified, FILE *out)
{
    const _Atomic uint64_t *totals = counts->totals;

    fprintf(out, "  served: %s in %s%s, on up to %s\n",
            label_bytes((double)totals[COUNT_SERVED_BYTES]).text,
            label_ns(counts->read_ns[REASON_NONE]).text,
            was_verified ? " with HDF5's own reads for --verify" : "",
            counted(counts->threads, "thread"));
    if (!was_verified)
        fprintf(out, "  left to the thread that reads: %s\n",
                label_ns(counts->read_ns[REASON_NONE] -
                         min_u64(counts->read_ns[REASON_NONE], totals[COUNT_SHARED_NS]))
                    .text);
    if (totals[COUNT_REQUESTS] > 0)
        fprintf(out, "  requested by address: %s, in %s\n",
                counted(totals[COUNT_REQUESTED], "chunk"),
                counted(totals[COUNT_REQUESTS], "request"));
    fprintf(out, "  decoded: %s, %s of them ahead of their read\n",
            counted(totals[COUNT_DECODED], "chunk"),
            label_count((double)totals[COUNT_DECODED_AHEAD]).text);
    fprintf(out, "  found in the cache: %s, %s of them after a check against the file\n",
            counted(totals[COUNT_CACHED], "time"),
            label_count((double)totals[COUNT_RECHECKED]).text);
    fprintf(out, "  cache: at most %s in one process, of %s\n",
            label_bytes((double)counts->cache_bytes).text,
            label_bytes((double)counts->memory_bytes).text);

    if (totals[COUNT_CROWDED_OUT] > 0)
        fprintf(out, "  dropped for lack of room: %s; if they are read again, raise --memory\n",
                counted(totals[COUNT_CROWDED_OUT], "chunk"));
}

static void print_aids(const struct boost_counts *counts, FILE *out)
{
    if (counts->totals[COUNT_FILTERED] > 0)
        fprintf(out, "  inflated for HDF5 by a quicker library: %s\n",
                counted(counts->totals[COUNT_FILTERED], "chunk"));
    if (counts->totals[COUNT_METADATA_GROWN] > 0)
        fprintf(out, "  given a larger metadata cache: %s\n",
                counted(counts->totals[COUNT_METADATA_GROWN], "file"));
}

static void print_none_seen(const struct boost_counts *counts, FILE *out)
{
    const char *why = counts->totals[COUNT_WITH_HDF5] > 0
                          ? "the command uses HDF5, but it only writes, or reads by other calls"
                          : "no shared HDF5 was found in the command, so it has none or links it "
                            "statically";

    fprintf(out, "h5boost: no H5Dread was seen: %s\n", why);
}

static const char *reason_text(const struct boost_counts *counts, size_t reason)
{
    if (reason != REASON_UNKNOWN_HDF5)
        return reason_words[reason];

    struct hdf5_version version;
    memcpy(&version, &(uint64_t){counts->unknown_hdf5}, sizeof version);
    return text_format("%s, %s; it knows the usual builds of 1.10.3 to 2.x", reason_words[reason],
                       label_hdf5_version(&version).text);
}

/* For -v: what was served, what was passed on and why. */
static void summary_print(const struct boost_counts *counts, bool was_verified, FILE *out)
{
    uint64_t reads = 0;
    for (size_t i = 0; i < REASON_COUNT; i++)
        reads += counts->reads[i];

    if (reads == 0) {
        print_none_seen(counts, out);
        print_aids(counts, out);
        return;
    }

    fprintf(out, "h5boost: served %s of %s\n", label_count((double)counts->reads[REASON_NONE]).text,
            counted(reads, "read"));
    if (counts->reads[REASON_NONE] > 0)
        print_served(counts, was_verified, out);

    for (size_t i = REASON_NONE + 1; i < REASON_COUNT; i++)
        if (counts->reads[i] > 0)
            fprintf(out, "  passed to HDF5: %s in %s, as %s\n", counted(counts->reads[i], "read"),
                    label_ns(counts->read_ns[i]).text, reason_text(counts, i));
    print_aids(counts, out);
}

/* For --verify, where it found no difference. */
static void summary_print_verified(const struct boost_counts *counts, FILE *out)
{
    if (counts->reads[REASON_NONE] == 0)
        fputs("h5boost: no read was served, so none was verified; -v says why\n", out);
    else
        fprintf(out, "h5boost: verified %s: HDF5 gave the same bytes\n",
                counted(counts->reads[REASON_NONE], "read"));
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
        summary_print(counts, options->verify, stderr);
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
