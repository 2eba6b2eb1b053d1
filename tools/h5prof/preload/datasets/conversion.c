#include "h5prof/preload/datasets/internal.h"

#include "dataset/inspect.h"

enum conversion { NOT_CONVERTED, CURED_BY_NATIVE_TYPE, CURED_BY_STORED_TYPE };

/* HDF5 2 can read a compound as a complex number, which has no members to ask for. */
static bool picks_fields(const struct open_dataset *dataset, hid_t stored_type, hid_t memory_type)
{
    const struct hdf5_calls *calls = &dataset->library->calls;

    return dataset->traits.type.type_class == TYPE_COMPOUND &&
           calls->H5Tget_class(memory_type) == TYPE_COMPOUND &&
           calls->H5Tget_nmembers(memory_type) != calls->H5Tget_nmembers(stored_type);
}

static enum conversion conversion_between(const struct open_dataset *dataset, hid_t stored_type,
                                          hid_t memory_type)
{
    const struct hdf5_library *library = dataset->library;
    if (library->H5Tequal(stored_type, memory_type) != 0)
        return NOT_CONVERTED;

    /* A time has no native type, and to ask for it would print an error in the program. */
    if (library->H5Tdetect_class(stored_type, TYPE_TIME) != 0)
        return CURED_BY_STORED_TYPE;

    /* The native type has every field, and takes long to build if there are many. */
    if (picks_fields(dataset, stored_type, memory_type))
        return CURED_BY_NATIVE_TYPE;

    hid_t native_type = library->H5Tget_native_type(stored_type, ABI_DEFAULT_DIRECTION);
    if (native_type < 0)
        return CURED_BY_STORED_TYPE;

    bool is_in_use = library->H5Tequal(native_type, memory_type) != 0;
    (void)library->calls.H5Tclose(native_type);
    return is_in_use ? CURED_BY_STORED_TYPE : CURED_BY_NATIVE_TYPE;
}

/* Variable-length data is converted whatever the program asks for, so it does not count. */
static enum conversion conversion_of(const struct open_dataset *dataset, hid_t id,
                                     hid_t memory_type)
{
    const struct hdf5_library *library = dataset->library;
    if (dataset->traits.type.variable_length)
        return NOT_CONVERTED;

    hid_t stored_type = library->calls.H5Dget_type(id);
    if (stored_type < 0)
        return NOT_CONVERTED;

    enum conversion conversion = conversion_between(dataset, stored_type, memory_type);
    (void)library->calls.H5Tclose(stored_type);
    return conversion;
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
    enum conversion conversion = conversion_of(dataset, id, memory_type);
    struct datatype converted = {0};
    if (conversion != NOT_CONVERTED)
        converted = inspect_memory_type(dataset, memory_type);

    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    dataset->converts_softly =
        converted.bytes && converts_softly(&dataset->traits.type, &converted);
    atomic_store_explicit(&dataset->memory_element_bytes, converted.bytes, memory_order_relaxed);
    atomic_store_explicit(&dataset->memory_type, memory_type, memory_order_release);

    struct slow_usage *slow = converted.bytes ? entries_slow_usage(&ledger, &dataset->entry) : NULL;
    if (slow) {
        slow->memory_type = converted;
        slow->native_type_is_no_cure = conversion == CURED_BY_STORED_TYPE;
    }
    recorder_unlock();
}
