#include "access/usage.h"

#include "base/text.h"

/* So many opens are more than is needed, in all and for each process. */
#define LEAST_NEEDLESS_OPENS 4
#define LEAST_OPENS_PER_PROCESS 2

static bool are_many(const struct usage *usage, uint64_t opens)
{
    return opens >= LEAST_NEEDLESS_OPENS && opens >= LEAST_OPENS_PER_PROCESS * usage->processes;
}

bool usage_reopens(const struct usage *usage)
{
    return are_many(usage, usage->sessions);
}

bool usage_reopens_file(const struct usage *usage)
{
    return are_many(usage, usage->writing_opens) && 2 * usage->writing_opens >= usage->file_opens;
}

void usage_merge(struct usage *into, const struct usage *from)
{
    into->processes += from->processes;
    into->opens += from->opens;
    into->creations += from->creations;
    into->sessions += from->sessions;
    into->file_opens += from->file_opens;
    into->writing_opens += from->writing_opens;

    time_parts_add(&into->time, &from->time);

    into->reads += from->reads;
    into->writes += from->writes;
    into->requested_read_bytes += from->requested_read_bytes;
    into->requested_written_bytes += from->requested_written_bytes;
    into->first_read_ns = earlier_moment(into->first_read_ns, from->first_read_ns);
    into->flushes += from->flushes;
    into->resizes += from->resizes;
    into->fill_bytes += from->fill_bytes;

    into->boosted_reads += from->boosted_reads;
    into->boosted_refetches += from->boosted_refetches;
    into->is_beyond_boost |= from->is_beyond_boost;

    mpi_usage_add(&into->mpi, &from->mpi);
    into->shared_io_calls += from->shared_io_calls;
    file_io_add(&into->io, &from->io);

    into->filters_are_estimated |= from->filters_are_estimated;
    into->direct_chunks |= from->direct_chunks;
    into->changed_by_others |= from->changed_by_others;
}

static bool forms_are_alike(const struct selection_form *a, const struct selection_form *b)
{
    return a->kind == b->kind && a->writes == b->writes && a->single == b->single &&
           a->ranged == b->ranged && a->stepped == b->stepped && a->listed == b->listed;
}

void slow_usage_vote(struct slow_usage *slow, const struct selection_form *form, uint64_t ns)
{
    if (forms_are_alike(&slow->costly_form, form)) {
        slow->costly_form_lead_ns += ns;
    } else if (ns <= slow->costly_form_lead_ns) {
        slow->costly_form_lead_ns -= ns;
    } else {
        slow->costly_form_lead_ns = ns - slow->costly_form_lead_ns;
        slow->costly_form = *form;
    }
}

void slow_usage_merge(struct slow_usage *into, const struct slow_usage *from)
{
    into->converted_bytes += from->converted_bytes;
    into->converted_written_bytes += from->converted_written_bytes;
    into->soft_converted_bytes += from->soft_converted_bytes;

    into->costly_calls += from->costly_calls;
    into->costly_elements += from->costly_elements;
    into->mapped_elements += from->mapped_elements;
    into->costly_box_bytes += from->costly_box_bytes;
    into->costly_pieces += from->costly_pieces;
    slow_usage_vote(into, &from->costly_form, from->costly_form_lead_ns);

    if (from->memory_type.bytes) {
        into->memory_type = from->memory_type;
        into->native_type_is_no_cure = from->native_type_is_no_cure;
    }
}

void file_usage_merge(struct file_usage *into, const struct file_usage *from)
{
    into->opens += from->opens;
    into->requests += from->requests;
    into->io_ns += from->io_ns;
    into->processes += from->processes;
    into->file_bytes = max_u64(into->file_bytes, from->file_bytes);
    into->request_bytes += from->request_bytes;
    into->reread_bytes += from->reread_bytes;
    into->evicted_bytes += from->evicted_bytes;
    into->refills += from->refills;
    into->ranks_read_other_metadata |= from->ranks_read_other_metadata;
    into->ranks_transfer_otherwise |= from->ranks_transfer_otherwise;
    into->is_parallel |= from->is_parallel;
    into->written |= from->written;
    into->has_live_readers |= from->has_live_readers;
    into->changed_by_others |= from->changed_by_others;
}

const char *mpi_causes_text(uint32_t causes)
{
    /* By the bits of H5D_mpio_no_collective_cause_t. */
    static const char *const phrases[] = {
        "independent I/O was asked for",
        "the type is converted",
        "a data transform is set",
        "HDF5_MPI_OPT_TYPES turns collective I/O off",
        "a dataspace is neither simple nor scalar",
        "the dataset is neither contiguous nor chunked",
        "this MPI cannot write filtered data in parallel",
        "HDF5 failed while it checked",
        "selection I/O cannot be used",
    };
    const char *text = "";

    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (causes >> i & 1)
            text = text_join(text, ", and ", phrases[i]);
    return *text ? text : NULL;
}
