/* Poses as an HDF5 whose private H5Z_pipeline has gained arguments, as is proposed for a release
 * after 2.2. A test loads it, and calls run_pipeline. */
#include <dlfcn.h>
#include <stdint.h>

#define WORDS                                                                                      \
    int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g, int64_t h,        \
        int64_t i, int64_t j, int64_t k, int64_t l, int64_t m

int H5get_libversion(unsigned *major, unsigned *minor, unsigned *release);
int H5Z_pipeline(WORDS);
int run_pipeline(void);

int H5get_libversion(unsigned *major, unsigned *minor, unsigned *release)
{
    *major = 2;
    *minor = 99;
    *release = 0;
    return 0;
}

int H5Z_pipeline(WORDS)
{
    return (int)(a + b + c + d + e + f + g + h + i + j + k + l + m);
}

/* Gives 1 if every argument arrived, by way of whichever library stands in for this one. */
int run_pipeline(void)
{
    int (*pipeline)(WORDS) = (int (*)(WORDS))dlsym(RTLD_DEFAULT, "H5Z_pipeline");

    return pipeline(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13) == 91;
}
