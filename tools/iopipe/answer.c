#include "answer.h"

#include "engines.h"
#include "user_answer.h"

#include <math.h>

/* A lone reader or writer leaves the device idle if it gets less than this share of it. */
#define BUSY_DEVICE_SHARE 0.75

/* The rows of one engine, or of several, for one operation. */
struct contenders {
    bool any_ran;
    const struct device_result *best; /* the fastest whose bytes reached the device, or NULL */
};

struct ranking {
    struct contenders all;
    struct contenders posix;
    struct contenders hdf5;
    struct contenders queued;
};

static void add_contender(struct contenders *contenders, const struct device_result *row)
{
    contenders->any_ran = true;
    if (row->path != IO_PATH_DEVICE)
        return;

    if (!contenders->best || row->rates.median > contenders->best->rates.median)
        contenders->best = row;
}

static struct ranking rank_rows(const struct device_results *results, bool writing)
{
    struct ranking ranking = {0};

    for (size_t i = 0; i < results->count; i++) {
        const struct device_result *row = &results->rows[i];
        if (row->skipped || row->job.writing != writing)
            continue;

        add_contender(&ranking.all, row);
        if (row->job.engine == &engine_posix)
            add_contender(&ranking.posix, row);
        if (row->job.engine->file_kind == FILE_HDF5)
            add_contender(&ranking.hdf5, row);
        if (row->job.engine->queued)
            add_contender(&ranking.queued, row);
    }
    return ranking;
}

static double best_rate(const struct contenders *contenders)
{
    return contenders->best ? contenders->best->rates.median : NAN;
}

static const char *share_sentence(const char *title, const struct contenders *contenders,
                                  double share)
{
    if (!isnan(share))
        return text_format(" %s reaches %.0f%% of it.", title, 100 * share);
    if (contenders->any_ran)
        return text_format(" %s was timed on the page cache, so it has no share.", title);
    return "";
}

static const char *operation_phrase(const struct workload *workload, bool writing)
{
    if (!writing)
        return "read";
    return workload->fresh ? "write of a new file" : "write over an existing file";
}

static const char *answer_text(const struct answer *answer, const struct ranking *ranking,
                               const struct workload *workload, bool writing)
{
    const struct device_result *best = ranking->all.best;
    const char *operation = operation_phrase(workload, writing);

    if (!best)
        return text_format("No %s reached a device, so there is no figure for it; add %s or "
                           "--direct, on real storage.",
                           operation, writing ? "--sync" : "--cold");

    const char *caveat =
        ranking->queued.best ? "" : " No aio row ran, so the device may be able to do more.";
    if (answer->hdf5_share > answer->posix_share)
        caveat = text_format(" HDF5 can lead POSIX only by gathering small requests, or by the "
                             "machine's noise.%s",
                             caveat);
    if (writing && !workload->fresh)
        caveat =
            text_format("%s Most programs make a new file: iopipe --fresh times that.", caveat);

    return text_format(
        "The device's best %s is %s (median run of %s, %s requests, depth %u).%s%s%s", operation,
        label_rate(answer->device_bytes_per_s).text, best->name,
        label_bytes((double)best->job.request_bytes).text, best->job.depth,
        share_sentence("POSIX", &ranking->posix, answer->posix_share),
        share_sentence("HDF5", &ranking->hdf5, answer->hdf5_share), caveat);
}

static struct answer find_answer(const struct workload *workload,
                                 const struct device_results *results, bool writing)
{
    struct ranking ranking = rank_rows(results, writing);
    if (!ranking.all.any_ran)
        return (struct answer){0};

    double device_bytes_per_s = best_rate(&ranking.all);
    struct answer answer = {
        .row_name = ranking.all.best ? ranking.all.best->name : NULL,
        .device_bytes_per_s = device_bytes_per_s,
        .posix_share = best_rate(&ranking.posix) / device_bytes_per_s,
        .hdf5_share = best_rate(&ranking.hdf5) / device_bytes_per_s,
    };
    answer.hdf5_lags = answer.hdf5_share < KEEPING_UP_SHARE * answer.posix_share;
    answer.device_is_idle = answer.posix_share < BUSY_DEVICE_SHARE;
    answer.text = answer_text(&answer, &ranking, workload, writing);
    return answer;
}

struct answers answers_find(const struct workload *workload, const struct device_results *results)
{
    if (!engines_use_file(workload->engines))
        return (struct answers){0};

    struct answers answers = {
        .write = find_answer(workload, results, true),
        .read = find_answer(workload, results, false),
    };
    if (workload->user)
        user_answer_word(workload, results, &answers.read);
    return answers;
}
