/* The ledgers of all the command's processes, merged. */
#ifndef H5PROF_PROFILE_H
#define H5PROF_PROFILE_H

#include "base/messages.h"
#include "file_totals.h"
#include "rank_totals.h"

/* One entry of a process's ledger. */
struct process_entry {
    uint32_t dataset; /* the index among the profile's */
    bool inherited;   /* as in dataset_conditions */
};

struct process {
    const char *ledger_path;
    uint64_t ledger_id;
    struct fork_point forked_at;
    size_t parent; /* the index of the process that it was forked from there; or SIZE_MAX */

    const char *program;
    const char *host;
    int64_t pid;
    uint64_t rank; /* UNKNOWN outside MPI */

    uint64_t first_ns, last_ns; /* when its first call began, and its last ended */
    uint64_t busy_ns;
    struct driver_totals drivers;
    struct storage_waits storage;

    uint64_t record_count;
    uint64_t record_bytes;
    bool spilled;

    struct process_entry *entries;
    size_t entry_count;

    /* For time_division.c. */
    struct ledger_stretch *stretches;
    size_t stretch_count;
    uint64_t lead_ns;
    size_t bucket_end, outside_end; /* of its own among the profile's, until they are joined */
};

/* A zeroed one is empty. It owns all that it points to. */
struct profile {
    struct process *processes; /* in the order of their first calls */
    size_t process_count;
    struct rank_totals ranks;

    /* One for each dataset and cache, summed over the processes. A trace numbers them alike. */
    struct profiled_dataset *datasets;
    size_t dataset_count;
    struct file_totals files;
    struct call_sites sites;

    /* From profile_divide_time, in no order. Their seconds add up to the elapsed time. */
    struct bucket *buckets;
    size_t bucket_count;
    struct outside_bucket *outside;
    size_t outside_count;

    /* Summed over the processes. */
    struct function_times functions[FUNCTION_COUNT];
    struct driver_totals drivers;
    double busy_s;   /* in HDF5 */
    double active_s; /* from the first call to the last */

    /* Summed over their threads too. */
    struct time_parts time;
    uint64_t between_ns;        /* from one call to the next */
    bool filters_are_estimated; /* from run_time.h */

    const char *hdf5_version; /* the program's, or NULL */
    struct hdf5_version hdf5; /* all 0 then */
    bool lacks_samples;       /* so the time of wrappers is not known */
    bool stopped;             /* some process could not record to the end */
    struct arena arena;       /* of the datasets' names */

    /* private */
    size_t process_capacity;
    size_t dataset_capacity;
    size_t bucket_capacity, outside_capacity;
};

/* Reads the ledgers in the folder, and warns of what they lack. */
int profile_read(struct profile *profile, const char *folder, struct messages *messages);

/* Once, when the elapsed time is known. Before that, the buckets are each process's own. */
int profile_divide_time(struct profile *profile, double elapsed_s);

/* Whether the totals of what was moved are known. */
bool profile_saw_all_io(const struct profile *profile);

void profile_free(struct profile *profile);

#endif
