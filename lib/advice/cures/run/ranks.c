/* What the ranks of an MPI job do to one file. A call may be made collective only if all ranks were
 * seen to make it alike: otherwise the job would hang. */
#include "advice/cures/cures.h"

#include <math.h>

#define MOST_CHUNK_BYTES (2 * GIB)
#define GATHERED_BYTES (16 * MIB) /* in one request of MPI-IO's collective buffering */

static double moved_bytes(const struct usage *usage)
{
    return (double)(usage->io.read_bytes + usage->io.written_bytes);
}

/* Whether the ranks' selections lie among each other, so that each is many pieces in the file. */
static bool is_moved_in_pieces(const struct subject *subject)
{
    const struct usage *usage = &subject->data.usage;

    return usage->mpi.transfers > 0 && subject->file.usage.processes > 1 &&
           file_io_calls(&usage->io) >= (uint64_t)LEAST_REPEATS * usage->mpi.transfers &&
           2 * usage_requested_bytes(usage) >= subject->data.bytes;
}

/* HDF5's own time is for each piece too. */
static void claim_requests(struct proposal *proposal, double requests, double bytes,
                           double joining_s)
{
    const struct subject *subject = proposal->subject;
    const struct usage *usage = &subject->data.usage;

    proposal->now =
        counted_traffic(subject->run, (double)file_io_calls(&usage->io), moved_bytes(usage));
    proposal->cured = counted_traffic(subject->run, requests, bytes);
    proposal->cured.seconds += joining_s;
    claim_shares(proposal, subject, ON_TRANSFERS, IN(IO) | IN(LIBRARY),
                 proposal->cured.seconds / proposal->now.seconds);
}

static const char *pieces_message(const struct choice *choice)
{
    const struct usage *usage = &choice->subject.data.usage;
    const struct mpi_usage *mpi = &usage->mpi;
    double requests = (double)file_io_calls(&usage->io);

    const char *how = "independent";
    if (mpi->were_collective > 0)
        how = "collective, but MPI-IO did not join their pieces";
    if (mpi->were_collective < mpi->asked_collective)
        how = text_format("to be collective, but were not, since %s",
                          mpi->causes ? mpi_causes_text(mpi->causes)
                                      : "HDF5 took each chunk by itself");

    return text_format(
        "The ranks' %s transfers reach the file as %s requests of %s. They were %s. %s.",
        label_count(mpi->transfers).text, label_count(requests).text,
        label_bytes(moved_bytes(usage) / requests).text, how, cost_phrase(choice));
}

static bool blocks_tile(const struct shape *block, const struct layout *layout)
{
    for (unsigned i = 0; i < block->rank; i++)
        if (block->dim[i] == 0 || layout->shape.dim[i] % block->dim[i] != 0)
            return false;
    return block->rank > 0 && block->rank == layout->shape.rank &&
           shape_elements(block) * layout->element_bytes <= MOST_CHUNK_BYTES;
}

/* Under MPI, chunks are filled when they are made, unless that is turned off. */
static void propose_chunks(const struct subject *subject, struct proposal *proposal)
{
    const struct dataset_facts *data = &subject->data;
    if (!is_moved_in_pieces(subject) || !subject->program.creates || !can_skip_filling(subject) ||
        !blocks_tile(&data->usual_box, &subject->dataset.layout) ||
        why_chunks_must_stay(&subject->dataset, &subject->program))
        return;

    proposal->form = hash_text(0, label_shape(&data->usual_box, "x").text);
    claim_requests(proposal, data->usage.mpi.transfers, (double)usage_requested_bytes(&data->usage),
                   0);
}

static void word_chunks(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct shape *chunk = &subject->data.usual_box;
    struct wordings wordings = {
        .fix = FIX_rank_chunks,
        .in[INTERFACE_C] = text_format(
            "H5Pset_chunk(dcpl, %u, (hsize_t[]){%s}); H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER); "
            "/* C: where the dataset is created */",
            chunk->rank, label_shape(chunk, ", ").text),
        .in[INTERFACE_FORTRAN] = text_format(
            "call h5pset_chunk_f(dcpl, %u, [integer(hsize_t) :: %s], error) ! Fortran: where the "
            "dataset is created\ncall h5pset_fill_time_f(dcpl, H5D_FILL_TIME_NEVER_F, error) ! "
            "Fortran",
            chunk->rank, label_fortran_shape(chunk).text),
        .otherwise = text_format("Create it in chunks of %s, with no filling.",
                                 label_shape(chunk, "x").text),
    };

    finding->message = text_format(
        "%s In a chunk of its own, a rank's block is one request; with another number of ranks, "
        "use "
        "the shape of the block then. The file's readers need no change. After a crash, an element "
        "that was not written holds no fill value.",
        pieces_message(choice));
    finding->action = text_format("Giving each rank a chunk of %s", subject_name(subject));
    finding->fix = fix_worded(&wordings, &subject->dataset, &subject->program);
}

const struct cure cure_chunk_for_each_rank = {
    .code = "independent-io",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .propose = propose_chunks,
    .word = word_chunks,
};

/* "" if the program needs no change, and NULL if none is known. */
static const char *fix_collective(const struct subject *subject)
{
    static const struct wordings collective = {
        .fix = FIX_collective,
        .in[INTERFACE_C] = "H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE); /* C: then give dxpl to "
                           "H5Dread or H5Dwrite */",
        .in[INTERFACE_FORTRAN] = "call h5pset_dxpl_mpio_f(dxpl, H5FD_MPIO_COLLECTIVE_F, error) ! "
                                 "Fortran: then give it as xfer_prp",
        .otherwise = "Make those reads or writes collective.",
    };
    const struct mpi_usage *mpi = &subject->data.usage.mpi;

    if (mpi->asked_collective < mpi->transfers)
        return subject->file.usage.ranks_transfer_otherwise
                   ? NULL
                   : fix_worded(&collective, &subject->dataset, &subject->program);
    if (mpi->causes == MPI_CAUSE_CONVERSION)
        return fix_conversion(subject);
    return mpi->were_collective > 0 ? "" : NULL;
}

/* The ranks then pass the data to those that move it, and MPI-IO still goes through each piece. */
static void propose_collective(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *usage = &subject->data.usage;
    double bytes = (double)usage_requested_bytes(usage);
    if (!is_moved_in_pieces(subject) || !fix_collective(subject))
        return;

    claim_requests(proposal, fmax(usage->mpi.transfers, bytes / GATHERED_BYTES), 2 * bytes,
                   (double)file_io_calls(&usage->io) * usual_costs.access);
}

static void word_collective(struct choice *choice, struct finding *finding)
{
    finding->message = text_format(
        "%s ROMIO joins the pieces of a collective transfer; Open MPI's own I/O may not.",
        pieces_message(choice));
    finding->action = text_format("Moving %s collectively", subject_name(&choice->subject));
    finding->fix =
        text_join(fix_collective(choice->proposals[0]->subject), "\n",
                  "export OMPI_MCA_io=^ompio  # before mpirun: Open MPI then uses ROMIO");
}

const struct cure cure_transfer_collectively = {
    .code = "independent-io",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .is_another_way = true,
    .propose = propose_collective,
    .word = word_collective,
};

static void propose_metadata(const struct subject *subject, struct proposal *proposal)
{
    const struct file_usage *usage = &subject->file.usage;
    struct bucket all = subject_sum(subject, ON_ALL & ~ON_TRANSFERS);
    double ranks = (double)usage->processes / (double)subject_members(subject);
    if (!usage->is_parallel || usage->ranks_read_other_metadata || ranks < 2 ||
        2 * all.io.metadata_read_bytes <= all.io.metadata_written_bytes)
        return;

    double requests = (double)all.io.metadata_calls, bytes = (double)all.io.metadata_read_bytes;
    proposal->now = counted_traffic(subject->run, requests, bytes);
    proposal->cured = counted_traffic(subject->run, requests / ranks, bytes / ranks);

    /* They wait side by side, so it saves time only as far as they are in each other's way. */
    EACH_BUCKET (bucket, subject, ON_ALL & ~ON_TRANSFERS)
        if (bucket->io.metadata_read_bytes > 0 && bucket->operation != OPERATION_FILE)
            claim_share(proposal, bucket, IN(IO), 1 / ranks);
}

/* HDF5 1.10.5 to 1.10.8, and 1.12 before 1.12.2, heed the setting only in a call's own list. */
static const char *fix_metadata(const struct subject *subject)
{
    const struct program *program = &subject->program;
    struct application call;
    const char *list = call_at(program, &program->site, "H5Dopen H5Dopen2", &call) ? "dapl"
                       : call_at(program, &program->site, "H5Oopen", &call)        ? "lapl"
                                                                                   : "gapl";
    struct wordings collective = {
        .fix = FIX_collective_metadata,
        .in[INTERFACE_C] = text_format(
            "H5Pset_all_coll_metadata_ops(fapl, 1); /* C: before the file is opened with fapl */\n"
            "H5Pset_all_coll_metadata_ops(%s, 1); /* C: then give %s to each open */",
            list, list),
        .otherwise = "Turn collective metadata reads on, in the file's access list and in that of "
                     "each open.",
    };
    return fix_worded(&collective, &subject->dataset, program);
}

static void word_metadata(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct counted_work *now = &choice->proposals[0]->now;

    finding->message = text_format(
        "Every rank reads the same metadata for itself: %s requests of %s in all. One rank can "
        "read "
        "it for the others, which gains as far as the requests are in each other's way. All ranks "
        "must then go on opening the same objects in the same order, or the job hangs.",
        label_count(now->requests).text, label_bytes(now->bytes / now->requests).text);
    finding->action = "Reading metadata collectively";
    finding->fix = fix_metadata(subject);
}

const struct cure cure_read_metadata_collectively = {
    .code = "independent-io",
    .subjects = SUBJECT_FILES,
    .propose = propose_metadata,
    .word = word_metadata,
};

/* By what the ranks ask for, since MPI-IO may have one move it for all. */
static void propose_sharing(const struct subject *subject, struct proposal *proposal)
{
    const struct rank_shares *ranks = &subject->run->ranks;
    if (ranks->count < 2 || ranks->bytes == 0 || !subject->file.usage.is_parallel ||
        subject->dataset.layout.shape.rank == 0 ||
        subject->dataset.layout.shape.dim[0] < ranks->count)
        return;

    double kept = (double)ranks->bytes / (double)ranks->count / (double)ranks->busiest_bytes;
    claim_shares(proposal, subject, ON_TRANSFERS, IN_ALL, kept);

    /* The others wait for it in their next collective call. */
    struct bucket own = subject_sum(subject, ON_TRANSFERS);
    EACH_BUCKET (bucket, subject_files(subject), ON(FILE) | ON(FLUSH))
        if (file_io_calls(&bucket->io) == 0 &&
            bucket->seconds[COST_IO] <= (double)ranks->count * bucket_seconds(&own))
            claim_share(proposal, bucket, IN(IO), kept);
}

static const char *share_in_c(const struct shape *shape)
{
    const char *origin = "", *row = "";
    for (unsigned axis = 1; axis < shape->rank; axis++) {
        origin = text_format("%s, 0", origin);
        row = text_format("%s, %zu", row, shape->dim[axis]);
    }

    return text_format(
        "hsize_t first = (hsize_t)%zu * rank / ranks, share[] = {(hsize_t)%zu * (rank + 1) / ranks "
        "- "
        "first%s}; /* C: the rows that this rank holds and moves */\n"
        "H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){first%s}, NULL, share, NULL); "
        "memory = "
        "H5Screate_simple(%u, share, NULL); /* C: on every rank, before its read or write */",
        shape->dim[0], shape->dim[0], row, origin, shape->rank);
}

static void word_sharing(struct choice *choice, struct finding *finding)
{
    choice->subject.program.site = choice->proposals[0]->subject->program.user;

    const struct subject *subject = &choice->subject;
    const struct rank_shares *ranks = &subject->run->ranks;
    struct wordings wordings = {
        .fix = FIX_share_rows,
        .in[INTERFACE_C] = share_in_c(&subject->dataset.layout.shape),
        .otherwise = "Let each rank hold an equal share of its rows, and move those itself.",
    };

    finding->message =
        text_format("Rank %zu reads or writes %.0f%% of the %s that all %s ranks do, while the "
                    "others wait. %s. "
                    "Equal shares gain as far as the storage serves several ranks at once.",
                    ranks->busiest, 100 * (double)ranks->busiest_bytes / (double)ranks->bytes,
                    label_bytes((double)ranks->bytes).text, label_count((double)ranks->count).text,
                    cost_phrase(choice));
    finding->action = text_format("Sharing %s among the ranks", subject_name(subject));
    finding->fix = fix_worded(&wordings, &subject->dataset, &subject->program);
}

const struct cure cure_share_the_work = {
    .code = "rank-imbalance",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .is_last_resort = true,
    .propose = propose_sharing,
    .word = word_sharing,
};
