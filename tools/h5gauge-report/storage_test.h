/* A brief measurement of the storage that a profiled program's files are on. */
#ifndef REPORTER_STORAGE_TEST_H
#define REPORTER_STORAGE_TEST_H

#include "report/document/document.h"

#include <sys/types.h>

#define MOST_FILE_SYSTEMS 3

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

#endif
