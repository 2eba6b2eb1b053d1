#include "h5prof/preload/samples/samples.h"

#include <string.h>

struct known_code {
    const char *start;
    enum package_role role;
    enum interface interface;
};

/* By the start of a path among the installed packages. The first row that matches counts. */
static const struct known_code packages[] = {
    {"h5py/", ROLE_STORES, INTERFACE_H5PY},
    {"h5netcdf/", ROLE_STORES, INTERFACE_H5NETCDF},
    {"netCDF4/", ROLE_STORES, INTERFACE_NETCDF_PYTHON},
    {"tables/", ROLE_STORES, INTERFACE_PYTABLES},
    {"pandas/io/pytables", ROLE_STORES, INTERFACE_PANDAS},
    {"pandas/", ROLE_SERVES, INTERFACE_PANDAS},
    {"xarray/backends/", ROLE_STORES, INTERFACE_XARRAY},
    {"xarray/computation/", ROLE_COMPUTES, INTERFACE_XARRAY},
    {"xarray/core/computation", ROLE_COMPUTES, INTERFACE_XARRAY},
    {"xarray/core/_aggregations", ROLE_COMPUTES, INTERFACE_XARRAY},
    {"xarray/core/_typed_ops", ROLE_COMPUTES, INTERFACE_XARRAY},
    {"xarray/core/groupby", ROLE_COMPUTES, INTERFACE_XARRAY},
    {"xarray/core/missing", ROLE_COMPUTES, INTERFACE_XARRAY},
    {"xarray/core/rolling", ROLE_COMPUTES, INTERFACE_XARRAY},
    {"xarray/plot/", ROLE_COMPUTES, INTERFACE_XARRAY},
    {"xarray/", ROLE_WRAPS, INTERFACE_XARRAY},
    {"dask/array/reductions", ROLE_COMPUTES, INTERFACE_UNKNOWN},
    {"dask/_task_spec", ROLE_CALLS_TASKS, INTERFACE_UNKNOWN},
    {"dask/array/chunk", ROLE_CALLS_TASKS, INTERFACE_UNKNOWN},
    {"dask/core", ROLE_CALLS_TASKS, INTERFACE_UNKNOWN},
    {"dask/", ROLE_SCHEDULES, INTERFACE_UNKNOWN},
    {"anndata/_io/", ROLE_STORES, INTERFACE_ANNDATA},
    {"anndata/_core/sparse_dataset", ROLE_STORES, INTERFACE_ANNDATA},
    {"anndata/", ROLE_WRAPS, INTERFACE_ANNDATA},
    {"hdmf/backends/", ROLE_STORES, INTERFACE_PYNWB},
    {"hdmf/", ROLE_WRAPS, INTERFACE_PYNWB},
    {"pynwb/", ROLE_WRAPS, INTERFACE_PYNWB},
    {"nexusformat/nexus/tree", ROLE_WRAPS, INTERFACE_NEXUSFORMAT},
    {"numpy/", ROLE_SERVES, INTERFACE_UNKNOWN},
    {"packaging/", ROLE_SERVES, INTERFACE_UNKNOWN},
    {"toolz/", ROLE_SERVES, INTERFACE_UNKNOWN},
};

/* By the start of a shared library's name. */
static const struct known_code libraries[] = {
    {"libnetcdff", ROLE_STORES, INTERFACE_NETCDF_FORTRAN},
    {"libnetcdf", ROLE_STORES, INTERFACE_NETCDF_C},
    {"libhdf5", ROLE_STORES, INTERFACE_C},
    {"libh5prof", ROLE_STORES, INTERFACE_UNKNOWN},
    {"libm.so", ROLE_COMPUTES, INTERFACE_UNKNOWN},
    {"libmvec", ROLE_COMPUTES, INTERFACE_UNKNOWN},
    {"libmkl", ROLE_COMPUTES, INTERFACE_UNKNOWN},
    {"libblas", ROLE_COMPUTES, INTERFACE_UNKNOWN},
    {"libcblas", ROLE_COMPUTES, INTERFACE_UNKNOWN},
    {"liblapack", ROLE_COMPUTES, INTERFACE_UNKNOWN},
    {"libopenblas", ROLE_COMPUTES, INTERFACE_UNKNOWN},
    {"libc.so", ROLE_SERVES, INTERFACE_UNKNOWN},
    {"libpthread", ROLE_SERVES, INTERFACE_UNKNOWN},
    {"linux-vdso", ROLE_SERVES, INTERFACE_UNKNOWN},
};

/* By a program's whole name. */
static const struct {
    const char *names;
    enum interface interface;
} tools[] = {
    {" cdo ", INTERFACE_CDO},
    {" ncap2 ncbo ncdiff ncea ncecat nces ncflint ncks ncpdq ncra ncrcat ncwa ", INTERFACE_NCO},
    {" nccopy ", INTERFACE_NCCOPY},
    {" h5repack h5repack-shared ", INTERFACE_H5REPACK},
};

enum interface interface_of_tool(const char *name)
{
    struct label word = label_format(" %s ", name);

    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (strstr(tools[i].names, word.text))
            return tools[i].interface;
    return INTERFACE_UNKNOWN;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static struct code_origin look_up(const struct known_code *rows, size_t count, const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(path, rows[i].start))
            return (struct code_origin){AUTHOR_LIBRARY, rows[i].role, rows[i].interface, ""};
    return (struct code_origin){.author = AUTHOR_OTHER_PACKAGE};
}

/* The path from the package's own folder on; or NULL for a file that is not installed. */
static const char *within_packages(const char *path)
{
    static const char *const folders[] = {"/site-packages/", "/dist-packages/"};

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *folder = strstr(path, folders[i]);
        if (folder)
            return folder + strlen(folders[i]);
    }
    return NULL;
}

static struct code_origin origin_in_packages(const char *path)
{
    struct code_origin origin = look_up(packages, COUNT_OF(packages), path);

    memcpy(origin.package, path, min_u64(strcspn(path, "/."), sizeof origin.package - 1));
    return origin;
}

struct code_origin origin_of_source(const char *path)
{
    const char *in_packages = within_packages(path);
    if (in_packages)
        return origin_in_packages(in_packages);

    if (starts_with(path, "<frozen importlib"))
        return (struct code_origin){.author = AUTHOR_PYTHON, .role = ROLE_IMPORTS};

    /* From 3.13 on, a frame of the interpreter's own lies under each constructor's. Cython's code
     * goes by the path that it was built from. */
    if (starts_with(path, "<frozen") || strstr(path, "/lib/python3") ||
        strstr(path, "/lib64/python3") || strcmp(path, "__init__") == 0 || strstr(path, ".pyx"))
        return (struct code_origin){.author = AUTHOR_PYTHON};

    bool is_typed = starts_with(path, "<ipython") || starts_with(path, "<stdin") ||
                    starts_with(path, "<python-input");
    return (struct code_origin){.author =
                                    *path == '<' && !is_typed ? AUTHOR_GENERATED : AUTHOR_USER};
}

struct code_origin origin_of_object(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;

    struct code_origin origin = look_up(libraries, COUNT_OF(libraries), name);
    if (origin.interface == INTERFACE_C && strstr(name, "fortran"))
        origin.interface = INTERFACE_FORTRAN;
    if (origin.author == AUTHOR_LIBRARY)
        return origin;

    /* A package that is being developed lies outside the installed ones. */
    for (size_t i = 0; i < COUNT_OF(packages) && !within_packages(path); i++) {
        const char *folder = strstr(path, packages[i].start);
        if (packages[i].role == ROLE_STORES && folder && folder > path && folder[-1] == '/')
            return origin_in_packages(folder);
    }
    return within_packages(path) ? origin_in_packages(within_packages(path))
                                 : (struct code_origin){.author = AUTHOR_USER};
}
