/* Running another program to its end. */
#ifndef REPORTER_COMMAND_H
#define REPORTER_COMMAND_H

#include <stddef.h>

/* A command line that is being built, in the current arena. A failed allocation is recorded. */
struct command {
    const char **words; /* ends with NULL */
    size_t count;

    /* private */
    size_t capacity;
};

/* The start of one that runs a tool which is installed beside this one. */
struct command command_of_tool(const char *tool);

void command_add(struct command *command, const char *word);

/* `words` ends with NULL. */
void command_add_all(struct command *command, const char *const *words);
#define COMMAND_ADD(command, ...) command_add_all(command, (const char *const[]){__VA_ARGS__, NULL})

/* `words` ends with NULL. The program's stdout is dropped, and its stderr goes to a file in
 * `scratch_folder`. If it fails, its first line there is recorded as the failure. */
int command_run(const char *const *words, const char *scratch_folder);

#endif
