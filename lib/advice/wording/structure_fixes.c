/* The fixes that change what a file is made of, which an audit and a profile both give. */
#include "advice/wording/wording.h"

/* Without the encoding, h5py's asstr would take the strings for ASCII. */
static const struct wordings fixed_length = {
    .fix = FIX_fixed_length,
    .in[INTERFACE_C] = "H5Tset_size(type, longest + 1); /* C: in place of H5T_VARIABLE, in the "
                       "writer and its readers, for an array of char[longest + 1] */",
    .in[INTERFACE_H5PY] = "data = numpy.array([s.encode() for s in strings], \"S\"); data = "
                          "data.view(h5py.string_dtype(\"utf-8\", data.itemsize))  # h5py: "
                          "create_dataset(..., data=data), with no dtype",
    .otherwise = "Store the strings with a fixed length, that of the longest in bytes.",
};

#define END_TO_END                                                                                 \
    "Store the items end to end in one plain dataset, and where each ends in another."

static const struct wordings joined_strings = {
    .fix = FIX_joined_strings,
    .in[INTERFACE_H5PY] =
        "items = [s.encode() for s in strings]; values, ends = numpy.frombuffer(b\"\".join(items), "
        "\"u1\"), numpy.cumsum([len(item) for item in items])  # h5py: store these two",
    .otherwise = END_TO_END,
};

static const struct wordings joined_sequences = {
    .fix = FIX_joined_sequences,
    .in[INTERFACE_H5PY] = "values, ends = numpy.concatenate(items), numpy.cumsum([len(item) for "
                          "item in items])  # h5py: store these two; each item is an array of the "
                          "stored type",
    .otherwise = END_TO_END,
};

static const struct wordings joined_fields = {
    .otherwise = "Store each variable-length field apart: its items end to end in one plain "
                 "dataset, and where each ends in another.",
};

bool variable_length_can_change(const struct dataset *dataset, const struct program *program)
{
    const struct datatype *type = &dataset->type;
    if (!type->variable_length || type->has_references)
        return false;

    /* pandas reads only its own layout. netCDF has no strings of a fixed length, and its readers
     * do not all make the same text of an array of characters. */
    if (type->type_class == TYPE_STRING && is_netcdf_variable(dataset, program))
        return false;
    return dataset->framework != FRAMEWORK_PANDAS && program->site.interface != INTERFACE_PANDAS;
}

bool length_can_be_fixed(const struct dataset *dataset)
{
    return dataset->type.type_class == TYPE_STRING &&
           shape_equal(&dataset->max_shape, &dataset->layout.shape);
}

struct advice advise_other_form(const struct dataset *dataset, const struct program *program,
                                bool fixes_length)
{
    if (fixes_length)
        return (struct advice){"", fix_worded(&fixed_length, dataset, program)};

    const struct wordings *joined = &joined_fields;
    if (dataset->type.type_class == TYPE_STRING)
        joined = &joined_strings;
    if (dataset->type.type_class == TYPE_VLEN)
        joined = &joined_sequences;

    return (struct advice){
        " Its readers must change too: the items are numpy.split(values, ends[:-1]).",
        fix_worded(joined, dataset, program)};
}

/* 1.8's format is enough, and unlike 1.10's it does not mark a file as open across a crash. */
static const struct wordings newer_format = {
    .fix = FIX_newer_format,
    .place = AT_FILE_OPENER,
    .in[INTERFACE_C] = "H5Pset_libver_bounds(fapl, H5F_LIBVER_V18, H5F_LIBVER_LATEST); /* C: then "
                       "give fapl to H5Fcreate */",
    .in[INTERFACE_FORTRAN] = "call h5pset_libver_bounds_f(fapl, H5F_LIBVER_V18_F, "
                             "H5F_LIBVER_LATEST_F, error) ! Fortran: then give it as access_prp",
    .edits[INTERFACE_H5PY] = {"File", "libver=(\"v108\", \"latest\")", .positional = 3},
    .in[INTERFACE_H5PY] = "f = h5py.File(path, mode, libver=(\"v108\", \"latest\"))  # h5py: where "
                          "the object is created",
    .otherwise = "Keep those values in one table or dataset, and not in an attribute each.",
};

const char *fix_newer_format(const struct dataset *dataset, const struct program *program)
{
    return fix_worded(&newer_format, dataset, program);
}

const char *many_attributes_phrase(const struct large_object *object)
{
    return text_format("%s has %s attributes in a version 1 header, where each use searches them, "
                       "and each change may move them, one by one.",
                       object->name, label_count((double)object->count).text);
}

const char *many_links_phrase(const struct large_object *group)
{
    return text_format(
        "%s has %s members in the old format, which reads all their names (%s) to find one.",
        group->name, label_count((double)group->count).text,
        label_bytes((double)group->bytes).text);
}

static const char *stack_in_c(const struct shape *block)
{
    return text_format(
        "hid_t space = H5Screate_simple(%u, (hsize_t[]){count%s%s}, NULL); /* C: blocks is an "
        "array of so many */\n"
        "hid_t all = H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT); "
        "/* C */\n"
        "H5Dwrite(all, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, blocks); H5Dclose(all); "
        "H5Sclose(space); /* C: once, for all the blocks */",
        block->rank + 1, block->rank ? ", " : "", block->rank ? label_shape(block, ", ").text : "");
}

/* For the arrays in one dictionary of AnnData's `uns`. */
static const char *join_in_uns(const struct dataset *example, const struct program *program)
{
    struct application call;
    if (program->site.interface != INTERFACE_ANNDATA || !example->name ||
        !datatype_is_number(&example->type) || example->layout.shape.rank != 1 ||
        !call_at(program, &program->site, "write write_h5ad", &call) ||
        !is_plain_name(call_receiver(&call), true))
        return NULL;

    const char *parts = text_format("%s.uns", call_receiver(&call)), *imports;
    for (const char *at = example->name + strlen("/uns/"), *slash; (slash = strchr(at, '/'));
         at = slash + 1)
        parts =
            text_format("%s[%s]", parts, text_literal(text_format("%.*s", (int)(slash - at), at)));

    const char *numpy = part_with_own_names("numpy", INTERFACE_ANNDATA, example, program, &imports);
    const char *code =
        text_format("%s = (lambda parts: {\"keys\": list(parts), \"values\": "
                    "%s.concatenate(list(parts.values()), casting=\"no\"), "
                    "\"ends\": %s.cumsum([len(part) for part in parts.values()])})(%s)",
                    parts, numpy, numpy, parts);
    return text_format(
        "%s\n# From there on, and for readers, the dictionary is dict(zip(keys, "
        "numpy.split(values, ends[:-1]))).",
        text_join(imports, "\n",
                  with_comment(code, INTERFACE_ANNDATA, before_statement(&call.statement))));
}

const char *fix_one_dataset(const struct dataset *example, const struct program *program,
                            bool are_of_one_shape)
{
    struct wordings wordings = {
        .fix = FIX_one_dataset,
        .in[INTERFACE_H5PY] =
            "f[\"values\"], f[\"ends\"] = numpy.concatenate(blocks), numpy.cumsum([len(b) for b in "
            "blocks])  # h5py: once, for all the blocks",
        .in[INTERFACE_PANDAS] =
            "store.put(key, pandas.concat(frames, keys=names))  # pandas: once, for the frames "
            "that have the same columns and dtypes, with the format and data_columns that they had",
        .own[INTERFACE_ANNDATA] = join_in_uns(example, program),
        .otherwise = "Store them end to end in one dataset, and where each ends in another.",
    };
    if (!are_of_one_shape && example->layout.shape.rank > 0)
        return fix_worded(&wordings, example, program);

    if (program->site.interface == INTERFACE_C)
        wordings.in[INTERFACE_C] = stack_in_c(&example->layout.shape);
    wordings.in[INTERFACE_H5PY] = "f[name] = numpy.stack(blocks)  # h5py: once, for all the blocks";
    wordings.in[INTERFACE_PYTABLES] =
        "f.create_array(where, name, numpy.stack(blocks))  # PyTables: once, for all the blocks";

    /* xarray.concat would give all the parts the first one's packing and units. */
    wordings.otherwise =
        "Store those that have one type, packing and fill value in one dataset with "
        "one more axis, and write many in each call.";
    return fix_worded(&wordings, example, program);
}

const char *pages_message(const char *work, const struct paging_gain *gain,
                          const struct storage_profile *storage)
{
    const char *cure = "It has pages, and with a page buffer";
    const char *size = "";
    if (gain->paging.is_new) {
        cure = text_format("In pages of %s, and with a page buffer,",
                           label_bytes((double)gain->paging.page_bytes).text);
        size = text_format(" The copy takes about %s.",
                           label_bytes((double)gain->paging.file_bytes).text);
    }

    return text_format(
        "%s %s requests of %s, which take %s on that storage: their number decides, not their "
        "bytes. %s they are about %s, and take %s.%s",
        work, label_count(gain->present.requests).text,
        label_bytes(gain->present.bytes / gain->present.requests).text,
        label_seconds(request_count_seconds(storage, gain->present)).text, cure,
        label_count(gain->paged.requests).text,
        label_seconds(request_count_seconds(storage, gain->paged)).text, size);
}
