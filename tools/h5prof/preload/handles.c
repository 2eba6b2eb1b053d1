#include "handles.h"

#include <stdlib.h>

#define HANDLE_BUCKETS 4096
#define DATASET_BUCKETS 65536

struct handle {
    hid_t id;
    struct open_dataset *dataset;
    struct handle *next;
};

static struct handle *handles[HANDLE_BUCKETS];
static size_t handle_count;
static struct open_dataset *datasets[DATASET_BUCKETS];

static struct handle **bucket_of(hid_t id)
{
    return &handles[(uint64_t)id % HANDLE_BUCKETS];
}

/* The pointer to the id's handle, or the NULL at the end of its bucket. */
static struct handle **link_to(const struct hdf5_library *library, hid_t id)
{
    struct handle **link = bucket_of(id);

    for (; *link; link = &(*link)->next)
        if ((*link)->id == id && (*link)->dataset->library == library)
            break;
    return link;
}

struct open_dataset *handles_find(const struct hdf5_library *library, hid_t id)
{
    const struct handle *handle = *link_to(library, id);

    return handle ? handle->dataset : NULL;
}

/* The newest with that key. */
static struct open_dataset *find_dataset(const struct hdf5_library *library, uint64_t key)
{
    struct open_dataset *dataset = datasets[key % DATASET_BUCKETS];

    for (; dataset; dataset = dataset->next_in_bucket)
        if (dataset->key == key && dataset->library == library)
            break;
    return dataset;
}

static struct open_dataset *new_dataset(struct hdf5_library *library, uint64_t key, bool created)
{
    struct open_dataset *dataset = calloc(1, sizeof *dataset);
    if (!dataset)
        return NULL;

    dataset->library = library;
    dataset->key = key;
    dataset->created = created;

    dataset->next_in_bucket = datasets[key % DATASET_BUCKETS];
    datasets[key % DATASET_BUCKETS] = dataset;
    return dataset;
}

struct open_dataset *handles_add(struct hdf5_library *library, hid_t id, uint64_t key, bool created)
{
    struct open_dataset *dataset = created ? NULL : find_dataset(library, key);
    if (!dataset)
        dataset = new_dataset(library, key, created);
    if (!dataset)
        return NULL;

    struct handle *handle = malloc(sizeof *handle);
    if (!handle)
        return NULL;

    *handle = (struct handle){.id = id, .dataset = dataset, .next = *bucket_of(id)};
    *bucket_of(id) = handle;
    handle_count++;
    dataset->id_count++;
    return dataset;
}

struct open_dataset *handles_remove(const struct hdf5_library *library, hid_t id)
{
    struct handle **link = link_to(library, id);
    struct handle *handle = *link;
    if (!handle)
        return NULL;

    struct open_dataset *dataset = handle->dataset;
    *link = handle->next;
    free(handle);

    handle_count--;
    dataset->id_count--;
    return dataset;
}

hid_t *handles_list(const struct hdf5_library *library, size_t *count)
{
    *count = 0;
    hid_t *ids = handle_count ? malloc(handle_count * sizeof *ids) : NULL;
    if (!ids)
        return NULL;

    for (size_t i = 0; i < HANDLE_BUCKETS; i++)
        for (const struct handle *handle = handles[i]; handle; handle = handle->next)
            if (handle->dataset->library == library)
                ids[(*count)++] = handle->id;
    return ids;
}
