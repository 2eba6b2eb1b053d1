/* The interface through which a program's own code reaches HDF5. A fix is worded for it. */
#ifndef ACCESS_INTERFACE_H
#define ACCESS_INTERFACE_H

#include <stdbool.h>

enum interface {
    INTERFACE_UNKNOWN,
    INTERFACE_C, /* and C++ */
    INTERFACE_FORTRAN,
    INTERFACE_NETCDF_C,
    INTERFACE_NETCDF_FORTRAN,

    /* Python's. Each may be built on one before it. */
    INTERFACE_H5PY,
    INTERFACE_NETCDF_PYTHON,
    INTERFACE_PYTABLES,
    INTERFACE_PANDAS,
    INTERFACE_XARRAY,
    INTERFACES,
};

static inline bool interface_is_python(enum interface interface)
{
    return interface >= INTERFACE_H5PY;
}

static inline bool interface_is_netcdf(enum interface interface)
{
    return interface == INTERFACE_NETCDF_C || interface == INTERFACE_NETCDF_FORTRAN ||
           interface == INTERFACE_NETCDF_PYTHON;
}

/* A place in the program's own code from which HDF5 is called. */
struct call_site {
    const char *place; /* PATH:LINE, or else FUNCTION (OBJECT); NULL if it is not known */
    enum interface interface;
    enum interface lowest;    /* the one beneath it that calls HDF5 itself, as h5py under xarray */
    bool under_dask;          /* each call is part of a task */
    bool opens_for_each_call; /* the dataset, which the program cannot keep it from: h5netcdf */
};

#endif
