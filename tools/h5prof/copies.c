#include "copies.h"

#include "reopen.h"

#include <string.h>

#define LEAST_COPIES 3
#define SAMPLE_BYTES (64 * KIB)
#define MOST_DECODED_BYTES (32 * MIB)

/* The member that comes last, apart from the leader; or NULL unless all were read alike. */
static const struct profiled_dataset *other_copy(const struct profile *profile,
                                                 const struct dataset_group *group)
{
    const struct profiled_dataset *leader = &profile->datasets[group->leader];
    const struct profiled_dataset *other = NULL;

    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct profiled_dataset *member = &profile->datasets[i];
        if (member->group != group->number || member == leader)
            continue;
        if (!member->name || strcmp(member->name, leader->name) != 0 ||
            member->bytes != leader->bytes || member->usage.requested_read_bytes < member->bytes ||
            member->usage.io.read_bytes != leader->usage.io.read_bytes)
            return NULL;
        other = member;
    }
    return other;
}

/* The middle of the dataset, along its last axis. NULL if it cannot be read. */
static const uint8_t *read_sample(const struct profiled_dataset *profiled, size_t *bytes,
                                  size_t *element_bytes)
{
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return NULL;

    const struct dataset *dataset = &details.dataset;
    const struct shape *shape = &dataset->layout.shape;
    if (!datatype_is_number(&dataset->type) || shape->rank == 0 ||
        (profiled->chunked && layout_chunk_bytes(&dataset->layout) > MOST_DECODED_BYTES))
        return NULL;

    struct shape box = {.rank = shape->rank};
    struct dims start;
    for (unsigned i = 0; i < shape->rank; i++) {
        box.dim[i] =
            i + 1 < shape->rank ? 1 : min_u64(shape->dim[i], SAMPLE_BYTES / dataset->type.bytes);
        start.dim[i] = (shape->dim[i] - box.dim[i]) / 2;
    }

    *element_bytes = dataset->type.bytes;
    *bytes = shape_elements(&box) * dataset->type.bytes;
    uint8_t *sample = arena_new(arena_current(), *bytes, 1);

    H5_AUTO hid_t id = sample ? reopen_dataset(dataset) : H5I_INVALID_HID;
    return id < 0 || read_box(id, &start, &box, sample) ? NULL : sample;
}

int group_is_copies(const struct profile *profile, const struct dataset_groups *groups,
                    const struct dataset_group *group)
{
    ARENA_SCOPE;
    const struct profiled_dataset *leader = &profile->datasets[group->leader];
    if (group->members < LEAST_COPIES || !groups->names.items[group->number].files_differ)
        return 0;
    if (group->usage.writes > 0 || !leader->name || leader->bytes == 0)
        return 0;

    size_t bytes = 0, other_bytes = 0, element_bytes = 0;
    const struct profiled_dataset *other = other_copy(profile, group);
    const uint8_t *first = other ? read_sample(leader, &bytes, &element_bytes) : NULL;
    const uint8_t *second = first ? read_sample(other, &other_bytes, &element_bytes) : NULL;
    if (!second || bytes != other_bytes)
        return forgive_missing_input();

    bool is_one_value = memcmp(first, first + element_bytes, bytes - element_bytes) == 0;
    return !is_one_value && memcmp(first, second, bytes) == 0;
}
