/* The filters that h5rewrite itself gives to HDF5. */
#ifndef H5REWRITE_PLUGINS_H
#define H5REWRITE_PLUGINS_H

#include "dataset/filter.h"

/* Where there is no zstd plugin, lends HDF5 our coder in its place. */
int plugins_start(void);

/* Whether there is one. */
bool plugins_have_zstd(void);

/* To create a dataset, HDF5 needs each of its plugins, and lets them alter their parameters. So
 * that one can be created just as it was, this puts stand-ins in their place, which do nothing.
 * They must be removed before any data moves, at a time when no dataset is open. */
int plugins_add_stand_ins(const struct filters *filters);
int plugins_remove_stand_ins(void);

#endif
