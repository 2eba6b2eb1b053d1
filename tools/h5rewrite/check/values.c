/* Comparing the values of two datasets. */
#include "h5rewrite/check/internal.h"

#include "contents/value_boxes.h"
#include "dataset/input.h"
#include "rewrite/rechunk.h"

#include <sys/stat.h>

static int compare_with_other(void *context, const struct box *box, const struct read_box *leading)
{
    const struct value_visit *visit = context;
    struct read_box other = {0};
    const struct read_box *original = visit->copy_leads ? &other : leading;
    const struct read_box *copied = visit->copy_leads ? leading : &other;

    int equal = box_read(&visit->other, box, &other) ? -1 : 0;
    if (equal == 0 && !other.is_too_large)
        equal = elements_equal(visit->context, visit->leading.plan, original->elements,
                               copied->elements, leading->count);
    if (box_free(&visit->other, &other) || equal < 0)
        return -1;
    return equal ? 0 : differs_in("values");
}

int compare_by_value(struct comparison *comparison, const struct dataset_pair *pair,
                     progress_listener listener)
{
    struct value_visit visit = {.each = compare_with_other, .context = comparison};

    return dataset_pair_visit_values(&visit, pair, NULL, listener);
}

static int compare_where_copy_is_stored(struct comparison *comparison,
                                        const struct dataset_pair *pair)
{
    struct value_visit visit = {
        .each = compare_with_other, .context = comparison, .copy_leads = true};

    return dataset_pair_visit_values(&visit, pair, NULL, NULL);
}

int compare_box(const struct dataset_pair *pair, const struct box *box)
{
    return dataset_pair_visit_values(&(struct value_visit){.each = compare_with_other}, pair, box,
                                     NULL);
}

/* The pairs that were found equal, so that none is read twice while its files stay as they are. */
static struct map proven;

static int hash_in_file(const struct compared_file *file, uint64_t address, uint64_t *hash)
{
    struct stat status;
    if (fstat(counting_descriptor(file->id), &status))
        return fail_errno("cannot read '%s'", file->place);

    const uint64_t parts[] = {address,
                              status.st_dev,
                              status.st_ino,
                              (uint64_t)status.st_size,
                              (uint64_t)status.st_ctim.tv_sec,
                              (uint64_t)status.st_ctim.tv_nsec};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *hash = mix64(*hash) + parts[i];
    return 0;
}

static bool has_holes(const struct store *store)
{
    return store->chunks.count < (grid_rank(&store->grid) > 0 ? grid_chunks(&store->grid) : 1);
}

static bool are_stored_alike(const struct dataset_pair *pair)
{
    const struct store *a = &pair->original.store;
    const struct store *b = &pair->copy.store;

    return a->dataset->storage == STORAGE_CHUNKED && !a->has_short_chunks && !b->has_short_chunks &&
           shape_equal(&a->dataset->layout.chunk, &b->dataset->layout.chunk) &&
           a->dataset->layout.raw_edges == b->dataset->layout.raw_edges &&
           filters_equal(&a->dataset->filters, &b->dataset->filters) &&
           a->chunks.count == b->chunks.count;
}

static int compare_sums(const struct dataset_pair *pair, const struct resources *resources)
{
    const struct store *original = &pair->original.store;
    const struct layout *layout = &original->grid.layout;

    struct value_summer summer;
    struct summing of_original = {original, resources, .summer = &summer};
    struct summing of_copy = {&pair->copy.store, resources, .summer = &summer};
    if (value_summer_make(&summer, &layout->shape, layout->element_bytes, original->fill,
                          arena_current()) ||
        store_sum_values(&of_original) || store_sum_values(&of_copy))
        return -1;
    return of_original.sum == of_copy.sum ? 0 : differs_in("values");
}

static int check_decodable(const struct dataset_pair *pair)
{
    if (refuse_missing_plugin(&pair->original.dataset.filters, "comparing them"))
        return -1;
    return refuse_missing_plugin(&pair->copy.dataset.filters, "comparing them");
}

/* The same bytes need no decoding, but other bytes may still be the same values. */
static int compare_plain(const struct comparison *comparison, struct object_pair objects,
                         const struct dataset_pair *pair)
{
    uint64_t key = 0;
    if (hash_in_file(&comparison->original, objects.original, &key) ||
        hash_in_file(&comparison->copy, objects.copy, &key))
        return -1;
    if (set_has(&proven, key))
        return 0;

    bool is_equal = are_stored_alike(pair) && compare_as_stored(pair, NULL) == 0;
    if (error_is_hdf5s())
        error_clear();
    if (error_status())
        return -1;

    const struct resources *resources = &comparison->leads->survey->options->resources;
    if (!is_equal && (check_decodable(pair) || compare_sums(pair, resources)))
        return -1;
    return set_add(&proven, key) < 0 ? -1 : 0;
}

static int compare_stores(struct comparison *comparison, struct object_pair objects,
                          struct dataset_pair *pair)
{
    if (dataset_pair_open_stores(pair, true))
        return -1;
    if ((has_holes(&pair->original.store) || has_holes(&pair->copy.store)) &&
        check_fill(comparison, pair))
        return -1;

    const struct dataset *dataset = &pair->original.dataset;
    if (!datatype_holds_addresses(&dataset->type) && dataset->layout.shape.rank > 0)
        return compare_plain(comparison, objects, pair);

    if (check_decodable(pair) || compare_by_value(comparison, pair, NULL))
        return -1;
    return has_holes(&pair->original.store) ? compare_where_copy_is_stored(comparison, pair) : 0;
}

static int compare_open(struct comparison *comparison, struct object_pair objects,
                        struct dataset_pair *pair)
{
    enum storage storage = pair->original.dataset.storage;
    enum storage copy_storage = pair->copy.dataset.storage;
    if (check_type_and_shape(comparison, pair))
        return -1;

    if (storage == STORAGE_VIRTUAL || copy_storage == STORAGE_VIRTUAL ||
        (storage == STORAGE_EXTERNAL && copy_storage == storage)) {
        if (storage != copy_storage)
            return differs_in("layout");
        return check_fill(comparison, pair) ? -1 : check_sources(comparison, pair);
    }

    /* In one file, only references lead on. */
    H5_AUTO hid_t type = H5Dget_type(pair->original.id);
    bool is_one = comparison->original.id == comparison->copy.id;
    if (dataset_elements(&pair->original.dataset) == 0 ||
        (is_one && H5Tdetect_class(type, H5T_REFERENCE) == 0))
        return 0;
    return compare_stores(comparison, objects, pair);
}

int other_values_compare(struct comparison *comparison, struct object_pair objects)
{
    struct dataset_pair pair;
    int result = dataset_pair_open(&pair, comparison->original.id, comparison->copy.id, objects, 0);

    if (result == 0)
        result = compare_open(comparison, objects, &pair);
    return dataset_pair_close(&pair, result);
}
