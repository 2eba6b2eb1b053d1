/* The choice among a fix's wordings. */
#include "advice/wording/wording.h"
#include "base/text.h"

#include <string.h>

static const unsigned printable[FIXES] = {
#define FIX(name, interfaces) [FIX_##name] = (interfaces),
#include "advice/wording/fixes.def"
#undef FIX
};

static bool is_printable(const struct wordings *wordings, enum interface interface)
{
    return printable[wordings->fix] >> interface & 1;
}

enum language language_of(enum interface interface)
{
    if (interface_is_fortran(interface))
        return LANGUAGE_FORTRAN;
    return interface == INTERFACE_C || interface == INTERFACE_NETCDF_C ? LANGUAGE_C
                                                                       : LANGUAGE_PYTHON;
}

static const char *as_comment(const char *sentence, enum interface interface)
{
    static const char *const marks[][2] = {[LANGUAGE_PYTHON] = {"#", ""},
                                           [LANGUAGE_C] = {"/*", " */"},
                                           [LANGUAGE_FORTRAN] = {"!", ""}};
    const char *const *mark = marks[language_of(interface)];

    return text_format("%s %s%s", mark[0], sentence, mark[1]);
}

const char *with_comment(const char *code, enum interface interface, const char *remark)
{
    return text_format("%s%s%s", code, language_of(interface) == LANGUAGE_PYTHON ? "  " : " ",
                       as_comment(text_join(interface_name(interface), ": ", remark), interface));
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

static const char *for_any_program(const struct wordings *wordings, const struct dataset *dataset)
{
    const char *lines = "";

    for (enum interface interface = INTERFACE_C; interface < INTERFACES; interface++)
        if (wordings->in[interface] && is_printable(wordings, interface) &&
            may_be_used_on(interface, dataset->framework))
            lines = text_join(lines, "\n", wordings->in[interface]);
    return *lines ? lines : as_comment(wordings->otherwise, INTERFACE_H5PY);
}

/* In Python, one library may open a file and hand out another's datasets. */
static const struct call_site *site_for(const struct wordings *wordings,
                                        const struct program *program)
{
    const struct call_site *opener =
        wordings->place == AT_FILE_OPENER ? &program->file_opener : &program->dataset_opener;

    return wordings->place != AT_SITE && opener->place ? opener : &program->site;
}

enum interface fix_interface(const struct wordings *wordings, const struct program *program)
{
    const struct call_site *site = &program->site;
    enum interface opener = site_for(wordings, program)->interface;

    if (site->under_dask && site->interface < INTERFACE_XARRAY && wordings->in[INTERFACE_DASK])
        return INTERFACE_DASK;
    return interface_is_python(site->interface) && interface_is_python(opener) ? opener
                                                                               : site->interface;
}

bool fix_is_code(const struct wordings *wordings, const struct program *program)
{
    enum interface interface = fix_interface(wordings, program);

    return interface != INTERFACE_UNKNOWN && is_printable(wordings, interface);
}

static const char *lines_for(const struct wordings *wordings, enum interface interface)
{
    const char *lines = wordings->in[interface], *h5pys = wordings->in[INTERFACE_H5PY];
    if (lines || !h5pys || !(wordings->like_h5py >> interface & 1))
        return lines;

    lines = "";
    for (const char *at; (at = strstr(h5pys, "# h5py")); h5pys = at + strlen("# h5py"))
        lines =
            text_format("%s%.*s# %s", lines, (int)(at - h5pys), h5pys, interface_name(interface));
    return text_format("%s%s", lines, h5pys);
}

static const char *code_for(const struct wordings *wordings, enum interface interface,
                            const struct dataset *dataset, const struct program *program)
{
    if (wordings->own[interface])
        return wordings->own[interface];

    struct call_site site = *site_for(wordings, program);
    site.interface = interface;
    const char *edited = fix_by_edit(&wordings->edits[interface], &site, dataset, program);
    const char *lines = lines_for(wordings, interface);
    if (!edited && lines && wordings->replaces && interface >= INTERFACE_H5PY &&
        interface <= INTERFACE_PYTABLES)
        edited = fix_in_subscript(lines, wordings->replaces == REPLACES_WRITE, interface, dataset,
                                  program);
    if (lines && wordings->is_for_one_dataset && dataset_varies_in_loop(dataset, program))
        return edited;
    return edited || !lines ? edited : with_own_names(lines, interface, dataset, program);
}

const char *fix_worded(const struct wordings *wordings, const struct dataset *dataset,
                       const struct program *program)
{
    enum interface interface = fix_interface(wordings, program);
    if (interface == INTERFACE_UNKNOWN)
        return for_any_program(wordings, dataset);

    const char *code =
        is_printable(wordings, interface) ? code_for(wordings, interface, dataset, program) : NULL;
    return code ? code : as_comment(wordings->otherwise, interface);
}

const char *axis_name(const struct program *program, unsigned axis)
{
    const char *name = program->axes;

    for (; name && axis > 0; axis--)
        if ((name = strchr(name, '/')))
            name++;
    return name ? text_format("%.*s", (int)strcspn(name, "/"), name) : NULL;
}

struct label label_fortran_shape(const struct shape *shape)
{
    struct shape reversed = {.rank = shape->rank};

    for (unsigned i = 0; i < shape->rank; i++)
        reversed.dim[i] = shape->dim[shape->rank - 1 - i];
    return label_shape(&reversed, ", ");
}
