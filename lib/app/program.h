/* How every executable begins and ends. */
#ifndef APP_PROGRAM_H
#define APP_PROGRAM_H

#define KILLED_BY                                                                                  \
    256 /* plus a signal's number: a status with which the program ends by that signal */

void program_start(void);
/* Removes the scratch files, prints the recorded failure, and exits. `status` is -1 for a failure.
 */
_Noreturn void program_end(const char *name, int status);

#endif
