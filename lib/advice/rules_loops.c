/* The rules about loops that make more calls than they need. */
#include "advice/loop_fixes.h"
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"

#include <math.h>

/* Calls are small if there are so many for each open, and they move less than this. */
#define LEAST_SMALL_CALLS 100
#define LEAST_CALLS_PER_OPEN 8
#define SMALL_CALL_BYTES (16 * KIB)

/* A loop is healthy if it computes for longer, as a multiple of what its calls waste. */
#define MOST_TIME_BETWEEN_CALLS 7

/* Data is read again if it is asked for so many times over. */
#define LEAST_REPEATS 3

#define MOST_HELD_BYTES GIB /* of a dataset that the program is told to hold */
#define MOST_GATHERED_CALLS 1000
#define MOST_CALLS_PER_TINY_CHUNK 8
#define GATHERED_CHUNK_BYTES (64 * KIB) /* at most */
#define DECODE_NS_PER_BYTE 4
#define NS_PER_CHUNK 8000 /* to find or allocate one, and move it */

static uint64_t members_of(const struct evidence *evidence)
{
    return max_u64(1, evidence->alike.members);
}

/* Whether the program can hold all of it, and would not move much that it leaves out now. */
static bool is_used_whole(const struct evidence *evidence)
{
    const struct group_usage *group = evidence->group;

    return layout_bytes(&evidence->dataset->layout) <= MOST_HELD_BYTES &&
           2 * group->distinct_bytes >= group->dataset_bytes;
}

/* Gives the bytes that the mended program moves. */
static uint64_t cure_small_reads(const struct evidence *evidence, struct finding *finding)
{
    const struct group_usage *group = evidence->group;
    uint64_t bytes = layout_bytes(&evidence->dataset->layout);

    if (is_used_whole(evidence) ||
        bytes <= (group->in_order ? LOOP_BLOCK_BYTES : MOST_HELD_BYTES)) {
        finding->fix = fix_read_once(evidence);
        return group->dataset_bytes;
    }

    finding->fix = fix_read_in_blocks(evidence);
    return group->in_order ? group->distinct_bytes : group->dataset_bytes;
}

/* Whether a copy that is read before the loop may go stale. */
static bool is_changed_in_loop(const struct evidence *evidence)
{
    const struct group_usage *group = evidence->group;
    bool is_filled_at_creation = evidence->program.creates &&
                                 group->usage.writes <= members_of(evidence) &&
                                 group->usage.requested_written_bytes >= group->dataset_bytes;

    return group->usage.writes > 0 && !is_filled_at_creation;
}

/* A chunk that holds only a few appends' rows costs as much as they do, so neither fewer calls
 * nor larger chunks help alone. Gives chunks for so many calls, or ones of rank 0. */
static struct shape chunk_for_gathered_rows(const struct evidence *evidence, uint64_t calls)
{
    const struct group_usage *group = evidence->group;
    const struct layout *layout = &evidence->dataset->layout;
    if (layout->chunk.rank == 0 || layout_bytes(layout) == 0 || group->chunks_are_blamed ||
        !evidence->program.creates || evidence->program.parallel ||
        why_chunks_must_stay(evidence->dataset, &evidence->program))
        return (struct shape){0};
    if (!loop_appends_rows(evidence))
        return (struct shape){0};

    uint64_t row_bytes = layout_bytes(layout) / layout->shape.dim[0];
    uint64_t call_rows = group->usage.requested_written_bytes / group->usage.writes / row_bytes;
    uint64_t chunk_row_bytes = layout_chunk_bytes(layout) / layout->chunk.dim[0];

    struct shape chunk = layout->chunk;
    chunk.dim[0] = min_u64(min_u64(calls * call_rows, layout->shape.dim[0]),
                           GATHERED_CHUNK_BYTES / chunk_row_bytes);

    bool is_tiny = layout->chunk.dim[0] <= MOST_CALLS_PER_TINY_CHUNK * call_rows &&
                   layout->chunk.dim[0] * MOST_CALLS_PER_TINY_CHUNK <= chunk.dim[0];
    return is_tiny ? chunk : (struct shape){0};
}

static uint64_t cure_small_writes(const struct evidence *evidence, struct finding *finding)
{
    const struct group_usage *group = evidence->group;
    const struct usage *usage = &group->usage;

    uint64_t held_calls = usage->writes / members_of(evidence);
    if (is_used_whole(evidence) && loop_can_write_once(evidence)) {
        finding->fix = fix_write_once(evidence);
    } else {
        held_calls = min_u64(held_calls, MOST_GATHERED_CALLS);
        finding->fix = fix_write_in_blocks(evidence, held_calls);
    }

    finding->plan.chunk = chunk_for_gathered_rows(evidence, held_calls);
    if (finding->plan.chunk.rank)
        finding->message = text_format(
            "%s Its chunks hold only %s, and each costs about as much as a call, so change both.",
            finding->message,
            label_bytes((double)layout_chunk_bytes(&evidence->dataset->layout)).text);

    finding->message =
        text_format("%s A crash then loses up to %s calls' worth of data that is still in memory.",
                    finding->message, label_count((double)held_calls).text);
    return group->in_order ? group->distinct_bytes : group->dataset_bytes;
}

/* What the calls take beyond moving so many bytes in large ones. Unless the plan has other chunks,
 * each that is filtered now is taken to be filtered then too. */
static double saving_over_bulk(const struct evidence *evidence, const struct plan *plan,
                               uint64_t bytes)
{
    const struct usage *usage = &evidence->group->usage;
    struct layout layout = evidence->dataset->layout;
    double filters_ns = (double)usage->time.filters_ns;
    if (plan->chunk.rank) {
        layout.chunk = plan->chunk;
        filters_ns = bulk_filters_ns(usage);
    }

    double needed_ns = bulk_ns(bytes) + (double)usage->flush_ns;
    if (layout.chunk.rank)
        needed_ns += NS_PER_CHUNK * (double)bytes / (double)layout_chunk_bytes(&layout);
    if (layout.filtered)
        needed_ns += fmax(filters_ns, DECODE_NS_PER_BYTE * (double)bytes);
    if (evidence->dataset->type.variable_length)
        needed_ns += (double)usage->time.io_ns;

    /* Dask's tasks are there with any reads. */
    struct call_site site = evidence->program.site;
    site.under_dask = false;

    /* Where that is most of their time, tiny chunks or the filters are to blame. */
    double calls_s = seconds_of_calls(evidence, &site, usage);
    if (2 * saving_in_hdf5(evidence, needed_ns) > calls_s)
        return 0;

    if (site.opens_for_each_call)
        return calls_s + saving_in_hdf5(evidence, (double)usage->lead_in.metadata_ns) -
               saving_in_hdf5(evidence, needed_ns);
    return calls_s - saving_in_hdf5(evidence, needed_ns + (double)usage->time.metadata_ns);
}

static const char *cost_phrase(const struct evidence *evidence)
{
    const struct usage *usage = &evidence->group->usage;
    double all_s = seconds_of_calls(evidence, &evidence->program.site, usage);
    double wrapper_s = wrapper_seconds(evidence, &evidence->program.site, usage);

    if (!interface_is_python(evidence->program.site.interface))
        return text_format("They take %s", label_seconds(all_s).text);
    return text_format("They take %s in HDF5, and about %s in the Python around it",
                       label_seconds(all_s - wrapper_s).text, label_seconds(wrapper_s).text);
}

static bool is_read_again(const struct evidence *evidence)
{
    const struct group_usage *group = evidence->group;
    const struct usage *usage = &group->usage;

    /* Each process needs its own copy. */
    double copies = (double)usage->processes / (double)members_of(evidence);
    return usage->writes == 0 && !usage->changed_by_others && group->distinct_bytes > 0 &&
           group->distinct_bytes <= MOST_HELD_BYTES &&
           (double)usage->requested_read_bytes >=
               LEAST_REPEATS * fmax(1, copies) * (double)group->distinct_bytes;
}

bool calls_are_small(const struct usage *usage, const struct call_site *site)
{
    uint64_t calls = usage_transfers(usage);
    uint64_t own_opens = site->opens_for_each_call ? usage->file_opens : usage->sessions;

    return calls >= max_u64(LEAST_SMALL_CALLS, LEAST_CALLS_PER_OPEN * own_opens) &&
           usage_requested_bytes(usage) / calls < SMALL_CALL_BYTES && !usage->direct_chunks;
}

static bool loop_computes(const struct evidence *evidence, double saving_s)
{
    double between_ns = (double)evidence->group->usage.lead_in.program_ns;

    return between_ns / NS_PER_S * evidence->run->program_scale >
           MOST_TIME_BETWEEN_CALLS * saving_s;
}

bool find_small_calls(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *usage = &evidence->group->usage;
    uint64_t calls = usage_transfers(usage);
    if (!calls_are_small(usage, &evidence->program.site))
        return false;

    /* A program that flushes each write wants it stored, and flush-per-write speaks to that. */
    if (evidence->group->flushes_are_blamed)
        return false;

    /* What waits in memory would be out of date, or kept from another program. */
    if (usage->changed_by_others || (usage->writes > 0 && has_live_readers(evidence)))
        return false;

    const char *resizes = "";
    if (usage->resizes > 0)
        resizes = text_format(", with %s resizes", label_count((double)usage->resizes).text);
    finding->message = text_format(
        "%s calls %s %s each%s. %s, which is nearly all the cost of calling and not of the data.",
        label_count((double)calls).text, usage->writes ? "move" : "read",
        label_bytes((double)usage_requested_bytes(usage) / (double)calls).text, resizes,
        cost_phrase(evidence));

    bool writes = usage->writes >= LEAST_SMALL_CALLS / 2;
    uint64_t bytes =
        writes ? cure_small_writes(evidence, finding) : cure_small_reads(evidence, finding);
    if (!writes && is_changed_in_loop(evidence))
        finding->fix = fix_keep_copy(evidence);

    finding->saving_s = saving_over_bulk(evidence, &finding->plan, bytes);
    return is_worth_saving(evidence, finding->saving_s) &&
           !loop_computes(evidence, finding->saving_s);
}

/* As where each file of a series has the same grid. */
static bool copies_are_read(const struct evidence *evidence, struct finding *finding)
{
    const struct group_usage *group = evidence->group;

    /* compat="override" would take the first file's for every variable, equal or not. */
    struct wordings first_only = {
        .in[INTERFACE_XARRAY] = text_format(
            "first = {}; options = dict(preprocess=lambda part: part.assign({name: "
            "first.setdefault(name, part[name].variable) for name in (%s)}))  # xarray: "
            "open_mfdataset(..., **options), for these files",
            group->copied_names),
        .otherwise = "Read it from the first of these files only.",
    };

    const struct usage *usage = &group->usage;
    double calls_s = seconds_of_calls(evidence, &evidence->program.site, usage);

    finding->saving_s = calls_s * (1 - 1 / (double)group->copies);
    finding->message =
        text_format("Each of %s files is asked for its own copy of the same data, %s in all. %s. "
                    "The copies are "
                    "equal in every element and attribute.",
                    label_count((double)group->copies).text,
                    label_bytes((double)usage->requested_read_bytes).text, cost_phrase(evidence));
    finding->fix = fix_worded(&first_only, evidence->dataset, &evidence->program);
    return is_worth_saving(evidence, finding->saving_s);
}

static const char *fix_reading_again(const struct evidence *evidence)
{
    static const struct wordings keep_it = {
        .otherwise =
            "Keep what the first read gives, and use that again. Copy it before changing it."};

    const char *fix = is_used_whole(evidence)
                          ? fix_read_once(evidence)
                          : fix_worded(&keep_it, evidence->dataset, &evidence->program);
    if (evidence->program.site.interface != INTERFACE_PYTABLES ||
        evidence->dataset->type.type_class != TYPE_COMPOUND)
        return fix;

    return text_format("d.colinstances[column].create_index()  # PyTables: if queries scan it; "
                       "once, for the column that they test, with the file open to write\n%s",
                       fix);
}

bool find_read_again(const struct evidence *evidence, struct finding *finding)
{
    if (evidence->files)
        return objects_are_used_again(evidence, finding);

    const struct group_usage *group = evidence->group;
    const struct usage *usage = &group->usage;
    if (group->copies > 1)
        return copies_are_read(evidence, finding);
    if (!is_read_again(evidence) || find_small_calls(evidence, &(struct finding){0}))
        return false;

    double copies = fmax(1, (double)usage->processes / (double)members_of(evidence));
    double repeats = (double)usage->requested_read_bytes / (double)group->distinct_bytes;
    finding->saving_s =
        seconds_of_calls(evidence, &evidence->program.site, usage) * (1 - copies / repeats);

    finding->message =
        text_format("%s reads ask for %s, which is %s times the %s that they touch%s. %s.",
                    label_count((double)usage->reads).text,
                    label_bytes((double)usage->requested_read_bytes).text,
                    label_factor(repeats).text, label_bytes((double)group->distinct_bytes).text,
                    evidence->program.site.under_dask
                        ? ": each load or compute of a lazy array reads its pieces again, whole"
                        : "",
                    cost_phrase(evidence));
    finding->fix = fix_reading_again(evidence);
    return is_worth_saving(evidence, finding->saving_s);
}
