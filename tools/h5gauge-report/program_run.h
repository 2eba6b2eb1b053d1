/* The runs of the other tools that a page about a program is made from. */
#ifndef REPORTER_PROGRAM_RUN_H
#define REPORTER_PROGRAM_RUN_H

#include "app/storage_options.h"
#include "result_set.h"

#define STORAGE_OPTIONS (OPTION_STORAGE - OPTION_LATENCY + 1)

struct program_run {
    char **command;
    const char *dir;                            /* for scratch files; NULL if the user named none */
    const char *size;                           /* of the file that measures storage */
    const char *file;                           /* another file to audit, or NULL */
    const char *storage_words[STORAGE_OPTIONS]; /* such as "--latency=30ms"; NULL if not given */
};

/* Profiles the command, audits its files and measures their storage. Each result is saved in
 * `folder` and added to the set, which stays empty if h5prof has said that it has none. A step
 * after the profile that fails costs only a note. `status` becomes the command's. */
int program_run(const struct program_run *run, const char *folder, struct result_set *set,
                int *status);

#endif
