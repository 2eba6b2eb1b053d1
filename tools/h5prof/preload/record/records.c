#include "h5prof/preload/record/record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* What is kept for the findings when nobody asked for a trace or a timeline. */
#define SAMPLE_BYTES (16 * MIB)

/* An access has at most five numbers, and four for each axis of a regular selection. */
#define REGULAR_ACCESS_BYTES (MAX_NUMBER_BYTES * (5 + 4 * MAX_RANK))

static bool has_stopped(const struct ledger *ledger)
{
    if (ledger->stop_cause)
        return true;
    if (ledger->spilled_bytes <= SAMPLE_BYTES)
        return false;
    return !recorder_settings()->trace && !recorder_settings()->timeline;
}

static bool empty_buffer(struct ledger *ledger)
{
    uint64_t bytes = ledger->buffered_bytes;
    if (!recorder_spill(ledger, ledger->buffer, bytes))
        return false;

    /* In this order, a kill in between loses records rather than repeats them. */
    ledger->buffered_bytes = 0;
    ledger->spilled_bytes += bytes;
    return true;
}

/* For a record that is larger than the buffer. */
static void spill_record(struct ledger *ledger, const uint8_t *body, size_t bytes)
{
    uint8_t length[MAX_NUMBER_BYTES];
    size_t length_bytes = (size_t)(put_number(length, bytes) - length);
    if (!recorder_spill(ledger, length, length_bytes) || !recorder_spill(ledger, body, bytes))
        return;

    ledger->spilled_bytes += length_bytes + bytes;
    ledger->record_count++;
}

void records_append(struct ledger *ledger, const uint8_t *body, size_t bytes)
{
    if (has_stopped(ledger))
        return;

    size_t most_bytes = MAX_NUMBER_BYTES + bytes;
    if (ledger->buffered_bytes + most_bytes > RECORD_BUFFER_BYTES && !empty_buffer(ledger))
        return;
    if (most_bytes > RECORD_BUFFER_BYTES) {
        spill_record(ledger, body, bytes);
        return;
    }

    uint8_t *start = ledger->buffer + ledger->buffered_bytes;
    uint8_t *end = mempcpy(put_number(start, bytes), body, bytes);
    ledger->buffered_bytes += (size_t)(end - start);
    ledger->record_count++;
}

void records_append_access(struct ledger *ledger, const struct ledger_entry *entry,
                           const struct access *access)
{
    uint8_t room[REGULAR_ACCESS_BYTES];
    size_t most_bytes = record_access_bytes(access);
    uint8_t *body = most_bytes <= sizeof room ? room : malloc(most_bytes);
    if (!body) {
        ledger->stop_cause = ENOMEM;
        return;
    }

    uint8_t *end = record_put_access(body, entry->number, access);
    records_append(ledger, body, (size_t)(end - body));
    if (body != room)
        free(body);
}

void records_append_operation(struct ledger *ledger, const struct ledger_entry *entry,
                              enum operation operation)
{
    uint8_t body[2 * MAX_NUMBER_BYTES];
    uint8_t *end = put_number(put_number(body, operation), entry->number);

    records_append(ledger, body, (size_t)(end - body));
}

void records_append_extent(struct ledger *ledger, const struct ledger_entry *entry, unsigned type)
{
    uint8_t body[(2 + MAX_RANK) * MAX_NUMBER_BYTES];
    uint8_t *end = put_number(put_number(body, type), entry->number);

    for (unsigned i = 0; i < entry->rank; i++)
        end = put_number(end, entry->dim[i]);
    records_append(ledger, body, (size_t)(end - body));
}
