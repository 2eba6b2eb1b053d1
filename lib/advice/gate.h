/* The one gate, which decides whether a saving is worth a finding. No cure has a size or a time of
 * its own: it says what it would save, and these figures judge that. */
#ifndef ADVICE_GATE_H
#define ADVICE_GATE_H

#include "base/numbers.h"

/* A saving counts from this share of the run, if it is above the noise of starting a program. */
#define LEAST_SAVED_SHARE 0.05
#define NOISE_S 0.03

/* From this share on, time with no known cure is a finding, and HDF5 may be the problem. */
#define LARGE_SHARE 0.2

/* Estimates are good to about a factor of 2, so a cure must gain nearly that on what it changes. */
#define LEAST_GAIN 1.8

/* A trial on the data is a measurement, and a writer has only an option to change. */
#define LEAST_TRIED_GAIN 1.4

/* New chunks need a copy of the file, so they must gain more over what a cache can do. */
#define LEAST_RECHUNKING_GAIN 3.0

/* A machine may take so many times what the table of costs says, and have no fault. */
#define MACHINE_SPREAD 4.0

/* The noise in counts: opening a file and finding a few objects can move so much. */
#define NOISE_BYTES (256.0 * KIB)
#define NOISE_REQUESTS 1000

/* Fewer requests may be a glance at a dataset, which proves nothing of how it is used. */
#define LEAST_PROVING_REQUESTS 8

/* Any use of files takes so many requests, datasets, and objects with their attributes. Nobody
 * would change a file to have fewer, so a cure claims only the time of the others. */
#define USUAL_REQUESTS 10
#define USUAL_DATASETS 100
#define USUAL_OBJECTS 500

/* Memory and space count from this share of the bytes that they come with. */
#define LEAST_WASTED_SHARE 0.15
#define LEAST_WASTED_BYTES (NOISE_BYTES / 2)

/* Filters and narrower types cost readers something, so they must save more. Random floats shrink
 * by up to a fifth, in their exponents alone. */
#define LEAST_SHRINKING_SHARE 0.25
#define LEAST_SHRUNK_BYTES (1.0 * MIB)
#define LARGE_FILE_BYTES                                                                           \
    (16.0 * MIB) /* of what a program writes, whose user did not ask about size */

static inline bool gate_passes_time(double saving_s, double elapsed_s)
{
    return saving_s >= NOISE_S && saving_s >= LEAST_SAVED_SHARE * elapsed_s;
}

static inline bool gate_passes_bytes(double wasted_bytes, double beside_bytes)
{
    return wasted_bytes >= LEAST_WASTED_BYTES && wasted_bytes >= LEAST_WASTED_SHARE * beside_bytes;
}

static inline bool gate_passes_shrinking(double saved_bytes, double before_bytes)
{
    return saved_bytes >= LEAST_SHRUNK_BYTES && saved_bytes >= LEAST_SHRINKING_SHARE * before_bytes;
}

/* Work that was counted, and not timed. */
struct counted_work {
    double requests, bytes;
    double seconds;         /* by the table of costs */
    double storage_seconds; /* of those, waiting for described storage */
};

/* Whether the counts alone prove waste, on any machine. */
static inline bool gate_passes_counts(struct counted_work now, struct counted_work cured)
{
    bool is_above_noise = now.bytes - cured.bytes >= NOISE_BYTES ||
                          now.requests - cured.requests >= NOISE_REQUESTS ||
                          now.storage_seconds - cured.storage_seconds >= NOISE_S;

    return is_above_noise && now.seconds >= LEAST_GAIN * cured.seconds;
}

#endif
