/* A read of a virtual dataset, as reads of its sources.
 *
 * We hold an id of each source that has been read, until the virtual dataset is closed. HDF5 has
 * always opened it first, so its file is held for just as long as it would be without us. Any
 * thread may call these, with no lock. */
#ifndef H5BOOST_PRELOAD_VIRTUAL_VIRTUAL_H
#define H5BOOST_PRELOAD_VIRTUAL_VIRTUAL_H

#include "h5boost/preload/call/call.h"

/* How a source's part is served. */
typedef enum reason (*part_server)(const struct read *part);

/* REASON_NONE if the buffer is filled, and some part was served. Where none was, the buffer may be
 * filled all the same. */
struct virtual_outcome {
    enum reason reason;
    bool is_filled;
    bool is_final; /* the reason holds for as long as the id does */
};

struct virtual_outcome virtual_serve(const struct read *read, part_server serve_part);

/* Whether any sources are held. */
bool virtual_holds_any(void);

/* After the program has closed that id: lets go of the sources of what is no longer open. */
void virtual_release_closed(const struct hdf5_library *library, hid_t id);

/* Before a refresh, which they would keep from reaching the sources. */
void virtual_release_all(const struct hdf5_library *library);

#endif
