#include "model/requests.h"

#include "base/memory.h"

#include <math.h>

#define MOST_RECORDED_READS 250000
#define MOST_VISITS 2000000

/* HDF5 reads a large index in blocks of so many entries, and its metadata cache keeps them. */
#define INDEX_BLOCK_ENTRIES 1024
#define REMEMBERED_BLOCKS 4096

#define METADATA_PAGE ((uint64_t)1 << 62) /* added to such a page's number */

static void record_read(void *context, const uint64_t *at, uint64_t calls)
{
    struct chunk_reads *reads = context;
    uint64_t number = grid_number(&reads->grid, at);

    if (reads->count == MOST_RECORDED_READS) {
        reads->is_whole = false;
        return;
    }

    reads->calls += calls;
    if (reads->count > 0 && reads->numbers[reads->count - 1] == number)
        return;
    if (memory_reserve(&reads->numbers, &reads->capacity, reads->count + 1, sizeof number) == 0)
        reads->numbers[reads->count++] = number;
}

static size_t sort_distinct(uint64_t *numbers, size_t count)
{
    size_t kept = 0;

    qsort(numbers, count, sizeof *numbers, compare_u64);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || numbers[kept - 1] != numbers[i])
            numbers[kept++] = numbers[i];
    return kept;
}

/* Those that were read are there. The rest of the stored ones are taken to be spread evenly. */
static int place_among_holes(struct chunk_reads *reads, const struct model_setup *setup)
{
    reads->places = memory_new(reads->count, sizeof *reads->places);
    uint64_t *sorted = reads->places ? memory_new(reads->count, sizeof *sorted) : NULL;
    if (!sorted)
        return -1;

    memcpy(sorted, reads->numbers, reads->count * sizeof *sorted);
    size_t distinct = sort_distinct(sorted, reads->count);
    double all = (double)layout_chunks(&setup->layout);
    double unread_density =
        fmax(0, setup->stored.fraction * all - (double)distinct) / fmax(1, all - (double)distinct);

    for (size_t i = 0; i < reads->count; i++) {
        const uint64_t *found =
            bsearch(&reads->numbers[i], sorted, distinct, sizeof *sorted, compare_u64);
        uint64_t rank = (uint64_t)(found - sorted);

        reads->places[i] = rank + (uint64_t)((double)(reads->numbers[i] - rank) * unread_density);
    }

    free(sorted);
    return 0;
}

int chunk_reads_record(struct chunk_reads *reads, const struct model_setup *setup,
                       struct source *source)
{
    *reads = (struct chunk_reads){.grid = layout_grid(&setup->layout), .is_whole = true};

    struct model_setup watched = *setup;
    watched.visit_limit = MOST_VISITS;
    watched.on_read = record_read;
    watched.context = reads;
    if (watched.stored.extent == STORED_ALL)
        watched.stored.bytes = NULL;

    struct traffic traffic;
    if (access_run(source, model_new(&watched), &traffic) || error_status())
        return -1;

    reads->is_whole &= !traffic.sampled;
    if (setup->stored.extent == STORED_SOME && reads->count > 0)
        return place_among_holes(reads, setup);
    return 0;
}

struct fetched_pages chunk_reads_fetch(const struct chunk_reads *reads,
                                       const struct paged_dataset *dataset)
{
    unsigned capacity = (unsigned)(dataset->buffer_bytes / dataset->page_bytes);
    struct page_buffer buffer = {.pages = {METADATA_PAGE}, .count = 1};
    uint64_t cached_blocks[REMEMBERED_BLOCKS] = {0}; /* each plus one */
    struct fetched_pages fetched = {0};

    for (size_t i = 0; i < reads->count; i++) {
        double number = (double)reads->numbers[i];
        uint64_t block = reads->numbers[i] / INDEX_BLOCK_ENTRIES;

        if (cached_blocks[block % REMEMBERED_BLOCKS] != block + 1) {
            double address = dataset->index_start_bytes + number * dataset->index_entry_bytes;
            uint64_t page = METADATA_PAGE + (uint64_t)(address / (double)dataset->page_bytes);

            cached_blocks[block % REMEMBERED_BLOCKS] = block + 1;
            fetched.metadata += page_buffer_misses(&buffer, capacity, page);
        }

        double place = reads->places ? (double)reads->places[i] : number;
        if (dataset->chunks_per_page > 0)
            fetched.raw +=
                page_buffer_misses(&buffer, capacity, (uint64_t)(place / dataset->chunks_per_page));
    }
    return fetched;
}

void chunk_reads_free(struct chunk_reads *reads)
{
    free(reads->numbers);
    free(reads->places);
    *reads = (struct chunk_reads){0};
}
