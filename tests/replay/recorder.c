/* With this, h5prof's own objects also save their evidence, in evidence.json. The linker sends
 * their call of diagnose here. */
#include "evidence_json.h"

#define SAVED_NAME "evidence.json"

/* NOLINTBEGIN(*reserved-identifier, cert-dcl*): the linker's names */
__typeof__(diagnose) __real_diagnose, __wrap_diagnose;

/* So a field that matters cannot be missing from fields.def. */
static int check_replay(const struct evidence *evidence, json_t *saved)
{
    ARENA_SCOPE;
    struct evidence loaded;
    if (evidence_from_json(saved, &loaded))
        return -1;

    json_t *live = diagnosis_to_json(evidence), *replayed = diagnosis_to_json(&loaded);
    bool are_equal = json_equal(live, replayed);
    json_decref(live);
    json_decref(replayed);
    return are_equal ? 0 : fail("the recording gets other findings; fields.def may lack a field");
}

int __wrap_diagnose(const struct evidence *evidence, struct findings *findings,
                    struct diagnosis *diagnosis)
{
    static bool is_recording; /* the check comes here too */
    if (is_recording)
        return __real_diagnose(evidence, findings, diagnosis);

    is_recording = true;
    json_t *saved = evidence_to_json(evidence);
    int result = check_replay(evidence, saved);
    if (result == 0 && json_dump_file(saved, SAVED_NAME, JSON_REAL_PRECISION(6)))
        result = fail_errno("cannot write " SAVED_NAME);

    json_decref(saved);
    return result ? -1 : __real_diagnose(evidence, findings, diagnosis);
}

/* NOLINTEND(*reserved-identifier, cert-dcl*) */
