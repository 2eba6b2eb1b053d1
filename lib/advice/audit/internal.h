/* The checks. Each that finds its fault fills in the finding, and returns true. */
#ifndef ADVICE_AUDIT_INTERNAL_H
#define ADVICE_AUDIT_INTERNAL_H

#include "advice/audit/audit.h"

static const struct program unknown_program;

/* Whether the dataset has data, in chunks in the file. */
static inline bool has_stored_chunks(const struct stored *stored)
{
    return stored->footprint->chunks > 0 && dataset_elements(stored->dataset) > 0;
}

bool check_chunk_index(const struct stored *stored, struct finding *finding);
bool check_padding(const struct stored *stored, struct finding *finding);
bool check_heap(const struct stored *stored, struct finding *finding);
bool check_small_indexes(const struct stored *stored, struct finding *finding);
bool check_small_paddings(const struct stored *stored, struct finding *finding);
bool check_free_space(const struct stored *stored, struct finding *finding);

#endif
