/* What speeds up the work that HDF5 does itself. Any thread may call these, with no lock. */
#ifndef H5BOOST_PRELOAD_AIDS_AIDS_H
#define H5BOOST_PRELOAD_AIDS_AIDS_H

#include "h5boost/preload/call/call.h"

/* Has HDF5 decode gzip and shuffle with our codecs, until it ends. */
void filters_stand_in(const struct hdf5_library *library);

/* A larger metadata cache, for a file whose metadata is read again and again. */

/* From H5FD_read, after a request has succeeded. */
void metadata_note_read(const struct abi_driver_file *file, int kind, uint64_t address,
                        struct span bytes);

/* Whether any file may need one. */
bool metadata_is_reread(void);

/* Gives one to the file of that valid id, if it needs it. It is for the start of one of the
 * program's calls, since a cache cannot be changed while it is loading. */
void metadata_grow(const struct hdf5_library *library, hid_t id);

/* Puts the sizes that the file would have had into a configuration that the program has asked for,
 * since it may change one of them and hand the rest back. */
void metadata_show_usual(const struct hdf5_library *library, hid_t file,
                         struct abi_metadata_cache *config);

#endif
