/* Not writing fill values that the program then writes over. */
#include "advice/cures/cures.h"

/* Chunks that take the place of contiguous data are the program's writes, within these sizes. */
#define LEAST_WRITTEN_CHUNK_BYTES (256 * KIB)
#define MOST_WRITTEN_CHUNK_BYTES (256 * MIB)

/* A chunk is then filled in the cache, and reaches the file once. Parallel HDF5 must allocate
 * early, and a chunk that goes round the cache is filled in the file all the same. */
static bool can_allocate_late(const struct subject *subject)
{
    const struct layout *layout = &subject->dataset.layout;

    if (layout->chunk.rank == 0 || subject->program.parallel)
        return false;
    return layout->filtered || cache_capacity(&subject->program.cache, layout) > 0;
}

/* An element that is read before it is written would be undefined. So would one that is never
 * written, as in a field that a write leaves out, or in rows that are added later. HDF5 fills
 * filtered and variable-length data anyway. */
bool can_skip_filling(const struct subject *subject)
{
    const struct dataset *dataset = &subject->dataset;

    if (dataset->layout.filtered || dataset->type.variable_length ||
        !shape_equal(&dataset->max_shape, &dataset->layout.shape))
        return false;
    if (dataset->type.type_class == TYPE_COMPOUND && subject->data.slow.converted_written_bytes > 0)
        return false;
    return subject->data.are_written_whole;
}

/* h5py resets the fill time whenever it sets the chunks. */
static const char *skip_filling_in_h5py(const struct dataset *dataset)
{
    const struct shape *chunk = &dataset->layout.chunk;
    const char *line = "dcpl.set_fill_time(h5py.h5d.FILL_TIME_NEVER)"
                       "  # h5py: give dcpl to create_dataset";

    if (chunk->rank == 0)
        return line;
    return text_format("dcpl.set_chunk((%s,)); %s, without chunks=", label_shape(chunk, ", ").text,
                       line);
}

static struct wordings skip_filling(const struct dataset *dataset)
{
    return (struct wordings){
        .fix = FIX_skip_filling,
        .in[INTERFACE_C] = "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER); /* C */",
        .in[INTERFACE_FORTRAN] =
            "call h5pset_fill_time_f(dcpl, H5D_FILL_TIME_NEVER_F, error) ! Fortran",
        .in[INTERFACE_H5PY] = skip_filling_in_h5py(dataset),
        .otherwise = "Create it with its fill value, but with the fill time \"never\".",
    };
}

/* Chunks that are written whole are never filled, and small ones are filled in the cache. Gives
 * those, or ones of rank 0. */
static struct shape chunk_for_writes(const struct subject *subject)
{
    struct layout layout = subject->dataset.layout;
    const struct shape *box = &subject->data.usual_box;
    if (box->rank == 0 || box->rank != layout.shape.rank || layout.chunk.rank ||
        subject->program.parallel)
        return (struct shape){0};

    layout.chunk = *box;
    for (unsigned i = layout.shape.rank; i-- > 0;)
        while (layout_chunk_bytes(&layout) < LEAST_WRITTEN_CHUNK_BYTES &&
               layout.chunk.dim[i] < layout.shape.dim[i])
            layout.chunk.dim[i] = min_u64(2 * layout.chunk.dim[i], layout.shape.dim[i]);
    return layout_chunk_bytes(&layout) <= MOST_WRITTEN_CHUNK_BYTES ? layout.chunk
                                                                   : (struct shape){0};
}

static const struct wordings allocate_late = {
    .fix = FIX_allocate_late,
    .in[INTERFACE_C] = "H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_INCR); /* C */",
    .in[INTERFACE_FORTRAN] =
        "call h5pset_alloc_time_f(dcpl, H5D_ALLOC_TIME_INCR_F, error) ! Fortran",
    .in[INTERFACE_H5PY] = "dcpl.set_alloc_time(h5py.h5d.ALLOC_TIME_INCR)  # h5py",
    .otherwise = "Create it with incremental allocation.",
};

/* Sets the fix, and gives a sentence about it; or NULL if there is no safe one. */
static const char *cure_filling(const struct subject *subject, struct finding *finding)
{
    const struct dataset *dataset = &subject->dataset;

    if (can_allocate_late(subject)) {
        finding->fix = fix_worded(&allocate_late, dataset, &subject->program);
        return "Let HDF5 allocate each chunk when it is first written.";
    }

    /* netCDF's no-fill mode also takes away the fill value, by which its readers mask. */
    if (is_netcdf_variable(dataset, &subject->program)) {
        struct plan plan = {.chunk = chunk_for_writes(subject)};
        struct program creator = subject->program;
        creator.creates = true;
        finding->fix = fix_for_plan(&plan, dataset, &creator);
        return plan.chunk.rank ? "In chunks that fit its writes it is written once, and keeps its "
                                 "fill value."
                               : NULL;
    }
    if (!can_skip_filling(subject))
        return NULL;

    struct wordings wordings = skip_filling(dataset);
    finding->fix = fix_worded(&wordings, dataset, &subject->program);
    return "It writes every element, so skip the filling. After a crash, an element that was not "
           "written then holds no fill value.";
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *usage = &subject->data.usage;
    if (usage->fill_bytes == 0 || !cure_filling(subject, &(struct finding){0}))
        return;

    double requests = (double)usage->io.write_calls;
    double bytes = (double)max_u64(usage->fill_bytes, usage->io.written_bytes);
    double kept = 1 - (double)min_u64(usage->fill_bytes, usage->requested_written_bytes) / bytes;

    proposal->now = counted_traffic(subject->run, requests, bytes);
    proposal->cured = counted_traffic(subject->run, kept * requests, kept * bytes);
    claim_shares(proposal, subject, ON(DATASET) | ON(WRITE) | ON(RESIZE) | ON(FLUSH), IN_TRAFFIC,
                 kept);
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct usage *usage = &choice->subject.data.usage;

    finding->message = text_format(
        "HDF5 wrote %s of fill values when it allocated the dataset, and the program then wrote %s "
        "over them. %s",
        label_bytes((double)usage->fill_bytes).text,
        label_bytes((double)usage->requested_written_bytes).text,
        cure_filling(choice->proposals[0]->subject, finding));
    finding->action =
        text_format("Writing %s once, without fill values,", subject_name(&choice->subject));
}

const struct cure cure_fill_less = {
    .code = "fill-overwritten",
    .subjects = SUBJECT_DATASETS,
    .propose = propose,
    .word = word,
};
