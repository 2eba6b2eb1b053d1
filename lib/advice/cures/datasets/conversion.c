/* Moving data in its stored type, and converting it in the program. */
#include "advice/cures/cures.h"

#include <inttypes.h>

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
static const char *fix_numbers(const struct subject *subject, bool writes)
{
    const struct datatype *stored = &subject->dataset.type;
    const struct datatype *memory = &subject->data.slow.memory_type;
    const struct datatype *from = writes ? memory : stored;
    struct cast cast = cast_between(from, writes ? stored : memory);
    if (cast.kind == CAST_DIFFERS)
        return NULL;

    const char *clipping = clipping_phrase(&cast, from);
    struct wordings wordings = {
        .fix = FIX_convert,
        .replaces = writes ? REPLACES_WRITE : REPLACES_READ,
        .in[INTERFACE_C] = fix_conversion_in_c(&subject->data.slow, clipping),
        .in[INTERFACE_H5PY] =
            writes
                ? text_format("d[selection] = %s.astype(d.dtype)  # h5py",
                              clipped_in_numpy("data", &cast, from))
                : text_format("data = %s.astype(dtype)  # h5py: not d.astype(dtype)[selection] or "
                              "read_direct",
                              clipped_in_numpy("d[selection]", &cast, from)),
        .otherwise = text_format("Move it in an array of its own type, %s, and cast that array%s.",
                                 datatype_name(stored).text, clipping),
    };
    return fix_worded(&wordings, &subject->dataset, &subject->program);
}

/* The fields' types are not known. NumPy matches fields by their order, and HDF5 by their names. A
 * write of only some leaves the others as they are, which no cast can. */
static const char *fix_records(const struct subject *subject, bool writes)
{
    static const struct wordings to_write = {
        .otherwise = "Write whole records in their stored type. Set the fields by name, clipping "
                     "each to its type, and read any that the program leaves as they are.",
    };
    if (writes)
        return fix_worded(&to_write, &subject->dataset, &subject->program);

    struct wordings wordings = {
        .fix = FIX_convert_records,
        .replaces = REPLACES_READ,
        .in[INTERFACE_C] =
            fix_conversion_in_c(&subject->data.slow, ", clipping each field to its new type"),
        .otherwise = "Read whole records in their stored type, and copy the fields by name, "
                     "clipping each to its new type.",
        .in[INTERFACE_H5PY] =
            "data = d[selection][list(numpy.dtype(dtype).names)].astype(dtype, casting=\"safe\")  "
            "# "
            "h5py: "
            "not d.astype(dtype)[selection]; it refuses a field that could lose its value",
    };
    return fix_worded(&wordings, &subject->dataset, &subject->program);
}

const char *fix_conversion(const struct subject *subject)
{
    const struct slow_usage *slow = &subject->data.slow;
    bool writes = 2 * slow->converted_written_bytes > slow->converted_bytes;

    return subject->dataset.type.type_class == TYPE_COMPOUND ? fix_records(subject, writes)
                                                             : fix_numbers(subject, writes);
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct costs *costs = &usual_costs;
    const struct slow_usage *slow = &subject->data.slow;
    double soft_bytes = (double)slow->soft_converted_bytes;
    double cast_s = costs->cast_byte + costs->held_byte;
    if (slow->converted_bytes == 0 || !fix_conversion(subject))
        return;

    /* Where the filters run unseen, their time cannot be told from that of a conversion. */
    if (subject->data.usage.filters_are_estimated && soft_bytes == 0)
        return;

    proposal->now = (struct counted_work){.bytes = soft_bytes,
                                          .seconds = soft_bytes * costs->soft_converted_byte};
    proposal->cured.seconds = soft_bytes * cast_s;

    /* HDF5 takes about as long to set a conversion up as to open a dataset. */
    EACH_BUCKET (bucket, subject, ON_TRANSFERS)
        if (bucket->paths & PATH_CONVERTS)
            claim_down_to(proposal, bucket, COST_LIBRARY,
                          (double)bucket->requested_bytes * cast_s +
                              (double)bucket->count * costs->dataset +
                              (double)file_io_calls(&bucket->io) * costs->chunk);
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    double bytes = (double)subject->data.slow.converted_bytes;
    double seconds = choice->claimed_s[COST_LIBRARY];

    finding->message = text_format(
        "HDF5 converts %s between %s in the file and %s in memory, element by element, in calls "
        "that take %s (%s). Move it as stored, and convert it yourself.",
        label_bytes(bytes).text, datatype_name(&subject->dataset.type).text,
        datatype_name(&subject->data.slow.memory_type).text, label_seconds(seconds).text,
        label_rate(bytes / seconds).text);
    finding->action = text_format("Moving %s in its stored type", subject_name(subject));
    finding->fix = fix_conversion(choice->proposals[0]->subject);
}

const struct cure cure_convert_in_program = {
    .code = "type-conversion",
    .subjects = SUBJECT_DATASETS,
    .propose = propose,
    .word = word,
};
