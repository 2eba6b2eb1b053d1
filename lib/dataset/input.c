#include "dataset/input.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "dataset/plugin_guard.h"
#include "hdf5/file_marks.h"
#include "hdf5/h5.h"
#include "hdf5/objects.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUPERBLOCK_BYTES 96 /* of version 0; a newer one and the root group's header take more */

#define FAMILY_MARK "NCSAfami"
#define MULTI_MARK "NCSAmult"
#define MARKED_BYTES 4096

#define MAX_FILTER_TITLE_BYTES 64
#define MOST_LINKS_SEARCHED 100 /* for a netCDF dimension */

/* The path with another value for the last number in its file's name, and that number; or NULL. */
static const char *renumbered(const char *path, uint64_t value, uint64_t *own_value)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *extension = strrchr(name, '.');
    bool ends_in_number = extension && isdigit((unsigned char)extension[1]);
    const char *end = extension && !ends_in_number ? extension : name + strlen(name);

    while (end > name && !isdigit((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > name && isdigit((unsigned char)start[-1]))
        start--;
    if (start == end)
        return NULL;

    *own_value = strtoull(start, NULL, 10);
    int width = *start == '0' ? (int)(end - start) : 1;
    return text_format("%.*s%0*zu%s", (int)(start - path), path, width, value, end);
}

/* HDF5 marks the first file of a set that the family or the multi driver wrote, near its start. */
static bool has_mark(const char *path, const char *mark)
{
    char start[MARKED_BYTES];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;

    ssize_t got = system_read(fd, start, sizeof start, 0);
    (void)close(fd);
    return got > 0 && memmem(start, (size_t)got, mark, strlen(mark));
}

/* Records the failure if the file is only a part of what HDF5 wrote. */
static void explain_if_member(const char *path)
{
    ARENA_SCOPE;
    uint64_t number = 0;
    const char *first = renumbered(path, 0, &number);

    if (has_mark(path, FAMILY_MARK) || (first && number > 0 && has_mark(first, FAMILY_MARK)))
        (void)fail("'%s' is one member of a family of files; h5repart -family_to_single joins "
                   "them, given their name with %%d for the number",
                   path);
    if (has_mark(path, MULTI_MARK))
        (void)fail("'%s' is one part of a file that the split or multi driver wrote; only that "
                   "driver reads it",
                   path);
}

static int check_signature(int fd, const char *path, uint64_t file_bytes)
{
    struct file_marks marks;
    if (file_marks_read(fd, path, file_bytes, &marks))
        return -1;

    if (marks.superblock_at == UNKNOWN) {
        explain_if_member(path);
        return fail("'%s' is %s", path,
                    marks.other_format ? marks.other_format : "not an HDF5 file");
    }
    if (file_bytes < marks.superblock_at + SUPERBLOCK_BYTES)
        return fail("'%s' is truncated: it ends inside its superblock", path);
    return 0;
}

static int check_is_hdf5(int fd, const char *path)
{
    struct stat status;

    if (fstat(fd, &status))
        return fail_errno("cannot read '%s'", path);
    if (S_ISDIR(status.st_mode))
        return fail("'%s' is a directory, not an HDF5 file", path);
    if (!S_ISREG(status.st_mode))
        return fail("'%s' is a pipe or device, not an HDF5 file", path);
    if (status.st_size == 0)
        return fail("'%s' is empty, not an HDF5 file", path);
    return check_signature(fd, path, (uint64_t)status.st_size);
}

/* The two usual reasons why HDF5 refuses a file. */
struct refusal {
    bool truncated;
    bool open_for_writing;
};

static herr_t find_reason(unsigned depth, const H5E_error2_t *entry, void *context)
{
    struct refusal *refusal = context;
    (void)depth;

    if (entry->min_num == H5E_TRUNCATED)
        refusal->truncated = true;
    if (entry->desc && strstr(entry->desc, "already open for write"))
        refusal->open_for_writing = true;
    return 0;
}

static struct refusal latest_refusal(void)
{
    struct refusal refusal = {0};

    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_reason, &refusal);
    return refusal;
}

/* Only a marked file is opened as a SWMR reader, since one of those overlooks a truncation. */
static hid_t open_as_it_allows(const char *path, hid_t access)
{
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (file >= 0 || error_status())
        return file;

    struct refusal refusal = latest_refusal();
    explain_if_member(path);
    if (refusal.open_for_writing && !error_status())
        file = H5Fopen(path, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access);
    if (file >= 0)
        return file;

    if (refusal.truncated)
        return fail("'%s' is truncated: it is shorter than its superblock says (an unfinished copy "
                    "or write?)",
                    path);
    if (refusal.open_for_writing)
        return fail("'%s' is locked: it is marked open for writing; if its writer has died, "
                    "h5clear -s clears the mark",
                    path);
    return h5_fail("cannot open '%s' as HDF5", path);
}

hid_t input_open(const char *path, struct io_counts *counts)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_errno("cannot open '%s'", path);

    int checked = check_is_hdf5(fd, path);
    if (close(fd))
        return fail_errno("cannot read '%s'", path);
    if (checked)
        return -1;

    H5_AUTO hid_t access = counting_access(counts);
    return access < 0 ? -1 : open_as_it_allows(path, access);
}

hid_t input_open_apart(hid_t file, struct io_counts *counts)
{
    int fd = counting_descriptor(file);
    unsigned intent;
    char name[PATH_MAX];
    if (fd < 0 || H5Fget_intent(file, &intent) < 0 || H5Fget_name(file, name, sizeof name) < 0)
        return h5_fail("cannot open it again");

    H5_AUTO hid_t access = descriptor_access(fd, counts);
    hid_t apart = access < 0 ? -1 : H5Fopen(name, intent, access);
    return apart < 0 ? h5_fail("cannot open it again") : apart;
}

bool input_is_being_written(hid_t file)
{
    unsigned intent;

    return H5Fget_intent(file, &intent) >= 0 && (intent & H5F_ACC_SWMR_READ);
}

const struct filter *input_missing_filter(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (!filter_can_run(&filters->items[i]))
            return &filters->items[i];
    return NULL;
}

int input_check_filters(hid_t dataset, const char *name)
{
    H5_AUTO hid_t creation = H5Dget_create_plist(dataset);
    int filters = creation < 0 ? -1 : H5Pget_nfilters(creation);
    if (filters < 0)
        return h5_fail("cannot read the filters of '%s'", name);

    for (unsigned i = 0; i < (unsigned)filters; i++) {
        char title[MAX_FILTER_TITLE_BYTES] = "";
        H5Z_filter_t id = H5Pget_filter2(creation, i, NULL, NULL, NULL, sizeof title, title, NULL);
        if (id < 0)
            return h5_fail("cannot read the filters of '%s'", name);

        if (!filter_available(id))
            return fail("'%s' needs filter %d (%s), which is not available; install its plugin and "
                        "set HDF5_PLUGIN_PATH, or use --model, which reads no data",
                        name, id, *title ? title : "unnamed");
    }
    return 0;
}

struct dimension_search {
    hid_t file;
    unsigned searched;
    bool found;
};

static int look_for_dimension(void *context, const char *name, uint64_t address)
{
    struct dimension_search *search = context;
    (void)address;

    search->found = H5Aexists_by_name(search->file, name, "_Netcdf4Dimid", H5P_DEFAULT) > 0;
    search->searched++;
    return search->found || search->searched == MOST_LINKS_SEARCHED;
}

static bool is_netcdf(hid_t file)
{
    if (H5Aexists(file, "_NCProperties") > 0 || H5Aexists(file, "_nc3_strict") > 0)
        return true;

    /* Writers before netCDF 4.4.1 left no mark on the root, only on the dimensions. */
    struct dimension_search search = {.file = file};
    uint64_t other_links = 0;
    if (h5_each_link(file, look_for_dimension, &search, &other_links) && error_is_hdf5s())
        error_clear();
    return search.found;
}

static bool is_in_pandas_group(hid_t file, const char *name)
{
    ARENA_SCOPE;
    const char *slash = name ? strrchr(name, '/') : NULL;
    if (!slash)
        return false;

    const char *group = text_format("%.*s/.", (int)(slash - name), name);
    return H5Aexists_by_name(file, group, "pandas_type", H5P_DEFAULT) > 0;
}

enum framework input_framework(hid_t file, const char *name)
{
    if (H5Aexists(file, "PYTABLES_FORMAT_VERSION") > 0)
        return is_in_pandas_group(file, name) ? FRAMEWORK_PANDAS : FRAMEWORK_PYTABLES;
    return is_netcdf(file) ? FRAMEWORK_NETCDF : FRAMEWORK_NONE;
}

const char *input_meant_path(hid_t file, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *renamed = text_format("%.*s_nc4_non_coord_%s", (int)(name - path), path, name);

    return H5Lexists(file, renamed, H5P_DEFAULT) > 0 ? renamed : path;
}

bool input_has_index(hid_t place, enum framework framework, const char *name)
{
    ARENA_SCOPE;
    const char *group =
        name && framework_uses_pytables(framework) ? pytables_index_group(name) : NULL;

    return group && H5Lexists(place, group, H5P_DEFAULT) > 0;
}

/* Such as "version=2,netcdf=4.9.3,hdf5=1.14.6". Before 4.6.2 it had another form, but those
 * versions need not be told apart. */
#define PROPERTIES "_NCProperties"
#define VERSION_FIELD ",netcdf="
#define MOST_PROPERTY_BYTES 256

/* netCDF writes one string of a fixed length. Anything else is another program's. */
static bool read_properties(hid_t file, char text[static MOST_PROPERTY_BYTES])
{
    if (H5Aexists(file, PROPERTIES) <= 0)
        return false;

    H5_AUTO hid_t attribute = H5Aopen(file, PROPERTIES, H5P_DEFAULT);
    if (attribute < 0)
        return false;

    H5_AUTO hid_t space = H5Aget_space(attribute);
    H5_AUTO hid_t type = H5Aget_type(attribute);
    if (space < 0 || type < 0 || H5Sget_simple_extent_npoints(space) != 1 ||
        H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0)
        return false;

    H5_AUTO hid_t in_memory = H5Tcopy(type);
    return in_memory >= 0 && H5Tset_size(in_memory, MOST_PROPERTY_BYTES - 1) >= 0 &&
           H5Aread(attribute, in_memory, text) >= 0;
}

/* Moves past a number and the dot after it. */
static unsigned take_part(char **text)
{
    uint64_t part = strtoul(*text, text, 10);

    if (**text == '.')
        ++*text;
    return (unsigned)min_u64(part, NETCDF_VERSION_BASE - 1);
}

unsigned netcdf_version_of(hid_t file)
{
    char text[MOST_PROPERTY_BYTES] = "";
    char *at = read_properties(file, text) ? strstr(text, VERSION_FIELD) : NULL;
    if (!at)
        return 0;

    at += strlen(VERSION_FIELD);
    unsigned major = take_part(&at);
    unsigned minor = take_part(&at);
    return NETCDF_VERSION(major, minor, take_part(&at));
}
