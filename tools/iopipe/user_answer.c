#include "user_answer.h"

#include <math.h>

/* HDF5's way of asking is to blame if its I/O takes so many times as long as POSIX's. */
#define SLOW_REQUESTS_FACTOR 2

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

void user_answer_word(const struct workload *workload, const struct device_results *results,
                      struct answer *answer)
{
    struct fastest_rows rows = find_fastest(results);
    if (!rows.hdf5)
        return;

    answer->text = text_format("%s %s %s", hdf5_sentence(workload->user, rows.hdf5),
                               disk_sentence(rows.disk), find_limit(workload->user, &rows, answer));
}
