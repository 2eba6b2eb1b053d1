/* The verdict, in plain words: what takes the time, and what to do first. */
#include "advice/diagnosis/internal.h"

#include "base/paths.h"

#include <math.h>

enum part { PART_IO, PART_FILTERS, PART_METADATA, PART_LIBRARY, PART_WRAPPER, PARTS };

static const char *const limits[PARTS] = {"disk", "codec", "metadata", "code", "code"};

/* The time in HDF5 and its wrappers. */
struct parts {
    double seconds[PARTS], all_s;
    const struct bucket *largest[PARTS];
    double largest_s[PARTS];
    double requests, bytes;
};

static enum part part_of(const struct bucket *bucket, enum cost_kind kind)
{
    if (kind == COST_LIBRARY)
        return (ON_TRANSFERS | ON(OTHER)) & (1U << bucket->operation) ? PART_LIBRARY
                                                                      : PART_METADATA;
    return kind == COST_IO ? PART_IO : kind == COST_FILTERS ? PART_FILTERS : PART_WRAPPER;
}

static struct parts parts_of(const struct evidence *evidence)
{
    struct parts parts = {0};

    EACH_BUCKET (bucket, evidence, ON_ALL) {
        const struct file_io *io = &bucket->io;
        parts.requests += (double)(file_io_calls(io) + io->metadata_calls);
        parts.bytes += (double)(io->read_bytes + io->written_bytes + io->metadata_read_bytes +
                                io->metadata_written_bytes);

        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
            enum part part = part_of(bucket, kind);
            parts.seconds[part] += bucket->seconds[kind];
            parts.all_s += bucket->seconds[kind];
            if (bucket->seconds[kind] > parts.largest_s[part]) {
                parts.largest_s[part] = bucket->seconds[kind];
                parts.largest[part] = bucket;
            }
        }
    }
    return parts;
}

static const char *percent(const struct evidence *evidence, double seconds)
{
    double share = 100 * seconds / evidence->elapsed_s;

    return share < 1 ? "under 1%" : text_format("%.0f%%", share);
}

static const char *part_name(const struct evidence *evidence, const struct parts *parts,
                             enum part part)
{
    const struct bucket *bucket = parts->largest[part];
    const struct subject *subject =
        bucket && bucket->dataset != NO_INDEX ? &evidence->subjects[bucket->dataset] : NULL;
    const struct dataset *dataset = !subject               ? NULL
                                    : subject->data.source ? subject->data.source
                                                           : &subject->dataset;

    switch (part) {
    case PART_IO:
        if (parts->requests == 0)
            return "File I/O";
        return text_format("File I/O, in requests of %s,",
                           label_bytes(parts->bytes / parts->requests).text);
    case PART_FILTERS:
        return dataset && dataset->filters.count ? filters_text(&dataset->filters) : "Compression";
    case PART_METADATA:
        return "HDF5's work on metadata";
    case PART_WRAPPER:
        return text_format("The code of %s", wrapper_name(evidence, bucket));
    default:
        return evidence->function
                   ? text_format("HDF5's own code, above all %s,", evidence->function)
                   : "HDF5's own code";
    }
}

static const char *at_site(const char *place)
{
    if (!place)
        return "";

    /* Without debug information, it is a function and its object. */
    const char *object = place_path(place) ? NULL : strstr(place, " (");
    return text_format(" (%.*s)", object ? (int)(object - place) : (int)strlen(place),
                       object ? place : path_name(place));
}

/* NULL if none passes the gate. */
static const char *best_cure(const struct evidence *evidence, const struct findings *findings)
{
    const struct finding *best = findings->count > 0 ? &findings->items[0] : NULL;
    if (!best || !gate_passes_time(best->saving_s, evidence->elapsed_s))
        return NULL;

    double boost_s = 0;
    for (size_t i = 0; i < findings->count; i++)
        boost_s = fmax(boost_s, findings->items[i].boost_saving_s);
    if (best->boost_saving_s == best->saving_s)
        boost_s = 0;

    const char *text = text_format("%s%s saves about %s.", best->action, at_site(best->site),
                                   label_seconds(best->saving_s).text);
    if (boost_s > best->saving_s)
        return text_format("Running it under h5boost saves about %s, with no change to it. %s",
                           label_seconds(boost_s).text, text);
    return text;
}

static const char *outlook(const struct evidence *evidence, const char *cure,
                           const struct unexplained *rest)
{
    const char *text = cure ? cure : "";

    if (unexplained_is_large(evidence, rest))
        text = text_join(text, " ",
                         text_format("No cure is known for %s of the run%s.",
                                     percent(evidence, rest->seconds),
                                     at_site(bucket_site(evidence, rest->largest).place)));
    else if (!cure)
        text = "No known cure would save much of it.";

    if (evidence->unsampled_s >= LARGE_SHARE * evidence->elapsed_s)
        text = text_join(text, " ",
                         text_format("Who has another %s could not be examined.",
                                     percent(evidence, evidence->unsampled_s)));
    return text;
}

struct verdict verdict_of(const struct evidence *evidence, const struct findings *findings,
                          const struct unexplained *rest)
{
    struct parts parts = parts_of(evidence);
    const char *cure = best_cure(evidence, findings);
    double own_s = evidence->elapsed_s - parts.all_s - evidence->unsampled_s;

    if (!cure && parts.all_s + evidence->unsampled_s < LARGE_SHARE * evidence->elapsed_s)
        return (struct verdict){
            "code",
            text_format("HDF5 is not the problem: it takes %s of this run, with any library "
                        "around it. The rest is the program's own.",
                        percent(evidence, parts.all_s))};

    enum part largest = 0;
    for (enum part part = 1; part < PARTS; part++)
        largest = parts.seconds[part] > parts.seconds[largest] ? part : largest;

    bool limits_run = 2 * parts.all_s >= evidence->elapsed_s;
    const char *beside = "";
    if (own_s > parts.all_s)
        beside = text_format(", and the program's own start and work %s", percent(evidence, own_s));
    else if (parts.seconds[largest] < parts.all_s - LARGE_SHARE * evidence->elapsed_s)
        beside = text_format(", and HDF5 with the library around it %s in all",
                             percent(evidence, parts.all_s));

    return (struct verdict){
        limits_run ? limits[largest] : "code",
        text_format("%s takes %s of this run%s. %s", part_name(evidence, &parts, largest),
                    percent(evidence, parts.seconds[largest]), beside,
                    outlook(evidence, cure, rest)),
    };
}
