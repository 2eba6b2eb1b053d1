/* The parts of a result that both kinds of page show. */
#ifndef REPORTER_SECTIONS_H
#define REPORTER_SECTIONS_H

#include "report/document/document.h"

/* `findings` are from findings_fold. Each has its place, its saving and its fix. */
void section_findings(const json_t *findings, const json_t *report, FILE *out);

/* Its tables and notes. */
void section_tables(const json_t *report, FILE *out);

/* Where it ran, and with which parameters; folded under a line that sums that up. */
void section_environment(const json_t *report, FILE *out);

/* Adds its warnings to `cautions`, which keeps each once. Those about noise belong with its
 * tables, and are left out. */
void cautions_add(struct names *cautions, const json_t *report);
void section_cautions(const struct names *cautions, FILE *out);

#endif
