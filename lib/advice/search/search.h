/* The search for better settings: caches, chunk shapes and pages, each tried on the model. These
 * are measurements that come before a diagnosis. They do no I/O and make no sentences. */
#ifndef ADVICE_SEARCH_SEARCH_H
#define ADVICE_SEARCH_SEARCH_H

#include "access/trace.h"
#include "advice/gate.h"
#include "model/prediction.h"

/* --- The best chunk cache for a workload, found with the model. */

/* The smallest cache within the workload's memory that reaches the best result for the layout in
 * `setup`, raised to the workload's least_cache unless none at all is best. Unless NULL,
 * `edge_bytes` gets the exact size at which it reaches that result. */
int best_cache(const struct model_workload *workload, const struct model_setup *setup,
               struct prediction *best, uint64_t *edge_bytes);

/* Slots enough that so many chunks of the layout rarely or never collide. */
uint64_t ample_slots(const struct model_workload *workload, const struct layout *layout,
                     uint64_t capacity);

/* --- What new chunks do to the accesses that other programs usually make. Those have the present
 * cache, and not the advised one. */

#define MAX_USUAL_ACCESSES 5

struct usual_access {
    const char *name; /* such as "writing frame by frame" */
    struct pattern pattern;
    double present_s; /* by the rough formula */
};

struct usual_accesses {
    const struct model_workload *workload;
    struct usual_access items[MAX_USUAL_ACCESSES];
    size_t count;
};

/* The workload must outlive them. */
void usual_accesses_list(struct usual_accesses *usual, const struct model_workload *workload);

/* The sum of the logarithms of the slow-downs: quick enough to search shapes with. */
double rough_harm(const struct usual_accesses *usual, const struct shape *chunk);

struct harm {
    const char *name;
    enum operation operation;
    struct shape window;
    double before_s, after_s;
};

/* Those that are clearly slowed, the worst first. */
struct harms {
    struct harm items[MAX_USUAL_ACCESSES];
    size_t count;
};

int harms_predict(const struct model_workload *workload, const struct shape *chunk,
                  struct harms *harms);

/* --- The best chunk shape for a workload, found with the model's formulas. */

#define LEAST_CHUNK_BYTES (8 * KIB) /* smaller ones compress and scan badly */

/* The best chunk shape, with its best cache. It may be the present one. Of those that are nearly as
 * fast, it is the one that least slows the usual accesses. */
int best_shape(const struct model_workload *workload, struct prediction *best);

/* The same for contiguous data that is used in that pattern, with HDF5's usual cache. */
int best_shape_for_contiguous(const struct layout *layout, const struct pattern *pattern,
                              struct prediction *best);

/* --- What the best cache and the best chunk shape would do for a workload, and which is worth it.
 */

struct tuning {
    struct prediction present;   /* as things are */
    struct prediction cached;    /* with the best cache */
    struct prediction rechunked; /* with the best chunk shape, and its best cache */
    uint64_t edge_bytes;         /* the exact size at which the best cache reaches its result */
    struct harms harms;          /* of that chunk shape */
};

int tuning_search(const struct model_workload *workload, struct tuning *tuning);

/* Whether the present cache keeps within its limit and the memory, and no other does much better.
 */
bool tuning_cache_is_good(const struct tuning *tuning, uint64_t memory_bytes);

/* Whether the best chunk shape gains enough over the best cache to rewrite the file for. */
bool tuning_rechunk_pays(const struct tuning *tuning);

/* --- What a workload would come to if it were mended, one fault at a time. */

/* What a program does between its accesses that no cache survives. */
enum interruption { INTERRUPTED_NEVER, INTERRUPTED_BY_CLOSES, INTERRUPTED_BY_FLUSHES };

/* Each flag and the interruption are set only where the counts prove a gain (gate.h). */
struct what_if {
    struct tuning tuning;
    uint64_t memory_bytes;

    bool cache_helps;
    bool slots_help;          /* even without more memory */
    bool shape_helps;         /* beyond the best cache */
    bool needs_whole_dataset; /* in a cache, so that only other chunks are a cure */

    enum interruption interruption;
    struct prediction uninterrupted; /* once mended, and with the best cache then */
    uint64_t flushes, closes;
};

/* `tuning` is that of the workload. All is judged by usual_costs, on the workload's storage.
 * `recording` is the workload's one source, or NULL for patterns; after an interruption is found,
 * it stays mended. */
int what_if_try(const struct model_workload *workload, const struct tuning *tuning,
                struct recording *recording, struct what_if *what_if);

/* After that, for a dataset of which there are so many copies or alike ones, each with a cache.
 * If it is read at random, a cache that holds all of it is no cure: the real set is larger than the
 * one that was tried. New chunks then take the place of all else, if they help. */
int what_if_without_large_cache(const struct model_workload *workload, uint64_t copies,
                                struct recording *recording, struct what_if *what_if);

/* Of so many flushes, a mended program keeps one in this many; 1 if they are too few for that. */
uint64_t flush_interval_for(uint64_t flushes);

/* The same for the closes of a writer that reopens its file, and gathers the steps between them. */
uint64_t close_interval_for(uint64_t closes, double requested_bytes);

/* The part of a prediction that caches and chunks can change. */
struct counted_work prediction_work(const struct prediction *prediction);

/* The best that the present chunks do. Turning the cache off hides the bytes of a mismatch but not
 * its cause, so that does not count. */
const struct prediction *best_with_present_chunks(const struct what_if *what_if);

/* --- File-space pages and a page buffer, with which a reader fetches many small things in one
 * request.
 */

/* A zeroed one is none. */
struct paging {
    uint64_t page_bytes, buffer_bytes;
    bool is_new; /* the file has other pages or none, and must be rewritten */
    bool replaces_pages;
    uint64_t file_bytes; /* that it then has, about */

    double metadata_pages, raw_pages;
};

struct pagings {
    struct paging items[PAGE_SIZES + 1];
    size_t count;
};

/* The file's own pages, and those that would not make it much larger, each with a buffer within
 * that memory. It has none if it reaches other files. */
struct pagings pagings_for(const struct file_contents *contents, uint64_t memory_bytes);

/* Of so many pages, those that so many scattered reads are likely to meet. */
double pages_met(double pages, double reads);

/* How to weigh its time against another's: a rewrite has to be worth it. */
double paging_weighed_seconds(const struct paging *paging, double seconds);

/* What some work on a file comes to, now and with the best pages. */
struct paging_gain {
    struct paging paging; /* none if the file can have none */
    struct request_count present, paged;
};

/* To open the file and list it. */
struct paging_gain paging_for_listing(const struct file_contents *contents,
                                      const struct storage_profile *storage,
                                      const struct listing_requests *count);

/* What a profiled program read, from this file or from alike ones. */
struct program_reads {
    const struct paged_reads *paged;
    struct request_count present;
    double opens;
    struct hdf5_version hdf5;
};

struct paging_gain paging_for_program(const struct file_contents *contents,
                                      const struct storage_profile *storage,
                                      const struct program_reads *reads);

static inline double request_count_seconds(const struct storage_profile *storage,
                                           struct request_count count)
{
    return storage_seconds(storage, count.requests, count.bytes);
}

#endif
