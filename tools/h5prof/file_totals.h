/* What the command did with each file, summed over its processes. */
#ifndef H5PROF_FILE_TOTALS_H
#define H5PROF_FILE_TOTALS_H

#include "profiled_dataset.h"

struct file_total {
    struct profiled_file file;
    struct file_usage usage;
    struct site_vote sites[FILE_ACTIVITIES];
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

/* `sites` must have had the same ledger added last. */
int file_totals_add(struct file_totals *files, const struct ledger *ledger,
                    const struct call_sites *sites);

/* The same file, with texts that last as long as the totals and are equal only if they are the
 * same pointer. */
struct profiled_file file_totals_keep(struct file_totals *files, const struct profiled_file *file);

/* A relative name means another file in each folder. This makes such a kept file go by its path. */
void file_totals_name_apart(const struct file_totals *files, struct profiled_file *file);

/* Its index, or -1. */
ssize_t file_totals_find(const struct file_totals *files, const struct profiled_file *file);

void file_totals_free(struct file_totals *files);

#endif
