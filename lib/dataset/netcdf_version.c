#include "dataset/netcdf_version.h"

#include "base/numbers.h"
#include "dataset/framework.h"
#include "hdf5/h5.h"

#include <stdlib.h>
#include <string.h>

/* Such as "version=2,netcdf=4.9.3,hdf5=1.14.6". Before 4.6.2 it had another form, but those
 * versions need not be told apart. */
#define PROPERTIES "_NCProperties"
#define VERSION_FIELD ",netcdf="
#define MOST_PROPERTY_BYTES 256

/* netCDF writes one string of a fixed length. Anything else is another program's. */
static bool read_properties(hid_t file, char text[static MOST_PROPERTY_BYTES])
{
    if (H5Aexists(file, PROPERTIES) <= 0)
        return false;

    H5_AUTO hid_t attribute = H5Aopen(file, PROPERTIES, H5P_DEFAULT);
    if (attribute < 0)
        return false;

    H5_AUTO hid_t space = H5Aget_space(attribute);
    H5_AUTO hid_t type = H5Aget_type(attribute);
    if (space < 0 || type < 0 || H5Sget_simple_extent_npoints(space) != 1 ||
        H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0)
        return false;

    H5_AUTO hid_t in_memory = H5Tcopy(type);
    return in_memory >= 0 && H5Tset_size(in_memory, MOST_PROPERTY_BYTES - 1) >= 0 &&
           H5Aread(attribute, in_memory, text) >= 0;
}

/* Moves past a number and the dot after it. */
static unsigned take_part(char **text)
{
    uint64_t part = strtoul(*text, text, 10);

    if (**text == '.')
        ++*text;
    return (unsigned)min_u64(part, NETCDF_VERSION_BASE - 1);
}

unsigned netcdf_version_of(hid_t file)
{
    char text[MOST_PROPERTY_BYTES] = "";
    char *at = read_properties(file, text) ? strstr(text, VERSION_FIELD) : NULL;
    if (!at)
        return 0;

    at += strlen(VERSION_FIELD);
    unsigned major = take_part(&at);
    unsigned minor = take_part(&at);
    return NETCDF_VERSION(major, minor, take_part(&at));
}
