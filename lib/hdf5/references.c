#include "hdf5/references.h"

#include "base/arena.h"
#include "hdf5/objects.h"

#include <limits.h>
#include <string.h>

#define MOST_REFERENCE_BYTES 64

static const size_t reference_bytes[] = {
    [REFERENCE_TO_OBJECT] = sizeof(hobj_ref_t),
    [REFERENCE_TO_REGION] = sizeof(hdset_reg_ref_t),
    [REFERENCE_OF_1_12] = MOST_REFERENCE_BYTES,
};

enum reference_kind reference_kind_of(hid_t type)
{
    size_t bytes = H5Tget_size(type);

    if (bytes == reference_bytes[REFERENCE_TO_OBJECT])
        return REFERENCE_TO_OBJECT;
    return bytes == reference_bytes[REFERENCE_TO_REGION] ? REFERENCE_TO_REGION : REFERENCE_OF_1_12;
}

static bool is_null(enum reference_kind kind, const void *reference)
{
    static const uint8_t zeros[MOST_REFERENCE_BYTES];

    return memcmp(reference, zeros, reference_bytes[kind]) == 0;
}

hid_t reference_open(hid_t file, uint64_t address)
{
    return H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &(hobj_ref_t){address});
}

/* Takes the id, which is negative if the object is gone. Another kind of object may have taken the
 * place of a region's dataset. The driver records a failed read. */
static int take_opened(hid_t opened, bool has_region, struct referent *referent)
{
    if (opened < 0) {
        h5_record("cannot follow a reference");
        if (error_is_hdf5s() && !error_is_newer_format())
            error_clear();
    }

    H5_AUTO hid_t object = opened;
    bool is_lost = object < 0 || (has_region && H5Iget_type(object) != H5I_DATASET);
    referent->kind = is_lost ? REFERENT_LOST : REFERENT_IN_FILE;
    if (is_lost)
        return error_status() ? -1 : 0;
    return h5_object_address(object, &referent->address);
}

#if H5_VERSION_GE(1, 12, 0)
_Static_assert(sizeof(H5R_ref_t) == MOST_REFERENCE_BYTES, "the size tells the kinds apart");

static int find_file_of_1_12(hid_t file, const void *reference, struct referent *referent)
{
    H5R_ref_t aligned;
    memcpy(&aligned, reference, sizeof aligned);

    char own_file[PATH_MAX];
    char its_file[PATH_MAX];
    if (H5Fget_name(file, own_file, sizeof own_file) < 0 ||
        H5Rget_file_name(&aligned, its_file, sizeof its_file) < 0)
        return h5_fail("cannot read a reference");

    if (strcmp(own_file, its_file) != 0)
        referent->file = arena_text(arena_current(), its_file);
    return 0;
}

static int follow_of_1_12(const void *reference, struct referent *referent)
{
    H5R_ref_t aligned;
    memcpy(&aligned, reference, sizeof aligned);

    H5R_type_t type = H5Rget_type(&aligned);
    if (take_opened(H5Ropen_object(&aligned, H5P_DEFAULT, H5P_DEFAULT), type == H5R_DATASET_REGION2,
                    referent))
        return -1;
    if (referent->kind == REFERENT_LOST)
        return 0;

    if (type == H5R_DATASET_REGION2) {
        referent->region = H5Ropen_region(&aligned, H5P_DEFAULT, H5P_DEFAULT);
        return referent->region < 0 ? h5_fail("cannot read a reference") : 0;
    }
    if (type != H5R_ATTR)
        return 0;

    ssize_t length = H5Rget_attr_name(&aligned, NULL, 0);
    char *name = length < 0 ? NULL : arena_new(arena_current(), (size_t)length + 1, 1);
    if (!name || H5Rget_attr_name(&aligned, name, (size_t)length + 1) < 0)
        return h5_fail("cannot read a reference");

    referent->attribute = name;
    return 0;
}

static herr_t make_of_1_12(hid_t object, const struct referent *referent, void *reference)
{
    H5R_ref_t made;
    herr_t result;

    if (referent->region > 0)
        result = H5Rcreate_region(object, ".", referent->region, H5P_DEFAULT, &made);
    else if (referent->attribute)
        result = H5Rcreate_attr(object, ".", referent->attribute, H5P_DEFAULT, &made);
    else
        result = H5Rcreate_object(object, ".", H5P_DEFAULT, &made);

    if (result >= 0)
        memcpy(reference, &made, sizeof made);
    return result;
}

static herr_t destroy_of_1_12(const void *reference)
{
    H5R_ref_t aligned;

    memcpy(&aligned, reference, sizeof aligned);
    return H5Rdestroy(&aligned);
}

int references_lead_alike(const void *a, const void *b)
{
    H5R_ref_t aligned[2];

    htri_t equal =
        H5Requal(memcpy(&aligned[0], a, sizeof *aligned), memcpy(&aligned[1], b, sizeof *aligned));
    return equal < 0 ? h5_fail("cannot compare references") : equal;
}
#else
static int find_file_of_1_12(hid_t file, const void *reference, struct referent *referent)
{
    (void)file, (void)reference, (void)referent;
    return fail("its references need HDF5 1.12 or later");
}

static int follow_of_1_12(const void *reference, struct referent *referent)
{
    (void)reference, (void)referent;
    return -1;
}

static herr_t make_of_1_12(hid_t object, const struct referent *referent, void *reference)
{
    (void)object, (void)referent, (void)reference;
    return -1;
}

static herr_t destroy_of_1_12(const void *reference)
{
    (void)reference;
    return 0;
}

int references_lead_alike(const void *a, const void *b)
{
    (void)a, (void)b;
    return 0;
}
#endif

/* One to an object is its address and no more, and one of HDF5 1.12 starts with that. */
int reference_locate(hid_t file, enum reference_kind kind, const void *reference,
                     struct referent *referent)
{
    *referent = (struct referent){.kind = REFERENT_NONE};
    if (is_null(kind, reference))
        return 0;

    memcpy(&referent->address, reference, sizeof referent->address);
    if ((kind == REFERENCE_TO_REGION && region_heap_address(file, reference, &referent->address)) ||
        (kind == REFERENCE_OF_1_12 && find_file_of_1_12(file, reference, referent)))
        return -1;

    referent->kind = referent->address == UNKNOWN ? REFERENT_LOST : REFERENT_IN_FILE;
    if (referent->file)
        referent->kind = REFERENT_ELSEWHERE;
    return 0;
}

int reference_follow(hid_t file, enum reference_kind kind, const void *reference,
                     struct referent *referent)
{
    if (reference_locate(file, kind, reference, referent))
        return -1;
    if (referent->kind == REFERENT_NONE || referent->kind == REFERENT_ELSEWHERE ||
        kind == REFERENCE_TO_OBJECT)
        return 0;
    if (kind == REFERENCE_OF_1_12)
        return follow_of_1_12(reference, referent);

    if (take_opened(H5Rdereference2(file, H5P_DEFAULT, H5R_DATASET_REGION, reference), true,
                    referent))
        return -1;
    if (referent->kind == REFERENT_LOST)
        return 0;

    referent->region = H5Rget_region(file, H5R_DATASET_REGION, reference);
    return referent->region < 0 ? h5_fail("cannot read a region reference") : 0;
}

int reference_release(enum reference_kind kind, void *reference)
{
    bool is_held = kind == REFERENCE_OF_1_12 && !is_null(kind, reference);
    herr_t result = is_held ? destroy_of_1_12(reference) : 0;

    memset(reference, 0, reference_bytes[kind]);
    return result < 0 ? h5_fail("cannot free a reference") : 0;
}

int reference_replace(hid_t file, enum reference_kind kind, void *reference,
                      const struct referent *referent)
{
    if (reference_release(kind, reference))
        return -1;
    if (referent->kind != REFERENT_IN_FILE)
        return 0;

    if (kind == REFERENCE_TO_OBJECT) {
        memcpy(reference, &referent->address, sizeof referent->address);
        return 0;
    }

    H5_AUTO hid_t object = h5_open_address(file, referent->address);
    if (object < 0)
        return h5_fail("cannot make a reference");

    herr_t result = kind == REFERENCE_OF_1_12
                        ? make_of_1_12(object, referent, reference)
                        : H5Rcreate(reference, object, ".", H5R_DATASET_REGION, referent->region);
    return result < 0 ? h5_fail("cannot make a reference") : 0;
}

/* A selection as numbers, in the current arena. */
struct selection_numbers {
    hsize_t *numbers;
    size_t count;
};

enum { NUMBERS_PER_REGULAR_AXIS = 4 };

static int list_selection(hid_t space, bool is_regular, struct selection_numbers *list)
{
    bool has_points = H5Sget_select_type(space) == H5S_SEL_POINTS;
    int rank = H5Sget_simple_extent_ndims(space);
    hssize_t items = NUMBERS_PER_REGULAR_AXIS;
    if (!is_regular)
        items = has_points ? H5Sget_select_elem_npoints(space) : H5Sget_select_hyper_nblocks(space);
    if (rank < 0 || items < 0)
        return h5_fail("cannot read a selection");

    size_t axes = (size_t)rank;
    list->count = (size_t)items * axes * (is_regular || has_points ? 1 : 2);
    hsize_t *at = list->numbers = arena_new(arena_current(), list->count, sizeof *at);
    if (!at)
        return -1;

    herr_t result;
    if (is_regular)
        result = H5Sget_regular_hyperslab(space, at, at + axes, at + 2 * axes, at + 3 * axes);
    else if (has_points)
        result = H5Sget_select_elem_pointlist(space, 0, (hsize_t)items, at);
    else
        result = H5Sget_select_hyper_blocklist(space, 0, (hsize_t)items, at);
    return result < 0 ? h5_fail("cannot read a selection") : 0;
}

static int same_numbers(hid_t a, hid_t b, bool are_regular)
{
    ARENA_SCOPE;
    struct selection_numbers of_a, of_b;

    if (list_selection(a, are_regular, &of_a) || list_selection(b, are_regular, &of_b))
        return -1;
    return of_a.count == of_b.count &&
           memcmp(of_a.numbers, of_b.numbers, of_a.count * sizeof *of_a.numbers) == 0;
}

int h5_same_selection(hid_t a, hid_t b)
{
    H5S_sel_type type = H5Sget_select_type(a);
    if (type < 0)
        return h5_fail("cannot read a selection");
    if (type != H5Sget_select_type(b))
        return 0;
    if (type == H5S_SEL_ALL || type == H5S_SEL_NONE)
        return 1;

    /* One regular selection has several descriptions, so those that differ are listed in full. */
    bool are_regular = type == H5S_SEL_HYPERSLABS && H5Sis_regular_hyperslab(a) > 0 &&
                       H5Sis_regular_hyperslab(b) > 0;
    int same = are_regular ? same_numbers(a, b, true) : 0;
    return same != 0 ? same : same_numbers(a, b, false);
}
