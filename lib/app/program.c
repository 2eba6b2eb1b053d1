#include "app/program.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "report/report.h"
#include "team/team.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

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
    sigset_t all;
    (void)prctl(PR_SET_DUMPABLE, 0);
    (void)signal(number, SIG_DFL);
    if (!sigfillset(&all) && !sigprocmask(SIG_UNBLOCK, &all, NULL))
        (void)raise(number);
    _exit(128 + number);
}

_Noreturn void program_end(const char *name, int status)
{
    if (status < 0)
        (void)fail("the run failed");
    bool speaks = team_settle(error_status() || status == STATUS_USAGE);
    (void)scratch_remove_all();
    progress_erase();
    if (error_status() && speaks) {
        fprintf(stderr, "%s: ", name);
        if (team_size() > 1 && error_status() != STATUS_USAGE)
            fprintf(stderr, "rank %u: ", team_rank());
        text_put_safe(error_message(), stderr);
        fputc('\n', stderr);
    }
    bool failed = error_status() || status == STATUS_USAGE;
    /* A wrapped command's own failure outranks ours. */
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
