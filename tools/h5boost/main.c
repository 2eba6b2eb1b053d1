/* h5boost: runs a command with preload/ loaded into it. */
#include "app/child.h"
#include "app/preloading.h"
#include "app/program.h"
#include "base/text.h"
#include "gauge/gauge.h"
#include "h5boost/shared.h"
#include "options.h"
#include "summary.h"

#include <sys/mman.h>
#include <unistd.h>

#define NAME "h5boost"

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
