#include "chunk/advise/internal.h"

#include "app/progress.h"

static void note_mended_program(const struct chunk_workload *workload,
                                enum interruption interruption)
{
    const char *change =
        interruption == INTERRUPTED_BY_CLOSES ? "close it less often" : "flush less often";

    messages_note(workload->messages,
                  "The advice for '%s' assumes that the program is mended first, to %s.",
                  workload->target.dataset.name, change);
}

static int search_and_judge(struct chunk_workload *workload, const struct costs *costs,
                            struct cures *cures, struct findings *findings)
{
    struct model_workload modelled = workload_for_model(workload, costs);
    if (cures_search(&modelled, cures))
        return -1;
    if (workload->options->classic_dataset)
        return 0;

    struct diagnosis diagnosis;
    if (diagnose(&modelled, cures, workload->recording, &diagnosis))
        return -1;

    struct evidence evidence = {
        .dataset = &workload->target.dataset,
        .program = workload->target.program,
        .diagnosis = &diagnosis,
    };
    if (findings_judge(findings, &evidence))
        return -1;
    if (diagnosis.interruption == INTERRUPTED_NEVER)
        return 0;

    if (workload->options->advise)
        note_mended_program(workload, diagnosis.interruption);
    return cures_search(&modelled, cures);
}

int workload_diagnose(struct chunk_workload *workload, const struct costs *costs,
                      struct cures *cures, struct findings *findings)
{
    step_begin("trying other caches and chunk shapes on the model");
    return step_end(search_and_judge(workload, costs, cures, findings));
}
