/* What to paste, a line for each language. The text lives until text_release. */
#ifndef ADVICE_SNIPPETS_H
#define ADVICE_SNIPPETS_H

#include "dataset/chunk_cache.h"

struct subject {
    const char *file, *dataset; /* NULL for a layout that has no file yet */
    const char *filter;         /* as h5_filter_name spells them; may be NULL */
    bool netcdf;
    bool writing, fresh; /* fresh: the workload itself creates the dataset */
    bool profiled;       /* the accesses come from a program that h5prof can run again */
};

const char *snippet_cache(const struct subject *subject, const struct cache *cache);
const char *snippet_rechunk(const struct subject *subject, const struct shape *chunk);
const char *snippet_rechunk_and_cache(const struct subject *subject, const struct shape *chunk,
                                      const struct cache *cache);
const char *snippet_keep_open(const char *dataset);
#define SNIPPET_FLUSH_RARELY                                                                       \
    "if (i % 1000 == 999) H5Dflush(dataset); /* C: now and then, or leave it to the close */\nif " \
    "i % 1000 "                                                                                    \
    "== 999: d.flush()  # h5py"
/* A command that rewrites the file without its unused space. */
const char *snippet_repack(const struct subject *subject);

#endif
