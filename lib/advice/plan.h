/* What to change about one dataset, or its file. Advice makes plans; fix.h and rewrites.h put them
 * into words. */
#ifndef ADVICE_PLAN_H
#define ADVICE_PLAN_H

#include "advice/paging.h"
#include "model/prediction.h"

/* A zeroed one changes nothing. */
struct plan {
    struct shape chunk; /* the new chunk shape, or rank 0 to keep the present one */
    bool drops_chunks;  /* it is to be contiguous */
    const char *filter; /* the new filters as --filter takes them, or NULL to keep them */
    bool sets_cache;
    struct cache cache;
    bool follows_mending; /* the cache helps only once the program's calls have been changed */
    bool repacks;         /* the file is copied without its unused space */
    bool renews_format;   /* and in the format of HDF5 1.10 */

    uint64_t page_bytes;        /* of the pages that the file is to be rewritten in, or 0 */
    uint64_t page_buffer_bytes; /* for its readers, or 0 */
    bool names_copy; /* no other plan changes the file, so the name of its copy is known */
};

/* To give the dataset a prediction's cache. */
static inline struct plan plan_cache(const struct prediction *prediction)
{
    return (struct plan){.sets_cache = true, .cache = prediction->setup.cache};
}

/* Adds the pages and their buffer. */
static inline void plan_pages(struct plan *plan, const struct paging *paging)
{
    plan->page_bytes = paging->is_new ? paging->page_bytes : 0;
    plan->page_buffer_bytes = paging->buffer_bytes;
}

/* To give it both the chunks and the cache. */
static inline struct plan plan_rechunk(const struct prediction *prediction)
{
    struct plan plan = plan_cache(prediction);

    plan.chunk = prediction->setup.layout.chunk;
    return plan;
}

#endif
