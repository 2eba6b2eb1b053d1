/* Large files that the program wrote with no filter. That is a saving of space which costs time, so
 * it claims no bucket, and is no cure for the chooser.
 *
 * Each line that creates such datasets gets its library's setting, if every chunk would then be
 * compressed just once. Otherwise the file gets h5rewrite --auto. */
#include "advice/diagnosis/internal.h"

#include <math.h>
#include <string.h>

#define MOST_REWRITTEN_SHARE 1.25            /* of its bytes, that a program may write */
#define LEAST_FILTERED_CHUNK_BYTES (4 * KIB) /* zlib takes as long to start as to do this much */

/* The subjects that one fix is for, under one of the two filters. */
struct shrinking {
    const struct subject *largest;
    const char *names, *literals;
    uint64_t members, sample_bytes;
    double before_bytes, after_bytes, encode_s, decode_s;
    double rereading_s; /* to decode what the program itself reads of it */
};

/* pandas takes it where the file is opened, and pynwb with each dataset's own values. */
static const char *place_of_setting(const struct subject *subject)
{
    const struct program *program = &subject->program;

    if (program->site.interface == INTERFACE_PYNWB)
        return NULL;
    return program->site.interface == INTERFACE_PANDAS ? program->file_opener.place
                                                       : program->dataset_opener.place;
}

/* Libraries that write a whole file at one call know what to leave out, or take the setting by
 * name. */
static bool spares_other_datasets(const struct subject *subject)
{
    enum interface interface = subject->program.site.interface;

    return interface >= INTERFACE_PANDAS || interface_is_tool(interface);
}

/* Whether the first one's setting would reach the second. */
static bool are_made_together(const struct subject *a, const struct subject *b)
{
    const char *place = place_of_setting(a), *other = place_of_setting(b);
    if (a == b || b->kind != SUBJECT_DATASETS || !place || !other)
        return a == b;

    return strcmp(place, other) == 0 &&
           (b->data.space.sample_bytes > 0 || !spares_other_datasets(a));
}

static bool is_of_whole_chunks(const struct shape *box, const struct shape *chunk,
                               const struct shape *shape)
{
    for (unsigned i = 0; i < box->rank; i++)
        if (box->dim[i] % chunk->dim[i] != 0 && box->dim[i] != shape->dim[i])
            return false;
    return box->rank == chunk->rank;
}

static bool is_moved_at_once(const struct subject *subject)
{
    return usage_transfers(&subject->data.usage) < LEAST_REPEATS * subject_members(subject);
}

static enum shapes shapes_of(const struct subject *subject)
{
    bool is_alone = !subject->program.shares_opener || spares_other_datasets(subject);
    bool is_one_shape = subject->data.are_of_one_size && is_alone, are_moved_at_once = true;

    for (size_t i = 0; i < subject->run->subject_count; i++) {
        const struct subject *other = &subject->run->subjects[i];
        if (!are_made_together(subject, other))
            continue;

        is_one_shape &= shape_equal(&other->dataset.layout.shape, &subject->dataset.layout.shape);
        are_moved_at_once &= is_moved_at_once(other);
    }

    if (is_one_shape)
        return ONE_SHAPE;
    return are_moved_at_once ? SHAPES_WRITTEN_AT_ONCE : SHAPES_WRITTEN_IN_PARTS;
}

/* A chunk that leaves the cache, or is flushed, before it is full is compressed again and again. */
static bool passes_once(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    const struct layout *layout = &subject->dataset.layout;
    const struct shape *chunk = data->space.chunk.rank ? &data->space.chunk : &layout->chunk;
    uint64_t members = subject_members(subject);

    if ((double)data->usage.requested_written_bytes > MOST_REWRITTEN_SHARE * (double)data->bytes)
        return false;
    if (is_moved_at_once(subject))
        return true;
    if (chunk->rank == 0)
        return false;
    if (data->irregular_share == 0 && is_of_whole_chunks(&data->usual_box, chunk, &layout->shape))
        return true;

    uint64_t band_bytes = layout_bytes(layout) / layout->shape.dim[0] * chunk->dim[0];
    uint64_t pauses = data->usage.flushes + data->usage.sessions;
    return data->in_order && data->by_whole_rows && band_bytes <= USUAL_CACHE_BYTES &&
           pauses * band_bytes <= max_u64(data->bytes, LEAST_REPEATS * members * band_bytes);
}

static bool can_take_filters(const struct subject *subject)
{
    const struct dataset *dataset = &subject->dataset;
    bool has_tiny_chunks = dataset->storage == STORAGE_CHUNKED &&
                           layout_chunk_bytes(&dataset->layout) < LEAST_FILTERED_CHUNK_BYTES &&
                           layout_chunks(&dataset->layout) > 1;

    return dataset->layout.shape.rank > 0 && dataset_elements(dataset) > 0 &&
           !dataset->layout.filtered && !datatype_holds_addresses(&dataset->type) &&
           (dataset->storage == STORAGE_CHUNKED || dataset->storage == STORAGE_CONTIGUOUS) &&
           !subject->program.parallel && !subject->data.usage.direct_chunks && !has_tiny_chunks &&
           passes_once(subject);
}

static bool line_can_take_filters(const struct subject *subject)
{
    const struct evidence *evidence = subject->run;
    bool may_reach_unknown = subject->program.shares_opener && !spares_other_datasets(subject);

    for (const struct subject *other = evidence->subjects;
         other < evidence->subjects + evidence->subject_count; other++) {
        bool is_unknown = other->kind == SUBJECT_REST && usage_transfers(&other->data.usage) > 0;
        if (is_unknown ? may_reach_unknown
                       : are_made_together(subject, other) && !can_take_filters(other))
            return false;
    }

    /* One that is closed before it is written does not show as made here, but its file was small.
     */
    bool is_made_here =
        subject->data.usage.creations > 0 ||
        subject_files(subject)->file.usage.file_bytes < plain_written_bytes(subject);
    return is_made_here && !evidence->writes_for_live_readers;
}

/* Unless the list has just that item already. */
static const char *with_item(const char *list, const char *item)
{
    bool has_it = strstr(text_format(", %s, ", list), text_format(", %s, ", item));

    return has_it ? list : text_join(list, ", ", item);
}

static void add_subject(struct shrinking *sum, const struct subject *subject, bool shuffles)
{
    const struct space_trial *space = &subject->data.space;
    const struct gzip_trial *trial = shuffles ? &space->shuffled : &space->plain;
    double bytes = (double)plain_written_bytes(subject);
    if (space->sample_bytes == 0)
        return;

    if (!sum->largest || bytes > (double)plain_written_bytes(sum->largest))
        sum->largest = subject;
    sum->names = with_item(sum->names, subject_name(subject));
    sum->literals = with_item(sum->literals, subject_literals(subject));

    sum->members += subject_members(subject);
    sum->sample_bytes += space->sample_bytes;
    sum->before_bytes += bytes;
    sum->after_bytes += fmin(1, trial->size_ratio) * bytes;
    sum->decode_s += trial->read_byte_s * bytes;
    sum->encode_s += trial->write_byte_s * bytes;
    sum->rereading_s += trial->read_byte_s * (double)subject->data.usage.io.read_bytes;
}

/* Of those that its line creates; or with `is_for_file`, of all in its files. */
static struct shrinking shrinking_of(const struct subject *subject, bool is_for_file, bool shuffles)
{
    const struct evidence *evidence = subject->run;
    struct shrinking sum = {.names = "", .literals = ""};

    for (const struct subject *other = evidence->subjects;
         other < evidence->subjects + evidence->subject_count; other++)
        if (other->files == subject->files && (is_for_file || are_made_together(subject, other)))
            add_subject(&sum, other, shuffles);
    return sum;
}

/* The library may leave no choice. */
static struct shrinking best_shrinking(const struct subject *subject, bool is_for_file,
                                       bool *shuffles)
{
    struct shrinking plain = shrinking_of(subject, is_for_file, false);
    struct shrinking shuffled = shrinking_of(subject, is_for_file, true);
    struct filter_choices choices = filter_choices_of(&subject->program);

    *shuffles = shuffled.after_bytes < plain.after_bytes;
    if (!is_for_file && !filter_choices_have(&choices, *shuffles ? SHUFFLED_GZIP : PLAIN_GZIP))
        *shuffles = !*shuffles;
    return *shuffles ? shuffled : plain;
}

static double saved_bytes(const struct shrinking *sum)
{
    return sum->before_bytes - sum->after_bytes;
}

static struct finding finding_for(const struct shrinking *sum, bool shuffles)
{
    const struct subject *subject = sum->largest;
    struct finding finding = finding_about("compressible", &subject->dataset);

    finding.site = subject->program.dataset_opener.place ? subject->program.dataset_opener.place
                                                         : subject->program.site.place;
    finding.saving_bytes = (uint64_t)saved_bytes(sum);
    if (sum->members > 1)
        finding.alike = (struct alike){sum->names, sum->members};
    finding.message = text_format(
        "The program wrote %s with no filter. By a sample of %s, %s would store that in about %s, "
        "and readers would decode it at about %s on one core.",
        label_bytes(sum->before_bytes).text, label_bytes((double)sum->sample_bytes).text,
        shuffles ? SHUFFLED_GZIP : PLAIN_GZIP, label_bytes(sum->after_bytes).text,
        label_rate(sum->before_bytes / sum->decode_s).text);
    return finding;
}

/* Gives 1 if its line has a setting, whether or not that is worth a finding; 0 if not; or -1. */
static int add_setting(const struct subject *subject, struct findings *findings)
{
    bool shuffles;
    struct shrinking sum = best_shrinking(subject, false, &shuffles);
    double file_bytes = (double)subject_files(subject)->file.final_bytes;
    if (sum.largest != subject || saved_bytes(&sum) < LEAST_SAVED_SHARE * file_bytes)
        return 1;

    struct program program = subject->program;
    program.dataset_names = sum.literals;
    program.creates = subject->data.usage.creations > 0;
    const char *fix = fix_compress(shuffles, &subject->data.space.chunk, shapes_of(subject),
                                   &subject->dataset, &program);
    if (!fix || !line_can_take_filters(subject))
        return 0;

    struct finding finding = finding_for(&sum, shuffles);
    finding.fix = fix;
    finding.added_s = sum.encode_s + sum.rereading_s;
    finding.message =
        text_format("%s The price is about %s more on one core, in a run of %s. To shrink a "
                    "file that is already written, use h5rewrite --auto.",
                    finding.message, label_seconds(finding.added_s).text,
                    label_seconds(subject->run->elapsed_s).text);
    return findings_add(findings, &finding, &subject->dataset, &program) ? -1 : 1;
}

static int add_rewrite(const struct subject *files, struct findings *findings)
{
    bool shuffles;
    struct shrinking sum = best_shrinking(files, true, &shuffles);
    struct finding finding = finding_for(&sum, shuffles);

    finding.plan.shrinks = true;
    finding.message = text_format(
        "%s No setting is known that is safe for how this program writes it, so rewrite the file "
        "afterwards. overhead --file tells how long that takes.",
        finding.message);
    return findings_add(findings, &finding, &sum.largest->dataset, &sum.largest->program);
}

static int add_for_files(const struct subject *files, struct findings *findings)
{
    const struct evidence *evidence = files->run;
    bool shuffles;
    struct shrinking sum = best_shrinking(files, true, &shuffles);
    if (!sum.largest || !gate_passes_shrinking(saved_bytes(&sum), (double)files->file.final_bytes))
        return 0;

    bool needs_rewrite = false;
    for (const struct subject *subject = evidence->subjects;
         subject < evidence->subjects + evidence->subject_count; subject++) {
        bool is_tried = subject_files(subject) == files && subject->data.space.sample_bytes > 0;
        int has_setting = is_tried ? add_setting(subject, findings) : 1;
        if (has_setting < 0)
            return -1;
        needs_rewrite |= !has_setting;
    }
    return needs_rewrite ? add_rewrite(files, findings) : 0;
}

/* Only contiguous data has an offset, at which a program can map it. */
static bool asks_for_offsets(const struct source_files *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->items[i].text && strcasestr(sources->items[i].text, "get_offset"))
            return true;
    return false;
}

int add_compressible(const struct evidence *evidence, struct findings *findings)
{
    ARENA_SCOPE;
    if (asks_for_offsets(&evidence->sources))
        return 0;

    for (size_t i = 0; i < evidence->subject_count; i++)
        if (evidence->subjects[i].kind == SUBJECT_FILES &&
            add_for_files(&evidence->subjects[i], findings))
            return -1;
    return 0;
}
