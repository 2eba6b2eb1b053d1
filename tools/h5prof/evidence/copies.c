#include "h5prof/evidence/internal.h"

#include <string.h>

/* Copies are compared in slabs of whole chunks, of about the first size and at most the second. */
#define SLAB_BYTES (4 * MIB)
#define MOST_SLAB_BYTES (128 * MIB)

struct comparison {
    const struct profile *profile;
    const struct dataset_group *group;
    struct dataset leader;

    struct dims start;
    struct shape box;
    uint8_t *leaders_data, *others_data;
};

/* A fix would take the first file's copy in place of any that this line reads by the same name. */
static bool all_are_read_alike(const struct profile *profile, const struct dataset_group *group)
{
    const struct profiled_dataset *leader = &profile->datasets[group->leader];
    const char *place = profile->dataset_times[group->leader].place;

    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct profiled_dataset *other = &profile->datasets[i];
        bool has_its_name = other->name && strcmp(other->name, leader->name) == 0;
        if (other->group != group->number) {
            if (has_its_name && profile->dataset_times[i].place == place)
                return false;
        } else if (!has_its_name || other->bytes != leader->bytes ||
                   other->usage.requested_read_bytes < other->bytes ||
                   other->usage.io.read_bytes != leader->usage.io.read_bytes) {
            return false;
        }
    }
    return true;
}

static int read_box(hid_t id, const struct dims *start, const struct shape *box, void *data)
{
    H5_AUTO hid_t memory = h5_space(box);
    H5_AUTO hid_t type = memory < 0 ? H5I_INVALID_HID : H5Dget_type(id);
    H5_AUTO hid_t space = type < 0 ? H5I_INVALID_HID : H5Dget_space(id);
    if (space < 0)
        return h5_fail("cannot read a sample");

    if (H5Sselect_hyperslab(space, H5S_SELECT_SET, start->dim, NULL, h5_dims(box).dim, NULL) < 0 ||
        H5Dread(id, type, memory, space, H5P_DEFAULT, data) < 0)
        return h5_fail("cannot read a sample");
    return 0;
}

/* Gives 1 with the slab, and with a hash of the attributes if it is the first; 0 if the dataset is
 * gone or unlike the leader; or -1. */
static int read_slab(const struct comparison *comparison, const struct profiled_dataset *member,
                     uint8_t *data, uint64_t *attributes)
{
    ARENA_SCOPE;
    struct dataset_details details;
    if (profiled_dataset_details(member, &details))
        return -1;
    if (!shape_equal(&details.dataset.layout.shape, &comparison->leader.layout.shape))
        return 0;

    H5_AUTO hid_t id = reopen_dataset(&details.dataset);
    if (id < 0)
        return 0;
    if (comparison->start.dim[0] == 0 && attributes_hash(id, attributes))
        return -1;
    return read_box(id, &comparison->start, &comparison->box, data) ? -1 : 1;
}

/* Gives 1 if all the members have the same slab, 0 if not, or -1. */
static int slabs_are_equal(const struct comparison *comparison, size_t bytes)
{
    const struct profile *profile = comparison->profile;
    const struct dataset_group *group = comparison->group;
    uint64_t leaders_attributes = 0, others_attributes = 0;
    int result = read_slab(comparison, &profile->datasets[group->leader], comparison->leaders_data,
                           &leaders_attributes);

    for (size_t i = 0; i < profile->dataset_count && result > 0; i++) {
        if (profile->datasets[i].group != group->number || i == group->leader)
            continue;

        result = read_slab(comparison, &profile->datasets[i], comparison->others_data,
                           &others_attributes);
        if (result > 0 && (others_attributes != leaders_attributes ||
                           memcmp(comparison->others_data, comparison->leaders_data, bytes) != 0))
            return 0;
    }
    return result;
}

static int members_are_equal(struct comparison *comparison)
{
    const struct layout *layout = &comparison->leader.layout;
    uint64_t all_rows = layout->shape.dim[0];
    uint64_t row_bytes = layout_bytes(layout) / all_rows;
    uint64_t unit_rows = layout->chunk.rank ? min_u64(all_rows, layout->chunk.dim[0]) : 1;
    uint64_t rows = unit_rows * max_u64(1, SLAB_BYTES / (unit_rows * row_bytes));
    if (rows * row_bytes > MOST_SLAB_BYTES)
        return 0;

    comparison->box = layout->shape;
    comparison->leaders_data = arena_new(arena_current(), rows, row_bytes);
    comparison->others_data = arena_new(arena_current(), rows, row_bytes);
    if (!comparison->leaders_data || !comparison->others_data)
        return -1;

    bool varies = false;
    for (uint64_t row = 0; row < all_rows; row += rows) {
        comparison->start.dim[0] = row;
        comparison->box.dim[0] = min_u64(rows, all_rows - row);
        size_t bytes = comparison->box.dim[0] * row_bytes;

        int equal = slabs_are_equal(comparison, bytes);
        if (equal <= 0)
            return equal;

        const uint8_t *data = comparison->leaders_data;
        varies |= memcmp(data, data + layout->element_bytes, bytes - layout->element_bytes) != 0;
    }
    return varies;
}

int group_is_copies(const struct profile *profile, const struct dataset_groups *groups,
                    const struct dataset_group *group)
{
    ARENA_SCOPE;
    const struct profiled_dataset *leader = &profile->datasets[group->leader];
    if (group->members < LEAST_REPEATS || !groups->names.items[group->number].files_differ)
        return 0;
    if (group->usage.writes > 0 || group->usage.changed_by_others || !leader->name ||
        leader->bytes == 0 || !all_are_read_alike(profile, group))
        return 0;

    struct dataset_details details;
    if (profiled_dataset_details(leader, &details))
        return -1;
    if (!datatype_is_number(&details.dataset.type) || details.dataset.layout.shape.rank == 0)
        return 0;

    struct comparison comparison = {.profile = profile, .group = group, .leader = details.dataset};
    int equal = members_are_equal(&comparison);
    return forgive_missing_input() ? -1 : equal > 0;
}
