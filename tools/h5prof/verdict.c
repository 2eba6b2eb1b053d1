#include "verdict.h"

#include <math.h>
#include <string.h>

/* With less than these shares of the run, HDF5 is not the problem, and does not limit it. */
#define LEAST_NOTABLE_SHARE 0.2
#define LEAST_LIMITING_SHARE 0.5

static const char *amount(double seconds, const struct run *run)
{
    return text_format("%s (%.0f%%)", label_seconds(seconds).text, 100 * seconds / run->elapsed_s);
}

static const char *costliest_function(const struct profile *profile)
{
    const struct function_times *all = profile->functions;
    size_t most = 0;

    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        if (all[i].share_ns + all[i].untimed_ns > all[most].share_ns + all[most].untimed_ns)
            most = i;
    return function_names[most];
}

static const char *io_phrase(const struct profile *profile)
{
    const struct file_io *io = &profile->drivers.io;
    double bytes = (double)(io->read_bytes + io->written_bytes + io->metadata_read_bytes +
                            io->metadata_written_bytes);
    double requests = (double)(file_io_calls(io) + io->metadata_calls);
    if (!profile_saw_all_io(profile) || requests == 0)
        return "file I/O";

    return text_format("file I/O, at %s in requests of %s",
                       label_rate(bytes / (double)profile->time.io_ns * NS_PER_S).text,
                       label_bytes(bytes / requests).text);
}

static const char *largest_part(const struct profile *profile)
{
    const struct time_parts *time = &profile->time;
    uint64_t most_ns = max_u64(max_u64(time->io_ns, time->filters_ns),
                               max_u64(time->metadata_ns, time->library_ns));

    if (most_ns == time->io_ns)
        return io_phrase(profile);
    if (most_ns == time->filters_ns)
        return "the time of HDF5's filters";
    return text_format("HDF5's %s, above all in %s",
                       most_ns == time->metadata_ns ? "work on metadata" : "own work",
                       costliest_function(profile));
}

/* NULL if none is known to save time of note. */
static const struct finding *best_finding(const struct findings *findings)
{
    const struct finding *first = findings->count > 0 ? &findings->items[0] : NULL;

    return first && !first->is_minor && first->saving_s > 0 ? first : NULL;
}

/* A cure may also spare a wrapper's work between the calls, but nothing before or after them. */
static double most_gain_s(const struct h5prof_results *results, const struct finding *best)
{
    const struct run *run = &results->time.run;
    double hdf5_s = run->elapsed_s - run->program_s;

    return fmax(best->saving_s, fmin(results->time.calling_s, hdf5_s + best->saving_s));
}

/* `seconds` of the run go to that cause. */
static const char *limit_phrase(const char *cause, double seconds, const struct run *run)
{
    if (seconds >= LEAST_LIMITING_SHARE * run->elapsed_s)
        return text_format("What limits this run is %s", cause);
    return text_format("What limits this run is the program's own work, and then %s", cause);
}

static const char *verdict_with_cure(const struct h5prof_results *results,
                                     const struct finding *best, double hdf5_s)
{
    const struct run *run = &results->time.run;
    const char *cause = largest_part(&results->profile);
    if (best->saving_s > 2 * hdf5_s || strcmp(best->code, "small-calls") == 0)
        cause = "the number of its HDF5 calls";

    return text_format("%s: the fix for %s saves about %s, and at most %s can be gained.",
                       limit_phrase(cause, fmax(hdf5_s, best->saving_s), run), best->code,
                       label_seconds(best->saving_s).text, amount(most_gain_s(results, best), run));
}

const char *verdict_of(const struct h5prof_results *results)
{
    const struct run *run = &results->time.run;
    const struct finding *best = best_finding(&results->findings);
    double hdf5_s = run->elapsed_s - run->program_s;

    if (results->profile.process_count == 0)
        return "No HDF5 call was seen, so what limits this run is not known.";
    if (best && best->saving_s >= LEAST_SAVED_SHARE * run->elapsed_s)
        return verdict_with_cure(results, best, hdf5_s);
    if (hdf5_s < LEAST_NOTABLE_SHARE * run->elapsed_s)
        return text_format("HDF5 is not the problem: what limits this run is the program's own "
                           "work, and at most %s can be gained inside HDF5.",
                           amount(hdf5_s, run));

    return text_format("%s: no fault was found in that, and at most %s can be gained inside HDF5.",
                       limit_phrase(largest_part(&results->profile), hdf5_s, run),
                       amount(hdf5_s, run));
}
