#include "dataset/h5.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Set before any other thread starts. */
static void (*log_line)(const char *line);

int h5_start(void (*log)(const char *line))
{
    log_line = log;
    return H5open() < 0 || H5Eset_auto2(H5E_DEFAULT, NULL, NULL) < 0 ? fail("cannot start HDF5")
                                                                     : 0;
}

const char *h5_version(void)
{
    unsigned major, minor, release;
    return H5get_libversion(&major, &minor, &release) < 0
               ? "unknown"
               : text_format("%u.%u.%u", major, minor, release);
}

/* Takes the innermost entry; of a failed system call's long description, only the system's own
 * words. */
static herr_t take_cause(unsigned depth, const H5E_error2_t *entry, void *context)
{
    struct label *cause = context;
    const char *number = entry->desc ? strstr(entry->desc, "errno = ") : NULL;
    if (log_line)
        log_line(text_format("HDF5 #%u %s: %s", depth, entry->func_name,
                             entry->desc ? entry->desc : ""));
    if (!cause->text[0] && entry->desc)
        *cause =
            label_format("%s", number ? strerror((int)strtol(number + strlen("errno = "), NULL, 10))
                                      : entry->desc);
    return 0;
}

bool error_is_hdf5s(void)
{
    return error_status() && !error_cause();
}

void h5_record(const char *format, ...)
{
    char what[4096];
    struct label cause = {""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_cause, &cause) < 0 || !cause.text[0])
        cause = label_format("HDF5 gave no reason");
    (void)fail("%s: %s", what, cause.text);
}

int h5_close(hid_t *id)
{
    hid_t closing = *id;
    *id = H5I_INVALID_HID;
    if (closing <= 0)
        return 0;
    H5I_type_t type = H5Iget_type(closing);
    int result = type == H5I_FILE      ? H5Fclose(closing)
                 : type == H5I_DATASET ? H5Dclose(closing)
                                       : H5Idec_ref(closing);
    return result < 0 ? h5_fail("cannot close an HDF5 %s", type == H5I_FILE ? "file" : "object")
                      : 0;
}

struct dims h5_dims(const struct shape *shape)
{
    struct dims dims = {{0}};
    for (unsigned i = 0; i < shape->rank; i++)
        dims.dim[i] = shape->dim[i];
    return dims;
}

struct shape h5_shape(const hsize_t *dims, int rank)
{
    struct shape shape = {.rank = (unsigned)rank};
    for (int i = 0; i < rank; i++)
        shape.dim[i] = dims[i];
    return shape;
}

hid_t h5_space(const struct shape *shape)
{
    hid_t space = H5Screate_simple((int)shape->rank, h5_dims(shape).dim, NULL);
    return space < 0 ? h5_fail("cannot make a dataspace") : space;
}

int h5_default_cache(struct cache *cache)
{
    size_t slots, bytes;
    if (H5Pget_cache(H5P_FILE_ACCESS_DEFAULT, NULL, &slots, &bytes, &cache->w0) < 0)
        return h5_fail("cannot read the default cache");
    cache->slots = slots;
    cache->bytes = bytes;
    return 0;
}

hid_t h5_cache_list(const struct cache *cache)
{
    hid_t list = H5Pcreate(H5P_DATASET_ACCESS);
    if (list >= 0 &&
        (!cache || H5Pset_chunk_cache(list, cache->slots, cache->bytes, cache->w0) >= 0))
        return list;
    h5_record("cannot set the chunk cache");
    (void)h5_close(&list);
    return -1;
}
