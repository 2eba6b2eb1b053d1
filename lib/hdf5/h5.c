#include "hdf5/h5.h"

#include "hdf5/calls.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#if !H5_VERSION_GE(1, 10, 5)
#error "h5gauge needs HDF5 1.10.5 or later"
#endif

#define ERRNO_MARK "errno = " /* in the description of a failed system call */
#define NEWER_FORMAT_MARK "the file needs a newer HDF5"
#define MAX_REASON_BYTES 128

static void (*log_line)(const char *line);

int h5_start(void (*log)(const char *line))
{
    log_line = log;
    return H5open() < 0 ? fail("cannot start HDF5") : h5_start_thread();
}

int h5_start_thread(void)
{
    return H5Eset_auto2(H5E_DEFAULT, NULL, NULL) < 0 ? fail("cannot start HDF5") : 0;
}

const char *h5_version(void)
{
    unsigned major, minor, release;

    if (H5get_libversion(&major, &minor, &release) < 0)
        return "unknown";
    return text_format("%u.%u.%u", major, minor, release);
}

/* These are the structures that have got new versions since HDF5 1.10. In any other, a version that
 * is not known is damage. */
static bool tells_of_newer_format(const char *description)
{
    static const char *const phrases[] = {
        "bad superblock version number", "bad version number for datatype",
        "bad version number for layout", "bad version number for hyperslab",
        "bad version number for point",  "bad version # of encoded VDS",
        "unknown datatype class",        "invalid reference type",
    };

    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strstr(description, phrases[i]))
            return true;
    return false;
}

/* Of a failed system call's long description, only the system's own words. */
static struct label cause_in(const char *description)
{
    const char *mark = strstr(description, ERRNO_MARK);
    if (!mark && tells_of_newer_format(description))
        return label_format(
            NEWER_FORMAT_MARK " than this build's %d.%d.%d, unless it is damaged (%s); %s",
            H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, description, NEWER_HDF5_ADVICE);
    if (!mark)
        return label_format("%s", description);

    char reason[MAX_REASON_BYTES];
    int number = (int)strtol(mark + strlen(ERRNO_MARK), NULL, 10);
    return label_format("%s", strerror_r(number, reason, sizeof reason));
}

/* The innermost entry comes first, and has the cause. */
static herr_t take_cause(unsigned depth, const H5E_error2_t *entry, void *context)
{
    struct label *cause = context;
    const char *description = entry->desc ? entry->desc : "";

    if (log_line)
        log_line(text_format("HDF5 #%u %s: %s", depth, entry->func_name, description));
    if (!*cause->text)
        *cause = cause_in(description);
    return 0;
}

void h5_record(const char *format, ...)
{
    ARENA_SCOPE;

    struct label cause = {""};
    if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_cause, &cause) < 0 || !*cause.text)
        cause = label_format("HDF5 gave no reason");

    va_list arguments;
    va_start(arguments, format);
    (void)fail("%s: %s", text_vformat(format, arguments), cause.text);
    va_end(arguments);
}

bool error_is_newer_format(void)
{
    return error_is_hdf5s() && strstr(error_message(), NEWER_FORMAT_MARK);
}

int h5_close(hid_t *id)
{
    hid_t closing = *id;
    *id = H5I_INVALID_HID;
    if (closing <= 0)
        return 0;

    switch (H5Iget_type(closing)) {
    case H5I_FILE:
        return H5Fclose(closing) < 0 ? h5_fail("cannot close an HDF5 file") : 0;
    case H5I_DATASET:
        return H5Dclose(closing) < 0 ? h5_fail("cannot close an HDF5 object") : 0;
    default:
        return H5Idec_ref(closing) < 0 ? h5_fail("cannot close an HDF5 object") : 0;
    }
}

int h5_close_all(hid_t *const *ids)
{
    int result = 0;

    for (; *ids; ids++)
        result |= h5_close(*ids);
    return result;
}

struct dims h5_dims(const struct shape *shape)
{
    struct dims dims = {{0}};

    for (unsigned i = 0; i < shape->rank; i++)
        dims.dim[i] = shape->dim[i];
    return dims;
}

hid_t h5_space(const struct shape *shape)
{
    hid_t space = H5Screate_simple((int)shape->rank, h5_dims(shape).dim, NULL);

    return space < 0 ? h5_fail("cannot make a dataspace") : space;
}

int h5_default_cache(struct cache *cache)
{
    size_t slots, bytes;
    double w0;

    if (H5Pget_cache(H5P_FILE_ACCESS_DEFAULT, NULL, &slots, &bytes, &w0) < 0)
        return h5_fail("cannot read the default cache");

    *cache = (struct cache){.bytes = bytes, .slots = slots, .w0 = w0};
    return 0;
}

hid_t h5_cache_list(const struct cache *cache)
{
    hid_t list = H5Pcreate(H5P_DATASET_ACCESS);
    if (list < 0)
        return h5_fail("cannot set the chunk cache");
    if (!cache || H5Pset_chunk_cache(list, cache->slots, cache->bytes, cache->w0) >= 0)
        return list;

    h5_record("cannot set the chunk cache");
    (void)h5_close(&list);
    return -1;
}

int h5_size_metadata_cache(hid_t file, size_t bytes)
{
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_config(file, &config) < 0)
        return h5_fail("cannot read the metadata cache's settings");

    config.set_initial_size = true;
    config.initial_size = bytes;
    config.min_size = bytes;
    config.max_size = bytes;
    return H5Fset_mdc_config(file, &config) < 0 ? h5_fail("cannot resize the metadata cache") : 0;
}

struct hdf5_version h5_built_version(void)
{
    return (struct hdf5_version){H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE};
}

struct cache_rules h5_cache_rules(void)
{
    return cache_rules_of(h5_built_version());
}

#ifdef H5_HAVE_DIRECT
#define DIRECT_BLOCK_BYTES 4096
#define DIRECT_COPY_BUFFER_BYTES (16 * MIB)

const char *h5_direct_obstacle(void)
{
    return NULL;
}

int h5_use_direct(hid_t file_access)
{
    if (H5Pset_fapl_direct(file_access, DIRECT_BLOCK_BYTES, DIRECT_BLOCK_BYTES,
                           DIRECT_COPY_BUFFER_BYTES) < 0)
        return h5_fail("cannot use the direct driver");

    /* Data that is not aligned in the file would go through the driver's copy buffer. */
    if (H5Pset_alignment(file_access, DIRECT_BLOCK_BYTES, DIRECT_BLOCK_BYTES) < 0)
        return h5_fail("cannot use the direct driver");
    return 0;
}
#else
const char *h5_direct_obstacle(void)
{
    return "this HDF5 was built without the direct driver; use --cold --sync instead, or "
           "conda-forge's HDF5";
}

int h5_use_direct(hid_t file_access)
{
    (void)file_access;
    return fail("%s", h5_direct_obstacle());
}
#endif

int h5_use_format_110(hid_t file_access)
{
    if (H5Pset_libver_bounds(file_access, H5F_LIBVER_V110, H5F_LIBVER_V110) < 0)
        return h5_fail("cannot choose the file format");
    return 0;
}

#if !H5_VERSION_GE(1, 12, 0)
#define H5Treclaim H5Dvlen_reclaim
#endif

int h5_reclaim(hid_t type, hid_t space, void *buffer)
{
    if (H5Treclaim(type, space, H5P_DEFAULT, buffer) < 0)
        return h5_fail("cannot free variable-length data");
    return 0;
}
