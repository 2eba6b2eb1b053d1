#include "h5prof/preload/io/internal.h"

#include "h5prof/preload/record/record.h"

#include <string.h>

#define MEMORY_FILE_OBJECT "<_io.BytesIO" /* how h5py's name for one starts */

/* A driver's callbacks, whichever way its version of HDF5 lays them out. */
struct callbacks {
    abi_open open;
    struct abi_driver_end end;
    abi_close close;
    abi_get_end get_end;
    abi_transfer transfer[DIRECTIONS];
    abi_vector vector[DIRECTIONS];
    abi_selection selection[DIRECTIONS];
};

/* It is filled in before its hooks are put anywhere, and never changes. */
struct watched_driver {
    const struct hdf5_library *library;
    struct callbacks own;
    bool sizes_are_bytes; /* MPI-IO's may count the items of a datatype */
    bool is_in_memory;
    bool is_default;
};

/* clang-format off */
#define PLACES(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
/* clang-format on */
#define MAX_DRIVERS 16

/* The ledger's lock guards these. */
static struct watched_driver drivers[MAX_DRIVERS];
static size_t driver_count;

static struct abi_driver_file *open_file(const struct watched_driver *driver, const char *name,
                                         unsigned flags, hid_t list, uint64_t largest_address)
{
    uint64_t begun_ns = inner_time_begin();
    struct abi_driver_file *file = driver->own.open(name, flags, list, largest_address);

    inner_time_end(INNER_IO, begun_ns);
    return file;
}

static herr_t settle(abi_settle own, struct abi_driver_file *file, hid_t list, bool closing)
{
    uint64_t begun_ns = inner_time_begin();
    herr_t result = own(file, list, closing);

    inner_time_end(INNER_IO, begun_ns);
    return result;
}

/* HDF5 asks for the end of each file that it opens, before anything else. */
static uint64_t get_end(const struct watched_driver *driver, const struct abi_driver_file *file,
                        int kind)
{
    uint64_t end = driver->own.get_end(file, kind);
    int callers_errno = errno;
    bool was_loaded = false;

    if (recorder_lock()) {
        struct call *call = current_call;
        if (call && call->kind == CALL_OPEN_FILE)
            call->file_number = file->number;

        struct open_file *opened =
            open_files_add(driver->library, file->number, call ? call->opened_name : NULL);
        if (opened && !opened->watched) {
            opened->watched = true;
            opened->end_at_open = end;
            opened->is_in_memory =
                driver->is_in_memory || (opened->name && strstr(opened->name, MEMORY_FILE_OBJECT));
            opened->has_default_driver = driver->is_default;
            opened->is_parallel = !driver->sizes_are_bytes;
            was_loaded = opened->is_in_memory && end > 0;
            if (call)
                opened->access = call->file_access;
        }
        recorder_unlock();
    }

    if (was_loaded) {
        uint64_t begun_ns = inner_time_begin();
        storage_clock_whole_file(end);
        inner_time_end(INNER_IO, begun_ns);
    }
    errno = callers_errno;
    return end;
}

static herr_t close_file(const struct watched_driver *driver, struct abi_driver_file *file)
{
    struct ledger *ledger = recorder_lock();
    if (ledger) {
        struct call *call = current_call;
        if (call)
            file_activity_enter(&ledger, driver->library, file->number);
        if (open_files_remove(driver->library, file->number) && call)
            call->closed_datasets = true;
        recorder_unlock();
    }

    uint64_t begun_ns = inner_time_begin();
    herr_t result = driver->own.close(file);
    inner_time_end(INNER_IO, begun_ns);
    return result;
}

static struct request request_to(const struct watched_driver *driver,
                                 const struct abi_driver_file *file, enum direction direction,
                                 int kind)
{
    return (struct request){
        .library = driver->library,
        .file_number = file->number,
        .direction = direction,
        .raw = kind == ABI_RAW_DATA,
        .address = UNKNOWN,
        .bytes = UNKNOWN,
    };
}

static herr_t transfer(const struct watched_driver *driver, enum direction direction,
                       struct abi_driver_file *file, int kind, hid_t list, uint64_t address,
                       size_t bytes, void *buffer)
{
    struct request request = request_to(driver, file, direction, kind);
    request.place = address;
    if (driver->sizes_are_bytes) {
        request.address = address;
        request.bytes = bytes;
        request.buffer = buffer;
    }

    request_begin(&request);
    return request_end(&request,
                       driver->own.transfer[direction](file, kind, list, address, bytes, buffer));
}

/* A rank with nothing of its own to move still takes part in collective I/O of raw data. */
static herr_t vector(const struct watched_driver *driver, enum direction direction,
                     struct abi_driver_file *file, hid_t list, uint32_t count, int *kinds,
                     uint64_t *addresses, size_t *sizes, void **buffers)
{
    struct request request = request_to(driver, file, direction, count ? kinds[0] : ABI_RAW_DATA);
    abi_vector own = driver->own.vector[direction];

    request_begin(&request);
    return request_end(&request, own(file, list, count, kinds, addresses, sizes, buffers));
}

static herr_t selection(const struct watched_driver *driver, enum direction direction,
                        struct abi_driver_file *file, int kind, hid_t list, size_t count,
                        hid_t *memory_spaces, hid_t *file_spaces, uint64_t *addresses,
                        size_t *sizes, void **buffers)
{
    struct request request = request_to(driver, file, direction, kind);
    abi_selection own = driver->own.selection[direction];

    request_begin(&request);
    return request_end(&request, own(file, kind, list, count, memory_spaces, file_spaces, addresses,
                                     sizes, buffers));
}

/* A callback is given nothing that is ours, and a program may copy one driver's into another. So
 * each place in `drivers` has hooks of its own. */
#define DIRECTED_HOOKS(place, way)                                                                 \
    static herr_t transfer_##way##place(struct abi_driver_file *file, int kind, hid_t list,        \
                                        uint64_t address, size_t bytes, void *buffer)              \
    {                                                                                              \
        return transfer(&drivers[place], way, file, kind, list, address, bytes, buffer);           \
    }                                                                                              \
    static herr_t vector_##way##place(struct abi_driver_file *file, hid_t list, uint32_t count,    \
                                      int *kinds, uint64_t *addresses, size_t *sizes,              \
                                      void **buffers)                                              \
    {                                                                                              \
        return vector(&drivers[place], way, file, list, count, kinds, addresses, sizes, buffers);  \
    }                                                                                              \
    static herr_t selection_##way##place(struct abi_driver_file *file, int kind, hid_t list,       \
                                         size_t count, hid_t *memory_spaces, hid_t *file_spaces,   \
                                         uint64_t *addresses, size_t *sizes, void **buffers)       \
    {                                                                                              \
        return selection(&drivers[place], way, file, kind, list, count, memory_spaces,             \
                         file_spaces, addresses, sizes, buffers);                                  \
    }

#define HOOKS(place)                                                                               \
    DIRECTED_HOOKS(place, READING)                                                                 \
    DIRECTED_HOOKS(place, WRITING)                                                                 \
    static struct abi_driver_file *open_##place(const char *name, unsigned flags, hid_t list,      \
                                                uint64_t largest_address)                          \
    {                                                                                              \
        return open_file(&drivers[place], name, flags, list, largest_address);                     \
    }                                                                                              \
    static herr_t flush_##place(struct abi_driver_file *file, hid_t list, bool closing)            \
    {                                                                                              \
        return settle(drivers[place].own.end.flush, file, list, closing);                          \
    }                                                                                              \
    static herr_t truncate_##place(struct abi_driver_file *file, hid_t list, bool closing)         \
    {                                                                                              \
        return settle(drivers[place].own.end.truncate, file, list, closing);                       \
    }                                                                                              \
    static herr_t close_##place(struct abi_driver_file *file)                                      \
    {                                                                                              \
        return close_file(&drivers[place], file);                                                  \
    }                                                                                              \
    static uint64_t get_end_##place(const struct abi_driver_file *file, int kind)                  \
    {                                                                                              \
        return get_end(&drivers[place], file, kind);                                               \
    }

#define HOOKS_ROW(place)                                                                           \
    {open_##place,                                                                                 \
     {flush_##place, truncate_##place},                                                            \
     close_##place,                                                                                \
     get_end_##place,                                                                              \
     {transfer_READING##place, transfer_WRITING##place},                                           \
     {vector_READING##place, vector_WRITING##place},                                               \
     {selection_READING##place, selection_WRITING##place}},

PLACES(HOOKS)

static const struct callbacks hooks[MAX_DRIVERS] = {PLACES(HOOKS_ROW)};

/* HDF5's copy of a driver. `versioned` is NULL before 1.14. */
struct driver_copy {
    struct abi_driver *common;
    struct abi_versioned_driver *versioned;
    struct abi_driver_end *end;
};

static struct callbacks callbacks_of(const struct driver_copy *copy)
{
    struct callbacks callbacks = {
        .open = copy->common->open,
        .end = *copy->end,
        .close = copy->common->close,
        .get_end = copy->common->get_end,
    };

    for (int way = READING; way < DIRECTIONS; way++) {
        callbacks.transfer[way] = copy->common->transfer[way];
        callbacks.vector[way] = copy->versioned ? copy->versioned->vector[way] : NULL;
        callbacks.selection[way] = copy->versioned ? copy->versioned->selection[way] : NULL;
    }
    return callbacks;
}

static void install(const struct driver_copy *copy, size_t place)
{
    const struct callbacks *own = &drivers[place].own;

    copy->common->open = hooks[place].open;
    copy->common->close = hooks[place].close;
    copy->common->get_end = hooks[place].get_end;
    if (own->end.flush)
        copy->end->flush = hooks[place].end.flush;
    if (own->end.truncate)
        copy->end->truncate = hooks[place].end.truncate;

    for (int way = READING; way < DIRECTIONS; way++) {
        copy->common->transfer[way] = hooks[place].transfer[way];
        if (copy->versioned && own->vector[way])
            copy->versioned->vector[way] = hooks[place].vector[way];
        if (copy->versioned && own->selection[way])
            copy->versioned->selection[way] = hooks[place].selection[way];
    }
}

/* A driver that is registered again, as after H5close, gets the place that it had. */
static void hook(const struct hdf5_library *library, const struct driver_copy *copy)
{
    struct callbacks own = callbacks_of(copy);

    for (size_t place = 0; place < driver_count; place++) {
        if (own.transfer[READING] == hooks[place].transfer[READING])
            return;
        if (drivers[place].library == library && !memcmp(&drivers[place].own, &own, sizeof own)) {
            install(copy, place);
            return;
        }
    }
    if (driver_count == MAX_DRIVERS)
        return;

    drivers[driver_count] = (struct watched_driver){
        .library = library,
        .own = own,
        .sizes_are_bytes = strcmp(copy->common->name, "mpio") != 0,
        .is_in_memory = strcmp(copy->common->name, "core") == 0,
        .is_default = strcmp(copy->common->name, "sec2") == 0,
    };
    install(copy, driver_count++);
}

/* `common` is NULL unless we know how it is laid out. */
static struct driver_copy view_driver(const struct hdf5_library *library, void *driver)
{
    struct abi_unversioned_driver *unversioned = driver;
    if (hdf5_has_unversioned_drivers(library_version(library)))
        return (struct driver_copy){.common = &unversioned->common, .end = &unversioned->end};

    struct abi_versioned_driver *versioned = driver;
    if (!hdf5_has_known_abi(library_version(library)) || versioned->version != ABI_DRIVER_VERSION)
        return (struct driver_copy){0};
    return (struct driver_copy){
        .common = &versioned->common, .versioned = versioned, .end = &versioned->end};
}

struct search {
    const struct hdf5_library *library;
    hid_t access_list;
};

/* As a callback of H5Piterate, only so that it runs under HDF5's lock. It stops that at once. */
static herr_t hook_driver_of_list(hid_t list, const char *property, void *context)
{
    const struct search *search = context;
    (void)list, (void)property;

    void *driver = search->library->H5FD_get_class(search->access_list);
    struct driver_copy copy =
        driver ? view_driver(search->library, driver) : (struct driver_copy){0};
    if (!copy.common || !recorder_lock())
        return 1;

    hook(search->library, &copy);
    recorder_unlock();
    return 1;
}

void drivers_watch(struct hdf5_library *library, hid_t access_list)
{
    /* The default list has no id until HDF5 has started. */
    if (!library->H5FD_get_class || !library->H5CX_get_tag || library->H5open() < 0)
        return;
    if (!library->major)
        library_learn_version(library);

    hid_t default_list = list_class_id(&library->default_file_access);
    hid_t list = access_list == ABI_DEFAULT_LIST ? default_list : access_list;
    bool is_list = list == default_list
                       ? list > 0
                       : library_is_list_of(library, list, list_class_id(&library->file_access));

    struct search search = {.library = library, .access_list = list};
    if (is_list)
        (void)library->H5Piterate(list, NULL, hook_driver_of_list, &search);
}
