/* Fitting dask's blocks and the stored chunks to each other. Tasks run in no set order, and perhaps
 * in other processes, so no cache makes up for a block that cuts across chunks. */
#include "advice/cures/cures.h"
#include "base/paths.h"

#include <math.h>

#define GOOD_BLOCK_BYTES (16 * MIB) /* a task of less than a sixteenth of it is mostly overhead */
#define SMALL_BLOCK_BYTES MIB
#define MOST_CHUNK_BYTES (64 * MIB)

/* xarray reads those itself, as it opens a file. */
static bool is_coordinate(const struct subject *subject)
{
    return subject->program.axes &&
           strcmp(subject->program.axes, path_name(subject->dataset.name)) == 0;
}

static bool is_moved_by_tasks(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;

    return subject->program.site.under_dask && !is_coordinate(subject) &&
           data->usual_box.rank > 0 && data->usual_box.rank == subject->dataset.layout.shape.rank &&
           (double)usage_transfers(&data->usage) >= LEAST_GAIN * (double)subject_members(subject);
}

static uint64_t bytes_of(const struct shape *block, const struct layout *layout)
{
    return shape_elements(block) * layout->element_bytes;
}

/* The least that takes whole chunks; and more along the first axes, if that is small and the
 * program uses most of the data. */
static struct shape better_block(const struct subject *subject)
{
    const struct layout *layout = &subject->dataset.layout;
    struct shape block = subject->data.usual_box;

    for (unsigned i = 0; i < layout->chunk.rank; i++)
        block.dim[i] = min_u64(layout->shape.dim[i],
                               ceil_div(block.dim[i], layout->chunk.dim[i]) * layout->chunk.dim[i]);
    if (bytes_of(&block, layout) >= SMALL_BLOCK_BYTES / 2)
        return block;

    for (unsigned i = block.rank; i-- > 0;)
        block.dim[i] =
            min_u64(layout->shape.dim[i],
                    block.dim[i] * max_u64(1, GOOD_BLOCK_BYTES / bytes_of(&block, layout)));
    return block;
}

/* What is fetched or stored now, in chunks, is then about what is asked for. */
static double claim_whole_chunks(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *usage = &subject->data.usage;
    const struct layout *layout = &subject->dataset.layout;
    double requests = (double)file_io_calls(&usage->io);
    double chunk_bytes = (double)layout_chunk_bytes(layout);
    double bytes = layout->filtered ? requests * chunk_bytes
                                    : (double)(usage->io.read_bytes + usage->io.written_bytes);
    double needed_bytes = (double)usage_requested_bytes(usage);
    double needed = needed_bytes / chunk_bytes;
    double kept = fmin(1, counted_traffic(subject->run, needed, needed_bytes).seconds /
                              counted_traffic(subject->run, requests, bytes).seconds);

    if (requests >= LEAST_PROVING_REQUESTS) {
        proposal->now = counted_traffic(subject->run, requests, bytes);
        proposal->cured = counted_traffic(subject->run, kept * requests, kept * bytes);
    }
    claim_shares(proposal, subject, ON_ALL, IN_TRAFFIC, kept);
    return kept;
}

/* A program that selects little of the array has its selection for blocks. */
static void propose_blocks(const struct subject *subject, struct proposal *proposal)
{
    const struct dataset_facts *data = &subject->data;
    if (!is_moved_by_tasks(subject) || data->usage.writes > 0 ||
        2 * data->distinct_bytes < data->bytes)
        return;

    struct shape block = better_block(subject);
    double calls_kept = (double)shape_elements(&data->usual_box) / (double)shape_elements(&block);
    bool is_read_again =
        (double)data->usage.requested_read_bytes >= LEAST_GAIN * (double)data->distinct_bytes;
    if (calls_kept >= 1 || (is_read_again && !selections_cut_chunks(subject)))
        return;

    double traffic_kept =
        selections_cut_chunks(subject) ? claim_whole_chunks(subject, proposal) : 1;
    if (!selections_cut_chunks(subject))
        proposal->code = "small-calls";

    double copying_s = (double)data->usage.requested_read_bytes * usual_costs.copied_byte;
    double calling_s = (double)data->usage.reads * usual_costs.access;
    EACH_BUCKET (bucket, subject, ON(READ)) {
        claim_share(
            proposal, bucket, IN(LIBRARY),
            fmin(traffic_kept, (copying_s + calls_kept * calling_s) / (copying_s + calling_s)));
        claim_share(proposal, bucket, IN(WRAPPER), calls_kept);
        claim_wrappers_calls(proposal, bucket, calls_kept);
    }
    proposal->form = shape_elements(&block);
}

/* As xarray takes it: by the names of the axes, or else multiples of the stored chunks. */
static const char *block_by_axes(const struct shape *block, const struct program *program)
{
    const char *list = "";

    for (unsigned i = 0; i < block->rank && axis_name(program, i); i++)
        list = text_join(
            list, ", ", text_format("%s: %zu", text_literal(axis_name(program, i)), block->dim[i]));
    return *list ? text_format("{%s}", list) : "\"auto\"";
}

static const char *fix_blocks(const struct shape *block, const struct subject *subject)
{
    static const char openers[] = "open_dataset open_mfdataset open_dataarray";
    const struct program *program = &subject->program;
    const char *by_axes = block_by_axes(block, program);
    const char *given = text_format("chunks=%s", by_axes);
    const char *tuple = text_format("chunks=(%s,)", label_shape(block, ", ").text);
    struct wordings wordings = {
        .fix = FIX_larger_blocks,
        .place = AT_FILE_OPENER,
        .edits[INTERFACE_XARRAY] = {openers, given, .positional = 1, .is_elsewhere = true},
        .edits[INTERFACE_DASK] = {"from_array", tuple, .positional = 1, .drops_rest = true,
                                  .is_elsewhere = true},
        .in[INTERFACE_XARRAY] = text_format("options = dict(%s)  # xarray: open_dataset(..., "
                                            "**options), or open_mfdataset, with no later .chunk()",
                                            given),
        .in[INTERFACE_DASK] =
            text_format("options = dict(%s)  # dask: from_array(..., **options)", tuple),
        .otherwise = text_format("Give dask blocks of %s.", label_shape(block, "x").text),
    };

    /* The blocks may come from a later call. */
    struct application opener;
    if ((call_at(program, &program->file_opener, openers, &opener) ||
         call_in_file(program, openers, &opener)) &&
        !strstr(opener.head, "mfdataset") && !call_argument(&opener, SIZE_MAX, "chunks"))
        wordings.edits[INTERFACE_XARRAY] = (struct call_edit){
            "chunk", given, .drops_rest = true, .drops_keywords = true, .is_elsewhere = true};
    return fix_worded(&wordings, &subject->dataset, program);
}

static const char *cutting_phrase(const struct subject *subject, const char *verb)
{
    const struct usage *usage = &subject->data.usage;
    const struct layout *layout = &subject->dataset.layout;

    return text_format(
        "dask's blocks of %s cut across the stored chunks of %s, so HDF5 %s chunks "
        "%s times for what %s of them hold.",
        label_shape(&subject->data.usual_box, "x").text, label_shape(&layout->chunk, "x").text,
        verb, label_count((double)file_io_calls(&usage->io)).text,
        label_count(ceil((double)usage_requested_bytes(usage) / (double)layout_chunk_bytes(layout)))
            .text);
}

static void word_blocks(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    struct shape block = better_block(choice->proposals[0]->subject);

    finding->message = text_format(
        "%s Blocks of %s take %s each. A function that is mapped over blocks then sees other ones, "
        "and a sum may round differently.",
        selections_cut_chunks(subject) ? cutting_phrase(subject, "goes to the file for")
                                       : small_calls_message(choice, "read"),
        label_shape(&block, "x").text,
        label_bytes((double)bytes_of(&block, &subject->dataset.layout)).text);
    finding->action = text_format("Giving dask blocks of %s", label_shape(&block, "x").text);
    finding->fix = fix_blocks(&block, subject);
}

const struct cure cure_blocks_as_stored = {
    .code = "split-chunks",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .propose = propose_blocks,
    .word = word_blocks,
};

/* A large block is divided along its first axes, into equal parts. */
static struct shape chunk_for_blocks(const struct subject *subject)
{
    struct shape chunk = subject->data.usual_box;

    for (unsigned i = 0; i < chunk.rank; i++)
        for (uint64_t factor = 2;
             chunk.dim[i] > 1 && bytes_of(&chunk, &subject->dataset.layout) > MOST_CHUNK_BYTES;)
            if (chunk.dim[i] % factor == 0)
                chunk.dim[i] /= factor;
            else
                factor++;
    return chunk;
}

static void propose_chunks(const struct subject *subject, struct proposal *proposal)
{
    if (!is_moved_by_tasks(subject) || !subject->program.creates || !selections_cut_chunks(subject))
        return;

    proposal->plan.chunk = chunk_for_blocks(subject);
    proposal->form = hash_text(0, label_shape(&proposal->plan.chunk, "x").text);
    claim_shares(proposal, subject, ON(WRITE), IN(LIBRARY), claim_whole_chunks(subject, proposal));
}

static void word_chunks(struct choice *choice, struct finding *finding)
{
    finding->message = text_format("%s In chunks that match the blocks, each is stored once. The "
                                   "file's readers need no change.",
                                   cutting_phrase(&choice->subject, "reads or writes"));
    finding->action = text_format("Storing %s in chunks of %s", subject_name(&choice->subject),
                                  label_shape(&finding->plan.chunk, "x").text);
}

const struct cure cure_chunks_as_blocks = {
    .code = "split-chunks",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .propose = propose_chunks,
    .word = word_chunks,
};
