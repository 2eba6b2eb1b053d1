#include "access/record.h"

/* The type, dataset, kind and number of items, and one to spare. */
#define LEADING_NUMBERS 5
#define NUMBERS_PER_AXIS 4

#define CHECK_MULTIPLIER 40503U /* 2^16 over the golden ratio */

size_t record_access_bytes(const struct access *access)
{
    const struct selection *selection = &access->selection;
    size_t numbers = LEADING_NUMBERS + (size_t)NUMBERS_PER_AXIS * selection->rank +
                     selection_list_length(selection);

    return MAX_NUMBER_BYTES * numbers;
}

static uint8_t *put_regular(uint8_t *at, const struct selection *selection)
{
    for (unsigned i = 0; i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];

        /* Most axes have one block. The lowest bit says whether a count and stride follow. */
        at = put_number(at, axis->start);
        if (axis->count > 1) {
            at = put_number(at, axis->block << 1 | 1);
            at = put_number(at, axis->count);
            at = put_number(at, axis->stride);
        } else {
            at = put_number(at, axis->block << 1);
        }
    }
    return at;
}

static uint8_t *put_listed(uint8_t *at, const struct selection *selection)
{
    size_t length = selection_list_length(selection);

    at = put_number(at, selection->items);
    for (size_t i = 0; i < length; i++)
        at = put_number(at, selection->list[i]);
    return at;
}

static uint8_t *put_transfer(uint8_t *at, const struct access *access)
{
    const struct selection *selection = &access->selection;

    at = put_number(at, selection->kind | (uint64_t)access->scattered << RECORD_SCATTERED_SHIFT |
                            access->memory_element_bytes << RECORD_ELEMENT_BYTES_SHIFT);
    if (selection->kind == SELECT_REGULAR)
        return put_regular(at, selection);
    return put_listed(at, selection);
}

uint8_t *record_put_access(uint8_t *at, uint64_t dataset, const struct access *access)
{
    at = put_number(at, access->operation);
    at = put_number(at, dataset);
    return put_transfer(at, access);
}

uint16_t record_check(uint16_t check, const uint8_t *body, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        check = (uint16_t)(check * CHECK_MULTIPLIER + body[i]);
    return check;
}
