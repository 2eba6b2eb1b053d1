#include "access/record.h"

static size_t listed_numbers(const struct selection *selection)
{
    return selection->kind == SELECT_REGULAR
               ? 0
               : selection->items * selection->rank * (selection->kind == SELECT_BLOCKS ? 2 : 1);
}

size_t record_access_bytes(const struct access *access)
{
    return MAX_NUMBER_BYTES *
           (5 + (size_t)4 * access->selection.rank + listed_numbers(&access->selection));
}

uint8_t *record_put_access(uint8_t *at, uint64_t dataset, const struct access *access)
{
    const struct selection *selection = &access->selection;
    at = put_number(put_number(at, access->operation), dataset);
    for (unsigned i = 0; access->operation == OP_RESIZE && i < selection->rank; i++)
        at = put_number(at, selection->axis[i].block);
    if (access->operation > OP_WRITE)
        return at;
    at = put_number(at, selection->kind | (uint64_t)access->scattered << 2 |
                            access->memory_element_bytes << 3);
    if (selection->kind != SELECT_REGULAR)
        at = put_number(at, selection->items);
    for (size_t i = 0; i < listed_numbers(selection); i++)
        at = put_number(at, selection->list[i]);
    for (unsigned i = 0; selection->kind == SELECT_REGULAR && i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];
        at = put_number(put_number(at, axis->start), axis->block << 1 | (axis->count > 1));
        if (axis->count > 1)
            at = put_number(put_number(at, axis->count), axis->stride);
    }
    return at;
}

uint16_t record_check(uint16_t check, const uint8_t *body, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        check = (uint16_t)(check * 40503U + body[i]);
    return check;
}
