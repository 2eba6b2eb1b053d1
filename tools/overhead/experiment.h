/* Fills a scratch dataset a chunk at a time, and sizes what the file holds besides the data. */
#ifndef OVERHEAD_EXPERIMENT_H
#define OVERHEAD_EXPERIMENT_H

#include "app/dataset_options.h"
#include "dataset/create.h"
#include "report/dataset_json.h"
#include "report/report.h"

#define MAX_CHUNKS 1000000000

enum style { FORWARD, REVERSE, INWARD, OUTWARD, RANDOM, STYLES };

enum index { BTREE1, BTREE2, EARRAY, FARRAY, INDEXES };

extern const char *const style_names[STYLES + 1], *const index_names[INDEXES + 1];

struct experiment {
    struct dataset spec; /* with no shape, it is `chunks` chunks along the first axis */
    uint64_t chunks;
    enum style style;
    enum index index;
    double ratios[3]; /* left, middle and right */
    bool cached;
    bool listed;     /* flush after each chunk, and record every size */
    bool sized_only; /* no look-ups are timed */
    bool kept;       /* leave the file, and say where */
    const char *dir;
    uint64_t seed;
};

/* Puts the sizes and times into `row`, or why the library would not use that index into its
 * "skipped". Unless `growth` is NULL, it gets pairs of chunks written and bytes per chunk. */
int experiment_run(const struct experiment *experiment, json_t *row, json_t *growth);
/* The dataset that an experiment creates. */
struct dataset experiment_spec(const struct experiment *experiment);

#endif
