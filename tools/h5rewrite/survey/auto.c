/* --auto: each dataset's change comes from the plan that the audit forecasts. */
#include "h5rewrite/survey/internal.h"

#include "dataset/input.h"

#define CHUNKS_IN_MEMORY 4 /* stored and plain, old and new */

void auto_start(struct survey *survey)
{
    const struct rewrite_options *options = survey->options;
    uint64_t memory_bytes = options->resources.memory_bytes + MEMORY_ALLOWANCE_BYTES;

    survey->shrinking = (struct shrink_plan){
        .framework = survey->framework,
        .has_newest_format = survey->layout.least_version == H5F_LIBVER_V110,
        .most_chunk_bytes = options->memory_given ? memory_bytes / CHUNKS_IN_MEMORY : 0,
    };
}

int auto_add(struct survey *survey, struct dataset *dataset, hid_t id)
{
    const struct surveyed_dataset *surveyed = &survey->datasets[survey->dataset_count - 1];
    struct footprint footprint;
    if (footprint_measure(id, dataset, &footprint))
        return -1;

    dataset->name = surveyed->name;
    dataset->framework = survey->framework;
    dataset->has_index = input_has_index(id, survey->framework, dataset->name);
    return shrink_add(&survey->shrinking, dataset,
                      survey->inventory.objects[surveyed->object].address, &footprint);
}

int auto_probe(struct survey *survey)
{
    for (size_t i = 0; i < survey->shrinking.count; i++)
        if (survey->datasets[i].filter_rule && !survey->datasets[i].filter_rule->is_planned)
            shrink_ask(&survey->shrinking, i, &survey->datasets[i].filter_rule->filters);

    if (shrink_probe(&survey->shrinking, survey->file, NO_SAMPLE_BUDGET) == 0)
        return 0;
    return error_cause() != 0 ? -1 : error_locate("in '%s'", survey->input);
}

/* A file may have a million datasets, and they have few reasons. */
static int keep_reason(struct survey *survey, struct surveyed_dataset *surveyed, const char *reason)
{
    ssize_t number = names_add(&survey->reasons, reason);
    if (number < 0)
        return -1;

    surveyed->reason = survey->reasons.texts[number];
    return 0;
}

int auto_decide(struct survey *survey, struct surveyed_dataset *surveyed)
{
    ARENA_SCOPE;
    size_t member = (size_t)(surveyed - survey->datasets);
    if (member >= survey->shrinking.count)
        return keep_reason(survey, surveyed, "Left alone: only references lead to it.");

    struct shrink_choice choice;
    if (shrink_choose(&survey->shrinking, member, &choice) ||
        keep_reason(survey, surveyed,
                    is_in_plan(survey, surveyed)
                        ? "As the plan says, and with any filters that gain."
                        : shrink_reason(&choice)))
        return -1;

    choice.after.file = survey->input;
    return choice.changes ? keep_change(survey, surveyed, &choice.after) : 0;
}
