#include "advice/loop_fixes.h"

#include "advice/casts.h"
#include "advice/phrases.h"

/* A loop appends if it resizes the dataset for at least this share of its writes. */
#define LEAST_RESIZING_SHARE 0.9

/* A read gives a copy, but a piece of an array is a view: a loop that changes one in place would
 * find that change when it comes back to those elements. A single number is no view. */
static bool may_revisit_views(const struct evidence *evidence)
{
    const struct group_usage *group = evidence->group;
    const struct usage *usage = &group->usage;
    const struct dataset *dataset = evidence->dataset;

    if (datatype_is_number(&dataset->type) &&
        usage->requested_read_bytes <= usage->reads * dataset->layout.element_bytes)
        return false;
    return usage->requested_read_bytes > group->distinct_bytes || !group->in_order;
}

/* NumPy pairs lists of indices with each other and with numbers, where a dataset takes each axis by
 * itself. netCDF4 makes a call for each index of a list, so that its lists cannot be seen. */
static const char *lists_note(const struct evidence *evidence, const char *array)
{
    unsigned rank = evidence->dataset->layout.shape.rank;
    bool may_pair = evidence->program.site.interface == INTERFACE_NETCDF_PYTHON
                        ? rank > 1
                        : rank > 2 && evidence->group->has_lists;

    if (!may_pair)
        return "";
    return text_format("\n# In memory, give a list of indices brackets of its own: %s[ys][:, xs] "
                       "for %s[ys, xs].",
                       array, array);
}

static const char *hold_in_numpy(const struct evidence *evidence, const char *array,
                                 const char *read, const char *comment)
{
    const char *guard = "";
    if (may_revisit_views(evidence))
        guard = text_format("; %s.flags.writeable = False", array);

    return text_format("%s = %s%s%s  # %s%s", array, array, read, guard, comment,
                       lists_note(evidence, array));
}

const char *fix_read_once(const struct evidence *evidence)
{
    const char *how =
        text_format("once, before the loop, which then works in memory (%s%s)",
                    label_bytes((double)layout_bytes(&evidence->dataset->layout)).text,
                    evidence->alike.members > 1 ? " each" : "");
    const char *copying = may_revisit_views(evidence) ? "; copy a piece before changing it" : "";
    const char *in_python = text_format("%s%s", how, copying);

    struct wordings wordings = {
        .in[INTERFACE_C] = text_format(
            "H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all); /* C: %s */", how),
        .in[INTERFACE_FORTRAN] = text_format(
            "call h5dread_f(dataset, type, all, shape(all, hsize_t), error) ! Fortran: %s", how),
        .in[INTERFACE_NETCDF_C] = text_format(
            "nc_get_var(ncid, varid, all); /* netCDF: %s; all has the variable's own type */", how),
        .in[INTERFACE_NETCDF_FORTRAN] =
            text_format("status = nf90_get_var(ncid, varid, all) ! netCDF-Fortran: %s", how),
        .in[INTERFACE_H5PY] =
            hold_in_numpy(evidence, "d", "[...]", text_format("h5py: %s", in_python)),
        .in[INTERFACE_NETCDF_PYTHON] = hold_in_numpy(evidence, "variable", "[...]",
                                                     text_format("netCDF4-python: %s", in_python)),
        .in[INTERFACE_PYTABLES] =
            hold_in_numpy(evidence, "d", ".read()", text_format("PyTables: %s", in_python)),
        .in[INTERFACE_PANDAS] = text_format("frame = store[key]  # pandas: %s", in_python),
        .in[INTERFACE_XARRAY] = text_format(
            "points = data.isel(y=xarray.DataArray(ys), x=xarray.DataArray(xs)).load()"
            "  # xarray: all points in one selection, by your own axes\n"
            "data = data.load()  # xarray: or this, before the loop, if it fits in memory%s",
            copying),
    };
    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}

const char *fix_read_in_blocks(const struct evidence *evidence)
{
    const struct layout *layout = &evidence->dataset->layout;
    uint64_t row_bytes = layout_bytes(layout) / max_u64(1, layout->shape.dim[0]);
    uint64_t rows = max_u64(1, LOOP_BLOCK_BYTES / max_u64(1, row_bytes));

    struct wordings wordings = {
        .in[INTERFACE_H5PY] = text_format("blocks = (d[i:min(i + %zu, stop)] for i in range(start, "
                                          "stop, %zu))  # h5py: loop over each block in memory",
                                          rows, rows),
        .otherwise =
            text_format("Read %zu rows in each call, and loop over those in memory.", rows),
    };
    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}

const char *fix_keep_copy(const struct evidence *evidence)
{
    static const struct wordings wordings = {
        .otherwise = "Let the loop read from a copy in memory. Make each write to both the dataset "
                     "and the copy.",
    };

    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}

/* Whether the loop's array can have the stored type, with NumPy's cast in place of HDF5's. */
static bool can_hold_as_stored(const struct evidence *evidence)
{
    const struct slow_usage *slow = evidence->slow_usage;

    return slow->converted_bytes == 0 ||
           (interface_is_python(evidence->program.site.interface) &&
            cast_between(&slow->memory_type, &evidence->dataset->type).kind == CAST_SAME);
}

bool loop_can_write_once(const struct evidence *evidence)
{
    const struct group_usage *group = evidence->group;
    if (group->usage.resizes > 0 || group->may_be_recoded ||
        !can_write_back(evidence, &group->usage))
        return false;
    if (can_hold_as_stored(evidence))
        return true;

    /* In the program's own type, it must keep the elements that the loop leaves. HDF5 rounds or
     * clips the others only at the end, so the loop must not read them. */
    return group->usage.reads == 0 &&
           cast_is_lossless(&evidence->dataset->type, &evidence->slow_usage->memory_type);
}

/* The counts cannot show that the loop leaves no element as it was, so the read is always there. */
static const char *read_then_write(const char *read, const char *write, const char *comment,
                                   const char *array, const char *comment_end)
{
    return text_format("%s %s: before the loop, which then works on %s%s\n%s %s: after it%s", read,
                       comment, array, comment_end, write, comment, comment_end);
}

static const char *read_in_h5py(const struct evidence *evidence)
{
    const struct datatype *memory = &evidence->slow_usage->memory_type;
    if (can_hold_as_stored(evidence))
        return "data = d[...] ";

    const char *kind = memory->type_class == TYPE_FLOAT ? "f" : memory->is_signed ? "i" : "u";
    return text_format("data = d[...].astype(\"%s%zu\") ", kind, memory->bytes);
}

const char *fix_write_once(const struct evidence *evidence)
{
    const char *notes = lists_note(evidence, "data");
    struct wordings wordings = {
        .in[INTERFACE_C] = read_then_write(
            "H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all);",
            "H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all);", "/* C", "all", " */"),
        .in[INTERFACE_FORTRAN] =
            read_then_write("call h5dread_f(dataset, type, all, shape(all, hsize_t), error)",
                            "call h5dwrite_f(dataset, type, all, shape(all, hsize_t), error)",
                            "! Fortran", "all", ""),
        .in[INTERFACE_NETCDF_C] =
            read_then_write("nc_get_var(ncid, varid, all);", "nc_put_var(ncid, varid, all);",
                            "/* netCDF", "all, of the variable's own type", " */"),
        .in[INTERFACE_NETCDF_FORTRAN] = read_then_write(
            "status = nf90_get_var(ncid, varid, all)", "status = nf90_put_var(ncid, varid, all)",
            "! netCDF-Fortran", "all, of the variable's own type", ""),
        .in[INTERFACE_H5PY] = text_format("%s%s",
                                          read_then_write(read_in_h5py(evidence), "d[...] = data ",
                                                          "# h5py", "data in place of d", ""),
                                          notes),
        .in[INTERFACE_NETCDF_PYTHON] =
            text_format("%s%s",
                        read_then_write("data = variable[...] ", "variable[...] = data ",
                                        "# netCDF4-python", "data in its place", ""),
                        notes),
        .otherwise = "Read it into an array before the loop, let the loop work on that, and write "
                     "it once after.",
    };

    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}

/* One that reads the dataset too may need rows that would still be in memory. */
bool loop_appends_rows(const struct evidence *evidence)
{
    const struct group_usage *group = evidence->group;
    const struct usage *usage = &group->usage;

    return dataset_is_unlimited(evidence->dataset, 0) && group->in_order && group->by_whole_rows &&
           usage->reads == 0 && !evidence->dataset->type.variable_length &&
           (double)usage->resizes >= LEAST_RESIZING_SHARE * (double)usage->writes;
}

/* NULL unless each call adds one row, of a length that cannot change. */
static const char *append_in_c(const struct evidence *evidence, uint64_t calls)
{
    const struct dataset *dataset = evidence->dataset;
    const struct shape *shape = &dataset->layout.shape;
    const struct usage *usage = &evidence->group->usage;
    uint64_t row_bytes = layout_bytes(&dataset->layout) / max_u64(1, shape->dim[0]);
    if (evidence->program.parallel || usage->requested_written_bytes != usage->writes * row_bytes)
        return NULL;

    const char *row = "";
    const char *origin = "";
    for (unsigned axis = 1; axis < shape->rank; axis++) {
        if (dataset->max_shape.dim[axis] != shape->dim[axis])
            return NULL;
        row = text_format("%s, %zu", row, shape->dim[axis]);
        origin = text_format("%s, 0", origin);
    }

    return text_format(
        "memcpy(&rows[held++], new_row, sizeof rows[0]); /* C: in place of the resize to `end` "
        "rows and the write; rows is an array of %zu */\n"
        "if (held == %zu || is_last) {\n"
        "    hsize_t size[] = {end%s}, start[] = {end - held%s}, count[] = {held%s};\n"
        "    H5Dset_extent(dataset, size);\n"
        "    hid_t space = H5Dget_space(dataset), memory = H5Screate_simple(%u, count, NULL);\n"
        "    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);\n"
        "    H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, rows);\n"
        "    H5Sclose(space); H5Sclose(memory); held = 0;\n"
        "} /* C */",
        calls, calls, row, origin, row, shape->rank);
}

const char *fix_write_in_blocks(const struct evidence *evidence, uint64_t calls)
{
    struct wordings wordings = {
        .otherwise = text_format(
            "Gather what up to %zu calls write in a buffer of the same type, with any mask, and "
            "write neighbouring elements in one call.%s",
            calls, evidence->group->usage.reads ? " Let the loop's reads see that buffer." : ""),
    };
    if (!loop_appends_rows(evidence))
        return fix_worded(&wordings, evidence->dataset, &evidence->program);

    /* Left to itself, numpy would take a record's fields for a row of one type. */
    const char *type = evidence->dataset->type.type_class == TYPE_COMPOUND ? " d.dtype," : "";
    unsigned rank = evidence->dataset->layout.shape.rank;
    const char *gather = text_format("rows.append(numpy.array(new_rows,%s ndmin=%u))", type, rank);
    const char *when = text_format("if len(rows) >= %zu or is_last:", calls);

    wordings.in[INTERFACE_C] = append_in_c(evidence, calls);

    /* It would match the fields of two types by their order, where HDF5 goes by their names. */
    if (*type && evidence->slow_usage->converted_written_bytes > 0 &&
        evidence->program.site.interface == INTERFACE_H5PY)
        return fix_worded(&wordings, evidence->dataset, &evidence->program);

    wordings.in[INTERFACE_H5PY] =
        text_format("%s  # h5py: in place of the resize and the write\n"
                    "%s block = numpy.concatenate(rows); d.resize(len(d) + len(block), axis=0); "
                    "d[-len(block):] = block; rows.clear()  # h5py",
                    gather, when);
    wordings.in[INTERFACE_PYTABLES] =
        text_format("%s  # PyTables: in place of the append\n"
                    "%s d.append(numpy.concatenate(rows)); rows.clear()  # PyTables",
                    gather, when);
    if (!*type)
        wordings.in[INTERFACE_NETCDF_PYTHON] = text_format(
            "rows.append(numpy.ma.array(new_rows, copy=True, ndmin=%u))  # netCDF4-python: in "
            "place "
            "of the write, which would end at row `end`\n"
            "%s block = numpy.ma.concatenate(rows); variable[end - len(block):end] = block; "
            "rows.clear()  # netCDF4-python",
            rank, when);
    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}
