/* What gzip would make of the datasets that the program wrote with no filter. */
#include "h5prof/evidence/internal.h"

#include "app/filter_values.h"
#include "dataset/inspect.h"
#include "rewrite/filter_trial.h"
#include "shrink/shrink.h"

#include <math.h>
#include <sys/stat.h>

/* Limits on the work. */
#define MOST_SPACE_TRIALS 16
#define LEAST_TRIED_SHARE 0.02 /* of its files */
#define WRITTEN_PER_SAMPLED_BYTE 32
#define LEAST_SAMPLE_BYTES (512 * KIB)
#define LEAST_MEMBER_BYTES (32 * KIB)
#define MOST_SAMPLE_BYTES (8 * MIB)
#define MOST_TRIED_MEMBERS 32
#define TIMED_BYTES (128 * KIB)

/* Sums over the members that were tried, each by its bytes. */
struct space_sums {
    double bytes;
    struct space_trial trial;
};

static int add_gzip(const struct sample *sample, const char *name, double index_bytes,
                    struct gzip_trial *sum)
{
    struct filters filters;
    struct filter_trial trial;
    struct trial_limit limit = {INFINITY, .chunks = ceil_div(TIMED_BYTES, sample->chunk_bytes)};
    if (parse_filters("filter", name, &filters) ||
        filter_trial_run(sample, &filters, AS_PROGRAMS_DO, limit, &trial))
        return -1;

    sum->size_ratio += trial.stored_bytes + index_bytes;
    sum->write_byte_s += trial.write_byte_s * sample_plain_bytes(sample);
    sum->read_byte_s += trial.read_byte_s * sample_plain_bytes(sample);
    return 0;
}

static int add_dataset(hid_t id, uint64_t sample_bytes, struct space_sums *sums)
{
    struct dataset dataset = {0};
    if (inspect_dataset(&linked_hdf5, id, INSPECT_ALL, arena_current(), &dataset))
        return -1;
    if (!sample_is_possible(&dataset) || dataset.layout.filtered)
        return 0;

    AUTO(store_close) struct store store;
    if (store_open(&store, &dataset, id) || store_find_chunks(&store))
        return -1;

    struct dataset after = dataset;
    after.layout.chunk = chunk_to_compress(&dataset, 1);
    store_read_in_parts(&store, &after.layout.chunk);

    AUTO(sample_free) struct sample sample;
    struct sample_limits limits = {sample_bytes, DECODED_PER_SAMPLED_BYTE * sample_bytes,
                                   .threads = 1};
    if (sample_take(&sample, &store, &after.layout.chunk, &limits) || sample.count == 0)
        return error_status() ? -1 : 0;

    double index_bytes = dataset.storage == STORAGE_CHUNKED
                             ? 0
                             : chunk_index_bytes(&after, false, layout_chunks(&after.layout));
    if (add_gzip(&sample, PLAIN_GZIP, index_bytes, &sums->trial.plain) ||
        add_gzip(&sample, SHUFFLED_GZIP, index_bytes, &sums->trial.shuffled))
        return -1;

    sums->bytes += sample_plain_bytes(&sample);
    sums->trial.sample_bytes += sample.count * sample.chunk_bytes;
    return 0;
}

static int add_member(const struct profiled_dataset *profiled, uint64_t sample_bytes,
                      struct space_sums *sums)
{
    ARENA_SCOPE;
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    struct space_sums with_it = *sums;
    H5_AUTO hid_t id = reopen_dataset(&details.dataset);
    if (id >= 0 && add_dataset(id, sample_bytes, &with_it) == 0)
        *sums = with_it;
    return forgive_missing_input();
}

static struct gzip_trial mean_of(const struct gzip_trial *sum, double bytes)
{
    return (struct gzip_trial){sum->size_ratio / bytes, sum->write_byte_s / bytes,
                               sum->read_byte_s / bytes};
}

/* On a few of its members, evenly spread. */
static int try_subject(const struct gathering *gathering, struct subject *subject)
{
    uint64_t members = subject_members(subject), tried = min_u64(members, MOST_TRIED_MEMBERS);
    uint64_t bytes =
        min_u64(plain_written_bytes(subject) / WRITTEN_PER_SAMPLED_BYTE, MOST_SAMPLE_BYTES);
    struct space_sums sums = {0};

    for (size_t i = 0, met = 0; i < gathering->profile->dataset_count && met < members; i++)
        if (&gathering->evidence.subjects[gathering->subject_of_dataset[i]] == subject &&
            shuffled(met++, members, 0) < tried &&
            add_member(&gathering->profile->datasets[i],
                       max_u64(LEAST_MEMBER_BYTES, max_u64(LEAST_SAMPLE_BYTES, bytes) / tried),
                       &sums))
            return -1;

    subject->dataset.path = arena_text(gathering->arena, present_path(subject->dataset.path));
    subject->data.space = (struct space_trial){.is_tried = true};
    if (sums.bytes > 0)
        subject->data.space = (struct space_trial){
            .is_tried = true,
            .sample_bytes = sums.trial.sample_bytes,
            .chunk = chunk_to_compress(&subject->dataset, 1),
            .plain = mean_of(&sums.trial.plain, sums.bytes),
            .shuffled = mean_of(&sums.trial.shuffled, sums.bytes),
        };
    return 0;
}

/* A file that is gone has none. */
static void find_final_sizes(struct gathering *gathering)
{
    const struct file_totals *files = &gathering->profile->files;

    for (size_t i = 0; i < files->count; i++) {
        struct stat status;
        if (files->items[i].usage.written &&
            stat(present_path(files->items[i].file.path), &status) == 0)
            gathering->evidence.subjects[gathering->subject_of_file[i]].file.final_bytes +=
                (uint64_t)status.st_size;
    }
}

static bool is_worth_trying(const struct evidence *evidence, const struct subject *subject)
{
    double file_bytes = (double)evidence->subjects[subject->files].file.final_bytes;

    return file_bytes >= LARGE_FILE_BYTES && !subject->data.space.is_tried &&
           (double)plain_written_bytes(subject) >= LEAST_TRIED_SHARE * file_bytes;
}

int space_trials_run(struct gathering *gathering)
{
    struct evidence *evidence = &gathering->evidence;
    find_final_sizes(gathering);

    for (unsigned trials = 0; trials < MOST_SPACE_TRIALS; trials++) {
        ARENA_SCOPE;
        struct subject *largest = NULL;
        for (struct subject *each = evidence->subjects;
             each < evidence->subjects + evidence->subject_count; each++)
            if (is_worth_trying(evidence, each) &&
                (!largest || plain_written_bytes(each) > plain_written_bytes(largest)))
                largest = each;
        if (!largest)
            break;
        if (try_subject(gathering, largest))
            return -1;
    }
    return 0;
}
