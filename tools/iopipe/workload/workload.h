/* The first stage: what the user asked iopipe to measure, with the data, dataset and file system
 * that it is to run on. */
#ifndef IOPIPE_WORKLOAD_H
#define IOPIPE_WORKLOAD_H

#include "app/values.h"
#include "base/messages.h"
#include "dataset/dataset.h"
#include "dataset/grid.h"
#include "hdf5/counting.h"
#include "hdf5/h5.h"

#include <stdbool.h>
#include <stdint.h>

/* --- --file and --dataset: the part of a user's dataset that is read, and where its bytes lie. */

struct extent {
    uint64_t offset, bytes;
};

struct extents {
    struct extent *items;
    size_t count;
};

/* A zeroed one is empty. Its texts lie in the arena that was current when it was opened. */
struct user_dataset {
    struct dataset dataset;
    struct layout part; /* with the shape of what is read: all of it, or its start */
    uint64_t file_bytes;

    struct extents stored; /* of that part, by address, and with neighbours joined */
    uint64_t stored_bytes;
    uint64_t hdf5_requests; /* that HDF5 makes for them */
    double filters_share;   /* of HDF5's time in reads, apart from I/O */

    /* private */
    size_t capacity;
};

/* Reads up to about `most_bytes` of its elements once, untimed. user_dataset_free is then due, even
 * after a failure. */
int user_dataset_open(struct user_dataset *user, const char *path, const char *name,
                      uint64_t most_bytes);

/* Its stored bytes as requests of at most that size, in the current arena. With `direct`, they are
 * widened to whole pages. */
int user_dataset_requests(const struct user_dataset *user, uint64_t request_bytes, bool direct,
                          struct extents *requests);

void user_dataset_free(struct user_dataset *user);

/* --- What the user asked iopipe to measure. */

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

/* --- How HDF5 opens the workload's file: its driver and alignment. */

/* A file access property list, which the caller closes; negative with the failure recorded. */
hid_t file_access_list(const struct workload *workload, bool direct);

/* --- Reads a user's dataset in its own type, in boxes of whole chunks that follow each other. */

/* A zeroed one is closed. */
struct box_reader {
    const struct user_dataset *user;
    struct grid boxes;
    void *buffer;
    hid_t type, file_space, memory_space;
    struct shape memory_shape;

    hid_t file, dataset;
};

/* Boxes of about that many bytes of elements, and of one chunk at least. */
void boxes_of(const struct user_dataset *user, uint64_t box_bytes, struct grid *boxes);

/* Makes the buffer. box_reader_free is then due, even after a failure. */
int box_reader_init(struct box_reader *reader, const struct user_dataset *user, uint64_t box_bytes);

/* `cache` may be NULL for the default. box_reader_close is due even after a failure. */
int box_reader_open(struct box_reader *reader, struct io_counts *counts, const struct cache *cache);

int box_reader_read(struct box_reader *reader, uint64_t number);

int box_reader_close(struct box_reader *reader);

void box_reader_free(struct box_reader *reader);

/* --- The data that iopipe writes. Each 4 KiB block of a request starts with its offset in the file
 * and the seed of its other bytes, so that it can be checked wherever it came from. */

/* Fills a buffer with seeded data: random, or half random if the dataset is filtered. Buffers of
 * different numbers get different data. */
void test_data_fill(const struct workload *workload, char *buffer, size_t bytes,
                    uint64_t buffer_number);

/* Marks a filled buffer as bound for `offset` in this generation of the file: one store a block. */
void test_data_mark(char *buffer, size_t bytes, uint64_t offset, uint64_t generation);

/* Fails, naming the first bad offset, unless the buffer is what was marked for `offset`. */
int test_data_verify(const struct workload *workload, const char *buffer, size_t bytes,
                     uint64_t offset, uint64_t generation);

/* --- What the file system under --dir can do. */

/* Whether the path is on tmpfs or ramfs, which have no device. */
bool file_system_is_memory(const char *path);

void file_system_warn_if_memory(const char *dir, struct messages *messages);

/* Sets `obstacle` to why requests of this size to a file of this size cannot use O_DIRECT, or to
 * NULL. The text is in the current arena. */
int file_system_check_direct(const char *path, uint64_t request_bytes, uint64_t size_bytes,
                             const char **obstacle);

/* --- Moves a file into and out of the kernel's page cache, and tells whether reads got past it. */

/* Writes the file's dirty pages out. */
int page_cache_sync(const char *path);

/* Makes the changes to a folder's entries durable. */
int page_cache_sync_folder(const char *path);

/* Drops the file from the page cache, and says how much of it stayed. */
int page_cache_evict(const char *path, uint64_t *resident_bytes);

/* Whether that figure is true. Of a file that one may not write, Linux says that all stayed. */
bool page_cache_can_be_seen(const char *path);

/* Reads the file back into the page cache. */
int page_cache_load(const char *path);

/* The bytes that this process has fetched from devices so far; UNKNOWN where the kernel does not
 * count them. */
uint64_t page_cache_fetched_bytes(void);

#endif
