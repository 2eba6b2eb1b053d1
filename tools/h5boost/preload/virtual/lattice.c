#include "h5boost/preload/virtual/internal.h"

bool steps_of(const struct axis *axis, struct steps *steps)
{
    *steps = (struct steps){axis->start, axis->count > 1 ? axis->stride : 1, axis_length(axis)};
    return axis->count == 1 || axis->block == 1;
}

bool lattice_of(const struct selection *selection, struct arena *arena, struct lattice *lattice)
{
    if (selection->kind != SELECT_REGULAR || selection->rank == 0)
        return false;

    *lattice =
        (struct lattice){selection->rank, arena_new(arena, selection->rank, sizeof *lattice->axes)};
    for (unsigned i = 0; i < lattice->rank; i++)
        if (!lattice->axes || !steps_of(&selection->axis[i], &lattice->axes[i]))
            return false;
    return true;
}

/* It tries the places of the one with the longer step, whose remainders by the other's repeat. */
bool steps_intersect(struct steps a, struct steps b, struct steps *in_a, struct steps *in_b)
{
    struct steps wide = a.step >= b.step ? a : b, narrow = a.step >= b.step ? b : a;
    uint64_t divisor = greatest_common_divisor(wide.step, narrow.step);
    struct steps in_wide = {.step = narrow.step / divisor},
                 in_narrow = {.step = wide.step / divisor};

    in_wide.first = ceil_div(narrow.first - min_u64(narrow.first, wide.first), wide.step);
    for (uint64_t end = min_u64(wide.count, in_wide.first + in_wide.step); in_wide.first < end;
         in_wide.first++) {
        uint64_t beyond = wide.first + in_wide.first * wide.step - narrow.first;
        in_narrow.first = beyond / narrow.step;
        if (in_narrow.first >= narrow.count)
            return false;
        if (beyond % narrow.step != 0)
            continue;

        in_wide.count = in_narrow.count =
            min_u64(ceil_div(wide.count - in_wide.first, in_wide.step),
                    ceil_div(narrow.count - in_narrow.first, in_narrow.step));
        *in_a = a.step >= b.step ? in_wide : in_narrow;
        *in_b = a.step >= b.step ? in_narrow : in_wide;
        return true;
    }
    return false;
}

/* From that axis on, the first that is longer than 1; or the rank. */
static unsigned long_axis(struct lattice lattice, unsigned axis)
{
    while (axis < lattice.rank && lattice.axes[axis].count == 1)
        axis++;
    return axis;
}

bool lattices_match(struct lattice a, struct lattice b)
{
    unsigned i = long_axis(a, 0), j = long_axis(b, 0);

    for (; i < a.rank && j < b.rank; i = long_axis(a, i + 1), j = long_axis(b, j + 1))
        if (a.axes[i].count != b.axes[j].count)
            return false;
    return i == a.rank && j == b.rank;
}

int lattice_select(const struct hdf5_library *library, hid_t space, int operation,
                   struct lattice target, struct lattice matching, const struct steps *places)
{
    hsize_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK];
    unsigned own = long_axis(matching, 0);

    for (unsigned i = 0; i < target.rank; i++) {
        struct steps place = {.first = 0, .step = 1, .count = 1};
        if (target.axes[i].count > 1) {
            place = places[own];
            own = long_axis(matching, own + 1);
        }

        start[i] = target.axes[i].first + place.first * target.axes[i].step;
        stride[i] = place.count > 1 ? place.step * target.axes[i].step : 1;
        count[i] = place.count;
    }
    return library->H5Sselect_hyperslab(space, operation, start, stride, count, NULL) < 0 ? -1 : 0;
}
