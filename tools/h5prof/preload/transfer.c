#include "transfer.h"

#include "conversion.h"
#include "costly_selection.h"
#include "dirty_datasets.h"
#include "records.h"
#include "selection_read.h"
#include "verbose.h"

#include <stdlib.h>

/* Reading a selection back costs as much as the rest of the profiling. So, unless a trace is
 * wanted, it is done for a dataset's first calls, for a sample of the others, and while the dataset
 * wastes I/O. */
#define FIRST_CALLS 2048
#define SAMPLED_ONE_IN 64

/* Going round the cache is wasteful above so many system calls for each transfer. */
#define MOST_BYPASS_CALLS 4

/* One dataset's part in a call. Every transfer makes one, so it is kept small. */
struct transfer {
    const struct call *call;
    struct open_dataset *dataset;
    hid_t memory_space;
    hid_t file_space;
    uint64_t elements;

    unsigned weight; /* the calls that its selection's shape is counted for; may be 0 */
    bool recorded;   /* its selection goes into the records */
    bool slow;
    bool with_others; /* the call's I/O is that of several datasets */
};

static void decide_what_to_keep(struct transfer *transfer)
{
    const struct call *call = transfer->call;
    const struct open_dataset *dataset = transfer->dataset;
    uint64_t earlier = dataset->transfers;

    if (earlier < FIRST_CALLS || recorder_settings()->trace) {
        transfer->weight = 1;
        transfer->recorded = true;
    } else {
        transfer->weight = mix64(earlier) % SAMPLED_ONE_IN == 0 ? SAMPLED_ONE_IN : 0;
        transfer->recorded = dataset->wastes_io && file_io_calls(&call->io) > 0;
    }

    transfer->slow =
        call->ns >= LEAST_SLOW_CALL_NS && transfer_is_slow(call, dataset, transfer->elements);
}

/* The ledger's lock is held, so the increment need not be atomic. */
static void count_one_more(struct open_dataset *dataset)
{
    atomic_store_explicit(&dataset->transfers, dataset->transfers + 1, memory_order_relaxed);
}

/* Through the cache, that is moving half as much again as was asked for. */
static bool wastes_io(const struct open_dataset *dataset, const struct usage *usage)
{
    uint64_t system_calls = file_io_calls(&usage->io);
    uint64_t requested_bytes = usage_requested_bytes(usage);

    if (!dataset->layout.chunk.rank)
        return false;
    if (dataset->bypasses_cache)
        return system_calls > MOST_BYPASS_CALLS * dataset->transfers;

    uint64_t moved_bytes = system_calls * layout_chunk_bytes(&dataset->layout);
    return moved_bytes > requested_bytes + requested_bytes / 2;
}

static void count_write(struct ledger_entry *entry, const struct transfer *transfer, uint64_t bytes)
{
    struct open_dataset *dataset = transfer->dataset;
    struct usage *usage = &entry->usage;

    /* The first write to a contiguous dataset is what allocates and fills it. */
    if (usage->writes == 0 && entry->conditions.created && dataset->contiguous) {
        uint64_t all_bytes = layout_bytes(&dataset->layout);
        if (bytes < all_bytes && transfer->call->io.written_bytes >= all_bytes)
            usage->fill_bytes += all_bytes;
    }

    usage->writes++;
    usage->requested_written_bytes += bytes;
    dirty_datasets_add(dataset);
}

static void count_conversion(struct usage *usage, const struct transfer *transfer, uint64_t bytes)
{
    const struct call *call = transfer->call;

    usage->converted_bytes += bytes;
    usage->converted_ns += call->ns - min_u64(call->ns, call->io_ns);
    if (transfer->dataset->converts_softly)
        usage->soft_converted_bytes += bytes;
}

/* All that does not need the selection. */
static void count_totals(struct ledger_entry *entry, const struct transfer *transfer)
{
    struct open_dataset *dataset = transfer->dataset;
    struct usage *usage = &entry->usage;
    uint64_t bytes = transfer->elements * dataset->layout.element_bytes;

    if (transfer->call->kind == CALL_WRITE) {
        count_write(entry, transfer, bytes);
    } else {
        usage->reads++;
        usage->requested_read_bytes += bytes;
    }

    if (dataset->memory_element_bytes)
        count_conversion(usage, transfer, bytes);
    if (transfer->with_others)
        usage->shared_io_calls++;
    if (transfer->elements && !transfer->recorded)
        entry->conditions.partial = true;

    count_one_more(dataset);
    atomic_store_explicit(&dataset->wastes_io, wastes_io(dataset, usage), memory_order_relaxed);
}

static bool is_irregular(const struct selection *selection)
{
    if (selection->kind != SELECT_REGULAR)
        return true;

    for (unsigned i = 0; i < selection->rank; i++)
        if (selection->axis[i].count > 1)
            return true;
    return false;
}

/* Keeps the commonest shapes: a new one takes the place of the rarest. */
static void count_shape(struct usage *usage, const struct selection *selection, uint64_t weight)
{
    bool irregular = is_irregular(selection);
    struct selection_count *rarest = &usage->selections[0];

    for (size_t i = 0; i < SELECTION_SHAPES_KEPT; i++) {
        struct selection_count *kept = &usage->selections[i];
        bool is_same_kind = kept->calls && kept->irregular == irregular;
        if (is_same_kind && selection_has_shape(selection, &kept->shape)) {
            kept->calls += weight;
            return;
        }
        if (kept->calls < rarest->calls)
            rarest = kept;
    }

    rarest->calls = weight;
    rarest->irregular = irregular;
    rarest->shape = selection_shape(selection);
}

static void count_costly(struct usage *usage, const struct transfer *transfer)
{
    usage->costly_calls++;
    usage->costly_ns += transfer->call->ns;
    usage->costly_elements += transfer->elements;
}

static void record_access(struct ledger *ledger, struct ledger_entry *entry,
                          const struct transfer *transfer, const struct access *access)
{
    records_append_access(ledger, &transfer->dataset->entry, access);

    /* It stands as its bounding box. */
    if (access->selection.elements != transfer->elements)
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

/* Returns what selection_read does. */
static uint64_t *read_access(const struct transfer *transfer, struct access *access)
{
    const struct open_dataset *dataset = transfer->dataset;
    bool writing = transfer->call->kind == CALL_WRITE;

    access->operation = writing ? OP_WRITE : OP_READ;
    access->memory_element_bytes = dataset->memory_element_bytes;

    /* Gaps matter only to data that goes straight between the file and the buffer. */
    access->scattered = dataset->bypasses_cache && memory_has_gaps(transfer);
    return selection_read(dataset, transfer->file_space, transfer->elements, writing,
                          &access->selection);
}

/* `access` is NULL if the selection was not read. */
static void add_to_ledger(const struct transfer *transfer, const struct access *access, bool costly)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    struct ledger_entry *entry = open_dataset_entry(ledger, transfer->dataset);
    if (entry) {
        count_totals(entry, transfer);
        if (costly)
            count_costly(&entry->usage, transfer);
        if (access && transfer->weight)
            count_shape(&entry->usage, &access->selection, transfer->weight);
        if (access && transfer->recorded)
            record_access(ledger, entry, transfer, access);
    }
    recorder_unlock();
}

static void count_with_selection(const struct transfer *transfer, struct label *selection_text)
{
    struct access access;
    uint64_t *list = read_access(transfer, &access);
    if (selection_text)
        verbose_describe_selection(&access.selection, selection_text);

    bool costly =
        transfer->slow && selection_has_plainer_form(transfer->dataset, &access.selection,
                                                     transfer->memory_space, transfer->file_space);
    add_to_ledger(transfer, &access, costly);
    free(list);
}

static uint64_t selected_elements(const struct open_dataset *dataset, hid_t file_space)
{
    if (!space_is_id(file_space))
        return dataset->elements;

    int64_t elements = dataset->library->H5Sget_select_npoints(file_space);
    return elements < 0 ? 0 : (uint64_t)elements;
}

void transfer_count(struct call *call, const struct arguments *arguments, size_t which,
                    struct label *selection_text)
{
    hid_t id = arguments->ids[which];
    struct open_dataset *dataset =
        call->dataset ? call->dataset : open_dataset_use(call->library, id, false);
    if (!dataset)
        return;

    if (arguments->count == 1)
        call->dataset = dataset;
    if (dataset->memory_type != arguments->memory_types[which])
        conversion_study(dataset, id, arguments->memory_types[which]);

    struct transfer transfer = {
        .call = call,
        .dataset = dataset,
        .memory_space = arguments->memory_spaces[which],
        .file_space = arguments->file_spaces[which],
        .elements = selected_elements(dataset, arguments->file_spaces[which]),
        .with_others = arguments->count > 1,
    };
    decide_what_to_keep(&transfer);

    bool needs_selection = transfer.recorded || transfer.weight || transfer.slow || selection_text;
    if (needs_selection && transfer.elements)
        count_with_selection(&transfer, selection_text);
    else
        add_to_ledger(&transfer, NULL, false);
}

void transfer_count_direct_chunk(const struct call *call)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    struct ledger_entry *entry = open_dataset_entry(ledger, call->dataset);
    if (entry) {
        struct usage *usage = &entry->usage;
        if (call->io.write_calls)
            usage->writes++;
        else
            usage->reads++;

        usage->requested_read_bytes += call->io.read_bytes;
        usage->requested_written_bytes += call->io.written_bytes;
        entry->conditions.partial = true;
        count_one_more(call->dataset);
    }
    recorder_unlock();
}
