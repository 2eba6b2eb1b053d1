/* What one H5Dread or H5Dwrite adds to its dataset's tally. */
#include "call.h"
#include "selection.h"

#include <stdlib.h>
#include <string.h>

/* Reading a selection back costs as much as the rest of the profiling. So, unless a trace is
 * wanted, it is done for a dataset's first calls, for a sample of the others, and while the dataset
 * wastes I/O. */
#define FIRST_CALLS 2048
#define SAMPLED_ONE_IN 64
/* A selection is costly if HDF5 spends this long on each element, beyond its I/O and filters. */
#define COSTLY_NS_PER_ELEMENT 12
#define COSTLY_LEAST_NS 1000000

static void study_type(struct dataset *dataset, hid_t id, hid_t memory_type)
{
    const struct library *library = dataset->library;
    char stored_name[24], memory_name[24];
    hid_t stored = library->H5Dget_type(id);
    if (stored < 0)
        return;
    bool converts = !dataset->variable && library->H5Tequal(stored, memory_type) == 0;
    size_t bytes = converts ? library->H5Tget_size(memory_type) : 0;
    if (converts) {
        describe_type(library, stored, stored_name);
        describe_type(library, memory_type, memory_name);
    }
    (void)library->H5Tclose(stored);
    if (!recorder_lock())
        return;
    dataset->memory_type = memory_type;
    dataset->memory_element_bytes = bytes;
    /* HDF5 swaps bytes quickly, and casts between native numbers quickly, but not both at once. */
    bool stored_big = converts && *stored_name == '>', memory_big = converts && *memory_name == '>';
    dataset->converts_softly = (stored_big || memory_big) &&
                               strcmp(stored_name + stored_big, memory_name + memory_big) != 0;
    if (converts && dataset_tally(dataset))
        memcpy(dataset_tally(dataset)->memory_type, memory_name, sizeof memory_name);
    recorder_unlock();
}

/* Keeps the commonest shapes: a new one takes the place of the rarest. */
static void count_shape(struct dataset_tally *tally, const struct selection *selection,
                        uint64_t weight)
{
    struct shape_tally *rarest = tally->shapes;
    struct shape shape = selection_shape(selection);
    bool irregular = selection->kind != SELECT_REGULAR;
    for (unsigned i = 0; !irregular && i < selection->rank; i++)
        irregular = selection->axis[i].count > 1;
    for (struct shape_tally *each = tally->shapes; each < tally->shapes + SHAPES_KEPT; each++) {
        if (each->calls && each->irregular == irregular && shape_equal(&each->shape, &shape)) {
            each->calls += weight;
            return;
        }
        rarest = each->calls < rarest->calls ? each : rarest;
    }
    *rarest = (struct shape_tally){weight, irregular, shape};
}

static bool is_slow(const struct call *call, const struct dataset *dataset, uint64_t elements)
{
    const struct layout *layout = &dataset->layout;
    uint64_t calls = call->io.read_calls + call->io.write_calls;
    if (call->ns < COSTLY_LEAST_NS || dataset->memory_element_bytes || dataset->variable)
        return false;
    uint64_t explained_ns =
        call->io_ns + 5000 * calls + 2 * elements * layout->element_bytes +
        (layout->filtered
             ? (8 * call->io.read_calls + 80 * call->io.write_calls) * layout_chunk_bytes(layout)
             : 0);
    return call->ns > explained_ns + COSTLY_LEAST_NS + COSTLY_NS_PER_ELEMENT * elements;
}

/* Whether there is a plainer way to ask for the same: a few boxes, or a buffer of the selection's
 * shape. */
static bool is_roundabout(const struct dataset *dataset, const struct selection *selection,
                          hid_t memory, hid_t space)
{
    uint64_t start[MAX_RANK];
    struct shape bounds;
    selection_bounds(selection, start, &bounds);
    if (selection->kind != SELECT_REGULAR || shape_elements(&bounds) > selection->elements)
        return shape_elements(&bounds) <= 16 * selection->elements ||
               (selection->kind == SELECT_REGULAR &&
                selection->axis[selection->rank - 1].block >= 64);
    return dataset->layout.chunk.rank && memory > LAST_SPACE_SENTINEL &&
           space > LAST_SPACE_SENTINEL && dataset->library->H5Sselect_shape_same &&
           dataset->library->H5Sselect_shape_same(memory, space) == 0;
}

static void count_transfer(struct dataset_tally *tally, struct dataset *dataset,
                           const struct call *call, uint64_t elements, bool costly)
{
    uint64_t *counts = tally->counts, bytes = elements * dataset->layout.element_bytes;
    bool writing = call->role == ROLE_WRITE;
    /* The first write to a contiguous dataset is what allocates and fills it. */
    if (writing && !counts[COUNT_WRITES] && tally->created && tally->storage == LAYOUT_CONTIGUOUS &&
        bytes < layout_bytes(&dataset->layout) &&
        call->io.written_bytes >= layout_bytes(&dataset->layout))
        counts[COUNT_FILL_BYTES] += layout_bytes(&dataset->layout);
    counts[writing ? COUNT_WRITES : COUNT_READS]++;
    counts[writing ? COUNT_ASKED_WRITTEN : COUNT_ASKED_READ] += bytes;
    if (writing)
        dataset_mark_dirty(dataset);
    if (dataset->memory_element_bytes) {
        counts[COUNT_CONVERTED_BYTES] += bytes;
        counts[COUNT_CONVERTED_NS] += call->ns - min_u64(call->ns, call->io_ns);
        counts[COUNT_SOFT_CONVERTED_BYTES] += dataset->converts_softly ? bytes : 0;
    }
    if (costly) {
        counts[COUNT_COSTLY_CALLS]++;
        counts[COUNT_COSTLY_NS] += call->ns;
        counts[COUNT_COSTLY_ELEMENTS] += elements;
    }
    uint64_t moved = tally->io.read_calls + tally->io.write_calls,
             asked = counts[COUNT_ASKED_READ] + counts[COUNT_ASKED_WRITTEN];
    dataset->calls++;
    dataset->wasteful =
        dataset->layout.chunk.rank &&
        (dataset->uncached ? moved > 4 * dataset->calls
                           : moved * layout_chunk_bytes(&dataset->layout) > asked + asked / 2);
}

void transfer_account(struct call *call, const struct arguments *arguments, size_t which,
                      struct label *text)
{
    struct library *library = call->library;
    hid_t id = arguments->ids[which], space = arguments->spaces[which],
          memory = arguments->memories[which];
    struct dataset *dataset =
        call->dataset ? call->dataset : dataset_behind(library, id, true, false);
    if (!dataset)
        return;
    if (arguments->count == 1)
        call->dataset = dataset;
    int64_t selected = space > LAST_SPACE_SENTINEL ? library->H5Sget_select_npoints(space)
                                                   : (int64_t)dataset->elements;
    uint64_t elements = selected < 0 ? 0 : (uint64_t)selected, *list = NULL;
    if (dataset->memory_type != arguments->types[which])
        study_type(dataset, id, arguments->types[which]);

    bool early = dataset->calls < FIRST_CALLS || recorder_settings()->trace,
         sampled = !early && mix64(dataset->calls) % SAMPLED_ONE_IN == 0;
    bool recorded = early || (dataset->wasteful && call->io.read_calls + call->io.write_calls),
         slow = is_slow(call, dataset, elements);
    bool described = elements && (recorded || sampled || slow || text);
    struct access access;
    if (described) {
        access.operation = call->role == ROLE_WRITE ? OP_WRITE : OP_READ;
        access.memory_element_bytes = dataset->memory_element_bytes;
        access.scattered =
            dataset->uncached &&
            (memory ? selection_has_gaps(library, memory, elements) : elements < dataset->elements);
        list =
            selection_read(dataset, space, elements, call->role == ROLE_WRITE, &access.selection);
        if (text)
            *text = selection_label(&access.selection);
    }
    bool costly = described && slow && access.selection.rank &&
                  is_roundabout(dataset, &access.selection, memory, space);
    struct dataset_tally *tally = recorder_lock() ? dataset_tally(dataset) : NULL;
    if (tally) {
        count_transfer(tally, dataset, call, elements, costly);
        tally->counts[COUNT_SHARED_IO] += arguments->count > 1;
        if (described && (early || sampled))
            count_shape(tally, &access.selection, early ? 1 : SAMPLED_ONE_IN);
        if (described && recorded)
            recorder_append_access(dataset->number, &access);
        if (elements && (!recorded || access.selection.elements != elements))
            tally->flags |= DATASET_PARTIAL;
    }
    if (recorder_ledger())
        recorder_unlock();
    free(list);
}
