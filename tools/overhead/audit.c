#include "audit.h"

#include "app/progress.h"
#include "base/memory.h"
#include "dataset/input.h"
#include "dataset/linked.h"

#include <math.h>
#include <sys/stat.h>

#define LEAST_HEAP_BYTES 4096 /* HDF5 makes no global heap smaller */

struct audit {
    struct walk walk;
    json_t *report;
    struct findings *findings;
    struct dataset description;
    struct cache usual;
    uint64_t datasets, unreadable, data_bytes, index_bytes, metadata_bytes;
    bool variable_length;
    uint64_t *attributed; /* the addresses of objects that have attributes */
    size_t attributed_count, attributed_capacity;
};

static void add_row(const struct audit *audit, const struct dataset *description,
                    const struct footprint *audited)
{
    const struct layout *layout = &description->layout;
    uint64_t stored = audited->stored_bytes, padding = audited->padding_bytes;
    bool chunked = description->storage == STORAGE_CHUNKED, known = padding != UINT64_MAX;
    json_t *row = report_add_row(audit->report, description->name);
    put_text(row, KEY_file, audit->description.file);
    put_text(row, KEY_layout, storage_names[description->storage]);
    put_text(row, KEY_type, datatype_name(&description->type).text);
    put_shape(row, KEY_shape, &layout->shape);
    put_shape(row, KEY_chunk, &layout->chunk);
    put_text(row, KEY_filter, filters_text(&description->filters));
    put_text(row, KEY_index, chunked ? chunk_index_names[description->index] : NULL);
    put_count(row, KEY_chunks, chunked ? audited->chunks : UINT64_MAX);
    put_count(row, KEY_possible_chunks, chunked ? layout_chunks(layout) : UINT64_MAX);
    put_count(row, KEY_logical_bytes,
              capped_product(dataset_elements(description), layout->element_bytes));
    put_count(row, KEY_stored_bytes, stored);
    put_count(row, KEY_index_bytes, audited->index_bytes);
    put_count(row, KEY_padding_bytes, padding);
    /* Of the elements that are stored, so that holes do not pass for compression. */
    put_real(
        row, KEY_compression_ratio,
        !stored || description->type.variable_length ? NAN
        : !layout->filtered                          ? 1
        : known ? ((double)audited->chunks * (double)layout_chunk_bytes(layout) - (double)padding) /
                      (double)stored
                : NAN);
    put_count(row, KEY_overhead_bytes,
              audited->index_bytes + (known && !layout->filtered ? padding : 0));
}

static int add_dataset(struct audit *audit, const char *path, hid_t dataset,
                       const struct object_size *size)
{
    struct dataset found = audit->description;
    const struct dataset *description = &found;
    struct footprint audited;
    found.name = path;
    if (inspect_dataset(&linked_hdf5, dataset, INSPECT_INDEX, arena_current(), &found) ||
        footprint_measure(dataset, description, &audited) ||
        footprint_count_padding(dataset, description, &audited))
        return -1;
    audited.index_bytes = size->index_bytes;
    audit->datasets++;
    audit->index_bytes += size->index_bytes;
    audit->data_bytes += description->storage == STORAGE_EXTERNAL ? 0 : audited.stored_bytes;
    audit->metadata_bytes -= description->storage == STORAGE_COMPACT
                                 ? audited.stored_bytes
                                 : 0; /* it lies in the header */
    /* A virtual dataset keeps its mapping in the heap too. */
    audit->variable_length |=
        description->type.variable_length || description->storage == STORAGE_VIRTUAL;
    add_row(audit, description, &audited);
    return findings_judge(audit->findings, &(struct evidence){.dataset = description,
                                                              .footprint = &audited,
                                                              .default_cache = audit->usual});
}

static int add_object_bytes(struct audit *audit, const char *path, hid_t object)
{
    struct object_size size;
    bool is_dataset = H5Iget_type(object) == H5I_DATASET;
    if (h5_object_size(object, &size) || (is_dataset && add_dataset(audit, path, object, &size)))
        return -1;
    audit->metadata_bytes += size.header_bytes + size.heap_bytes + size.attribute_bytes +
                             (is_dataset ? 0 : size.index_bytes);
    if (!size.attributes)
        return 0;
    if (memory_reserve(&audit->attributed, &audit->attributed_capacity, audit->attributed_count + 1,
                       sizeof *audit->attributed))
        return -1;
    audit->attributed[audit->attributed_count++] = size.address;
    return 0;
}

static int visit(struct walk *walk, const char *path, hid_t object)
{
    struct audit *audit = (struct audit *)walk;
    progress_show((double)walk->visited / (double)walk->found);
    if (object >= 0 && !add_object_bytes(audit, path, object))
        return 0;
    if (!error_is_hdf5s())
        return -1;
    json_t *row = report_add_row(audit->report, path);
    put_text(row, KEY_file, audit->description.file);
    put_text(row, KEY_error, error_message());
    report_warn(audit->report, text_format("'%s' in '%s' is unreadable, and left out: %s", path,
                                           audit->description.file, error_message()));
    audit->unreadable++;
    error_clear();
    return 0;
}

static herr_t stop_at_variable(hid_t object, const char *name, const H5A_info_t *info,
                               void *context)
{
    (void)info, (void)context;
    H5_AUTO hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    H5_AUTO hid_t type = attribute < 0 ? -1 : H5Aget_type(attribute);
    struct datatype found;
    if (type < 0)
        return h5_fail("cannot open an attribute");
    return inspect_type(&linked_hdf5, type, &found, &(uint64_t){0}) ? -1 : found.variable_length;
}

/* Opening every attribute is slow, so it is done only where the answer matters. One that cannot be
 * read might be of variable length. */
static int check_attributes(struct audit *audit, hid_t file)
{
    for (size_t i = 0; !audit->variable_length && i < audit->attributed_count; i++) {
        H5_AUTO hid_t object = h5_open_address(file, audit->attributed[i]);
        audit->variable_length = object < 0 || H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE,
                                                           NULL, stop_at_variable, NULL) != 0;
    }
    if (error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : 0;
}

static int add_totals(struct audit *audit, hid_t file, uint64_t file_bytes)
{
    H5F_info2_t info;
    hsize_t user_block;
    H5_AUTO hid_t creation = H5Fget_create_plist(file);
    if (creation < 0 || H5Pget_userblock(creation, &user_block) < 0 ||
        H5Fget_info2(file, &info) < 0)
        return h5_fail("cannot read the superblock of '%s'", audit->description.file);
    audit->metadata_bytes += info.super.super_size + info.super.super_ext_size +
                             info.free.meta_size + info.sohm.hdr_size +
                             info.sohm.msgs_info.index_size + info.sohm.msgs_info.heap_size;
    uint64_t known = user_block + audit->data_bytes + audit->index_bytes + audit->metadata_bytes;
    if (known > file_bytes)
        return fail(
            "'%s' is damaged or still being written: its objects claim %s bytes, but it has %s",
            audit->description.file, label_count((double)known).text,
            label_count((double)file_bytes).text);
    if (file_bytes - known >= LEAST_HEAP_BYTES && check_attributes(audit, file))
        return -1;
    json_t *totals = add_object(put_array(audit->report, KEY_files));
    put_text(totals, KEY_file, audit->description.file);
    put_count(totals, KEY_datasets, audit->datasets);
    put_count(totals, KEY_unreadable_objects, audit->unreadable);
    put_count(totals, KEY_unfollowed_links, audit->walk.other_links);
    put_count(totals, KEY_file_bytes, file_bytes);
    put_count(totals, KEY_data_bytes, audit->data_bytes);
    put_count(totals, KEY_index_bytes, audit->index_bytes);
    put_count(totals, KEY_metadata_bytes, audit->metadata_bytes);
    put_count(totals, KEY_user_block_bytes, user_block);
    put_count(totals, KEY_remainder_bytes, file_bytes - known);
    put_text(totals, KEY_remainder,
             audit->unreadable        ? "unreadable objects and the rest"
             : audit->variable_length ? "variable-length data and the rest"
                                      : "free or lost space");
    struct file_footprint whole = {.file_bytes = file_bytes,
                                   .remainder_bytes = file_bytes - known,
                                   .remainder = audit->unreadable        ? REMAINDER_UNREADABLE
                                                : audit->variable_length ? REMAINDER_VARIABLE_LENGTH
                                                                         : REMAINDER_FREE};
    return findings_judge(audit->findings, &(struct evidence){.dataset = &audit->description,
                                                              .file_footprint = &whole});
}

int audit_file(const char *path, struct findings *findings, json_t *report)
{
    struct audit audit = {{.visit = visit}, report, findings, .description.file = path};
    struct stat status;
    H5_AUTO hid_t file = input_open(path, NULL);
    if (file < 0 || h5_default_cache(&audit.usual))
        return -1;
    if (stat(path, &status))
        return fail_errno("cannot size '%s'", path);
    audit.description.netcdf = input_is_netcdf(file);
    int result = input_walk(file, &audit.walk) || add_totals(&audit, file, (uint64_t)status.st_size)
                     ? -1
                     : 0;
    free(audit.attributed);
    return result;
}
