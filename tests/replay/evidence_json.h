/* The evidence as JSON, in both directions. What is zero is left out, and what is left out is zero,
 * so a recording outlives the fields that are added after it. */
#ifndef TESTS_REPLAY_EVIDENCE_JSON_H
#define TESTS_REPLAY_EVIDENCE_JSON_H

#include "advice/diagnosis/diagnosis.h"
#include "report/document/document.h"

/* The caller owns it. */
json_t *evidence_to_json(const struct evidence *evidence);

/* Gives it linked, in the current arena. A key that is no field is an error. */
int evidence_from_json(json_t *json, struct evidence *evidence);

/* Its findings and verdict as h5prof's JSON has them. The caller owns it; NULL after a failure. */
json_t *diagnosis_to_json(const struct evidence *evidence);

#endif
