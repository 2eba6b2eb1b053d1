#include "dataset/input.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/system.h"
#include "base/text.h"
#include "dataset/counting.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int name_other_format(const char *path, const char *start)
{
    static const char *const formats[][2] = {
        {"CDF", "a netCDF-3 file, not HDF5; nccopy -k nc4 converts it"},
        {"\016\003\023\001", "an HDF4 file, not HDF5; h4toh5 converts it"},
        {"MATLAB 5", "a MATLAB file older than 7.3, not HDF5; save it with -v7.3"},
        {"\037\213", "gzip-compressed, not HDF5; unpack it first"},
        {"version ", "a Git LFS pointer or other text, not HDF5"}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!strncmp(start, formats[i][0], strlen(formats[i][0])))
            return fail("'%s' is %s", path, formats[i][1]);
    return fail("'%s' is not an HDF5 file", path);
}

static int check_signature(int fd, const char *path)
{
    struct stat status;
    char start[9] = "", signature[8];
    if (fstat(fd, &status))
        return fail_errno("cannot read '%s'", path);
    if (!S_ISREG(status.st_mode))
        return fail("'%s' is %s, not an HDF5 file", path,
                    S_ISDIR(status.st_mode) ? "a directory" : "a pipe or device");
    if (!status.st_size)
        return fail("'%s' is empty, not an HDF5 file", path);
    /* A user block of 512 bytes, or twice that and so on, may come first. */
    for (uint64_t offset = 0; offset < (uint64_t)status.st_size;
         offset = max_u64(512, 2 * offset)) {
        ssize_t got = system_read(fd, signature, sizeof signature, offset);
        if (got < 0)
            return fail_errno("cannot read '%s'", path);
        if (got == sizeof signature && !memcmp(signature, "\211HDF\r\n\032\n", sizeof signature))
            return (uint64_t)status.st_size < offset + 96
                       ? fail("'%s' is truncated: it ends inside its superblock", path)
                       : 0;
        if (!offset)
            memcpy(start, signature, (size_t)got);
    }
    return name_other_format(path, start);
}

static herr_t explain(unsigned depth, const H5E_error2_t *entry, void *path)
{
    (void)depth;
    if (entry->min_num == H5E_TRUNCATED)
        (void)fail("'%s' is truncated: it is shorter than its superblock says (an unfinished copy "
                   "or write?)",
                   (const char *)path);
    if (entry->desc && strstr(entry->desc, "already open for write"))
        (void)fail("'%s' is locked: it is marked open for writing; if its writer has died, h5clear "
                   "-s clears "
                   "the mark",
                   (const char *)path);
    return 0;
}

hid_t input_open(const char *path, struct io_counts *counts)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_errno("cannot open '%s'", path);
    int checked = check_signature(fd, path);
    if (close(fd) || checked)
        return fail_errno("cannot read '%s'", path);
    H5_AUTO hid_t access = counting_access(counts);
    hid_t file = access < 0 ? -1 : H5Fopen(path, H5F_ACC_RDONLY, access);
    if (file >= 0)
        return file;
    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, explain, (void *)path);
    return h5_fail("cannot open '%s' as HDF5", path);
}

/* Objects wait in a queue, so that neither deep nesting nor a cycle can exhaust the stack. */
struct queue {
    struct waiting {
        const char *path;
        uint64_t address;
        unsigned depth;
    } * items, parent;

    size_t count, capacity;
    struct map seen;
};

static int enqueue(void *context, const char *name, uint64_t address)
{
    struct queue *queue = context;
    int added = set_add(&queue->seen, address);
    if (added <= 0)
        return added;
    if (memory_reserve(&queue->items, &queue->capacity, queue->count + 1, sizeof *queue->items))
        return -1;
    const char *path =
        text_format("%s/%s", queue->parent.depth > 1 ? queue->parent.path : "", name);
    queue->items[queue->count++] = (struct waiting){path, address, queue->parent.depth + 1};
    return 0;
}

/* Listing a group goes back and forth in its heap. Nothing else is read twice, and then a small
 * cache is quickest: it stays in the CPU's own, and takes no page faults. */
#define LISTING_CACHE_BYTES (32 * MIB)
#define VISITING_CACHE_BYTES (64 * KIB)

static int size_metadata_cache(hid_t file, size_t bytes)
{
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_config(file, &config) < 0)
        return h5_fail("cannot read the metadata cache's settings");
    config.set_initial_size = true;
    config.initial_size = config.min_size = config.max_size = bytes;
    return H5Fset_mdc_config(file, &config) < 0 ? h5_fail("cannot resize the metadata cache") : 0;
}

static int visit(hid_t file, struct walk *walk, struct queue *queue)
{
    const char *path = queue->parent.path;
    H5_AUTO hid_t object = h5_open_address(file, queue->parent.address);
    if (object < 0)
        h5_record("cannot open it");
    if (walk->visit(walk, path, object))
        return -1;
    if (object < 0 || H5Iget_type(object) != H5I_GROUP)
        return 0;
    if (queue->parent.depth > MAX_GROUP_DEPTH)
        return fail("groups are nested more than %d deep", MAX_GROUP_DEPTH);
    if (size_metadata_cache(file, LISTING_CACHE_BYTES))
        return -1;
    if (h5_each_link(object, enqueue, queue, &walk->other_links) &&
        walk->visit(walk, path, H5I_INVALID_HID))
        return -1;
    return size_metadata_cache(file, VISITING_CACHE_BYTES);
}

int input_walk(hid_t file, struct walk *walk)
{
    struct queue queue = {0};
    uint64_t root;
    int result = h5_object_address(file, &root) || enqueue(&queue, "", root) ? -1 : 0;
    for (size_t i = 0; !result && i < queue.count; i++) {
        queue.parent = queue.items[i];
        walk->visited = i;
        walk->found = queue.count;
        result = visit(file, walk, &queue);
    }
    free(queue.items);
    map_free(&queue.seen);
    return result;
}

struct dimension_search {
    hid_t file;
    unsigned left;
    bool found;
};

static int find_dimension(void *context, const char *name, uint64_t address)
{
    struct dimension_search *search = context;
    (void)address;
    search->found = H5Aexists_by_name(search->file, name, "_Netcdf4Dimid", H5P_DEFAULT) > 0;
    return search->found || !--search->left;
}

bool input_is_netcdf(hid_t file)
{
    struct dimension_search search = {file, .left = 100};
    if (H5Aexists(file, "_NCProperties") > 0 || H5Aexists(file, "_nc3_strict") > 0)
        return true;
    /* Writers before netCDF 4.4.1 left no mark on the root, only on the dimensions. */
    if (h5_each_link(file, find_dimension, &search, &(uint64_t){0}) && error_is_hdf5s())
        error_clear();
    return search.found;
}

int input_check_filters(hid_t dataset, const char *name)
{
    H5_AUTO hid_t creation = H5Dget_create_plist(dataset);
    int filters = creation < 0 ? -1 : H5Pget_nfilters(creation);
    if (filters < 0)
        return h5_fail("cannot read the filters of '%s'", name);

    for (unsigned i = 0; i < (unsigned)filters; i++) {
        char title[64] = "";
        H5Z_filter_t id = H5Pget_filter2(creation, i, NULL, NULL, NULL, sizeof title, title, NULL);
        if (id < 0)
            return h5_fail("cannot read the filters of '%s'", name);
        if (H5Zfilter_avail(id) <= 0)
            return fail(
                "'%s' needs filter %d (%s), which is not available; install its plugin and set "
                "HDF5_PLUGIN_PATH, or use --model, which reads no data",
                name, id, *title ? title : "unnamed");
    }
    return 0;
}
