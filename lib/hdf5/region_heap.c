/* A region reference is the address of a collection in the global heap, and the number of an object
 * there. That object starts with the dataset's address. */
#include "hdf5/references.h"

#include "base/map.h"
#include "base/system.h"
#include "hdf5/counting.h"

#include <limits.h>
#include <string.h>

#define SIGNATURE "GCOL"
#define SIZE_AT 8 /* in the header of a collection, and in that of an object */
#define NUMBER_BYTES 2
#define REFERENCE_NUMBER_BYTES 4
#define ALIGNMENT 8
#define WINDOW_BYTES (4 * KIB)

/* What was last read of one file's heap. */
struct heap_view {
    hid_t file;
    size_t address_bytes, size_bytes;
    uint64_t user_block_bytes;

    uint64_t collection;
    struct map addresses; /* by an object's number */
};

/* A comparison goes to and fro between two files. */
static struct heap_view latest, former;

struct heap_window {
    int fd;
    uint64_t start;
    uint8_t bytes[WINDOW_BYTES];
};

static uint64_t little_endian(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;

    for (size_t i = min_u64(count, sizeof value); i-- > 0;)
        value = value << CHAR_BIT | bytes[i];
    return value;
}

/* So many bytes from that address, with zeros past the file's end; or NULL. */
static const uint8_t *look_at(struct heap_window *window, uint64_t address, size_t count)
{
    if (address >= window->start && address - window->start + count <= WINDOW_BYTES)
        return window->bytes + (address - window->start);

    memset(window->bytes, 0, WINDOW_BYTES);
    window->start = address;
    if (system_read(window->fd, window->bytes, WINDOW_BYTES, latest.user_block_bytes + address) >=
        0)
        return window->bytes;

    (void)fail_errno("cannot read a region reference");
    return NULL;
}

static uint64_t aligned(uint64_t bytes)
{
    return ceil_div(min_u64(bytes, MAX_SIZE), ALIGNMENT) * ALIGNMENT;
}

static int read_collection(uint64_t collection)
{
    struct heap_window window = {.fd = counting_descriptor(latest.file), .start = UNKNOWN};
    uint64_t header_bytes = aligned(SIZE_AT + latest.size_bytes);
    const uint8_t *header = look_at(&window, collection, header_bytes);
    if (!header || memcmp(header, SIGNATURE, strlen(SIGNATURE)) != 0)
        return header ? 0 : -1;

    /* Object 0 is the free space at the end. */
    uint64_t end = collection + aligned(little_endian(header + SIZE_AT, latest.size_bytes));
    for (uint64_t at = collection + header_bytes; at + header_bytes < end;) {
        header = look_at(&window, at, header_bytes + latest.address_bytes);
        uint64_t number = header ? little_endian(header, NUMBER_BYTES) : 0;
        uint64_t *address = number > 0 ? map_at(&latest.addresses, number) : NULL;
        if (!address)
            break;

        *address = little_endian(header + header_bytes, latest.address_bytes);
        at += header_bytes + aligned(little_endian(header + SIZE_AT, latest.size_bytes));
    }
    return error_status() ? -1 : 0;
}

static int turn_to(hid_t file)
{
    struct heap_view left = latest;
    latest = former;
    former = left;
    if (latest.file == file)
        return 0;

    hsize_t user_block_bytes;
    H5_AUTO hid_t creation = H5Fget_create_plist(file);
    if (creation < 0 || H5Pget_userblock(creation, &user_block_bytes) < 0 ||
        H5Pget_sizes(creation, &latest.address_bytes, &latest.size_bytes) < 0)
        return h5_fail("cannot read a region reference");

    latest.file = file;
    latest.user_block_bytes = user_block_bytes;
    latest.collection = UNKNOWN;
    return 0;
}

int region_heap_address(hid_t file, const void *reference, uint64_t *address)
{
    if (file != latest.file && turn_to(file))
        return -1;

    size_t address_bytes = min_u64(latest.address_bytes, sizeof *address);
    uint64_t collection = min_u64(little_endian(reference, address_bytes), MAX_SIZE);
    if (collection != latest.collection) {
        map_free(&latest.addresses);
        latest.collection = collection;
        if (read_collection(collection))
            return -1;
    }

    uint64_t number =
        little_endian((const uint8_t *)reference + address_bytes, REFERENCE_NUMBER_BYTES);
    *address = map_get(&latest.addresses, number);
    if (*address == 0)
        *address = UNKNOWN;
    return 0;
}
