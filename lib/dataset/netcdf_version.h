/* Which version of the netCDF library created a file. */
#ifndef DATASET_NETCDF_VERSION_H
#define DATASET_NETCDF_VERSION_H

#include <hdf5.h>

/* As NETCDF_VERSION of dataset/framework.h gives it; 0 if the file does not say. */
unsigned netcdf_version_of(hid_t file);

#endif
