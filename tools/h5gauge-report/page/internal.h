/* The parts that the two kinds of page are made of. */
#ifndef REPORTER_PAGE_INTERNAL_H
#define REPORTER_PAGE_INTERNAL_H

#include "h5gauge-report/page/page.h"
#include "report/show/show.h"

/* --- Pieces of HTML in which users' text stays text, and URLs lose their secrets. */

/* Text within a tag, which may have attributes, as in `li class="warning"`. */
void html_element(const char *tag, const char *text, FILE *out);

/* What lies between these two is hidden until the reader opens it. */
void html_fold(const char *summary, FILE *out);
void html_end_fold(FILE *out);

/* The first rows, with those of `fields` that are not empty. */
void html_table(const json_t *rows, const enum key *fields, FILE *out);

/* The keys of an object and their values, as a description list. */
void html_pairs(json_t *object, FILE *out);

/* Embeds each SVG file in a folder as an image. */
int html_plots(const char *folder, FILE *out);

/* --- What every page begins and ends with. */

/* The head, with the style sheet, up to the start of the body. */
void frame_begin(const char *title, FILE *out);
void frame_end(FILE *out);

/* --- What a page leaves out, since it is made to be forwarded: a command's arguments and a URL may
 * hold passwords, tokens or data. Texts that are returned live in the current arena. */

#define LEFT_OUT "..."

/* A new object with a result's parameters. In a command, LEFT_OUT stands for each run of words that
 * are not known to be harmless. */
json_t *secrets_public_parameters(const json_t *report);

/* A text of the report, or a finding's fix, with COMMAND for a command that has such words. */
const char *secrets_public_text(const char *text, const json_t *report);
const char *secrets_public_fix(const json_t *finding, const json_t *report);

/* The text, with LEFT_OUT for the user, the password and the query of each URL. */
const char *secrets_public_urls(const char *text);

/* --- The parts of a result that both kinds of page show. */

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

/* --- The comparison of a result with an earlier one. */

/* Adds the comparison to `after`. Gives NULL, or why the two cannot be compared, in the current
 * arena. */
const char *changes_find(json_t *after, const json_t *before);

/* In a few words, such as "2 regressions". */
const char *changes_outcome(const json_t *after);

/* As the tools print it. */
void changes_write(const json_t *after, FILE *out);

/* --- What each kind of result says, in words. */

/* The question that the result answers, as a heading. */
const char *answers_heading(const json_t *report);

/* Writes the answers as items of an HTML list, a sentence or two to each. */
void answers_write(const json_t *report, FILE *out);

/* A sentence for the summary of a profile, in the current arena. */
const char *answers_share_in_hdf5(const json_t *summary);

/* --- What the suite's results say of the storage, and of HDF5 on it. */

/* Writes nothing if no result of the set has reached a device. */
void machine_verdict_write(const struct result_set *set, bool names_set, FILE *out);

/* --- Pictures of where a profiled program's time went. */

/* A bar for each profile's whole run, all on one scale, each with its legend. `titles` may be
 * NULL. */
void time_bars_of_runs(const json_t *const *profiles, const char *const *titles, size_t count,
                       FILE *out);

/* Bars for its costliest lines and datasets. */
void time_bars_of_places(const json_t *profile, FILE *out);

/* The sum of the parts in a "time" object. */
double time_parts_sum(const json_t *time);

/* Whether a summary's parts add up to more than the run, as with threads and processes. */
bool time_parts_overlap(const json_t *summary);

/* --- A picture of where the bytes of an audit's largest file are; nothing for any other result. */

void size_bars_write(const json_t *report, FILE *out);

/* --- The disk, the codec, the metadata and the code: what each took of a run, and which limits it.
 */

/* Such as "The codec is the limit"; NULL if the profile does not say. */
const char *limit_headline(const struct program_results *program);

/* A card for each of the four. The profile must have the parts of its time. */
void limit_cards_write(const struct program_results *program, FILE *out);

/* --- The verdict on a fix: one profile of a program set against an earlier one. */

/* Adds the comparison to `after` where there can be one, and writes what it shows. */
void program_change_write(json_t *after, const json_t *before, FILE *out);

#endif
