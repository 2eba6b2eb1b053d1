/* One dataset's new layout: the smallest of itself, itself in better chunks, and itself under other
 * filters. A change must gain enough to be worth it. */
#include "shrink/internal.h"

#include "dataset/input.h"
#include "space/pages.h"

#include <math.h>

/* What a dataset must shrink by. A filter slows its reads from memory, so noise gets none. */
#define LEAST_GAIN_IF_PLAIN 1.04
#define LEAST_GAIN_OVER_GZIP 1.1

/* Someone chose that codec, for its speed or for a reader that takes chunks as they are stored. */
#define LEAST_GAIN_OVER_OTHER_CODEC 2.0

#define LEAST_SAVED_BYTES 128

/* What chunks and filters add to a dataset's header. */
#define FILTER_MESSAGE_BYTES 64

/* A way to store a member. */
struct form {
    struct shape chunk; /* of rank 0 for none */
    enum chunk_fate fate;
    uint64_t chunks;
    double data_bytes, beside_bytes;
};

struct choosing {
    const struct shrink_plan *plan;
    const struct shrink_member *member;
    const struct dataset *dataset;
};

static bool rounds_values(const struct filter *filter)
{
    return filter_is_lossy(filter) || filter->id == FILTER_NBIT || filter->id == FILTER_SCALEOFFSET;
}

enum filter_fate barrier_of(const struct dataset *dataset, const struct footprint *footprint)
{
    if (footprint->stored_bytes == 0 || dataset->storage == STORAGE_EXTERNAL ||
        dataset->storage == STORAGE_VIRTUAL || dataset_elements(dataset) == 0)
        return BARRIER_NO_DATA;
    if (framework_uses_pytables(dataset->framework) && is_pytables_index(NULL, dataset->name))
        return BARRIER_TABLE_INDEX;

    for (size_t i = 0; i < dataset->filters.count; i++)
        if (rounds_values(&dataset->filters.items[i]))
            return BARRIER_ROUNDED;

    /* Of a plugin that is not built in, it is not known what it needs, or whether it rounds. */
    if (!coder_handles(&dataset->filters))
        return BARRIER_PLUGIN;
    if (datatype_is_all_in_heap(&dataset->type) || dataset->type.has_references)
        return FILTERS_SEE_ADDRESSES;
    if (dataset->type.variable_length && dataset->framework == FRAMEWORK_NETCDF)
        return FILTERS_SEE_ADDRESSES; /* netCDF allows none there */
    return dataset->layout.shape.rank == 0 ? FILTERS_NOT_WORTH_INDEX : FILTERS_NOT_TRIED;
}

static double bytes_of(const struct form *form)
{
    return form->data_bytes + form->beside_bytes;
}

static bool has_holes(const struct shrink_member *member, const struct dataset *dataset)
{
    return dataset->storage == STORAGE_CHUNKED && member->chunks < layout_chunks(&dataset->layout);
}

/* With holes, it is the most that there can be. */
static uint64_t chunks_in(const struct choosing *choosing, const struct layout *layout)
{
    const struct shape *present = &choosing->dataset->layout.chunk;
    if (!has_holes(choosing->member, choosing->dataset))
        return layout_chunks(layout);

    uint64_t chunks = choosing->member->chunks;
    for (unsigned i = 0; i < present->rank; i++)
        chunks = capped_product(chunks, ceil_div(present->dim[i], layout->chunk.dim[i]));
    return min_u64(chunks, layout_chunks(layout));
}

/* `filtered_bytes` is NaN for data that has no filter. */
static struct form form_in(const struct choosing *choosing, const struct shape *chunk,
                           enum chunk_fate fate, double filtered_bytes)
{
    const struct dataset *before = choosing->dataset;
    struct dataset after = *before;
    after.layout.chunk = *chunk;
    after.layout.filtered = !isnan(filtered_bytes);

    uint64_t chunks = chunks_in(choosing, &after.layout);
    bool is_newest = before->storage == STORAGE_CHUNKED ? before->index != INDEX_BTREE1
                                                        : choosing->plan->has_newest_format;
    double plain_bytes = (double)chunks * (double)layout_chunk_bytes(&after.layout);
    bool gains_filters = after.layout.filtered && !before->layout.filtered;

    return (struct form){
        .chunk = *chunk,
        .fate = fate,
        .chunks = chunks,
        .data_bytes = after.layout.filtered ? filtered_bytes : plain_bytes,
        .beside_bytes = chunk_index_bytes(&after, is_newest, chunks) +
                        (gains_filters ? FILTER_MESSAGE_BYTES : 0),
    };
}

static struct form present_form(const struct choosing *choosing)
{
    const struct dataset *dataset = choosing->dataset;
    double stored_bytes = (double)choosing->member->stored_bytes;
    if (dataset->storage != STORAGE_CHUNKED)
        return (struct form){.data_bytes = stored_bytes};

    return form_in(choosing, &dataset->layout.chunk,
                   dataset->has_index ? CHUNKS_STAY_FOR_INDEX : CHUNKS_STAY,
                   dataset->layout.filtered ? stored_bytes : NAN);
}

/* A hole that is never filled has no values, and in another chunk it would get some. */
static bool chunks_must_stay(const struct shrink_member *member, const struct dataset *dataset)
{
    return dataset->has_index || (has_holes(member, dataset) && !dataset->layout.fills);
}

static bool is_to_be_joined(const struct shrink_member *member, const struct dataset *dataset)
{
    return !chunks_must_stay(member, dataset) &&
           chunks_are_tiny(&dataset->layout, member->chunks, member->stored_bytes);
}

struct shape member_chunk(const struct shrink_member *member, const struct dataset *dataset,
                          double stored_share)
{
    if (chunks_must_stay(member, dataset))
        return dataset->layout.chunk;
    if (is_to_be_joined(member, dataset))
        return layout_evenly_chunked(&dataset->layout).chunk;
    return chunk_to_compress(dataset, stored_share);
}

static enum chunk_fate fate_in(const struct choosing *choosing, const struct shape *chunk)
{
    const struct dataset *dataset = choosing->dataset;
    if (dataset->storage != STORAGE_CHUNKED)
        return CHUNKS_ARE_RUNS;
    if (shape_equal(chunk, &dataset->layout.chunk))
        return dataset->has_index ? CHUNKS_STAY_FOR_INDEX : CHUNKS_STAY;
    if (is_to_be_joined(choosing->member, dataset))
        return CHUNKS_JOINED;

    struct shape within = chunk_within_shape(dataset);
    return shape_equal(chunk, &within) ? CHUNKS_FITTED : CHUNKS_CUT;
}

static bool gains(const struct form *better, const struct form *form, double least_gain)
{
    return least_gain * bytes_of(better) <= bytes_of(form) &&
           bytes_of(better) + LEAST_SAVED_BYTES <= bytes_of(form);
}

static void take_if_smaller(struct form *best, struct form other)
{
    if (gains(&other, best, LEAST_GAIN_IF_PLAIN))
        *best = other;
}

/* Chunks that share each axis out evenly no longer start where they did, so that is tried last. */
static void fit_plain_chunks(const struct choosing *choosing, struct form *best)
{
    struct layout layout = choosing->dataset->layout;
    layout.chunk = chunk_within_shape(choosing->dataset);
    take_if_smaller(best, form_in(choosing, &layout.chunk, CHUNKS_FITTED, NAN));

    layout.chunk = chunk_shared_evenly(&layout);
    struct form even = form_in(choosing, &layout.chunk, CHUNKS_FITTED, NAN);
    if (gains(&even, best, LEAST_GAIN_OVER_GZIP))
        *best = even;
}

/* With the filters that it has, or for a small one with none. */
static struct form tidiest_form(const struct choosing *choosing)
{
    const struct shrink_member *member = choosing->member;
    const struct dataset *dataset = choosing->dataset;
    const struct layout *layout = &dataset->layout;
    struct form best = present_form(choosing);
    if (dataset->storage != STORAGE_CHUNKED || chunks_must_stay(member, dataset))
        return best;

    if (is_to_be_joined(member, dataset)) {
        double filtered_bytes = member->squeeze.present_share > 0
                                    ? member->squeeze.present_share * (double)member->held_bytes
                                    : (double)member->stored_bytes;
        struct shape chunk = layout_evenly_chunked(layout).chunk;
        take_if_smaller(&best, form_in(choosing, &chunk, CHUNKS_JOINED,
                                       layout->filtered ? filtered_bytes : NAN));
    } else if (!layout->filtered) {
        fit_plain_chunks(choosing, &best);
    }

    if (layout_is_small(layout) && dataset_may_drop_chunks(dataset) && !has_holes(member, dataset))
        take_if_smaller(&best, (struct form){.fate = CHUNKS_DROPPED,
                                             .data_bytes = (double)layout_bytes(layout)});
    return best;
}

static struct form compressed_form(const struct choosing *choosing, const struct squeeze *squeeze)
{
    struct shape chunk = member_chunk(choosing->member, choosing->dataset, squeeze->chunk_share);

    return form_in(choosing, &chunk, fate_in(choosing, &chunk),
                   squeeze->share * (double)choosing->member->held_bytes);
}

bool is_not_worth_index(const struct shrink_plan *plan, const struct shrink_member *member,
                        const struct dataset *dataset)
{
    if (!layout_is_small(&dataset->layout))
        return false;

    struct choosing choosing = {plan, member, dataset};
    struct form tidy = tidiest_form(&choosing);
    struct form at_best = compressed_form(&choosing, &(struct squeeze){.chunk_share = 1});
    return !gains(&at_best, &tidy, LEAST_GAIN_IF_PLAIN);
}

struct filters member_filters(const struct shrink_member *member, const struct dataset *dataset,
                              const struct squeeze *squeeze)
{
    const struct filters *asked = member->asked;
    struct filter *items =
        arena_new(arena_current(), (asked ? asked->count : 2) + 1, sizeof *items);
    struct filters filters = {items, 0};
    if (!items)
        return filters;

    for (; asked && filters.count < asked->count; filters.count++)
        items[filters.count] = asked->items[filters.count];
    if (!asked && squeeze->shuffles)
        items[filters.count++] = filter_with_defaults(FILTER_SHUFFLE);
    if (!asked) {
        items[filters.count] = filter_with_defaults(FILTER_GZIP);
        (void)filter_set_parameter(&items[filters.count++], 0, squeeze->level, arena_current());
    }

    if (filters_find(&dataset->filters, FILTER_FLETCHER32) &&
        !filters_find(&filters, FILTER_FLETCHER32))
        items[filters.count++] = filter_with_defaults(FILTER_FLETCHER32);
    return filters;
}

static double least_gain_of_filters(const struct choosing *choosing)
{
    const struct filters *present = &choosing->dataset->filters;

    if (choosing->member->asked || !filters_compress(present))
        return LEAST_GAIN_IF_PLAIN;
    return filters_find(present, FILTER_GZIP) ? LEAST_GAIN_OVER_GZIP : LEAST_GAIN_OVER_OTHER_CODEC;
}

/* `best` is its tidiest form, and becomes the compressed one if that gains. */
static enum filter_fate choose_filters(const struct choosing *choosing, struct form *best)
{
    const struct shrink_member *member = choosing->member;
    if (member->fate != FILTERS_NOT_TRIED || member->squeeze.share == 0)
        return member->fate;

    bool is_compressed = filters_compress(&choosing->dataset->filters);
    struct form compressed = compressed_form(choosing, &member->squeeze);
    if (gains(&compressed, best, least_gain_of_filters(choosing))) {
        *best = compressed;
        return is_compressed ? FILTERS_REPLACED : FILTERS_ADDED;
    }

    if (is_compressed && best->fate != CHUNKS_DROPPED)
        return FILTERS_ARE_TIGHT;
    return LEAST_GAIN_IF_PLAIN * member->squeeze.share > 1 ? FILTERS_GAIN_NOTHING
                                                           : FILTERS_NOT_WORTH_INDEX;
}

int member_choose(const struct shrink_plan *plan, size_t member, struct shrink_choice *choice,
                  struct member_bytes *bytes)
{
    const struct shrink_member *own = &plan->members[member];
    if (member_describe(plan, member, &choice->before))
        return -1;

    *bytes = (struct member_bytes){0};
    choice->after = choice->before;
    choice->filter_fate = own->fate;
    choice->chunk_fate = CHUNKS_STAY;
    choice->changes = false;
    if (own->fate >= FIRST_BARRIER || (own->fate != FILTERS_NOT_TRIED && own->chunks == 0))
        return 0;

    struct choosing choosing = {plan, own, &choice->before};
    struct form present = present_form(&choosing);
    struct form best = tidiest_form(&choosing);
    *bytes = (struct member_bytes){.as_it_is = (double)(own->stored_bytes + own->index_bytes),
                                   .tidied = bytes_of(&best)};

    choice->filter_fate = choose_filters(&choosing, &best);
    choice->chunk_fate = best.fate;
    bytes->chunks_after = best.chunks;
    bytes->data_after = best.data_bytes;
    bytes->beside_data_after = best.beside_bytes;

    bool has_new_filters = choice->filter_fate <= FILTERS_REPLACED;

    /* Padding that filters squeeze out is no gain on the values. */
    if (has_new_filters)
        bytes->tidied = fmin(bytes->tidied, (double)own->held_bytes + present.beside_bytes);
    choice->changes = has_new_filters || best.fate > CHUNKS_STAY_FOR_INDEX;
    if (best.fate == CHUNKS_DROPPED) {
        dataset_set_filters(&choice->after, &(struct filters){0});
        choice->after.storage = STORAGE_CONTIGUOUS;
        choice->after.layout.chunk = best.chunk;
    } else if (choice->changes) {
        dataset_set_chunk(&choice->after, &best.chunk);
    }
    if (has_new_filters) {
        struct filters filters = member_filters(own, &choice->before, &own->squeeze);
        dataset_set_filters(&choice->after, &filters);
    }
    return error_status() ? -1 : 0;
}

int shrink_choose(const struct shrink_plan *plan, size_t member, struct shrink_choice *choice)
{
    struct member_bytes bytes;

    return member_choose(plan, member, choice, &bytes);
}

const char *shrink_reason(const struct shrink_choice *choice)
{
    static const char *const of_filters[] = {
        [FILTERS_ADDED] = "Compressed, since a sample of these or alike values shrank.",
        [FILTERS_REPLACED] =
            "Compressed anew, since a sample shrank more than under the old filters.",
        [FILTERS_GAIN_NOTHING] =
            "Not compressed, since a sample of these or alike values hardly shrank.",
        [FILTERS_ARE_TIGHT] = "The filters stay, since others would gain too little.",
        [FILTERS_NOT_WORTH_INDEX] = "Too small to gain from filters.",
        [FILTERS_SEE_ADDRESSES] =
            "No filter is added, since it has variable-length values or references.",
        [FILTERS_REFUSED] = "The filters that were asked for do not work on it.",
        [FILTERS_NOT_WANTED] = "No filter is added, as asked.",
        [FILTERS_NOT_TRIED] = "The filters stay, since the values could not be sampled.",
        [BARRIER_NO_DATA] = "Left alone: no data is stored in this file.",
        [BARRIER_TABLE_INDEX] =
            "Left alone: PyTables' queries depend on the layout of its indexes.",
        [BARRIER_MEMORY] = "Left alone: the chunks are too large for --memory.",
        [BARRIER_ROUNDED] = "Left alone: the filter rounds or packs the values.",
        [BARRIER_PLUGIN] = "Left alone: the filter is not built in, and so may not be lossless.",
    };
    static const char *const of_chunks[] = {
        [CHUNKS_STAY] = "",
        [CHUNKS_STAY_FOR_INDEX] = " The chunks stay, since PyTables' index depends on them.",
        [CHUNKS_ARE_RUNS] = " The chunks are runs of the data in its stored order.",
        [CHUNKS_JOINED] = " Tiny chunks are joined, first along the axes where they were long.",
        [CHUNKS_CUT] = " Large chunks are cut, so that a small read decodes little.",
        [CHUNKS_FITTED] = " The chunks are fitted to the shape, since they were much padded.",
        [CHUNKS_DROPPED] = " Stored without chunks, which saves their index.",
    };

    return text_format("%s%s", of_filters[choice->filter_fate], of_chunks[choice->chunk_fate]);
}
