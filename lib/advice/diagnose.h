/* Findings: what is wrong with a workload's cache or chunks, found by trying the cures on the
 * model. */
#ifndef ADVICE_DIAGNOSE_H
#define ADVICE_DIAGNOSE_H

#include "advice/advice.h"
#include "advice/snippets.h"
#include "report/report.h"

struct diagnosis {
    struct prediction present, cached,
        rechunked; /* as it is; with the best cache; with the best shape too */
    uint64_t edge_bytes;
};

int diagnosis_make(const struct chunk_workload *problem, struct diagnosis *diagnosis);
/* Whether `well` cuts the cost of calls, bytes and filters by the factor, and by enough to matter.
 */
bool outcome_cures(const struct prediction *ill, const struct prediction *well, double gain);
/* Such as "64 calls and 47.5 MiB". */
const char *outcome_phrase(const struct prediction *outcome);
/* Adds the findings. They go by usual_costs, whatever costs the diagnosis was made with. */
int diagnosis_report(const struct chunk_workload *problem, const struct diagnosis *diagnosis,
                     const struct subject *subject, json_t *report);

#endif
