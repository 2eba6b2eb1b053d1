/* Scratch datasets, made from a description. */
#ifndef DATASET_CREATE_H
#define DATASET_CREATE_H

#include "dataset/dataset.h"
#include "hdf5/h5.h"

/* The native number of that kind, or else so many opaque bytes. The caller closes it. It is
 * negative after a failure. */
hid_t create_type(const struct datatype *type);

/* The first of them that this HDF5 cannot write with, or NULL. */
const struct filter *create_missing_encoder(const struct filters *filters);

/* Fails, naming the filter, unless this HDF5 can write each one. */
int create_check_filters(const struct filters *filters);

/* Adds them to the creation list of a dataset with such chunks. It allocates from the current
 * arena. */
int create_set_filters(hid_t creation, const struct filters *filters, const struct layout *layout);

/* A new file that lies only in memory, or a negative id. */
hid_t create_memory_file(void);

/* Creates the dataset, of create_type's type, and returns it open with that cache, or the default
 * one for NULL. It is negative after a failure. */
hid_t create_dataset(const struct dataset *dataset, hid_t file, const char *name,
                     const struct cache *cache);

#endif
