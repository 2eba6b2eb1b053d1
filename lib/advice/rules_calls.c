/* The rules about how the program reads and writes. */
#include "advice/casts.h"
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"
#include "advice/selection_fixes.h"

#include <inttypes.h>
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

/* Filling matters if it is this much and a quarter of what is written, and nine tenths of the
 * dataset are then written. */
#define LEAST_FILL_BYTES (256 * KIB)
#define FILL_BYTES_DIVISOR 4
#define OVERWRITTEN_TENTHS 9

/* Chunks that take the place of contiguous data are the program's writes, within these sizes. */
#define LEAST_WRITTEN_CHUNK_BYTES (256 * KIB)
#define MOST_WRITTEN_CHUNK_BYTES (256 * MIB)

/* Where the filters run unseen, their time cannot be told from that of a conversion. */
static bool conversion_takes_long(const struct evidence *evidence)
{
    const struct slow_usage *slow = evidence->slow_usage;
    uint64_t quick_ns = QUICK_CONVERSION_NS_PER_BYTE * slow->converted_bytes +
                        CONVERTING_CALL_NS * usage_transfers(evidence->usage);

    return !evidence->usage->filters_are_estimated &&
           slow->converted_ns > max_u64(LEAST_CONVERSION_NS, quick_ns);
}

/* What to do to the values before a cast, so that it gives what HDF5 does. */
static const char *clipping_phrase(const struct cast *cast, const struct datatype *from)
{
    if (cast->kind != CAST_AFTER_CLIPPING)
        return "";
    return text_format(" after clipping to %" PRId64 " and %zu%s", cast->least, cast->most,
                       from->type_class == TYPE_FLOAT ? ", with 0 for NaN" : "");
}

static const char *clipped_in_numpy(const char *array, const struct cast *cast,
                                    const struct datatype *from)
{
    if (cast->kind != CAST_AFTER_CLIPPING)
        return array;
    if (from->type_class == TYPE_FLOAT)
        array = text_format("numpy.nan_to_num(%s)", array);
    return text_format("%s.clip(%" PRId64 ", %zu)", array, cast->least, cast->most);
}

/* The native type is the easier to work with. */
static const char *fix_conversion_in_c(const struct slow_usage *slow, const char *clipping)
{
    if (slow->native_type_is_no_cure)
        return text_format("hid_t type = H5Dget_type(dataset); /* C: use it in memory, which then "
                           "holds the file's own bytes, and convert those in a loop%s */",
                           clipping);

    return text_format("hid_t type = H5Tget_native_type(H5Dget_type(dataset), H5T_DIR_DEFAULT);"
                       " /* C: use it in memory, and cast in a loop%s */",
                       clipping);
}

/* NULL where a cast may give other values. */
static const char *fix_numbers(const struct evidence *evidence, bool writes)
{
    const struct datatype *stored = &evidence->dataset->type;
    const struct datatype *memory = &evidence->slow_usage->memory_type;
    const struct datatype *from = writes ? memory : stored;
    struct cast cast = cast_between(from, writes ? stored : memory);
    if (cast.kind == CAST_DIFFERS)
        return NULL;

    const char *clipping = clipping_phrase(&cast, from);
    struct wordings wordings = {
        .in[INTERFACE_C] = fix_conversion_in_c(evidence->slow_usage, clipping),
        .in[INTERFACE_H5PY] =
            writes ? text_format("d[...] = %s.astype(d.dtype)  # h5py",
                                 clipped_in_numpy("data", &cast, from))
                   : text_format("data = %s.astype(dtype)  # h5py: not d.astype(dtype)[...] or "
                                 "read_direct",
                                 clipped_in_numpy("d[...]", &cast, from)),
        .otherwise = text_format("Move it in an array of its own type, %s, and cast that array%s.",
                                 datatype_name(stored).text, clipping),
    };
    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}

/* The fields' types are not known. NumPy matches fields by their order, and HDF5 by their names. A
 * write of only some leaves the others as they are, which no cast can. */
static const char *fix_records(const struct evidence *evidence, bool writes)
{
    static const struct wordings to_write = {
        .otherwise = "Write whole records in their stored type. Set the fields by name, clipping "
                     "each to its type, and read any that the program leaves as they are.",
    };
    if (writes)
        return fix_worded(&to_write, evidence->dataset, &evidence->program);

    struct wordings wordings = {
        .in[INTERFACE_C] =
            fix_conversion_in_c(evidence->slow_usage, ", clipping each field to its new type"),
        .otherwise = "Read whole records in their stored type, and copy the fields by name, "
                     "clipping each to its new type.",
        .in[INTERFACE_H5PY] =
            "data = d[...][list(numpy.dtype(dtype).names)].astype(dtype, casting=\"safe\")  # "
            "h5py: "
            "not d.astype(dtype)[...]; it refuses a field that could lose its value",
    };
    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}

bool find_type_conversion(const struct evidence *evidence, struct finding *finding)
{
    const struct slow_usage *slow = evidence->slow_usage;
    if (slow->soft_converted_bytes < LEAST_SOFT_CONVERTED_BYTES && !conversion_takes_long(evidence))
        return false;

    bool writes = 2 * slow->converted_written_bytes > slow->converted_bytes;
    bool has_records = evidence->dataset->type.type_class == TYPE_COMPOUND;
    const char *fix = has_records ? fix_records(evidence, writes) : fix_numbers(evidence, writes);
    if (!fix)
        return false;

    double bytes = (double)slow->converted_bytes;
    finding->message = text_format(
        "HDF5 converts %s between %s in the file and %s in memory, element by element, in calls "
        "that take %s (%s). Move it as stored, and convert it yourself.",
        label_bytes(bytes).text, datatype_name(&evidence->dataset->type).text,
        datatype_name(&slow->memory_type).text, label_ns(slow->converted_ns).text,
        label_rate(bytes / (double)slow->converted_ns * NS_PER_S).text);
    finding->fix = fix;
    finding->saving_s =
        saving_in_hdf5(evidence, (double)slow->converted_ns - 2 * bulk_ns(slow->converted_bytes));
    return true;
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

/* An element that is read before it is written would be undefined. So would one that is never
 * written, as in a field that a write leaves out, or in rows that are added later. HDF5 fills
 * filtered and variable-length data anyway. */
static bool can_skip_filling(const struct evidence *evidence)
{
    const struct dataset *dataset = evidence->dataset;

    if (dataset->layout.filtered || dataset->type.variable_length ||
        !shape_equal(&dataset->max_shape, &dataset->layout.shape))
        return false;
    if (dataset->type.type_class == TYPE_COMPOUND &&
        evidence->slow_usage->converted_written_bytes > 0)
        return false;
    return evidence->written_elements == dataset_elements(dataset);
}

/* h5py resets the fill time whenever it sets the chunks. */
static const char *skip_filling_in_h5py(const struct dataset *dataset)
{
    const struct shape *chunk = &dataset->layout.chunk;
    const char *line = "dcpl.set_fill_time(h5py.h5d.FILL_TIME_NEVER)"
                       "  # h5py: give dcpl to create_dataset";

    if (chunk->rank == 0)
        return line;
    return text_format("dcpl.set_chunk((%s,)); %s, without chunks=", label_shape(chunk, ", ").text,
                       line);
}

static struct wordings skip_filling(const struct dataset *dataset)
{
    return (struct wordings){
        .in[INTERFACE_C] = "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER); /* C */",
        .in[INTERFACE_FORTRAN] =
            "call h5pset_fill_time_f(dcpl, H5D_FILL_TIME_NEVER_F, error) ! Fortran",
        .in[INTERFACE_H5PY] = skip_filling_in_h5py(dataset),
        .otherwise = "Create it with its fill value, but with the fill time \"never\".",
    };
}

/* Chunks that are written whole are never filled, and small ones are filled in the cache. Gives
 * those, or ones of rank 0. */
static struct shape chunk_for_writes(const struct evidence *evidence)
{
    struct layout layout = evidence->dataset->layout;
    const struct shape *box = evidence->usual_box;
    if (!box || box->rank != layout.shape.rank || layout.chunk.rank || evidence->program.parallel)
        return (struct shape){0};

    layout.chunk = *box;
    for (unsigned i = layout.shape.rank; i-- > 0;)
        while (layout_chunk_bytes(&layout) < LEAST_WRITTEN_CHUNK_BYTES &&
               layout.chunk.dim[i] < layout.shape.dim[i])
            layout.chunk.dim[i] = min_u64(2 * layout.chunk.dim[i], layout.shape.dim[i]);
    return layout_chunk_bytes(&layout) <= MOST_WRITTEN_CHUNK_BYTES ? layout.chunk
                                                                   : (struct shape){0};
}

static const struct wordings allocate_late = {
    .in[INTERFACE_C] = "H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_INCR); /* C */",
    .in[INTERFACE_FORTRAN] =
        "call h5pset_alloc_time_f(dcpl, H5D_ALLOC_TIME_INCR_F, error) ! Fortran",
    .in[INTERFACE_H5PY] = "dcpl.set_alloc_time(h5py.h5d.ALLOC_TIME_INCR)  # h5py",
    .otherwise = "Create it with incremental allocation.",
};

/* Sets the fix, and gives a sentence about it; or NULL if there is no safe one. */
static const char *cure_filling(const struct evidence *evidence, struct finding *finding)
{
    const struct dataset *dataset = evidence->dataset;

    if (can_allocate_late(evidence)) {
        finding->fix = fix_worded(&allocate_late, dataset, &evidence->program);
        return "Let HDF5 allocate each chunk when it is first written.";
    }

    /* netCDF's no-fill mode also takes away the fill value, by which its readers mask. */
    if (is_netcdf_variable(dataset, &evidence->program)) {
        struct plan plan = {.chunk = chunk_for_writes(evidence)};
        struct program creator = {.site = evidence->program.site, .creates = true};
        finding->fix = fix_for_plan(&plan, dataset, &creator);
        return plan.chunk.rank ? "In chunks that fit its writes it is written once, and keeps its "
                                 "fill value."
                               : NULL;
    }
    if (!can_skip_filling(evidence))
        return NULL;

    struct wordings wordings = skip_filling(dataset);
    finding->fix = fix_worded(&wordings, dataset, &evidence->program);
    return "It writes every element, so skip the filling. After a crash, an element that was not "
           "written then holds no fill value.";
}

bool find_fill_overwritten(const struct evidence *evidence, struct finding *finding)
{
    uint64_t filled_bytes = evidence->usage->fill_bytes;
    uint64_t written_bytes = evidence->usage->requested_written_bytes;
    uint64_t tenth_bytes = layout_bytes(&evidence->dataset->layout) / 10;
    if (!filling_matters(evidence->usage) || written_bytes < OVERWRITTEN_TENTHS * tenth_bytes)
        return false;

    const char *cure = cure_filling(evidence, finding);
    if (!cure)
        return false;

    const struct usage *usage = evidence->usage;
    double share = (double)filled_bytes / (double)max_u64(filled_bytes, usage->io.written_bytes);
    finding->saving_s = saving_in_hdf5(evidence, share * (double)usage->time.io_ns);
    finding->message = text_format(
        "HDF5 wrote %s of fill values when it allocated the dataset, and the program then wrote %s "
        "over them. %s",
        label_bytes((double)filled_bytes).text, label_bytes((double)written_bytes).text, cure);
    return true;
}
