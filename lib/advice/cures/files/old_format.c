/* The format of HDF5 1.8, which indexes an object's attributes and a group's names. */
#include "advice/cures/cures.h"

#include <math.h>

/* The old format goes through the attributes, and each change may move them. */
static void claim_attributes(const struct subject *subject, struct proposal *proposal)
{
    const struct costs *costs = &usual_costs;
    double scanning_s = (double)subject->file.largest.attributes.count * costs->scanned_attribute;
    if (scanning_s < costs->attribute / MACHINE_SPREAD)
        return;

    EACH_BUCKET (bucket, subject, ON(ATTRIBUTE))
        claim_down_to(proposal, bucket, COST_LIBRARY, (double)bucket->count * costs->attribute);
}

/* A group's names are one piece of metadata. If HDF5's cache does not keep it, each look-up reads
 * it all, and each new member writes it all too. */
static void claim_names(const struct subject *subject, struct proposal *proposal)
{
    unsigned operations = ON(DATASET) | ON(OBJECT);
    struct bucket sum = subject_sum(subject, operations);
    double moved_bytes = (double)(sum.io.metadata_read_bytes + sum.io.metadata_written_bytes);
    double names_bytes = (double)subject->file.largest.links.bytes;
    double wasted_bytes =
        fmin(moved_bytes - (double)subject->file.bytes, 2 * names_bytes * (double)sum.count);
    if (wasted_bytes <= 0 || sum.reread_bytes == 0)
        return;

    double requests = (double)sum.io.metadata_calls;
    proposal->now = counted_traffic(subject->run, requests, moved_bytes);
    proposal->cured = counted_traffic(subject->run, requests, moved_bytes - wasted_bytes);

    /* HDF5 also copies each of those bytes into new memory. */
    double own_s = (double)sum.count * usual_costs.dataset;
    double copying_s = wasted_bytes * (usual_costs.copied_byte + usual_costs.held_byte);
    claim_shares(proposal, subject, operations, IN(IO),
                 proposal->cured.seconds / proposal->now.seconds);
    claim_shares(proposal, subject, operations, IN(LIBRARY), own_s / (own_s + copying_s));
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    claim_attributes(subject, proposal);
    claim_names(subject, proposal);

    if (!subject->file.usage.written)
        proposal->plan = (struct plan){.repacks = true, .renews_format = true};
}

static void word(struct choice *choice, struct finding *finding)
{
    struct subject *subject = &choice->subject;
    const struct largest_objects *largest = &subject->file.largest;
    struct bucket attributes = subject_sum(subject, ON(ATTRIBUTE));
    struct bucket objects = subject_sum(subject, ON(DATASET) | ON(OBJECT));
    bool is_for_names =
        choice->proposals[0]->now.bytes > 0 &&
        (largest->attributes.count == 0 || bucket_seconds(&objects) > bucket_seconds(&attributes));

    if (is_for_names)
        finding->message =
            text_format("%s So HDF5 moves %s of metadata.", many_links_phrase(&largest->links),
                        label_bytes(choice->proposals[0]->now.bytes).text);
    else
        finding->message = text_format("%s Attributes take %s in all.",
                                       many_attributes_phrase(&largest->attributes),
                                       label_seconds(bucket_seconds(&attributes)).text);

    finding->message = text_format("%s The format of HDF5 1.8 indexes them.", finding->message);
    finding->action = text_format("Giving %s the newer format", subject_name(subject));
    finding->dataset = is_for_names ? largest->links.name : largest->attributes.name;
    if (subject->file.usage.written)
        finding->fix = fix_newer_format(&subject->dataset, &subject->program);
}

const struct cure cure_newer_format = {
    .code = "old-format",
    .subjects = SUBJECT_FILES,
    .propose = propose,
    .word = word,
};
