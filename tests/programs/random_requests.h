/* The arguments of reads and writes that are made up from a seed. */
#ifndef TESTS_RANDOM_REQUESTS_H
#define TESTS_RANDOM_REQUESTS_H

#include "random_datasets.h"

enum { MOST_POINTS = 300, MOST_SCATTERED_ELEMENTS = 20000 };

/* One dataset of one call. Either space may be H5S_ALL. */
struct request {
    hid_t type, file_space, memory_space;
    size_t elements, buffer_elements;

    bool is_regular; /* and then has that shape */
    hsize_t size[MOST_RANK];
    bool is_box, is_in_one_chunk;

    bool is_separable; /* it has blocks along at most one axis, and its memory has none */
    bool is_of_twin;   /* HDF5 itself crashes on points or an offset there */
    bool is_plain;     /* nothing in it keeps h5boost from serving it */
    bool is_defined;   /* HDF5 gives the same bytes each time */
};

/* Whether to make requests that h5boost serves or not as their holes and padding happen to lie. */
static bool has_doubts;

/* Sometimes by way of blocks that touch. With a request, also of an offset: HDF5 1.10 itself
 * overruns the buffer if a memory space has one. */
static void select_box(hid_t space, int rank, const hsize_t *start, const hsize_t *size,
                       struct request *request)
{
    bool has_offset = request && !request->is_of_twin && one_in(10);
    hsize_t zeros[MOST_RANK + 1] = {0}, ones[MOST_RANK + 1];
    hssize_t offset[MOST_RANK + 1];
    for (int i = 0; i < rank; i++) {
        ones[i] = 1;
        offset[i] = (hssize_t)start[i];
        if (has_offset && start[i] > 0)
            request->is_plain = false;
    }

    const hsize_t *first = has_offset ? zeros : start;
    if (one_in(2))
        must(H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, size, NULL));
    else
        must(H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, ones, size));
    if (has_offset)
        must(H5Soffset_simple(space, offset));
}

/* The box within a larger array, which may lack its axes of length 1 or have another. */
static void choose_padded_memory(int rank, const hsize_t *size, struct request *request)
{
    hsize_t extent[MOST_RANK + 1], start[MOST_RANK + 1], box[MOST_RANK + 1];
    int own_rank = 0;

    for (int i = 0; i < rank; i++)
        if (size[i] > 1 || one_in(2))
            box[own_rank++] = size[i];
    if (own_rank == 0 || one_in(4))
        box[own_rank++] = 1;

    for (int i = 0; i < own_rank; i++) {
        start[i] = below(2);
        extent[i] = start[i] + box[i] + below(2);
    }
    request->memory_space = must(H5Screate_simple(own_rank, extent, NULL));
    request->buffer_elements = product(extent, own_rank);
    select_box(request->memory_space, own_rank, start, box, NULL);
}

/* Every other place of a row, in any order. With doubts, one may be taken twice. The row has the
 * dataset's rank, or HDF5 1.10 itself may crash. */
static void choose_memory_points(int rank, struct request *request)
{
    hsize_t extent[MOST_RANK] = {1, 1, 1, 1, 1};
    hsize_t(*points)[rank] = calloc(request->elements, sizeof *points);
    if (!points)
        abort();

    for (size_t i = 0; i < request->elements; i++) {
        size_t other = below(i + 1);
        points[i][rank - 1] = points[other][rank - 1];
        points[other][rank - 1] = 2 * i;
    }
    if (has_doubts && one_in(3))
        points[0][rank - 1] = points[request->elements - 1][rank - 1];

    extent[rank - 1] = request->buffer_elements;
    must(H5Sset_extent_simple(request->memory_space, rank, extent, NULL));
    must(H5Sselect_elements(request->memory_space, H5S_SELECT_SET, request->elements, *points));
    free(points);
}

static void choose_in_row(unsigned kind, int rank, struct request *request)
{
    hsize_t elements = request->elements, first = 1 + below(elements);
    request->buffer_elements = 2 * elements + 3;
    request->memory_space = must(H5Screate_simple(1, &(hsize_t){request->buffer_elements}, NULL));

    if (kind == 0) {
        select_box(request->memory_space, 1, (hsize_t[]){below(4)}, &elements, NULL);
    } else if (kind == 1) {
        must(H5Sselect_hyperslab(request->memory_space, H5S_SELECT_SET, (hsize_t[]){1},
                                 (hsize_t[]){2}, &elements, NULL));
    } else if (kind == 2 && !request->is_of_twin && elements <= MOST_SCATTERED_ELEMENTS) {
        choose_memory_points(rank, request);
    } else {
        select_box(request->memory_space, 1, (hsize_t[]){0}, &first, NULL);
        if (first < elements)
            must(H5Sselect_hyperslab(request->memory_space, H5S_SELECT_OR, (hsize_t[]){first + 2},
                                     NULL, (hsize_t[]){elements - first}, NULL));
    }
}

/* Where a hole leaves the buffer as it is, h5boost serves only what needs no copy of its own. */
static void choose_memory(const struct made *made, struct request *request)
{
    bool may_scatter =
        request->is_plain && (has_doubts || !(made->may_skip_holes || request->is_of_twin));
    unsigned kind = below(10);
    request->buffer_elements = request->elements;

    if (kind == 0 && request->is_plain && (request->is_box || may_scatter)) {
        request->memory_space = H5S_ALL;
        request->buffer_elements = product(made->shape, made->rank);
    } else if (kind == 1 && request->elements == 1) {
        request->memory_space = must(H5Screate(H5S_SCALAR));
    } else if (kind == 1 && request->is_regular) {
        request->memory_space = must(H5Screate_simple(made->rank, request->size, NULL));
    } else if (kind > 5 && request->is_regular) {
        choose_padded_memory(made->rank, request->size, request);
    } else {
        choose_in_row(may_scatter ? below(4) : 0, made->rank, request);
    }
}

static bool lies_in_one_chunk(const struct made *made, const hsize_t *start, const hsize_t *size)
{
    for (int i = 0; i < made->rank; i++)
        if (start[i] / made->chunk[i] != (start[i] + size[i] - 1) / made->chunk[i])
            return false;
    return true;
}

static struct request box_request(hid_t id, const struct made *made, bool is_of_twin,
                                  const hsize_t *start, const hsize_t *size)
{
    struct request request = {.file_space = H5S_ALL,
                              .elements = product(size, made->rank),
                              .is_regular = true,
                              .is_box = true,
                              .is_separable = true,
                              .is_in_one_chunk = lies_in_one_chunk(made, start, size),
                              .is_of_twin = is_of_twin,
                              .is_plain = true};
    bool is_whole = request.elements == product(made->shape, made->rank);
    memcpy(request.size, size, sizeof request.size);

    if (!is_whole || one_in(2))
        request.file_space = must(H5Dget_space(id));
    if (!is_whole)
        select_box(request.file_space, made->rank, start, size, &request);
    return request;
}

static void select_steps(const struct made *made, struct request *request)
{
    hsize_t start[MOST_RANK], stride[MOST_RANK], count[MOST_RANK], block[MOST_RANK];
    int blocked_axes = 0;

    for (int i = 0; i < made->rank; i++) {
        block[i] = one_in(3) ? 1 + below(made->shape[i] < 4 ? made->shape[i] : 4) : 1;
        stride[i] = block[i] + below(one_in(4) ? 2 * made->chunk[i] : 3);
        start[i] = below(made->shape[i] - block[i] + 1) / 2;
        count[i] = 1 + below(1 + (made->shape[i] - start[i] - block[i]) / stride[i]);
        request->size[i] = count[i] * block[i];
        blocked_axes += count[i] > 1 && block[i] > 1 && stride[i] > block[i];
    }
    must(H5Sselect_hyperslab(request->file_space, H5S_SELECT_SET, start, stride, count, block));
    request->is_regular = true;
    request->is_separable = blocked_axes <= 1;
}

/* Boxes that differ along one axis, as from a list of indices; or along any. HDF5 1.10 itself goes
 * wrong unless each comes after the one before. */
static void select_union(const struct made *made, struct request *request)
{
    hid_t space = request->file_space;
    bool is_list = request->is_separable = one_in(2) || (request->is_of_twin && !has_doubts);
    bool ascends = !H5_VERSION_GE(1, 14, 0) || one_in(2);
    unsigned axis = is_list ? below((hsize_t)made->rank) : 0;
    hsize_t start[MOST_RANK], size[MOST_RANK], next = 0;
    some_box(made, start, size);

    for (unsigned i = 0, count = 2 + below(6); i < count && next < made->shape[axis]; i++) {
        if (!is_list)
            some_box(made, start, size);
        if (is_list || ascends) {
            start[axis] = next + below(made->shape[axis] - next) / (ascends ? 3 : 1);
            size[axis] = one_in(4) ? 1 + below(made->shape[axis] - start[axis]) / 2 : 1;
        }
        must(H5Sselect_hyperslab(space, i ? H5S_SELECT_OR : H5S_SELECT_SET, start, NULL, size,
                                 NULL));
        next = ascends ? start[axis] + size[axis] : 0;
    }
}

/* Some are neighbours, as from a mask, and some come twice. */
static void select_points(const struct made *made, hid_t space)
{
    hsize_t points[MOST_POINTS * MOST_RANK];
    size_t count = 1 + below(MOST_POINTS), all = product(made->shape, made->rank), number = 0;

    for (size_t i = 0; i < count; i++) {
        number = (one_in(4) ? below(all) : number + below(3)) % all;
        for (size_t axis = (size_t)made->rank, rest = number; axis-- > 0; rest /= made->shape[axis])
            points[i * (size_t)made->rank + axis] = rest % made->shape[axis];
    }
    must(H5Sselect_elements(space, H5S_SELECT_SET, count, points));
}

static struct request scattered_request(hid_t id, const struct made *made, bool is_of_twin)
{
    struct request request = {
        .file_space = must(H5Dget_space(id)), .is_of_twin = is_of_twin, .is_plain = true};
    unsigned kind = below(is_of_twin ? 2 : 3);

    if (kind == 0)
        select_steps(made, &request);
    else if (kind == 1)
        select_union(made, &request);
    else
        select_points(made, request.file_space);

    request.elements = (size_t)H5Sget_select_npoints(request.file_space);
    return request;
}

static hid_t some_number(bool is_integer)
{
    const hid_t numbers[] = {H5T_STD_I8LE,   H5T_STD_U8BE,   H5T_STD_I16LE, H5T_STD_U16LE,
                             H5T_STD_I16BE,  H5T_STD_I32LE,  H5T_STD_U32LE, H5T_STD_U32BE,
                             H5T_STD_I64LE,  H5T_STD_U64LE,  H5T_STD_I64BE, H5T_IEEE_F32LE,
                             H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_IEEE_F64BE};
    size_t count = sizeof numbers / sizeof *numbers;

    return numbers[below(is_integer ? count - 4 : count)];
}

/* One or both of some_type's fields. Gaps are served only where no chunk is missing. */
static hid_t some_fields(bool may_have_gaps)
{
    const hid_t reals[] = {H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_NATIVE_FLOAT};
    hid_t type = must(H5Tcreate(H5T_COMPOUND, 2 * MOST_ELEMENT_BYTES));
    size_t end = may_have_gaps ? 2 : 0;

    if (has_doubts && one_in(3)) {
        must(H5Tinsert(type, "b", 1, H5T_STD_U16BE));
        must(H5Tinsert(type, one_in(2) ? "a" : "absent", 8, H5T_IEEE_F64LE));
        return type;
    }

    for (unsigned field = below(2), count = 1 + below(2); count-- > 0; field = !field) {
        hid_t member = field ? some_number(true) : reals[below(3)];
        must(H5Tinsert(type, field ? "b" : "a", end, member));
        end += H5Tget_size(member) + (may_have_gaps ? below(3) : 0);
    }
    must(H5Tset_size(type, end));
    return type;
}

/* A conversion also changes what a hole has left untouched, which is then undefined. */
static void choose_type(hid_t id, const struct made *made, struct request *request)
{
    request->type = must(H5Tcopy(id));
    request->is_defined = true;
    H5T_class_t kind = H5Tget_class(request->type);
    if ((made->may_skip_holes && !has_doubts) || one_in(2))
        return;

    hid_t other = H5I_INVALID_HID;
    if (kind == H5T_INTEGER || kind == H5T_FLOAT)
        other = must(H5Tcopy(some_number(false)));
    if (kind == H5T_COMPOUND)
        other =
            some_fields((made->is_full || has_doubts) && !request->is_of_twin && made->has_storage);
    if (other < 0)
        return;

    must(H5Tclose(request->type));
    request->type = other;
    request->is_defined = !made->may_skip_holes;
}

static void close_request(const struct request *request)
{
    must(H5Tclose(request->type));
    if (request->file_space != H5S_ALL)
        must(H5Sclose(request->file_space));
    if (request->memory_space != H5S_ALL)
        must(H5Sclose(request->memory_space));
}

#endif
