/* What a storage test found, set against the I/O that the program did there. */
#ifndef REPORTER_STORAGE_SPEED_H
#define REPORTER_STORAGE_SPEED_H

#include "report/document/document.h"

/* Whether that I/O was too fast to have reached the storage. */
bool storage_was_bypassed(const json_t *test);

/* A few sentences, in the current arena. */
const char *storage_speed_text(const json_t *test);

#endif
