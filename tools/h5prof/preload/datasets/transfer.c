#include "h5prof/preload/datasets/internal.h"

#include "base/bits.h"
#include "h5prof/preload/record/record.h"

#include <stdlib.h>

/* Reading a selection back costs as much as the rest of the profiling. So, unless a trace is
 * wanted, it is done for a dataset's first calls, for a sample of the others, and while the dataset
 * wastes I/O or may. */
#define FIRST_CALLS 2048
#define SAMPLED_ONE_IN 64

/* A step takes one hyperslab in the file, and at most one in memory. */
#define MOST_HYPERSLABS_OF_STEP 2

/* Looking into a quicker call would add over a twentieth to its time. */
#define LEAST_EXAMINED_CALL_NS 20000

/* No machine maps an element, or builds a selection for one, in less. */
#define LEAST_MAPPING_NS 2

static void decide_what_to_keep(struct transfer *transfer)
{
    const struct call *call = transfer->call;
    const struct open_dataset *dataset = transfer->dataset;
    uint64_t earlier = dataset->transfers;

    if (earlier < FIRST_CALLS || recorder_settings()->trace || dataset->traits.hides_fetches) {
        transfer->weight = 1;
        transfer->recorded = true;
    } else {
        transfer->weight = mix64(earlier) % SAMPLED_ONE_IN == 0 ? SAMPLED_ONE_IN : 0;
        transfer->recorded = dataset->wastes_io && file_io_calls(&call->io) > 0;
    }

    /* The time of a conversion cannot be told from that of the selection. */
    uint64_t ns = call->time.library_ns + call->selecting_ns;
    transfer->slow = ns >= LEAST_EXAMINED_CALL_NS && ns >= LEAST_MAPPING_NS * transfer->elements &&
                     !dataset->memory_element_bytes && !dataset->traits.type.variable_length;
}

static void count_conversion(struct slow_usage *slow, const struct transfer *transfer)
{
    const struct call *call = transfer->call;
    uint64_t bytes = transfer->elements * transfer->dataset->traits.element_bytes;

    slow->converted_bytes += bytes;
    if (call->kind == CALL_WRITE)
        slow->converted_written_bytes += bytes;
    if (transfer->dataset->converts_softly)
        slow->soft_converted_bytes += bytes;
}

/* How many went into a transfer's selection. With none since the last transfer, it is taken to be
 * the same selection. The ledger's lock is held. */
static uint64_t hyperslabs_selected(const struct ledger *ledger)
{
    static unsigned generation;
    static uint64_t seen, latest;
    const struct function_times *calls = &ledger->functions[FUNCTION_H5Sselect_hyperslab];
    uint64_t all = calls->ns.count + calls->untimed_calls;

    if (generation != ledger->generation)
        seen = 0;
    if (all > seen)
        latest = all - seen;
    generation = ledger->generation;
    seen = all;
    return latest;
}

static void count_costly(struct slow_usage *slow, const struct transfer *transfer,
                         const struct costly *costly, uint64_t hyperslabs)
{
    uint64_t ns = transfer->call->time.library_ns + transfer->call->selecting_ns;
    struct selection_form form = costly->form;

    /* HDF5 makes a stride of a list whose indices happen to be evenly spaced. */
    if (form.stepped && !form.listed && hyperslabs > MOST_HYPERSLABS_OF_STEP) {
        form.kind = count_set_bits(form.stepped) == 1 ? FORM_BY_AXES : FORM_OTHER;
        form.listed = form.stepped;
        form.stepped = 0;
    }
    form.writes = transfer->call->kind == CALL_WRITE;

    slow->costly_calls++;
    slow->costly_pieces += costly->pieces;
    slow->costly_box_bytes += costly->box_bytes;
    slow->costly_elements += transfer->elements;
    slow->mapped_elements += costly->is_certain ? transfer->elements : 0;
    slow_usage_vote(slow, &form, ns);
}

/* `costly` may be NULL. */
static void count_slow_paths(struct ledger **ledger, const struct transfer *transfer,
                             const struct costly *costly)
{
    uint64_t hyperslabs = hyperslabs_selected(*ledger);
    bool converts = transfer->dataset->memory_element_bytes > 0;
    struct slow_usage *slow =
        converts || costly ? entries_slow_usage(ledger, &transfer->dataset->entry) : NULL;

    transfer->call->paths = (converts ? PATH_CONVERTS : 0) | (costly ? PATH_BY_ELEMENT : 0);
    if (slow && converts)
        count_conversion(slow, transfer);
    if (slow && costly)
        count_costly(slow, transfer, costly, hyperslabs);
}

/* A virtual dataset grows with its sources, unseen, so its extent follows its selections. Any other
 * selection beyond the edge is from a dataspace that was taken before the dataset shrank. */
static bool make_fit(struct ledger *ledger, const struct ledger_entry *entry,
                     struct open_dataset *dataset, const struct selection *selection)
{
    uint64_t start[MAX_RANK];
    struct shape reach;
    selection_bounds(selection, start, &reach);

    bool fits = true;
    for (unsigned i = 0; i < reach.rank; i++) {
        reach.dim[i] = max_u64(start[i] + reach.dim[i], entry->dim[i]);
        fits = fits && reach.dim[i] == entry->dim[i];
    }
    if (fits || dataset->traits.storage != STORAGE_VIRTUAL)
        return fits;

    session_set_extent(ledger, dataset, &reach);
    return true;
}

static void record_access(struct ledger *ledger, struct ledger_entry *entry,
                          const struct transfer *transfer, const struct access *access)
{
    bool fits = make_fit(ledger, entry, transfer->dataset, &access->selection);
    if (fits)
        records_append_access(ledger, entry, access);

    /* With more elements, it stands as its bounding box. */
    if (!fits || access->selection.elements != transfer->elements)
        entry->conditions.partial = true;
}

/* Whether the elements are less than a solid stretch of the buffer. */
static bool memory_has_gaps(const struct transfer *transfer)
{
    const struct open_dataset *dataset = transfer->dataset;
    hid_t space = transfer->memory_space;

    if (space == ABI_SPACE_ALL)
        return transfer->elements < dataset->elements;
    if (!space_is_id(space))
        return false;
    return dataset->library->H5Sget_simple_extent_npoints(space) > (int64_t)transfer->elements;
}

static bool is_whole(const struct transfer *transfer)
{
    return !space_is_id(transfer->file_space) || transfer->dataset->traits.rank == 0;
}

/* The extent may be read only under the lock, so a whole selection is made here. */
static void count_selection(struct ledger *ledger, struct ledger_entry *entry,
                            const struct transfer *transfer, struct access *access)
{
    if (is_whole(transfer)) {
        struct shape extent = ledger_entry_extent(entry);
        selection_box(&access->selection, NULL, &extent);
    }

    if (transfer->recorded)
        record_access(ledger, entry, transfer, access);
    if (transfer->weight)
        entries_count_selection(&ledger, &transfer->dataset->entry, &access->selection,
                                transfer->weight);
}

/* `access` is NULL if the selection was not read. Returns whether the dataset has an entry. */
static bool add_to_ledger(const struct transfer *transfer, struct access *access,
                          const struct costly *costly)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return false;

    count_slow_paths(&ledger, transfer, costly);

    struct ledger_entry *entry = open_dataset_entry(ledger, transfer->dataset);
    if (entry) {
        transfer_count_totals(entry, transfer);
        if (access)
            count_selection(ledger, entry, transfer, access);
    }

    recorder_unlock();
    return entry != NULL;
}

static void count_with_selection(struct transfer *transfer, struct label *selection_text)
{
    const struct open_dataset *dataset = transfer->dataset;
    bool writing = transfer->call->kind == CALL_WRITE;

    struct access access;
    access.operation = writing ? OP_WRITE : OP_READ;
    access.memory_element_bytes = dataset->memory_element_bytes;

    /* Gaps matter only to data that goes straight between the file and the buffer. */
    access.scattered = dataset->traits.bypasses_cache && memory_has_gaps(transfer);

    uint64_t *list = NULL;
    if (!is_whole(transfer) && !selection_read(dataset, transfer->file_space, transfer->elements,
                                               writing, &access.selection, &list)) {
        transfer->recorded = false;
        (void)add_to_ledger(transfer, NULL, NULL);
        return;
    }

    struct costly costly;
    bool is_costly = transfer->slow && !is_whole(transfer) &&
                     costly_selection_study(dataset, &access.selection, transfer->elements,
                                            transfer->memory_space, transfer->file_space, &costly);

    if (add_to_ledger(transfer, &access, is_costly ? &costly : NULL) && selection_text)
        selection_describe(&access.selection, selection_text);
    free(list);
}

static uint64_t selected_elements(const struct open_dataset *dataset, hid_t file_space)
{
    if (!space_is_id(file_space))
        return dataset->elements;

    int64_t elements = dataset->library->H5Sget_select_npoints(file_space);
    return elements < 0 ? 0 : (uint64_t)elements;
}

/* HDF5 leaves in the transfer list how it went about it. The default list asks for nothing. */
static struct mpi_usage mpi_usage_of(const struct hdf5_library *library, hid_t list)
{
    int asked = 0, done = 0;
    uint32_t here = 0, anywhere = 0;
    if (list == ABI_DEFAULT_LIST || !library->H5Pget_dxpl_mpio ||
        library->H5Pget_dxpl_mpio(list, &asked) < 0 || !asked ||
        library->H5Pget_mpio_actual_io_mode(list, &done) < 0 ||
        library->H5Pget_mpio_no_collective_cause(list, &here, &anywhere) < 0)
        return (struct mpi_usage){.transfers = 1};

    bool was_collective = done != ABI_NOT_COLLECTIVE && done != ABI_CHUNKS_INDEPENDENT;
    return (struct mpi_usage){1, 1, was_collective, was_collective ? 0 : here | anywhere};
}

static void count_dataset(struct call *call, struct open_dataset *dataset,
                          const struct arguments *arguments, size_t which,
                          struct label *selection_text)
{
    hid_t id = arguments->ids[which];
    hid_t file_space = arguments->file_spaces[which];

    if (dataset->memory_type != arguments->memory_types[which])
        conversion_study(dataset, id, arguments->memory_types[which]);
    if (dataset->traits.storage == STORAGE_VIRTUAL && dataset->traits.can_grow &&
        !space_is_id(file_space))
        session_update_extent(dataset, id);

    struct transfer transfer = {
        .call = call,
        .dataset = dataset,
        .memory_space = arguments->memory_spaces[which],
        .file_space = file_space,
        .elements = selected_elements(dataset, file_space),
        .shares_io = arguments->count > 1 && (call->by_system_calls || call->moved_unowned),
    };
    if (dataset->traits.is_parallel)
        transfer.mpi = mpi_usage_of(dataset->library, arguments->transfer_list);
    decide_what_to_keep(&transfer);

    bool needs_selection = transfer.recorded || transfer.weight || transfer.slow || selection_text;
    if (needs_selection && transfer.elements)
        count_with_selection(&transfer, selection_text);
    else
        (void)add_to_ledger(&transfer, NULL, NULL);
}

/* A call on several datasets gives each an equal part of its time. */
static void count_part(struct call *call, const struct arguments *arguments, size_t which,
                       struct label *selection_text)
{
    struct open_dataset *dataset = open_dataset_use(call->library, arguments->ids[which]);
    if (!dataset)
        return;

    struct call part = *call;
    part.ns /= arguments->count;
    part.selecting_ns /= arguments->count;
    part.time = time_parts_share(&call->time, 1 / (double)arguments->count);
    count_dataset(&part, dataset, arguments, which, selection_text);

    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (entry)
        time_parts_add(&entry->usage.time, &part.time);
    call_set_aside(call, &(struct call_part){.entry = dataset->entry,
                                             .paths = part.paths,
                                             .cost = {.count = 1,
                                                      .requested_bytes = part.requested_bytes,
                                                      .ns = {part.time.io_ns, part.time.filters_ns,
                                                             part.time.library_ns}}});
    handles_release(dataset);
    recorder_unlock();
}

void transfer_count(struct call *call, const struct arguments *arguments,
                    struct label *selection_text)
{
    if (call->dataset) {
        count_dataset(call, call->dataset, arguments, 0, selection_text);
        return;
    }

    for (size_t i = 0; i < arguments->count; i++)
        count_part(call, arguments, i, selection_text);
}
