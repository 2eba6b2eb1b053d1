/* Plain boxes in place of a selection that HDF5 maps piece by piece. A line of Python is written
 * for the form that was seen, and its comment names the expression that it is equal to. */
#include "advice/cures/cures.h"

#include "base/bits.h"

#include <math.h>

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

/* One call for each index of a list, or of a mask for one axis. NULL if there is no such line. */
static const char *move_each_listed(const struct selection_form *form, unsigned rank)
{
    struct indexes list = indexes_of(form, rank, (struct picking){form->listed, "rows", "i", NULL});
    struct indexes mask = indexes_of(form, rank, (struct picking){form->listed, "mask", "i", NULL});
    if (form->writes || form->stepped)
        return NULL;

    const char *start = text_format("data = numpy.stack([d[%s] for i in", list.box.text);
    return text_format(
        "%s, for a list of rows\n%s",
        in_place_of(text_format("%s rows], %u)", start, list.picked_at), list.asked.text, false),
        in_place_of(text_format("%s numpy.flatnonzero(mask)], %u)", start, mask.picked_at),
                    mask.asked.text, false));
}

/* The two plain ways to move a selection are the box around it, and a call for each index of its
 * first listed or stepped axis. Where the second is no cure, its price is infinite. */
static double price_of_box(const struct subject *subject)
{
    const struct costs *costs = &usual_costs;
    const struct slow_usage *slow = &subject->data.slow;
    const struct layout *layout = &subject->dataset.layout;
    const struct file_io *io = &subject->data.usage.io;
    double box_bytes = (double)slow->costly_box_bytes;
    double gap_bytes = box_bytes - (double)(slow->costly_elements * layout->element_bytes);

    /* The boxes may take in data that is not fetched now. */
    double fetched_bytes = layout->filtered
                               ? (double)file_io_calls(io) * (double)layout_chunk_bytes(layout)
                               : (double)(io->read_bytes + io->written_bytes);
    double held_bytes = (double)subject->data.bytes;
    double wanted_bytes = fetched_bytes <= held_bytes ? fmin(box_bytes, held_bytes) : box_bytes;
    double new_bytes = fmin(gap_bytes, box_bytes * fmax(0, 1 - fetched_bytes / wanted_bytes));

    return box_bytes * costs->copied_byte + gap_bytes * costs->held_byte +
           new_bytes * (costs->moved_byte + (layout->filtered ? costs->unfiltered_byte : 0));
}

static double price_of_pieces(const struct subject *subject)
{
    const struct slow_usage *slow = &subject->data.slow;
    const struct selection_form *form = &slow->costly_form;
    const struct layout *layout = &subject->dataset.layout;
    uint32_t axes = form->listed ? form->listed : form->stepped;
    if (form->kind != FORM_BY_AXES || !axes || layout->shape.rank < 2)
        return INFINITY;

    /* Pieces that share a chunk would each fetch it. */
    double bytes = (double)(slow->costly_elements * layout->element_bytes);
    double step = form->listed ? (double)slow->costly_box_bytes / bytes : (double)form->first_step;
    if (layout->chunk.rank && step <= (double)layout->chunk.dim[first_axis(axes)])
        return INFINITY;

    return (double)slow->costly_pieces *
               (usual_costs.access + wrapper_call_s(&subject->program.site)) +
           bytes * (2 * usual_costs.copied_byte + usual_costs.held_byte);
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct slow_usage *slow = &subject->data.slow;
    if (slow->costly_calls == 0)
        return;

    double bytes = (double)(slow->costly_elements * subject->dataset.layout.element_bytes);
    double plain_s = fmin(price_of_box(subject), price_of_pieces(subject));
    double mapped_share = (double)slow->mapped_elements / (double)slow->costly_elements;

    /* HDF5 works out each coordinate of each element, and the table is for two. */
    double element_s =
        usual_costs.mapped_element * fmax(1, subject->dataset.layout.shape.rank / 2.0);
    proposal->now = (struct counted_work){.bytes = mapped_share * bytes,
                                          .seconds = (double)slow->mapped_elements * element_s};
    proposal->cured.seconds = plain_s;

    /* Mapping is slower than the table says in some versions, and for points. Where it is not
     * certain, only its time can show it. */
    EACH_BUCKET (bucket, subject, ON_TRANSFERS) {
        double own_s = (double)bucket->count * usual_costs.access +
                       (double)file_io_calls(&bucket->io) * usual_costs.chunk;
        double share = (double)bucket->requested_bytes / bytes;
        double now_s = bucket->seconds[COST_LIBRARY] * bucket->processes;
        if (!(bucket->paths & PATH_BY_ELEMENT))
            continue;

        double mapping_s = fmax(share * proposal->now.seconds + own_s, now_s);
        claim_share(proposal, bucket, IN(LIBRARY), (share * plain_s + own_s) / mapping_s);
    }
}

/* NULL if there is none. */
static const char *fix_in_h5py(const struct subject *subject, bool by_pieces, bool may_move_box)
{
    const struct selection_form *form = &subject->data.slow.costly_form;
    const struct layout *layout = &subject->dataset.layout;
    unsigned rank = layout->shape.rank;

    if (by_pieces)
        return form->listed ? move_each_listed(form, rank) : move_planes(form, rank);
    if (!may_move_box)
        return NULL;
    if (form->kind == FORM_MASK)
        return move_masked(layout, form->writes);
    if (form->kind != FORM_BY_AXES || !(form->listed | form->stepped))
        return NULL;
    return form->listed ? move_listed(form, layout)
                        : move_box("", indexes_of(form, rank, (struct picking){0}), form->writes);
}

static const char *fix_in_words(bool writes, bool by_box)
{
    if (!by_box)
        return text_format(
            "%s each solid box of the selection in one call, with a buffer of its shape.%s",
            writes ? "Write" : "Read",
            writes ? " If they are very many, gather all of the dataset's changes in one process "
                     "first, and write it whole."
                   : "");
    if (!writes)
        return "Read the box around the selection in one call, and select from it in memory.";
    return "Read the box around the selection as it is stored, with no masking or scaling; change "
           "it in memory, and write it back in the same way.";
}

static const char *fix_selection(const struct subject *subject)
{
    const struct selection_form *form = &subject->data.slow.costly_form;
    bool may_move_box = !form->writes || can_write_back(subject);

    /* The box is the smaller change, so the pieces have to be clearly quicker. */
    bool by_pieces =
        LEAST_GAIN * price_of_pieces(subject) < (may_move_box ? price_of_box(subject) : INFINITY);
    struct wordings wordings = {
        .in[INTERFACE_H5PY] = fix_in_h5py(subject, by_pieces, may_move_box),
        .otherwise = fix_in_words(form->writes, may_move_box && !by_pieces),
    };

    /* It is a few solid boxes. */
    unsigned last_axis = (unsigned)max_u64(1, subject->dataset.layout.shape.rank) - 1;
    if (form->kind == FORM_BY_AXES && !form->listed && form->stepped >> last_axis == 0) {
        wordings.in[INTERFACE_C] = "memory = H5Screate_simple(rank, count, NULL);"
                                   " /* C: one call for each box, with a buffer of its shape */";
        wordings.in[INTERFACE_FORTRAN] =
            "call h5screate_simple_f(rank, count, memory, error)"
            " ! Fortran: one call for each box, with a buffer of its shape";
        if (!form->stepped)
            wordings.otherwise = "Move it through a buffer of the selection's own shape.";
    }
    return fix_worded(&wordings, &subject->dataset, &subject->program);
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct slow_usage *slow = &choice->subject.data.slow;
    double seconds = choice->claimed_s[COST_LIBRARY];

    finding->message = text_format(
        "In %s of its calls the selection is strided, scattered or shaped unlike its buffer, and "
        "HDF5 builds and maps it piece by piece: %s, or %s for each element. Plain boxes are "
        "copied whole; take one in pieces if it does not fit in memory.",
        label_count((double)slow->costly_calls).text, label_seconds(seconds).text,
        label_seconds(seconds / (double)slow->costly_elements).text);
    finding->action = text_format("Selecting plain boxes of %s", subject_name(&choice->subject));
    finding->fix = fix_selection(&choice->subject);
}

const struct cure cure_select_plain_boxes = {
    .code = "costly-selection",
    .subjects = SUBJECT_DATASETS,
    .propose = propose,
    .word = word,
};
