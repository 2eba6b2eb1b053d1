/* What the files that run the tools share. */
#ifndef REPORTER_RUN_INTERNAL_H
#define REPORTER_RUN_INTERNAL_H

#include "h5gauge-report/run/run.h"

#include <sys/types.h>

/* --- Running another program to its end. */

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

/* --- A brief measurement of the storage that a profiled program's files are on. */

/* What the program did on one file system. */
struct used_storage {
    dev_t device;
    const char *folder; /* of its slowest file there */
    double requests, bytes, io_s;
    double written_bytes; /* at most */
};

/* Fills in those of its slowest files, and gives their number. Texts are in the current arena. */
size_t used_storage_find(const json_t *profile, struct used_storage used[MOST_FILE_SYSTEMS]);

struct storage_test {
    const struct used_storage *used;
    const json_t *profile;
    uint64_t device_bytes; /* that the program fetched, from any device; or UNKNOWN */
    const char *dir;       /* where the user would have scratch files, or NULL */
    const char *size;
    const char *saved_path;
    const char *scratch; /* a folder of ours */
};

/* Saves a result of iopipe for small and for large requests, in the direction that the program
 * used most. Its key "storage" says what the program did there. */
int storage_test_run(const struct storage_test *test);

/* Adds "bypassed" and "verdict" to that key, from the result's figures alone. */
void storage_test_judge(json_t *test);

#endif
