#include "rewrite/sample.h"

#include "base/memory.h"
#include "chunkio/stored.h"
#include "dataset/input.h"
#include "gauge/gauge.h"

#include <math.h>
#include <string.h>

#define LEAST_REGIONS 4 /* of the dataset, that a sample is to come from */
#define MOST_CHUNKS 2048
#define MOST_PIECES 65536
#define MOST_PIECES_TRIED 1000000

#define WEIGHING_ZSTD_LEVEL 1
#define MOST_REBALANCING 0.75 /* a chunk counts as at least a quarter of one */

bool sample_is_possible(const struct dataset *dataset)
{
    bool is_own = dataset->storage != STORAGE_VIRTUAL && dataset->layout.shape.rank > 0;
    if (!is_own || dataset_elements(dataset) == 0 || datatype_holds_addresses(&dataset->type))
        return false;
    return coder_handles(&dataset->filters) || !input_missing_filter(&dataset->filters);
}

static uint64_t least_regions(const struct sample_limits *limits)
{
    return limits->keeps_chunks ? 1 : LEAST_REGIONS;
}

static uint64_t decoded_bytes_for(const struct grid *source, const struct shape *piece)
{
    uint64_t bytes = source->chunk_bytes;

    for (unsigned i = 0; i < piece->rank; i++) {
        uint64_t along = ceil_div(piece->dim[i], source->layout.chunk.dim[i]);
        bytes = capped_product(bytes, min_u64(along, source->counts.dim[i]));
    }
    return bytes;
}

/* The first axes are cut first, so that a piece keeps the chunk's rows. */
static struct layout choose_piece(const struct store *source, const struct shape *chunk,
                                  const struct sample_limits *limits)
{
    const struct grid *grid = &source->grid;
    struct layout piece = {
        .shape = grid->layout.shape, .chunk = *chunk, .element_bytes = grid->layout.element_bytes};
    bool decodes_all =
        capped_product(source->chunks.count, grid->chunk_bytes) <= limits->decoded_bytes;

    for (unsigned i = 0; i < chunk->rank && !decodes_all; i++)
        while (decoded_bytes_for(grid, &piece.chunk) >
                   limits->decoded_bytes / least_regions(limits) &&
               piece.chunk.dim[i] > grid->layout.chunk.dim[i])
            piece.chunk.dim[i] = ceil_div(piece.chunk.dim[i], 2);

    for (unsigned i = 0; i < chunk->rank; i++)
        while (layout_chunk_bytes(&piece) > limits->plain_bytes / least_regions(limits) &&
               piece.chunk.dim[i] > 1)
            piece.chunk.dim[i] = ceil_div(piece.chunk.dim[i], 2);
    return piece;
}

/* A step that reaches each of so many places once. */
static uint64_t golden_step(uint64_t count)
{
    uint64_t step = max_u64(1, (uint64_t)(GOLDEN_SHARE * (double)count));

    while (greatest_common_divisor(step, count) != 1)
        step++;
    return step;
}

/* Once the limit of decoding is reached, only pieces of the chunks that are decoded anyway count.
 */
static int choose_pieces(struct sample *sample, const struct chunk_set *stored,
                         const struct sample_limits *limits)
{
    struct batch *batch = &sample->batch;
    uint64_t most_sources = limits->decoded_bytes / sample->source->grid.chunk_bytes;
    uint64_t step = golden_step(stored->count);
    uint64_t index = stored->count / 2;

    for (uint64_t tried = 0; tried < min_u64(stored->count, MOST_PIECES_TRIED); tried++) {
        uint64_t number = chunk_set_member(stored, index);
        index = (index + step) % stored->count;

        struct box box;
        grid_box(&sample->pieces, number, &box);
        uint64_t affordable = most_sources - min_u64(most_sources, batch->source_count);
        if (batch->count > 0 && batch_lacks_more_than(batch, &box, affordable))
            continue;

        if (batch_add_chunk(batch, number) || batch_add_sources(batch, &box))
            return -1;
        if (batch->count == batch->capacity)
            break;
    }
    return 0;
}

static int load(struct sample *sample, unsigned threads)
{
    struct chunk_workers workers;
    uint64_t no_sum = 0;
    uint64_t begun_ns = gauge_tic();

    int result = chunk_workers_make(&workers, threads, USUAL_TASK_BYTES, NULL);
    if (result == 0)
        result = batch_load(&sample->batch, &workers, NULL, &no_sum);
    chunk_workers_free(&workers);

    sample->decoded_chunks = sample->batch.source_count;
    double decoded_bytes = (double)(sample->decoded_chunks * sample->source->grid.chunk_bytes);
    sample->decoded_byte_s = (double)gauge_toc(begun_ns) / NS_PER_S / decoded_bytes;
    return result;
}

static int weigh(struct sample *sample)
{
    const unsigned element_bytes = (unsigned)sample->pieces.layout.element_bytes;
    const unsigned level = WEIGHING_ZSTD_LEVEL;
    const struct filter quick[] = {
        {.id = FILTER_SHUFFLE, .parameter_count = 1, .parameters = &element_bytes},
        {.id = FILTER_ZSTD, .parameter_count = 1, .parameters = &level},
    };

    sample->weights = memory_new(sample->count, sizeof *sample->weights);
    struct coder coder = {0};
    int result = sample->weights ? 0 : -1;

    for (size_t i = 0; i < sample->count && result == 0; i++) {
        struct span plain = sample_chunk(sample, i);
        struct span shuffled = plain;
        uint32_t skipped;
        result = coder_encode(&coder, &(struct filters){quick + 1, 1}, &plain, &skipped);
        result |=
            coder_encode(&coder, &(struct filters){quick, COUNT_OF(quick)}, &shuffled, &skipped);
        sample->weights[i] = (struct chunk_weights){
            .plain = (double)plain.size, .shuffled = (double)shuffled.size, .counts_as = 1};
    }

    coder_free(&coder);
    return result;
}

static int find_stored_sizes(const struct store *source, const uint64_t *numbers, size_t count,
                             double *sizes)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t at[MAX_RANK];
        uint64_t bytes;
        grid_place(&source->grid.counts, numbers[i], at);
        if (stored_look_up(&linked_hdf5, source->id, &source->grid.layout, at, &bytes) < 0)
            return -1;
        sizes[i] = (double)bytes;
    }
    return 0;
}

/* Counts the large chunks more and the small ones less, or the reverse, so that their mean size is
 * the dataset's. This is the regression estimator, with a limit for a sample that is far off. */
static void balance(struct chunk_weights *weights, const double *sizes, size_t count,
                    double wanted_mean)
{
    struct gauge_stats stats = {0};
    for (size_t i = 0; i < count; i++)
        gauge_stats_add(&stats, sizes[i]);

    double farthest = fmax(stats.max - stats.mean, stats.mean - stats.min);
    if (farthest < 1)
        return;

    double variance = stats.m2 / (double)count;
    double steepest = MOST_REBALANCING / farthest;
    double slope = fmax(-steepest, fmin(steepest, (wanted_mean - stats.mean) / variance));
    for (size_t i = 0; i < count; i++)
        weights[i].counts_as = 1 + slope * (sizes[i] - stats.mean);
}

/* The sizes that the present filters gave tell how typical the sampled chunks are. */
static int correct_scale(struct sample *sample)
{
    const struct store *source = sample->source;
    const struct batch *batch = &sample->batch;
    size_t count = batch->source_count;
    if (!source->dataset->layout.filtered || count == source->chunks.count)
        return 0;

    bool keeps_chunks =
        sample->count == count && shape_equal(&sample->chunk, &source->grid.layout.chunk);
    double *sizes = memory_new(count, sizeof *sizes);
    if (!sizes ||
        find_stored_sizes(source, keeps_chunks ? batch->numbers : batch->sources, count, sizes)) {
        free(sizes);
        return -1;
    }

    double mean_bytes = (double)H5Dget_storage_size(source->id) / (double)source->chunks.count;
    if (keeps_chunks)
        balance(sample->weights, sizes, count, mean_bytes);

    double sampled_bytes = 0;
    for (size_t i = 0; i < count; i++)
        sampled_bytes += sizes[i] * (keeps_chunks ? sample->weights[i].counts_as : 1);
    sample->stored_scale *= mean_bytes * (double)count / sampled_bytes;

    free(sizes);
    return 0;
}

static int take_pieces(struct sample *sample, const struct chunk_set *stored, uint64_t chunk_bytes,
                       const struct sample_limits *limits)
{
    uint64_t piece_bytes = sample->pieces.chunk_bytes;
    uint64_t joined =
        min_u64(chunk_bytes, limits->plain_bytes / least_regions(limits)) / piece_bytes;
    joined = max_u64(1, joined);

    uint64_t most_chunks = limits->most_chunks ? limits->most_chunks : MOST_CHUNKS;
    uint64_t most = min_u64(max_u64(1, limits->plain_bytes / piece_bytes), most_chunks * joined);
    most = min_u64(min_u64(most, MOST_PIECES), stored->count);
    if (batch_make(&sample->batch, sample->source, &sample->pieces, most))
        return -1;
    if (choose_pieces(sample, stored, limits) || load(sample, limits->threads))
        return -1;

    joined = min_u64(joined, sample->batch.count);
    sample->chunk = sample->pieces.layout.chunk;
    sample->chunk.dim[0] *= joined;
    sample->chunk_bytes = joined * piece_bytes;
    sample->count = sample->batch.count / max_u64(1, joined);
    sample->is_whole = sample->count == stored->count && piece_bytes == chunk_bytes;
    sample->stored_scale = (double)stored->count / (double)(sample->count * joined);
    sample->stored_pieces = stored->count;
    return weigh(sample) || correct_scale(sample) ? -1 : 0;
}

int sample_take(struct sample *sample, const struct store *source, const struct shape *chunk,
                const struct sample_limits *limits)
{
    *sample = (struct sample){.source = source};
    if (source->chunks.count == 0)
        return 0;

    struct layout piece = choose_piece(source, chunk, limits);
    grid_make(&sample->pieces, &piece, NULL);

    struct chunk_set stored = {0};
    uint64_t chunk_bytes = capped_product(shape_elements(chunk), piece.element_bytes);
    int result = chunk_set_project(&source->chunks, &source->grid, &sample->pieces, &stored);
    if (result == 0)
        result = take_pieces(sample, &stored, chunk_bytes, limits);

    chunk_set_free(&stored);
    return result;
}

static void hide_padding(uint8_t *piece, const struct layout *layout, const struct shape *inside)
{
    uint64_t at[MAX_RANK] = {0};
    uint8_t *element = piece;

    do {
        bool is_padding = false;
        for (unsigned i = 0; i < inside->rank; i++)
            is_padding |= at[i] >= inside->dim[i];
        if (is_padding)
            memcpy(element, piece, layout->element_bytes);
        element += layout->element_bytes;
    } while (shape_step(&layout->chunk, at));
}

void sample_hide_padding(struct sample *sample)
{
    const struct grid *pieces = &sample->pieces;

    for (size_t i = 0; i < sample->batch.count; i++) {
        struct box box;
        grid_box(pieces, sample->batch.numbers[i], &box);
        if (grid_box_is_partial(pieces, &box))
            hide_padding(sample->batch.plain + i * pieces->chunk_bytes, &pieces->layout, &box.size);
    }
}

void sample_free(struct sample *sample)
{
    free(sample->weights);
    batch_free(&sample->batch);
}
