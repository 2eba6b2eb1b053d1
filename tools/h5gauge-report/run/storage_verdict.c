/* Whether a program's I/O can have reached the storage that was measured. */
#include "h5gauge-report/run/internal.h"

#include <math.h>

/* I/O did not reach the storage if it took under this share of the least that would take.
 * Read-ahead keeps several requests under way, so it can beat the test, which makes one at a time.
 */
#define IMPOSSIBLE_TIME_SHARE 0.5

#define SMALL_REQUEST_BYTES (4 * KIB)

/* Whether the kernel fetched too little to explain the time of the reads, even page by page. */
static bool fetched_little(const json_t *test, double latency_s)
{
    const json_t *use = get_value(test, KEY_storage);
    double pages = get_real(use, KEY_device_bytes) / (double)SMALL_REQUEST_BYTES;

    /* The test's own reads show that this kernel keeps the count. */
    return get_real(json_array_get(report_rows(test), 0), KEY_device_bytes) > 0 &&
           get_real(use, KEY_device_bytes) < IMPOSSIBLE_TIME_SHARE * get_real(use, KEY_bytes) &&
           pages * latency_s < IMPOSSIBLE_TIME_SHARE * get_real(use, KEY_io_s);
}

/* NULL if nothing shows that memory served it. */
static const char *why_bypassed(const json_t *test, double latency_s, double least_s)
{
    const json_t *use = get_value(test, KEY_storage);

    if (fetched_little(test, latency_s))
        return text_format("But only %s came from a disk in this run: memory served the rest. A "
                           "first run over these files may be slower.",
                           label_bytes(get_real(use, KEY_device_bytes)).text);
    if (!(get_real(use, KEY_io_s) < IMPOSSIBLE_TIME_SHARE * least_s))
        return NULL;
    if (has_text(report_parameters(test), KEY_op, "write"))
        return "The program's I/O was faster than that allows: its writes went into memory, and "
               "reach the disk later.";
    return "The program's I/O was faster than that allows, so most of it was served from memory. "
           "A first run over these files may be slower.";
}

void storage_test_judge(json_t *test)
{
    ARENA_SCOPE;
    json_t *use = get_value(test, KEY_storage);
    struct storage_speed speed = storage_speed_of(test);
    double bytes = get_real(use, KEY_bytes), io_s = get_real(use, KEY_io_s);

    put_null(use, KEY_bypassed);
    put_null(use, KEY_verdict);
    if (speed.is_memory)
        put_flag(use, KEY_bypassed, true);
    if (!speed.is_device || !(io_s > 0))
        return;

    /* Each request waits, and each byte has to pass. */
    double waiting_s = get_real(use, KEY_requests) * speed.latency_s;
    double passing_s = bytes / speed.bytes_per_s;
    const char *verdict = why_bypassed(test, speed.latency_s, fmax(waiting_s, passing_s));

    put_flag(use, KEY_bypassed, verdict != NULL);
    if (!verdict)
        verdict =
            text_format("The program got %s there.%s", label_rate(bytes / io_s).text,
                        waiting_s > passing_s
                            ? " Its requests are small, so their number counts, not their bytes."
                            : "");
    put_text(use, KEY_verdict, verdict);
}
