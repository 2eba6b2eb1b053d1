#include "h5prof/merge/internal.h"

#include "base/memory.h"

#define SEVERAL_PATHS 1

static const char *keep_text(struct file_totals *files, const char *text)
{
    ssize_t number = names_add(&files->texts, text);

    return number < 0 ? "" : files->texts.texts[number];
}

struct profiled_file file_totals_keep(struct file_totals *files, const struct profiled_file *file)
{
    struct profiled_file kept = {.name = keep_text(files, file->name),
                                 .path = keep_text(files, file->path)};

    uint64_t *path = map_at(&files->paths, (uintptr_t)kept.name);
    if (path)
        *path = *path == 0 || *path == (uintptr_t)kept.path ? (uintptr_t)kept.path : SEVERAL_PATHS;
    return kept;
}

void file_totals_name_apart(const struct file_totals *files, struct profiled_file *file)
{
    if (*file->path && map_get(&files->paths, (uintptr_t)file->name) == SEVERAL_PATHS)
        file->name = file->path;
}

static int add_paged_reads(struct file_total *total, const struct paged_reads *reads)
{
    if (!reads)
        return 0;
    if (!total->paged_reads)
        total->paged_reads = memory_new(1, sizeof *reads);
    if (!total->paged_reads)
        return -1;

    paged_reads_add(total->paged_reads, reads);
    return 0;
}

static int add_file(struct file_totals *files, const struct ledger *ledger,
                    const struct ledger_file *added)
{
    struct profiled_file file = ledger_file_names(added);
    uint64_t *number = map_at(&files->numbers, profiled_file_key(&file));
    if (!number ||
        memory_reserve(&files->items, &files->capacity, files->count + 1, sizeof *files->items))
        return -1;
    if (*number == 0) {
        files->items[files->count].file = file_totals_keep(files, &file);
        *number = ++files->count;
    }

    struct file_total *total = &files->items[*number - 1];
    struct file_usage *sum = &total->usage;
    if (sum->processes == 0) {
        sum->metadata_order = added->usage.metadata_order;
        sum->transfer_order = added->usage.transfer_order;
    }
    sum->ranks_read_other_metadata |= sum->metadata_order != added->usage.metadata_order;
    sum->ranks_transfer_otherwise |= sum->transfer_order != added->usage.transfer_order;

    file_usage_merge(sum, &added->usage);
    return add_paged_reads(
        total, ledger_whole_item(ledger, added->paged_reads, sizeof(struct paged_reads)));
}

int file_totals_add(struct file_totals *files, const struct ledger *ledger)
{
    const struct ledger_file *file = ledger_whole_item(ledger, ledger->latest_file, sizeof *file);

    for (; file; file = ledger_whole_item(ledger, file->next, sizeof *file))
        if (add_file(files, ledger, file))
            return -1;
    return 0;
}

ssize_t file_totals_find(const struct file_totals *files, const struct profiled_file *file)
{
    return (ssize_t)map_get(&files->numbers, profiled_file_key(file)) - 1;
}

void file_totals_free(struct file_totals *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].paged_reads);

    free(files->items);
    names_free(&files->texts);
    map_free(&files->numbers);
    map_free(&files->paths);
    *files = (struct file_totals){0};
}
