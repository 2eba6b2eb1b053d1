#include "byte_shares.h"

#include <string.h>

#define PADDING_PREFIX "chunk padding, and "

static const struct {
    enum key key;
    const char *title;
} byte_categories[BYTE_CATEGORIES] = {
    [BYTES_DATA] = {.key = KEY_data_bytes, .title = "data"},
    [BYTES_INDEX] = {.key = KEY_index_bytes, .title = "chunk indexes"},
    [BYTES_METADATA] = {.key = KEY_metadata_bytes, .title = "other metadata"},
    [BYTES_USER_BLOCK] = {.key = KEY_user_block_bytes, .title = "user block"},
    [BYTES_PADDING] = {.title = "chunk padding"},
    [BYTES_HEAP] = {.title = "variable-length data"},
    [BYTES_FREE] = {.title = "free or lost space"},
    [BYTES_PAGED] = {.title = "page padding and free space"},
    [BYTES_UNSORTED] = {.title = "variable-length or unread"},
};

static const char *const remainder_names[] = {
    [REMAINDER_FREE] = "free or lost space",
    [REMAINDER_PAGED] = "page padding and free space",
    [REMAINDER_VARIABLE_LENGTH] = "variable-length data and the rest",
    [REMAINDER_UNREADABLE] = "unreadable objects and the rest",
};

const char *remainder_name(const struct file_footprint *footprint)
{
    return text_format("%s%s", footprint->padding_bytes ? PADDING_PREFIX : "",
                       remainder_names[footprint->remainder]);
}

void file_byte_shares(const json_t *totals, struct byte_share shares[BYTE_CATEGORIES])
{
    const json_t *parts = get_value(totals, KEY_remainder_parts);
    const char *remainder = get_text(totals, KEY_remainder);
    bool is_estimate = has_value(parts, KEY_estimated);
    double padding_bytes = parts ? get_real(parts, KEY_padding_bytes) : 0;

    for (size_t i = 0; i < BYTE_CATEGORIES; i++)
        shares[i] = (struct byte_share){.title = byte_categories[i].title};
    for (size_t i = 0; i < BYTES_PADDING; i++)
        shares[i].bytes = get_real(totals, byte_categories[i].key);
    shares[BYTES_PADDING].bytes = padding_bytes;

    if (has_value(parts, KEY_free_bytes)) {
        struct byte_share *free_space =
            &shares[get_flag(parts, KEY_paged) ? BYTES_PAGED : BYTES_FREE];
        free_space->bytes = get_real(parts, KEY_free_bytes);
        shares[BYTES_HEAP].bytes = get_real(parts, KEY_variable_length_bytes);
        shares[BYTES_HEAP].is_estimate = free_space->is_estimate = is_estimate;
        return;
    }

    /* So in a result from 1.0.0 too. */
    size_t which = BYTES_UNSORTED;
    if (has_text(totals, KEY_remainder, remainder_names[REMAINDER_FREE]))
        which = BYTES_FREE;
    if (has_text(totals, KEY_remainder, remainder_names[REMAINDER_PAGED]))
        which = BYTES_PAGED;

    shares[which].bytes = get_real(totals, KEY_remainder_bytes) - padding_bytes;
    shares[which].title =
        remainder + (strstr(remainder, PADDING_PREFIX) == remainder ? strlen(PADDING_PREFIX) : 0);
}
