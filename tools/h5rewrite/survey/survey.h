/* Decides all about an input's copy before anything is written, and refuses what would stop the
 * rewrite half-way. It writes nothing. */
#ifndef H5REWRITE_SURVEY_SURVEY_H
#define H5REWRITE_SURVEY_SURVEY_H

#include "h5rewrite/pair/pair.h"

/* Start with the first six members of the survey, and the rest zeroed. This opens the input, and
 * refuses what could not be done. survey_close is due even after a failure. */
int survey_take(struct survey *survey);

void survey_close(struct survey *survey);

/* Once all files are surveyed: fails if a rule was for no dataset of any. */
int check_rules_matched(const struct rewrite_request *request, const struct file_pairs *pairs);

/* For --dry-run: what a surveyed file's rewrite would come to. Its times are predictions. */
int dry_run(const struct survey *survey, struct outcome *outcome);

/* The rest is for writing the copy as it was decided. */

/* For an unchanged dataset whose chunks turn out not to suit its copy. */
int check_encoding_anew(struct survey *survey, const struct store *source);

/* Where the file's scratch space goes, in the current arena. */
const char *scratch_folder_for(const struct survey *survey);

/* A name that leads to an input of this run must lead to that one's copy, and is changed if it
 * would not. Texts lie in the current arena. */
struct link link_in_copy(const struct survey *survey, const struct link *link);
int rename_sources(const struct survey *survey, hid_t original, hid_t creation);

/* The property lists with which an object's copy is created. Each id is the caller's to close, and
 * negative after a failure. */

/* `after` is NULL for a dataset that stays as it is. */
hid_t dataset_creation_list(hid_t id, const struct dataset *before, const struct dataset *after,
                            bool shares_messages);

/* Gives a group's settings to a new list for a group, or for a file. HDF5's own copy of the list
 * has addresses in the old file. */
int copy_group_settings(hid_t group, hid_t creation);

/* An object records its times only if the original has some. */
int copy_time_tracking(hid_t object, hid_t creation);

#endif
