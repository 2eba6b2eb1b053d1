/* Filter plugins, which are other people's code and may be older than the data.
 *
 * HDF5 takes whatever a plugin gives back for the whole chunk, and reads on past its end. So each
 * plugin is run through a guard, which checks what it gives, and knows whom to blame for a crash.
 */
#ifndef DATASET_PLUGIN_GUARD_H
#define DATASET_PLUGIN_GUARD_H

#include "codec/filter.h"
#include "dataset/layout.h"
#include "hdf5/calls.h"

/* Whether HDF5 has the filter. A plugin is loaded, and from then on guarded. */
bool filter_available(int id);

/* The same, with those parameters as a dataset stores them. */
bool filter_can_run(const struct filter *filter);

/* From now on, HDF5 gets a built-in codec in place of a plugin that is missing, or is too old to
 * decode a chunk. It has no such codec complete the parameters. */
void plugins_lend_codecs(void);

/* Of an available one. */
bool filter_is_lent(int id);

/* Puts the guards back, after other filters were registered in their place. */
int plugins_restore_guards(void);

/* Of a dataset that was just created: fails now, and not at its first chunk, if a plugin would
 * ignore what it was asked for. It allocates from the current arena. */
int plugins_check_created(hid_t dataset);

/* The same for the filters that it would store. */
int plugins_check_filters(const struct filters *filters);

static inline bool plain_sizes_have(const struct plain_sizes *sizes, uint64_t bytes)
{
    return bytes == sizes->whole || bytes == sizes->in_rows || bytes == sizes->to_last_element;
}

/* Between these two, a read on this thread fails if a plugin among the filters, which must be
 * available, gives another size. */
void plugins_expect(const struct filters *filters, struct plain_sizes sizes);
void plugins_stop_expecting(void);

/* A plugin whose results cannot be checked, since the filter before it has no checksum and gives
 * no fixed size; or NULL. */
const struct filter *plugin_beyond_checking(const struct filters *filters);

/* For a signal handler: the plugin that is running, or else the last that ran or was loaded, as
 * "the plugin for ..."; or NULL. */
const char *plugin_suspect(bool *is_running);

#endif
