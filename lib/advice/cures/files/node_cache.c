/* A larger cache of nodes for PyTables, which closes a node that falls out of it, and loads all its
 * attributes at the next look-up. */
#include "advice/cures/cures.h"

#include <math.h>

#define USUAL_NODE_SLOTS 64
#define MOST_NODE_SLOTS 16384 /* PyTables warns of more members in a group */

static uint64_t nodes_of_each(const struct subject *files)
{
    return files->data.usage.processes / max_u64(1, files->file.usage.processes);
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *datasets = &subject->data.usage;
    uint64_t nodes = nodes_of_each(subject);
    if (subject->program.file_opener.lowest != INTERFACE_PYTABLES ||
        files_reopenings(subject) > 0 || subject->run->replaces_objects ||
        subject->file.usage.changed_by_others || 2 * nodes <= USUAL_NODE_SLOTS ||
        2 * nodes > MOST_NODE_SLOTS || datasets->opens / 2 < LEAST_REPEATS * datasets->processes)
        return;

    /* It opens a node twice to load it. */
    double kept = 2 * (double)datasets->processes / (double)datasets->opens;
    claim_metadata(proposal, subject, ON(DATASET) | ON(OBJECT) | ON(ATTRIBUTE) | ON(FLUSH), kept);

    /* Each close drops a chunk cache, too. */
    if (datasets->io.read_bytes > 0)
        claim_shares(proposal, subject, ON(READ), IN_TRAFFIC,
                     fmax(kept, (double)subject->file.bytes / (double)datasets->io.read_bytes));
    claim_for_later(proposal, subject, ON_TRANSFERS);
}

/* A node may have a group of its own, which takes a slot too. */
static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    uint64_t nodes = nodes_of_each(choice->proposals[0]->subject);
    uint64_t slots = 2 * nodes + USUAL_NODE_SLOTS;
    const char *option = text_format("node_cache_slots=%zu", slots);
    struct wordings wordings = {
        .fix = FIX_node_cache,
        .place = AT_FILE_OPENER,
        .edits[INTERFACE_PYTABLES] = {"open_file", option, .positional = MOST_ARGUMENTS},
        .edits[INTERFACE_PANDAS] = {"HDFStore", option, .positional = MOST_ARGUMENTS},
        .otherwise = text_format("Give %s to the call that opens the file.", option),
    };

    finding->message = text_format(
        "It comes back to %s datasets, which are more than PyTables keeps open, so they are opened "
        "%s times. %s. Each that stays open keeps its buffers and chunk cache in memory.",
        label_count((double)nodes).text, label_count((double)subject->data.usage.opens).text,
        cost_phrase(choice));
    finding->action =
        text_format("Letting PyTables keep %s nodes", label_count((double)slots).text);
    finding->fix = fix_worded(&wordings, &subject->dataset, &subject->program);
}

const struct cure cure_keep_nodes = {
    .code = "reopened",
    .subjects = SUBJECT_FILES,
    .propose = propose,
    .word = word,
};
