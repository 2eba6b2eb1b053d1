/* The bytes of a file that its linked objects do not account for. */
#include "overhead/audit/internal.h"

#include <math.h>

#define MIN_GLOBAL_HEAP_BYTES 4096 /* HDF5 makes none smaller */

/* To follow references, or to read every variable-length value, takes longer than all the rest. So
 * that is done only where this share of the file, or this much of it, would otherwise seem free. */
#define NOTABLE_FREE_SHARE 0.05
#define NOTABLE_FREE_BYTES (16 * MIB)

static uint64_t claimed_bytes_of(const struct file_footprint *totals)
{
    return totals->user_block_bytes + totals->data_bytes + totals->index_bytes +
           totals->metadata_bytes + totals->padding_bytes;
}

/* Sets how many bytes nothing accounts for, and keeps the heap within those. */
static int settle_remainder(struct audited_file *file)
{
    struct file_footprint *totals = &file->footprint;
    uint64_t claimed_bytes = claimed_bytes_of(totals);
    if (claimed_bytes > totals->file_bytes)
        return fail("'%s' is damaged or still being written: "
                    "its objects claim %s bytes, but it has %s",
                    file->path, label_count((double)claimed_bytes).text,
                    label_count((double)totals->file_bytes).text);

    totals->remainder_bytes = totals->file_bytes - claimed_bytes + totals->padding_bytes;
    totals->heap.bytes = min_u64(totals->heap.bytes, totals->file_bytes - claimed_bytes);
    return 0;
}

static bool is_notable(const struct file_footprint *totals, uint64_t free_bytes)
{
    return (double)free_bytes >=
           fmin(NOTABLE_FREE_BYTES, NOTABLE_FREE_SHARE * (double)totals->file_bytes);
}

/* Adds the objects that only references lead to, as h5rewrite would copy them. */
static int audit_unlinked(struct audit *audit, const struct inventory *inventory)
{
    struct file_footprint *totals = &audit->file->footprint;
    uint64_t linked_bytes = totals->data_bytes;

    audit->is_unlinked = true;
    for (size_t i = inventory->linked_count; i < inventory->count; i++) {
        H5_AUTO hid_t id = inventory_open(inventory, i);
        if (audit->walk.visit(&audit->walk, inventory->objects[i].path, id))
            return -1;
    }

    /* Deleted objects that pass for unlinked ones may overlap each other. */
    uint64_t *parts[] = {&totals->data_bytes, &totals->index_bytes, &totals->metadata_bytes};
    for (size_t i = 0; i < COUNT_OF(parts) && claimed_bytes_of(totals) > totals->file_bytes; i++)
        *parts[i] -= min_u64(*parts[i], claimed_bytes_of(totals) - totals->file_bytes);

    audit->file->unlinked_bytes = totals->data_bytes - min_u64(totals->data_bytes, linked_bytes);
    return settle_remainder(audit->file);
}

/* For what seems free, and may be unlinked objects or values that a sample has missed. */
static int look_closer(struct audit *audit, hid_t file_id)
{
    struct file_footprint *totals = &audit->file->footprint;
    struct inventory inventory;

    audit->misses_references = inventory_take(&inventory, file_id, NULL) ||
                               inventory_follow_references(&inventory, NULL, false) ||
                               inventory.lacks_plugin;
    if (error_is_hdf5s())
        error_clear();

    if (!audit->misses_references && audit_unlinked(audit, &inventory) == 0) {
        bool is_short = totals->heap.is_sampled || inventory.count > inventory.linked_count;
        if (is_short && is_notable(totals, file_footprint_lost_bytes(totals)))
            (void)whole_heap_measure(&inventory, &totals->heap);
    }

    inventory_free(&inventory);
    return error_status() ? -1 : settle_remainder(audit->file);
}

int remainder_find(struct audit *audit, hid_t file_id)
{
    struct file_footprint *totals = &audit->file->footprint;
    if (settle_remainder(audit->file))
        return -1;

    /* Opening every attribute is slow, so it is done only where the answer matters. */
    uint64_t unclaimed_bytes = totals->remainder_bytes - totals->padding_bytes;
    if (unclaimed_bytes >= MIN_GLOBAL_HEAP_BYTES &&
        (attribute_owners_measure(&audit->attribute_owners, file_id, &totals->heap) ||
         settle_remainder(audit->file)))
        return -1;

    uint64_t unexplained_bytes =
        unclaimed_bytes - min_u64(unclaimed_bytes, totals->heap.bytes + totals->heap.doubt_bytes);
    bool may_hide_more = audit->has_references || is_notable(totals, unexplained_bytes);
    if (may_hide_more && audit->file->unreadable_objects == 0 && look_closer(audit, file_id))
        return -1;

    if (audit->page_bytes) {
        totals->remainder = REMAINDER_PAGED;
        totals->most_page_padding_bytes += page_padding_of_metadata(
            audit->page_bytes, totals->index_bytes + totals->metadata_bytes + totals->heap.bytes);
    }
    if (totals->heap.bytes > 0 || totals->heap.is_unknown)
        totals->remainder = REMAINDER_VARIABLE_LENGTH;
    if (audit->file->unreadable_objects || audit->misses_references)
        totals->remainder = REMAINDER_UNREADABLE;
    return 0;
}
