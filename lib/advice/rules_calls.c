/* The rules about how the program reads and writes. */
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"

#include <math.h>

/* A conversion is slow if so much goes bit by bit, or if it takes long and longer than a quick one
 * and its calls would. */
#define LEAST_SOFT_CONVERTED_BYTES (256 * KIB)
#define LEAST_CONVERSION_NS 100000000
#define QUICK_CONVERSION_NS_PER_BYTE 4
#define CONVERTING_CALL_NS 20000

/* Costly selections matter if they take this much of the run, and a third of the dataset's time. */
#define LEAST_COSTLY_SHARE 0.02
#define COSTLY_TIME_DIVISOR 3

/* In contiguous data, the largest step for which moving the whole box is advised. */
#define MOST_BOXED_STEP 16

/* Filling matters if it is this much and a quarter of what is written, and nine tenths of the
 * dataset are then written. */
#define LEAST_FILL_BYTES (256 * KIB)
#define FILL_BYTES_DIVISOR 4
#define OVERWRITTEN_TENTHS 9

/* Where the filters run unseen, their time cannot be told from that of a conversion. */
static bool conversion_takes_long(const struct evidence *evidence)
{
    const struct slow_usage *slow = evidence->slow_usage;
    uint64_t quick_ns = QUICK_CONVERSION_NS_PER_BYTE * slow->converted_bytes +
                        CONVERTING_CALL_NS * usage_transfers(evidence->usage);

    return !evidence->usage->filters_are_estimated &&
           slow->converted_ns > max_u64(LEAST_CONVERSION_NS, quick_ns);
}

/* Whether every value of one type is a value of the other too, or rounds to one. */
static bool always_fits(const struct datatype *from, const struct datatype *to)
{
    if (!datatype_is_number(from) || to->type_class != TYPE_INTEGER)
        return true;
    if (from->type_class != TYPE_INTEGER || (from->is_signed && !to->is_signed))
        return false;
    return to->is_signed == from->is_signed ? to->bytes >= from->bytes : to->bytes > from->bytes;
}

/* The native type is the easier to work with. */
static const char *fix_conversion_in_c(const struct slow_usage *slow)
{
    if (slow->native_type_is_no_cure)
        return "hid_t type = H5Dget_type(dataset); /* C: use it in memory, which then holds the "
               "file's own bytes, and convert those in a loop */";

    return "hid_t type = H5Tget_native_type(H5Dget_type(dataset), H5T_DIR_DEFAULT);"
           " /* C: use it in memory, and cast in a loop */";
}

/* NumPy matches the fields of two compound types by their order, and HDF5 by their names. */
static const char *fix_conversion_in_h5py(const struct datatype *stored, bool writes)
{
    bool is_compound = stored->type_class == TYPE_COMPOUND;

    /* A write of only some fields leaves the others as they are, which no cast can. */
    if (writes)
        return is_compound ? NULL : "d[...] = data.astype(d.dtype)  # h5py";
    return text_format(
        "data = d[...]%s.astype(dtype)  # h5py: not d.astype(dtype)[...] or read_direct",
        is_compound ? "[list(numpy.dtype(dtype).names)]" : "");
}

static const char *fix_conversion(const struct evidence *evidence, bool writes)
{
    const struct datatype *stored = &evidence->dataset->type;
    struct wordings wordings = {
        .in[INTERFACE_C] = fix_conversion_in_c(evidence->slow_usage),
        .in[INTERFACE_H5PY] = fix_conversion_in_h5py(stored, writes),
        .otherwise = text_format("Move it in an array of its own type, %s, and convert that array.",
                                 datatype_name(stored).text),
    };

    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}

bool find_type_conversion(const struct evidence *evidence, struct finding *finding)
{
    const struct slow_usage *slow = evidence->slow_usage;
    if (slow->soft_converted_bytes < LEAST_SOFT_CONVERTED_BYTES && !conversion_takes_long(evidence))
        return false;

    double bytes = (double)slow->converted_bytes;
    finding->message = text_format(
        "HDF5 converts %s between %s in the file and %s in memory, element by element, in calls "
        "that take %s (%s). Move it as stored, and convert it yourself.",
        label_bytes(bytes).text, datatype_name(&evidence->dataset->type).text,
        datatype_name(&slow->memory_type).text, label_ns(slow->converted_ns).text,
        label_rate(bytes / (double)slow->converted_ns * NS_PER_S).text);

    const struct datatype *stored = &evidence->dataset->type;
    bool writes = 2 * slow->converted_written_bytes > slow->converted_bytes;
    if (!(writes ? always_fits(&slow->memory_type, stored)
                 : always_fits(stored, &slow->memory_type)))
        finding->message = text_format("%s HDF5 clips a value that does not fit, and a cast does "
                                       "not: clip them first if there may be any.",
                                       finding->message);

    finding->fix = fix_conversion(evidence, writes);
    finding->saving_s =
        saving_in_hdf5(evidence, (double)slow->converted_ns - 2 * bulk_ns(slow->converted_bytes));
    return true;
}

/* With a step beyond the chunks, the box would take in chunks that the program leaves out. */
static const char *move_box(const struct layout *layout, unsigned axis, bool writes)
{
    uint64_t most_step = layout->chunk.rank ? layout->chunk.dim[axis] : MOST_BOXED_STEP;
    if (most_step == 1)
        return "";

    const char *within = axis == 0 ? "::step" : "..., ::step";
    const char *line = text_format("data = d[start:stop][%s]", within);
    if (writes)
        line = text_format("box = d[start:stop]; box[%s] = data; d[start:stop] = box", within);
    return text_format("\n%s  # h5py: for a step of up to %zu on the %s axis", line, most_step,
                       axis == 0 ? "first" : "last");
}

/* With a smaller step, this would fetch a chunk again for each of its planes. */
static const char *move_planes(bool writes, bool follows_box)
{
    const char *line = writes ? "for i, part in zip(range(start, stop, step), data): d[i] = part"
                              : "data = numpy.stack([d[i] for i in range(start, stop, step)])";

    return text_format("\n%s  # h5py: for %s", line,
                       follows_box ? "a larger one" : "a step on the first axis");
}

static const char *move_box_around_list(bool writes)
{
    const char *line = writes ? "box = d[low:high]; box[rows - low] = data; d[low:high] = box"
                              : "data = d[low:high][rows - low]";

    return text_format(
        "rows = numpy.asarray(rows); low, high = rows.min(), rows.max() + 1; %s"
        "  # h5py: for a list of rows\n%s  # h5py: for a mask",
        line, writes ? "box = d[...]; box[mask] = data; d[...] = box" : "data = d[...][mask]");
}

/* NULL if there is none. */
static const char *fix_selection_in_h5py(const struct layout *layout, bool writes, bool lists)
{
    if (lists)
        return move_box_around_list(writes);

    const char *lines = move_box(layout, 0, writes);
    if (layout->shape.rank > 1)
        lines = text_format("%s%s%s", lines, move_planes(writes, *lines != '\0'),
                            move_box(layout, layout->shape.rank - 1, writes));
    return *lines ? lines + 1 : NULL;
}

static const char *fix_selection(const struct evidence *evidence)
{
    const struct slow_usage *slow = evidence->slow_usage;
    bool writes = 2 * slow->costly_writes > slow->costly_calls;
    bool lists = 2 * slow->costly_lists > slow->costly_calls;

    struct wordings wordings = {
        .in[INTERFACE_C] = "memory = H5Screate_simple(rank, count, NULL);"
                           " /* C: one call for each box, with a buffer of its shape */",
        .in[INTERFACE_FORTRAN] = "call h5screate_simple_f(rank, count, memory, error)"
                                 " ! Fortran: one call for each box, with a buffer of its shape",
        .otherwise = "Move each plain box in one call, and select from it in memory.",
    };

    /* A box that is written back would undo what other ranks write into it. */
    if (!(writes && evidence->program.parallel))
        wordings.in[INTERFACE_H5PY] =
            fix_selection_in_h5py(&evidence->dataset->layout, writes, lists);
    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}

bool find_costly_selection(const struct evidence *evidence, struct finding *finding)
{
    const struct slow_usage *slow = evidence->slow_usage;
    if (slow->costly_calls == 0 ||
        slow->costly_ns < time_parts_ns(&evidence->usage->time) / COSTLY_TIME_DIVISOR ||
        saving_in_hdf5(evidence, (double)slow->costly_ns) <
            LEAST_COSTLY_SHARE * evidence->run->elapsed_s)
        return false;

    finding->message = text_format(
        "In %s of its calls the selection is strided, scattered or shaped unlike its buffer, and "
        "HDF5 builds and maps it piece by piece: %s, or %s for each element. Plain boxes are "
        "copied "
        "whole; take one in pieces if it does not fit in memory.",
        label_count((double)slow->costly_calls).text, label_ns(slow->costly_ns).text,
        label_ns(slow->costly_ns / slow->costly_elements).text);
    finding->fix = fix_selection(evidence);

    /* The box is moved whole only where that is the quicker way. */
    double box_ns = fmin(bulk_ns(slow->costly_box_bytes), (double)slow->costly_ns / 2);
    finding->saving_s = saving_in_hdf5(evidence, (double)slow->costly_ns - box_ns);
    return true;
}

/* A chunk is then filled in the cache, and reaches the file once. Parallel HDF5 must allocate
 * early, and a chunk that goes round the cache is filled in the file all the same. */
static bool can_allocate_late(const struct evidence *evidence)
{
    const struct layout *layout = &evidence->dataset->layout;

    if (layout->chunk.rank == 0 || evidence->program.parallel)
        return false;
    return layout->filtered || cache_capacity(&evidence->program.cache, layout) > 0;
}

bool filling_matters(const struct usage *usage)
{
    return usage->fill_bytes >= LEAST_FILL_BYTES &&
           usage->fill_bytes >= usage->requested_written_bytes / FILL_BYTES_DIVISOR;
}

/* At most, where it is not known. */
static uint64_t overwritten_bytes(const struct evidence *evidence)
{
    if (evidence->written_elements == UNKNOWN)
        return evidence->usage->requested_written_bytes;
    return evidence->written_elements * evidence->dataset->layout.element_bytes;
}

/* What is never written would be undefined. HDF5 fills filtered and variable-length data anyway. */
static bool can_skip_filling(const struct evidence *evidence)
{
    const struct dataset *dataset = evidence->dataset;

    if (dataset->layout.filtered || dataset->type.variable_length)
        return false;
    return overwritten_bytes(evidence) >= layout_bytes(&dataset->layout);
}

/* h5py resets the fill time whenever it sets the chunks, which a maximum shape makes it do too. */
static const char *skip_filling_in_h5py(const struct dataset *dataset)
{
    const struct shape *chunk = &dataset->layout.chunk;
    const char *line = "dcpl.set_fill_time(h5py.h5d.FILL_TIME_NEVER)"
                       "  # h5py: give dcpl to create_dataset";

    if (chunk->rank == 0)
        return line;
    if (!shape_equal(&dataset->max_shape, &dataset->layout.shape))
        return NULL;
    return text_format("dcpl.set_chunk((%s,)); %s, without chunks=", label_shape(chunk, ", ").text,
                       line);
}

static struct wordings skip_filling(const struct dataset *dataset)
{
    return (struct wordings){
        .in[INTERFACE_C] = "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER); /* C */",
        .in[INTERFACE_FORTRAN] =
            "call h5pset_fill_time_f(dcpl, H5D_FILL_TIME_NEVER_F, error) ! Fortran",
        .in[INTERFACE_NETCDF_C] = "nc_def_var_fill(ncid, varid, NC_NOFILL, NULL); /* netCDF */",
        .in[INTERFACE_NETCDF_FORTRAN] = "status = nf90_set_fill(ncid, nf90_nofill, former) ! "
                                        "netCDF-Fortran: before nf90_def_var",
        .in[INTERFACE_H5PY] = skip_filling_in_h5py(dataset),
        .in[INTERFACE_NETCDF_PYTHON] =
            "fill_value = False  # netCDF4-python: give it to createVariable",
        .otherwise = "Create it with no fill value.",
    };
}

static const struct wordings allocate_late = {
    .in[INTERFACE_C] = "H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_INCR); /* C */",
    .in[INTERFACE_FORTRAN] =
        "call h5pset_alloc_time_f(dcpl, H5D_ALLOC_TIME_INCR_F, error) ! Fortran",
    .in[INTERFACE_H5PY] = "dcpl.set_alloc_time(h5py.h5d.ALLOC_TIME_INCR)  # h5py",
    .otherwise = "Create it with incremental allocation.",
};

bool find_fill_overwritten(const struct evidence *evidence, struct finding *finding)
{
    uint64_t filled_bytes = evidence->usage->fill_bytes;
    uint64_t written_bytes = evidence->usage->requested_written_bytes;
    uint64_t tenth_bytes = layout_bytes(&evidence->dataset->layout) / 10;

    if (!filling_matters(evidence->usage))
        return false;
    if (overwritten_bytes(evidence) < OVERWRITTEN_TENTHS * tenth_bytes)
        return false;

    const char *cure = "Let HDF5 allocate each chunk when it is first written.";
    struct wordings wordings = allocate_late;
    if (!can_allocate_late(evidence)) {
        if (!can_skip_filling(evidence))
            return false;

        cure = "Skip the filling if the program writes every element: one that it does not, as "
               "after a crash, then holds no fill value.";
        wordings = skip_filling(evidence->dataset);
    }

    const struct usage *usage = evidence->usage;
    double share = (double)filled_bytes / (double)max_u64(filled_bytes, usage->io.written_bytes);
    finding->saving_s = saving_in_hdf5(evidence, share * (double)usage->time.io_ns);
    finding->fix = fix_worded(&wordings, evidence->dataset, &evidence->program);
    finding->message = text_format(
        "HDF5 wrote %s of fill values when it allocated the dataset, and the program then wrote %s "
        "over them. %s",
        label_bytes((double)filled_bytes).text, label_bytes((double)written_bytes).text, cure);
    return true;
}
