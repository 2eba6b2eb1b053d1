/* The stage that merges the ledgers into one profile, adds what the program's files tell
 * afterwards, and divides the elapsed time. It judges nothing. */
#ifndef H5PROF_MERGE_H
#define H5PROF_MERGE_H

#include "access/record.h"
#include "access/source.h"
#include "base/messages.h"
#include "base/names.h"
#include "base/packing.h"
#include "dataset/dataset.h"
#include "h5prof/ledger.h"
#include "hdf5/h5.h"

#include <math.h>

/* --- From the frames of a compiled program to a line of its source, through libdw. */

/* The objects that have been opened. A zeroed one is empty. */
struct source_lines {
    struct names paths;
    struct debug_object *objects;
    size_t capacity;
};

/* The program's own frames, the innermost first. */
struct own_frames {
    const char *places[1 + MOST_CALLERS]; /* in the current arena */
    size_t count;
    const char *object; /* that has the first, if it is compiled; or NULL */
};

/* Each is PATH:LINE. Without debug information there is one, FUNCTION (OBJECT). `frames` is the
 * text of a ledger_site. */
struct own_frames source_lines_find(struct source_lines *lines, const char *frames);

void source_lines_free(struct source_lines *lines);

/* --- The places from which the command called HDF5, summed over its processes. */

/* What some buckets have of the elapsed time. The library's for metadata is kept apart. */
struct elapsed_parts {
    double seconds[COST_KINDS];
    double metadata_s;
};

static inline void elapsed_parts_add(struct elapsed_parts *sum, const struct elapsed_parts *parts)
{
    for (size_t kind = 0; kind < COST_KINDS; kind++)
        sum->seconds[kind] += parts->seconds[kind];
    sum->metadata_s += parts->metadata_s;
}

struct site_total {
    struct call_site site; /* with its outermost interface; each bucket has its own */
    const char *wrapper;   /* the package that has most of its COST_WRAPPER; or NULL */
    struct elapsed_parts elapsed;
    uint64_t calls, ns;
    bool sampled; /* as in struct ledger_site */

    /* Summed over its stacks and processes: the time of its calls so far as that shows growth,
     * and what they would have taken at their early pace. */
    double judged_ns, unslowed_ns;

    const char *object; /* as in struct own_frames */

    /* private */
    uint64_t wrapper_ns;
};

/* How many times as long its calls take as they did early in the run; NaN if they are too few. */
static inline double site_growth(const struct site_total *total)
{
    return total->unslowed_ns > 0 ? total->judged_ns / total->unslowed_ns : NAN;
}

/* A frame of the user's above a site. */
struct site_caller {
    uint32_t site, depth; /* from 1 */
    uint32_t caller;      /* a site too, which may have no calls */
    uint64_t ns;          /* of the site's */
};

/* A zeroed one is empty. */
struct call_sites {
    struct site_total *items;
    size_t count;

    struct site_caller *callers;
    size_t caller_count;

    struct open_ids *open_ids;
    size_t open_ids_count;
    uint64_t resident_bytes; /* of the processes that have some */

    struct source_files sources; /* from call_sites_read_sources */

    /* private */
    size_t capacity, caller_capacity, open_ids_capacity;
    struct map caller_numbers;
    struct names places;
    struct source_lines lines;
    struct map numbers; /* from a link in the latest ledger to its index plus one */
};

int call_sites_add(struct call_sites *sites, const struct ledger *ledger);

/* Into the arena. A file that has changed since the run began at that time by the calendar, or
 * since it was compiled, would show other lines, and is left out. */
int call_sites_read_sources(struct call_sites *sites, uint64_t begun_ns, struct arena *arena);

/* The index of a site of the ledger that was added last; or NO_INDEX. */
uint32_t call_sites_index(const struct call_sites *sites, ledger_link in_ledger);

void call_sites_free(struct call_sites *sites);

/* --- The commonest shapes of a dataset's selections. */

struct selection_count {
    uint64_t calls;
    bool irregular; /* strided, or a list of blocks or points */
    struct shape shape;
};

/* The commonest first. A zeroed one is empty. */
struct selection_counts {
    struct selection_count items[SELECTION_SHAPES_KEPT];
    size_t count;
};

/* A shape that is new takes the place of the rarest, if it is commoner than that. */
void selection_counts_add(struct selection_counts *counts, const struct selection_count *added);

/* The share that one of them has of so many reads and writes. */
double selection_counts_share(const struct selection_counts *counts, size_t which,
                              uint64_t transfers);

void selection_counts_pack(struct packer *packer, const struct selection_counts *counts);
void selection_counts_unpack(struct cursor *cursor, struct selection_counts *counts);

/* --- A dataset, and what the command did with it. A profile may have a million, so each is kept
 * small, and its details are unpacked when they are needed. */

struct profiled_file {
    const char *name; /* as the program gave it */
    const char *path; /* absolute; "" if that is no local file */
};

struct profiled_dataset {
    struct profiled_file file;
    const char *name; /* NULL while it has none that is known */
    uint64_t address, signature;
    bool chunked;

    enum framework framework; /* from file_facts_add */
    bool has_index;           /* from that, and from table_indexes_mark */
    bool updates_index;       /* from table_indexes_mark */

    /* From dataset_groups_make. */
    uint32_t group;
    uint64_t bytes;

    struct dataset_conditions conditions;
    struct usage usage;
    struct slow_usage *slow_usage; /* never NULL: those without any share one that is empty */

    /* private */
    uint8_t *packed;
    size_t packed_bytes;
};

/* What a dataset's buckets tell. */
struct dataset_time {
    struct elapsed_parts elapsed;
    const char *place; /* that read and wrote it longest, or else resized or opened it */
    uint64_t place_ns;
};

struct dataset_details {
    struct dataset dataset; /* at the largest extent with which a process left it */
    struct selection_counts selections;
};

/* What tells its file from others. */
static inline uint64_t profiled_file_key(const struct profiled_file *file)
{
    return mix64(hash_text(0, *file->path ? file->path : file->name));
}

/* Its name, or words that stand for one. */
const char *profiled_dataset_name(const struct profiled_dataset *profiled);

/* What the details point to goes into the current arena. */
int profiled_dataset_details(const struct profiled_dataset *profiled,
                             struct dataset_details *details);

/* Replaces its details. profiled_dataset_free is then due. */
int profiled_dataset_keep_details(struct profiled_dataset *profiled,
                                  const struct dataset_details *details);

/* Adds what another process, or the same one with another cache, did. Only the details that are
 * given change, and not those that `into` keeps, or its slow_usage. */
void profiled_dataset_merge(struct profiled_dataset *into, struct dataset_details *into_details,
                            const struct profiled_dataset *from,
                            const struct dataset_details *from_details);

void profiled_dataset_free(struct profiled_dataset *profiled);

/* --- What the command did with each file, summed over its processes. */

struct file_total {
    struct profiled_file file;
    struct file_usage usage;
    struct paged_reads *paged_reads; /* NULL without a storage profile */
};

/* A zeroed one is empty. */
struct file_totals {
    struct file_total *items;
    size_t count;
    struct names texts; /* their names and paths */

    /* private */
    size_t capacity;
    struct map numbers; /* from a profiled_file_key to its index plus one */
    struct map paths;   /* from the address of a name to that of its path */
};

int file_totals_add(struct file_totals *files, const struct ledger *ledger);

/* The same file, with texts that last as long as the totals and are equal only if they are the
 * same pointer. */
struct profiled_file file_totals_keep(struct file_totals *files, const struct profiled_file *file);

/* A relative name means another file in each folder. This makes such a kept file go by its path. */
void file_totals_name_apart(const struct file_totals *files, struct profiled_file *file);

/* Its index, or -1. */
ssize_t file_totals_find(const struct file_totals *files, const struct profiled_file *file);

void file_totals_free(struct file_totals *files);

/* --- The totals of each rank of an MPI job, and how the ranks differ. */

/* Summed over the rank's processes. */
struct rank_total {
    const char *host; /* NULL if it left no ledger */
    uint64_t busy_ns;
    struct file_io io;
    uint64_t requested_bytes; /* by its own reads and writes, whichever rank moved them */
    uint64_t function_ns[FUNCTION_COUNT];
};

/* Indexed by rank. A zeroed one has none, as outside MPI. */
struct rank_totals {
    struct rank_total *items;
    size_t count;

    /* private */
    size_t capacity;
};

/* One time, over the ranks. */
struct rank_times {
    double min_s;
    double max_s;
    double imbalance; /* how far the longest is above the mean, as a fraction of that */
};

/* Adds a process, if it has a rank. `host` must outlive the totals. */
int rank_totals_add(struct rank_totals *ranks, const struct ledger *ledger, const char *host);

/* These need at least one rank. */
struct rank_times rank_totals_in_function(const struct rank_totals *ranks, enum function function);
struct rank_times rank_totals_in_hdf5(const struct rank_totals *ranks);
size_t rank_totals_slowest(const struct rank_totals *ranks);

void rank_totals_free(struct rank_totals *ranks);

/* --- The ledgers of all the command's processes, merged. */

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
    size_t bucket_end, outside_end; /* of its own among the profile's */
};

/* A zeroed one is empty. It owns all that it points to. */
struct profile {
    struct process *processes; /* in the order of their first calls */
    size_t process_count;
    struct rank_totals ranks;

    /* One for each dataset and cache, summed over the processes. A trace numbers them alike. */
    struct profiled_dataset *datasets;
    size_t dataset_count;
    struct map mappings; /* from a virtual one's index to its struct virtual_mappings */
    struct file_totals files;
    struct call_sites sites;

    /* In no order, and several buckets may be for the same calls. After profile_divide_time, their
     * seconds add up to the elapsed time. */
    struct bucket *buckets;
    size_t bucket_count;
    struct outside_bucket *outside;
    size_t outside_count;
    struct elapsed_parts elapsed;       /* of all the buckets */
    struct dataset_time *dataset_times; /* for each dataset */

    /* Summed over the processes. */
    struct function_times functions[FUNCTION_COUNT];
    struct driver_totals drivers;
    double busy_s;   /* in HDF5 */
    double active_s; /* from the first call to the last */

    /* Summed over their threads too. */
    struct time_parts time;
    uint64_t between_ns;        /* from one call to the next */
    bool filters_are_estimated; /* from run_time_estimate_filters */

    const char *hdf5_version; /* the program's, or NULL */
    struct hdf5_version hdf5; /* all 0 then */
    bool lacks_samples;       /* so the time of wrappers is not known */
    bool stopped;             /* some process could not record to the end */
    struct arena arena;       /* of the datasets' names */

    /* private */
    struct map rank_datasets; /* a set: which rank has used which */
    size_t process_capacity;
    size_t dataset_capacity;
    size_t bucket_capacity, outside_capacity;
};

/* Reads the ledgers in the folder, and warns of what they lack. */
int profile_read(struct profile *profile, const char *folder, struct messages *messages);

/* Once, when the elapsed time is known. Before that, the buckets are each process's own. */
int profile_divide_time(struct profile *profile, double elapsed_s);

/* The report needs only their sums, and needs their room for the datasets' rows. */
void profile_free_buckets(struct profile *profile);

/* When its first call began, by the calendar. It must have a process. */
int profile_first_call(const struct profile *profile, uint64_t *first_ns);

/* Whether the totals of what was moved are known. */
bool profile_saw_all_io(const struct profile *profile);

void profile_free(struct profile *profile);

/* --- The profile's datasets as users count them: one for each file, name and layout, whatever its
 * caches. */

struct dataset_total {
    uint64_t ns;

    /* Numbers of the profile's datasets, from 1. */
    uint32_t longest;
    uint32_t first; /* private */
};

/* A zeroed one is empty. It points into the profile. */
struct dataset_totals {
    struct dataset_total *items; /* those that took longest first */
    size_t count;
    uint64_t unassigned_bytes; /* raw data that was moved for none of them in particular */

    /* private */
    const struct profile *profile;
    uint32_t *next; /* for each of the profile's datasets, the number of another in its total */
};

int dataset_totals_make(struct dataset_totals *totals, const struct profile *profile);

/* Adds one of them up. It is described as it was under the cache with which it took longest. `sum`
 * is a copy that needs no freeing, and the details point into the current arena. */
int dataset_totals_get(const struct dataset_totals *totals, size_t which,
                       struct profiled_dataset *sum, struct dataset_details *details);

struct dataset_time dataset_totals_time(const struct dataset_totals *totals, size_t which);

void dataset_totals_free(struct dataset_totals *totals);

/* --- Under a storage profile, each process has timed its calls by a clock of its own, which ran
 * ahead. This puts them back on one. */

struct storage_time {
    double measured_s; /* the run's elapsed time here */
    double predicted_s;
    uint64_t requests, bytes;
};

/* Moves each process behind the waits of those that had ended before it began, and warns of what
 * makes the prediction unsure. */
int storage_time_of(struct profile *profile, double measured_s, struct messages *messages,
                    struct storage_time *time);

/* --- Opening what the program used, after it has ended. */

/* These two give a negative id, with no failure recorded, for what is gone or cannot be read. */
hid_t reopen_file(const char *path);
hid_t reopen_named(const char *path, const char *name);

/* Warns of the files that those could not read because their format is too new. */
void warn_of_newer_files(struct messages *messages);

/* The dataset, read-only; or a negative id if it is gone or is not alike any more. Closing it
 * closes its file. */
hid_t reopen_dataset(const struct dataset *dataset);

/* A file is often written as NAME.SUFFIX, and then gets its name, as NCO's do. */
const char *present_path(const char *path);

/* The program may have deleted or replaced its file, or another may have locked it, which is no
 * failure of ours. This clears such a failure, and gives -1 if another is recorded. */
int forgive_missing_input(void);

/* --- What the program's files tell afterwards, and could not be asked without disturbing it. */

/* Gives the profile's datasets their framework, and names to those that have none. A file that is
 * gone, or locked, tells nothing. */
int file_facts_add(struct profile *profile);

/* --- PyTables, and so pandas, flushes each array of a table's index after every append. Its users
 * know only the table, so that is charged to the table. */

/* Sets `updates_index` on each table whose index is written and flushed at least as often as the
 * table itself. An index that is built once, at the end, is not. */
int table_indexes_mark(struct profile *profile);

/* --- Finding the data that changed under its readers. No fix may keep a copy of that, or keep it
 * open: the program would go on with old values, or lock the writer out. */

/* Sets `changed_by_others` for such files and datasets, whether or not the writer was profiled. */
int sharing_mark(struct profile *profile);

/* --- The records in a process's ledger. */

/* Disk space is given back in steps of this. */
#define RELEASED_SPILL_BYTES (64 * KIB)

typedef void (*record_visitor)(void *context, struct cursor body);

/* Visits the records in order. This can be done only once: the spill file's space is given back as
 * it goes, so that a disk which the records filled has room for the trace. */
int ledger_take_records(const char *path, record_visitor visit, void *context);

/* --- Where the program's HDF5 ran its filters unseen, moves an estimate of their time out of the
 * other parts, in the profile and in each dataset. */

int unseen_filters_estimate(struct profile *profile);

#endif
