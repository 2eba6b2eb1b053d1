#include "row.h"

#include "report/ranks.h"
#include "storage.h"

#include <math.h>

#define SHORTEST_RUN_S 0.01
#define NOISY_RSD 0.25

const char *row_name(const struct job *job)
{
    return text_format("%s %s", job->writing ? "out" : "in", job->engine->row);
}

/* Where the bytes came from or went to, as far as the timer saw. */
static const char *path_of(const struct row *row)
{
    const struct job *job = &row->job;
    const struct totals *totals = &row->totals;
    if (job->engine->file == FILE_NONE)
        return "none";
    if (storage_is_memory(job->workload->dir))
        return "memory";
    if (job->writing)
        return job->direct || job->workload->sync ? "device" : "page cache";
    if (totals->fetches_unknown)
        return job->direct || (job->workload->cold &&
                               totals->resident_bytes < job->workload->size_bytes / 10)
                   ? "device"
                   : "page cache";
    return (double)totals->fetched_bytes >= 0.9 * row->stored_share * (double)totals->bytes
               ? "device"
               : "page cache";
}

static void warn(const struct row *row, const json_t *out, json_t *report)
{
    const struct job *job = &row->job;
    if (job->engine->file == FILE_NONE)
        return;
    if (*get_text(out, KEY_path) == 'p')
        report_warn(report, job->writing ? "some writes were timed only into the page cache, not "
                                           "to the device; add --sync or --direct"
                            : job->direct || job->workload->cold
                                ? "some reads were served from the page cache or another cache in "
                                  "spite of --cold or "
                                  "O_DIRECT; use a --size larger than memory"
                                : "some reads were served from the page cache, not the device; add "
                                  "--cold or --direct");
    if (row->totals.resident_bytes > job->workload->size_bytes / 20)
        report_warn(report,
                    text_format("--cold left %s of a file resident; use --direct, or another --dir",
                                label_bytes((double)row->totals.resident_bytes).text));
    if (row->totals.elapsed_s / (double)row->rates.count < SHORTEST_RUN_S)
        report_warn(report, "some runs were too short to trust, under 10 ms each; raise --size");
    else if (get_real(out, KEY_run_rsd) > NOISY_RSD)
        report_warn(report,
                    text_format("'%s' with %s requests is too noisy to trust: its runs differ by "
                                "over 25%%; stop other work, or raise --runs or --size",
                                row_name(job), label_bytes((double)job->request_bytes).text));
}

int row_report(struct row *row, json_t *report)
{
    static const enum key phase_fields[PHASES] = {KEY_open_s, KEY_transfer_s, KEY_sync_s,
                                                  KEY_close_s};
    const struct job *job = &row->job;
    const struct totals *totals = &row->totals;
    json_t *out = report_add_row(report, row_name(job));
    put_count(out, KEY_request_bytes, job->request_bytes);
    put_count(out, KEY_depth, job->depth);
    put_text(out, KEY_skipped, row->skipped);
    put_real(out, KEY_bytes_per_s, gauge_bandwidth(totals->bytes, totals->elapsed_s));
    if (row->skipped)
        return 0;
    put_count(out, KEY_bytes, totals->bytes);
    /* Little's law: the mean number of requests under way, on this rank. */
    put_real(out, KEY_achieved_depth,
             job->engine->reap ? row->latencies.ns.mean * (double)row->latencies.ns.count / 1e9 /
                                     row->own_transfer_s
                               : 1);
    struct rank_records ranks;
    if (rank_records_gather(&ranks, &row->timer, &row->latencies, &row->own_bytes, 1))
        return -1;
    ranks_add(report, out, &ranks, KEYS(KEY_bytes));
    rank_records_free(&ranks);
    row->timer.elapsed_s = totals->elapsed_s;
    put_timing(out, &row->timer, &row->latencies);
    for (enum phase phase = 0; phase < PHASES; phase++)
        put_real(out, phase_fields[phase], totals->phase_s[phase]);
    if (job->engine == &engine_hdf5 && workload_is_parallel(job->workload)) {
        bool granted = job->collective && totals->collective.granted == totals->collective.calls;
        put_flag(out, KEY_collective, granted);
        put_text(out, KEY_not_collective,
                 granted ? NULL
                         : h5_collective_causes(job->collective ? totals->collective.causes : 1));
    }
    spread_put_rates(&row->rates, out);
    spread_put_ratio(&row->ratios, out);
    put_flag(out, KEY_direct, job->direct);
    put_text(out, KEY_path, path_of(row));
    if (!job->writing && !totals->fetches_unknown)
        put_count(out, KEY_device_bytes, totals->fetched_bytes);
    if (job->workload->cold && job->engine->file != FILE_NONE)
        put_count(out, KEY_resident_bytes, totals->resident_bytes);
    if (job->workload->verify)
        put_count(out, KEY_verified_bytes, totals->verified_bytes);
    static const double percents[] = {0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 99.9, 100};
    for (size_t i = 0; i < COUNT_OF(percents); i++)
        put_named_real(put_object(out, KEY_percentiles_s), label_format("%g", percents[i]).text,
                       gauge_samples_percentile(&row->latencies, percents[i]) / 1e9);
    warn(row, out, report);
    return 0;
}
