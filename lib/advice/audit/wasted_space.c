/* The checks for space that a rewrite would save. */
#include "advice/audit/internal.h"

#include <math.h>

static bool is_waste(uint64_t wasted_bytes, uint64_t beside_bytes)
{
    return gate_passes_bytes((double)wasted_bytes, (double)beside_bytes);
}

static double bytes_saved_by(const struct layout *better, const struct footprint *footprint)
{
    double stored_bytes = (double)footprint->stored_bytes;
    double chunks = (double)layout_chunks(better);

    /* What filters make of larger chunks cannot be known, so they are taken to stay the same. */
    double data_after =
        better->filtered ? stored_bytes : chunks * (double)layout_chunk_bytes(better);
    double after = data_after + chunk_index_bytes(&(struct dataset){.layout = *better}, false,
                                                  layout_chunks(better));
    return stored_bytes + (double)footprint->index_bytes - after;
}

/* Fills in a finding whose cure is a rewrite in even chunks, if that saves enough space. */
static bool cure_with_even_chunks(const struct stored *stored, const char *cause,
                                  struct finding *finding)
{
    const struct layout *layout = &stored->dataset->layout;
    struct layout better = layout_evenly_chunked(layout);
    double saving_bytes = bytes_saved_by(&better, stored->footprint);

    /* Larger chunks take in holes, and what those would compress to is not known. */
    bool mostly_holes = 2 * stored->footprint->chunks < layout_chunks(layout);
    if (saving_bytes < LEAST_WASTED_BYTES / 2 || (layout->filtered && mostly_holes))
        return false;

    finding->message =
        text_format("%s Chunks of %s would save about %s.", cause,
                    label_shape(&better.chunk, "x").text, label_bytes(saving_bytes).text);
    finding->plan.chunk = better.chunk;
    finding->saving_bytes = (uint64_t)saving_bytes;
    return true;
}

bool check_chunk_index(const struct stored *stored, struct finding *finding)
{
    const struct footprint *footprint = stored->footprint;
    if (!has_stored_chunks(stored) || !is_waste(footprint->index_bytes, footprint->stored_bytes))
        return false;

    const char *cause =
        text_format("Its %s chunks of %s each need %s of index for %s of data.",
                    label_count((double)footprint->chunks).text,
                    label_bytes((double)layout_chunk_bytes(&stored->dataset->layout)).text,
                    label_bytes((double)footprint->index_bytes).text,
                    label_bytes((double)footprint->stored_bytes).text);
    return cure_with_even_chunks(stored, cause, finding);
}

uint64_t small_waste_bytes(enum waste waste, const struct dataset *dataset,
                           const struct footprint *footprint)
{
    const struct layout *layout = &dataset->layout;
    if (footprint->chunks == 0 || footprint->chunks != layout_chunks(layout) ||
        is_pytables_index(dataset->file, dataset->name) || dataset->has_index)
        return 0;
    if (waste == WASTE_PADDING) {
        struct layout even = layout_evenly_chunked(layout);
        uint64_t now_bytes = layout_padding_bytes(layout);
        return layout->filtered ? 0 : now_bytes - min_u64(now_bytes, layout_padding_bytes(&even));
    }

    struct layout better = layout_evenly_chunked(layout);
    double now_bytes = (double)(footprint->stored_bytes + footprint->index_bytes);
    double saved_bytes = layout_is_small(layout) ? now_bytes - (double)layout_bytes(layout)
                                                 : bytes_saved_by(&better, footprint);
    return min_u64(footprint->index_bytes, (uint64_t)fmax(0, saved_bytes));
}

struct plan small_waste_plan(enum waste waste, const struct dataset *dataset)
{
    if (waste == WASTE_INDEX && layout_is_small(&dataset->layout))
        return (struct plan){.drops_chunks = dataset_may_drop_chunks(dataset)};
    return (struct plan){.chunk = layout_evenly_chunked(&dataset->layout).chunk};
}

/* The fix is for the program that creates them. The audit adds each one's small_waste_plan. */
static bool sum_small_wastes(const struct stored *stored, enum waste which, const char *cause,
                             struct finding *finding)
{
    static const struct wordings no_chunks = {
        .fix = FIX_no_chunks,
        .in[INTERFACE_C] =
            "H5Pset_layout(dcpl, H5D_CONTIGUOUS); /* C: with no filter and no maximum shape */",
        .in[INTERFACE_H5PY] = "f.create_dataset(name, data=values)  # h5py: with the dtype and "
                              "fillvalue that it had, but no chunks, compression or maxshape",
    };

    const struct small_waste *waste = stored->small_wastes ? &stored->small_wastes[which] : NULL;
    if (!waste || waste->count < 2 || !is_waste(waste->bytes, stored->file_footprint->file_bytes))
        return false;

    const struct dataset *example = waste->example;
    struct plan plan = {.chunk = layout_evenly_chunked(&example->layout).chunk};
    bool needs_no_chunks = which == WASTE_INDEX && layout_is_small(&example->layout);
    finding->fix = needs_no_chunks
                       ? fix_worded(&no_chunks, example, &unknown_program)
                       : fix_for_plan(&plan, example, &(struct program){.creates = true});

    finding->dataset = example->name;
    finding->alike = waste->largest_group;
    finding->saving_bytes = waste->bytes;
    finding->message = text_format(
        "%s datasets each lose a little %s, and %s of the file's %s together. This one is %s, in "
        "chunks of %s. %s",
        label_count((double)waste->count).text, cause, label_bytes((double)waste->bytes).text,
        label_bytes((double)stored->file_footprint->file_bytes).text,
        label_shape(&example->layout.shape, "x").text,
        label_shape(&example->layout.chunk, "x").text,
        needs_no_chunks ? "Store such a small one without chunks, unless it has to grow."
                        : "Give each chunks that fit it, unless it is to grow much further.");
    return true;
}

/* Datasets that are mostly padding have one finding, and not two. */
bool check_small_indexes(const struct stored *stored, struct finding *finding)
{
    const struct small_waste *wastes = stored->small_wastes;

    return wastes && wastes[WASTE_INDEX].bytes > wastes[WASTE_PADDING].bytes &&
           sum_small_wastes(stored, WASTE_INDEX, "to a chunk index", finding);
}

bool check_small_paddings(const struct stored *stored, struct finding *finding)
{
    return sum_small_wastes(stored, WASTE_PADDING, "to chunks that overhang their edges", finding);
}

bool check_padding(const struct stored *stored, struct finding *finding)
{
    const struct layout *layout = &stored->dataset->layout;
    const struct footprint *footprint = stored->footprint;

    /* Filters squeeze padding to next to nothing. */
    if (layout->filtered || footprint->padding_bytes == UNKNOWN)
        return false;
    if (!has_stored_chunks(stored) || !is_waste(footprint->padding_bytes, footprint->stored_bytes))
        return false;

    const char *cause = text_format(
        "Its %s chunks overhang its %s shape, and are stored whole: %s of %s is padding.",
        label_shape(&layout->chunk, "x").text, label_shape(&layout->shape, "x").text,
        label_bytes((double)footprint->padding_bytes).text,
        label_bytes((double)footprint->stored_bytes).text);
    return cure_with_even_chunks(stored, cause, finding);
}

bool check_free_space(const struct stored *stored, struct finding *finding)
{
    const struct file_footprint *file = stored->file_footprint;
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

bool check_heap(const struct stored *stored, struct finding *finding)
{
    const struct dataset *dataset = stored->dataset;
    const struct heap_footprint *heap = &stored->footprint->heap;
    if (!variable_length_can_change(dataset, &unknown_program) || heap->is_unknown ||
        (double)heap->bytes < NOISE_BYTES)
        return false;

    /* What a filter would then save besides is not known. */
    uint64_t now_bytes = stored->footprint->stored_bytes + heap->bytes;
    uint64_t fixed_bytes = capped_product(heap->items, heap->longest_bytes);
    uint64_t joined_bytes = heap->value_bytes + heap->items * sizeof(uint64_t);

    /* A sample may lack the longest. */
    bool can_be_fixed =
        length_can_be_fixed(dataset) && !heap->is_sampled && fixed_bytes <= joined_bytes;
    uint64_t after_bytes = can_be_fixed ? fixed_bytes : joined_bytes;
    if (!dataset->layout.filtered && 2 * after_bytes > now_bytes)
        return false;

    struct advice advice = advise_other_form(dataset, &unknown_program, can_be_fixed);
    finding->saving_bytes = now_bytes - min_u64(now_bytes, after_bytes);
    finding->message = text_format(
        "Its %s variable-length values lie in the file's heap, and take %s%s there for %s of "
        "content.%s Stored %s, they would take %s%s.%s",
        label_count((double)heap->items).text, heap->is_sampled ? "about " : "",
        label_bytes((double)heap->bytes).text, label_bytes((double)heap->value_bytes).text,
        dataset->layout.filtered ? " The filter never sees them, only their addresses." : "",
        can_be_fixed ? "with a fixed length" : "end to end", label_bytes((double)after_bytes).text,
        dataset->layout.filtered ? " before compression" : "", advice.message);
    finding->fix = advice.fix;
    return true;
}
