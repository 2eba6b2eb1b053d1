/* Reading a selection back from a dataspace. */
#ifndef H5PROF_PRELOAD_SELECTION_READ_H
#define H5PROF_PRELOAD_SELECTION_READ_H

#include "access/record.h"
#include "open_dataset.h"

/* Fills in the selection of a transfer's file space, which has so many `elements`, above zero. One
 * with too long a list becomes its bounding box, with more elements. `*list` gets the memory of its
 * list, or NULL, for the caller to free. Returns false unless the space has the dataset's rank. */
bool selection_read(const struct open_dataset *dataset, hid_t space, uint64_t elements,
                    bool writing, struct selection *selection, uint64_t **list);

/* The form of that selection, which has so many `elements` in truth. */
struct selection_form selection_read_form(const struct open_dataset *dataset, hid_t space,
                                          uint64_t elements, const struct selection *selection);

#endif
