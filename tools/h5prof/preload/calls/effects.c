#include "h5prof/preload/calls/internal.h"

#include "h5prof/preload/datasets/datasets.h"
#include "h5prof/preload/io/io.h"

static void prepare_file_open(struct call *call, const struct arguments *arguments)
{
    hid_t access_list = arguments->access_list ? *arguments->access_list : ABI_DEFAULT_LIST;

    drivers_watch(call->library, access_list);
    call->opened_name = arguments->name;
    call->file_access = file_access_read(call->library, access_list);
    call->file_access.is_writable = arguments->file_flags != ABI_READ_ONLY;
    call->file_access.is_swmr = arguments->file_flags & ABI_SWMR;
    call->file_access.has_live_readers = arguments->file_flags & ABI_SWMR_WRITE;
}

/* Each needs its entry before its requests come. */
static void use_datasets(struct hdf5_library *library, const hid_t *ids, size_t count)
{
    for (size_t i = 0; ids && i < count; i++)
        open_dataset_release(open_dataset_use(library, ids[i]));
}

void effects_prepare(struct call *call, const struct arguments *arguments)
{
    struct hdf5_library *library = call->library;
    hid_t id = arguments->count == 1 && arguments->ids ? arguments->ids[0] : arguments->id;

    switch (call->kind) {
    case CALL_OPEN_FILE:
        prepare_file_open(call, arguments);
        break;
    case CALL_READ:
    case CALL_WRITE:
    case CALL_DIRECT_CHUNK:
    case CALL_RESIZE:
    case CALL_REFRESH:
        if (arguments->count > 1)
            use_datasets(library, arguments->ids, arguments->count);
        else
            call->dataset = open_dataset_use(library, id);
        break;
    case CALL_FLUSH_FILE:
        if (id_is_located(id) && library->H5Iis_valid(id) > 0)
            call->flushed_name_key = location_file_name_key(library, id);
        break;
    case CALL_CLOSE:
    case CALL_FLUSH:
    case CALL_LINK:
        call->dataset = open_dataset_find(library, id);
        break;
    default:
        break;
    }
}

static void after_open(struct call *call, const struct arguments *arguments, hid_t opened)
{
    struct hdf5_library *library = call->library;
    if (id_kind(opened) != ID_DATASET && id_kind(opened) != ID_GROUP)
        return;

    bool named = path_is_known(library, arguments->id, arguments->name);
    if (id_kind(opened) == ID_GROUP) {
        if (!named)
            nameless_group_add(library, opened);
        return;
    }

    call->dataset = open_dataset_opened(library, opened, call->kind == CALL_CREATE,
                                        arguments->creation_list, named);
    if (call->dataset && call->kind == CALL_CREATE)
        open_dataset_created(call->dataset, opened, call->io.written_bytes);
}

static void after_link(const struct call *call, const struct arguments *arguments)
{
    if (!path_is_known(call->library, arguments->link_place, arguments->name))
        return;

    if (call->dataset)
        open_dataset_linked(call->dataset, arguments->id);
    else
        nameless_group_remove(call->library, arguments->id);
}

static void after_close(struct call *call, hid_t id)
{
    const struct hdf5_library *library = call->library;

    if (call->function == FUNCTION_H5close) {
        open_datasets_forget_all(library);
    } else if (id_kind(id) == ID_FILE) {
        call->left_file_open = library->H5Iis_valid(id) > 0;
        open_datasets_forget_invalid(library, call->closed_datasets);
    } else if (id_kind(id) == ID_GROUP && library->H5Iis_valid(id) <= 0) {
        nameless_group_remove(library, id);
    } else if (call->dataset && library->H5Iis_valid(id) <= 0) {
        open_dataset_closed(library, id);
    }
}

/* For the calls that change one dataset without moving its elements. */
static void after_change(const struct call *call, hid_t id)
{
    struct open_dataset *dataset = call->dataset;
    if (!dataset)
        return;

    if (call->kind == CALL_FLUSH) {
        dirty_datasets_flushed(call);
    } else if (call->kind == CALL_REFRESH) {
        open_dataset_refreshed(dataset, id);
    } else {
        open_dataset_resized(dataset, id, call->io.written_bytes);
    }
}

void effects_follow(struct call *call, const struct arguments *arguments, int64_t result,
                    struct label *selection_text)
{
    struct hdf5_library *library = call->library;
    if (!library->major && call->function != FUNCTION_H5close)
        library_learn_version(library);
    call->given_id = call->made_id = id_kind(result) == ID_NONE ? 0 : result;

    switch (call->kind) {
    case CALL_READ:
    case CALL_WRITE:
        transfer_count(call, arguments, selection_text);
        break;
    case CALL_DIRECT_CHUNK:
        transfer_count_direct_chunk(call);
        break;
    case CALL_METADATA:
    case CALL_OPEN:
    case CALL_CREATE:
        after_open(call, arguments, result);
        break;
    case CALL_LINK:
        after_link(call, arguments);
        break;
    case CALL_CLOSE:
        after_close(call, arguments->id);
        break;
    case CALL_FLUSH_FILE:
        dirty_datasets_file_flushed(call);
        break;
    case CALL_FLUSH:
    case CALL_REFRESH:
    case CALL_RESIZE:
        after_change(call, arguments->id);
        break;
    default:
        break;
    }
}
