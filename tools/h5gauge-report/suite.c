#include "suite.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "base/list.h"
#include "base/system.h"
#include "report/plot.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORDS 32

static _Noreturn void become(const char *const *words, const char *log)
{
    int null = open("/dev/null", O_RDWR), errors = open(log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    /* If we are stopped, so is it, and removes its own scratch files. */
    if (null >= 0 && errors >= 0 && dup2(null, 0) >= 0 && dup2(null, 1) >= 0 &&
        dup2(errors, 2) >= 0 && !prctl(PR_SET_PDEATHSIG, SIGTERM))
        execvp(words[0], (char *const *)words);
    dprintf(2, "cannot run %s: %s\n", words[0], strerror(errno));
    _exit(127);
}

/* A failure is recorded in the command's own words. */
static int run(const char *const *words, const char *folder)
{
    const char *log = text_format("%s/log", folder);
    int status;
    pid_t child = error_status() ? -1 : fork();
    if (child == 0)
        become(words, log);
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return fail_errno("cannot run %s", words[0]);
    if (!status)
        return 0;
    const char *said = system_field(log, "");
    return said && *said ? fail("%s", said) : fail("%s failed", words[0]);
}

static const char *tool_path(const char *tool)
{
    const char *bin = system_own_folder();
    return bin ? text_format("%s/%s", bin, tool) : "";
}

static int run_test(const struct suite *suite, const char *name, const char *const *test,
                    const char *folder)
{
    const char *plots = scratch_folder(suite->dir);
    const char *words[MAX_WORDS] = {
        tool_path(test[0]), "-q",  "--dir",  suite->dir,
        "--plot",           plots, "--save", text_format("%s/%s.json", folder, name)};
    for (size_t i = 1; test[i]; i++)
        words[7 + i] = test[i];
    return (plots ? run(words, plots) : -1) | scratch_remove(plots);
}

int suite_run(const struct suite *suite, const char *folder)
{
    const struct {
        const char *name, *words[16];
    } tests[] = {
        {"iopipe", {"iopipe"}},
        {"iopipe-device",
         {"iopipe", "--size", suite->size, "--cold", "--sync", "--request", "16k:4M:x4", "--depth",
          "1,4,32", "--runs", "3"}},
        {"chunk", {"chunk"}},
        {"chunk-cliff",
         {"chunk", "--shape", "256x512x512", "--type", "f32", "--chunk", "32x64x64", "--filter",
          "gzip", "--window", "1,:,:", "--advise"}},
        {"overhead", {"overhead", "--index", "all"}},
        {"overhead-audit", {"overhead", "--file", suite->file}},
    };

    size_t count = COUNT_OF(tests) - !suite->file;
    for (size_t i = 0; i < count; i++) {
        step_begin("running %s", tests[i].name);
        progress_show((double)i / (double)count);
        if (step_end(run_test(suite, tests[i].name, tests[i].words, folder)))
            return -1;
    }
    return 0;
}

int suite_plot(const char *tool, const char *saved, const char *folder)
{
    /* The name comes from a file, and is about to be run. */
    if (find_name(tool, (const char *const[]){"iopipe", "chunk", "overhead", "h5prof", NULL}) < 0)
        return fail("'%s' was saved by an unknown tool, %s", saved, tool);
    const char *script =
        text_format("%s%s/%s", *folder == '/' ? "" : "./", folder, plot_script_name(tool));
    return run((const char *const[]){tool_path(tool), "-q", "--load", saved, "--plot", folder,
                                     NULL},
               folder) ||
                   run((const char *const[]){"gnuplot", "-e", "format='svg'", script, NULL}, folder)
               ? -1
               : 0;
}
