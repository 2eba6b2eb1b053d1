#include "advice/boosting.h"

#include "access/boost_limits.h"
#include "advice/rules.h"
#include "base/list.h"

#include <math.h>

/* h5boost's time for a gzip chunk over HDF5's, on one core and with the memory that it then takes.
 * For zstd both have the same library. */
#define GZIP_TIME_RATIO 0.42
#define OTHER_TIME_RATIO 1.1

#define CORE_EFFICIENCY 0.8   /* of each core after the first */
#define CHUNKS_TO_GET_AHEAD 4 /* that it takes, read in order, to keep a core busy */
#define HASH_NS_PER_BYTE 0.1

/* Any read of compressed data spends its time decoding, so that is a finding of its own only where
 * the gain is large. */
#define LEAST_OWN_SHARE 0.25
#define LEAST_OWN_S 0.2

/* Each process decodes a chunk once, if they all fit. */
static double fewest_decodes(const struct layout *layout, const struct usage *usage)
{
    return fmin((double)usage->io.read_calls,
                (double)layout_chunks(layout) * (double)usage->processes);
}

double boost_kept_bytes(const struct layout *layout, const struct usage *usage)
{
    double chunks = fewest_decodes(layout, usage) / (double)max_u64(1, usage->processes);

    return chunks * (double)layout_chunk_bytes(layout);
}

double boost_saved_ns(const struct dataset *dataset, const struct usage *usage,
                      const struct boost_setting *setting, bool is_read_in_order,
                      bool has_trusted_stamps)
{
    double fetches = (double)usage->io.read_calls;
    if (fetches == 0)
        return 0;

    bool fits = setting->wanted_bytes <= (double)setting->memory_bytes;
    if (!fits && setting->cached_bytes > (double)setting->memory_bytes / 2)
        return 0; /* it leaves them to those caches */

    /* Beyond its allowance, it keeps chunks only from their second decoding on. */
    double decodes = fewest_decodes(&dataset->layout, usage) *
                     (setting->wanted_bytes > (double)LEAST_TRIAL_BYTES ? 2 : 1);
    double decoded_share = fits ? fmin(1, decodes / fetches) : 1;
    double at_once = is_read_in_order && has_trusted_stamps
                         ? fetches / (double)usage->processes / CHUNKS_TO_GET_AHEAD
                         : fetches / (double)usage->reads;
    double speed = 1 + CORE_EFFICIENCY * fmax(0, fmin(setting->cores, at_once) - 1);
    double ratio =
        filters_find(&dataset->filters, FILTER_GZIP) ? GZIP_TIME_RATIO : OTHER_TIME_RATIO;

    /* After a reopen, or with no such stamps, a chunk is fetched and hashed again. */
    bool fetches_again = usage->sessions > usage->processes || !has_trusted_stamps;
    double fetched_share = fetches_again ? 1 : decoded_share;
    double hashing_ns = HASH_NS_PER_BYTE * (double)usage->io.read_bytes * fetched_share;

    return (double)usage->time.filters_ns * (1 - decoded_share * ratio / speed) +
           (double)usage->time.io_ns * (1 - fetched_share) - hashing_ns;
}

bool boost_can_cure(const char *code)
{
    static const char *const codes[] = {
        "chunk-exceeds-cache", "slot-collisions", "cache-too-small",
        "shape-mismatch",      "reopened",        "read-again",
        "filter-bound",        "file-reopened",   NULL,
    };

    return find_name(code, codes) >= 0;
}

bool decoding_can_be_boosted(const struct evidence *evidence, struct finding *finding)
{
    const struct boost_gain *gain = evidence->boost;

    finding->message = text_format(
        "Decoding takes %s, and HDF5 does it on one core. h5boost does it on all cores, and gzip "
        "with a quicker library. It needs no change to the program or the file.",
        label_seconds(gain->filters_s).text);
    finding->fix = text_format("h5boost -- %s", gain->command);
    finding->saving_s = finding->boost_saving_s = gain->saving_s;
    return gain->saving_s >= fmax(LEAST_OWN_S, LEAST_OWN_SHARE * evidence->run->elapsed_s);
}
