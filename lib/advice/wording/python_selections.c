/* Lines of Python that move a selection as plain boxes. Each is written for the form that was seen,
 * with the program's own indices, and its comment names the expression that it is equal to. */
#include "advice/wording/wording.h"
#include "base/bits.h"

#include <ctype.h>

/* A mask over more than this is applied to blocks of about the second size. */
#define MOST_MASKED_BYTES (256 * MIB)
#define MASKED_BLOCK_BYTES (32 * MIB)

/* An index in Python, built axis by axis. Whole axes at its end are left out. */
struct index {
    const char *text;
    unsigned axes, whole_axes_due;
};

static void add_axis(struct index *index, const char *part)
{
    index->axes++;
    if (!part) {
        index->whole_axes_due++;
        return;
    }

    const char *text = index->text ? index->text : "";
    for (; index->whole_axes_due > 0; index->whole_axes_due--)
        text = text_join(text, ", ", ":");
    index->text = text_join(text, ", ", part);
}

/* What stands for the one axis that is not sliced. */
struct picking {
    uint32_t axis; /* as a bit; 0 if there is none */
    const char *asked;
    const char *box;    /* NULL for all of the axis */
    const char *within; /* NULL if the box has no such axis */
};

/* d[asked] is d[box][within]. */
struct indexes {
    struct index asked, box, within;
    unsigned picked_at; /* the picked axis' place in the result */
};

/* A selection, and what the program calls its parts. */
struct seen {
    const struct selection_form *form;
    unsigned rank;
    const char *own[MAX_RANK]; /* the index of each axis; or NULL */
    const char *rows, *mask;   /* that of the listed one, and a mask for all */
};

/* START:STOP, and STEP. */
struct slice {
    const char *range, *step;
};

static struct slice slice_of(const struct seen *seen, unsigned axis)
{
    const char *own = seen->own[axis];
    const char *number = seen->form->stepped == 1U << axis ? "" : text_format("%u", axis);
    if (!own)
        return (struct slice){text_format("start%s:stop%s", number, number),
                              text_format("step%s", number)};
    if (!(seen->form->stepped >> axis & 1))
        return (struct slice){own, NULL};

    const char *colon = strrchr(own, ':');
    return (struct slice){text_format("%.*s", (int)(colon - own), own), colon + 1};
}

static struct indexes indexes_of(const struct seen *seen, struct picking picking)
{
    const struct selection_form *form = seen->form;
    struct indexes indexes = {0};

    for (unsigned axis = 0; axis < seen->rank; axis++) {
        uint32_t bit = 1U << axis;
        const char *own = seen->own[axis];
        struct slice slice = slice_of(seen, axis);
        const char *stepped = slice.step ? text_format("%s:%s", slice.range, slice.step) : NULL;

        if (bit == picking.axis) {
            indexes.picked_at = indexes.within.axes;
            add_axis(&indexes.asked, picking.asked ? picking.asked : stepped);
            add_axis(&indexes.box, picking.box);
            if (picking.within)
                add_axis(&indexes.within, picking.within);
        } else if ((form->single & bit) && !(own && strchr(own, ':'))) {
            add_axis(&indexes.asked, own ? own : text_format("i%u", axis));
            add_axis(&indexes.box, own ? own : text_format("i%u", axis));
        } else if (form->stepped & bit) {
            add_axis(&indexes.asked, stepped);
            add_axis(&indexes.box, slice.range);
            add_axis(&indexes.within, text_format("::%s", slice.step));
        } else {
            add_axis(&indexes.asked, own || form->ranged & bit ? slice.range : NULL);
            add_axis(&indexes.box, own || form->ranged & bit ? slice.range : NULL);
            add_axis(&indexes.within, NULL);
        }
    }
    return indexes;
}

/* A name for the counter of a loop, which the program's indices do not use. */
static const char *counter_of(const struct seen *seen)
{
    for (unsigned axis = 0; axis < seen->rank; axis++)
        if (seen->own[axis] && find_name_in(seen->own[axis], "i", LANGUAGE_PYTHON))
            return "each";
    return "i";
}

static const char *in_place_of(const char *code, const char *asked, bool writes)
{
    return text_format(writes ? "%s  # h5py: in place of d[%s] = data"
                              : "%s  # h5py: in place of data = d[%s]",
                       code, asked);
}

static const char *move_box(const char *start, struct indexes indexes, bool writes)
{
    const char *box = indexes.box.text ? indexes.box.text : "...";
    const char *within = indexes.within.text;
    const char *code =
        writes ? text_format("box = d[%s]; box[%s] = data; d[%s] = box", box, within, box)
               : text_format("data = d[%s][%s]", box, within);

    return in_place_of(text_format("%s%s", start, code), indexes.asked.text, writes);
}

static unsigned first_axis(uint32_t axes)
{
    return (unsigned)lowest_set_bit(axes);
}

static uint64_t rows_of_block(const struct layout *layout)
{
    uint64_t unit_rows = layout->chunk.rank ? layout->chunk.dim[0] : 1;
    uint64_t unit_bytes = capped_product(unit_rows, layout_bytes(layout) / layout->shape.dim[0]);

    return unit_rows * max_u64(1, MASKED_BLOCK_BYTES / max_u64(1, unit_bytes));
}

/* For a mask of the dataset's shape. */
static const char *move_masked(const struct seen *seen, const struct layout *layout)
{
    const char *mask = seen->mask, *i = counter_of(seen);
    bool writes = seen->form->writes;
    if (writes || layout_bytes(layout) <= MOST_MASKED_BYTES)
        return move_box("", (struct indexes){.asked.text = mask, .within.text = mask}, writes);

    uint64_t rows = rows_of_block(layout);
    const char *block = text_format("%s:%s + %zu", i, i, rows);
    return in_place_of(
        text_format("data = numpy.concatenate([d[%s][%s[%s]] for %s in range(0, len(d), %zu)])",
                    block, mask, block, i, rows),
        mask, false);
}

/* h5py makes the same selection of a list and of a mask for one axis, so the line serves both. */
static const char *listed_indices(const struct seen *seen)
{
    return text_format("at = numpy.asarray(%s); at = at.nonzero()[0] if at.dtype == bool else "
                       "at.astype(int) %% d.shape[%u]; ",
                       seen->rows, first_axis(seen->form->listed));
}

static const char *move_listed(const struct seen *seen, const struct layout *layout)
{
    const struct selection_form *form = seen->form;
    struct picking list = {form->listed, seen->rows, "low:high", "at - low"};
    struct indexes indexes = indexes_of(seen, list);
    if (form->writes || form->listed != 1 || layout_bytes(layout) <= MOST_MASKED_BYTES)
        return move_box(
            text_format("%slow, high = (at.min(), at.max() + 1) if len(at) else (0, 0); ",
                        listed_indices(seen)),
            indexes, form->writes);

    indexes =
        indexes_of(seen, (struct picking){1, seen->rows, "part[0]:part[-1] + 1", "part - part[0]"});
    return in_place_of(
        text_format("%sdata = numpy.concatenate([d[%s][%s] for part in numpy.split(at, "
                    "numpy.diff(at // %zu).nonzero()[0] + 1)]) if len(at) else d[%s]",
                    listed_indices(seen), indexes.box.text, indexes.within.text,
                    rows_of_block(layout), indexes.asked.text),
        indexes.asked.text, false);
}

/* One call for each index of the first stepped axis. NULL if there is no such line. */
static const char *move_planes(const struct seen *seen)
{
    const struct selection_form *form = seen->form;
    unsigned axis = first_axis(form->stepped);
    const char *i = counter_of(seen);
    struct indexes indexes = indexes_of(seen, (struct picking){1U << axis, .box = i});
    struct slice slice = slice_of(seen, axis);
    const char *planes = text_format("range(d.shape[%u])[%s:%s]", axis, slice.range, slice.step);

    if (!form->writes) {
        const char *within = indexes.within.text ? text_format("[%s]", indexes.within.text) : "";
        return in_place_of(text_format("data = numpy.stack([d[%s]%s for %s in %s], %u)",
                                       indexes.box.text, within, i, planes, indexes.picked_at),
                           indexes.asked.text, false);
    }
    if (form->stepped != 1 || form->single || form->ranged)
        return NULL;

    /* The data may be one plane, or one value, for them all. */
    return in_place_of(text_format("for plane, part in zip(%s, numpy.broadcast_to(data, (len(%s), "
                                   "*d.shape[1:]))): d[plane] = part",
                                   planes, planes),
                       indexes.asked.text, true);
}

/* One call for each index of a list, or of a mask for one axis. NULL if there is no such line. */
static const char *move_each_listed(const struct seen *seen)
{
    const struct selection_form *form = seen->form;
    const char *i = counter_of(seen);
    struct indexes list = indexes_of(seen, (struct picking){form->listed, seen->rows, i, NULL});
    if (form->writes || form->stepped)
        return NULL;

    return in_place_of(
        text_format("%sdata = numpy.stack([d[%s] for %s in at], %u) if len(at) else d[%s]",
                    listed_indices(seen), list.box.text, i, list.picked_at, list.asked.text),
        list.asked.text, false);
}

/* False unless the subscript has an index for each of the first axes, and each step is spelt out.
 */
static bool take_own_indices(struct seen *seen, const struct application *subscript)
{
    const struct selection_form *form = seen->form;
    if (subscript->count > seen->rank ||
        (form->listed | form->stepped) >> (subscript->count - 1) > 1)
        return false;

    for (unsigned axis = 0; axis < subscript->count; axis++) {
        const char *part = subscript->arguments[axis], *colon = strchr(part, ':');
        bool has_step = colon && strchr(colon + 1, ':');
        bool is_picked = form->kind == FORM_MASK || form->listed >> axis & 1;
        if (*part == '*' || strstr(part, "...") || strstr(part, "None") ||
            strstr(part, "newaxis") ||
            (is_picked && (*part == ':' || isdigit((unsigned char)*part))) ||
            (!is_picked &&
             (has_step != (form->stepped >> axis & 1) || (colon && strpbrk(part, "[{")))))
            return false;
        seen->own[axis] = part;
    }
    return true;
}

static const char *move_selection(const struct seen *seen, bool by_pieces,
                                  const struct layout *layout)
{
    const struct selection_form *form = seen->form;

    if (by_pieces)
        return form->listed ? move_each_listed(seen) : move_planes(seen);
    if (form->kind == FORM_MASK)
        return move_masked(seen, layout);
    if (form->kind != FORM_BY_AXES || !(form->listed | form->stepped))
        return NULL;
    return form->listed ? move_listed(seen, layout)
                        : move_box("", indexes_of(seen, (struct picking){0}), form->writes);
}

void word_selection_in_python(struct wordings *wordings, const struct selection_form *form,
                              bool by_pieces, const struct dataset *dataset,
                              const struct program *program)
{
    struct seen seen = {form, dataset->layout.shape.rank, {0}, "rows", "mask"}, own = seen;
    struct application subscript;
    if (subscript_at_site(dataset, program, form->writes, &subscript) &&
        take_own_indices(&own, &subscript)) {
        const char *picked = own.own[form->listed ? first_axis(form->listed) : 0];
        seen = own;
        seen.rows = seen.mask = is_plain_name(picked, true) ? picked : text_format("(%s)", picked);
        wordings->replaces = form->writes ? REPLACES_WRITE : REPLACES_READ;
    }
    wordings->in[INTERFACE_H5PY] = move_selection(&seen, by_pieces, &dataset->layout);
}
