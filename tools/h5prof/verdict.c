#include "verdict.h"

#include "report/document/document.h"

#include <math.h>
#include <string.h>

/* With less than these shares of the run, HDF5 is not the problem, and does not limit it. */
#define LEAST_NOTABLE_SHARE 0.2
#define LEAST_LIMITING_SHARE 0.5

#define LEAST_NAMED_SHARE 0.3 /* of the time in HDF5, for a function */

/* What a run's time goes to. */
struct cause {
    const char *limit; /* one of the LIMIT_ words */
    const char *phrase;
};

static const char *amount(double seconds, const struct run *run)
{
    return text_format("%s (%.0f%%)", label_seconds(seconds).text, 100 * seconds / run->elapsed_s);
}

/* Such as ", above all in H5Dread"; "" if no function stands out. */
static const char *costliest_function(const struct profile *profile)
{
    uint64_t all_ns = 0, most_ns = 0;
    size_t most = 0;

    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        uint64_t ns = profile->functions[i].share_ns + profile->functions[i].untimed_ns;
        all_ns += ns;
        if (ns > most_ns) {
            most_ns = ns;
            most = i;
        }
    }

    if ((double)most_ns < LEAST_NAMED_SHARE * (double)all_ns)
        return "";
    return text_format(", above all in %s", function_names[most]);
}

static const char *io_phrase(const struct profile *profile, const struct storage_time *storage)
{
    const struct file_io *io = &profile->drivers.io;
    double bytes = (double)(io->read_bytes + io->written_bytes + io->metadata_read_bytes +
                            io->metadata_written_bytes);
    double requests = (double)(file_io_calls(io) + io->metadata_calls);
    if (!profile_saw_all_io(profile) || requests == 0)
        return "file I/O";

    /* For a file in memory, these are not the driver's. */
    if (storage->requests > 0) {
        requests = (double)storage->requests;
        bytes = (double)storage->bytes;
    }

    return text_format("file I/O, at %s in requests of %s",
                       label_rate(bytes / (double)profile->time.io_ns * NS_PER_S).text,
                       label_bytes(bytes / requests).text);
}

static struct cause largest_part(const struct h5prof_results *results)
{
    const struct profile *profile = &results->profile;
    const struct time_parts *time = &profile->time;
    uint64_t most_ns = max_u64(max_u64(time->io_ns, time->filters_ns),
                               max_u64(time->metadata_ns, time->library_ns));

    if (most_ns == time->io_ns)
        return (struct cause){LIMIT_DISK, io_phrase(profile, &results->storage)};
    if (most_ns == time->filters_ns)
        return (struct cause){LIMIT_CODEC, "the time of HDF5's filters"};

    const char *function = costliest_function(profile);
    if (most_ns == time->metadata_ns)
        return (struct cause){LIMIT_METADATA, text_format("HDF5's work on metadata%s", function)};
    return (struct cause){LIMIT_CODE, text_format("HDF5's own work%s", function)};
}

/* NULL if none is known to save time of note. */
static const struct finding *best_finding(const struct findings *findings)
{
    const struct finding *first = findings->count > 0 ? &findings->items[0] : NULL;

    return first && !first->is_minor && first->saving_s > 0 ? first : NULL;
}

static bool in_one_group(const struct finding *a, const struct finding *b)
{
    return a->alike.label && b->alike.label && strcmp(a->alike.label, b->alike.label) == 0;
}

/* Findings of one code are about different data, so their savings add up. Those of different codes
 * may be for the same time. */
static double saving_of_code(const struct findings *findings, const char *code)
{
    const struct finding *previous = NULL;
    double saving_s = 0;

    for (const struct finding *next = findings->items; next < findings->items + findings->count;
         next++) {
        if (strcmp(next->code, code) != 0 || !(next->saving_s > 0))
            continue;

        if (!previous || !in_one_group(previous, next))
            saving_s += next->saving_s;
        previous = next;
    }
    return saving_s;
}

/* A cure may also spare a wrapper's work between the calls, but nothing before or after them. */
static double most_gain_s(const struct h5prof_results *results, const struct finding *best)
{
    const struct run *run = &results->time.run;
    double hdf5_s = run->elapsed_s - run->program_s;
    double cures_s = fmin(results->time.calling_s, saving_of_code(&results->findings, best->code));

    return fmax(hdf5_s, fmax(best->saving_s, cures_s));
}

/* `seconds` of the run go to that cause. */
static struct verdict blame(struct cause cause, double seconds, const struct run *run,
                            const char *outlook)
{
    if (seconds >= LEAST_LIMITING_SHARE * run->elapsed_s)
        return (struct verdict){
            .limit = cause.limit,
            .text = text_format("What limits this run is %s: %s.", cause.phrase, outlook),
        };

    return (struct verdict){
        .limit = LIMIT_CODE,
        .text = text_format("What limits this run is the program's own work, and then %s: %s.",
                            cause.phrase, outlook),
    };
}

static struct verdict verdict_with_cure(const struct h5prof_results *results,
                                        const struct finding *best, double hdf5_s)
{
    const struct run *run = &results->time.run;
    double gain_s = most_gain_s(results, best);

    struct cause cause = largest_part(results);
    if (best->saving_s > 2 * hdf5_s || strcmp(best->code, "small-calls") == 0)
        cause = (struct cause){LIMIT_CODE, "the number of its HDF5 calls"};

    return blame(cause, gain_s, run,
                 text_format("the fix for %s saves about %s, and at most about %s can be gained",
                             best->code, label_seconds(best->saving_s).text, amount(gain_s, run)));
}

struct verdict verdict_of(const struct h5prof_results *results)
{
    const struct run *run = &results->time.run;
    const struct finding *best = best_finding(&results->findings);
    double hdf5_s = run->elapsed_s - run->program_s;

    if (results->profile.process_count == 0)
        return (struct verdict){.text =
                                    "No HDF5 call was seen, so what limits this run is not known."};
    if (best && best->saving_s >= LEAST_SAVED_SHARE * run->elapsed_s)
        return verdict_with_cure(results, best, hdf5_s);

    const char *most_gain =
        text_format("at most %s can be gained inside HDF5", amount(hdf5_s, run));
    if (hdf5_s < LEAST_NOTABLE_SHARE * run->elapsed_s)
        return (struct verdict){
            .limit = LIMIT_CODE,
            .text = text_format("HDF5 is not the problem: what limits this run is the program's "
                                "own work, and %s.",
                                most_gain),
        };

    return blame(largest_part(results), hdf5_s, run,
                 text_format("no fault was found in that, and %s", most_gain));
}
