/* A larger cache of metadata, where HDF5 reads the same again while the file is open. */
#include "advice/cures/cures.h"

#define LARGEST_CACHE_BYTES (128 * MIB) /* that HDF5 allows */

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct costs *costs = &usual_costs;
    const struct file_usage *usage = &subject->file.usage;
    struct bucket all = subject_sum(subject, ON_ALL);
    uint64_t first_bytes =
        all.io.metadata_read_bytes - min_u64(all.io.metadata_read_bytes, usage->evicted_bytes);
    if (usage->changed_by_others || usage->is_parallel || usage->evicted_bytes < first_bytes ||
        first_bytes > LARGEST_CACHE_BYTES * max_u64(1, usage->opens))
        return;

    /* HDF5 also decodes each piece, into new memory. */
    EACH_BUCKET (bucket, subject, ON_ALL) {
        const struct file_io *io = &bucket->io;
        if (bucket->reread_bytes == 0)
            continue;

        double share = (double)min_u64(bucket->reread_bytes, usage->evicted_bytes) /
                       (double)io->metadata_read_bytes;
        double requests = share * (double)io->metadata_calls,
               bytes = share * (double)io->metadata_read_bytes;
        double other_s =
            counted_traffic(
                subject->run, (double)(file_io_calls(io) + io->metadata_calls) - requests,
                (double)(io->read_bytes + io->written_bytes + io->metadata_read_bytes) - bytes)
                .seconds;
        double own_s = (double)bucket->count * costs->dataset +
                       (double)bucket->requested_bytes * costs->copied_byte;
        double loading_s =
            requests * costs->chunk + bytes * (costs->copied_byte + costs->held_byte);

        claim_share(proposal, bucket, IN(IO),
                    other_s / (other_s + counted_traffic(subject->run, requests, bytes).seconds));
        claim_share(proposal, bucket, IN(LIBRARY), own_s / (own_s + loading_s));
    }
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    struct wordings wordings = {
        .fix = FIX_metadata_cache,
        .place = AT_FILE_OPENER,
        .in[INTERFACE_C] = text_format(
            "H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION}; "
            "H5Pget_mdc_config(fapl, &config); config.set_initial_size = 1; config.initial_size = "
            "config.min_size = config.max_size = %zu; H5Pset_mdc_config(fapl, &config); /* C: "
            "before the file is opened with fapl */",
            LARGEST_CACHE_BYTES),
        .in[INTERFACE_H5PY] = text_format(
            "config = f.id.get_mdc_config(); config.set_initial_size = True; config.initial_size = "
            "config.min_size = config.max_size = %zu; f.id.set_mdc_config(config)  # h5py: just "
            "after the file is opened",
            LARGEST_CACHE_BYTES),
        .otherwise = "Give the file a metadata cache of 128 MiB, or use its objects one after "
                     "another and not in turns.",
    };

    finding->message = text_format(
        "HDF5's cache does not hold the metadata that the program comes back to, so %s of it is "
        "read again while the file is open. %s. A full cache of %s can take several times that in "
        "memory.",
        label_bytes((double)subject->file.usage.evicted_bytes).text, cost_phrase(choice),
        label_bytes(LARGEST_CACHE_BYTES).text);
    finding->action = text_format("Giving %s a larger metadata cache", subject_name(subject));
    finding->fix = fix_worded(&wordings, &subject->dataset, &subject->program);
}

const struct cure cure_enlarge_metadata_cache = {
    .code = "metadata-cache",
    .subjects = SUBJECT_FILES,
    .is_last_resort = true,
    .propose = propose,
    .word = word,
};
