/* The ledgers of all the command's processes, merged. */
#ifndef H5PROF_PROFILE_H
#define H5PROF_PROFILE_H

#include "base/messages.h"
#include "profiled_dataset.h"
#include "rank_totals.h"

struct process {
    const char *ledger_path;
    const char *program;
    const char *host;
    int64_t pid;
    uint64_t rank; /* UNKNOWN outside MPI */

    uint64_t first_ns; /* when its first call began */
    uint64_t busy_ns;
    struct file_io io;

    uint64_t record_count;
    uint64_t record_bytes;
    bool spilled;

    /* For each entry of its ledger, the index among the profile's datasets. */
    size_t *dataset_indexes;
    size_t entry_count;
};

/* A zeroed one is empty. It owns all that it points to. */
struct profile {
    struct process *processes; /* in the order of their first calls */
    size_t process_count;
    struct rank_totals ranks;

    /* One for each dataset and cache, summed over the processes. A trace numbers them alike. */
    struct profiled_dataset *datasets;
    size_t dataset_count;

    /* Summed over the processes. */
    struct function_times functions[FUNCTION_COUNT];
    struct file_io io;
    double busy_s;   /* in HDF5 */
    double active_s; /* from the first call to the last */

    const char *hdf5_version; /* the program's, or NULL */
    bool stopped;             /* some process could not record to the end */

    /* private */
    size_t process_capacity;
    size_t dataset_capacity;
    struct arena arena;
};

/* Reads the ledgers in the folder, and warns of what they lack. */
int profile_read(struct profile *profile, const char *folder, struct messages *messages);

/* The time that shares are of, for a command that ran so long. */
double profile_whole_s(const struct profile *profile, double elapsed_s);

void profile_free(struct profile *profile);

#endif
