/* Making or opening fewer groups, datasets and attributes. */
#include "advice/cures/cures.h"

#include <math.h>
#include <string.h>

#define LEAST_OBJECT_BYTES 8 /* well under what any group or attribute takes in a file */

#define ON_OBJECTS (ON(OBJECT) | ON(ATTRIBUTE))

uint64_t uses_of_objects(const struct subject *subject)
{
    uint64_t uses = 0;

    EACH_BUCKET (bucket, subject, ON_OBJECTS | ON(DATASET))
        uses += is_on_object(bucket) ? bucket->count : 0;
    return uses;
}

double share_of_first_uses(const struct subject *subject)
{
    struct bucket all = subject_sum(subject, ON_ALL);
    double bytes = (double)(all.io.metadata_read_bytes + all.io.metadata_written_bytes);

    return bytes > 0 ? bytes / LEAST_OBJECT_BYTES / (double)uses_of_objects(subject) : 1;
}

/* What a wrapper does around its reads and writes is not the program's to change. */
static void claim_own_objects(struct proposal *proposal, double kept)
{
    EACH_BUCKET (bucket, proposal->subject, ON_OBJECTS | ON(DATASET))
        if (is_on_object(bucket) && !are_wrappers_calls(proposal->subject, bucket))
            claim_share(proposal, bucket, IN_CALLING | (file_io_calls(&bucket->io) ? 0 : IN(IO)),
                        kept);
}

static void propose_keeping(const struct subject *subject, struct proposal *proposal)
{
    if (subject->file.usage.changed_by_others || subject->run->writes_for_live_readers ||
        (subject->file.usage.written && subject->run->replaces_objects) ||
        share_of_first_uses(subject) >= 1)
        return;

    claim_own_objects(proposal, share_of_first_uses(subject));
}

static void word_keeping(struct choice *choice, struct finding *finding)
{
    static const struct wordings keep_them = {
        .otherwise =
            "Get those groups, shapes, names and attributes once before the loop, and keep them "
            "in variables. Write an attribute that changes once, after it.",
    };
    const struct subject *subject = &choice->subject;

    finding->message = text_format(
        "The same few groups, datasets or attributes are opened %s times. %s.%s",
        label_count((double)uses_of_objects(subject)).text, cost_phrase(choice),
        subject->program.writes ? " An attribute that waits in a variable is lost in a crash."
                                : "");
    finding->action = "Keeping those objects in variables";
    finding->fix = fix_worded(&keep_them, &subject->dataset, &subject->program);
}

const struct cure cure_keep_objects = {
    .code = "read-again",
    .subjects = SUBJECT_FILES,
    .propose = propose_keeping,
    .word = word_keeping,
};

/* Only a file's writer can change which objects it has, and not if a convention fixes them. */
static bool is_free_to_restack(const struct subject *files)
{
    return files->file.usage.written && !files->file.convention &&
           !interface_fixes_layout(files->program.site.interface);
}

/* AnnData leaves what is in a dictionary of its `uns` to the user. */
static bool are_free_to_restack(const struct subject *datasets)
{
    const char *name = datasets->dataset.name;

    return is_free_to_restack(subject_files(datasets)) ||
           (datasets->program.site.interface == INTERFACE_ANNDATA && name &&
            strncmp(name, "/uns/", strlen("/uns/")) == 0 && strchr(name + strlen("/uns/"), '/'));
}

/* Whether these datasets cost more by their number than by what is done with their data. */
static bool are_small(const struct subject *datasets, const struct subject *files)
{
    const struct costs *costs = &usual_costs;
    const struct usage *usage = &datasets->data.usage;
    if (datasets == subject_files(datasets) || subject_files(datasets) != subject_files(files) ||
        datasets->kind == SUBJECT_INDEXES || usage->writes == 0 || !are_free_to_restack(datasets))
        return false;

    double call_s = costs->access + wrapper_call_s(&datasets->program.site);
    double byte_s = costs->moved_byte + costs->held_byte;
    if (datasets->dataset.layout.filtered)
        byte_s += costs->filtered_byte;

    double uses = (double)usage->opens;
    double bytes = (double)max_u64(datasets->data.bytes, usage_requested_bytes(usage));
    return MACHINE_SPREAD * uses * (costs->dataset + call_s) >
           (double)usage_transfers(usage) * call_s + MACHINE_SPREAD * bytes * byte_s;
}

#define EACH_SMALL(name, files)                                                                    \
    for (const struct subject *(name) = (files)->run->subjects;                                    \
         (name) < (files)->run->subjects + (files)->run->subject_count; (name)++)                  \
        if (are_small(name, files))

/* Summed. The example is the subject that has most of them. */
struct small_datasets {
    uint64_t count, bytes, requested_bytes;
    const struct subject *example;
};

static struct small_datasets small_datasets_of(const struct subject *files)
{
    struct small_datasets small = {0};

    EACH_SMALL (datasets, files) {
        small.count += subject_members(datasets);
        small.bytes += datasets->data.bytes;
        small.requested_bytes += usage_requested_bytes(&datasets->data.usage);
        if (!small.example || subject_members(datasets) > subject_members(small.example))
            small.example = datasets;
    }
    return small;
}

static void propose_one_dataset(const struct subject *subject, struct proposal *proposal)
{
    struct small_datasets small = small_datasets_of(subject);
    double kept =
        USUAL_DATASETS * (double)subject_members(subject) / (double)max_u64(1, small.count);

    /* Datasets that are made in different opens of a file are not there to be joined. */
    if (kept >= 1 || files_reopenings(subject) >= LEAST_REPEATS * subject->file.usage.processes)
        return;

    EACH_SMALL (datasets, subject) {
        claim_metadata(proposal, datasets, ON(DATASET) | ON(RESIZE), kept);
        claim_shares(proposal, datasets, ON(DATASET), IN(FILTERS), 1);
        EACH_BUCKET (bucket, datasets, ON_TRANSFERS)
            claim_fewer_calls(proposal, datasets, bucket,
                              (struct fewer_calls){.calls = kept * (double)bucket->count,
                                                   .bytes = (double)bucket->requested_bytes});
    }
    claim_metadata(proposal, subject, ON_OBJECTS, kept);

    /* A close stores what they need, if the file holds little else. */
    if (2 * small.requested_bytes >= usage_requested_bytes(&subject->data.usage))
        claim_metadata(proposal, subject, ON(FILE), kept);
}

static void word_one_dataset(struct choice *choice, struct finding *finding)
{
    struct subject *subject = &choice->subject;
    struct small_datasets small = small_datasets_of(subject);
    if (!small.example)
        return;

    finding->message = text_format(
        "%s datasets hold %s each. Making each, with its groups and attributes, takes %s, whatever "
        "it holds. Store any attribute of theirs as one more dataset, with a row for each. The "
        "file's readers must change too, and a crash loses what still waits in memory (up to %s).",
        label_count((double)small.count).text,
        label_bytes((double)small.bytes / (double)small.count).text,
        label_seconds(choice->saving_s / (double)small.count).text,
        label_bytes((double)small.bytes).text);
    finding->action =
        text_format("Storing %s small datasets as one", label_count((double)small.count).text);

    subject->dataset = small.example->dataset;
    subject->alike = small.example->alike;
    if (small.example->program.site.place)
        subject->program.site = small.example->program.site;

    /* Joined, they would all get one type. */
    static const struct wordings by_type = {
        .otherwise =
            "Store those of each type end to end in one dataset, and where each ends in another."};
    EACH_SMALL (datasets, choice->proposals[0]->subject)
        if (subject_members(datasets) >= LEAST_REPEATS &&
            datasets->program.user.place == small.example->program.user.place &&
            strcmp(datatype_name(&datasets->dataset.type).text,
                   datatype_name(&subject->dataset.type).text) != 0) {
            finding->fix = fix_worded(&by_type, &subject->dataset, &subject->program);
            return;
        }
    finding->fix =
        fix_one_dataset(&subject->dataset, &subject->program, small.example->data.are_of_one_size);
}

const struct cure cure_one_dataset = {
    .code = "many-objects",
    .subjects = SUBJECT_FILES,
    .is_last_resort = true,
    .propose = propose_one_dataset,
    .word = word_one_dataset,
};

/* As where a program keeps its values in attributes. */
static void propose_one_table(const struct subject *subject, struct proposal *proposal)
{
    uint64_t objects = uses_of_objects(subject);
    uint64_t usual = USUAL_OBJECTS * max_u64(1, subject_sum(subject, ON(FILE)).count);

    if (objects > usual && is_free_to_restack(subject) && share_of_first_uses(subject) >= 1)
        claim_own_objects(proposal, (double)usual / (double)objects);
}

static void word_one_table(struct choice *choice, struct finding *finding)
{
    static const struct wordings one_table = {
        .otherwise =
            "Keep what these objects tell in one table, with a row for each, and move that whole.",
    };
    const struct subject *subject = &choice->subject;

    finding->message =
        text_format("%s groups, datasets and attributes are made or opened. %s. The file's readers "
                    "must change too.",
                    label_count((double)uses_of_objects(subject)).text, cost_phrase(choice));
    finding->action = "Keeping what those objects tell in one table";
    finding->fix = fix_worded(&one_table, &subject->dataset, &subject->program);
}

const struct cure cure_one_table = {
    .code = "many-objects",
    .subjects = SUBJECT_FILES,
    .is_last_resort = true,
    .propose = propose_one_table,
    .word = word_one_table,
};
