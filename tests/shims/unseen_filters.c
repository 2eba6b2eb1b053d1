/* Hides HDF5's filters from h5prof, as an HDF5 that was linked with -Bsymbolic does. It has to be
 * loaded ahead of h5prof's library. */
#include <dlfcn.h>
#include <stdint.h>

/* That many words hold all of its arguments. */
#define WORDS                                                                                      \
    int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g, int64_t h,        \
        int64_t i

int H5Z_pipeline(WORDS);

int H5Z_pipeline(WORDS)
{
    Dl_info caller;
    if (!dladdr(__builtin_return_address(0), &caller))
        return -1;

    void *own = dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "H5Z_pipeline");
    return ((int (*)(WORDS))own)(a, b, c, d, e, f, g, h, i);
}
