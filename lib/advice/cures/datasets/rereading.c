/* Keeping data that the program reads again: the same elements, or equal copies in several files.
 */
#include "advice/cures/cures.h"

#include "base/paths.h"

#include <math.h>
#include <string.h>

/* Each process needs its own copy. */
static double share_read_first(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    double copies = fmax(1, (double)data->usage.processes / (double)subject_members(subject));

    return copies * (double)data->distinct_bytes / (double)data->usage.requested_read_bytes;
}

static void propose_keeping(const struct subject *subject, struct proposal *proposal)
{
    const struct dataset_facts *data = &subject->data;
    if (data->usage.writes > 0 || data->usage.changed_by_others || data->distinct_bytes == 0 ||
        data->distinct_bytes > MOST_HELD_BYTES)
        return;

    double kept = share_read_first(subject);
    if (LEAST_REPEATS * kept > 1)
        return;

    proposal->form = is_used_whole(subject);
    EACH_BUCKET (bucket, subject, ON(READ)) {
        claim_share(proposal, bucket, IN_TRAFFIC | IN(LIBRARY), kept);
        claim_wrappers_moving(proposal, bucket, kept);
        claim_wrappers_calls(proposal, bucket, kept);
    }
}

static const char *fix_reading_again(const struct choice *choice)
{
    const struct subject *subject = &choice->subject;
    static const struct wordings keep_it = {
        .otherwise =
            "Keep what the first read gives, and use that again. Copy it before changing it."};

    const char *fix = is_used_whole(subject)
                          ? fix_read_once(choice)
                          : fix_worded(&keep_it, &subject->dataset, &subject->program);
    if (subject->program.site.interface != INTERFACE_PYTABLES ||
        subject->dataset.type.type_class != TYPE_COMPOUND)
        return fix;

    return text_format("d.colinstances[column].create_index()  # PyTables: if queries scan it; "
                       "once, for the column that they test, with the file open to write\n%s",
                       fix);
}

static void word_keeping(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct usage *usage = &subject->data.usage;
    double distinct_bytes = (double)subject->data.distinct_bytes;

    finding->message =
        text_format("%s reads ask for %s, which is %s times the %s that they touch%s. %s.",
                    label_count((double)usage->reads).text,
                    label_bytes((double)usage->requested_read_bytes).text,
                    label_factor((double)usage->requested_read_bytes / distinct_bytes).text,
                    label_bytes(distinct_bytes).text,
                    subject->program.site.under_dask
                        ? ": each load or compute of a lazy array reads its pieces again, whole"
                        : "",
                    cost_phrase(choice));
    finding->action = text_format("Reading %s only once", subject_name(subject));
    finding->fix = fix_reading_again(choice);
}

const struct cure cure_keep_what_was_read = {
    .code = "read-again",
    .subjects = SUBJECT_DATASETS,
    .propose = propose_keeping,
    .word = word_keeping,
};

/* As where each file of a series has the same grid. */
static void propose_one_copy(const struct subject *subject, struct proposal *proposal)
{
    if (subject->data.copies > 0)
        claim_shares(proposal, subject, ON(READ), IN_ALL, 1 / (double)subject->data.copies);
}

static void word_one_copy(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const char *names = "";
    for (size_t i = 0; i < choice->count; i++) {
        const char *name = text_literal(path_name(choice->proposals[i]->subject->dataset.name));
        if (!strstr(names, name))
            names = text_join(names, " ", text_format("%s,", name));
    }

    /* compat="override" would take the first file's for every variable, equal or not. */
    struct wordings first_only = {
        .fix = FIX_one_copy,
        .in[INTERFACE_XARRAY] = text_format(
            "first = {}; options = dict(preprocess=lambda part: part.assign({name: "
            "first.setdefault(name, part[name].variable) for name in (%s)}))  # xarray: "
            "open_mfdataset(..., **options), for these files",
            names),
        .otherwise = "Read it from the first of these files only.",
    };

    finding->message = text_format(
        "Each of %s files is asked for its own copy of the same data, %s in all. %s. The "
        "copies are equal in every element and attribute.",
        label_count((double)subject->data.copies).text,
        label_bytes((double)subject->data.usage.requested_read_bytes).text, cost_phrase(choice));
    finding->action = text_format("Reading %s from the first file only", subject_name(subject));
    finding->fix = fix_worded(&first_only, &subject->dataset, &subject->program);
}

const struct cure cure_read_one_copy = {
    .code = "read-again",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .propose = propose_one_copy,
    .word = word_one_copy,
};
