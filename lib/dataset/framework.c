#include "dataset/framework.h"

#include "base/list.h"
#include "base/text.h"
#include "dataset/dataset.h"

#include <fnmatch.h>
#include <string.h>

/* netCDF's, from 4.7.4 to 4.9.2. Where no chunk fits the smaller, it gives the larger. */
#define NETCDF_SMALLER_CACHE_BYTES (16 * MIB)
#define NETCDF_CACHE_BYTES (64 * MIB)
#define NETCDF_EARLIER_SLOTS 4133

/* From this version on, every variable gets the larger, with fewer slots. */
#define NETCDF_WITH_ONE_CACHE NETCDF_VERSION(4, 9, 3)
#define NETCDF_SLOTS 1000

#define FOR_OTHER_READERS                                                                          \
    "For a reader that uses h5py or h5netcdf, give chunk --cache 1MiB --slots 521."

/* PyTables', up to 3.7 and from 3.8 on. */
#define PYTABLES_CACHE_BYTES (2 * MIB)
#define PYTABLES_LARGER_CACHE_BYTES (16 * MIB)

/* The index of the table /GROUP/TABLE lies under /GROUP/_i_TABLE, and is sorted in a scratch file.
 */
#define INDEX_GROUP_PREFIX "/_i_"
#define INDEX_SCRATCH_PREFIX "pytables-"

static const char *const index_array_names[] = {
    "sorted", "indices", "sortedLR", "indicesLR", "ranges", "mranges",
    "bounds", "abounds", "zbounds",  "mbounds",   NULL,
};

struct cache netcdf_largest_cache(void)
{
    return (struct cache){
        .bytes = NETCDF_CACHE_BYTES, .slots = NETCDF_EARLIER_SLOTS, .w0 = USUAL_W0};
}

static struct default_cache netcdf_default(void)
{
    const struct cache cache = {.bytes = NETCDF_CACHE_BYTES, .slots = NETCDF_SLOTS, .w0 = USUAL_W0};

    return (struct default_cache){
        .usual = cache,
        .most = cache,
        .owner = "netCDF's",
        .note = "A file from netCDF 4.9.3 or later is judged by netCDF's own cache in those "
                "versions: 64 MiB and 1,000 slots for each variable. " FOR_OTHER_READERS,
    };
}

/* Files outlive libraries: one from before 4.7.4, which gave 4 MiB, is read by later ones now. */
static struct default_cache earlier_netcdf_default(const struct layout *layout)
{
    struct default_cache cache = {
        .usual = netcdf_largest_cache(),
        .most = netcdf_largest_cache(),
        .owner = "netCDF's",
        .note = "This netCDF file is judged by netCDF's own cache in versions 4.7.4 to 4.9.2: 16 "
                "MiB and 4,133 slots for each variable, or 64 MiB for larger chunks. Later ones "
                "give 64 MiB and 1,000 slots, so no advice goes below 64 MiB. " FOR_OTHER_READERS,
    };

    if (layout_chunk_bytes(layout) <= NETCDF_SMALLER_CACHE_BYTES)
        cache.usual.bytes = NETCDF_SMALLER_CACHE_BYTES;
    return cache;
}

static struct default_cache pytables_default(void)
{
    return (struct default_cache){
        .usual = {.bytes = PYTABLES_CACHE_BYTES, .slots = USUAL_SLOTS, .w0 = 0},
        .most = {.bytes = PYTABLES_LARGER_CACHE_BYTES, .slots = USUAL_SLOTS, .w0 = 0},
        .owner = "PyTables'",
        .note = "A PyTables or pandas file is judged by PyTables' own cache: 2 MiB and w0 0 in "
                "version 3.7. No advice goes below the 16 MiB of later ones. For a reader that "
                "uses h5py, give chunk --cache 1MiB --w0 0.75.",
    };
}

struct default_cache framework_default_cache(const struct dataset *dataset,
                                             const struct cache *hdf5s)
{
    if (dataset->framework == FRAMEWORK_NETCDF)
        return dataset->netcdf_version >= NETCDF_WITH_ONE_CACHE
                   ? netcdf_default()
                   : earlier_netcdf_default(&dataset->layout);
    if (framework_uses_pytables(dataset->framework))
        return pytables_default();
    return (struct default_cache){.usual = *hdf5s, .most = *hdf5s, .owner = "this HDF5's"};
}

/* Where the index's group starts in the name of one of its arrays; NULL for any other dataset. */
static const char *find_index_group(const char *name)
{
    const char *group = name ? strstr(name, INDEX_GROUP_PREFIX) : NULL;
    if (!group)
        return NULL;

    return find_name(strrchr(group, '/') + 1, index_array_names) >= 0 ? group : NULL;
}

bool is_pytables_index(const char *file, const char *name)
{
    return find_index_group(name) || (file && strstr(file, INDEX_SCRATCH_PREFIX) &&
                                      fnmatch("*" INDEX_SCRATCH_PREFIX "*.tmp", file, 0) == 0);
}

const char *pytables_index_group(const char *table_name)
{
    const char *slash = strrchr(table_name, '/');
    if (!slash)
        return NULL;
    return text_format("%.*s" INDEX_GROUP_PREFIX "%s", (int)(slash - table_name), table_name,
                       slash + 1);
}

const char *pytables_indexed_table(const char *name)
{
    const char *group = find_index_group(name);
    if (!group)
        return NULL;

    const char *table = group + strlen(INDEX_GROUP_PREFIX);
    return text_format("%.*s/%.*s", (int)(group - name), name, (int)strcspn(table, "/"), table);
}
