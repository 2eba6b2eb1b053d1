#include "h5prof/preload/io/internal.h"

#include "h5prof/preload/record/record.h"

#include <errno.h>

static PER_THREAD uint64_t owed_ns;

/* One for each size of page, which all files share. The ledger's lock guards them. */
static struct page_buffer page_buffers[PAGE_SIZES], buffers_without_tiny[PAGE_SIZES];

static void owe(struct ledger *ledger, uint64_t bytes)
{
    ledger->storage.requests++;
    ledger->storage.bytes += bytes;
    owed_ns +=
        (uint64_t)(NS_PER_S * storage_seconds(&recorder_settings()->storage, 1, (double)bytes));
}

static void count_in_pages(struct paged_reads *paged, const struct request *request)
{
    if (!request->raw) {
        paged->metadata_requests++;
        return;
    }

    bool is_tiny = request->bytes <= TINY_PIECE_BYTES;
    if (is_tiny) {
        paged->tiny_requests++;
        paged->tiny_bytes += request->bytes;
    }

    for (size_t i = 0; i < PAGE_SIZES; i++) {
        uint64_t page_bytes = page_size(i);
        if (request->bytes >= page_bytes || request->address == UNKNOWN) {
            paged->large_requests[i]++;
            paged->large_bytes[i] += request->bytes;
            continue;
        }

        /* A file that is opened again has a new number, and so starts cold. */
        uint64_t page = mix64(request->file_number) + request->address / page_bytes;
        unsigned capacity = most_buffered_pages(page_bytes);

        paged->fetched_pages[i] += page_buffer_misses(&page_buffers[i], capacity, page);
        if (!is_tiny)
            paged->fetched_without_tiny[i] +=
                page_buffer_misses(&buffers_without_tiny[i], capacity, page);
    }
}

static struct ledger *lock_if_profiled(void)
{
    return storage_is_given(&recorder_settings()->storage) ? recorder_lock() : NULL;
}

void storage_clock_request(const struct request *request)
{
    int callers_errno = errno;
    struct ledger *ledger = lock_if_profiled();
    if (!ledger) {
        errno = callers_errno;
        return;
    }

    const struct open_file *file =
        request->library ? open_files_find(request->library, request->file_number) : NULL;
    if (!file || !file->is_in_memory)
        owe(ledger, request->bytes);

    struct paged_reads *paged = NULL;
    if (file && !file->is_in_memory && request->direction == READING)
        paged = file_activity_paged_reads(&ledger, request->library, request->file_number);
    if (paged)
        count_in_pages(paged, request);

    recorder_unlock();
    errno = callers_errno;
}

void storage_clock_whole_file(uint64_t bytes)
{
    int callers_errno = errno;
    struct ledger *ledger = lock_if_profiled();

    if (ledger) {
        owe(ledger, bytes);
        recorder_unlock();
    }
    errno = callers_errno;
}

uint64_t storage_clock_since(uint64_t begun_ns)
{
    uint64_t real_ns = storage_clock_now_ns() - begun_ns;
    if (owed_ns == 0)
        return real_ns;

    /* The clock cannot go back, so a request that was slower here keeps its time. */
    uint64_t ns = max_u64(real_ns, owed_ns);
    int callers_errno = errno;
    struct ledger *ledger = lock_if_profiled();
    if (ledger) {
        ledger->storage.added_ns += ns - real_ns;
        ledger->storage.excess_ns += ns - owed_ns;
        recorder_unlock();
    }
    errno = callers_errno;

    atomic_fetch_add_explicit(&storage_clock_ahead_ns, ns - real_ns, memory_order_relaxed);
    owed_ns = 0;
    return ns;
}
