#include "overhead/audit/internal.h"

#include "app/progress.h"
#include "base/memory.h"
#include "dataset/input.h"
#include "dataset/inspect.h"
#include "hdf5/objects.h"
#include "hdf5/walk.h"

#include <math.h>
#include <sys/stat.h>

/* Of the elements that are stored, so that holes do not pass for compression. */
static double compression_ratio(const struct dataset *dataset, const struct footprint *footprint)
{
    if (!footprint->stored_bytes || dataset->type.variable_length)
        return NAN;
    if (!dataset->layout.filtered)
        return 1;
    if (footprint->padding_bytes == UNKNOWN)
        return NAN;

    double chunks_bytes = (double)footprint->chunks * (double)layout_chunk_bytes(&dataset->layout);
    return (chunks_bytes - (double)footprint->padding_bytes) / (double)footprint->stored_bytes;
}

/* Filters squeeze padding to next to nothing. */
static uint64_t stored_padding_bytes(const struct dataset *dataset,
                                     const struct footprint *footprint)
{
    if (dataset->layout.filtered || footprint->padding_bytes == UNKNOWN)
        return 0;
    return min_u64(footprint->padding_bytes, footprint->stored_bytes);
}

static void add_to_totals(struct file_footprint *totals, const struct dataset *dataset,
                          const struct footprint *footprint)
{
    totals->index_bytes += footprint->index_bytes;
    totals->padding_bytes += stored_padding_bytes(dataset, footprint);
    if (dataset->storage != STORAGE_EXTERNAL)
        totals->data_bytes += footprint->stored_bytes - stored_padding_bytes(dataset, footprint);
    heap_footprint_add(&totals->heap, &footprint->heap, 1);

    /* Compact data lies in the object's header, all of which is counted as metadata. */
    if (dataset->storage == STORAGE_COMPACT)
        totals->metadata_bytes -= footprint->stored_bytes;
}

static int judge_dataset(struct audit *audit, const struct dataset *dataset,
                         const struct footprint *footprint)
{
    struct findings *findings = audit->findings;
    size_t first = findings->count;
    struct stored stored = {
        .dataset = dataset, .footprint = footprint, .default_cache = audit->default_cache};
    if (audit_stored(findings, &stored))
        return -1;

    bool has_own_saving = false;
    for (size_t i = first; i < findings->count; i++)
        has_own_saving |= findings->items[i].saving_bytes != UNKNOWN;
    return small_dataset_sums_add(&audit->small, dataset, footprint, has_own_saving);
}

static int audit_dataset(struct audit *audit, hid_t id, const struct object_size *size,
                         struct audited_group *own)
{
    const char *name = own->name;
    uint64_t index_bytes = size->index_bytes;
    struct dataset dataset = {
        .file = audit->file->path,
        .name = name,
        .framework = audit->framework,
        .netcdf_version = audit->netcdf_version,
        .has_index = input_has_index(id, audit->framework, name),
    };
    if (inspect_dataset(&linked_hdf5, id, INSPECT_INDEX, arena_current(), &dataset))
        return -1;

    struct footprint footprint;
    if (footprint_measure(id, &dataset, &footprint))
        return -1;
    if (footprint_count_padding(id, &dataset, &footprint))
        return -1;
    if (heap_measure_dataset(id, &dataset, &audit->heap_budget, &footprint.heap))
        return -1;
    footprint.index_bytes = index_bytes;

    audit->file->datasets++;
    audit->has_references |= dataset.type.has_references;
    add_to_totals(&audit->file->footprint, &dataset, &footprint);
    if (audit->page_bytes)
        audit->file->footprint.most_page_padding_bytes +=
            page_padding_of_data(audit->page_bytes, &dataset, &footprint);

    struct audited_dataset audited = {
        .dataset = &dataset,
        .footprint = footprint,
        .logical_bytes = capped_product(dataset_elements(&dataset), dataset.layout.element_bytes),
        .overhead_bytes = index_bytes + stored_padding_bytes(&dataset, &footprint),
        .compression_ratio = compression_ratio(&dataset, &footprint),
    };
    audit->sink->add_dataset(audit->sink->context, &audited);

    /* The note matters where HDF5's own default would have given a finding. */
    if (footprint.chunks && layout_chunk_bytes(&dataset.layout) > audit->default_cache.bytes)
        audit->file->cache_note = framework_default_cache(&dataset, &audit->default_cache).note;

    /* No fix could name it. */
    if (audit->is_unlinked)
        return 0;

    own->datasets = 1;
    own->stored_bytes = dataset.storage == STORAGE_EXTERNAL ? 0 : footprint.stored_bytes;
    own->heap_bytes = footprint.heap.bytes;
    own->bytes += dataset.storage == STORAGE_COMPACT ? 0 : own->stored_bytes;
    if (audit->settings->sample_bytes > 0 &&
        shrink_add(&audit->shrinking, &dataset, size->address, &footprint))
        return -1;
    return judge_dataset(audit, &dataset, &footprint);
}

static int audit_object(struct audit *audit, const char *name, hid_t id)
{
    H5I_type_t type = H5Iget_type(id);
    bool is_dataset = type == H5I_DATASET;

    struct object_size size;
    if (h5_object_size(id, &size))
        return -1;

    uint64_t metadata_bytes = size.header_bytes + size.heap_bytes + size.attribute_bytes;
    struct audited_group own = {audit->file->path, name,
                                .bytes = metadata_bytes + size.index_bytes};
    if (is_dataset && audit_dataset(audit, id, &size, &own))
        return -1;

    struct file_footprint *totals = &audit->file->footprint;
    audit->attributes += size.attributes;
    totals->metadata_bytes += metadata_bytes;
    if (!is_dataset)
        totals->metadata_bytes += size.index_bytes; /* of a group's links */

    if (!audit->is_unlinked &&
        (group_sizes_add(&audit->groups, &own, type == H5I_GROUP) ||
         largest_objects_add(&audit->largest, name, id, &size, &audit->arena)))
        return -1;

    return attribute_owners_add(&audit->attribute_owners, id, &size);
}

static int visit_object(struct walk *walk, const char *name, hid_t id)
{
    ARENA_SCOPE;
    struct audit *audit = (struct audit *)walk;

    progress_show((double)walk->visited / (double)walk->found);
    if (id >= 0 && audit_object(audit, name, id) == 0)
        return 0;
    if (!error_is_hdf5s())
        return -1;

    struct unreadable_object object = {
        .file = audit->file->path, .name = name, .error = error_message()};
    audit->sink->add_unreadable(audit->sink->context, &object);
    audit->file->unreadable_objects++;
    error_clear();
    return 0;
}

/* Adds what belongs to no object: the user block, the superblock and what hangs on it. */
static int add_superblock(struct audit *audit, hid_t file_id)
{
    struct audited_file *file = audit->file;
    hsize_t user_block_bytes;

    H5_AUTO hid_t creation = H5Fget_create_plist(file_id);
    if (creation < 0 || H5Pget_userblock(creation, &user_block_bytes) < 0)
        return h5_fail("cannot read the superblock of '%s'", file->path);
    if (file_page_bytes(file_id, &audit->page_bytes))
        return -1;

    H5F_info2_t info;
    if (H5Fget_info2(file_id, &info) < 0)
        return h5_fail("cannot read the superblock of '%s'", file->path);

    uint64_t shared_message_bytes =
        info.sohm.hdr_size + info.sohm.msgs_info.index_size + info.sohm.msgs_info.heap_size;
    audit->shrinking.has_newest_format = info.super.version >= SUPERBLOCK_OF_1_10;
    file->footprint.user_block_bytes = user_block_bytes;
    file->footprint.metadata_bytes += info.super.super_size + info.super.super_ext_size +
                                      info.free.meta_size + shared_message_bytes;
    return 0;
}

/* In an open of its own, so that what this reads does not spare the listing any request. */
static int read_settings(struct audit *audit)
{
    H5_AUTO hid_t file_id = input_open(audit->file->path, NULL);
    if (file_id < 0 || h5_default_cache(&audit->default_cache))
        return -1;

    audit->framework = input_framework(file_id, NULL);
    audit->shrinking.framework = audit->framework;
    audit->netcdf_version = netcdf_version_of(file_id);
    audit->file->is_being_written = input_is_being_written(file_id);
    return add_superblock(audit, file_id);
}

static void take_requests(struct audit *audit)
{
    struct audited_file *file = audit->file;

    file->opening = audit->requests.total.opening;
    file->listing = audit->requests.total.listing;
    if (file->unreadable_objects)
        file->listing = (struct request_count){NAN, NAN};

    file->predicted_s = NAN;
    if (storage_is_given(audit->settings->storage))
        file->predicted_s = request_count_seconds(audit->settings->storage, file->opening) +
                            request_count_seconds(audit->settings->storage, file->listing);
}

static int find_paging(const struct audit *audit, struct paging_gain *gain)
{
    struct file_contents contents;
    if (file_contents_survey(audit->file->path, &contents))
        return -1;

    *gain = paging_for_listing(&contents, audit->settings->storage, &audit->requests.total);
    return 0;
}

static int judge_file(struct audit *audit, hid_t file_id)
{
    struct audited_file *file = audit->file;
    if (file->is_being_written)
        return 0; /* a copy of it would not be whole */

    struct paging_gain paging = {0};
    if (!isnan(file->predicted_s) && find_paging(audit, &paging))
        return -1;

    struct dataset whole_file = {.file = file->path, .framework = audit->framework};
    if (small_dataset_sums_finish(&audit->small, &whole_file))
        return -1;

    struct stored stored = {
        .dataset = &whole_file,
        .file_footprint = &file->footprint,
        .small_wastes = audit->small.wastes,
        .small_datasets = &audit->small.datasets,
        .largest = &audit->largest,
        .storage = audit->settings->storage,
        .paging = &paging,
    };
    size_t first = audit->findings->count;
    if (audit_stored(audit->findings, &stored))
        return -1;
    if (small_dataset_sums_plan(&audit->small, &whole_file, audit->findings, first))
        return -1;
    return audit->settings->sample_bytes > 0 ? values_audit(audit, file_id, &whole_file) : 0;
}

static int run_steps(struct audit *audit)
{
    struct audited_file *file = audit->file;
    if (read_settings(audit))
        return -1;

    H5_AUTO hid_t file_id =
        listing_count_open(&audit->requests, file->path, &audit->walk, audit->page_bytes);
    if (file_id < 0 || input_walk(file_id, &audit->walk))
        return -1;
    file->unfollowed_links = audit->walk.other_links;
    take_requests(audit);

    /* Afterwards, since a file that is being written grows. */
    struct stat status;
    if (stat(file->path, &status))
        return fail_errno("cannot size '%s'", file->path);
    file->footprint.file_bytes = (uint64_t)status.st_size;

    if (remainder_find(audit, file_id))
        return -1;

    group_sizes_finish(&audit->groups, file->footprint.heap.bytes, audit->sink);
    return judge_file(audit, file_id);
}

static int audit_file(struct audited_file *file, const struct audit_settings *settings,
                      const struct audit_sink *sink, struct findings *findings)
{
    struct audit audit = {
        .walk.visit = visit_object,
        .sink = sink,
        .findings = findings,
        .file = file,
        .settings = settings,
        .heap_budget = FILE_HEAP_BUDGET,
    };
    int status = run_steps(&audit);

    free(audit.attribute_owners.addresses);
    small_dataset_sums_free(&audit.small);
    group_sizes_free(&audit.groups);
    shrink_plan_free(&audit.shrinking);
    listing_count_free(&audit.requests);
    arena_free(&audit.arena);
    return status;
}

int audit_files(const char *const *paths, size_t count, const struct audit_settings *settings,
                const struct audit_sink *sink, struct audit_summary *summary)
{
    for (size_t i = 0; i < count; i++) {
        ARENA_SCOPE;
        struct audited_file file = {.path = paths[i], .footprint.remainder = REMAINDER_FREE};

        step_begin("auditing %s", file.path);
        if (step_end(audit_file(&file, settings, sink, &summary->findings))) {
            if (count == 1)
                return -1;

            file.error = arena_text(arena_current(), error_message());
            summary->failed_files++;
            error_clear();
        }

        summary->unreadable_objects += file.unreadable_objects;
        sink->add_file(sink->context, &file);
    }

    return findings_rank(&summary->findings, NAN);
}
