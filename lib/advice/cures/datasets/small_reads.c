/* Reading in one call, or in large blocks, what a loop reads a little at a time. */
#include "advice/cures/cures.h"

#include <math.h>

#define BLOCK_BYTES (4 * MIB) /* of the pieces in which a large dataset is read */

/* Whether a copy that is read before the loop may go stale. */
static bool is_changed_in_loop(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    bool is_filled_at_creation = subject->program.creates &&
                                 data->usage.writes <= subject_members(subject) &&
                                 data->usage.requested_written_bytes >= data->bytes;

    return data->usage.writes > 0 && !is_filled_at_creation;
}

/* The memory for all of it has to be touched. That is the smaller change, unless it costs much of
 * what the calls do. */
static bool is_read_at_once(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    uint64_t bytes = layout_bytes(&subject->dataset.layout);
    if (!data->in_order || bytes <= BLOCK_BYTES)
        return bytes <= MOST_HELD_BYTES;

    double call_s = usual_costs.access + wrapper_call_s(&subject->program.site);
    double holding_s = (double)data->bytes * usual_costs.held_byte;
    return is_used_whole(subject) &&
           (!data->by_whole_rows ||
            MACHINE_SPREAD * holding_s < (double)data->usage.reads * call_s);
}

static uint64_t rows_of_block(const struct layout *layout)
{
    uint64_t row_bytes = layout_bytes(layout) / max_u64(1, layout->shape.dim[0]);

    return max_u64(1, BLOCK_BYTES / max_u64(1, row_bytes));
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct dataset_facts *data = &subject->data;
    const struct usage *usage = &data->usage;
    const struct layout *layout = &subject->dataset.layout;

    /* What waits in memory would be out of date. */
    if (usage->changed_by_others || usage->direct_chunks || usage->requested_read_bytes == 0)
        return;

    /* Calls that each take it all are not small: they read it again. */
    if (usage->requested_read_bytes / max_u64(1, usage->reads) >=
        max_u64(BLOCK_BYTES, layout_bytes(layout)))
        return;

    /* Under dask, the size of the calls is that of its blocks. */
    if (subject->program.site.under_dask && 2 * data->distinct_bytes >= data->bytes)
        return;

    /* PyTables reads an indexed table to index new rows, and a few of its rows for a query. */
    if (subject->dataset.has_index && (usage->writes > 0 || !is_used_whole(subject)))
        return;

    bool at_once = is_read_at_once(subject);
    uint64_t bytes = at_once || !data->in_order ? data->bytes : data->distinct_bytes;
    uint64_t opens =
        subject->program.site.opens_for_each_call ? usage->file_opens : usage->sessions;
    uint64_t calls = max_u64(max_u64(opens, usage->processes), at_once ? 0 : bytes / BLOCK_BYTES);

    /* Each process, and each open that has to stay, reads it for itself. */
    double all_bytes = (double)bytes;
    if (!data->in_order || at_once)
        all_bytes *= (double)max_u64(opens, usage->processes) / (double)subject_members(subject);
    if (usage->reads < LEAST_REPEATS * calls)
        return;

    proposal->form = is_changed_in_loop(subject) ? 0 : at_once ? 1 : 1 + rows_of_block(layout);

    EACH_BUCKET (bucket, subject, ON(READ)) {
        double share = (double)bucket->requested_bytes / (double)usage->requested_read_bytes;
        double own_calls = fmax(1, (double)calls * (double)bucket->count / (double)usage->reads);
        if ((double)bucket->count < LEAST_REPEATS * own_calls)
            continue;

        claim_fewer_calls(proposal, subject, bucket,
                          (struct fewer_calls){own_calls, share * all_bytes,
                                               layout->chunk.rank ? layout_chunk_bytes(layout) : 0,
                                               at_once});
        claim_wrappers_calls(proposal, bucket, own_calls / (double)bucket->count);
        if (at_once)
            proposal->added_s += share * all_bytes * usual_costs.held_byte / bucket->processes;
    }
}

static const char *blocks_of(const char *array, uint64_t rows, const char *interface)
{
    return text_format(
        "blocks = (%s[i:min(i + %zu, stop)] for i in range(start, stop, %zu))  # %s: "
        "loop over each block in memory",
        array, rows, rows, interface);
}

static const char *fix_read_in_blocks(const struct subject *subject)
{
    uint64_t rows = rows_of_block(&subject->dataset.layout);
    struct wordings wordings = {
        .fix = FIX_read_blocks,
        .in[INTERFACE_H5PY] = blocks_of("d", rows, "h5py"),
        .in[INTERFACE_NETCDF_PYTHON] = blocks_of("variable", rows, "netCDF4-python"),
        .otherwise =
            text_format("Read %zu rows in each call, and loop over those in memory.", rows),
    };
    return fix_worded(&wordings, &subject->dataset, &subject->program);
}

static void word(struct choice *choice, struct finding *finding)
{
    static const struct wordings keep_copy = {
        .otherwise = "Let the loop read from a copy in memory. Make each write to both the dataset "
                     "and the copy.",
    };
    const struct subject *subject = &choice->subject;
    bool at_once = is_read_at_once(choice->proposals[0]->subject);

    finding->message = small_calls_message(choice, "read");
    finding->action = text_format("Reading %s %s", subject_name(subject),
                                  at_once ? "in one call" : "in large blocks");
    if (is_changed_in_loop(choice->proposals[0]->subject))
        finding->fix = fix_worded(&keep_copy, &subject->dataset, &subject->program);
    else
        finding->fix = at_once ? fix_read_once(choice) : fix_read_in_blocks(subject);
}

const struct cure cure_read_in_fewer_calls = {
    .code = "small-calls",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .propose = propose,
    .word = word,
};
