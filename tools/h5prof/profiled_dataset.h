/* A dataset, and what the command did with it. A profile may have a million, so each is kept small,
 * and its details are unpacked when they are needed. */
#ifndef H5PROF_PROFILED_DATASET_H
#define H5PROF_PROFILED_DATASET_H

#include "call_sites.h"
#include "selection_counts.h"

struct profiled_file {
    const char *name; /* as the program gave it */
    const char *path; /* absolute; "" if that is no local file */
};

struct profiled_dataset {
    struct profiled_file file;
    const char *name; /* NULL while it has none that is known */
    uint64_t address, signature;
    bool chunked;

    enum framework framework;        /* from file_facts.h */
    bool has_index;                  /* from that, and from table_indexes.h */
    const struct usage *index_usage; /* from table_indexes.h; or NULL */

    /* From dataset_groups.h. */
    uint32_t group;
    bool is_small;
    uint64_t bytes;

    struct site_vote site;
    struct dataset_conditions conditions;
    struct usage usage;
    struct clock_time clock;
    struct slow_usage slow_usage;

    /* private */
    uint8_t *packed;
    size_t packed_bytes;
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
 * given change, and not those that `into` keeps. */
void profiled_dataset_merge(struct profiled_dataset *into, struct dataset_details *into_details,
                            const struct profiled_dataset *from,
                            const struct dataset_details *from_details);

void profiled_dataset_free(struct profiled_dataset *profiled);

#endif
