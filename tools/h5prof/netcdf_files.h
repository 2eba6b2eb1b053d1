/* Which of the program's files are netCDF's. The fix for one of those is another command. */
#ifndef H5PROF_NETCDF_FILES_H
#define H5PROF_NETCDF_FILES_H

#include "profile.h"

/* Sets `netcdf` on the profile's chunked datasets, by opening their files. One that is gone, or
 * locked, is taken not to be netCDF's. */
int netcdf_files_mark(struct profile *profile);

#endif
