/* Building the index of a PyTables table once, or not at all. */
#include "advice/cures/cures.h"

#include <math.h>

static void propose_at_the_end(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *usage = &subject->data.usage;
    if (!subject->program.updates_index || subject->run->writes_for_live_readers)
        return;

    /* Each array is then written about once. */
    double kept = fmin(1, (double)usage->processes / (double)max_u64(1, usage->writes));
    double requests = (double)file_io_calls(&usage->io);
    double bytes = (double)max_u64(usage->requested_written_bytes, usage->io.written_bytes);

    proposal->now = counted_traffic(subject->run, requests, bytes);
    proposal->cured = counted_traffic(subject->run, kept * requests, kept * bytes);
    claim_shares(proposal, subject, ON_ALL, IN_ALL, kept);

    /* PyTables also reads the table's last rows again at each append. */
    uint32_t site = subject_sum(subject, ON(WRITE)).site;
    EACH_BUCKET (bucket, subject_files(subject), ON(READ))
        if (bucket->site == site)
            claim_share(proposal, bucket, IN_ALL, kept);
    claim_for_later(proposal, subject_files(subject), ON_ALL);
}

static void word_at_the_end(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct usage *usage = &subject->data.usage;

    finding->message = text_format(
        "Each append to this table also updates its index, and flushes each array of that: %s "
        "flushes wrote %s of it. Build the index once, at the end. A crash then loses no more rows "
        "than now, only the index.",
        label_count((double)usage->flushes).text,
        label_bytes((double)usage->io.written_bytes).text);
    finding->action = "Building the table's index once, at the end,";

    const char *key = pandas_key(&subject->dataset);
    struct wordings wordings = {
        .fix = FIX_index_at_end,
        .in[INTERFACE_PYTABLES] =
            "table.autoindex = False  # PyTables: before the loop\n"
            "table.reindex_dirty(); table.autoindex = True  # PyTables: after it",
        .in[INTERFACE_PANDAS] = text_format(
            "if %s in store: store.get_storer(%s).table.autoindex = False  # pandas: before the "
            "loop\n"
            "store.append(%s, frame, index=False)  # pandas: with the other arguments that it had\n"
            "table = store.get_storer(%s).table; table.reindex_dirty(); table.autoindex = True; "
            "store.create_table_index(%s)  # pandas: after the loop",
            key, key, key, key, key),
        .otherwise = "Turn the table's autoindex off before the loop, and index it once after.",
    };
    finding->fix = fix_worded(&wordings, &subject->dataset, &subject->program);
}

const struct cure cure_index_at_the_end = {
    .code = "flush-per-write",
    .subjects = SUBJECT_INDEXES,
    .propose = propose_at_the_end,
    .word = word_at_the_end,
};

/* PyTables builds one only when it is told to, but pandas unless it is told not to. */
static void propose_none(const struct subject *subject, struct proposal *proposal)
{
    if (subject->program.site.interface == INTERFACE_PANDAS && subject->data.usage.writes > 0 &&
        !subject->program.updates_index)
        claim_shares(proposal, subject, ON_ALL, IN_ALL, 0);
}

static void word_none(struct choice *choice, struct finding *finding)
{
    static const struct wordings no_index = {
        .fix = FIX_no_index,
        .edits[INTERFACE_PANDAS] = {"to_hdf put append", "index=False", .positional = 3},
        .in[INTERFACE_PANDAS] =
            "options = dict(index=False)  # pandas: to_hdf(..., **options), or append",
    };

    /* Not where the store is closed, which writes the last of them. */
    choice->subject.program.site = choice->proposals[0]->subject->program.site;
    finding->message = text_format(
        "pandas builds an index of the table's own index and of each data column, which takes %s. "
        "Without them a select with where= gives the same rows, but scans the table; "
        "create_table_index adds one later, for just the columns that need it.",
        label_seconds(choice->saving_s).text);
    finding->action = "Building no index";
    finding->fix = fix_worded(&no_index, &choice->subject.dataset, &choice->subject.program);
}

const struct cure cure_build_no_index = {
    .code = "table-index",
    .subjects = SUBJECT_INDEXES,
    .propose = propose_none,
    .word = word_none,
};
