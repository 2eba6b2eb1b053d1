#include "advice/selection_fixes.h"

#include "base/bits.h"

/* In contiguous data, the largest step for which moving the whole box is advised. */
#define MOST_BOXED_STEP 16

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

static struct indexes indexes_of(const struct selection_form *form, unsigned rank,
                                 struct picking picking)
{
    struct indexes indexes = {0};

    for (unsigned axis = 0; axis < rank; axis++) {
        uint32_t bit = 1U << axis;
        bool is_only_step = form->stepped == bit;
        const char *number = is_only_step ? "" : text_format("%u", axis);
        const char *range = text_format("start%s:stop%s", number, number);

        if (bit == picking.axis) {
            indexes.picked_at = indexes.within.axes;
            add_axis(&indexes.asked,
                     picking.asked ? picking.asked : text_format("%s:step%s", range, number));
            add_axis(&indexes.box, picking.box);
            if (picking.within)
                add_axis(&indexes.within, picking.within);
        } else if (form->single & bit) {
            add_axis(&indexes.asked, text_format("i%s", number));
            add_axis(&indexes.box, text_format("i%s", number));
        } else if (form->stepped & bit) {
            add_axis(&indexes.asked, text_format("%s:step%s", range, number));
            add_axis(&indexes.box, range);
            add_axis(&indexes.within, text_format("::step%s", number));
        } else {
            add_axis(&indexes.asked, form->ranged & bit ? range : NULL);
            add_axis(&indexes.box, form->ranged & bit ? range : NULL);
            add_axis(&indexes.within, NULL);
        }
    }
    return indexes;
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

/* For a mask of the dataset's shape, or of its first axis. */
static const char *move_masked(const struct layout *layout, bool writes)
{
    if (writes || layout_bytes(layout) <= MOST_MASKED_BYTES)
        return move_box("", (struct indexes){.asked.text = "mask", .within.text = "mask"}, writes);

    uint64_t unit_rows = layout->chunk.rank ? layout->chunk.dim[0] : 1;
    uint64_t unit_bytes = capped_product(unit_rows, layout_bytes(layout) / layout->shape.dim[0]);
    uint64_t rows = unit_rows * max_u64(1, MASKED_BLOCK_BYTES / max_u64(1, unit_bytes));
    return in_place_of(text_format("data = numpy.concatenate([d[i:i + %zu][mask[i:i + %zu]] for i "
                                   "in range(0, len(d), %zu)])",
                                   rows, rows, rows),
                       "mask", false);
}

/* h5py makes the same selection of a list and of a mask for one axis. */
static const char *move_listed(const struct selection_form *form, const struct layout *layout)
{
    unsigned rank = layout->shape.rank;
    struct picking list = {form->listed, "rows", "low:high", "at - low"};
    struct picking mask = {form->listed, "mask", NULL, "mask"};

    const char *bounds =
        text_format("at = numpy.asarray(rows) %% d.shape[%u]; low, high = at.min(), at.max() + 1; ",
                    first_axis(form->listed));
    const char *lines = text_format("%s, for a list of rows",
                                    move_box(bounds, indexes_of(form, rank, list), form->writes));

    bool takes_whole_rows = form->listed == 1 && !(form->single | form->ranged | form->stepped);
    return text_join(lines, "\n",
                     takes_whole_rows ? move_masked(layout, form->writes)
                                      : move_box("", indexes_of(form, rank, mask), form->writes));
}

/* One call for each index of the first stepped axis. NULL if there is no such line. */
static const char *move_planes(const struct selection_form *form, unsigned rank)
{
    unsigned axis = first_axis(form->stepped);
    struct indexes indexes = indexes_of(form, rank, (struct picking){1U << axis, .box = "i"});
    const char *number = form->stepped == 1U << axis ? "" : text_format("%u", axis);
    const char *planes =
        text_format("range(d.shape[%u])[start%s:stop%s:step%s]", axis, number, number, number);

    if (!form->writes) {
        const char *within = indexes.within.text ? text_format("[%s]", indexes.within.text) : "";
        return in_place_of(text_format("data = numpy.stack([d[%s]%s for i in %s], %u)",
                                       indexes.box.text, within, planes, indexes.picked_at),
                           indexes.asked.text, false);
    }
    if (form->stepped != 1 || form->single || form->ranged)
        return NULL;

    /* The data may be one plane, or one value, for them all. */
    return in_place_of(text_format("for i, part in zip(%s, numpy.broadcast_to(data, (len(%s), "
                                   "*d.shape[1:]))): d[i] = part",
                                   planes, planes),
                       indexes.asked.text, true);
}

/* NULL if there is none. */
static const char *fix_in_h5py(const struct evidence *evidence, bool may_move_box)
{
    const struct selection_form *form = &evidence->slow_usage->costly_form;
    const struct layout *layout = &evidence->dataset->layout;
    unsigned rank = layout->shape.rank;

    if (form->kind == FORM_MASK && may_move_box)
        return move_masked(layout, form->writes);
    if (form->kind != FORM_BY_AXES)
        return NULL;
    if (form->listed)
        return may_move_box ? move_listed(form, layout) : NULL;
    if (!form->stepped)
        return NULL;

    /* With a step beyond the chunks, the box would take in chunks that the program leaves out. With
     * a smaller one, a call for each plane would fetch its chunk again. */
    uint64_t most_step =
        layout->chunk.rank ? layout->chunk.dim[first_axis(form->stepped)] : MOST_BOXED_STEP;
    if (rank > 1 && form->first_step > most_step)
        return move_planes(form, rank);
    return may_move_box ? move_box("", indexes_of(form, rank, (struct picking){0}), form->writes)
                        : NULL;
}

static const char *fix_in_words(const struct selection_form *form, bool may_move_box)
{
    if (!form->writes)
        return "Read the box around the selection in one call, and select from it in memory.";
    if (!may_move_box)
        return "Write each solid box of the selection in one call, from a buffer of its shape.";
    return "Read the box around the selection as it is stored, with no masking or scaling; change "
           "it in memory, and write it back in the same way.";
}

const char *fix_selection(const struct evidence *evidence)
{
    const struct selection_form *form = &evidence->slow_usage->costly_form;
    bool may_move_box = !form->writes || can_write_back(evidence, evidence->usage);
    struct wordings wordings = {
        .in[INTERFACE_H5PY] = fix_in_h5py(evidence, may_move_box),
        .otherwise = fix_in_words(form, may_move_box),
    };

    /* It is a few solid boxes. */
    unsigned last_axis = evidence->dataset->layout.shape.rank - 1;
    if (form->kind == FORM_BY_AXES && !form->listed && form->stepped >> last_axis == 0) {
        wordings.in[INTERFACE_C] = "memory = H5Screate_simple(rank, count, NULL);"
                                   " /* C: one call for each box, with a buffer of its shape */";
        wordings.in[INTERFACE_FORTRAN] =
            "call h5screate_simple_f(rank, count, memory, error)"
            " ! Fortran: one call for each box, with a buffer of its shape";
        if (!form->stepped)
            wordings.otherwise = "Move it through a buffer of the selection's own shape.";
    }
    return fix_worded(&wordings, evidence->dataset, &evidence->program);
}
