#include "h5boost/preload/chunks/internal.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct loan {
    const uint64_t *start;
    size_t pages, page_words;
    uint32_t witnesses[]; /* a word of each page; page_words for one that has only zeros */
};

struct loan *loan_prepare(struct span memory)
{
    size_t page = (size_t)getpagesize();
    size_t skipped = (page - (uintptr_t)memory.bytes % page) % page;
    if (memory.size < skipped + page)
        return NULL;

    size_t pages = (memory.size - skipped) / page;
    struct loan *loan = malloc(sizeof *loan + pages * sizeof *loan->witnesses);
    if (!loan)
        return NULL;

    *loan = (struct loan){(const void *)(memory.bytes + skipped), pages, page / sizeof(uint64_t)};
    for (size_t i = 0; i < pages; i++) {
        const uint64_t *words = loan->start + i * loan->page_words;
        uint32_t word = 0;
        while (word < loan->page_words && words[word] == 0)
            word++;
        loan->witnesses[i] = word;
    }
    return loan;
}

void loan_begin(const struct loan *loan)
{
    /* Where it fails, the memory simply stays ours. */
    (void)madvise((void *)loan->start, loan->pages * loan->page_words * sizeof *loan->start,
                  MADV_FREE);
}

bool loan_is_intact(const struct loan *loan, struct span part)
{
    size_t page = loan->page_words * sizeof *loan->start;
    uintptr_t start = (uintptr_t)loan->start;
    uintptr_t from = max_u64((uintptr_t)part.bytes, start) - start;
    uintptr_t to = max_u64((uintptr_t)part.bytes + part.size, start) - start;

    for (size_t i = from / page; i < min_u64(ceil_div(to, page), loan->pages); i++) {
        const volatile uint64_t *words = loan->start + i * loan->page_words;
        if (loan->witnesses[i] < loan->page_words && words[loan->witnesses[i]] == 0)
            return false;
    }
    return true;
}
