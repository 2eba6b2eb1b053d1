/* The lines for each part of a plan. */
#include "advice/wording/wording.h"

bool has_lossy_filter(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->filters.count; i++)
        if (filter_is_lossy(&dataset->filters.items[i]))
            return true;
    return false;
}

const char *why_chunks_must_stay(const struct dataset *dataset, const struct program *program)
{
    if (is_pytables_index(dataset->file, dataset->name))
        return "It is part of a PyTables index, whose queries go wrong with any other chunk shape.";
    if (dataset->has_index)
        return "PyTables has an index of it, whose queries go wrong with any other chunk shape.";
    if (program->moves_chunks)
        return "The program moves its chunks as they are stored, and so depends on their shape.";
    if (program->creates && has_lossy_filter(dataset))
        return "Its filter rounds each chunk by itself, so other chunks would store other values.";
    return NULL;
}

static const char *pages_in_code(uint64_t page_bytes, const struct dataset *dataset,
                                 const struct program *program)
{
    struct wordings wordings = {
        .fix = FIX_pages,
        .in[INTERFACE_C] = text_format(
            "H5Pset_file_space_strategy(fcpl, H5F_FSPACE_STRATEGY_PAGE, 0, 1); "
            "H5Pset_file_space_page_size(fcpl, %zu); /* C: where the file is created */",
            page_bytes),
        .in[INTERFACE_H5PY] = text_format("pages = dict(libver=\"v110\", fs_strategy=\"page\", "
                                          "fs_page_size=%zu)  # h5py: File(path, \"w\", **pages)",
                                          page_bytes),
        .otherwise = text_format("Create the file with pages of %zu bytes.", page_bytes),
    };
    return fix_worded(&wordings, dataset, program);
}

static struct call_edit chunks_given_to(const char *callees, size_t positional, const char *set,
                                        const char *dropped)
{
    return (struct call_edit){
        callees, set, dropped, .positional = positional, .is_elsewhere = true, .needs_own = true};
}

static void chunks_in_creator(const struct shape *chunk, const struct program *program,
                              struct call_edit edits[INTERFACES])
{
    const char *tuple = text_format("(%s,)", label_shape(chunk, ", ").text);
    const char *chunks = text_format("chunks=%s", tuple);

    edits[INTERFACE_H5PY] = chunks_given_to("create_dataset require_dataset", 4, chunks, NULL);
    edits[INTERFACE_H5PY].is_elsewhere = false;
    edits[INTERFACE_H5NETCDF] = chunks_given_to("create_variable", 5, chunks, NULL);
    edits[INTERFACE_PYNWB] = chunks_given_to("H5DataIO", 1, chunks, NULL);
    edits[INTERFACE_PYNWB].needs_own = false; /* one call writes all of a session */
    edits[INTERFACE_NETCDF_PYTHON] =
        chunks_given_to("createVariable", 3, text_format("chunksizes=%s", tuple), " contiguous ");
    edits[INTERFACE_PYTABLES] = chunks_given_to("create_carray create_earray create_table", 5,
                                                text_format("chunkshape=%s", tuple), NULL);

    /* That call would undo the edit. */
    const struct source_file *file = source_file_at(program->sources, program->site.place);
    if (file && strcasestr(file->text, "def_var_chunking"))
        return;

    edits[INTERFACE_NETCDF_FORTRAN] = chunks_given_to(
        "nf90_def_var", 5, text_format("chunksizes=[%s]", label_fortran_shape(chunk).text),
        " contiguous ");
}

static void chunks_in_tools(const struct shape *chunk, const struct dataset *dataset,
                            const struct program *program, struct wordings *lines)
{
    const char *by_axes = "";
    for (unsigned i = 0; i < chunk->rank && axis_name(program, i); i++)
        by_axes =
            text_format("%s --cnk_dmn %s", by_axes,
                        text_shell(text_format("%s,%zu", axis_name(program, i), chunk->dim[i])));
    if (*by_axes)
        lines->in[INTERFACE_NCO] =
            text_format("--cnk_plc xpl%s  # NCO: in place of its --cnk options", by_axes);
    if (!dataset->name)
        return;

    lines->in[INTERFACE_NCCOPY] = text_format(
        "-M 1 -c %s  # nccopy: in place of its -c",
        text_shell(text_format("%s:%s", netcdf_name(dataset->name), label_shape(chunk, ",").text)));
    lines->in[INTERFACE_H5REPACK] = text_format(
        "-l %s  # h5repack: in place of its -l",
        text_shell(text_format("%s:CHUNK=%s", dataset->name, label_shape(chunk, "x").text)));
}

void chunks_in_compiled(const struct shape *chunk, struct wordings *lines)
{
    struct label dims = label_shape(chunk, ", ");
    struct label reversed = label_fortran_shape(chunk);

    lines->in[INTERFACE_C] = text_format(
        "H5Pset_chunk(dcpl, %u, (hsize_t[]){%s}); /* C: where the dataset is created */",
        chunk->rank, dims.text);
    lines->in[INTERFACE_FORTRAN] =
        text_format("call h5pset_chunk_f(dcpl, %u, [integer(hsize_t) :: "
                    "%s], error) ! Fortran: where the dataset is created",
                    chunk->rank, reversed.text);
    lines->in[INTERFACE_NETCDF_C] = text_format("nc_def_var_chunking(ncid, varid, NC_CHUNKED, "
                                                "(size_t[]){%s}); /* netCDF: after nc_def_var */",
                                                dims.text);
    lines->in[INTERFACE_NETCDF_FORTRAN] =
        text_format("status = nf90_def_var_chunking(ncid, varid, nf90_chunked, [%s]) ! "
                    "netCDF-Fortran: after nf90_def_var",
                    reversed.text);
}

static const char *rechunk_in_code(const struct shape *chunk, const struct dataset *dataset,
                                   const struct program *program)
{
    struct label dims = label_shape(chunk, ", ");

    struct wordings wordings = {
        .fix = FIX_chunks,
        .place = AT_DATASET_OPENER,
        .in[INTERFACE_H5NETCDF] =
            text_format("chunks = (%s,)  # h5netcdf: give it to create_variable", dims.text),
        .in[INTERFACE_PYNWB] = text_format(
            "data = pynwb.H5DataIO(data, chunks=(%s,))  # pynwb: with any options that it had",
            dims.text),
        .in[INTERFACE_H5PY] =
            text_format("chunks = (%s,)  # h5py: give it to create_dataset", dims.text),
        .in[INTERFACE_NETCDF_PYTHON] = text_format(
            "chunksizes = (%s,)  # netCDF4-python: give it to createVariable", dims.text),
        .in[INTERFACE_PYTABLES] = text_format(
            "chunkshape = (%s,)  # PyTables: give it where the node is created", dims.text),
        .otherwise = text_format("Create it with chunks of %s.", label_shape(chunk, "x").text),
    };

    word_xarray_encoding(&wordings, text_format("chunksizes=(%s,), contiguous=False", dims.text),
                         dataset, program);
    chunks_in_compiled(chunk, &wordings);
    chunks_in_creator(chunk, program, wordings.edits);
    chunks_in_tools(chunk, dataset, program, &wordings);
    return fix_worded(&wordings, dataset, program);
}

bool fix_rewrites(const struct plan *plan, const struct dataset *dataset,
                  const struct program *program)
{
    if (!has_local_file(dataset) || program->virtual_set)
        return false;
    if (plan->repacks || plan->shrinks || (plan->page_bytes > 0 && plan->chunk.rank == 0))
        return true;

    bool changes_layout = plan->chunk.rank > 0 || plan->drops_chunks;
    if (program->creates || !dataset->name || dataset->name[0] != '/')
        return false;
    if (changes_layout && why_chunks_must_stay(dataset, program))
        return false;

    /* h5rewrite refuses to encode again under those. */
    if (!plan->filter && has_lossy_filter(dataset))
        return false;
    return changes_layout || plan->filter;
}

const char *fix_open_copy(const char *copy, const struct dataset *dataset,
                          const struct program *program)
{
    const char *literal = text_literal(copy);
    struct wordings lines = {
        .fix = FIX_open_copy,
        .place = AT_FILE_OPENER,
        .otherwise = text_format("Let the program open %s in its place.", text_safe(copy)),
    };

    lines.edits[INTERFACE_H5PY] = lines.edits[INTERFACE_NETCDF_PYTHON] =
        lines.edits[INTERFACE_XARRAY] = (struct call_edit){
            "File Dataset open_dataset", "", .first = literal, .positional = MOST_ARGUMENTS};
    lines.edits[INTERFACE_NETCDF_C] = lines.edits[INTERFACE_NETCDF_FORTRAN] =
        (struct call_edit){"nc_open nf90_open", "", .first = literal, .positional = MOST_ARGUMENTS};

    /* Fortran's literals have no escapes, and one name cannot stand for a series. */
    if (strchr(literal, '\\'))
        lines.edits[INTERFACE_NETCDF_FORTRAN].callees = NULL;
    if (program->has_several_files)
        lines = (struct wordings){.otherwise = "Let the program open the copies in their place."};
    return fix_worded(&lines, dataset, program);
}

static const char *fix_for_sources(const struct plan *plan, const struct dataset *dataset,
                                   const struct program *program)
{
    const char *master, *command = fix_virtual_set(&plan->chunk, program, &master);
    if (!plan->sets_cache && !program->profiled)
        return command;

    return text_join(command, "\n",
                     plan->sets_cache ? fix_cache(plan, master, dataset, program)
                                      : fix_open_copy(master, dataset, program));
}

const char *fix_for_plan(const struct plan *plan, const struct dataset *dataset,
                         const struct program *program)
{
    if (program->virtual_set && plan->chunk.rank > 0)
        return fix_for_sources(plan, dataset, program);

    bool rewrites_file = fix_rewrites(plan, dataset, program);
    bool rechunks_file = plan->chunk.rank > 0 && rewrites_file;
    const char *lines = "";

    if (plan->chunk.rank > 0 && !rechunks_file)
        lines = rechunk_in_code(&plan->chunk, dataset, program);
    if (*lines && !program->creates && has_lossy_filter(dataset))
        lines = text_join(lines, "\n",
                          "# Its filter is lossy, so h5rewrite takes these chunks only with a "
                          "lossless --filter.");
    if (plan->page_bytes > 0 && !rewrites_file)
        lines = text_join(lines, "\n", pages_in_code(plan->page_bytes, dataset, program));
    if (!plan->sets_cache && plan->page_buffer_bytes == 0)
        return lines;

    /* After a rewrite, the cache is for the copy. */
    const char *path = has_local_file(dataset) ? dataset->file : NULL;
    if (rechunks_file)
        path = rechunked_copy(rewritten_file(dataset));
    else if (plan->page_bytes > 0 && path)
        path = plan->names_copy ? packed_copy(rewritten_file(dataset)) : NULL;
    if (program->virtual_file)
        path = program->virtual_file;
    if (program->has_several_files)
        path = NULL;

    if (plan->page_buffer_bytes > 0)
        return text_join(lines, "\n", fix_page_buffer(plan, path, dataset, program));
    return text_join(lines, "\n", fix_cache(plan, path, dataset, program));
}
