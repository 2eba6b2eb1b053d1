/* Telling when HDF5 may have mapped a selection element by element. That goes by the selection's
 * form. Whether a plainer one would be quicker is for the diagnosis to say. */
#ifndef H5PROF_PRELOAD_COSTLY_SELECTION_H
#define H5PROF_PRELOAD_COSTLY_SELECTION_H

#include "access/access.h"
#include "h5prof/preload/datasets/internal.h"

/* Looking into a quicker call would add over a twentieth to its time. */
#define LEAST_EXAMINED_CALL_NS 20000

/* No machine maps an element, or builds a selection for one, in less. */
#define LEAST_MAPPING_NS 2

static inline bool transfer_may_be_mapped(const struct call *call,
                                          const struct open_dataset *dataset, uint64_t elements)
{
    uint64_t ns = call->time.library_ns + call->selecting_ns;

    /* The time of a conversion cannot be told from that of the selection. */
    return ns >= LEAST_EXAMINED_CALL_NS && ns >= LEAST_MAPPING_NS * elements &&
           !dataset->memory_element_bytes && !dataset->traits.type.variable_length;
}

struct costly {
    struct selection_form form;
    uint64_t box_bytes, pieces; /* as in struct slow_usage */
};

/* Gives false for a plain box with a buffer of its shape. It may ask HDF5. */
bool costly_selection_study(const struct open_dataset *dataset, const struct selection *selection,
                            uint64_t elements, hid_t memory_space, hid_t file_space,
                            struct costly *costly);

#endif
