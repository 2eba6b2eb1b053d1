/* What the user asked iopipe to measure. */
#ifndef IOPIPE_WORKLOAD_H
#define IOPIPE_WORKLOAD_H

#include "app/values.h"
#include "user_dataset.h"

#define DEFAULT_DEPTH 32
#define MAX_DEPTH 4096
#define MAX_HINTS 64
#define MAX_RUNS 100000

#define DATASET_NAME "data" /* in the scratch file */

/* Buffers start at multiples of this, as O_DIRECT needs. */
#define PAGE_BYTES (4 * KIB)

enum driver { DRIVER_SEC2, DRIVER_CORE, DRIVER_STDIO, DRIVER_DIRECT };

enum request_order { REQUESTS_SEQUENTIAL, REQUESTS_RANDOM };

enum decomposition { DECOMPOSITION_BLOCKED, DECOMPOSITION_INTERLEAVED };

/* The bits of --op. */
enum { READS = 1, WRITES = 2 };

/* Those as the options spell them. Each list ends with NULL. */
extern const char *const driver_names[];
extern const char *const request_order_names[];
extern const char *const decomposition_names[];
extern const char *const op_names[];

/* An option that was not given is 0, until workload_finish. Texts are the command line's. */
struct workload {
    bool classic; /* no option asked for more than the classic test */
    struct dataset dataset;
    bool describes_dataset; /* some option did */
    uint64_t size_bytes;    /* of the dataset and of the raw file, over all ranks */
    unsigned driver;        /* enum driver */
    uint64_t runs;          /* stays 0 in a classic test that goes on until stable */
    bool reruns_noisy_rows; /* neither --runs nor --time was given */
    double time_s;          /* for each row; 0 if not limited */
    const char *dir;
    uint64_t seed;

    /* The device test. */
    struct sweep request_sizes;
    struct sweep depths;
    unsigned order;      /* enum request_order */
    unsigned operations; /* READS, WRITES or both */
    unsigned engines;    /* a set, as in engines.h */
    bool fresh;
    bool direct;
    bool cold;
    bool sync;
    bool verify;
    uint64_t alignment_bytes;

    /* A user's own dataset. With `user`, the size is that of its stored bytes. */
    const char *file;
    const char *dataset_name;
    const struct user_dataset *user; /* set by workload_on_user_dataset */

    /* Under MPI. */
    uint64_t bytes_per_rank;
    bool file_per_rank;
    unsigned decomposition; /* enum decomposition */
    uint64_t shift;
    bool collective;
    bool collective_metadata;
    const char *hints[MAX_HINTS];
    size_t hint_count;
};

/* Takes the value of --hint. */
int workload_add_hint(struct workload *workload, const char *hint);

/* Fills in the defaults, and checks the options against each other. */
int workload_finish(struct workload *workload);

/* The workload that --file asks for, once that is open. It points to `user`. */
struct workload workload_on_user_dataset(const struct workload *asked,
                                         const struct user_dataset *user);

/* Whether HDF5 opens the file through MPI-IO. */
bool workload_is_parallel(const struct workload *workload);

/* The rank whose data this one reads: its own, unless --shift makes it another's. */
unsigned workload_read_partition(const struct workload *workload);

#endif
