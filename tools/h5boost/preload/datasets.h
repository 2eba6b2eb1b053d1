/* What is known of each dataset id that has been read. These take the lock themselves.
 *
 * HDF5 never gives an id out twice until it ends (restarts.h), so closes need not be watched. */
#ifndef H5BOOST_PRELOAD_DATASETS_H
#define H5BOOST_PRELOAD_DATASETS_H

#include "read.h"
#include "served_dataset.h"

/* Studies the id if it is new. Release the verdict's dataset, if it has one. */
struct verdict datasets_use(const struct read *read);

void datasets_release(struct served_dataset *dataset);

/* Whether a read may go to HDF5 with no question asked, and still get values that are new enough.
 */
bool datasets_let_pass(const struct read *read);

/* All of that library's ids are new from now on. errno is kept. */
void datasets_forget(const struct hdf5_library *library);

#endif
