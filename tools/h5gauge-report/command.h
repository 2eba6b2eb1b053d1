/* Running another program to its end. */
#ifndef REPORTER_COMMAND_H
#define REPORTER_COMMAND_H

/* `words` ends with NULL. The program's stdout is dropped, and its stderr goes to a file in
 * `scratch_folder`. If it fails, its first line there is recorded as the failure. */
int command_run(const char *const *words, const char *scratch_folder);

#endif
