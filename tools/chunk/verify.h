/* --verify: runs the present and advised settings for real, on each stream's first accesses. */
#ifndef CHUNK_VERIFY_H
#define CHUNK_VERIFY_H

#include "dataset_advice.h"

/* One stream with one setting. */
struct verify_trial {
    enum setting_kind setting;
    const char *name;
    const struct shape *window;

    uint64_t accesses;
    bool sampled; /* the stream has more */

    uint64_t predicted_calls; /* to the file, reads and writes together */
    uint64_t measured_calls;
    double predicted_s;
    double measured_s;
};

struct verify_trials {
    struct verify_trial *items; /* in the current arena */
    size_t count;
};

/* A stream of which even one access is too much gets a note instead of trials. */
int verify_advice(struct chunk_workload *workload, const struct costs *costs,
                  const struct dataset_advice *advice, struct verify_trials *trials);

#endif
