/* The result of a run, held as the JSON document that --save writes. Every output is made from it
 * alone. Functions that add to it record a failed allocation and accept NULL, so callers need not
 * check. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/messages.h"
#include "base/text.h"
#include "report/fields.h"
#include "report/sort.h"

#define REPORT_SCHEMA 1

/* The values of the parameter "test", which says what kind of rows a report has. */
#define TEST_CLASSIC "classic"
#define TEST_WORKLOAD "workload"     /* iopipe on the device */
#define TEST_DATASET "dataset"       /* iopipe --file */
#define TEST_OBJECTS "objects"       /* overhead --objects */
#define TEST_WINDOWS "windows"       /* chunk */
#define TEST_TRACE "trace"           /* chunk --trace */
#define TEST_LISTING "listing"       /* overhead: a line for each chunk of one fill order */
#define TEST_EXPERIMENT "experiment" /* overhead */
#define TEST_AUDIT "audit"           /* overhead --file */
#define TEST_CODECS "codecs"         /* chunk --codecs */
#define TEST_REWRITE "rewrite"       /* h5rewrite */

/* Makes Jansson record its failed allocations. Call it once, before any other use of JSON. */
void report_start(void);

/* A report with the environment filled in, or NULL. `dir` is on the file system to be named. The
 * caller owns the report; it owns all that is added. */
json_t *report_new(const char *tool, const char *dir);

json_t *report_rows(const json_t *report);
json_t *report_parameters(const json_t *report);
json_t *report_environment(const json_t *report);

json_t *report_add_row(json_t *report, const char *name);

/* A warning goes to stderr; a note is part of the results. Each is kept once. */
void report_warn(json_t *report, const char *message);
void report_note(json_t *report, const char *message);

bool report_warns_of_noise(const json_t *report);

/* Copies the notes and warnings that arose while measuring. */
void report_add_messages(json_t *report, const struct messages *messages);

/* Gives every row the same fields, in the order of `fields`, with null for the figures that it
 * lacks. */
void report_complete(json_t *report, const enum key *fields);

#endif
