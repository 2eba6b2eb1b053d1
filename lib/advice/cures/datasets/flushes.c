/* Keeping one flush in many. A flush also stores data, so the words say what a crash then loses. */
#include "advice/cures/cures.h"

#include <math.h>

/* Always of the whole file: flushing only a dataset leaves the file's own records behind, and it
 * cannot be opened after a crash. */
static const char *fix_flush_rarely(const struct dataset *dataset, const struct program *program,
                                    uint64_t interval)
{
    const char *when = text_format("i %% %zu == %zu", interval, interval - 1);
    const char *in_fortran = text_format("if (mod(i, %zu) == 0)", interval);

    /* A program that flushes at each step need never close its file. */
    const char *last = "and once after the loop";

    struct wordings wordings = {
        .fix = FIX_flush_rarely,
        .in[INTERFACE_C] =
            text_format("if (%s) H5Fflush(file, H5F_SCOPE_GLOBAL); /* C: %s */", when, last),
        .in[INTERFACE_FORTRAN] = text_format(
            "%s call h5fflush_f(file, H5F_SCOPE_GLOBAL_F, error) ! Fortran: %s", in_fortran, last),
        .in[INTERFACE_NETCDF_C] =
            text_format("if (%s) nc_sync(ncid); /* netCDF: %s */", when, last),
        .in[INTERFACE_NETCDF_FORTRAN] =
            text_format("%s status = nf90_sync(ncid) ! netCDF-Fortran: %s", in_fortran, last),
        .in[INTERFACE_H5PY] = text_format("if %s: f.flush()  # h5py: %s", when, last),
        .in[INTERFACE_NETCDF_PYTHON] =
            text_format("if %s: f.sync()  # netCDF4-python: %s", when, last),
        .in[INTERFACE_PYTABLES] = text_format("if %s: f.flush()  # PyTables: %s", when, last),
        .otherwise = text_format("Gather %zu steps in memory, and write them at once.", interval),
    };
    wordings.own[program->site.interface] = fix_counted_flush(interval, program);
    if (dataset->framework != FRAMEWORK_PANDAS)
        return fix_worded(&wordings, dataset, program);

    wordings.in[INTERFACE_PANDAS] = text_format(
        "frames.append(frame.copy())  # pandas flushes at each append, so gather frames\n"
        "if %s or is_last: store.append(%s, pandas.concat(frames)); frames.clear()"
        "  # pandas: with the other arguments that it had",
        when, pandas_key(dataset));
    if (program->site.interface == INTERFACE_UNKNOWN)
        return wordings.in[INTERFACE_PANDAS];
    return fix_worded(&wordings, dataset, program);
}

/* Also those whose names are not alike. */
static bool line_flushes_several_files(const struct subject *subject)
{
    EACH_BUCKET (other, subject->run, ON(FLUSH))
        if (other->file != subject->files && other->count > 0 &&
            bucket_site(subject->run, other).place == subject->program.site.place)
            return true;
    return subject_members(subject_files(subject)) > 1;
}

static void advise_flushing_rarely(const struct subject *subject, uint64_t interval,
                                   struct finding *finding)
{
    struct program program = subject->program;
    program.has_several_files |= line_flushes_several_files(subject);

    finding->fix = fix_flush_rarely(&subject->dataset, &program, interval);
    finding->message = text_format(
        "%s %s A crash then loses what was written since the "
        "last flush, up to %s steps, and may damage a compressed chunk that those wrote to. Other "
        "readers see the data that much later.",
        finding->message,
        strstr(finding->fix, "in place of line") ? "Close or flush the file at the end."
                                                 : "The fix goes by the number of the step.",
        label_count((double)interval).text);
    finding->action = text_format("Keeping one flush in %s", label_count((double)interval).text);
}

/* netCDF and PyTables flush at each close, and a SWMR writer's flushes publish its steps. */
static double flushes_kept(const struct subject *subject, uint64_t flushes, uint64_t opens)
{
    if (subject->run->writes_for_live_readers || flushes == 0)
        return 1;

    uint64_t kept = max_u64(ceil_div(flushes, flush_interval_for(flushes)), opens);
    return flushes < LEAST_REPEATS * kept ? 1 : (double)kept / (double)flushes;
}

static bool is_modelled(const struct subject *subject)
{
    return subject->data.what_if && subject->data.what_if->interruption == INTERRUPTED_BY_FLUSHES;
}

static uint64_t flushes_of_each(const struct subject *subject)
{
    return is_modelled(subject) ? subject->data.what_if->flushes
                                : subject->data.usage.flushes / subject_members(subject);
}

/* The data itself has to be stored in any case. */
static void claim_by_counts(const struct subject *subject, struct proposal *proposal, double kept)
{
    const struct usage *usage = &subject->data.usage;
    const struct layout *layout = &subject->dataset.layout;
    double requests = (double)usage->io.write_calls;
    double bytes = (double)usage->io.written_bytes;
    if (requests == 0)
        return;

    double unit_bytes = layout->chunk.rank ? (double)layout_chunk_bytes(layout) : bytes / requests;
    double data_share = (double)usage->requested_written_bytes / (requests * unit_bytes);
    double requests_kept = layout->chunk.rank ? fmax(kept, data_share) : kept;

    proposal->now = counted_traffic(subject->run, requests, bytes);
    proposal->cured = counted_traffic(subject->run, requests * fmin(1, requests_kept),
                                      bytes * fmin(1, fmax(kept, data_share)));
    claim_shares(proposal, subject, ON(FLUSH), IN_ALL,
                 proposal->cured.seconds / proposal->now.seconds);
}

static void propose_for_datasets(const struct subject *subject, struct proposal *proposal)
{
    uint64_t opens = subject->data.usage.file_opens / subject_members(subject);
    double kept = flushes_kept(subject, flushes_of_each(subject), opens);
    if (kept == 1 || subject->program.updates_index)
        return;

    if (is_modelled(subject)) {
        plan_after_interruption(proposal);
        claim_by_model(proposal, &subject->data.what_if->uninterrupted);
        claim_shares(proposal, subject, ON(FLUSH), IN_CALLING, kept);
    } else {
        claim_by_counts(subject, proposal, kept);
    }

    EACH_BUCKET (bucket, subject_files(subject), ON(FLUSH))
        if (bucket->dataset == NO_INDEX)
            claim_share(proposal, bucket, IN_ALL, kept);

    claim_for_later(proposal, subject, ON_TRANSFERS | ON(RESIZE));

    /* Gathering frames spares pandas' appends too, which cost more than their flushes. */
    if (subject->program.site.interface != INTERFACE_PANDAS)
        return;
    EACH_BUCKET (bucket, subject, ON(WRITE) | ON(RESIZE)) {
        claim_share(proposal, bucket, IN_CALLING, kept);
        claim_wrappers_calls(proposal, bucket, kept);
    }
}

static void word_for_datasets(struct choice *choice, struct finding *finding)
{
    struct subject *subject = &choice->subject;
    const struct usage *usage = &subject->data.usage;
    uint64_t flushes = flushes_of_each(choice->proposals[0]->subject);
    uint64_t interval = flush_interval_for(flushes);

    if (is_modelled(subject))
        finding->message = word_interruption(
            choice, finding,
            text_format("It is flushed %s times, and each flush stores whole chunks again.",
                        label_count((double)flushes).text),
            text_format("with one flush in %s", label_count((double)interval).text));
    else
        finding->message = text_format(
            "%s flushes follow its writes, and each stores whole chunks and metadata again: %s of "
            "raw data was written for %s. Keeping one flush in %s divides that by about as much.",
            label_count((double)flushes).text, label_bytes((double)usage->io.written_bytes).text,
            label_bytes((double)usage->requested_written_bytes).text,
            label_count((double)interval).text);

    /* The fix goes where the program flushes, whichever line takes longer. */
    struct bucket flushing = subject_sum(subject_files(subject), ON(FLUSH));
    if (flushing.site != NO_INDEX)
        subject->program.site = bucket_site(subject->run, &flushing);

    advise_flushing_rarely(subject, interval, finding);
    if (subject->program.site.interface == INTERFACE_PANDAS && subject->program.reads)
        finding->fix = text_join(
            finding->fix, "\n", "# Append the gathered frames before each read of the table, too.");
}

const struct cure cure_flush_datasets_rarely = {
    .code = "flush-per-write",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_FILES,
    .propose = propose_for_datasets,
    .word = word_for_datasets,
};

static uint64_t flushes_of_file(const struct subject *subject)
{
    uint64_t flushes = 0;

    EACH_BUCKET (bucket, subject, ON(FLUSH))
        flushes += bucket->dataset == NO_INDEX ? bucket->count : 0;
    return flushes / subject_members(subject);
}

/* As where each step makes a new dataset, or sets an attribute. */
static void propose_for_files(const struct subject *subject, struct proposal *proposal)
{
    uint64_t opens = subject_sum(subject, ON(FILE)).count / subject_members(subject);
    double kept = flushes_kept(subject, flushes_of_file(subject), opens);
    if (kept == 1 || subject->program.updates_index)
        return;

    EACH_BUCKET (bucket, subject, ON(FLUSH))
        claim_share(proposal, bucket, IN_ALL, bucket->dataset == NO_INDEX ? kept : 1);
}

static void word_for_files(struct choice *choice, struct finding *finding)
{
    uint64_t flushes = flushes_of_file(&choice->subject);
    uint64_t interval = flush_interval_for(flushes);

    finding->message = text_format("The whole file is flushed %s times, and each flush stores "
                                   "metadata again. %s. Keeping one in %s divides that by about as "
                                   "much.",
                                   label_count((double)flushes).text, cost_phrase(choice),
                                   label_count((double)interval).text);
    advise_flushing_rarely(&choice->subject, interval, finding);
}

const struct cure cure_flush_file_rarely = {
    .code = "flush-per-write",
    .subjects = SUBJECT_FILES,
    .propose = propose_for_files,
    .word = word_for_files,
};
