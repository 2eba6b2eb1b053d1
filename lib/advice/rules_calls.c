/* The rules about how the program calls HDF5. */
#include "advice/phrases.h"
#include "advice/rules.h"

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
#define LEAST_OPENS_PER_PROCESS 2
#define PETTY_OPEN_BYTES (16 * KIB)

/* A conversion is slow if so much goes bit by bit, or if it takes long and longer than a quick one
 * and its calls would. */
#define LEAST_SOFT_CONVERTED_BYTES (256 * KIB)
#define LEAST_CONVERSION_NS 100000000
#define QUICK_CONVERSION_NS_PER_BYTE 4
#define CONVERTING_CALL_NS 20000

/* Costly selections matter if they take this long, and a third of the dataset's time. */
#define LEAST_COSTLY_NS 10000000
#define COSTLY_TIME_DIVISOR 3

/* Filling matters if it is this much and a quarter of what is written, and nine tenths of the
 * dataset are then written. */
#define LEAST_FILL_BYTES (256 * KIB)
#define FILL_BYTES_DIVISOR 4
#define OVERWRITTEN_TENTHS 9

#define FIX_FLUSH_RARELY                                                                           \
    "if (i % 1000 == 999) H5Dflush(dataset); /* C: now and then, or leave it to the close */\n"    \
    "if i % 1000 == 999: d.flush()  # h5py"

static struct label label_ns(uint64_t ns)
{
    return label_seconds((double)ns / NS_PER_S);
}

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

bool find_flush_per_write(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *usage = evidence->usage;
    finding->fix = FIX_FLUSH_RARELY;

    if (is_interrupted(evidence, INTERRUPTED_BY_FLUSHES)) {
        const char *cause =
            text_format("It is flushed %s times, and each flush stores whole chunks again.",
                        label_count((double)evidence->diagnosis->flushes).text);
        cure_interruption(finding, evidence->diagnosis, cause, "flushed only at the close");
        return true;
    }
    if (!usage || !flushes_too_often(usage))
        return false;

    finding->message = text_format(
        "%s flushes follow its %s writes, and each stores whole chunks and metadata again: %s of "
        "raw data was written for %s.",
        label_count((double)usage->flushes).text, label_count((double)usage->writes).text,
        label_bytes((double)usage->io.written_bytes).text,
        label_bytes((double)usage->requested_written_bytes).text);
    return true;
}

static bool opens_are_petty(const struct usage *usage)
{
    if (usage->sessions < LEAST_PETTY_OPENS)
        return false;
    if (usage->sessions < LEAST_OPENS_PER_PROCESS * usage->processes)
        return false;
    return usage_requested_bytes(usage) / usage->sessions < PETTY_OPEN_BYTES;
}

static const char *fix_keep_open(const struct dataset *dataset)
{
    return text_format(
        "d = f[%s]  # h5py: once, before the loop; in C, move H5Dopen2 and H5Dclose out of it",
        text_literal(dataset->name));
}

bool find_reopened(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *usage = evidence->usage;

    if (is_interrupted(evidence, INTERRUPTED_BY_CLOSES)) {
        cure_interruption(finding, evidence->diagnosis,
                          "It is closed and opened again and again, and each close empties its "
                          "chunk cache, even while the file stays open.",
                          "kept open");
        finding->fix = fix_keep_open(evidence->dataset);
        return true;
    }
    if (!usage || is_interrupted(evidence, INTERRUPTED_BY_FLUSHES) || !opens_are_petty(usage))
        return false;

    double opens = (double)usage->sessions;
    finding->message = text_format(
        "It is opened and closed %s times to move %s each time, and an open costs more than that "
        "does.",
        label_count(opens).text, label_bytes((double)usage_requested_bytes(usage) / opens).text);
    finding->fix = fix_keep_open(evidence->dataset);
    return true;
}

/* The time of filters cannot be told from that of a conversion. */
static bool conversion_takes_long(const struct dataset *dataset, const struct usage *usage)
{
    uint64_t quick_ns = QUICK_CONVERSION_NS_PER_BYTE * usage->converted_bytes +
                        CONVERTING_CALL_NS * usage_transfers(usage);

    return !dataset->layout.filtered &&
           usage->converted_ns > max_u64(LEAST_CONVERSION_NS, quick_ns);
}

bool find_type_conversion(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *usage = evidence->usage;
    if (usage->soft_converted_bytes < LEAST_SOFT_CONVERTED_BYTES &&
        !conversion_takes_long(evidence->dataset, usage))
        return false;

    double bytes = (double)usage->converted_bytes;
    finding->message = text_format(
        "HDF5 converts %s between %s in the file and %s in memory, element by element, in calls "
        "that take %s (%s). Move it as stored, and convert it yourself.",
        label_bytes(bytes).text, datatype_name(&evidence->dataset->type).text,
        datatype_name(&usage->memory_type).text, label_ns(usage->converted_ns).text,
        label_rate(bytes / (double)usage->converted_ns * NS_PER_S).text);
    finding->fix = "hid_t type = H5Tget_native_type(H5Dget_type(dataset), H5T_DIR_DEFAULT);"
                   " /* C: use it in memory, then cast in a loop */\n"
                   "data = d[...].astype(dtype)  # h5py: not d.astype(dtype)[...] or read_direct";
    return true;
}

bool find_costly_selection(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *usage = evidence->usage;
    if (usage->costly_ns < LEAST_COSTLY_NS || usage->costly_ns < usage->ns / COSTLY_TIME_DIVISOR)
        return false;

    finding->message = text_format(
        "In %s of its calls the selection is strided, scattered or shaped unlike its buffer, and "
        "HDF5 maps it element by element: %s, or %s for each element. Plain boxes are copied "
        "whole.",
        label_count((double)usage->costly_calls).text, label_ns(usage->costly_ns).text,
        label_ns(usage->costly_ns / usage->costly_elements).text);
    finding->fix = "memory = H5Screate_simple(rank, count, NULL);"
                   " /* C: one call for each box, into a buffer of its shape */\n"
                   "data = numpy.stack([d[i] for i in range(start, stop, step)])"
                   "  # h5py: for a step on the first axis\n"
                   "data = d[start:stop][..., ::step]  # h5py: for one on the last";
    return true;
}

bool find_fill_overwritten(const struct evidence *evidence, struct finding *finding)
{
    uint64_t filled_bytes = evidence->usage->fill_bytes;
    uint64_t written_bytes = evidence->usage->requested_written_bytes;
    uint64_t tenth_bytes = layout_bytes(&evidence->dataset->layout) / 10;

    if (filled_bytes < LEAST_FILL_BYTES || filled_bytes < written_bytes / FILL_BYTES_DIVISOR)
        return false;
    if (written_bytes < OVERWRITTEN_TENTHS * tenth_bytes)
        return false;

    finding->message = text_format(
        "HDF5 wrote %s of fill values when it allocated the dataset, and the program then wrote %s "
        "over them.",
        label_bytes((double)filled_bytes).text, label_bytes((double)written_bytes).text);
    finding->fix = "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER); /* C */\n"
                   "dcpl.set_fill_time(h5py.h5d.FILL_TIME_NEVER)  # h5py\n"
                   "nc_def_var_fill(ncid, varid, NC_NOFILL, NULL); /* netCDF */";
    return true;
}
