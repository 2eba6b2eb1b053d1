/* The rules about flushes and closes, which no cache survives. Both also store data, so each fix
 * says what a crash would then lose. */
#include "advice/phrases.h"
#include "advice/rules.h"

#include <string.h>

/* Flushes are suspect if one follows every so many writes, and either store the data several times
 * over or are very many and small. */
#define MOST_WRITES_PER_FLUSH 16
#define LEAST_REWRITING_FLUSHES 20
#define REWRITING_FACTOR 4
#define LEAST_REWRITTEN_BYTES (256 * KIB)
#define LEAST_PETTY_FLUSHES 1000
#define PETTY_FLUSH_BYTES (4 * KIB)

/* Opens are petty if they are so many, more than processes need, and each moves less than this. */
#define LEAST_PETTY_OPENS 1000
#define PETTY_OPEN_BYTES (16 * KIB)

static bool is_interrupted(const struct evidence *evidence, enum interruption interruption)
{
    return evidence->diagnosis && evidence->diagnosis->interruption == interruption;
}

/* Gives the message for an interruption that the model has found, and plans a larger cache if the
 * mended program needs one. */
static void cure_interruption(struct finding *finding, const struct diagnosis *diagnosis,
                              const char *cause, const char *cure)
{
    const struct prediction *present = &diagnosis->cures.present;
    const struct prediction *cured = &diagnosis->uninterrupted;
    const struct cache *cache = &present->setup.cache;

    if (cured->setup.cache.bytes > cache->bytes || cured->setup.cache.slots > cache->slots) {
        cache = &cured->setup.cache;
        finding->plan = plan_cache(cured);
        finding->plan.follows_mending = true;
    }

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
static const char *fix_flush_rarely(const struct dataset *dataset, uint64_t interval)
{
    const char *when = text_format("i %% %zu == %zu", interval, interval - 1);

    if (dataset->framework == FRAMEWORK_PANDAS)
        return text_format(
            "frames.append(frame.copy())  # pandas flushes at each append, so gather frames\n"
            "if %s or is_last: store.append(%s, pandas.concat(frames)); frames.clear()"
            "  # pandas: with the other arguments that it had",
            when, pandas_key(dataset));

    const char *lines = text_format("if (%s) H5Fflush(file, H5F_SCOPE_GLOBAL); /* C */\n"
                                    "if %s: f.flush()  # h5py, PyTables",
                                    when, when);
    if (dataset->framework != FRAMEWORK_NETCDF)
        return lines;
    return text_format("%s\nif (%s) nc_sync(ncid); /* netCDF */\nif %s: f.sync()  # netCDF4-python",
                       lines, when, when);
}

static void add_crash_warning(struct finding *finding, uint64_t interval)
{
    finding->message = text_format(
        "%s A crash then loses what was written since the last flush, up to %s steps, and may "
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

    if (evidence->dataset->framework != FRAMEWORK_PANDAS) {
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

bool find_flush_per_write(const struct evidence *evidence, struct finding *finding)
{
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
            finding, evidence->diagnosis,
            text_format("It is flushed %s times, and each flush stores whole chunks again.",
                        label_count((double)flushes).text),
            text_format("with one flush in %s", label_count((double)interval).text));
    else
        finding->message = flushes_in_figures(evidence->usage, interval);

    finding->fix = fix_flush_rarely(evidence->dataset, interval);
    add_crash_warning(finding, interval);
    return true;
}

static bool opens_are_petty(const struct usage *usage)
{
    if (usage->sessions < LEAST_PETTY_OPENS || !usage_reopens(usage))
        return false;

    /* A program that reopens a dataset which others resize does so to see their data. */
    if (usage->changed_by_others)
        return false;
    return usage_requested_bytes(usage) / usage->sessions < PETTY_OPEN_BYTES;
}

static void advise_staying_open(const struct evidence *evidence, struct finding *finding)
{
    const char *name = text_literal(evidence->dataset->name);

    finding->fix = text_format(
        "hid_t dataset = H5Dopen2(file, %s, dapl); /* C: once, before the loop, as H5Fopen too */\n"
        "d = f[%s]  # h5py: once, before the loop, as h5py.File too",
        name, name);
    if (evidence->program.writes)
        finding->message =
            text_format("%s Keep any flush or close of the file that follows a write: until then, "
                        "what is written waits in the cache, and a crash loses it.",
                        finding->message);
}

/* A file that stayed open would be locked against its readers, and in the newer format a crash
 * would leave it marked as open. */
static void advise_gathering(const struct program *program, uint64_t interval, double step_bytes,
                             struct finding *finding)
{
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
    finding->fix = text_format(
        "steps[i %% %zu] = step; /* C: what the step would write, with its own copy of the data "
        "*/\n"
        "if (%s || is_last) write_steps(steps, i %% %zu + 1); /* C: open, write each, close */\n"
        "import copy; steps.append(copy.deepcopy(step))  # h5py or any other: what the step would "
        "write\n"
        "if %s or is_last: write_steps(steps); steps.clear()  # h5py: open, write each, close",
        interval, when, interval, when);
}

static void cure_reopening(const struct evidence *evidence, uint64_t opens, double requested_bytes,
                           struct finding *finding)
{
    if (evidence->program.writes && evidence->program.reopens_file)
        advise_gathering(&evidence->program, close_interval_for(opens, requested_bytes),
                         requested_bytes / (double)max_u64(1, opens), finding);
    else
        advise_staying_open(evidence, finding);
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

    cure_interruption(finding, diagnosis,
                      "It is closed and opened again and again, and each close empties its "
                      "chunk cache, even while the file stays open.",
                      cure);
    cure_reopening(evidence, diagnosis->closes, requested_bytes, finding);
}

bool find_reopened(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *usage = evidence->usage;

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
    cure_reopening(evidence, usage->sessions, requested_bytes, finding);
    return true;
}
