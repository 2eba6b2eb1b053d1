/* --verbose: a line for each call, as it returns. */
#ifndef H5PROF_PRELOAD_VERBOSE_H
#define H5PROF_PRELOAD_VERBOSE_H

#include "access/access.h"
#include "call.h"

/* Before the call, which may close the object that it is on. */
void verbose_note_object(const struct call *call, const struct arguments *arguments);

/* Such as "[3:4, 0:100:2]" or "[12 points]". */
void verbose_describe_selection(const struct selection *selection, struct label *text);

/* `selection_text` is "" if it has none. */
void verbose_print_call(const struct call *call, const char *selection_text, bool succeeded);

#endif
