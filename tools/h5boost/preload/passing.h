/* Which reads go to HDF5 with no question asked, since asking would cost nearly as much as they do.
 * Any thread may call these, with no lock. A note that is lost or mixed up can only make a read go
 * to HDF5. */
#ifndef H5BOOST_PRELOAD_PASSING_H
#define H5BOOST_PRELOAD_PASSING_H

#include "../tally.h"
#include "read.h"

/* A read of more than this is always worth a study. */
#define MOST_UNSTUDIED_ELEMENTS 65536

/* REASON_NONE if this read is to be asked about. */
enum reason passing_reason(const struct read *read);

/* Whether a new id should do without a study, which costs as much as an open, if it is small. */
bool passing_skips_new(const struct read *read);

/* Whether the id has been read before. */
bool passing_has_seen(const struct read *read);

/* What asking gave. A final reason holds for every read of that id. */
void passing_note(const struct read *read, enum reason reason, bool is_final);

/* When ids start anew. */
void passing_forget(void);

#endif
