/* Storing variable-length values in a form that HDF5 copies whole. */
#include "advice/cures/cures.h"

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct costs *costs = &usual_costs;
    if (!variable_length_can_change(&subject->dataset, &subject->program))
        return;

    /* What is left for each value is about a cast of its address. */
    EACH_BUCKET (bucket, subject, ON_TRANSFERS) {
        double bytes = (double)bucket->requested_bytes;
        double items = bytes / (double)subject->dataset.layout.element_bytes;
        struct call_site site = bucket_site(subject->run, bucket);
        double plain_s = (double)bucket->count * (costs->access + wrapper_call_s(&site)) +
                         bytes * costs->cast_byte;

        double kept = plain_s / (plain_s + items * costs->heap_item);

        /* h5py has HDF5 convert the values in calls of their own. */
        claim_share(proposal, bucket, IN_CALLING | IN(IO), kept);
        EACH_BUCKET (other, subject_files(subject), ON(OTHER))
            if (other->site == bucket->site)
                claim_share(proposal, other, IN_CALLING, kept);
    }
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct usage *usage = &subject->data.usage;
    double items = (double)choice->bytes / (double)subject->dataset.layout.element_bytes;
    double seconds = choice->claimed_s[COST_LIBRARY] + choice->claimed_s[COST_IO];

    bool fixes_length = length_can_be_fixed(&subject->dataset) &&
                        usage->requested_written_bytes <= subject->data.bytes;
    struct advice advice = advise_other_form(&subject->dataset, &subject->program, fixes_length);

    finding->message =
        text_format("HDF5 keeps each of the %s variable-length elements that were moved as an "
                    "object of its own, which takes %s for each.%s%s%s",
                    label_count(items).text, label_seconds(seconds / items).text,
                    fixes_length ? " Strings of one length are copied whole, but each then takes "
                                   "the room of the longest."
                                 : "",
                    usage->writes ? "" : " The change is for the program that writes the file.",
                    advice.message);
    finding->action = text_format("Storing %s %s", subject_name(subject),
                                  fixes_length ? "with a fixed length" : "end to end");
    finding->fix = advice.fix;
}

const struct cure cure_fixed_length = {
    .code = "variable-length",
    .subjects = SUBJECT_DATASETS,
    .is_last_resort = true,
    .propose = propose,
    .word = word,
};
