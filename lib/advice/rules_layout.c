/* The rules about how the data lies in the file. */
#include "advice/best_shape.h"
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"

#include <math.h>

/* Windows cut across chunks when so many times their bytes are moved. */
#define MISMATCH_FACTOR 2

/* They cut across contiguous data when the sieve buffer reads this much, and so many times more
 * than was asked for. */
#define LEAST_SIEVED_BYTES (16 * MIB)
#define SIEVED_FACTOR 16

/* Chunks are tiny in use when they are smaller than this, and take so many calls. */
#define TINY_CHUNK_BYTES (LEAST_CHUNK_BYTES / 2)
#define LEAST_TINY_CALLS 10000

/* Wasted space matters when it is both this much and this share of what it comes with. */
#define LEAST_WASTE_BYTES (128.0 * KIB)
#define LEAST_WASTE_SHARE 0.15
#define LEAST_SAVING_BYTES (LEAST_WASTE_BYTES / 2)

/* What a rewrite aims at, and about what its version 1 B-tree takes. */
#define GOOD_CHUNK_BYTES (64 * KIB)
#define EMPTY_INDEX_BYTES 3000.0
#define INDEX_BYTES_PER_CHUNK 32.0
#define INDEX_BYTES_PER_AXIS 8.0

static uint64_t moved_bytes(const struct usage *usage)
{
    return usage->io.read_bytes + usage->io.written_bytes;
}

/* Small reads and writes go through the sieve buffer, which makes each of them a large one. */
bool windows_cut_across_rows(const struct dataset *dataset, const struct usage *usage)
{
    uint64_t sieved_bytes = usage->io.read_bytes;

    return dataset_is_contiguous(dataset) && sieved_bytes >= LEAST_SIEVED_BYTES &&
           sieved_bytes >= SIEVED_FACTOR * usage_requested_bytes(usage);
}

static bool cuts_across_rows(const struct evidence *evidence, struct finding *finding)
{
    static const struct wordings whole_rows = {
        .in[INTERFACE_H5PY] = "rows = d[start:stop]  # h5py: or read as many whole rows as fit in "
                              "memory; select there",
        .otherwise = "Or read as many whole rows as fit in memory, and select there.",
    };

    const struct usage *usage = evidence->usage;
    const struct prediction *chunked = evidence->if_chunked;
    if (!windows_cut_across_rows(evidence->dataset, usage))
        return false;
    if (usage->writes > 0 && !chunked)
        return false;

    double bytes_now = (double)moved_bytes(usage);
    double bytes_after =
        chunked ? chunked->moved_bytes : (double)layout_bytes(&evidence->dataset->layout);
    if (2 * bytes_after > bytes_now)
        return false;

    finding->saving_s =
        saving_in_hdf5(evidence, (double)usage->time.io_ns * (1 - bytes_after / bytes_now));
    finding->message = text_format(
        "It is contiguous, and the selections cut across its rows: HDF5 moved %s for the %s asked "
        "for. %s it would move %s.",
        label_bytes(bytes_now).text, label_bytes((double)usage_requested_bytes(usage)).text,
        chunked ? text_format("Stored in chunks of %s,",
                              label_shape(&chunked->setup.layout.chunk, "x").text)
                : "In whole rows",
        label_bytes(bytes_after).text);

    if (chunked)
        finding->plan.chunk = chunked->setup.layout.chunk;
    if (usage->writes == 0 && 2 * (double)layout_bytes(&evidence->dataset->layout) <= bytes_now)
        finding->fix = fix_worded(&whole_rows, evidence->dataset, &evidence->program);
    return true;
}

static bool uses_little_of_each_chunk(const struct diagnosis *diagnosis)
{
    const struct prediction *best = best_with_present_chunks(diagnosis);

    return best->moved_bytes >= MISMATCH_FACTOR * best->requested_bytes;
}

bool find_shape_mismatch(const struct evidence *evidence, struct finding *finding)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    if (!diagnosis)
        return cuts_across_rows(evidence, finding);
    if (!diagnosis->shape_helps || !uses_little_of_each_chunk(diagnosis))
        return false;

    const char *cause = text_format(
        "The windows cut across the %s chunks and use little of each, and no cache within %s fully "
        "makes up for that.",
        label_shape(&evidence->dataset->layout.chunk, "x").text,
        label_bytes((double)diagnosis->memory_bytes).text);
    if (diagnosis->needs_whole_dataset)
        cause = text_format("The windows come in no order and each uses little of a %s chunk, so "
                            "only a cache of the whole dataset would help.",
                            label_shape(&evidence->dataset->layout.chunk, "x").text);
    cure_with_chunks(finding, evidence, cause);
    return true;
}

static bool is_waste(uint64_t wasted_bytes, uint64_t beside_bytes)
{
    double wasted = (double)wasted_bytes;

    return wasted >= LEAST_WASTE_BYTES && wasted >= LEAST_WASTE_SHARE * (double)beside_bytes;
}

/* The nearest layout whose chunks share each axis out evenly and are not small. The last axes grow
 * first. */
static struct layout evenly_chunked(const struct layout *present)
{
    struct layout layout = *present;
    struct shape grid = layout_grid(present);

    for (unsigned i = 0; i < grid.rank; i++)
        layout.chunk.dim[i] = ceil_div(layout.shape.dim[i], grid.dim[i]);

    for (unsigned i = grid.rank; i-- > 0;) {
        while (grid.dim[i] > 1 && layout_chunk_bytes(&layout) < GOOD_CHUNK_BYTES) {
            grid.dim[i] /= 2;
            layout.chunk.dim[i] = ceil_div(layout.shape.dim[i], grid.dim[i]);
        }
    }
    return layout;
}

static double bytes_saved_by(const struct layout *better, const struct footprint *footprint)
{
    double stored_bytes = (double)footprint->stored_bytes;
    double chunks = (double)layout_chunks(better);

    /* What filters make of larger chunks cannot be known, so they are taken to stay the same. */
    double data_after =
        better->filtered ? stored_bytes : chunks * (double)layout_chunk_bytes(better);
    double entry_bytes = INDEX_BYTES_PER_CHUNK + INDEX_BYTES_PER_AXIS * better->chunk.rank;
    double after = data_after + EMPTY_INDEX_BYTES + chunks * entry_bytes;
    return stored_bytes + (double)footprint->index_bytes - after;
}

/* Fills in a finding whose cure is a rewrite in even chunks, if that saves enough space. */
static bool cure_with_even_chunks(const struct evidence *evidence, const char *cause,
                                  struct finding *finding)
{
    const struct layout *layout = &evidence->dataset->layout;
    struct layout better = evenly_chunked(layout);
    double saving_bytes = bytes_saved_by(&better, evidence->footprint);

    /* Larger chunks take in holes, and what those would compress to is not known. */
    bool mostly_holes = 2 * evidence->footprint->chunks < layout_chunks(layout);
    if (saving_bytes < LEAST_SAVING_BYTES || (layout->filtered && mostly_holes))
        return false;

    finding->message =
        text_format("%s Chunks of %s would save about %s.", cause,
                    label_shape(&better.chunk, "x").text, label_bytes(saving_bytes).text);
    finding->plan.chunk = better.chunk;
    finding->saving_bytes = (uint64_t)saving_bytes;
    return true;
}

static bool tiny_chunks_cost_space(const struct evidence *evidence, struct finding *finding)
{
    const struct footprint *footprint = evidence->footprint;
    if (!has_stored_chunks(evidence) || !is_waste(footprint->index_bytes, footprint->stored_bytes))
        return false;

    const char *cause =
        text_format("Its %s chunks of %s each need %s of index for %s of data.",
                    label_count((double)footprint->chunks).text,
                    label_bytes((double)layout_chunk_bytes(&evidence->dataset->layout)).text,
                    label_bytes((double)footprint->index_bytes).text,
                    label_bytes((double)footprint->stored_bytes).text);
    return cure_with_even_chunks(evidence, cause, finding);
}

static bool tiny_chunks_cost_time(const struct evidence *evidence, struct finding *finding)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    uint64_t chunk_bytes = layout_chunk_bytes(&evidence->dataset->layout);

    /* Where little of each chunk is used, their shape is to blame and not their size. */
    if (!diagnosis->shape_helps || uses_little_of_each_chunk(diagnosis))
        return false;
    if (chunk_bytes >= TINY_CHUNK_BYTES ||
        best_with_present_chunks(diagnosis)->calls < LEAST_TINY_CALLS)
        return false;

    const char *cause = text_format("Each chunk holds only %s, and costs a look-up and a call.",
                                    label_bytes((double)chunk_bytes).text);
    cure_with_chunks(finding, evidence, cause);
    return true;
}

/* One chunk or none would do for it. */
static bool is_within_a_good_chunk(const struct layout *layout)
{
    return layout_bytes(layout) <= GOOD_CHUNK_BYTES;
}

uint64_t small_waste_bytes(enum waste waste, const struct dataset *dataset,
                           const struct footprint *footprint)
{
    const struct layout *layout = &dataset->layout;
    if (footprint->chunks == 0 || footprint->chunks != layout_chunks(layout) ||
        is_pytables_index(dataset->file, dataset->name) || dataset->has_index)
        return 0;
    if (waste == WASTE_PADDING) {
        struct layout even = evenly_chunked(layout);
        uint64_t now_bytes = layout_padding_bytes(layout);
        return layout->filtered ? 0 : now_bytes - min_u64(now_bytes, layout_padding_bytes(&even));
    }

    struct layout better = evenly_chunked(layout);
    double now_bytes = (double)(footprint->stored_bytes + footprint->index_bytes);
    double saved_bytes = is_within_a_good_chunk(layout) ? now_bytes - (double)layout_bytes(layout)
                                                        : bytes_saved_by(&better, footprint);
    return min_u64(footprint->index_bytes, (uint64_t)fmax(0, saved_bytes));
}

struct plan small_waste_plan(enum waste waste, const struct dataset *dataset)
{
    bool may_drop_chunks = shape_equal(&dataset->max_shape, &dataset->layout.shape) &&
                           !filters_find(&dataset->filters, FILTER_FLETCHER32) &&
                           !framework_uses_pytables(dataset->framework);

    if (waste == WASTE_INDEX && is_within_a_good_chunk(&dataset->layout))
        return (struct plan){.drops_chunks = may_drop_chunks};
    return (struct plan){.chunk = evenly_chunked(&dataset->layout).chunk};
}

/* The fix is for the program that creates them. The audit adds each one's small_waste_plan. */
static bool sum_small_wastes(const struct evidence *evidence, enum waste which, const char *cause,
                             struct finding *finding)
{
    static const struct wordings no_chunks = {
        .in[INTERFACE_C] =
            "H5Pset_layout(dcpl, H5D_CONTIGUOUS); /* C: with no filter and no maximum shape */",
        .in[INTERFACE_H5PY] = "f.create_dataset(name, data=values)  # h5py: with the dtype and "
                              "fillvalue that it had, but no chunks, compression or maxshape",
    };

    const struct small_waste *waste =
        evidence->small_wastes ? &evidence->small_wastes[which] : NULL;
    if (!waste || waste->count < 2 || !is_waste(waste->bytes, evidence->file_footprint->file_bytes))
        return false;

    const struct dataset *example = waste->example;
    struct plan plan = {.chunk = evenly_chunked(&example->layout).chunk};
    bool needs_no_chunks = which == WASTE_INDEX && is_within_a_good_chunk(&example->layout);
    finding->fix = needs_no_chunks
                       ? fix_worded(&no_chunks, example, &evidence->program)
                       : fix_for_plan(&plan, example, &(struct program){.creates = true});

    finding->dataset = example->name;
    finding->alike = waste->largest_group;
    finding->saving_bytes = waste->bytes;
    finding->message = text_format(
        "%s datasets each lose a little %s, and %s of the file's %s together. This one is %s, in "
        "chunks of %s. %s",
        label_count((double)waste->count).text, cause, label_bytes((double)waste->bytes).text,
        label_bytes((double)evidence->file_footprint->file_bytes).text,
        label_shape(&example->layout.shape, "x").text,
        label_shape(&example->layout.chunk, "x").text,
        needs_no_chunks ? "Store such a small one without chunks, unless it has to grow."
                        : "Give each chunks that fit it, unless it is to grow much further.");
    return true;
}

bool find_tiny_chunks(const struct evidence *evidence, struct finding *finding)
{
    /* Datasets that are mostly padding have one finding, and not two. */
    const struct small_waste *wastes = evidence->small_wastes;
    if (evidence->file_footprint)
        return wastes && wastes[WASTE_INDEX].bytes > wastes[WASTE_PADDING].bytes &&
               sum_small_wastes(evidence, WASTE_INDEX, "to a chunk index", finding);
    if (evidence->diagnosis)
        return tiny_chunks_cost_time(evidence, finding);
    return tiny_chunks_cost_space(evidence, finding);
}

bool find_edge_padding(const struct evidence *evidence, struct finding *finding)
{
    if (evidence->file_footprint)
        return sum_small_wastes(evidence, WASTE_PADDING, "to chunks that overhang their edges",
                                finding);

    const struct layout *layout = &evidence->dataset->layout;
    const struct footprint *footprint = evidence->footprint;

    /* Filters squeeze padding to next to nothing. */
    if (layout->filtered || footprint->padding_bytes == UNKNOWN)
        return false;
    if (!has_stored_chunks(evidence) ||
        !is_waste(footprint->padding_bytes, footprint->stored_bytes))
        return false;

    const char *cause = text_format(
        "Its %s chunks overhang its %s shape, and are stored whole: %s of %s is padding.",
        label_shape(&layout->chunk, "x").text, label_shape(&layout->shape, "x").text,
        label_bytes((double)footprint->padding_bytes).text,
        label_bytes((double)footprint->stored_bytes).text);
    return cure_with_even_chunks(evidence, cause, finding);
}

bool find_free_space(const struct evidence *evidence, struct finding *finding)
{
    const struct file_footprint *file = evidence->file_footprint;
    uint64_t lost_bytes = file_footprint_lost_bytes(file);
    if (!is_waste(lost_bytes, file->file_bytes))
        return false;

    finding->message = text_format(
        "%s of the file's %s belongs to no object%s, as happens when objects are deleted or "
        "compressed chunks rewritten. A fresh copy would save about that much. But if the writer "
        "set an alignment, these may be its gaps, which the copy closes too.",
        label_bytes((double)lost_bytes).text, label_bytes((double)file->file_bytes).text,
        file->most_page_padding_bytes ? " and pads no page" : "");
    finding->plan.repacks = true;
    finding->saving_bytes = lost_bytes;
    return true;
}
