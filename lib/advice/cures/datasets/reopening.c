/* Keeping a dataset open; or, for a writer that closes its file too, gathering its steps. */
#include "advice/cures/cures.h"

#include <string.h>

static bool loses_its_cache(const struct subject *subject)
{
    return subject->data.what_if && subject->data.what_if->interruption == INTERRUPTED_BY_CLOSES;
}

static bool gathers_steps(const struct subject *subject)
{
    return subject->program.writes && subject->program.reopens_file;
}

/* For each of the subject's datasets. */
struct steps {
    uint64_t count;
    double bytes; /* of them all */
};

static struct steps steps_of(const struct subject *subject)
{
    const struct what_if *what_if = subject->data.what_if;
    if (loses_its_cache(subject))
        return (struct steps){what_if->closes, what_if->tuning.present.requested_bytes};

    const struct usage *usage = &subject->data.usage;
    uint64_t members = subject_members(subject);
    return (struct steps){usage->opens / members,
                          (double)usage_requested_bytes(usage) / (double)members};
}

/* netCDF goes through all the file's objects at each open. */
static void claim_opens_of_file(const struct subject *subject, struct proposal *proposal)
{
    struct steps steps = steps_of(subject);
    unsigned operations = ON(FILE) | ON(FLUSH);
    if (interface_is_netcdf(subject->program.site.lowest))
        operations |= ON(DATASET) | ON(OBJECT) | ON(ATTRIBUTE);

    double kept = 1 / (double)close_interval_for(steps.count, steps.bytes);
    claim_metadata(proposal, subject_files(subject), operations, kept);
    claim_metadata(proposal, subject, ON(DATASET), kept);
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *usage = &subject->data.usage;

    /* A program that reopens a dataset which others change does so to see their data. Writers that
     * take turns still do when each gathers its steps. */
    if (usage->changed_by_others && (usage->reads > 0 || !subject->program.reopens_file))
        return;

    /* One that stayed open would be the one that was deleted; and dask's tasks are not the
     * program's. */
    if (is_made_again(subject) || subject->program.site.under_dask)
        return;

    if (loses_its_cache(subject) &&
        (!subject->program.site.opens_for_each_call || gathers_steps(subject))) {
        plan_after_interruption(proposal);
        claim_by_model(proposal, &subject->data.what_if->uninterrupted);
    }

    /* netCDF and PyTables keep them open with their file, and h5netcdf opens them for each call. */
    const struct call_site *site = &subject->program.site;
    if (usage->opens < LEAST_REPEATS * usage->processes)
        return;

    proposal->is_for_line = !loses_its_cache(subject) && !gathers_steps(subject) &&
                            fix_look_up_once(0, &subject->dataset, &subject->program);
    claim_for_later(proposal, subject, ON_TRANSFERS | ON(RESIZE));
    if (gathers_steps(subject))
        claim_opens_of_file(subject, proposal);
    else if (!site->opens_for_each_call && !interface_is_netcdf(site->lowest) &&
             site->lowest != INTERFACE_PYTABLES)
        claim_metadata(proposal, subject, ON(DATASET),
                       (double)usage->processes / (double)usage->opens);
}

/* Whether it stands for datasets of several names, and not only for one name in several files. */
static bool has_several_names(const struct subject *subject)
{
    const char *label = subject->alike.label, *name = subject->dataset.name;

    return label && !(name && strlen(label) >= strlen(name) &&
                      strcmp(label + strlen(label) - strlen(name), name) == 0);
}

static void advise_staying_open(const struct subject *subject, struct finding *finding)
{
    bool has_one_name = subject->dataset.name && !has_several_names(subject);
    const char *name = has_one_name ? text_literal(subject->dataset.name) : "name";
    struct wordings wordings = {
        .fix = FIX_keep_dataset,
        .otherwise = "Open the file and each dataset once, before the loop, and keep them."};

    if (has_one_name) {
        wordings.in[INTERFACE_C] = text_format("hid_t dataset = H5Dopen2(file, %s, dapl); /* C: "
                                               "once, before the loop; keep the file open too */",
                                               name);
        wordings.in[INTERFACE_H5PY] =
            text_format("d = f[%s]  # h5py: once, before the loop; keep the file open too", name);
    }

    /* A loader's workers are called for each item, and so have no loop to go before. */
    bool has_workers =
        subject->data.usage.processes > subject_members(subject) && !subject->program.writes;
    uint64_t most =
        max_u64(MOST_KEPT_OPEN, subject->program.has_several_files ? 0 : subject_members(subject));
    if (has_workers || !has_one_name)
        wordings.in[INTERFACE_H5PY] = text_format(
            "import functools; dataset_once = functools.lru_cache(%zu)(lambda f, name: f[name])  # "
            "h5py: once, at the top of the module\n"
            "d = dataset_once(f, %s)  # h5py: in place of each look-up; keep the file open too",
            most, name);

    const char *own = fix_look_up_once(most, &subject->dataset, &subject->program);
    wordings.own[INTERFACE_H5PY] =
        own && files_reopenings(subject_files(subject)) > 0
            ? text_join(own, "\n", "# That helps only if you keep the file open too.")
            : own;

    /* read_hdf opens the file too. The store that takes its place gets the plan's cache. */
    if (subject->program.site.interface == INTERFACE_PANDAS && !subject->program.writes &&
        !has_workers)
        wordings.own[INTERFACE_PANDAS] =
            fix_own_store(&finding->plan, &subject->dataset, &subject->program);
    finding->plan.sets_cache &= !wordings.own[INTERFACE_PANDAS];

    finding->fix = fix_worded(&wordings, &subject->dataset, &subject->program);
    finding->action = text_format("Keeping %s open", subject_name(subject));
    if (subject->program.writes)
        finding->message =
            text_format("%s Keep any flush or close of the file that follows a write: until then, "
                        "what is written waits in the cache, and a crash loses it.",
                        finding->message);
}

/* A file that stayed open would be locked against its readers, and in the newer format a crash
 * would leave it marked as open. */
static void advise_gathering(const struct subject *subject, uint64_t interval, double step_bytes,
                             struct finding *finding)
{
    const struct program *program = &subject->program;
    finding->message = text_format(
        "%s Gather %s steps in memory (%s), and write them with one open and close of the file. A "
        "crash then loses up to %s steps, and other readers see the data that much later.",
        finding->message, label_count((double)interval).text,
        label_bytes((double)interval * step_bytes).text, label_count((double)interval).text);
    if (program->reads)
        finding->message = text_format(
            "%s So does this program, which reads it too: a step that needs what an earlier one "
            "wrote must take that from memory, or be worked out in write_steps.",
            finding->message);

    const char *when = text_format("i %% %zu == %zu", interval, interval - 1);
    struct wordings wordings = {
        .fix = FIX_gather_steps,
        .in[INTERFACE_C] = text_format(
            "steps[i %% %zu] = step; /* C: what the step would write, with its own copy of the "
            "data */\n"
            "if (%s || is_last) write_steps(steps, i %% %zu + 1); /* C: open, write each, close */",
            interval, when, interval),
        .in[INTERFACE_H5PY] = text_format(
            "import copy; steps.append(copy.deepcopy(step))  # Python: what the step would write\n"
            "if %s or is_last: write_steps(steps); steps.clear()  # Python: open, write each, "
            "close",
            when),
        .otherwise = text_format(
            "Keep %zu steps in memory; then open the file, write them and close it.", interval),
    };

    /* These lines name no library, so they serve all of their language. */
    struct program plain = *program;
    if (interface_is_python(plain.site.interface))
        plain.site.interface = INTERFACE_H5PY;
    if (plain.site.interface == INTERFACE_NETCDF_C)
        plain.site.interface = INTERFACE_C;

    finding->fix = fix_worded(&wordings, &subject->dataset, &plain);
    finding->action = text_format("Writing %s steps with each open of the file",
                                  label_count((double)interval).text);
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    struct steps steps = steps_of(subject);
    double step_bytes = steps.bytes / (double)max_u64(1, steps.count);
    uint64_t interval = close_interval_for(steps.count, steps.bytes);

    if (loses_its_cache(subject))
        finding->message = word_interruption(
            choice, finding,
            "It is closed and opened again and again, and each close empties its chunk cache, even "
            "while the file stays open.",
            gathers_steps(subject)
                ? text_format("with one close in %s", label_count((double)interval).text)
                : "kept open in each process");
    else
        finding->message = text_format(
            "%s opened %s times, for %s each time. %s.",
            subject->alike.label ? "They are" : "It is",
            label_count((double)subject->data.usage.opens).text,
            step_bytes > 0 ? label_bytes(step_bytes).text : "no elements", cost_phrase(choice));

    if (gathers_steps(subject))
        advise_gathering(subject, interval, step_bytes, finding);
    else
        advise_staying_open(subject, finding);
}

const struct cure cure_keep_dataset_open = {
    .code = "reopened",
    .subjects = SUBJECT_DATASETS,
    .propose = propose,
    .word = word,
};
