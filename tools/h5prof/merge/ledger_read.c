#include "h5prof/merge/internal.h"

#include "base/memory.h"
#include "base/system.h"
#include "dataset/dataset.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_READ_RECORDS "cannot read a process's records"

/* Zeros after a copy, which end its last two texts whatever they are. */
#define END_MARK_BYTES 2

static size_t bytes_up_to(enum ledger_part last_part, size_t file_bytes)
{
    if (last_part == LEDGER_TOTALS)
        return offsetof(struct ledger, buffer);
    if (last_part == LEDGER_BUFFER)
        return sizeof(struct ledger);
    return max_u64(file_bytes, sizeof(struct ledger));
}

/* The caller frees `*ledger`, even after a failure. */
static int read_ledger(int fd, const char *path, enum ledger_part last_part, struct ledger **ledger)
{
    struct stat status;
    if (fstat(fd, &status))
        return fail_errno("cannot read '%s'", path);

    /* A third of the file may be room that is not used yet. */
    uint64_t used_bytes = 0;
    if (system_read(fd, &used_bytes, sizeof used_bytes, offsetof(struct ledger, used_bytes)) < 0)
        return fail_errno("cannot read '%s'", path);

    size_t bytes = bytes_up_to(last_part, min_u64(used_bytes, (uint64_t)status.st_size));
    size_t room = max_u64(bytes, sizeof **ledger);
    *ledger = memory_new(1, room + END_MARK_BYTES);
    if (!*ledger)
        return -1;
    if (system_read(fd, *ledger, bytes, 0) < 0)
        return fail_errno("cannot read '%s'", path);

    /* The file may have grown since its size was taken, so links may lead beyond the copy. */
    (*ledger)->used_bytes = room;
    return 0;
}

struct ledger *ledger_load(const char *path, enum ledger_part last_part)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        (void)fail_errno("cannot read '%s'", path);
        return NULL;
    }

    struct ledger *ledger = NULL;
    int result = read_ledger(fd, path, last_part, &ledger);
    if (close(fd))
        result = fail_errno("cannot read '%s'", path);
    if (result == 0)
        return ledger;

    free(ledger);
    return NULL;
}

const void *ledger_whole_item(const struct ledger *ledger, ledger_link link, size_t bytes)
{
    return link * LEDGER_UNIT_BYTES + bytes <= ledger->used_bytes ? ledger_item(ledger, link)
                                                                  : NULL;
}

const struct ledger_entry *ledger_next_entry(const struct ledger *ledger,
                                             const struct ledger_entry *entry)
{
    ledger_link link = entry ? entry->next : ledger->first_entry;
    const struct ledger_entry *next = ledger_whole_item(ledger, link, sizeof *next);
    if (!next || next->rank > MAX_RANK)
        return NULL;
    if (!ledger_whole_item(ledger, next->file, sizeof(struct ledger_file)))
        return NULL;

    size_t bytes = sizeof *next + next->rank * sizeof *next->dim + next->description_bytes;
    return ledger_whole_item(ledger, link, bytes);
}

static void read_selections(const struct ledger *ledger, const struct ledger_entry *entry,
                            struct selection_counts *counts)
{
    size_t most_rank = max_u64(1, entry->rank);
    size_t bytes = sizeof(struct ledger_selection) + most_rank * sizeof(uint64_t);
    counts->count = 0;

    const struct ledger_selection *kept = ledger_whole_item(ledger, entry->selections, bytes);
    for (; kept && kept->calls; kept = ledger_whole_item(ledger, kept->next, bytes)) {
        struct selection_count count = {.calls = kept->calls, .irregular = kept->irregular};

        count.shape.rank = (unsigned)min_u64(kept->rank, most_rank);
        memcpy(count.shape.dim, kept->dim, count.shape.rank * sizeof *kept->dim);
        selection_counts_add(counts, &count);
    }
}

struct profiled_file ledger_file_names(const struct ledger_file *file)
{
    return (struct profiled_file){.name = file->texts,
                                  .path = file->texts + strlen(file->texts) + 1};
}

int ledger_read_entry(const struct ledger *ledger, const struct ledger_entry *entry,
                      struct profiled_dataset *profiled, struct dataset_details *details)
{
    const struct ledger_file *file = ledger_item(ledger, entry->file);
    if (!file)
        return fail(CANNOT_READ_RECORDS);

    const uint8_t *description = (const uint8_t *)(entry->dim + entry->rank);
    struct cursor packed = {.at = description, .end = description + entry->description_bytes};
    if (dataset_unpack(&packed, arena_current(), &details->dataset))
        return -1;

    details->dataset.layout.shape = ledger_entry_extent(entry);
    read_selections(ledger, entry, &details->selections);

    *profiled = (struct profiled_dataset){
        .file = ledger_file_names(file),
        .name = ledger_whole_item(ledger, entry->name, 1),
        .address = entry->address,
        .signature = entry->signature,
        .chunked = details->dataset.storage == STORAGE_CHUNKED,
        .conditions = entry->conditions,
        .usage = entry->usage,
    };
    return 0;
}

struct spill_reader {
    FILE *file;
    uint64_t done_bytes;
    uint8_t *body; /* of the latest record */
    size_t capacity;
};

/* 0 at the end of the file, which the caller then sees. */
static size_t read_length(struct spill_reader *reader)
{
    uint8_t digits[MAX_NUMBER_BYTES];
    size_t count = 0;

    while (count < sizeof digits) {
        int digit = getc_unlocked(reader->file);
        digits[count++] = (uint8_t)digit;
        if (digit < NUMBER_CONTINUES)
            break;
    }

    reader->done_bytes += count;
    return take_number(&(struct cursor){.at = digits, .end = digits + count}, MAX_RECORD_BYTES);
}

static int read_record(struct spill_reader *reader, struct cursor *body)
{
    size_t length = read_length(reader);
    if (memory_reserve(&reader->body, &reader->capacity, length + 1, 1))
        return -1;

    size_t got = fread(reader->body, 1, length, reader->file);
    if (got != length || feof(reader->file) || ferror(reader->file))
        return fail_errno(CANNOT_READ_RECORDS);

    reader->done_bytes += length;
    *body = (struct cursor){.at = reader->body, .end = reader->body + length};
    return 0;
}

static int read_records(struct spill_reader *reader, uint64_t bytes, record_visitor visit,
                        void *context)
{
    uint64_t released_bytes = 0;

    while (reader->done_bytes < bytes) {
        struct cursor body;
        if (read_record(reader, &body))
            return -1;
        visit(context, body);

        /* Not every file system can do this. */
        if (reader->done_bytes > released_bytes + RELEASED_SPILL_BYTES) {
            released_bytes = reader->done_bytes;
            (void)fallocate(fileno(reader->file), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                            (off_t)released_bytes);
        }
    }
    return 0;
}

static int take_spilled(const char *path, uint64_t bytes, record_visitor visit, void *context)
{
    struct spill_reader reader = {.file = fopen(text_format("%s" SPILL_SUFFIX, path), "r+e")};
    if (!reader.file)
        return fail_errno(CANNOT_READ_RECORDS);

    int result = read_records(&reader, bytes, visit, context);
    free(reader.body);
    return fclose(reader.file) ? fail_errno(CANNOT_READ_RECORDS) : result;
}

static void take_buffered(const struct ledger *ledger, record_visitor visit, void *context)
{
    struct cursor rest = {.at = ledger->buffer, .end = ledger->buffer + ledger->buffered_bytes};

    while (rest.at < rest.end) {
        size_t length = take_number(&rest, MAX_RECORD_BYTES);

        /* A living process may have begun its buffer again while it was being copied. */
        if (rest.bad || length > (size_t)(rest.end - rest.at))
            return;

        visit(context, (struct cursor){.at = rest.at, .end = rest.at + length});
        rest.at += length;
    }
}

int ledger_take_records(const char *path, record_visitor visit, void *context)
{
    ARENA_SCOPE;
    struct ledger *ledger = ledger_load(path, LEDGER_BUFFER);
    if (!ledger)
        return -1;

    int result = 0;
    if (ledger->spilled_bytes)
        result = take_spilled(path, ledger->spilled_bytes, visit, context);
    if (result == 0)
        take_buffered(ledger, visit, context);

    free(ledger);
    return result;
}
