/* Buckets, and the claims that cures make on them. */
#include "advice/cures/cures.h"

#include "base/memory.h"

#include <math.h>

/* The slowest wrapper takes so many times the table's for a call. More time than that at a line is
 * work that the wrapper does on the values, which no way of reading them removes. */
#define WRAPPER_SPREAD 15

#define SUPERBLOCK_BYTES 48 /* at least */

static int by_subject(const void *left, const void *right)
{
    const struct bucket *a = left, *b = right;
    const uint32_t keys[][2] = {{a->file, b->file},           {a->dataset, b->dataset},
                                {a->operation, b->operation}, {a->site, b->site},
                                {a->paths, b->paths},         {a->function, b->function}};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void give_bucket(struct evidence *evidence, uint32_t index, const struct bucket *bucket)
{
    if (index != NO_INDEX && evidence->subjects[index].bucket_count++ == 0)
        evidence->subjects[index].buckets = bucket;
}

/* The line that opens or creates them longest. Their closes are in buckets that count nothing. */
static uint32_t opener_of(const struct subject *subject, enum bucket_operation operation)
{
    const struct bucket *most = NULL;

    EACH_BUCKET (bucket, subject, 1U << operation)
        if (bucket->count > 0 && (!most || bucket_seconds(bucket) > bucket_seconds(most)))
            most = bucket;
    return most ? most->site : NO_INDEX;
}

static void find_openers(struct subject *subject)
{
    const struct evidence *run = subject->run;
    struct program *program = &subject->program;
    struct bucket file = {.site = opener_of(subject_files(subject), OPERATION_FILE)};
    struct bucket dataset = {.site = opener_of(subject, OPERATION_DATASET)};

    struct bucket transfers = subject_sum(subject, ON_TRANSFERS);

    program->sources = &run->sources;
    program->user = bucket_site(run, &transfers);
    program->file_opener = bucket_site(run, &file);
    program->dataset_opener = bucket_site(run, &dataset);

    program->shares_opener = subject_members(subject) > 1 && !subject->data.are_of_one_size;
    EACH_BUCKET (other, run, ON(DATASET))
        if (other->site == dataset.site && other->count > 0 && other->dataset != NO_INDEX)
            program->shares_opener |=
                !shape_equal(&run->subjects[other->dataset].dataset.layout.shape,
                             &subject->dataset.layout.shape);
}

void evidence_link(struct evidence *evidence)
{
    static const struct bucket none[1];
    if (evidence->bucket_count > 0)
        qsort(evidence->buckets, evidence->bucket_count, sizeof *evidence->buckets, by_subject);

    for (size_t i = 0; i < evidence->subject_count; i++) {
        struct subject *subject = &evidence->subjects[i];
        subject->run = evidence;
        subject->file = evidence->subjects[subject->files].file;
        subject->buckets = none;
        subject->bucket_count = 0;
    }
    for (size_t i = 0; i < evidence->bucket_count; i++) {
        give_bucket(evidence, evidence->buckets[i].file, &evidence->buckets[i]);
        give_bucket(evidence, evidence->buckets[i].dataset, &evidence->buckets[i]);
    }

    for (size_t i = 0; i < evidence->subject_count; i++)
        find_openers(&evidence->subjects[i]);
}

struct bucket subject_sum(const struct subject *subject, unsigned operations)
{
    struct bucket sum = {.site = NO_INDEX, .function = NO_FUNCTION, .processes = 1};
    double most_s = -1;

    EACH_BUCKET (bucket, subject, operations) {
        sum.count += bucket->count;
        sum.requested_bytes += bucket->requested_bytes;
        sum.reread_bytes += bucket->reread_bytes;
        file_io_add(&sum.io, &bucket->io);
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            sum.seconds[kind] += bucket->seconds[kind];

        if (bucket_seconds(bucket) > most_s) {
            most_s = bucket_seconds(bucket);
            sum.site = bucket->site;
            sum.function = bucket->function;
            sum.processes = bucket->processes;
        }
    }
    return sum;
}

struct call_site bucket_site(const struct evidence *run, const struct bucket *bucket)
{
    return bucket->site == NO_INDEX ? (struct call_site){0} : run->sites[bucket->site].site;
}

double bucket_growth(const struct evidence *run, const struct bucket *bucket)
{
    double growth = bucket->site == NO_INDEX ? 0 : run->sites[bucket->site].growth;

    return growth >= LEAST_GAIN ? growth : 1;
}

double wrapper_call_s(const struct call_site *site)
{
    if (!interface_is_python(site->interface))
        return 0;
    return site->interface == INTERFACE_H5PY ? usual_costs.h5py_call : usual_costs.wrapper_call;
}

static void add_claim(struct proposal *proposal, struct claim claim)
{
    if (claim.bucket->seconds[claim.kind] > 0 &&
        memory_reserve(&proposal->claims, &proposal->claim_capacity, proposal->claim_count + 1,
                       sizeof *proposal->claims) == 0)
        proposal->claims[proposal->claim_count++] = claim;
}

void claim_share(struct proposal *proposal, const struct bucket *bucket, unsigned kinds,
                 double kept)
{
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        if (kinds & (1U << kind))
            add_claim(proposal,
                      (struct claim){.bucket = bucket,
                                     .kind = kind,
                                     .after_s = fmax(0, fmin(1, kept)) * bucket->seconds[kind],
                                     .margin = LEAST_GAIN});
}

void claim_shares(struct proposal *proposal, const struct subject *subject, unsigned operations,
                  unsigned kinds, double kept)
{
    EACH_BUCKET (bucket, subject, operations)
        claim_share(proposal, bucket, kinds, kept);
}

/* That work is no part of the calls, so it does not count against the gain either. */
void claim_wrappers_moving(struct proposal *proposal, const struct bucket *bucket, double kept)
{
    const struct costs *costs = &usual_costs;
    double now_s = bucket->seconds[COST_WRAPPER];
    double computing_s =
        now_s - WRAPPER_SPREAD * costs->wrapper_call * (double)bucket->count -
        MACHINE_SPREAD * (costs->wrapper_byte + costs->held_byte) * (double)bucket->requested_bytes;

    if (computing_s > kept * now_s)
        add_claim(proposal,
                  (struct claim){
                      .bucket = bucket, .kind = COST_WRAPPER, .after_s = computing_s, .margin = 1});
    else
        claim_share(proposal, bucket, IN(WRAPPER), kept);
}

static void claim_metadata_of(struct proposal *proposal, const struct bucket *bucket, double kept)
{
    claim_share(proposal, bucket, IN_CALLING | (file_io_calls(&bucket->io) ? 0 : IN(IO)), kept);
}

void claim_metadata(struct proposal *proposal, const struct subject *subject, unsigned operations,
                    double kept)
{
    EACH_BUCKET (bucket, subject, operations)
        claim_metadata_of(proposal, bucket, kept);
}

static bool has_thick_wrapper(const struct evidence *run, const struct bucket *bucket)
{
    struct call_site site = bucket_site(run, bucket);

    return site.interface > INTERFACE_FORTRAN && site.interface != INTERFACE_H5PY;
}

bool are_wrappers_calls(const struct subject *files, const struct bucket *bucket)
{
    if (!has_thick_wrapper(files->run, bucket))
        return false;

    EACH_BUCKET (other, files, ON_TRANSFERS)
        if (other->site == bucket->site)
            return true;
    return false;
}

void claim_wrappers_calls(struct proposal *proposal, const struct bucket *bucket, double kept)
{
    if (!has_thick_wrapper(proposal->subject->run, bucket))
        return;

    /* Beside large transfers, the wrapper's time at the line is for their values. */
    EACH_BUCKET (other, subject_files(proposal->subject), ON_TRANSFERS)
        if (other != bucket && other->site == bucket->site &&
            other->requested_bytes > MIB * max_u64(other->count, bucket->count))
            return;

    unsigned operations = ON(DATASET) | ON(OBJECT) | ON(ATTRIBUTE) | ON(SEARCH) | ON(OTHER);
    EACH_BUCKET (other, subject_files(proposal->subject), operations)
        if (other->site == bucket->site &&
            (other->operation != OPERATION_DATASET || 2 * other->count >= bucket->count))
            claim_metadata_of(proposal, other, kept);
}

void claim_for_later(struct proposal *proposal, const struct subject *subject, unsigned operations)
{
    EACH_BUCKET (bucket, subject, operations)
        for (enum cost_kind kind = COST_LIBRARY; kind <= COST_WRAPPER; kind++)
            add_claim(proposal, (struct claim){.bucket = bucket,
                                               .kind = kind,
                                               .after_s = INFINITY,
                                               .is_deferred = true});
}

void claim_down_to(struct proposal *proposal, const struct bucket *bucket, enum cost_kind kind,
                   double priced_s)
{
    add_claim(proposal, (struct claim){.bucket = bucket,
                                       .kind = kind,
                                       .after_s = priced_s / bucket->processes,
                                       .margin = MACHINE_SPREAD});
}

void claim_by_model(struct proposal *proposal, const struct prediction *cured)
{
    const struct subject *subject = proposal->subject;
    const struct prediction *present = &subject->data.what_if->tuning.present;
    double copying_kept =
        (cured->seconds - cured->io_seconds) / (present->seconds - present->io_seconds);

    /* A flush or a close stores chunks too. */
    claim_shares(proposal, subject, ON_ALL, IN_TRAFFIC, cured->io_seconds / present->io_seconds);

    /* Each chunk that is fetched is also HDF5's to find, and to make room for. */
    double fetching_s = usual_costs.chunk * present->calls;
    double copying_s = present->seconds - present->io_seconds;
    double library_kept =
        (copying_s * copying_kept + usual_costs.chunk * cured->calls) / (copying_s + fetching_s);
    claim_shares(proposal, subject, ON_TRANSFERS, IN(LIBRARY), library_kept);

    if (present->calls >= LEAST_PROVING_REQUESTS) {
        proposal->now = prediction_work(present);
        proposal->cured = prediction_work(cured);
    }
}

/* The cost changes as the table's does. What it would grow by is new work. */
static void claim_as_priced(struct proposal *proposal, const struct bucket *bucket,
                            enum cost_kind kind, double now_s, double after_s)
{
    claim_share(proposal, bucket, 1U << kind, now_s > 0 ? after_s / now_s : 1);
    proposal->added_s += fmax(0, after_s - now_s) / bucket->processes;
}

/* Calls that move data, and what they ask of the file. */
struct transfers {
    double calls, bytes;
    double requests, fetched_bytes;
};

static void price_transfers(const struct subject *subject, const struct bucket *bucket,
                            struct transfers done, double seconds[COST_KINDS])
{
    const struct costs *costs = &usual_costs;
    const struct dataset *dataset = &subject->dataset;
    double chunks = dataset->layout.chunk.rank ? done.requests : 0;
    double items =
        dataset->type.variable_length ? done.bytes / (double)dataset->layout.element_bytes : 0;
    double filter_byte =
        bucket->operation == OPERATION_WRITE ? costs->filtered_byte : costs->unfiltered_byte;

    seconds[COST_IO] = counted_traffic(subject->run, done.requests, done.fetched_bytes).seconds;
    seconds[COST_FILTERS] = dataset->layout.filtered
                                ? chunks * costs->filter_call + done.fetched_bytes * filter_byte
                                : 0;
    seconds[COST_LIBRARY] = done.calls * costs->access + chunks * costs->chunk +
                            done.bytes * costs->copied_byte + items * costs->heap_item;

    struct call_site site = bucket_site(subject->run, bucket);
    double call_s = wrapper_call_s(&site);
    seconds[COST_WRAPPER] =
        call_s > 0 ? done.calls * call_s + done.bytes * MACHINE_SPREAD * costs->wrapper_byte : 0;
}

/* What is asked for or fetched again has another cause, and is taken to be so then too. But where
 * the calls are the larger cost, or each loses the cache, one pass cures both, and leaves nothing
 * for other chunks to do. */
void claim_fewer_calls(struct proposal *proposal, const struct subject *subject,
                       const struct bucket *bucket, struct fewer_calls fewer)
{
    if (bucket->paths & PATH_BY_ELEMENT)
        return;

    const struct layout *layout = &subject->dataset.layout;
    struct transfers now = {
        .calls = (double)bucket->count,
        .bytes = (double)bucket->requested_bytes,
        .requests = (double)file_io_calls(&bucket->io),
        .fetched_bytes = (double)(bucket->io.read_bytes + bucket->io.written_bytes),
    };
    if (layout->filtered)
        now.fetched_bytes = now.requests * (double)layout_chunk_bytes(layout);

    /* What is written may reach the file in a later call. */
    struct transfers after = {.calls = fewer.calls,
                              .bytes = fmax(fewer.bytes, now.bytes),
                              .fetched_bytes = now.fetched_bytes};
    after.fetched_bytes += fmax(0, fewer.bytes - fmax(now.bytes, now.fetched_bytes));

    double traffic_s = bucket->seconds[COST_IO] + bucket->seconds[COST_FILTERS];
    if (fewer.is_one_pass && (bucket_seconds(bucket) >= 2 * traffic_s ||
                              bucket_site(subject->run, bucket).opens_for_each_call))
        after.fetched_bytes = fmin(after.fetched_bytes, fewer.bytes);
    after.requests = fewer.chunk_bytes ? after.fetched_bytes / (double)fewer.chunk_bytes
                                       : fmin(fewer.calls, now.requests);

    double now_s[COST_KINDS], after_s[COST_KINDS];
    price_transfers(subject, bucket, now, now_s);
    price_transfers(subject, bucket, after, after_s);

    for (enum cost_kind kind = 0; kind < COST_WRAPPER; kind++)
        claim_as_priced(proposal, bucket, kind, now_s[kind], after_s[kind]);

    /* A compiled wrapper's time goes as HDF5's does. dask's tasks are there with any reads. */
    enum cost_kind like = now_s[COST_WRAPPER] > 0 ? COST_WRAPPER : COST_LIBRARY;
    bool has_tasks = bucket_site(subject->run, bucket).under_dask;
    claim_wrappers_moving(proposal, bucket, has_tasks ? 1 : after_s[like] / now_s[like]);
}

struct counted_work counted_traffic(const struct evidence *run, double requests, double bytes)
{
    double waiting_s = storage_seconds(&run->storage, requests, bytes);

    return (struct counted_work){
        .requests = requests,
        .bytes = bytes,
        .seconds = requests * usual_costs.call + bytes * usual_costs.moved_byte + waiting_s,
        .storage_seconds = waiting_s,
    };
}

uint64_t files_reopenings(const struct subject *files)
{
    const struct file_usage *usage = &files->file.usage;
    uint64_t opens = subject_sum(files, ON(FILE)).count;

    return min_u64(opens - min_u64(opens, usage->processes),
                   usage->reread_bytes / SUPERBLOCK_BYTES);
}

bool can_write_back(const struct subject *subject)
{
    return subject->data.usage.processes <= subject_members(subject) &&
           !subject->program.parallel && !has_lossy_filter(&subject->dataset) &&
           subject->dataset.storage != STORAGE_VIRTUAL;
}

bool selections_cut_chunks(const struct subject *subject)
{
    const struct layout *layout = &subject->dataset.layout;
    const struct shape *box = &subject->data.usual_box;

    for (unsigned i = 0; i < box->rank && box->rank == layout->chunk.rank; i++)
        if (box->dim[i] % layout->chunk.dim[i] != 0 && box->dim[i] < layout->shape.dim[i])
            return true;
    return false;
}

/* Under MPI each rank creates it, and so does each of several runs in a row. */
bool is_made_again(const struct subject *subject)
{
    const struct usage *usage = &subject->data.usage;

    return usage->creations >
           (subject->run->replaces_objects ? subject_members(subject) : usage->processes);
}

bool is_used_whole(const struct subject *subject)
{
    return layout_bytes(&subject->dataset.layout) <= MOST_HELD_BYTES &&
           2 * subject->data.distinct_bytes >= subject->data.bytes;
}

void plan_after_interruption(struct proposal *proposal)
{
    const struct what_if *what_if = proposal->subject->data.what_if;
    const struct cache *present = &what_if->tuning.present.setup.cache;
    const struct cache *needed = &what_if->uninterrupted.setup.cache;

    if (needed->bytes > present->bytes || needed->slots > present->slots) {
        proposal->plan = plan_cache(&what_if->uninterrupted);
        proposal->plan.follows_mending = true;
    }
}
