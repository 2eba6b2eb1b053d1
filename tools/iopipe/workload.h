/* What the user asked iopipe to measure. */
#ifndef IOPIPE_WORKLOAD_H
#define IOPIPE_WORKLOAD_H

#include "access/access.h"
#include "app/dataset_options.h"
#include "app/values.h"
#include "dataset/create.h"
#include "report/dataset_json.h"
#include "report/report.h"

#define MAX_DEPTH 4096
#define MAX_HINTS 64
#define MAX_RUNS 100000

enum driver { DRIVER_SEC2, DRIVER_CORE, DRIVER_STDIO, DRIVER_DIRECT };

extern const char *const driver_names[];

enum { READS = 1, WRITES = 2 };

struct workload {
    bool classic; /* no option asked for more than the classic test */
    struct dataset spec;
    unsigned driver;
    uint64_t size_bytes;
    struct sweep requests, depths;
    unsigned random, operations, engines; /* the last two have a bit for each choice */
    bool direct, cold, sync, verify;
    uint64_t runs;
    double time_s; /* for each row; 0 if not limited */
    /* Ranks */
    uint64_t rank_bytes, shift, alignment_bytes;
    unsigned interleaved;
    bool file_per_rank, collective, collective_metadata;
    const char *hints[MAX_HINTS];
    size_t hint_count;
    const char *dir;
    uint64_t seed;
};

int workload_add_hint(struct workload *workload, const char *hint);
/* Fills in the defaults, and checks the options against each other. */
int workload_settle(struct workload *workload);
void workload_describe(const struct workload *workload, json_t *parameters);
/* The part of the dataset that holds a range of bytes which workload_settle has found to be a box.
 */
void workload_select(const struct workload *workload, uint64_t offset, uint64_t bytes,
                     struct selection *selection);
/* Whether HDF5 opens the file through MPI-IO. */
bool workload_is_parallel(const struct workload *workload);
/* A file access list for the chosen driver, or a negative id with the failure recorded. */
hid_t workload_file_access(const struct workload *workload, bool direct);

#endif
