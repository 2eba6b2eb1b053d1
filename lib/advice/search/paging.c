#include "advice/search/search.h"

#include <math.h>

/* Pages may add so much to a file. */
#define MOST_GROWTH 1.25
#define MOST_ADDED_BYTES (256 * KIB)

#define LEAST_BUFFERED_PAGES 2 /* one of metadata, and one of raw data */

/* The gains that are worth a rewrite into pages, and into other pages. */
#define REWRITE_WORTH 1.25
#define REPLACING_WORTH 2.0

/* Whoever lists a file of small things goes on to read them: so many times its metadata at most. */
#define DATA_READ_AFTER_LISTING 10

/* With a buffer, each small read fetches a page. Where the reads are not known, that must cost no
 * more than a few latencies. */
#define MOST_LATENCIES_PER_PAGE 2

static void add_paging(struct pagings *pagings, struct paging paging, uint64_t memory_bytes)
{
    uint64_t pages =
        min_u64(most_buffered_pages(paging.page_bytes), memory_bytes / paging.page_bytes);
    if (pages < LEAST_BUFFERED_PAGES)
        return;

    /* The size of the copy is an estimate, so one more is kept in hand. */
    pages = min_u64(pages, paging.file_bytes / paging.page_bytes + 1);
    paging.buffer_bytes = pages * paging.page_bytes;
    pagings->items[pagings->count++] = paging;
}

struct pagings pagings_for(const struct file_contents *contents, uint64_t memory_bytes)
{
    struct pagings pagings = {0};
    double metadata_bytes = contents->object_bytes + contents->index_bytes;
    double own_bytes = (double)contents->page_bytes;
    if (contents->reaches_other_files)
        return pagings;

    if (contents->page_bytes > 0) {
        double metadata_pages = ceil(metadata_bytes / own_bytes);
        add_paging(
            &pagings,
            (struct paging){
                .page_bytes = contents->page_bytes,
                .file_bytes = contents->file_bytes,
                .metadata_pages = metadata_pages,
                .raw_pages = fmax(1, (double)contents->file_bytes / own_bytes - metadata_pages),
            },
            memory_bytes);
    }

    for (size_t i = 0; i < PAGE_SIZES && contents->can_be_paged; i++) {
        struct paging paging = {
            .page_bytes = page_size(i),
            .is_new = true,
            .replaces_pages = contents->page_bytes > 0,
            .metadata_pages = ceil(metadata_bytes / (double)page_size(i)),
            .raw_pages = ceil(contents->raw_pages[i]),
        };
        paging.file_bytes = (uint64_t)(paging.metadata_pages + paging.raw_pages) * page_size(i);

        if ((double)paging.file_bytes <=
            MOST_GROWTH * (double)contents->file_bytes + MOST_ADDED_BYTES)
            add_paging(&pagings, paging, memory_bytes);
    }
    return pagings;
}

double pages_met(double pages, double reads)
{
    return pages > 1 ? round(pages * (1 - pow(1 - 1 / pages, reads))) : 1;
}

double paging_weighed_seconds(const struct paging *paging, double seconds)
{
    if (paging->replaces_pages)
        return REPLACING_WORTH * seconds;
    return paging->is_new ? REWRITE_WORTH * seconds : seconds;
}

static struct request_count fetching(const struct paging *paging, double pages,
                                     double other_requests)
{
    return (struct request_count){.requests = other_requests + pages,
                                  .bytes = pages * (double)paging->page_bytes};
}

struct paging_gain paging_for_listing(const struct file_contents *contents,
                                      const struct storage_profile *storage,
                                      const struct listing_requests *count)
{
    struct pagings pagings = pagings_for(contents, MOST_PAGE_BUFFER_BYTES);
    struct paging_gain gain = {
        .present = {.requests = count->opening.requests + count->listing.requests,
                    .bytes = count->opening.bytes + count->listing.bytes}};
    double most_page_bytes = fmax(
        (double)page_size(0), MOST_LATENCIES_PER_PAGE * storage->latency_s * storage->bytes_per_s);
    double least_s = INFINITY;

    for (const struct paging *paging = pagings.items; paging < pagings.items + pagings.count;
         paging++) {
        double page_bytes = (double)paging->page_bytes;
        if (paging->is_new && page_bytes > most_page_bytes)
            continue;

        double pages =
            paging->is_new ? ceil(contents->object_bytes / page_bytes) : fmax(1, count->pages);
        double data_pages = fmin(
            paging->raw_pages, ceil(DATA_READ_AFTER_LISTING * contents->object_bytes / page_bytes));
        double seconds = paging_weighed_seconds(
            paging, request_count_seconds(storage, fetching(paging, pages + data_pages, 0)));
        if (seconds >= least_s)
            continue;

        least_s = seconds;
        gain.paging = *paging;
        gain.paged = fetching(paging, pages, paged_open_requests(&count->hdf5));
    }
    return gain;
}

/* The pages that were counted hold metadata and free space too, which a paged copy keeps apart. */
static double raw_pages_fetched(const struct file_contents *contents, const struct paging *paging,
                                double counted, double opens)
{
    double present_pages = ceil((double)contents->file_bytes / (double)paging->page_bytes);

    if (!paging->is_new)
        return counted;
    if (paging->buffer_bytes >= paging->file_bytes || counted <= opens * present_pages)
        return fmin(counted, opens * paging->raw_pages);
    return ceil(counted * paging->raw_pages / present_pages);
}

/* Tiny pieces among larger ones do not stay in order: HDF5 puts each in the smallest gap that it
 * fits, at the end of a page. Infinite if the tiny reads were not of such pieces. */
static double tiny_pages_fetched(const struct file_contents *contents, const struct paging *paging,
                                 const struct program_reads *reads)
{
    const struct paged_reads *paged = reads->paged;
    if (!paging->is_new || paged->tiny_requests == 0 ||
        (double)paged->tiny_bytes > reads->opens * contents->tiny_bytes)
        return INFINITY;

    double gap_bytes =
        fmin((double)paging->page_bytes, contents->squared_bytes / contents->raw_bytes / 2);
    double pages = ceil(contents->tiny_bytes / gap_bytes);
    if (!(pages < most_buffered_pages(paging->page_bytes)))
        return INFINITY;
    return reads->opens * pages_met(pages, (double)paged->tiny_requests / reads->opens);
}

static struct request_count program_with(const struct file_contents *contents,
                                         const struct paging *paging, size_t size,
                                         const struct program_reads *reads)
{
    const struct paged_reads *paged = reads->paged;
    double opening_requests = paged_open_requests(&reads->hdf5);

    double reads_per_open =
        fmax(1, (double)paged->metadata_requests / reads->opens - opening_requests);
    double metadata_pages = pages_met(paging->metadata_pages, reads_per_open);

    double raw_pages =
        raw_pages_fetched(contents, paging, (double)paged->fetched_pages[size], reads->opens);
    raw_pages = fmin(raw_pages, tiny_pages_fetched(contents, paging, reads) +
                                    raw_pages_fetched(contents, paging,
                                                      (double)paged->fetched_without_tiny[size],
                                                      reads->opens));

    struct request_count count =
        fetching(paging, reads->opens * metadata_pages + raw_pages,
                 reads->opens * opening_requests + (double)paged->large_requests[size]);

    count.bytes += (double)paged->large_bytes[size];
    return count;
}

struct paging_gain paging_for_program(const struct file_contents *contents,
                                      const struct storage_profile *storage,
                                      const struct program_reads *reads)
{
    struct pagings pagings = pagings_for(contents, MOST_PAGE_BUFFER_BYTES);
    struct paging_gain gain = {.present = reads->present};
    double least_s = INFINITY;

    for (const struct paging *paging = pagings.items; paging < pagings.items + pagings.count;
         paging++) {
        size_t size = ceil_log2(paging->page_bytes / page_size(0));
        if (size >= PAGE_SIZES || page_size(size) != paging->page_bytes)
            continue;

        struct request_count count = program_with(contents, paging, size, reads);
        double seconds = paging_weighed_seconds(paging, request_count_seconds(storage, count));
        if (seconds >= least_s)
            continue;

        least_s = seconds;
        gain.paging = *paging;
        gain.paged = count;
    }
    return gain;
}
