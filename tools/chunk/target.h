/* The dataset under study: the user's own, or one that options or a trace describe. */
#ifndef CHUNK_TARGET_H
#define CHUNK_TARGET_H

#include "advice/fix.h"
#include "app/dataset_options.h"
#include "base/map.h"
#include "dataset/create.h"
#include "dataset/input.h"
#include "dataset/linked.h"
#include "model/model.h"
#include "report/dataset_json.h"
#include "report/report.h"

struct target {
    struct dataset description;
    struct program program;
    struct dataset spec;         /* for made-up data of this layout */
    bool is_file;                /* the data is description.file's */
    struct stored_chunks stored; /* set by target_survey */
    struct cache cache;          /* the one that it gets unless told otherwise */
    const char *dir;
    uint64_t seed;
    hid_t file, dataset; /* the user's, open between target_borrow and target_release */
    struct map
        made_sizes; /* stored sizes of made-up chunks, by the axes on which they are partial */
};

/* With a name that is missing or wrong, the error lists the candidates. */
int target_from_file(struct target *target, const char *path, const char *name);
void target_from_spec(struct target *target, const struct dataset *spec);
/* Finds what is stored, for the model. */
int target_survey(struct target *target, bool fresh);
/* Why the chunk cache does not apply to it, or NULL. */
const char *target_exemption(const struct target *target);

/* Release the user's file after reading data from it: handles to one dataset share a cache, which
 * would warm a measurement, and a hole that is cached passes for a stored chunk. */
int target_borrow(struct target *target);
int target_release(struct target *target);
void target_close(struct target *target);

/* Fills a buffer with values like the dataset's, for the elements of a selection. */
int target_values(struct target *target, const struct selection *selection, void *buffer);

#endif
