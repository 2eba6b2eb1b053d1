/* Prints whether several threads may call this HDF5 at once. */
#include <hdf5.h>
#include <stdio.h>

int main(void)
{
    hbool_t is_safe;
    if (H5is_library_threadsafe(&is_safe) < 0)
        return 1;

    return puts(is_safe ? "yes" : "no") == EOF;
}
