#include "by_value.h"

#include "contents/value_boxes.h"

/* Boxes are read from the leading dataset, and then written to the other or compared with it. */
struct value_visit {
    struct value_reader leading, other;
    struct copy *copy;
    struct comparison *comparison;
    bool copy_leads;
};

static int write_box(void *context, const struct box *box, const struct read_box *read)
{
    const struct value_visit *visit = context;

    if (elements_map_references(visit->copy, visit->leading.plan, read->elements, read->count))
        return -1;
    return box_write(&visit->leading, box, read, visit->other.store->id);
}

static int compare_with_other(void *context, const struct box *box, const struct read_box *leading)
{
    const struct value_visit *visit = context;
    struct read_box other = {0};
    const struct read_box *original = visit->copy_leads ? &other : leading;
    const struct read_box *copied = visit->copy_leads ? leading : &other;

    int equal = box_read(&visit->other, box, &other) ? -1 : 0;
    if (equal == 0 && !other.is_too_large)
        equal = elements_equal(visit->comparison, visit->leading.plan, original->elements,
                               copied->elements, leading->count);
    if (box_free(&visit->other, &other) || equal < 0)
        return -1;
    return equal ? 0 : differs_in("values");
}

/* Of one box, or for NULL of all that the leading one has stored. */
static int run_visit(struct value_visit *visit, const struct dataset_pair *pair,
                     const struct box *box, progress_listener listener)
{
    ARENA_SCOPE;
    const struct store *leading = visit->copy_leads ? &pair->copy.store : &pair->original.store;
    const struct store *other = visit->copy_leads ? &pair->original.store : &pair->copy.store;
    box_visitor each = visit->copy ? write_box : compare_with_other;

    int result =
        value_reader_open(&visit->leading, leading) || value_reader_open(&visit->other, other) ? -1
                                                                                               : 0;
    if (result == 0)
        result = box ? values_visit_box(&visit->leading, box, each, visit)
                     : values_visit_stored(&visit->leading, other, each, visit, listener);

    int closed = value_reader_close(&visit->leading) | value_reader_close(&visit->other);
    return closed ? -1 : result;
}

int copy_by_value(struct copy *copy, const struct dataset_pair *pair, progress_listener listener)
{
    if (run_visit(&(struct value_visit){.copy = copy}, pair, NULL, listener))
        return -1;

    /* Chunks that are only in the cache would not count toward its size. */
    if (pair->copy.dataset.storage == STORAGE_CHUNKED && H5Dflush(pair->copy.id) < 0)
        return h5_fail("cannot write its copy");
    return 0;
}

int compare_by_value(struct comparison *comparison, const struct dataset_pair *pair,
                     progress_listener listener)
{
    return run_visit(&(struct value_visit){.comparison = comparison}, pair, NULL, listener);
}

int compare_where_copy_is_stored(struct comparison *comparison, const struct dataset_pair *pair)
{
    return run_visit(&(struct value_visit){.comparison = comparison, .copy_leads = true}, pair,
                     NULL, NULL);
}

int compare_box(const struct dataset_pair *pair, const struct box *box)
{
    return run_visit(&(struct value_visit){0}, pair, box, NULL);
}
