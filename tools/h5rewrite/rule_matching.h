/* Which datasets a --dataset, or a plan's entry, is for. */
#ifndef H5REWRITE_RULE_MATCHING_H
#define H5REWRITE_RULE_MATCHING_H

#include "survey.h"

/* Gives each surveyed dataset its rules. */
int match_rules(struct survey *survey);

/* Once all files are surveyed: fails if a rule was for no dataset of any. */
int check_rules_matched(const struct request *request, const struct file_pairs *pairs);

#endif
