/* A report's notes and findings as people read them. */
#ifndef REPORT_FINDINGS_TEXT_H
#define REPORT_FINDINGS_TEXT_H

#include "report/report.h"
#include "report/view.h"

/* A new array of the findings that are not minor, with one for each group. That one has the
 * group's saving. */
json_t *findings_fold(const json_t *report);

/* The same, but only those with a code that the other report lacks. */
json_t *findings_not_in(const json_t *report, const json_t *other);

/* Such as "small-calls in /rho (run.h5)". The text is in the current arena. */
const char *finding_title(const json_t *finding);

/* Its site and its saving as a sentence there; "" if it has neither, or its message tells. */
const char *finding_place_and_gain(const json_t *finding, const json_t *report);

/* The notes, then at most so many findings unless the view is full. Where the report has advice,
 * that takes the place of their fixes for caches and chunks. */
void findings_print(const json_t *report, const struct view *view, size_t most, FILE *out);
#define USUAL_FINDINGS_SHOWN 12

/* Lines of code to paste, indented. */
void snippet_print(const char *lines, FILE *out);

#endif
