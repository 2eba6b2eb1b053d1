#include "conversion.h"

#include "dataset/inspect.h"

/* Variable-length data is converted whatever the program asks for, so it does not count. */
static bool is_converted(const struct open_dataset *dataset, hid_t id, hid_t memory_type)
{
    const struct hdf5_library *library = dataset->library;
    if (dataset->traits.type.variable_length)
        return false;

    hid_t stored_type = library->calls.H5Dget_type(id);
    if (stored_type < 0)
        return false;

    bool differs = library->H5Tequal(stored_type, memory_type) == 0;
    (void)library->calls.H5Tclose(stored_type);
    return differs;
}

/* Of no bytes if it cannot be told. */
static struct datatype inspect_memory_type(const struct open_dataset *dataset, hid_t memory_type)
{
    const struct hdf5_calls *calls = &dataset->library->calls;
    enum type_class stored_class = dataset->traits.type.type_class;

    /* The inspector would walk every member. These convert only to their own class, so the size is
     * all that is left to know. */
    if (stored_class == TYPE_COMPOUND || stored_class == TYPE_ARRAY)
        return (struct datatype){.type_class = stored_class,
                                 .bytes = calls->H5Tget_size(memory_type)};

    struct datatype type;
    uint64_t stored_bytes;
    if (inspect_type(calls, memory_type, &type, &stored_bytes) == 0)
        return type;

    error_clear();
    return (struct datatype){0};
}

/* HDF5 swaps bytes quickly, and casts between native numbers quickly, but not both at once. */
static bool converts_softly(const struct datatype *stored, const struct datatype *memory)
{
    bool swaps = stored->big_endian || memory->big_endian;
    bool casts = stored->type_class != memory->type_class || stored->bytes != memory->bytes ||
                 stored->is_signed != memory->is_signed;

    return swaps && casts;
}

void conversion_study(struct open_dataset *dataset, hid_t id, hid_t memory_type)
{
    struct datatype converted = {0};
    if (is_converted(dataset, id, memory_type))
        converted = inspect_memory_type(dataset, memory_type);

    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    dataset->converts_softly =
        converted.bytes && converts_softly(&dataset->traits.type, &converted);
    atomic_store_explicit(&dataset->memory_element_bytes, converted.bytes, memory_order_relaxed);
    atomic_store_explicit(&dataset->memory_type, memory_type, memory_order_release);

    struct slow_usage *slow = converted.bytes ? entries_slow_usage(&ledger, &dataset->entry) : NULL;
    if (slow)
        slow->memory_type = converted;
    recorder_unlock();
}
