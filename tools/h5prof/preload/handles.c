#include "handles.h"

#include <stdlib.h>

#define HANDLE_BUCKETS 4096
#define DATASET_BUCKETS 65536

static struct handle {
    hid_t id;
    struct dataset *dataset;
    struct handle *next;
} * handles[HANDLE_BUCKETS];

static size_t handle_count;
/* A dataset is remembered after it is closed, to count its opens. */
static struct dataset *datasets[DATASET_BUCKETS];

static struct handle **link_to(const struct library *library, hid_t id)
{
    struct handle **link = &handles[(uint64_t)id % HANDLE_BUCKETS];
    while (*link && ((*link)->id != id || (*link)->dataset->library != library))
        link = &(*link)->next;
    return link;
}

struct dataset *handle_find(const struct library *library, hid_t id)
{
    const struct handle *handle = *link_to(library, id);
    return handle ? handle->dataset : NULL;
}

struct dataset *handle_add(struct library *library, hid_t id, uint64_t key, bool replacing)
{
    struct dataset **first = &datasets[key % DATASET_BUCKETS], *dataset = replacing ? NULL : *first;
    while (dataset && (dataset->key != key || dataset->library != library))
        dataset = dataset->next_alike;
    if (!dataset && (dataset = malloc(sizeof *dataset))) {
        *dataset = (struct dataset){library, key, .next_alike = *first, .number = -1};
        *first = dataset;
    }
    struct handle *handle = dataset ? malloc(sizeof *handle) : NULL;
    if (!handle)
        return NULL;
    *handle = (struct handle){id, dataset, handles[(uint64_t)id % HANDLE_BUCKETS]};
    handles[(uint64_t)id % HANDLE_BUCKETS] = handle;
    handle_count++;
    dataset->handles++;
    return dataset;
}

struct dataset *handle_remove(const struct library *library, hid_t id)
{
    struct handle **link = link_to(library, id), *handle = *link;
    if (!handle)
        return NULL;
    struct dataset *dataset = handle->dataset;
    *link = handle->next;
    free(handle);
    handle_count--;
    dataset->handles--;
    return dataset;
}

size_t handles_list(const struct library *library, hid_t **ids)
{
    size_t count = 0;
    *ids = handle_count ? malloc(handle_count * sizeof **ids) : NULL;
    for (size_t i = 0; *ids && i < HANDLE_BUCKETS; i++)
        for (const struct handle *handle = handles[i]; handle; handle = handle->next)
            if (handle->dataset->library == library)
                (*ids)[count++] = handle->id;
    return count;
}
