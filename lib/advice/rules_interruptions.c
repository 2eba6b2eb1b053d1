/* The rules about flushes and closes, which no cache survives. Both also store data, so each fix
 * says what a crash would then lose. */
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"

#include <string.h>

/* Flushes are suspect if one follows every so many writes, and either store the data several times
 * over or are very many and small. */
#define MOST_WRITES_PER_FLUSH 16
#define LEAST_REWRITING_FLUSHES 20
#define REWRITING_FACTOR 4
#define LEAST_REWRITTEN_BYTES (256 * KIB)
#define LEAST_PETTY_FLUSHES 1000
#define PETTY_FLUSH_BYTES (4 * KIB)

/* Flushes of a whole file are suspect if they are so many, and follow writes to other datasets. */
#define LEAST_FILE_FLUSHES 100
#define FLUSHES_PER_CLOSE 4

/* Opens are petty if they are so many, more than processes need, and each moves less than this. */
#define LEAST_PETTY_OPENS 1000
#define PETTY_OPEN_BYTES (16 * KIB)

static bool is_interrupted(const struct evidence *evidence, enum interruption interruption)
{
    return evidence->diagnosis && evidence->diagnosis->interruption == interruption;
}

/* Gives the message for an interruption that the model has found, and plans a larger cache if the
 * mended program needs one. */
static void cure_interruption(struct finding *finding, const struct evidence *evidence,
                              const char *cause, const char *cure)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    const struct prediction *present = &diagnosis->cures.present;
    const struct prediction *cured = &diagnosis->uninterrupted;
    const struct cache *cache = &present->setup.cache;

    if (cured->setup.cache.bytes > cache->bytes || cured->setup.cache.slots > cache->slots) {
        cache = &cured->setup.cache;
        finding->plan = plan_cache(cured);
        finding->plan.follows_mending = true;
    }

    credit_by_model(finding, evidence, cured);
    finding->message =
        text_format("%s The %s asked for take %s; %s, with a cache of %s, they take %s.", cause,
                    label_bytes(present->requested_bytes).text, prediction_phrase(present), cure,
                    label_bytes((double)cache->bytes).text, prediction_phrase(cured));
}

bool flushes_too_often(const struct usage *usage)
{
    uint64_t written_bytes = usage->io.written_bytes;
    if (usage->flushes < usage->writes / MOST_WRITES_PER_FLUSH)
        return false;

    bool rewriting = usage->flushes >= LEAST_REWRITING_FLUSHES &&
                     written_bytes >= REWRITING_FACTOR * usage->requested_written_bytes &&
                     written_bytes >= LEAST_REWRITTEN_BYTES;
    bool petty = usage->flushes >= LEAST_PETTY_FLUSHES &&
                 usage->requested_written_bytes / usage->flushes < PETTY_FLUSH_BYTES;
    return rewriting || petty;
}

/* pandas keeps a table in the group that its key names. */
static const char *pandas_key(const struct dataset *table)
{
    int length = (int)(strrchr(table->name, '/') - table->name);

    return text_literal(text_format("%.*s", length, table->name));
}

/* Always of the whole file: flushing only a dataset leaves the file's own records behind, and it
 * cannot be opened after a crash. */
static const char *fix_flush_rarely(const struct dataset *dataset, const struct call_site *site,
                                    uint64_t interval)
{
    const char *when = text_format("i %% %zu == %zu", interval, interval - 1);
    const char *in_fortran = text_format("if (mod(i, %zu) == 0)", interval);

    /* A program that flushes at each step need never close its file. */
    const char *last = "and once after the loop";

    struct wordings wordings = {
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
    if (dataset->framework != FRAMEWORK_PANDAS)
        return wording_for(&wordings, site, dataset);

    wordings.in[INTERFACE_PANDAS] = text_format(
        "frames.append(frame.copy())  # pandas flushes at each append, so gather frames\n"
        "if %s or is_last: store.append(%s, pandas.concat(frames)); frames.clear()"
        "  # pandas: with the other arguments that it had",
        when, pandas_key(dataset));
    if (site->interface == INTERFACE_UNKNOWN)
        return wordings.in[INTERFACE_PANDAS];
    return wording_for(&wordings, site, dataset);
}

static void add_crash_warning(struct finding *finding, uint64_t interval)
{
    finding->message = text_format(
        "%s In the fix, i is the number of the step. A crash then loses what was written since the "
        "last flush, up to %s steps, and may "
        "damage a compressed chunk that those wrote to. Other readers see the data that much "
        "later.",
        finding->message, label_count((double)interval).text);
}

static void cure_index_updates(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *index = evidence->index_usage;
    const char *figures = "";
    if (index)
        figures =
            text_format(": %s flushes wrote %s of it", label_count((double)index->flushes).text,
                        label_bytes((double)index->io.written_bytes).text);

    finding->message = text_format(
        "Each append to this table also updates its index, and flushes each array of that%s. Build "
        "the index once, at the end. A crash then loses no more rows than now, only the index.",
        figures);

    if (index)
        finding->saving_s = seconds_of_calls(evidence, &evidence->program.site, index);

    if (evidence->dataset->framework != FRAMEWORK_PANDAS ||
        evidence->program.site.interface == INTERFACE_PYTABLES) {
        finding->fix = "table.autoindex = False  # PyTables: before the loop\n"
                       "table.reindex_dirty(); table.autoindex = True  # PyTables: after it";
        return;
    }

    const char *key = pandas_key(evidence->dataset);
    finding->fix = text_format(
        "if %s in store: store.get_storer(%s).table.autoindex = False  # pandas: before the loop\n"
        "store.append(%s, frame, index=False)  # pandas: with the other arguments that it had\n"
        "table = store.get_storer(%s).table; table.reindex_dirty(); table.autoindex = True; "
        "store.create_table_index(%s)  # pandas: after the loop",
        key, key, key, key, key);
}

static const char *flushes_in_figures(const struct usage *usage, uint64_t interval)
{
    return text_format(
        "%s flushes follow its %s writes, and each stores whole chunks and metadata again: %s of "
        "raw data was written for %s. Keeping one flush in %s divides that by about as much.",
        label_count((double)usage->flushes).text, label_count((double)usage->writes).text,
        label_bytes((double)usage->io.written_bytes).text,
        label_bytes((double)usage->requested_written_bytes).text,
        label_count((double)interval).text);
}

static double saving_of_flushes(const struct evidence *evidence, uint64_t ns, uint64_t interval)
{
    return saving_in_hdf5(evidence, (double)ns - (double)ns / (double)interval);
}

/* Gathering frames spares pandas' appends too, which cost more than their flushes. */
static double saving_of_dataset_flushes(const struct evidence *evidence, uint64_t interval)
{
    const struct call_site *site = &evidence->program.site;
    const struct usage *usage =
        evidence->modelled_usage ? evidence->modelled_usage : evidence->usage;

    if (site->interface == INTERFACE_PANDAS)
        return seconds_of_calls(evidence, site, usage) * (1 - 1 / (double)interval);
    return saving_of_flushes(evidence, usage->flush_ns, interval);
}

/* As where each step makes a new dataset, or sets an attribute. */
static bool file_flushes_too_often(const struct evidence *evidence, struct finding *finding)
{
    const struct files_usage *files = evidence->files;
    const struct activity *flushing = &files->usage.activity[FILE_FLUSHING];
    uint64_t interval = flush_interval_for(flushing->count);

    /* netCDF and PyTables flush at each close. */
    uint64_t opens = files->usage.activity[FILE_OPENING].count;
    if (files->flushes_are_explained || flushing->count < LEAST_FILE_FLUSHES ||
        flushing->count < FLUSHES_PER_CLOSE * opens)
        return false;

    /* The data itself has to be written in any case. */
    double data_ns = bulk_ns(files->usage.request_bytes);
    finding->saving_s = saving_of_flushes(
        evidence, flushing->ns - min_u64(flushing->ns, (uint64_t)data_ns), interval);
    if (!is_worth_saving(evidence, finding->saving_s))
        return false;

    finding->message = text_format(
        "The whole file is flushed %s times, which takes %s: each flush stores metadata again. "
        "Keeping one flush in %s divides that by about as much.",
        label_count((double)flushing->count).text, label_ns(flushing->ns).text,
        label_count((double)interval).text);
    finding->site = files->sites[FILE_FLUSHING].place;
    finding->fix = fix_flush_rarely(evidence->dataset, &files->sites[FILE_FLUSHING], interval);
    add_crash_warning(finding, interval);
    return true;
}

bool find_flush_per_write(const struct evidence *evidence, struct finding *finding)
{
    /* Each flush is then what publishes a step. */
    if (has_live_readers(evidence))
        return false;

    if (evidence->files)
        return file_flushes_too_often(evidence, finding);
    if (evidence->program.updates_index) {
        cure_index_updates(evidence, finding);
        return true;
    }

    bool modelled = is_interrupted(evidence, INTERRUPTED_BY_FLUSHES);
    if (!modelled && !(evidence->usage && flushes_too_often(evidence->usage)))
        return false;

    uint64_t flushes = modelled ? evidence->diagnosis->flushes : evidence->usage->flushes;
    uint64_t interval = flush_interval_for(flushes);
    if (modelled)
        cure_interruption(
            finding, evidence,
            text_format("It is flushed %s times, and each flush stores whole chunks again.",
                        label_count((double)flushes).text),
            text_format("with one flush in %s", label_count((double)interval).text));
    else
        finding->message = flushes_in_figures(evidence->usage, interval);

    if (evidence->usage)
        finding->saving_s = saving_of_dataset_flushes(evidence, interval);
    if (evidence->flush_site)
        finding->site = evidence->flush_site;
    finding->fix = fix_flush_rarely(evidence->dataset, &evidence->program.site, interval);
    if (evidence->program.site.interface == INTERFACE_PANDAS && evidence->program.reads)
        finding->fix = text_join(
            finding->fix, "\n", "# Append the gathered frames before each read of the table, too.");
    add_crash_warning(finding, interval);
    return true;
}

static bool opens_are_petty(const struct usage *usage)
{
    if (usage->sessions < LEAST_PETTY_OPENS || !usage_reopens(usage))
        return false;
    return usage_requested_bytes(usage) / usage->sessions < PETTY_OPEN_BYTES;
}

static void advise_staying_open(const struct evidence *evidence, struct finding *finding)
{
    const char *name = text_literal(evidence->dataset->name);

    struct wordings wordings = {
        .in[INTERFACE_C] = text_format("hid_t dataset = H5Dopen2(file, %s, dapl); /* C: once, "
                                       "before the loop; keep the file open too */",
                                       name),
        .in[INTERFACE_H5PY] =
            text_format("d = f[%s]  # h5py: once, before the loop; keep the file open too", name),
        .otherwise = "Open the file and the dataset once, before the loop.",
    };

    /* A loader's workers are called for each item, and so have no loop to go before. */
    if (evidence->usage && evidence->usage->processes > 1 && !evidence->program.writes)
        wordings.in[INTERFACE_H5PY] = text_format(
            "import functools; dataset_once = functools.lru_cache(%d)(lambda f, name: f[name])  # "
            "h5py: once, at the top of the module\n"
            "d = dataset_once(f, %s)  # h5py: in place of each look-up; keep the file open too",
            MOST_KEPT_OPEN, name);

    finding->fix = fix_worded(&wordings, evidence->dataset, &evidence->program);
    if (evidence->program.writes)
        finding->message =
            text_format("%s Keep any flush or close of the file that follows a write: until then, "
                        "what is written waits in the cache, and a crash loses it.",
                        finding->message);
}

/* A file that stayed open would be locked against its readers, and in the newer format a crash
 * would leave it marked as open. */
static void advise_gathering(const struct evidence *evidence, uint64_t interval, double step_bytes,
                             struct finding *finding)
{
    const struct program *program = &evidence->program;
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
    struct call_site site = program->site;
    if (interface_is_python(site.interface))
        site.interface = INTERFACE_H5PY;
    if (site.interface == INTERFACE_NETCDF_C)
        site.interface = INTERFACE_C;
    finding->fix = wording_for(&wordings, &site, evidence->dataset);
}

static void cure_reopening(const struct evidence *evidence, uint64_t opens, double requested_bytes,
                           struct finding *finding)
{
    if (evidence->program.writes && evidence->program.reopens_file)
        advise_gathering(evidence, close_interval_for(opens, requested_bytes),
                         requested_bytes / (double)max_u64(1, opens), finding);
    else
        advise_staying_open(evidence, finding);
}

/* The opens and closes themselves. Those of the file are file-reopened's. */
static double saving_of_opens(const struct evidence *evidence, const struct usage *usage)
{
    uint64_t ns = usage->time.metadata_ns + usage->lead_in.metadata_ns;
    double share_of_wrapper =
        (double)ns / (double)(ns + usage->time.library_ns + usage->lead_in.library_ns + 1);

    return saving_in_hdf5(evidence, (double)ns) +
           share_of_wrapper * wrapper_seconds(evidence, &evidence->program.site, usage);
}

static void cure_modelled_reopening(const struct evidence *evidence, struct finding *finding)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    double requested_bytes = diagnosis->cures.present.requested_bytes;

    const char *cure = "kept open in each process";
    if (evidence->program.writes && evidence->program.reopens_file)
        cure = text_format(
            "with one close in %s",
            label_count((double)close_interval_for(diagnosis->closes, requested_bytes)).text);

    cure_interruption(finding, evidence,
                      "It is closed and opened again and again, and each close empties its "
                      "chunk cache, even while the file stays open.",
                      cure);
    if (evidence->modelled_usage)
        finding->saving_s += saving_of_opens(evidence, evidence->modelled_usage);
    cure_reopening(evidence, diagnosis->closes, requested_bytes, finding);
}

bool find_reopened(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *usage = evidence->usage;

    /* A program that reopens a dataset which others change does so to see their data. Writers that
     * take turns still do when each gathers its steps. */
    if (usage && usage->changed_by_others && (usage->reads > 0 || !evidence->program.reopens_file))
        return false;

    /* Fewer calls are then the only way to fewer opens. */
    const struct call_site *site = &evidence->program.site;
    if (usage && site->opens_for_each_call && calls_are_small(usage, site))
        return false;

    if (is_interrupted(evidence, INTERRUPTED_BY_CLOSES)) {
        cure_modelled_reopening(evidence, finding);
        return true;
    }
    if (!usage || is_interrupted(evidence, INTERRUPTED_BY_FLUSHES) || !opens_are_petty(usage))
        return false;

    double opens = (double)usage->sessions;
    double requested_bytes = (double)usage_requested_bytes(usage);
    finding->message = text_format(
        "It is opened and closed %s times to move %s each time, and an open costs more than that "
        "does.",
        label_count(opens).text, label_bytes(requested_bytes / opens).text);
    finding->saving_s = saving_of_opens(evidence, usage);
    cure_reopening(evidence, usage->sessions, requested_bytes, finding);
    return true;
}
