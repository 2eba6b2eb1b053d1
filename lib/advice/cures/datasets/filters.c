/* Quicker filters, which a trial on the data has found. */
#include "advice/cures/cures.h"

#include "base/map.h"

#include <math.h>

static const char *with_codecs_command(const char *lines, const struct dataset *dataset)
{
    if (!has_local_file(dataset) || !dataset->name || file_is_gone(dataset))
        return lines;
    return text_join(
        lines, "\n",
        text_format("chunk --file %s --dataset %s --codecs  # to try more filters on it",
                    text_shell(rewritten_file(dataset)), text_shell(dataset->name)));
}

static const char *spoken(const struct other_filters *other)
{
    return strcmp(other->name, "none") == 0 ? "no compression" : other->name;
}

static void propose(const struct other_filters *other, struct proposal *proposal)
{
    const struct subject *subject = proposal->subject;

    /* A program that reads or writes chunks as they are stored depends on their filters. */
    if (!other->name || subject->data.usage.direct_chunks)
        return;

    proposal->plan.filter = other->name;
    if (filters_find(&subject->dataset.filters, FILTER_FLETCHER32))
        proposal->plan.filter =
            text_join(strcmp(other->name, "none") ? other->name : "", "+", "fletcher32");

    proposal->form = hash_text(0, proposal->plan.filter);
    claim_shares(proposal, subject, ON_ALL, IN(FILTERS), other->time_ratio);

    /* A codec that not all readers have must be worth that, and the bytes that it adds. */
    bool is_portable = other == &subject->data.trial.portable;
    for (size_t i = 0; i < proposal->claim_count; i++)
        proposal->claims[i].margin = !is_portable ? LEAST_GAIN * fmax(1, other->size_ratio)
                                     : subject->program.creates ? LEAST_TRIED_GAIN
                                                                : LEAST_GAIN;
}

static void word(const struct other_filters *other, struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct dataset *dataset = &subject->dataset;
    bool writes = subject->data.usage.writes > 0;

    finding->message = text_format(
        "Its filters (%s) take %s. On %s of its own data, %s took %.0f%% of their time to %s, and "
        "stored %.0f%% of their bytes.%s%s",
        filters_text(&dataset->filters), label_seconds(choice->claimed_s[COST_FILTERS]).text,
        label_bytes((double)subject->data.trial.sample_bytes).text, spoken(other),
        100 * other->time_ratio, writes ? "write" : "read", 100 * other->size_ratio,
        who_reads_filters(other->name),
        writes ? "" : " The change is for the program that writes the file.");
    finding->action = text_format("Storing %s with %s", subject_name(subject), spoken(other));

    /* A tool that only reads it is not the one that wrote it. */
    bool is_writers = writes || !interface_is_tool(subject->program.site.interface);
    struct program writer = subject->program;
    writer.sources = writes ? writer.sources : NULL;
    finding->fix =
        with_codecs_command(is_writers ? fix_filters(other->name, dataset, &writer) : "", dataset);
}

static void propose_portable(const struct subject *subject, struct proposal *proposal)
{
    propose(&subject->data.trial.portable, proposal);
}

static void word_portable(struct choice *choice, struct finding *finding)
{
    word(&choice->subject.data.trial.portable, choice, finding);
}

const struct cure cure_quicker_filters = {
    .code = "filter-bound",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .is_another_way = true,
    .propose = propose_portable,
    .word = word_portable,
};

static void propose_fast(const struct subject *subject, struct proposal *proposal)
{
    propose(&subject->data.trial.fast, proposal);
}

static void word_fast(struct choice *choice, struct finding *finding)
{
    word(&choice->subject.data.trial.fast, choice, finding);
}

const struct cure cure_fast_codec = {
    .code = "filter-bound",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .is_another_way = true,
    .propose = propose_fast,
    .word = word_fast,
};
