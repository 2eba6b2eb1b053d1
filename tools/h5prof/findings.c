/* What the program could do better: from the tallies, and from the model run over its accesses. */
#include "profile.h"

#include "advice/between.h"
#include "advice/replay.h"
#include "base/memory.h"
#include "dataset/input.h"

#include <string.h>

#define MOST_TRACE_BYTES (32 * MIB)
#define MOST_MODELLED 8 /* the datasets that took longest */

static void add(json_t *report, const struct dataset_tally *tally, const char *code,
                const char *message, const char *fix)
{
    put_text(report_add_finding(report, code, tally->name, message, fix), KEY_file, tally->file);
}

static struct label seconds_of(uint64_t ns)
{
    return label_seconds((double)ns / 1e9);
}

static bool add_flushing(const struct dataset_tally *tally, json_t *report)
{
    uint64_t flushes = tally->counts[COUNT_FLUSHES], asked = tally->counts[COUNT_ASKED_WRITTEN],
             written = tally->io.written_bytes;
    bool amplified = flushes >= 20 && written >= 4 * asked && written >= 256 * KIB,
         petty = flushes >= 1000 && asked / flushes < 4 * KIB;
    if (flushes < tally->counts[COUNT_WRITES] / 16 || !(amplified || petty))
        return false;
    add(report, tally, "flush-per-write",
        text_format("%s flushes follow its %s writes, and each stores whole chunks and metadata "
                    "again: %s of "
                    "raw data was written for %s.",
                    label_count((double)flushes).text,
                    label_count((double)tally->counts[COUNT_WRITES]).text,
                    label_bytes((double)written).text, label_bytes((double)asked).text),
        SNIPPET_FLUSH_RARELY);
    return true;
}

static void add_conversion(const struct dataset_tally *tally, json_t *report)
{
    uint64_t bytes = tally->counts[COUNT_CONVERTED_BYTES], ns = tally->counts[COUNT_CONVERTED_NS];
    bool slow = !tally->layout.filtered && ns > 100000000 &&
                ns > 4 * bytes + 20000 * (tally->counts[COUNT_READS] + tally->counts[COUNT_WRITES]);
    if (tally->counts[COUNT_SOFT_CONVERTED_BYTES] < 256 * KIB && !slow)
        return;
    add(report, tally, "type-conversion",
        text_format("HDF5 converts %s between %s in the file and %s in memory, element by element, "
                    "in calls "
                    "that take %s (%s). Move it as stored, and convert it yourself.",
                    label_bytes((double)bytes).text, tally->type, tally->memory_type,
                    seconds_of(ns).text, label_rate((double)bytes / (double)ns * 1e9).text),
        "hid_t type = H5Tget_native_type(H5Dget_type(dataset), H5T_DIR_DEFAULT); /* C: use it in "
        "memory, "
        "then cast in a loop */\ndata = d[...].astype(dtype)  # h5py: not d.astype(dtype)[...] or "
        "read_direct");
}

static void add_costly(const struct dataset_tally *tally, json_t *report)
{
    const uint64_t *counts = tally->counts;
    if (counts[COUNT_COSTLY_NS] < 10000000 || counts[COUNT_COSTLY_NS] < counts[COUNT_NS] / 3)
        return;
    add(report, tally, "costly-selection",
        text_format(
            "In %s of its calls the selection is strided, scattered or shaped unlike its buffer, "
            "and HDF5 "
            "maps it element by element: %s, or %s for each element. Plain boxes are copied whole.",
            label_count((double)counts[COUNT_COSTLY_CALLS]).text,
            seconds_of(counts[COUNT_COSTLY_NS]).text,
            seconds_of(counts[COUNT_COSTLY_NS] / counts[COUNT_COSTLY_ELEMENTS]).text),
        "memory = H5Screate_simple(rank, count, NULL); /* C: one call for each box, into a buffer "
        "of its "
        "shape */\n"
        "data = numpy.stack([d[i] for i in range(start, stop, step)])  # h5py: for a step on the "
        "first "
        "axis\ndata = d[start:stop][..., ::step]  # h5py: for one on the last");
}

static void add_filling(const struct dataset_tally *tally, json_t *report)
{
    uint64_t filled = tally->counts[COUNT_FILL_BYTES], asked = tally->counts[COUNT_ASKED_WRITTEN];
    if (filled < 256 * KIB || filled < asked / 4 || asked < layout_bytes(&tally->layout) / 10 * 9)
        return;
    add(report, tally, "fill-overwritten",
        text_format("HDF5 wrote %s of fill values when it allocated the dataset, and the program "
                    "then wrote "
                    "%s over them.",
                    label_bytes((double)filled).text, label_bytes((double)asked).text),
        "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER); /* C "
        "*/\ndcpl.set_fill_time(h5py.h5d.FILL_TIME_NEVER)  "
        "# h5py\nnc_def_var_fill(ncid, varid, NC_NOFILL, NULL); /* netCDF */");
}

/* The chunks that are most like contiguous storage, for advice to start from: short runs in file
 * order. */
static struct shape contiguous_runs(const struct layout *layout)
{
    struct shape runs = layout->shape;
    uint64_t room = 8 * KIB / max_u64(1, layout->element_bytes);
    for (unsigned i = runs.rank; i--;) {
        runs.dim[i] = max_u64(1, min_u64(runs.dim[i], room));
        room /= runs.dim[i];
    }
    return runs;
}

/* Small reads go through a 64 KiB sieve buffer, which makes each of them a large one. */
static void add_sieving(const struct dataset_tally *tally, json_t *report)
{
    const struct shape_tally *commonest = tally->shapes;
    uint64_t asked = tally->counts[COUNT_ASKED_READ], read = tally->io.read_bytes;
    if (tally->storage != STORAGE_CONTIGUOUS || tally->counts[COUNT_WRITES] || read < 16 * MIB ||
        read < 16 * asked)
        return;
    for (size_t i = 1; i < SHAPES_KEPT; i++)
        commonest = tally->shapes[i].calls > commonest->calls ? &tally->shapes[i] : commonest;
    bool describable =
        commonest->shape.rank == tally->layout.shape.rank && strchr("iuf>", *tally->type);
    struct shape runs = contiguous_runs(&tally->layout);
    add(report, tally, "shape-mismatch",
        text_format("It is contiguous, and the selections cut across its rows: HDF5 read %s for "
                    "the %s asked "
                    "for. Read larger blocks, or store it in chunks that suit the selections.",
                    label_bytes((double)read).text, label_bytes((double)asked).text),
        describable ? text_format("chunk --shape %s --chunk %s --type %s --window %s --advise  # "
                                  "finds better chunks",
                                  label_shape(&tally->layout.shape, "x").text,
                                  label_shape(&runs, "x").text, tally->type + (*tally->type == '>'),
                                  label_shape(&commonest->shape, "x").text)
                    : "data = d[...]  # h5py: read it once, and select in memory");
}

/* Gives 1 if the dataset is found to be reopened or flushed too often. */
static int add_modelled(const struct dataset_tally *tally, struct recording *recording,
                        uint64_t seed, json_t *report)
{
    struct stream part;
    struct diagnosis diagnosis;
    struct subject subject = replay_subject(recording);
    struct chunk_workload problem = {{recording->dataset.layout, tally->cache,
                                      cache_rules_of(tally->hdf5_major),
                                      .stored = replay_stored(recording)},
                                     &part,
                                     1,
                                     DEFAULT_MEMORY,
                                     &usual_costs};
    if (replay_part(recording, seed, &part) || diagnosis_make(&problem, &diagnosis))
        return -1;
    /* The model's word is taken only where the kernel's counts bear it out: MPI-IO, for one, has no
     * cache. */
    if (diagnosis.present.calls > 2 * (double)(tally->io.read_calls + tally->io.write_calls))
        return 0;
    diagnosis.present.sampled |=
        recording->source.length < tally->counts[COUNT_READS] + tally->counts[COUNT_WRITES];
    int reopened = between_report(recording, &problem, &diagnosis, report);
    return reopened ? reopened : diagnosis_report(&problem, &diagnosis, &subject, report);
}

static void add_petty_opens(const struct dataset_tally *tally, json_t *report)
{
    uint64_t opens = tally->counts[COUNT_SESSIONS],
             asked = tally->counts[COUNT_ASKED_READ] + tally->counts[COUNT_ASKED_WRITTEN];
    if (opens >= 1000 && opens >= 2 * tally->counts[COUNT_PROCESSES] && asked / opens < 16 * KIB)
        add(report, tally, "reopened",
            text_format("It is opened and closed %s times to move %s each time, and an open costs "
                        "more than "
                        "that does.",
                        label_count((double)opens).text,
                        label_bytes((double)asked / (double)opens).text),
            snippet_keep_open(tally->name));
}

static int by_time(const void *left, const void *right, void *datasets)
{
    uint64_t a = ((const struct dataset_tally *)datasets)[*(const size_t *)left].counts[COUNT_NS],
             b = ((const struct dataset_tally *)datasets)[*(const size_t *)right].counts[COUNT_NS];
    return (a < b) - (a > b);
}

int findings_add(const struct profile *profile, const char *path, uint64_t seed, json_t *report)
{
    struct trace trace = {0};
    size_t *order = memory_new(profile->dataset_count, sizeof *order), modelled = 0;
    if (!order)
        return -1;
    if (trace_open(&trace, path, MOST_TRACE_BYTES) && !error_cause()) {
        report_warn(report, text_format("there are no findings about caches: %s", error_message()));
        error_clear();
        trace_close(&trace);
    }
    for (size_t i = 0; i < profile->dataset_count; i++)
        order[i] = i;
    qsort_r(order, profile->dataset_count, sizeof *order, by_time, profile->datasets);
    for (size_t i = 0; !error_status() && i < profile->dataset_count; i++) {
        const struct dataset_tally *tally = &profile->datasets[order[i]];
        struct recording *recording = order[i] < trace.count ? &trace.recordings[order[i]] : NULL;
        bool flushing = add_flushing(tally, report);
        add_conversion(tally, report);
        add_costly(tally, report);
        add_filling(tally, report);
        add_sieving(tally, report);
        bool worth = !flushing && recording && recording->source.length &&
                     tally->layout.chunk.rank && !(tally->flags & DATASET_VARIABLE) &&
                     tally->io.read_calls + tally->io.write_calls >= 8 &&
                     modelled++ < MOST_MODELLED;
        if (!worth || !add_modelled(tally, recording, seed, report))
            add_petty_opens(tally, report);
    }
    trace_close(&trace);
    free(order);
    return error_status() ? -1 : 0;
}
