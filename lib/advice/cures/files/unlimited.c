/* Fixed dimensions for a netCDF file of many variables. Its library keeps no length for an
 * unlimited one, and asks each variable in the group for its extent whenever it needs that. */
#include "advice/cures/cures.h"

#define CALLS_PER_EXTENT 4 /* quick ones, each well under an access */

static uint64_t unlimited_variables(const struct subject *files)
{
    uint64_t count = 0;

    for (size_t i = 0; i < files->run->subject_count; i++) {
        const struct subject *datasets = &files->run->subjects[i];
        if (datasets->kind == SUBJECT_DATASETS && subject_files(datasets) == files &&
            dataset_is_unlimited(&datasets->dataset, 0))
            count += subject_members(datasets);
    }
    return count / subject_members(files);
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    uint64_t variables = unlimited_variables(subject);
    if (!interface_is_netcdf(subject->program.site.lowest) || subject->file.usage.written ||
        !has_local_file(&subject->dataset) || variables <= USUAL_DATASETS)
        return;

    /* The quick calls are counted with whichever call of the line comes next. */
    double kept = CALLS_PER_EXTENT * MACHINE_SPREAD / (double)variables;
    uint32_t site = subject_sum(subject, ON(READ)).site;
    EACH_BUCKET (bucket, subject, ON(OTHER) | ON(ATTRIBUTE) | ON(OBJECT))
        if (bucket->site == site)
            claim_share(proposal, bucket, IN_CALLING, kept);
    claim_for_later(proposal, subject, ON(READ));
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const char *file = rewritten_file(&subject->dataset), *copy = packed_copy(file);

    finding->message = text_format(
        "%s of its variables have an unlimited dimension, and netCDF asks each for its length at "
        "every read. %s. nccopy is slow for the same reason, so it is better still if the file's "
        "writer gives that dimension a fixed length. No record can then be added.",
        label_count((double)unlimited_variables(choice->proposals[0]->subject)).text,
        cost_phrase(choice));
    finding->action = "Reading a copy with fixed dimensions";
    finding->fix =
        text_format("nccopy -u %s %s  # once, for each such file\n%s", path_argument(file),
                    path_argument(copy), fix_open_copy(copy, &subject->dataset, &subject->program));
}

const struct cure cure_fix_dimensions = {
    .code = "many-objects",
    .subjects = SUBJECT_FILES,
    .propose = propose,
    .word = word,
};
