#include "app/program.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "report/document/document.h"
#include "team/team.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SHELL_SIGNAL_STATUS 128 /* plus its number: how a shell reports an end by a signal */

void program_start(void)
{
    /* Text is UTF-8 and numbers have a decimal point, whatever the user's locale. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    (void)setvbuf(stderr, NULL, _IOLBF, 0);
    report_start();
}

/* As a wrapped command did, but with no core dump of our own. */
static _Noreturn void end_by_signal(int number)
{
    (void)prctl(PR_SET_DUMPABLE, 0);
    (void)signal(number, SIG_DFL);

    sigset_t all;
    if (sigfillset(&all) == 0 && sigprocmask(SIG_UNBLOCK, &all, NULL) == 0)
        (void)raise(number);
    _exit(SHELL_SIGNAL_STATUS + number);
}

static void print_failure(const char *name)
{
    fprintf(stderr, "%s: ", name);
    if (team_size() > 1 && error_status() != STATUS_USAGE)
        fprintf(stderr, "rank %u: ", team_rank());

    text_put_safe(error_message(), stderr);
    fputc('\n', stderr);
}

/* Bad usage that getopt has reported leaves no failure recorded. */
static bool has_failed(int status)
{
    return error_status() || status == STATUS_USAGE;
}

_Noreturn void program_end(const char *name, int status)
{
    if (status < 0)
        (void)fail("the run failed"); /* unless a cause has been recorded */

    bool prints_failure = team_settle(has_failed(status));
    (void)scratch_remove_all();
    progress_erase();
    if (error_status() && prints_failure)
        print_failure(name);

    /* A wrapped command's own failure outranks ours. */
    bool failed = has_failed(status);
    if (error_status() && status <= 0)
        status = (int)error_status();

    team_finish(failed);
    arena_free(arena_current());
    if (status >= KILLED_BY)
        end_by_signal(status - KILLED_BY);

    /* After a failed close, HDF5's exit handler may crash and replace the status. */
    if (failed)
        _exit(status);
    exit(status);
}
