/* By the HDF5 File Format Specification. A header is a prefix and a block of messages, some of
 * which lead on to further blocks. All numbers are little-endian. */
#include "hdf5/old_headers.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/system.h"
#include "hdf5/counting.h"
#include "hdf5/objects.h"

#include <limits.h>

#define LEAST_HELD_ATTRIBUTES 256

enum { VERSION_AT = 0, MESSAGES_AT = 2, LINKS_AT = 4, BLOCK_BYTES_AT = 8, PREFIX_BYTES = 16 };

enum { KIND_AT = 0, DATA_BYTES_AT = 2, DATA_AT = 8 };

enum kind { KIND_NOTHING = 0, KIND_TYPE = 3, KIND_ATTRIBUTE = 12, KIND_CONTINUATION = 16 };

/* The message of an unsigned byte. */
static const uint8_t type_message[] = {KIND_TYPE, 0, 16, 0, 0, 0, 0, 0, 0x10, 0, 0, 0,
                                       1,         0, 0,  0, 0, 0, 8, 0, 0,    0, 0, 0};

struct extent {
    uint64_t address, bytes;
};

struct header_walk {
    const struct header_format *format;
    enum kind wanted;

    struct extent first_block, last_wanted;
    size_t messages;
    struct buffer *found; /* gets the wanted messages, unless it is NULL */

    /* private */
    struct extent *blocks;
    size_t block_count, block_capacity;
    struct map seen;
};

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;

    while (size-- > 0)
        value = value << CHAR_BIT | bytes[size];
    return value;
}

static void put_number(uint8_t *bytes, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= CHAR_BIT)
        bytes[i] = (uint8_t)value;
}

static int refuse_header(void)
{
    return fail("its header is damaged");
}

int header_format_read(hid_t file, struct header_format *format)
{
    hsize_t user_block_bytes;
    H5_AUTO hid_t creation = H5Fget_create_plist(file);
    if (creation < 0 || H5Pget_userblock(creation, &user_block_bytes) < 0 ||
        H5Pget_sizes(creation, &format->address_bytes, &format->length_bytes) < 0)
        return h5_fail("cannot read its file's format");

    format->base = user_block_bytes;
    format->fd = counting_descriptor(file);
    return format->fd < 0 ? -1 : 0;
}

static int read_extent(const struct header_format *format, struct extent extent, uint8_t *bytes)
{
    ssize_t got = system_read(format->fd, bytes, extent.bytes, format->base + extent.address);

    if (got < 0)
        return fail_errno("cannot read an object's header");
    return (uint64_t)got == extent.bytes ? 0 : refuse_header();
}

static int add_block(struct header_walk *walk, struct extent block)
{
    int is_new = block.bytes <= UINT32_MAX && block.address <= MAX_SIZE
                     ? set_add(&walk->seen, block.address)
                     : 0;

    if (is_new <= 0)
        return is_new < 0 ? -1 : refuse_header();
    return ARRAY_APPEND(walk->blocks, walk->block_count, walk->block_capacity, block);
}

static int take_message(struct header_walk *walk, const uint8_t *message, struct extent place)
{
    const struct header_format *format = walk->format;
    uint64_t kind = number_at(message + KIND_AT, sizeof(uint16_t));

    walk->messages++;
    if (kind == KIND_CONTINUATION) {
        const uint8_t *data = message + DATA_AT;
        if (place.bytes < DATA_AT + format->address_bytes + format->length_bytes)
            return refuse_header();
        return add_block(
            walk, (struct extent){number_at(data, format->address_bytes),
                                  number_at(data + format->address_bytes, format->length_bytes)});
    }
    if (kind != walk->wanted)
        return 0;

    walk->last_wanted = place;
    uint8_t *kept = walk->found ? buffer_extend(walk->found, place.bytes) : NULL;
    if (kept)
        memcpy(kept, message, place.bytes);
    return walk->found && !kept ? -1 : 0;
}

static size_t message_bytes(const uint8_t *message)
{
    return DATA_AT + number_at(message + DATA_BYTES_AT, sizeof(uint16_t));
}

static int walk_block(struct header_walk *walk, struct extent block)
{
    AUTO(buffer_free) struct buffer buffer = {0};
    if (!buffer_renew(&buffer, block.bytes) || read_extent(walk->format, block, buffer.bytes))
        return -1;

    for (size_t at = 0; at + DATA_AT <= block.bytes; at += message_bytes(buffer.bytes + at)) {
        struct extent place = {block.address + at, message_bytes(buffer.bytes + at)};
        if (at + place.bytes > block.bytes)
            return refuse_header();
        if (take_message(walk, buffer.bytes + at, place))
            return -1;
    }
    return 0;
}

/* In HDF5's order: each block in full, and then those that it leads to. */
static int walk_header(struct header_walk *walk, uint64_t address)
{
    uint8_t prefix[PREFIX_BYTES];
    if (read_extent(walk->format, (struct extent){address, sizeof prefix}, prefix))
        return -1;

    walk->first_block = (struct extent){address + sizeof prefix,
                                        number_at(prefix + BLOCK_BYTES_AT, sizeof(uint32_t))};
    int result = prefix[VERSION_AT] == 1 ? add_block(walk, walk->first_block) : refuse_header();
    for (size_t i = 0; i < walk->block_count && result == 0; i++)
        result = walk_block(walk, walk->blocks[i]);

    free(walk->blocks);
    map_free(&walk->seen);
    return result;
}

/* With the first messages of `rest`, which it takes off that. */
static int add_holder(struct attribute_holders *holders, struct span *rest, uint64_t base)
{
    size_t bytes = 0, messages = 0;
    for (; bytes < rest->size && messages < ATTRIBUTES_PER_HOLDER; messages++)
        bytes += message_bytes(rest->bytes + bytes);

    uint64_t offset;
    uint8_t *header =
        counting_extend(holders->file, PREFIX_BYTES + sizeof type_message + bytes, &offset);
    if (!header)
        return -1;

    memset(header, 0, PREFIX_BYTES);
    header[VERSION_AT] = header[LINKS_AT] = 1;
    put_number(header + MESSAGES_AT, sizeof(uint16_t), 1 + messages);
    put_number(header + BLOCK_BYTES_AT, sizeof(uint32_t), sizeof type_message + bytes);
    memcpy(mempcpy(header + PREFIX_BYTES, type_message, sizeof type_message), rest->bytes, bytes);

    *rest = (struct span){rest->bytes + bytes, rest->size - bytes};
    holders->addresses[holders->count++] = offset - base;
    return 0;
}

int attribute_holders_make(struct attribute_holders *holders, hid_t object)
{
    struct object_header header;
    if (h5_object_header(object, &header))
        return -1;
    if (!header.is_old || header.attributes < LEAST_HELD_ATTRIBUTES)
        return 0;

    unsigned intent;
    uint64_t address;
    struct header_format format;
    H5_AUTO hid_t file = H5Iget_file_id(object);
    if (file < 0 || H5Fget_intent(file, &intent) < 0)
        return h5_fail("cannot read its file");
    if (header_format_read(file, &format) || h5_object_address(object, &address))
        return -1;
    if (intent != H5F_ACC_RDONLY ||
        max_u64(format.address_bytes, format.length_bytes) > sizeof(uint64_t))
        return 0;

    AUTO(buffer_free) struct buffer attributes = {0};
    struct header_walk walk = {&format, KIND_ATTRIBUTE, .found = &attributes};
    if (walk_header(&walk, address))
        return -1;

    holders->addresses = memory_new(1 + walk.messages / ATTRIBUTES_PER_HOLDER, sizeof address);
    if (!holders->addresses || counting_show_extension(file, true))
        return -1;
    holders->file = file;
    file = H5I_INVALID_HID;

    for (struct span rest = {attributes.bytes, attributes.size}; rest.size > 0;)
        if (add_holder(holders, &rest, format.base))
            return -1;
    return 0;
}

hid_t attribute_holder(struct attribute_holders *holders, hid_t object, size_t index)
{
    size_t number = index / ATTRIBUTES_PER_HOLDER;
    if (holders->count == 0)
        return object;
    if (holders->open > 0 && number == holders->open_number)
        return holders->open;
    if (h5_close(&holders->open) || number >= holders->count)
        return refuse_header();

    holders->open_number = number;
    holders->open = h5_open_address(holders->file, holders->addresses[number]);
    return holders->open < 0 ? h5_fail("cannot open its attributes") : holders->open;
}

int attribute_holders_close(struct attribute_holders *holders)
{
    int result = h5_close(&holders->open);

    if (holders->file > 0)
        result |= counting_show_extension(holders->file, false);
    result |= h5_close(&holders->file);
    free(holders->addresses);
    *holders = (struct attribute_holders){0};
    return result;
}

static int write_extent(const struct header_format *format, struct extent extent,
                        const uint8_t *bytes)
{
    if (system_write(format->fd, bytes, extent.bytes, format->base + extent.address))
        return fail_errno("cannot write an object's header");
    return 0;
}

/* Turns its last message of that kind into one that leads on to `next`, or into nothing if that is
 * empty. `next` then becomes its own first block. */
static int lead_on(const struct header_format *format, uint64_t address, enum kind kind,
                   struct extent *next, uint64_t *messages)
{
    struct header_walk walk = {format, .wanted = kind};
    if (walk_header(&walk, address))
        return -1;

    struct extent place = walk.last_wanted;
    if (place.bytes < DATA_AT + format->address_bytes + format->length_bytes)
        return refuse_header();

    uint8_t *message = memory_new(place.bytes, 1);
    if (!message)
        return -1;

    put_number(message + KIND_AT, sizeof(uint16_t),
               next->bytes > 0 ? KIND_CONTINUATION : KIND_NOTHING);
    put_number(message + DATA_BYTES_AT, sizeof(uint16_t), place.bytes - DATA_AT);
    put_number(message + DATA_AT, format->address_bytes, next->address);
    put_number(message + DATA_AT + format->address_bytes, format->length_bytes, next->bytes);
    int result = write_extent(format, place, message);

    free(message);
    *next = walk.first_block;
    *messages += walk.messages;
    return result;
}

int old_headers_join(const struct header_format *format, uint64_t owner, const uint64_t *holders,
                     size_t count)
{
    struct extent next = {0};
    uint64_t messages = 0;

    for (size_t i = count; i-- > 0;)
        if (lead_on(format, holders[i], KIND_TYPE, &next, &messages))
            return -1;
    if (lead_on(format, owner, KIND_ATTRIBUTE, &next, &messages))
        return -1;

    /* HDF5 goes by the blocks, and writes a larger count cut short too. */
    uint8_t stated[sizeof(uint16_t)];
    put_number(stated, sizeof stated, min_u64(messages, UINT16_MAX));
    return write_extent(format, (struct extent){owner + MESSAGES_AT, sizeof stated}, stated);
}
