/* One fix in the words of each interface, and the choice among them. */
#ifndef ADVICE_WORDING_H
#define ADVICE_WORDING_H

#include "access/interface.h"
#include "dataset/dataset.h"

/* Where to change a variable's encoding. One that is given to to_netcdf replaces it, and either may
 * hold its packing, fill value and units, so neither can be dropped. */
#define XARRAY_ENCODING_PLACE "before to_netcdf; if that has an encoding= for it, update that one"

struct wordings {
    /* Lines to paste. Each, or each block, ends in a comment that names its interface. NULL where
     * there are none. */
    const char *in[INTERFACES];
    const char *otherwise; /* what to do then, as one sentence */
};

/* The lines for the site's interface, in the current arena. Where that is not known: those for C,
 * for h5py, and for the framework that wrote the dataset. */
const char *wording_for(const struct wordings *wordings, const struct call_site *site,
                        const struct dataset *dataset);

/* A shape's lengths as Fortran has them, fastest first, and joined by commas. */
struct label label_fortran_shape(const struct shape *shape);

#endif
