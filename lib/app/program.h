/* How every executable begins and ends. */
#ifndef APP_PROGRAM_H
#define APP_PROGRAM_H

/* Plus a signal's number: a status with which the program ends by that signal. */
#define KILLED_BY 256

void program_start(void);

/* Removes the scratch files, prints the recorded failure, and exits. `status` is the exit status,
 * or -1 for that of the failure. */
_Noreturn void program_end(const char *name, int status);

#endif
