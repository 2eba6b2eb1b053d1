/* The struct comes first, as it is. What each of its pointers points to follows, unless it is
 * NULL; texts come after their size. */
#include "dataset/packed.h"

#include <string.h>

struct packer {
    char *bytes; /* NULL while only counting */
    size_t size;
};

struct unpacker {
    const char *at;
    size_t left;
    struct arena *arena;
    bool failed;
};

static void put(struct packer *packer, const void *part, size_t size)
{
    if (packer->bytes && size)
        memcpy(packer->bytes + packer->size, part, size);
    packer->size += size;
}

static void put_text(struct packer *packer, const char *text)
{
    if (!text)
        return;

    size_t length = strlen(text);
    put(packer, &length, sizeof length);
    put(packer, text, length);
}

size_t dataset_pack(const struct dataset *dataset, void *bytes)
{
    const struct filters *filters = &dataset->filters;
    struct packer packer = {.bytes = bytes};

    put(&packer, dataset, sizeof *dataset);
    put_text(&packer, dataset->file);
    put_text(&packer, dataset->path);
    put_text(&packer, dataset->name);

    put(&packer, filters->items, filters->count * sizeof *filters->items);
    for (size_t i = 0; i < filters->count; i++) {
        const struct filter *filter = &filters->items[i];
        put(&packer, filter->parameters, filter->parameter_count * sizeof *filter->parameters);
    }

    if (dataset->fill.value)
        put(&packer, dataset->fill.value, dataset->type.bytes);
    return packer.size;
}

static bool take_into(struct unpacker *unpacker, void *part, size_t size)
{
    if (size > unpacker->left)
        unpacker->failed = true;
    if (unpacker->failed)
        return false;

    memcpy(part, unpacker->at, size);
    unpacker->at += size;
    unpacker->left -= size;
    return true;
}

/* A copy of the next items with a zero byte after them, which ends a text; NULL for none. */
static void *take(struct unpacker *unpacker, size_t count, size_t item_size)
{
    size_t size = capped_product(count, item_size);
    void *copy = size <= unpacker->left ? arena_new(unpacker->arena, size + 1, 1) : NULL;

    if (!copy)
        unpacker->failed = true;
    return copy && take_into(unpacker, copy, size) ? copy : NULL;
}

static void take_text(struct unpacker *unpacker, const char **text)
{
    size_t length;

    if (*text)
        *text = take_into(unpacker, &length, sizeof length) ? take(unpacker, length, 1) : NULL;
}

static void take_filters(struct unpacker *unpacker, struct filters *filters)
{
    struct filter *items = filters->count ? take(unpacker, filters->count, sizeof *items) : NULL;

    filters->items = items;
    for (size_t i = 0; items && i < filters->count; i++)
        items[i].parameters = take(unpacker, items[i].parameter_count, sizeof(unsigned));
}

int dataset_unpack(const void *bytes, size_t size, struct arena *arena, struct dataset *dataset)
{
    struct unpacker unpacker = {.at = bytes, .left = size, .arena = arena};

    if (take_into(&unpacker, dataset, sizeof *dataset)) {
        take_text(&unpacker, &dataset->file);
        take_text(&unpacker, &dataset->path);
        take_text(&unpacker, &dataset->name);
        take_filters(&unpacker, &dataset->filters);
        if (dataset->fill.value)
            dataset->fill.value = take(&unpacker, dataset->type.bytes, 1);
    }
    return unpacker.failed ? fail("a dataset's description is cut short") : 0;
}
