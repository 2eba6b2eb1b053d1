/* One dataset and the ways in which it is used: its rows, findings and advice. */
#ifndef CHUNK_STUDY_H
#define CHUNK_STUDY_H

#include "advice/diagnosis.h"
#include "request.h"
#include "stored_chunks.h"

struct recording;

struct use {
    struct pattern_source windows; /* the source, unless it is a recording */
    const char *name;
    double scale;            /* NaN unless the window is a multiple of the chunk */
    uint64_t distinct_bytes; /* UINT64_MAX if not known */
    bool writes;
};

struct study {
    const struct request *request;
    struct target target;
    struct cache_rules rules;
    struct stream *parts;
    struct use *uses; /* one for each part */
    size_t count;
    struct recording *recording; /* the one part's source, for a trace */
    json_t *report;
};

/* Lists the request's patterns, operations and windows as parts. */
int study_plan(struct study *study);
void study_close(struct study *study);
/* The parts, with the first cache that was asked for. */
struct chunk_workload study_problem(const struct study *study, const struct costs *costs);

/* Runs a study like this one for each dataset in the request's trace. */
int study_trace(const struct study *like);

/* Adds a row for each part and cache. */
int study_rows(struct study *study);
struct measurement;
/* Collective. Makes the measurement that of all ranks, given what the model says of this rank's
 * cache. */
int shares_join(const struct study *study, const struct model_setup *setup,
                const struct pattern *pattern, const struct traffic *modelled,
                struct measurement *measurement, json_t *row);
/* Adds the findings and, on request, the advice under `advice` and the data for plots. */
int study_conclude(struct study *study, const struct costs *costs, json_t *advice);
/* Adds the present and advised settings, predicted and measured on a sample. */
int study_verify(struct study *study, const struct chunk_workload *problem,
                 const struct prediction *const *outcomes, const char *const *names, size_t count,
                 json_t *advice);
int study_series(const struct study *study, const struct chunk_workload *problem,
                 const struct cures *diagnosis);
/* Times the library's work on this machine, with the target's type and filters. */
int study_calibrate(const struct study *study, struct costs *costs);

#endif
