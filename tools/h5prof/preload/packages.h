/* Whose code a file is. A signal handler may ask. */
#ifndef H5PROF_PRELOAD_PACKAGES_H
#define H5PROF_PRELOAD_PACKAGES_H

#include "../ledger.h"

/* From the least likely to be what the user wrote to the most. */
enum author {
    AUTHOR_NONE,
    AUTHOR_PYTHON,
    AUTHOR_LIBRARY,       /* one that is known here */
    AUTHOR_OTHER_PACKAGE, /* which may be the program itself, installed */
    AUTHOR_GENERATED,     /* such as <string>, which is also the name of -c's argument */
    AUTHOR_USER,
};

/* What it does with HDF5. */
enum package_role {
    ROLE_NONE,
    ROLE_IMPORTS,
    ROLE_SERVES,    /* its time is that of a wrapper that calls it, or else its own */
    ROLE_WRAPS,     /* it may or may not be on its way to HDF5 */
    ROLE_SCHEDULES, /* the same, but the compiled code that it calls is a task's */
    ROLE_STORES,    /* all that it calls is for HDF5 */
    ROLE_COMPUTES,  /* arithmetic, even under a wrapper */
};

struct code_origin {
    enum author author;
    enum package_role role;
    enum interface interface;
    char package[PACKAGE_NAME_BYTES]; /* or "" */
};

/* For a Python file. */
struct code_origin origin_of_source(const char *path);

/* For an executable or a shared library. */
struct code_origin origin_of_object(const char *path);

#endif
