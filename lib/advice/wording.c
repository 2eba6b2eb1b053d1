#include "advice/wording.h"

static const char *as_comment(const char *sentence, enum interface interface)
{
    if (interface_is_python(interface))
        return text_format("# %s", sentence);
    if (interface == INTERFACE_FORTRAN || interface == INTERFACE_NETCDF_FORTRAN)
        return text_format("! %s", sentence);
    return text_format("/* %s */", sentence);
}

static bool may_be_used_on(enum interface interface, enum framework framework)
{
    switch (interface) {
    case INTERFACE_C:
    case INTERFACE_H5PY:
        return true;
    case INTERFACE_NETCDF_C:
    case INTERFACE_NETCDF_PYTHON:
        return framework == FRAMEWORK_NETCDF;
    case INTERFACE_PYTABLES:
    case INTERFACE_PANDAS:
        return framework_uses_pytables(framework);
    default:
        return false;
    }
}

const char *wording_for(const struct wordings *wordings, const struct call_site *site,
                        const struct dataset *dataset)
{
    if (site->interface != INTERFACE_UNKNOWN) {
        const char *own = wordings->in[site->interface];
        return own ? own : as_comment(wordings->otherwise, site->interface);
    }

    const char *lines = "";
    for (enum interface interface = INTERFACE_C; interface < INTERFACES; interface++)
        if (wordings->in[interface] && may_be_used_on(interface, dataset->framework))
            lines = text_join(lines, "\n", wordings->in[interface]);
    return *lines ? lines : as_comment(wordings->otherwise, INTERFACE_H5PY);
}

struct label label_fortran_shape(const struct shape *shape)
{
    struct shape reversed = {.rank = shape->rank};

    for (unsigned i = 0; i < shape->rank; i++)
        reversed.dim[i] = shape->dim[shape->rank - 1 - i];
    return label_shape(&reversed, ", ");
}
