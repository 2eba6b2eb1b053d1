#include "h5rewrite/check/internal.h"

#include "app/progress.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/system.h"
#include "dataset/input.h"
#include "hdf5/objects.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define RAW_PIECE_BYTES MIB

static int close_files(struct other_contents *contents)
{
    if (contents->open_number == 0)
        return 0;

    struct comparison *comparison = &contents->comparisons[contents->open_number - 1];
    contents->open_number = 0;
    if (comparison->copy.id == comparison->original.id)
        comparison->copy.id = 0;
    return h5_close(&comparison->original.id) | h5_close(&comparison->copy.id);
}

/* An output of this run holds what its input does. */
static const char *holder_of_contents(const struct other_contents *contents, const char *place)
{
    const struct file_pair *written = file_pairs_find_output(contents->leads->survey->pairs, place);

    return written ? written->input : place;
}

/* Gives NULL after a failure. */
static struct comparison *open_files(struct other_contents *contents, const struct lead *lead)
{
    const char *original = lead->original.place;
    const char *copy = lead->copy.place;
    ssize_t number = names_add(&contents->keys, text_format("%d %zu %s%s", lead->naming,
                                                            strlen(original), original, copy));
    if (number < 0 || memory_reserve(&contents->comparisons, &contents->capacity,
                                     contents->keys.count, sizeof *contents->comparisons))
        return NULL;

    struct comparison *comparison = &contents->comparisons[number];
    comparison->leads = contents->leads;
    comparison->original.place = original;
    comparison->copy.place = copy;
    if (contents->open_number == (size_t)number + 1)
        return comparison;
    if (close_files(contents))
        return NULL;

    contents->open_number = (size_t)number + 1;
    copy = holder_of_contents(contents, copy);
    comparison->original.id = input_open(original, NULL);
    comparison->copy.id = comparison->original.id;
    if (comparison->original.id >= 0 && !paths_are_one_file(original, copy))
        comparison->copy.id = input_open(copy, NULL);
    if (comparison->copy.id >= 0)
        return comparison;

    (void)close_files(contents);
    return NULL;
}

/* As link_find, in what may be no group. */
static int find_in(hid_t file, uint64_t address, const char *name, struct link *link)
{
    H5_AUTO hid_t group = h5_open_address(file, address);
    if (group < 0)
        return h5_fail("cannot open a group");
    return H5Iget_type(group) == H5I_GROUP ? link_find(group, name, link) : 0;
}

/* Moves the lead's groups on by one part of its path. */
static enum arrival step(const struct comparison *comparison, struct lead *lead, const char *name)
{
    struct link original, copy;
    int in_original = find_in(comparison->original.id, lead->original.group, name, &original);
    int in_copy =
        in_original < 0 ? -1 : find_in(comparison->copy.id, lead->copy.group, name, &copy);
    if (in_copy < 0 || (!in_original && !in_copy))
        return in_copy < 0 ? ARRIVAL_FAILED : ARRIVAL_NOWHERE;

    bool are_alike =
        in_original && in_copy && (original.type == H5L_TYPE_HARD) == (copy.type == H5L_TYPE_HARD);
    if (are_alike && original.type == H5L_TYPE_HARD) {
        lead->original.group = original.address;
        lead->copy.group = copy.address;
        return ARRIVAL_AT_OBJECT;
    }

    if (are_alike && lead_through_links(lead, &original, &copy))
        return ARRIVAL_AT_LINK;
    (void)fail("they differ in the link '%s'", name);
    return ARRIVAL_FAILED;
}

static enum arrival walk_path(const struct comparison *comparison, struct lead *lead)
{
    if ((lead->original.group == 0 &&
         h5_object_address(comparison->original.id, &lead->original.group)) ||
        (lead->copy.group == 0 && h5_object_address(comparison->copy.id, &lead->copy.group)))
        return ARRIVAL_FAILED;

    const char *rest = lead->path;
    while (*(rest += strspn(rest, "/"))) {
        const char *name = text_format("%.*s", (int)strcspn(rest, "/"), rest);
        rest += strcspn(rest, "/");

        enum arrival arrival =
            strcmp(name, ".") == 0 ? ARRIVAL_AT_OBJECT : step(comparison, lead, name);
        if (arrival == ARRIVAL_AT_LINK)
            lead->path = text_format("%s%s", lead->path, rest);
        if (arrival != ARRIVAL_AT_OBJECT)
            return arrival;
    }
    return ARRIVAL_AT_OBJECT;
}

static int compare_objects(struct comparison *comparison, struct object_pair objects, bool wholly)
{
    ARENA_SCOPE;
    H5I_type_t type;

    if (check_object(comparison, objects, wholly, &type))
        return -1;
    return type == H5I_DATASET ? other_values_compare(comparison, objects) : 0;
}

/* What cannot be read of the very file that the original leads to is the same for both. Only
 * whether it leads on to an original stays unknown. */
static bool forgives(const struct other_contents *contents, const struct lead *lead)
{
    const char *copy = holder_of_contents(contents, lead->copy.place);
    bool is_unreadable = error_is_hdf5s() || error_cause() == EACCES;
    if (!is_unreadable || !paths_are_one_file(lead->original.place, copy))
        return false;

    progress_detail("%s", error_message());
    error_clear();
    remarks_add(&contents->leads->survey->remarks, REMARK_UNREADABLE_FILE, copy);
    return !error_status();
}

enum arrival other_contents_reach(struct other_contents *contents, struct lead *lead)
{
    bool wholly = lead->naming == NAMED_BY_LINK;
    struct comparison *comparison = open_files(contents, lead);
    enum arrival arrival = comparison ? walk_path(comparison, lead) : ARRIVAL_FAILED;
    if (arrival == ARRIVAL_FAILED && forgives(contents, lead))
        return ARRIVAL_NOWHERE;
    if (arrival != ARRIVAL_AT_OBJECT)
        return arrival;

    if (comparison_pair(comparison, lead->original.group, lead->copy.group) <= 0)
        return differs_in("links");

    for (struct object_pair objects; comparison_next(comparison, &objects);)
        if (compare_objects(comparison, objects, wholly) && !forgives(contents, lead))
            return ARRIVAL_FAILED;
    return ARRIVAL_AT_OBJECT;
}

int other_contents_close(struct other_contents *contents)
{
    int result = close_files(contents);

    for (size_t i = 0; i < contents->capacity; i++)
        comparison_free(&contents->comparisons[i]);
    free(contents->comparisons);
    names_free(&contents->keys);
    return result;
}

/* Gives how many bytes there were, or -1. */
static ssize_t read_padded(const char *path, uint8_t *piece, size_t bytes, uint64_t offset)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : system_read(fd, piece, bytes, offset);
    if (got < 0)
        (void)fail_errno("cannot read '%s'", path);
    else
        memset(piece + got, 0, bytes - (size_t)got);

    return fd >= 0 && close(fd) ? fail_errno("cannot read '%s'", path) : got;
}

int raw_files_compare(const char *original, const char *copy, uint64_t offset, uint64_t bytes)
{
    if (paths_are_one_file(original, copy))
        return 0;

    ARENA_SCOPE;
    uint8_t *pieces = arena_new(arena_current(), 2, RAW_PIECE_BYTES);
    for (uint64_t done = 0; pieces && done < bytes; done += RAW_PIECE_BYTES) {
        size_t size = min_u64(RAW_PIECE_BYTES, bytes - done);
        ssize_t of_original = read_padded(original, pieces, size, offset + done);
        ssize_t of_copy = read_padded(copy, pieces + size, size, offset + done);
        if (of_original < 0 || of_copy < 0)
            return -1;

        if (memcmp(pieces, pieces + size, size) != 0)
            return fail("their bytes differ");
        if (of_original == 0 && of_copy == 0)
            break;
    }
    return pieces ? 0 : -1;
}
