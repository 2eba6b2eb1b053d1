#include "chunk/advise/internal.h"

#include "advice/diagnosis/diagnosis.h"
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
                            struct tuning *tuning, struct findings *findings)
{
    struct model_workload modelled = workload_for_model(workload, costs);
    if (tuning_search(&modelled, tuning))
        return -1;
    if (workload->options->classic_dataset)
        return 0;

    struct what_if what_if;
    if (what_if_try(&modelled, tuning, workload->recording, &what_if))
        return -1;
    if (diagnose_model(&workload->target.dataset, &workload->target.program, &what_if, findings))
        return -1;
    if (what_if.interruption == INTERRUPTED_NEVER)
        return 0;

    if (workload->options->advise)
        note_mended_program(workload, what_if.interruption);
    return tuning_search(&modelled, tuning);
}

int workload_diagnose(struct chunk_workload *workload, const struct costs *costs,
                      struct tuning *tuning, struct findings *findings)
{
    step_begin("trying other caches and chunk shapes on the model");
    return step_end(search_and_judge(workload, costs, tuning, findings));
}
