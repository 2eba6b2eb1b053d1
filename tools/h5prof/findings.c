/* What the program could do better: from the tallies, and from the model run over its accesses. */
#include "profile.h"

#include "advice/rules.h"
#include "base/memory.h"
#include "model/recorded.h"
#include "report/findings_json.h"

#include <stdlib.h>

#define MOST_TRACE_BYTES (32 * MIB)
#define MOST_MODELLED 8 /* the datasets that took longest */

static struct usage usage_of(const struct dataset_tally *tally)
{
    const uint64_t *counts = tally->counts;
    struct usage usage = {counts[COUNT_PROCESSES],
                          counts[COUNT_OPENS],
                          counts[COUNT_SESSIONS],
                          counts[COUNT_NS],
                          counts[COUNT_READS],
                          counts[COUNT_WRITES],
                          counts[COUNT_ASKED_READ],
                          counts[COUNT_ASKED_WRITTEN],
                          counts[COUNT_FLUSHES],
                          counts[COUNT_FILL_BYTES],
                          counts[COUNT_CONVERTED_BYTES],
                          counts[COUNT_CONVERTED_NS],
                          counts[COUNT_SOFT_CONVERTED_BYTES],
                          counts[COUNT_COSTLY_CALLS],
                          counts[COUNT_COSTLY_NS],
                          counts[COUNT_COSTLY_ELEMENTS],
                          counts[COUNT_SHARED_IO],
                          .io = tally->io};
    const char *name = tally->memory_type;
    usage.memory_type =
        datatype_from_name(name, *name ? strtoull(name + 1 + (*name == '>'), NULL, 10) / 8 : 0);
    for (size_t i = 0; i < SHAPES_KEPT; i++)
        usage.selections[i] = (struct selection_count){
            tally->shapes[i].calls, tally->shapes[i].irregular, tally->shapes[i].shape};
    return usage;
}

/* Gives 1 with a diagnosis, 0 without one, or -1. */
static int model(const struct usage *usage, struct recording *recording, uint64_t seed,
                 struct diagnosis *diagnosis)
{
    struct stream stream;
    struct cures cures;
    struct chunk_workload workload = {recorded_setup(recording), &stream, 1, DEFAULT_MEMORY,
                                      &usual_costs};
    if (recorded_stream(recording, seed, &stream) || cures_search(&workload, &cures))
        return -1;
    /* The model's word is taken only where the kernel's counts bear it out: MPI-IO, for one, has no
     * cache. */
    if (cures.present.calls > 2 * (double)file_io_calls(&usage->io))
        return 0;
    cures.present.sampled |= recording->source.length < usage_transfers(usage);
    return diagnose(&workload, &cures, recording, diagnosis) ? -1 : 1;
}

static int by_time(const void *left, const void *right, void *datasets)
{
    uint64_t a = ((const struct dataset_tally *)datasets)[*(const size_t *)left].counts[COUNT_NS],
             b = ((const struct dataset_tally *)datasets)[*(const size_t *)right].counts[COUNT_NS];
    return (a < b) - (a > b);
}

int findings_add(const struct profile *profile, const char *path, uint64_t seed, json_t *report)
{
    struct trace trace = {0};
    struct findings findings = {0};
    size_t *order = memory_new(profile->dataset_count, sizeof *order), modelled = 0;
    if (!order)
        return -1;
    if (trace_open(&trace, path, MOST_TRACE_BYTES) && !error_cause()) {
        report_warn(report, text_format("there are no findings about caches: %s", error_message()));
        error_clear();
        trace_close(&trace);
    }
    for (size_t i = 0; i < profile->dataset_count; i++)
        order[i] = i;
    qsort_r(order, profile->dataset_count, sizeof *order, by_time, profile->datasets);
    for (size_t i = 0; !error_status() && i < profile->dataset_count; i++) {
        const struct dataset_tally *tally = &profile->datasets[order[i]];
        struct recording *recording = order[i] < trace.count ? &trace.recordings[order[i]] : NULL;
        struct usage usage = usage_of(tally);
        struct dataset dataset;
        struct diagnosis diagnosis;
        struct evidence evidence = {.dataset = &dataset, .program.profiled = true, .usage = &usage};
        dataset_of_tally(tally, &dataset);
        bool worth = !flushes_too_often(&usage) && recording && recording->source.length &&
                     tally->layout.chunk.rank && !dataset.type.variable_length &&
                     file_io_calls(&usage.io) >= 8 && modelled++ < MOST_MODELLED;
        if (worth && model(&usage, recording, seed, &diagnosis) > 0) {
            evidence.diagnosis = &diagnosis;
            evidence.program =
                (struct program){recording->writes, recording->conditions.fresh, true};
            dataset.netcdf = recording->dataset.netcdf;
        }
        (void)findings_judge(&findings, &evidence);
    }
    report_add_findings(report, &findings, FINDINGS_WITH_FILE);
    findings_free(&findings);
    trace_close(&trace);
    free(order);
    return error_status() ? -1 : 0;
}
