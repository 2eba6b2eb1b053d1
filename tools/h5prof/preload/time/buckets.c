#include "h5prof/preload/time/time.h"

#include "h5prof/preload/datasets/datasets.h"

#include <stdlib.h>
#include <string.h>

/* Beyond these, a function or a series of calls is work of its own and leads up to nothing. */
#define MOST_LEADING_CALL_NS 200000
#define MOST_LEADING_CALLS 256

/* A dataset that is opened more often keeps its buckets as they are, so they stop growing. */
#define MOST_PACKED_CLOSES 4
#define MOST_PACKED_BUCKETS 8 /* at one close */

/* The quick calls that wait for an operation to be part of. */
static PER_THREAD struct {
    unsigned generation;
    uint64_t library_ns, selecting_ns, gap_ns;
    unsigned calls;
    hid_t opened; /* the dataset that its latest operation opened; or 0 */
} thread;

static bool is_search(enum function function)
{
    static const char *const starts[] = {
        "H5Lget_name_by_idx",    "H5Lget_info_by_idx", "H5Gget_objname_by_idx",
        "H5Gget_objtype_by_idx", "H5Oget_info_by_idx", "H5Oopen_by_idx",
        "H5Aopen_by_idx",        "H5Aopen_idx",        "H5Aget_name_by_idx",
        "H5Iget_name",           "H5Rget_name",        "H5Rget_obj_name",
        "H5Gget_num_objs",       "H5Gget_info"};

    static enum { NOT_KNOWN, SEARCHES, DOES_NOT } answers[FUNCTION_COUNT];

    if (answers[function] == NOT_KNOWN) {
        answers[function] = DOES_NOT;
        for (size_t i = 0; i < COUNT_OF(starts); i++)
            if (strncmp(function_names[function], starts[i], strlen(starts[i])) == 0)
                answers[function] = SEARCHES;
    }
    return answers[function] == SEARCHES;
}

/* Such as H5Dget_create_plist and H5Fget_intent, which wrappers ask of what they have opened. */
static bool is_question(const struct call *call)
{
    if (call->kind == CALL_CLOSE)
        return call->left_file_open;
    if (call->kind != CALL_TIMED || call->topic != TOPIC_OBJECTS)
        return false;

    char subject = function_names[call->function][strlen("H5")];
    return subject == 'D' || subject == 'F' || subject == 'I';
}

static enum bucket_operation operation_of(const struct call *call)
{
    switch (call->kind) {
    case CALL_READ:
        return OPERATION_READ;
    case CALL_WRITE:
        return OPERATION_WRITE;
    case CALL_DIRECT_CHUNK:
        return call->function == FUNCTION_H5Dwrite_chunk ? OPERATION_WRITE : OPERATION_READ;
    case CALL_RESIZE:
        return OPERATION_RESIZE;
    case CALL_FLUSH:
    case CALL_FLUSH_FILE:
        return OPERATION_FLUSH;
    default:
        break;
    }

    if (call->topic >= TOPIC_SELECTING || call->function == FUNCTION_H5close)
        return OPERATION_OTHER;
    if (is_search(call->function))
        return OPERATION_SEARCH;
    if (is_question(call))
        return OPERATION_OTHER;
    if (call->topic == TOPIC_OPENING)
        return OPERATION_FILE;
    if (call->topic == TOPIC_ATTRIBUTES)
        return OPERATION_ATTRIBUTE;
    return call->dataset ? OPERATION_DATASET : OPERATION_OBJECT;
}

static uint64_t count_of(const struct call *call, enum bucket_operation operation)
{
    switch (operation) {
    case OPERATION_DATASET:
    case OPERATION_FILE:
    case OPERATION_OBJECT:
    case OPERATION_ATTRIBUTE:
        return call->given_id != 0;
    case OPERATION_READ:
    case OPERATION_WRITE:
        return call->dataset != NULL; /* otherwise its parts count */
    default:
        return 1;
    }
}

/* The first of the buckets that have the key's dataset, or else its file. */
static ledger_link *chain_for(struct ledger *ledger, const struct bucket_key *key)
{
    if (key->entry)
        return &((struct ledger_entry *)ledger_item(ledger, key->entry))->buckets;
    if (key->file)
        return &((struct ledger_file *)ledger_item(ledger, key->file))->buckets;
    return &ledger->fileless_buckets;
}

/* Takes it out of its chain; or gives 0. */
static ledger_link unchain(struct ledger *ledger, const struct bucket_key *key)
{
    for (ledger_link *at = chain_for(ledger, key); *at;) {
        ledger_link link = *at;
        struct ledger_bucket *bucket = ledger_item(ledger, link);
        if (memcmp(&bucket->key, key, sizeof *key) == 0) {
            *at = bucket->sibling;
            return link;
        }
        at = &bucket->sibling;
    }
    return 0;
}

static ledger_link new_bucket(struct ledger **ledger)
{
    ledger_link link = (*ledger)->spare_buckets;
    struct ledger_bucket *bucket = ledger_item(*ledger, link);
    if (bucket) {
        (*ledger)->spare_buckets = bucket->sibling;
        return link;
    }

    link = recorder_allocate(ledger, sizeof *bucket);
    bucket = ledger_item(*ledger, link);
    if (bucket) {
        bucket->next = (*ledger)->latest_bucket;
        (*ledger)->latest_bucket = link;
    }
    return link;
}

/* The bucket goes to the front of its chain, so a loop finds its own at once. */
static void add_to_bucket(struct ledger **ledger, struct bucket_key key,
                          const struct bucket_cost *cost)
{
    if (key.entry)
        key.file = 0;

    ledger_link link = unchain(*ledger, &key);
    if (!link) {
        link = new_bucket(ledger);
        (*ledger)->bucket_count += link != 0;
    }
    struct ledger_bucket *bucket = ledger_item(*ledger, link);
    if (!bucket)
        return;

    ledger_link *first = chain_for(*ledger, &key);
    bucket->key = key;
    bucket->sibling = *first;
    *first = link;
    bucket_cost_add(&bucket->cost, cost);
}

static uint8_t *pack_bucket(uint8_t *at, const struct ledger_bucket *bucket)
{
    const struct bucket_key *key = &bucket->key;
    union bucket_numbers numbers = {
        {key->site, key->operation, key->paths, key->function, bucket->cost}};

    uint64_t present = 0;
    for (size_t i = 0; i < BUCKET_NUMBERS; i++)
        present |= (uint64_t)(numbers.all[i] != 0) << i;

    at = put_number(at, present);
    for (size_t i = 0; i < BUCKET_NUMBERS; i++)
        if (numbers.all[i])
            at = put_number(at, numbers.all[i]);
    return at;
}

/* A program may close a million datasets, and seldom comes back to them. */
static void pack_buckets(struct ledger **ledger, ledger_link entry_link)
{
    struct ledger_entry *entry = ledger_item(*ledger, entry_link);
    unsigned closes = 0, count = 0;
    const struct packed_buckets *earlier = ledger_item(*ledger, entry->packed_buckets);
    for (; earlier; earlier = ledger_item(*ledger, earlier->next))
        closes++;
    if (closes == MOST_PACKED_CLOSES)
        return;

    uint8_t bytes[MOST_PACKED_BUCKETS * (1 + BUCKET_NUMBERS) * MAX_NUMBER_BYTES];
    uint8_t *end = bytes;
    struct ledger_bucket *bucket = ledger_item(*ledger, entry->buckets);
    for (; bucket && count < MOST_PACKED_BUCKETS;
         bucket = ledger_item(*ledger, bucket->sibling), count++)
        end = pack_bucket(end, bucket);

    size_t size = (size_t)(end - bytes);
    ledger_link link = recorder_allocate(ledger, offsetof(struct packed_buckets, bytes) + size);
    struct packed_buckets *packed = ledger_item(*ledger, link);
    if (!packed)
        return;

    entry = ledger_item(*ledger, entry_link);
    memcpy(packed->bytes, bytes, size);
    for (; packed->count < count; packed->count++) {
        bucket = ledger_item(*ledger, entry->buckets);
        bucket->cost = (struct bucket_cost){0};

        entry->buckets = bucket->sibling;
        bucket->sibling = (*ledger)->spare_buckets;
        (*ledger)->spare_buckets = ledger_link_to(*ledger, bucket);
    }
    packed->next = entry->packed_buckets;
    entry->packed_buckets = link;
}

/* Takes as much of it as there is, and leaves in `part` what was taken. */
static void take_time(struct bucket_cost *from, struct bucket_cost *part)
{
    for (size_t i = 0; i < COST_WRAPPER; i++) {
        part->ns[i] = min_u64(part->ns[i], from->ns[i]);
        from->ns[i] -= part->ns[i];
    }
}

/* A dataset gets an entry only when it is used. Until then its opens are in its file's bucket. */
static void claim_opens(struct ledger **ledger, const struct unclaimed_opens *opens,
                        ledger_link entry)
{
    struct bucket_key key = opens->key;

    /* It is all counts, which wrap round. */
    uint64_t counts[sizeof opens->cost / sizeof(uint64_t)];
    memcpy(counts, &opens->cost, sizeof counts);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = -counts[i];

    struct bucket_cost minus;
    memcpy(&minus, counts, sizeof minus);
    add_to_bucket(ledger, key, &minus);
    key.entry = entry;
    add_to_bucket(ledger, key, &opens->cost);
}

static void add_for_dataset(struct ledger **ledger, struct open_dataset *dataset,
                            struct bucket_key key, const struct bucket_cost *cost)
{
    if (open_dataset_entry(*ledger, dataset))
        key.entry = dataset->entry.link;
    else if (dataset->id_count == 0) /* it may have been used in an earlier open */
        key.entry = entries_find(*ledger, location_key(&dataset->location)).link;

    struct unclaimed_opens *opens = dataset->unclaimed;
    if (opens && (key.entry || opens->generation != (*ledger)->generation)) {
        if (opens->generation == (*ledger)->generation)
            claim_opens(ledger, opens, key.entry);
        free(opens);
        opens = dataset->unclaimed = NULL;
    }

    if (!key.entry && key.operation == OPERATION_DATASET && dataset->id_count > 0) {
        if (!opens && (opens = dataset->unclaimed = malloc(sizeof *opens)))
            *opens = (struct unclaimed_opens){.generation = (*ledger)->generation, .key = key};
        if (opens) {
            key = opens->key;
            bucket_cost_add(&opens->cost, cost);
        }
    }
    add_to_bucket(ledger, key, cost);

    if (key.entry && dataset->id_count == 0)
        pack_buckets(ledger, key.entry);
}

/* Of the elapsed time, where other threads were in HDF5 too. */
static double share_of(const struct call *call)
{
    uint64_t self_ns = time_parts_ns(&call->time);

    return self_ns > call->share_ns ? (double)call->share_ns / (double)self_ns : 1;
}

static void count_parts(struct ledger **ledger, const struct call *call, struct bucket_key key,
                        struct bucket_cost *rest)
{
    if (call->kind == CALL_CLOSE)
        key.operation = OPERATION_DATASET;
    if (key.operation == OPERATION_DATASET)
        key.function = 0;

    uint64_t moved_bytes = call->requests.bytes;
    for (size_t i = 0; i < call->part_count; i++) {
        struct call_part part = call->parts[i];
        if (!entry_at(*ledger, &part.entry)) {
            file_io_add(&rest->io, &part.cost.io);
            continue;
        }

        /* Where filters run unseen, their time is in the library's. */
        if (moved_bytes > 0 && call->time.filters_ns == 0 && !call_moves_elements(call))
            part.cost.ns[COST_LIBRARY] =
                (uint64_t)((double)call->time.metadata_ns * (double)part.cost.io.written_bytes /
                           (double)moved_bytes);

        for (size_t kind = 0; kind < COST_WRAPPER; kind++)
            part.cost.ns[kind] = (uint64_t)((double)part.cost.ns[kind] * share_of(call));
        take_time(rest, &part.cost);
        key.entry = part.entry.link;
        key.paths = part.paths;
        add_to_bucket(ledger, key, &part.cost);
    }
}

static void take_lead_up(struct bucket_cost *cost, bool with_selecting)
{
    cost->ns[COST_LIBRARY] += thread.library_ns;
    cost->gap_ns += thread.gap_ns;
    thread.library_ns = thread.gap_ns = thread.calls = 0;

    if (with_selecting) {
        cost->ns[COST_LIBRARY] += thread.selecting_ns;
        thread.selecting_ns = 0;
    }
}

static void count_operation(struct ledger **ledger, const struct call *call, struct bucket_key key,
                            struct open_dataset *dataset)
{
    double share = share_of(call);
    struct bucket_cost cost = {
        .count = count_of(call, key.operation),
        .requested_bytes = call->requested_bytes,
        .io = call->io,
        .reread_bytes = call->requests.reread_bytes,
        .ns[COST_IO] = (uint64_t)((double)call->time.io_ns * share),
        .ns[COST_FILTERS] = (uint64_t)((double)call->time.filters_ns * share),
    };
    cost.ns[COST_LIBRARY] =
        call->share_ns - min_u64(call->share_ns, cost.ns[COST_IO] + cost.ns[COST_FILTERS]);

    count_parts(ledger, call, key, &cost);
    take_lead_up(&cost, call_moves_elements(call));
    if (dataset)
        add_for_dataset(ledger, dataset, key, &cost);
    else
        add_to_bucket(ledger, key, &cost);
}

/* A question that follows a dataset's open is part of that. */
static bool count_with_open(struct ledger **ledger, const struct call *call, struct bucket_key key)
{
    struct open_dataset *dataset = handles_hold(call->library, thread.opened);
    if (!dataset)
        return false;

    key.operation = OPERATION_DATASET;
    key.function = 0;
    count_operation(ledger, call, key, dataset);
    handles_release(dataset);
    return true;
}

/* By its function's mean too, since any call is long if the thread loses its core in it. */
static bool leads_up(const struct ledger *ledger, const struct call *call)
{
    if (call->topic == TOPIC_SELECTING)
        return true;
    if (call->requests.count > 0 || ++thread.calls > MOST_LEADING_CALLS)
        return false;
    return call->share_ns < MOST_LEADING_CALL_NS ||
           ledger->functions[call->function].ns.mean < MOST_LEADING_CALL_NS;
}

void buckets_count(struct ledger **ledger, const struct call *call, ledger_link site,
                   ledger_link file)
{
    if (thread.generation != (*ledger)->generation) {
        memset(&thread, 0, sizeof thread);
        thread.generation = (*ledger)->generation;
    }
    thread.library_ns += call->untimed_ns;
    thread.gap_ns += call->gap_ns;

    enum bucket_operation operation = operation_of(call);
    struct bucket_key key = {
        .site = site, .file = file, .operation = (uint8_t)operation, .paths = call->paths};
    if (operation == OPERATION_SEARCH || operation == OPERATION_OTHER)
        key.function = (uint16_t)call->function;

    if (operation != OPERATION_OTHER) {
        count_operation(ledger, call, key, call->dataset);
        thread.opened = operation == OPERATION_DATASET ? call->given_id : 0;
    } else if (thread.opened && is_question(call) && count_with_open(ledger, call, key)) {
        return;
    } else if (leads_up(*ledger, call)) {
        *(call->topic == TOPIC_SELECTING ? &thread.selecting_ns : &thread.library_ns) +=
            call->share_ns;
    } else {
        count_operation(ledger, call, key, NULL);
    }
}

void buckets_count_stray(struct ledger **ledger, ledger_link entry, const struct bucket_cost *cost)
{
    struct bucket_key key = {.entry = entry,
                             .operation = entry ? OPERATION_DATASET : OPERATION_OTHER,
                             .function = entry ? 0 : FUNCTION_H5close};

    (*ledger)->stray_ns += bucket_cost_ns(cost);
    add_to_bucket(ledger, key, cost);
}
