/* Whether pages and a page buffer should join the advised cache and chunks, or take the place of
 * new chunks. */
#ifndef CHUNK_PAGE_CHOICE_H
#define CHUNK_PAGE_CHOICE_H

#include "advice/cures.h"
#include "storage_forecast.h"

struct page_choice {
    struct paging as_it_is; /* a buffer for the pages that the file has; or none */

    /* One of the cures, with its pages or none; NULL if no rewrite is worth it. */
    const struct prediction *rewritten;
    struct paging of_rewritten;
};

/* `planned_bytes` is the size of page that the file is to get for another dataset's sake, or 0. */
int page_choice_make(const struct storage_study *study, const struct cures *cures,
                     uint64_t planned_bytes, struct page_choice *choice);

#endif
