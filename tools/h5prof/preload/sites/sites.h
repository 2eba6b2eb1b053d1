/* The stage that finds the line of the program behind each call. */
#ifndef H5PROF_PRELOAD_SITES_H
#define H5PROF_PRELOAD_SITES_H

#include "h5prof/preload/datasets/datasets.h"

/* --- Which place in the program each call comes from.
 *
 * A look at the stack takes microseconds, which is longer than many calls do. So it is done for
 * long calls, for the first few of their kind, and then now and again. The calls in between go to
 * the site that was last seen for their kind. Where the program calls HDF5 itself, the kind is the
 * return address, and so nothing is guessed. */

/* Adds a call that has ended to its site, and gives that; or 0. It needs the ledger's lock, which
 * it may release for a while, so the ledger may move. Unless the site is sure, it is that of an
 * earlier call. */
ledger_link sites_count(struct ledger **ledger, const struct call *call, bool holds_hdf5s_lock,
                        bool *is_sure);

/* The site of a line of Python, PATH:LINE, whether or not it calls HDF5; or 0. It needs the lock.
 */
ledger_link sites_python_line(struct ledger **ledger, const char *place);

/* So does this. Whether a wrapper has made a call that is followed. */
bool sites_have_wrapper(void);

/* --- Which lines have made the identifiers that are still open.
 *
 * No close is followed: HDF5 closes some by itself. Now and then it is asked which are valid. */

/* For a function that is only timed. */
bool function_makes_id(enum function function);

/* After a call has been counted at that site. It needs the lock, as sites_count does. */
void open_ids_count(struct ledger **ledger, const struct call *call, ledger_link site,
                    bool is_sure);

#endif
