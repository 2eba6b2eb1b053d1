/* Running a user's command as a shell would. */
#ifndef APP_CHILD_H
#define APP_CHILD_H

#include <signal.h>
#include <stdbool.h>

/* SIGCHLD, and those that are passed on to the command. */
sigset_t child_signals(void);

struct child {
    char **command;
    bool dies_with_us; /* even of SIGKILL, which cannot be passed on */

    int status; /* as program_end takes it */
    double elapsed_s;
};

/* Returns once it has ended, with child_signals blocked. If it cannot be started, that is a
 * failure, and the status is the one that a shell would give. */
int child_run(struct child *child);

/* After child_run. What ended the command, such as a signal to the whole group, is not to end its
 * report too, so pending signals are dropped. While an MPI job is being ended, SIGTERM stays
 * blocked. */
int child_release_signals(bool job_is_being_ended);

/* Runs it in this process's place. It returns only after a failure, and gives such a status. */
int child_become(char **command);

#endif
