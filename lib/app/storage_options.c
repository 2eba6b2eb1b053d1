#include "app/storage_options.h"

#include "app/output.h"
#include "app/values.h"
#include "base/text.h"
#include "report/document/document.h"

#include <math.h>
#include <string.h>

#define ASSUMED_BYTES_PER_S 1e9

/* Requests of two sizes tell latency from bandwidth if they differ so much, in size and in time. */
#define LEAST_SIZE_RATIO 8
#define LEAST_TIME_RATIO 1.25

#define MEASURING_COMMAND                                                                          \
    "iopipe --dir THERE --op read --engine posix --direct --order random --request 4k,4M --time "  \
    "5 "                                                                                           \
    "--save storage.json"

/* One request at a time. A zeroed one is none. */
struct timed_request {
    double bytes, seconds;
};

struct saved_reads {
    /* Of rows whose requests each waited for the storage, with nothing read ahead. */
    struct timed_request smallest, largest;

    /* Of any row that reached it. */
    double best_bytes_per_s, best_single_bytes_per_s;
    double quickest_direct_s, quickest_mean_s;
};

int storage_option_parse(struct storage_options *options, int key, const char *value)
{
    switch (key) {
    case OPTION_LATENCY:
        options->has_latency = true;
        return parse_duration("--latency", value, &options->profile.latency_s);
    case OPTION_BANDWIDTH:
        return parse_rate("--bandwidth", value, &options->profile.bytes_per_s);
    default:
        output_protect(value);
        return options_path("--storage", value, &options->saved_result);
    }
}

/* Some network file systems do not count what they fetch, so --cold and O_DIRECT are trusted too.
 */
static bool is_read_from_storage(const json_t *parameters, const json_t *row)
{
    if (strncmp(get_text(row, KEY_name), "in ", strlen("in ")) != 0 ||
        has_text(row, KEY_name, "in hdf5") || !(get_real(row, KEY_calls) > 0) ||
        !(get_real(row, KEY_bytes) > 0) || !(get_real(row, KEY_mean_s) > 0))
        return false;

    if (has_text(row, KEY_path, "page cache"))
        return get_flag(row, KEY_direct) || get_flag(parameters, KEY_cold);
    return has_text(row, KEY_path, "device");
}

static void add_row(struct saved_reads *reads, const json_t *parameters, const json_t *row)
{
    bool is_direct = get_flag(row, KEY_direct);
    struct timed_request request = {.bytes = get_real(row, KEY_bytes) / get_real(row, KEY_calls),
                                    .seconds = get_real(row, KEY_mean_s)};

    reads->best_bytes_per_s = fmax(reads->best_bytes_per_s, get_real(row, KEY_bytes_per_s));
    reads->quickest_mean_s = fmin(reads->quickest_mean_s, request.seconds);
    if (is_direct)
        reads->quickest_direct_s = fmin(reads->quickest_direct_s, get_real(row, KEY_min_s));
    if (get_real(row, KEY_depth) != 1)
        return;

    reads->best_single_bytes_per_s =
        fmax(reads->best_single_bytes_per_s, request.bytes / request.seconds);
    if (!is_direct && !has_text(parameters, KEY_order, "random"))
        return;

    if (reads->smallest.bytes == 0 || request.bytes < reads->smallest.bytes)
        reads->smallest = request;
    if (request.bytes > reads->largest.bytes)
        reads->largest = request;
}

/* Gives whether the two could be told apart. */
static bool fit_profile(const struct saved_reads *reads, struct storage_profile *profile)
{
    const struct timed_request *small = &reads->smallest, *large = &reads->largest;

    if (small->bytes > 0 && large->bytes >= LEAST_SIZE_RATIO * small->bytes &&
        large->seconds >= LEAST_TIME_RATIO * small->seconds) {
        profile->bytes_per_s = (large->bytes - small->bytes) / (large->seconds - small->seconds);
        profile->latency_s = fmax(0, small->seconds - small->bytes / profile->bytes_per_s);
        return true;
    }

    profile->bytes_per_s = reads->best_single_bytes_per_s > 0 ? reads->best_single_bytes_per_s
                                                              : reads->best_bytes_per_s;
    profile->latency_s =
        small->bytes > 0 ? small->seconds : fmin(reads->quickest_direct_s, reads->quickest_mean_s);
    return false;
}

static int read_saved_profile(struct storage_options *options)
{
    const char *path = options->saved_result;
    json_auto_t *report = saved_read(path, "iopipe");
    if (!report)
        return -1;

    struct saved_reads reads = {.quickest_direct_s = INFINITY, .quickest_mean_s = INFINITY};
    EACH (row, report_rows(report))
        if (is_read_from_storage(report_parameters(report), row))
            add_row(&reads, report_parameters(report), row);
    if (!(reads.best_bytes_per_s > 0))
        return fail_usage(
            "--storage: no plain read in '%s' reached storage; measure it with " MEASURING_COMMAND,
            path);

    if (!fit_profile(&reads, &options->profile))
        options->warning =
            text_format("'%s' does not tell latency from bandwidth, so both are rough; that takes "
                        "small and large requests, as from " MEASURING_COMMAND,
                        path);
    return 0;
}

int storage_options_finish(struct storage_options *options)
{
    bool has_bandwidth = options->profile.bytes_per_s > 0;

    if (options->saved_result && (options->has_latency || has_bandwidth))
        return fail_usage("--storage gives the latency and the bandwidth; leave it out, or "
                          "--latency and --bandwidth");
    if (options->saved_result)
        return read_saved_profile(options);

    options->assumes_bandwidth = options->has_latency && !has_bandwidth;
    if (options->assumes_bandwidth)
        options->profile.bytes_per_s = ASSUMED_BYTES_PER_S;
    return 0;
}

void storage_options_report(const struct storage_options *options, json_t *report)
{
    if (!storage_is_given(&options->profile))
        return;

    put_real(report_parameters(report), KEY_latency_s, options->profile.latency_s);
    put_real(report_parameters(report), KEY_bytes_per_s, options->profile.bytes_per_s);

    if (options->warning)
        report_warn(report, options->warning);
    if (options->assumes_bandwidth)
        report_note(report, "The bandwidth of 1 GB/s is assumed. Give --bandwidth if yours is "
                            "lower: one connection to an object store has about 100MB.");
}
