#include "advice/loop_fixes.h"

#include "advice/phrases.h"

/* A loop appends if it resizes the dataset for at least this share of its writes. */
#define LEAST_RESIZING_SHARE 0.9

const char *fix_read_once(const struct evidence *evidence)
{
    const char *how =
        text_format("once, before the loop, which then works in memory (%s%s)",
                    label_bytes((double)layout_bytes(&evidence->dataset->layout)).text,
                    evidence->alike.members > 1 ? " each" : "");

    struct wordings wordings = {
        .in[INTERFACE_C] = text_format(
            "H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all); /* C: %s */", how),
        .in[INTERFACE_FORTRAN] = text_format(
            "call h5dread_f(dataset, type, all, shape(all, hsize_t), error) ! Fortran: %s", how),
        .in[INTERFACE_NETCDF_C] =
            text_format("nc_get_var(ncid, varid, all); /* netCDF: %s */", how),
        .in[INTERFACE_NETCDF_FORTRAN] =
            text_format("status = nf90_get_var(ncid, varid, all) ! netCDF-Fortran: %s", how),
        .in[INTERFACE_H5PY] = text_format("d = d[...]  # h5py: %s", how),
        .in[INTERFACE_NETCDF_PYTHON] =
            text_format("variable = variable[...]  # netCDF4-python: %s", how),
        .in[INTERFACE_PYTABLES] = text_format("d = d.read()  # PyTables: %s", how),
        .in[INTERFACE_PANDAS] = text_format("frame = store[key]  # pandas: %s", how),
        .in[INTERFACE_XARRAY] =
            "points = data.isel(y=xarray.DataArray(ys), x=xarray.DataArray(xs)).load()"
            "  # xarray: all points in one selection, by your own axes\n"
            "data = data.load()  # xarray: or this, before the loop, if it fits in memory",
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

/* Whether nothing that the dataset holds before the loop can matter. */
static bool is_written_afresh(const struct evidence *evidence)
{
    const struct group_usage *group = evidence->group;

    return evidence->program.creates && group->usage.reads == 0 &&
           group->usage.requested_written_bytes == group->dataset_bytes;
}

static const char *read_then_write(const struct evidence *evidence, const char *read,
                                   const char *write, const char *comment, const char *comment_end)
{
    if (is_written_afresh(evidence))
        return text_format("%s %s: once, after a loop that fills it in memory%s", write, comment,
                           comment_end);

    return text_format("%s %s: before the loop, which then works in memory%s\n%s %s: after it%s",
                       read, comment, comment_end, write, comment, comment_end);
}

const char *fix_write_once(const struct evidence *evidence)
{
    struct wordings wordings = {
        .in[INTERFACE_C] = read_then_write(
            evidence, "H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all);",
            "H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all);", "/* C", " */"),
        .in[INTERFACE_FORTRAN] = read_then_write(
            evidence, "call h5dread_f(dataset, type, all, shape(all, hsize_t), error)",
            "call h5dwrite_f(dataset, type, all, shape(all, hsize_t), error)", "! Fortran", ""),
        .in[INTERFACE_NETCDF_C] =
            read_then_write(evidence, "nc_get_var(ncid, varid, all);",
                            "nc_put_var(ncid, varid, all);", "/* netCDF", " */"),
        .in[INTERFACE_NETCDF_FORTRAN] =
            read_then_write(evidence, "status = nf90_get_var(ncid, varid, all)",
                            "status = nf90_put_var(ncid, varid, all)", "! netCDF-Fortran", ""),
        .in[INTERFACE_H5PY] =
            "data = d[...]  # h5py: before the loop, which then uses data in place of d\n"
            "d[...] = data  # h5py: after it",
        .in[INTERFACE_NETCDF_PYTHON] = "data = variable[...]  # netCDF4-python: before the loop, "
                                       "which then uses data in its place\n"
                                       "variable[...] = data  # netCDF4-python: after it",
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
            "Gather what up to %zu calls write in a buffer, and write neighbouring elements in one "
            "call.%s",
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
