/* What a page leaves out, since it is made to be forwarded: a command's arguments and a URL may
 * hold passwords, tokens or data. Texts that are returned live in the current arena. */
#ifndef REPORTER_SECRETS_H
#define REPORTER_SECRETS_H

#include "report/document/document.h"

#define LEFT_OUT "..."

/* A new object with a result's parameters. In a command, LEFT_OUT stands for each run of words that
 * are not known to be harmless. */
json_t *secrets_public_parameters(const json_t *report);

/* A finding's fix, with COMMAND for a command that has such words. */
const char *secrets_public_fix(const json_t *finding, const json_t *report);

/* The text, with LEFT_OUT for the user, the password and the query of each URL. */
const char *secrets_public_urls(const char *text);

#endif
