/* Running a user's command as a shell would. */
#ifndef APP_CHILD_H
#define APP_CHILD_H

#include <signal.h>

/* SIGCHLD, and those that are passed on to the command. */
sigset_t child_signals(void);

/* Returns once it has ended, with child_signals blocked. The status is as program_end takes it. If
 * it cannot be started, that is a failure, and the status is the one that a shell would give. */
int child_run(char **command, int *status, double *elapsed_s);

/* Runs it in this process's place. It returns only after a failure, and gives such a status. */
int child_become(char **command);

#endif
