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

    /* Finished programs, whose users can change only their options. */
    INTERFACE_CDO,
    INTERFACE_NCO,
    INTERFACE_NCCOPY,
    INTERFACE_H5REPACK,

    /* Python's. Each may be built on one before it. */
    INTERFACE_H5PY,
    INTERFACE_H5NETCDF,
    INTERFACE_NETCDF_PYTHON,
    INTERFACE_PYTABLES,
    INTERFACE_PANDAS,
    INTERFACE_DASK, /* no site's: it is for the fixes of a site under dask, with no xarray */
    INTERFACE_XARRAY,
    INTERFACE_ANNDATA,
    INTERFACE_PYNWB,
    INTERFACE_NEXUSFORMAT,

    INTERFACES,
};

static inline bool interface_is_python(enum interface interface)
{
    return interface >= INTERFACE_H5PY;
}

static inline bool interface_is_tool(enum interface interface)
{
    return interface >= INTERFACE_CDO && interface <= INTERFACE_H5REPACK;
}

static inline bool interface_is_fortran(enum interface interface)
{
    return interface == INTERFACE_FORTRAN || interface == INTERFACE_NETCDF_FORTRAN;
}

/* Whether the library decides which objects a file has, and their types and shapes. */
static inline bool interface_fixes_layout(enum interface interface)
{
    return interface_is_tool(interface) || interface >= INTERFACE_ANNDATA;
}

/* As its users write it. */
static inline const char *interface_name(enum interface interface)
{
    static const char *const names[INTERFACES] = {
        "",       "C",        "Fortran", "netCDF",   "netCDF-Fortran", "cdo",      "NCO",
        "nccopy", "h5repack", "h5py",    "h5netcdf", "netCDF4-python", "PyTables", "pandas",
        "dask",   "xarray",   "anndata", "pynwb",    "nexusformat"};

    return names[interface];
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
    bool opens_for_each_call; /* the dataset, which the program cannot keep it from: h5netcdf,
                                 anndata */
};

#endif
