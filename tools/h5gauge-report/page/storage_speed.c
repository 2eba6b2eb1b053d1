#include "h5gauge-report/page/internal.h"

#include <math.h>

/* I/O did not reach the storage if it took under this share of the least that would take.
 * Read-ahead keeps several requests under way, so it can beat the test, which makes one at a time.
 */
#define IMPOSSIBLE_TIME_SHARE 0.5

#define SMALL_REQUEST_BYTES (4 * KIB)

struct speed {
    bool is_of_device; /* and not of memory */
    double latency_s;  /* of a small request */
    double bytes_per_s;
};

static struct speed speed_of(const json_t *test)
{
    const json_t *small = json_array_get(report_rows(test), 0);
    const json_t *large = json_array_get(report_rows(test), 1);

    return (struct speed){
        .is_of_device = has_text(large, KEY_path, "device"),
        .latency_s = has_text(small, KEY_path, "device") ? get_real(small, KEY_median_s) : NAN,
        .bytes_per_s = get_real(large, KEY_median_bytes_per_s),
    };
}

static bool is_in_memory(const json_t *test)
{
    return has_text(json_array_get(report_rows(test), 0), KEY_path, "memory");
}

/* Each request waits, and each byte has to pass. */
static double least_seconds(const struct speed *speed, const json_t *use)
{
    return fmax(get_real(use, KEY_requests) * speed->latency_s,
                get_real(use, KEY_bytes) / speed->bytes_per_s);
}

/* Whether the kernel fetched too little to explain the time of the reads, even page by page. */
static bool fetched_little(const json_t *test, const struct speed *speed)
{
    const json_t *use = get_value(test, KEY_storage);
    double pages = get_real(use, KEY_device_bytes) / (double)SMALL_REQUEST_BYTES;

    /* The test's own reads show that this kernel keeps the count. */
    return get_real(json_array_get(report_rows(test), 0), KEY_device_bytes) > 0 &&
           get_real(use, KEY_device_bytes) < IMPOSSIBLE_TIME_SHARE * get_real(use, KEY_bytes) &&
           pages * speed->latency_s < IMPOSSIBLE_TIME_SHARE * get_real(use, KEY_io_s);
}

bool storage_was_bypassed(const json_t *test)
{
    const json_t *use = get_value(test, KEY_storage);
    struct speed speed = speed_of(test);

    if (!speed.is_of_device)
        return is_in_memory(test);
    return fetched_little(test, &speed) ||
           get_real(use, KEY_io_s) < IMPOSSIBLE_TIME_SHARE * least_seconds(&speed, use);
}

static const char *judgement(const json_t *test, const struct speed *speed, bool writes)
{
    const json_t *use = get_value(test, KEY_storage);
    double bytes = get_real(use, KEY_bytes), io_s = get_real(use, KEY_io_s);
    if (!(io_s > 0))
        return "";

    if (fetched_little(test, speed))
        return text_format(" But only %s came from a disk in this run: memory served the rest. A "
                           "first run over these files may be slower.",
                           label_bytes(get_real(use, KEY_device_bytes)).text);
    if (storage_was_bypassed(test))
        return writes ? " The program's I/O was faster than that allows: its writes went into "
                        "memory, and reach the disk later."
                      : " The program's I/O was faster than that allows, so most of it was served "
                        "from memory. A first run over these files may be slower.";

    const char *text = text_format(" The program got %s there.", label_rate(bytes / io_s).text);
    if (get_real(use, KEY_requests) * speed->latency_s > bytes / speed->bytes_per_s)
        return text_format("%s Its requests are small, so their number counts, not their bytes.",
                           text);
    return text;
}

const char *storage_speed_text(const json_t *test)
{
    const char *place = text_format("%s (%s)", get_text(get_value(test, KEY_storage), KEY_path),
                                    get_text(report_environment(test), KEY_file_system));
    struct speed speed = speed_of(test);
    bool writes = has_text(report_parameters(test), KEY_op, "write");

    if (is_in_memory(test))
        return text_format("%s is in memory, so no disk had a part.", place);
    if (!speed.is_of_device)
        return text_format("The storage of %s could not be told from its cache.", place);

    const char *latency = "";
    if (speed.latency_s > 0)
        latency =
            text_format(", and takes %s for a small request", label_seconds(speed.latency_s).text);
    return text_format("The storage of %s %s %s%s.%s", place, writes ? "writes" : "reads",
                       label_rate(speed.bytes_per_s).text, latency,
                       judgement(test, &speed, writes));
}
