/* Writing in one call, or in a few, what a loop writes a little at a time. */
#include "advice/cures/cures.h"

#include "base/map.h"

#include <math.h>

/* A loop appends if it resizes the dataset for at least this share of its writes. */
#define LEAST_RESIZING_SHARE 0.9

#define MOST_GATHERED_CALLS 1000
#define GATHERED_CHUNK_BYTES (64 * KIB) /* at most */
#define MOST_CALLS_PER_TINY_CHUNK 8

/* Whether the loop's array can have the stored type, with NumPy's cast in place of HDF5's. */
static bool can_hold_as_stored(const struct subject *subject)
{
    const struct slow_usage *slow = &subject->data.slow;

    return slow->converted_bytes == 0 ||
           (interface_is_python(subject->program.site.interface) &&
            cast_between(&slow->memory_type, &subject->dataset.type).kind == CAST_SAME);
}

/* A program that flushes or closes between its writes wants them stored. This is how often. */
static uint64_t stops_of(const struct subject *subject)
{
    const struct usage *usage = &subject->data.usage;
    uint64_t opens =
        subject->program.site.opens_for_each_call ? usage->file_opens : usage->sessions;

    return max_u64(max_u64(1, opens), usage->flushes);
}

static bool stops_in_its_loop(const struct subject *subject)
{
    return stops_of(subject) >= LEAST_REPEATS * subject->data.usage.processes ||
           is_made_again(subject);
}

/* Whether the loop would store the same if it worked on all of the dataset in memory. */
static bool can_write_once(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    if (data->usage.resizes > 0 || stops_in_its_loop(subject) || data->may_be_recoded ||
        !can_write_back(subject) || !is_used_whole(subject))
        return false;
    if (can_hold_as_stored(subject))
        return true;

    /* In the program's own type, it must keep the elements that the loop leaves. HDF5 rounds or
     * clips the others only at the end, so the loop must not read them. */
    return data->usage.reads == 0 &&
           cast_is_lossless(&subject->dataset.type, &subject->data.slow.memory_type);
}

/* The counts cannot show that the loop leaves no element as it was, so the read is always there. */
static const char *read_then_write(const char *read, const char *write, const char *comment,
                                   const char *array, const char *comment_end)
{
    return text_format("%s %s: before the loop, which then works on %s%s\n%s %s: after it%s", read,
                       comment, array, comment_end, write, comment, comment_end);
}

/* The array takes the dataset's name, so the loop stays as it is. */
static const char *hold_in_python(const struct subject *subject, const char *name,
                                  const char *library)
{
    const struct datatype *memory = &subject->data.slow.memory_type;
    const char *kind = memory->type_class == TYPE_FLOAT ? "f" : memory->is_signed ? "i" : "u";
    const char *cast =
        can_hold_as_stored(subject) ? "" : text_format(".astype(\"%s%zu\")", kind, memory->bytes);

    return text_format(
        "in_file = %s; %s = in_file[...]%s  # %s: before the loop, which then works in memory\n"
        "in_file[...] = %s; %s = in_file  # %s: after it%s",
        name, name, cast, library, name, name, library, lists_note(subject, name));
}

static const char *fix_write_once(const struct subject *subject)
{
    struct wordings wordings = {
        .fix = FIX_write_once,
        .is_for_one_dataset = true,
        .like_h5py = FOR(H5NETCDF) | FOR(PYTABLES),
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
        .in[INTERFACE_H5PY] = hold_in_python(subject, "d", "h5py"),
        .in[INTERFACE_NETCDF_PYTHON] = hold_in_python(subject, "variable", "netCDF4-python"),
        .otherwise = "Read it into an array before the loop, let the loop work on that, and write "
                     "it once after.",
    };

    return fix_worded(&wordings, &subject->dataset, &subject->program);
}

/* Such a read may need rows that would still be in memory. One is known to be outside the loop only
 * if it is in the same function, or in none. */
static bool may_read_in_loop(const struct subject *subject)
{
    const struct source_files *sources = subject->program.sources;
    struct bucket writing = subject_sum(subject, ON(WRITE));
    const char *writer = bucket_site(subject->run, &writing).place;
    struct source_block loop = source_block_at(sources, writer, LOOP_WORDS);

    EACH_BUCKET (bucket, subject, ON(READ)) {
        struct call_site reader = bucket_site(subject->run, bucket);
        struct source_block function = source_block_at(sources, reader.place, " def ");
        if (!loop.text || !interface_is_python(reader.interface) ||
            bucket->count >= LEAST_REPEATS ||
            source_file_at(sources, reader.place) != source_file_at(sources, writer) ||
            source_block_has(loop, reader.place) ||
            (function.text && !source_block_has(function, writer)))
            return true;
    }
    return subject->data.usage.reads >= LEAST_REPEATS;
}

static bool loop_appends_rows(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    const struct usage *usage = &data->usage;

    return dataset_is_unlimited(&subject->dataset, 0) && data->in_order && data->by_whole_rows &&
           !may_read_in_loop(subject) && !subject->dataset.type.variable_length &&
           (double)usage->resizes >= LEAST_RESIZING_SHARE * (double)usage->writes;
}

/* NULL unless each call adds one row, of a length that cannot change. */
static const char *append_in_c(const struct subject *subject, uint64_t calls)
{
    const struct dataset *dataset = &subject->dataset;
    const struct shape *shape = &dataset->layout.shape;
    const struct usage *usage = &subject->data.usage;
    uint64_t row_bytes = layout_bytes(&dataset->layout) / max_u64(1, shape->dim[0]);
    if (subject->program.parallel || usage->requested_written_bytes != usage->writes * row_bytes)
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

/* Whether the line that writes it writes other datasets too. */
static bool shares_line(const struct subject *subject)
{
    uint32_t site = subject_sum(subject, ON(WRITE)).site;

    EACH_BUCKET (other, subject->run, ON(WRITE))
        if (other->site == site && other->dataset != subject->buckets->dataset &&
            other->count >= LEAST_REPEATS)
            return true;
    return false;
}

/* To write what so many calls do in one. It is code only where they plainly append rows. */
static const char *fix_write_in_blocks(const struct subject *subject, uint64_t calls)
{
    struct wordings wordings = {
        .fix = FIX_append,
        .otherwise = text_format(
            "Gather what up to %zu calls write in a buffer of the same type, with any mask, and "
            "write neighbouring elements in one call.%s",
            calls, subject->data.usage.reads ? " Let any read in the loop see that buffer." : ""),
    };
    if (!loop_appends_rows(subject))
        return fix_worded(&wordings, &subject->dataset, &subject->program);

    /* Left to itself, numpy would take a record's fields for a row of one type. */
    const char *type = subject->dataset.type.type_class == TYPE_COMPOUND ? " d.dtype," : "";
    unsigned rank = subject->dataset.layout.shape.rank;
    const char *gather = text_format("rows.append(numpy.array(new_rows,%s ndmin=%u))", type, rank);
    const char *when = text_format("if len(rows) >= %zu or is_last:", calls);

    wordings.in[INTERFACE_C] = append_in_c(subject, calls);

    /* It would match the fields of two types by their order, where HDF5 goes by their names. */
    if (*type && subject->data.slow.converted_written_bytes > 0 &&
        subject->program.site.interface == INTERFACE_H5PY)
        return fix_worded(&wordings, &subject->dataset, &subject->program);

    struct bucket resizing = subject_sum(subject, ON(RESIZE));
    struct call_site resizer = bucket_site(subject->run, &resizing);
    enum interface interface = subject->program.site.interface;
    if (interface_is_python(interface) &&
        loop_needs_length(&resizer, &subject->dataset, &subject->program)) {
        wordings.otherwise =
            text_format("%s Count the rows yourself: its length lags behind.", wordings.otherwise);
        return fix_worded(&wordings, &subject->dataset, &subject->program);
    }

    /* One list is for one dataset. */
    wordings.is_for_one_dataset = true;
    if (subject_members(subject) == 1 && !shares_line(subject) &&
        (interface != INTERFACE_NETCDF_PYTHON || subject->data.usual_box.dim[0] == 1) &&
        interface_is_python(interface))
        wordings.own[interface] =
            fix_own_appends(calls, &resizer, &subject->dataset, &subject->program);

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
            "place of the write, which would end at row `end`\n"
            "%s block = numpy.ma.concatenate(rows); variable[end - len(block):end] = block; "
            "rows.clear()  # netCDF4-python",
            rank, when);
    return fix_worded(&wordings, &subject->dataset, &subject->program);
}

/* A chunk that holds only a few appends' rows costs as much as they do, so neither fewer calls
 * nor larger chunks help alone. Gives chunks for so many calls, or ones of rank 0. */
static struct shape chunk_for_gathered_rows(const struct subject *subject, uint64_t calls)
{
    const struct dataset_facts *data = &subject->data;
    const struct layout *layout = &subject->dataset.layout;
    if (layout->chunk.rank == 0 || layout_bytes(layout) == 0 || !subject->program.creates ||
        subject->program.parallel || why_chunks_must_stay(&subject->dataset, &subject->program))
        return (struct shape){0};
    if (!loop_appends_rows(subject))
        return (struct shape){0};

    uint64_t row_bytes = layout_bytes(layout) / layout->shape.dim[0];
    uint64_t call_rows = data->usage.requested_written_bytes / data->usage.writes / row_bytes;
    uint64_t chunk_row_bytes = layout_chunk_bytes(layout) / layout->chunk.dim[0];

    struct shape chunk = layout->chunk;
    chunk.dim[0] = min_u64(min_u64(calls * call_rows, layout->shape.dim[0]),
                           GATHERED_CHUNK_BYTES / chunk_row_bytes);

    bool is_tiny = layout->chunk.dim[0] <= MOST_CALLS_PER_TINY_CHUNK * call_rows &&
                   layout->chunk.dim[0] * MOST_CALLS_PER_TINY_CHUNK <= chunk.dim[0];
    return is_tiny ? chunk : (struct shape){0};
}

/* How many of a dataset's writes become one. */
static uint64_t gathered_calls(const struct subject *subject)
{
    uint64_t steps = stops_in_its_loop(subject) ? stops_of(subject) : subject_members(subject);
    uint64_t calls = subject->data.usage.writes / steps;

    return can_write_once(subject) ? calls : min_u64(calls, MOST_GATHERED_CALLS);
}

static const char *fix_writes(const struct subject *subject)
{
    static const struct wordings each_step = {
        .otherwise = "Gather each step's writes in a buffer of the same type, with any mask, and "
                     "write neighbouring elements in one call, before the step's flush or close.",
    };

    if (stops_in_its_loop(subject))
        return fix_worded(&each_step, &subject->dataset, &subject->program);
    return can_write_once(subject) ? fix_write_once(subject)
                                   : fix_write_in_blocks(subject, gathered_calls(subject));
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct dataset_facts *data = &subject->data;
    const struct usage *usage = &data->usage;

    /* What waits in memory would be kept from another program. */
    if (usage->changed_by_others || usage->direct_chunks || subject->run->writes_for_live_readers ||
        usage->requested_written_bytes == 0 || gathered_calls(subject) == 0)
        return;

    uint64_t calls = max_u64(stops_of(subject), usage->writes / gathered_calls(subject));
    if (usage->writes < LEAST_REPEATS * calls)
        return;

    /* The lines depend on the type and the rank. */
    struct layout layout = subject->dataset.layout;
    proposal->form = hash_text(0, fix_writes(subject));
    proposal->plan.chunk = chunk_for_gathered_rows(subject, gathered_calls(subject));
    if (proposal->plan.chunk.rank)
        layout.chunk = proposal->plan.chunk;

    /* Working on it in memory serves the loop's reads too. */
    bool at_once = can_write_once(subject);
    double kept = (double)calls / (double)usage->writes;
    double bytes = (double)(at_once || !data->in_order ? data->bytes : data->distinct_bytes);
    double bytes_kept = bytes / (double)usage->requested_written_bytes;
    if (at_once)
        proposal->added_s += bytes * (usual_costs.held_byte + usual_costs.moved_byte);

    EACH_BUCKET (bucket, subject, at_once ? ON_TRANSFERS : ON(WRITE)) {
        if (bucket->count < LEAST_REPEATS)
            continue;

        claim_fewer_calls(proposal, subject, bucket,
                          (struct fewer_calls){fmax(1, kept * (double)bucket->count),
                                               bytes_kept * (double)bucket->requested_bytes,
                                               layout.chunk.rank ? layout_chunk_bytes(&layout) : 0,
                                               at_once});
        claim_wrappers_calls(proposal, bucket, kept);
    }

    /* Each write that goes takes at most one resize with it. */
    double resizes = (double)max_u64(usage->resizes, usage->writes);
    claim_metadata(proposal, subject, ON(RESIZE), 1 - (double)(usage->writes - calls) / resizes);
}

static void word(struct choice *choice, struct finding *finding)
{
    struct subject *subject = &choice->subject;
    const struct subject *first = choice->proposals[0]->subject;
    uint64_t calls = gathered_calls(first);

    /* The write is what the fix replaces, though a resize may take longer. */
    struct bucket writing = subject_sum(subject, ON(WRITE));
    if (writing.site != NO_INDEX)
        subject->program.site = bucket_site(subject->run, &writing);

    const char *chunks = "";
    if (finding->plan.chunk.rank)
        chunks = text_format(
            " Its chunks hold only %s, and each costs about as much as a call, so change both.",
            label_bytes((double)layout_chunk_bytes(&subject->dataset.layout)).text);

    finding->message = text_format(
        "%s%s%s A crash then loses up to %s calls' worth of data that is still in memory.",
        small_calls_message(choice, "move"), chunks,
        loop_appends_rows(first)
            ? " Each dataset needs its own rows in memory, and its length lags behind by those."
            : "",
        label_count((double)calls).text);
    finding->action = text_format("Writing %s in %s", subject_name(subject),
                                  can_write_once(first) ? "one call" : "large blocks");
    finding->fix = fix_writes(first);
}

const struct cure cure_write_in_fewer_calls = {
    .code = "small-calls",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .propose = propose,
    .word = word,
};
