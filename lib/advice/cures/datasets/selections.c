/* Plain boxes in place of a selection that HDF5 maps piece by piece. */
#include "advice/cures/cures.h"

#include "base/bits.h"

#include <math.h>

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
    if (layout->chunk.rank && step <= (double)layout->chunk.dim[lowest_set_bit(axes)])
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
    bool is_strided = form->kind == FORM_BY_AXES && form->stepped && !form->listed;
    bool is_strided_read = is_strided && !form->writes;
    struct wordings wordings = {
        .fix = FIX_plain_boxes,
        .like_h5py = FOR(H5NETCDF) | (is_strided_read ? FOR(NETCDF_PYTHON) | FOR(PYTABLES) : 0),
        .otherwise = fix_in_words(form->writes, may_move_box && !by_pieces),
    };

    if (by_pieces || may_move_box)
        word_selection_in_python(&wordings, form, by_pieces, &subject->dataset, &subject->program);
    if (is_strided && (may_move_box || form->stepped == 1))
        word_strides_in_netcdf(&wordings, form, &subject->dataset, &subject->program);
    if (is_strided_read && layout_bytes(&subject->dataset.layout) <=
                               min_u64(MOST_HELD_BYTES, 2 * subject->data.slow.costly_box_bytes))
        wordings.in[INTERFACE_XARRAY] =
            "data.load()  # xarray: before the selection, which then works in memory";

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
