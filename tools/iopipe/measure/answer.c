/* The answer that the device test ends with. Under --file it says whether the disk or HDF5 is the
 * limit. */
#include "iopipe/measure/internal.h"

#include <math.h>

/* HDF5's way of asking is to blame if its I/O takes so many times as long as POSIX's. */
#define SLOW_REQUESTS_FACTOR 2

/* A lone reader or writer leaves the device idle if it gets less than this share of it. */
#define BUSY_DEVICE_SHARE 0.75

/* The fastest row of each kind; NULL where none ran. */
struct fastest_rows {
    const struct device_result *hdf5;
    const struct device_result *posix; /* on the device */
    const struct device_result *disk;  /* any but HDF5's, on the device */
};

static void keep_faster(const struct device_result **best, const struct device_result *row)
{
    if (!*best || row->rates.median > (*best)->rates.median)
        *best = row;
}

static struct fastest_rows find_fastest(const struct device_results *results)
{
    struct fastest_rows fastest = {0};

    for (size_t i = 0; i < results->count; i++) {
        const struct device_result *row = &results->rows[i];
        if (row->skipped)
            continue;

        if (row->job.engine == &engine_user_hdf5) {
            keep_faster(&fastest.hdf5, row);
        } else if (row->path == IO_PATH_DEVICE) {
            keep_faster(&fastest.disk, row);
            if (row->job.engine == &engine_posix)
                keep_faster(&fastest.posix, row);
        }
    }
    return fastest;
}

/* Of its median run; NaN for NULL. */
static double run_seconds(const struct device_result *row)
{
    return row ? (double)row->job.workload->size_bytes / row->rates.median : NAN;
}

/* A part of the row's whole time, as the same share of its median run. */
static double part_seconds(const struct device_result *row, double part_s)
{
    return run_seconds(row) * part_s / row->timing.timer.elapsed_s;
}

static const char *part_phrase(const struct device_result *row, double part_s)
{
    return text_format("%s (%.0f%%)", label_seconds(part_seconds(row, part_s)).text,
                       100 * part_s / row->timing.timer.elapsed_s);
}

static const char *hdf5_sentence(const struct user_dataset *user, const struct device_result *row)
{
    const char *filters = "";
    if (user->part.filtered)
        filters = text_format(", filters about %s", part_phrase(row, row->split.filters_s));

    return text_format("HDF5 reads the %s that are stored%s in %s: I/O %s%s, and the rest %s.",
                       label_bytes((double)user->stored_bytes).text,
                       row->path == IO_PATH_PAGE_CACHE ? ", from the page cache," : "",
                       label_seconds(run_seconds(row)).text, part_phrase(row, row->split.io_s),
                       filters, part_phrase(row, row->split.library_s));
}

static const char *disk_sentence(const struct device_result *disk)
{
    if (!disk)
        return "No plain read reached a device, so there is no figure for it.";

    return text_format("The disk delivers them in %s (%s, %s requests, depth %u).",
                       label_seconds(run_seconds(disk)).text, disk->name,
                       label_bytes((double)disk->job.request_bytes).text, disk->job.depth);
}

static const char *chunk_command(const struct dataset *dataset, const char *option)
{
    return text_format("chunk --file %s --dataset %s %s", text_shell(dataset->file),
                       text_shell(dataset->name), option);
}

/* Sets the answer's limit and command, and gives the sentence that says so. */
static const char *find_limit(const struct user_dataset *user, const struct fastest_rows *rows,
                              struct answer *answer)
{
    const struct device_result *hdf5 = rows->hdf5;
    const struct hdf5_split *split = &hdf5->split;
    double io_s = part_seconds(hdf5, split->io_s);
    double work_s = part_seconds(hdf5, split->filters_s + split->library_s);
    bool is_cold = hdf5->path == IO_PATH_DEVICE;
    bool is_work = work_s > (is_cold ? io_s : fmax(io_s, run_seconds(rows->disk)));

    if (!is_cold && !rows->disk)
        return "To tell the disk from HDF5, add --cold, on real storage.";

    if (is_work && split->filters_s <= split->library_s) {
        answer->limit = "library";
        return "So it is HDF5, not the disk: its own work on chunks and elements limits this read.";
    }
    if (is_work) {
        answer->limit = "filters";
        answer->command = chunk_command(&user->dataset, "--codecs");
        return "So it is HDF5, not the disk: its filters limit this read. To try others:";
    }
    if (is_cold && io_s > SLOW_REQUESTS_FACTOR * run_seconds(rows->posix)) {
        answer->limit = "requests";
        return text_format(
            "So it is how HDF5 asks the disk, in %s requests of %s: POSIX takes %s for "
            "the same bytes in order.",
            label_count((double)user->hdf5_requests).text,
            label_bytes((double)user->stored_bytes / (double)user->hdf5_requests).text,
            label_seconds(run_seconds(rows->posix)).text);
    }

    answer->limit = "disk";
    return is_cold ? "So it is the disk, not HDF5: most of the time is I/O."
                   : "So from the disk, I/O would take most of the time; --cold measures it.";
}

/* Sets the text and the limit of an answer about reads. It is left as it is if no HDF5 row ran. */
static void user_answer_word(const struct workload *workload, const struct device_results *results,
                             struct answer *answer)
{
    struct fastest_rows rows = find_fastest(results);
    if (!rows.hdf5)
        return;

    answer->text = text_format("%s %s %s", hdf5_sentence(workload->user, rows.hdf5),
                               disk_sentence(rows.disk), find_limit(workload->user, &rows, answer));
}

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
    if (row->path == IO_PATH_DEVICE)
        keep_faster(&contenders->best, row);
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
            text_format("%s Most programs make a new file: iopipe --fresh measures that.", caveat);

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
