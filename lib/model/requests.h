/* The order in which a workload reads chunks, and what that comes to through a page buffer. */
#ifndef MODEL_REQUESTS_H
#define MODEL_REQUESTS_H

#include "access/storage.h"
#include "model/model.h"

/* A zeroed one is empty. */
struct chunk_reads {
    uint64_t *numbers; /* of the first chunks that are read from the file */
    size_t count;
    uint64_t calls; /* that those take */
    bool is_whole;

    /* private */
    uint64_t *places; /* of each among the stored chunks; NULL unless there are holes */
    size_t capacity;
    struct shape grid;
};

/* chunk_reads_free is due even after a failure. */
int chunk_reads_record(struct chunk_reads *reads, const struct model_setup *setup,
                       struct source *source);

/* A dataset whose chunks and index entries lie in row-major order, in a paged file. */
struct paged_dataset {
    uint64_t page_bytes, buffer_bytes;
    double chunks_per_page;                      /* 0 if chunks are too large for the buffer */
    double index_start_bytes, index_entry_bytes; /* among the file's metadata */
};

struct fetched_pages {
    double raw, metadata;
};

/* The buffer starts with the first page of metadata, which is not counted. */
struct fetched_pages chunk_reads_fetch(const struct chunk_reads *reads,
                                       const struct paged_dataset *dataset);

void chunk_reads_free(struct chunk_reads *reads);

#endif
