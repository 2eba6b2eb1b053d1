#include "overhead/experiment/experiment.h"

#include "app/progress.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "dataset/create.h"

static size_t count_rows(const struct experiment_sweep *sweep)
{
    return sweep->index_count * sweep->chunk_counts->count * sweep->order_count;
}

static int run_row(const struct experiment_sweep *sweep, const struct experiment *experiment,
                   struct experiment_row *row)
{
    bool largest = experiment->chunks == sweep->base.chunks;

    row->order = experiment->order;
    row->has_growth = experiment->flushes_each_chunk || (sweep->records_curves && largest);

    step_begin("filling %s, %s", chunk_index_names[experiment->index],
               fill_order_names[experiment->order]);
    return step_end(
        experiment_run(experiment, &row->result, row->has_growth ? &row->growth : NULL));
}

static int run_rows_of_index(const struct experiment_sweep *sweep, enum chunk_index index,
                             struct sweep_results *results)
{
    struct experiment experiment = sweep->base;
    experiment.index = index;

    for (size_t size = 0; size < sweep->chunk_counts->count; size++) {
        experiment.chunks = (uint64_t)sweep->chunk_counts->values[size].number;

        for (size_t order = 0; order < sweep->order_count; order++) {
            struct experiment_row *row = &results->rows[results->row_count++];
            bool last = results->row_count == count_rows(sweep);

            experiment.order = sweep->orders[order];
            experiment.keeps_file = sweep->keeps_last_file && last;
            if (run_row(sweep, &experiment, row))
                return -1;
        }
    }
    return 0;
}

static bool has_newer_index(const struct experiment_sweep *sweep)
{
    for (size_t i = 0; i < sweep->index_count; i++)
        if (sweep->indexes[i] != INDEX_BTREE1)
            return true;
    return false;
}

static bool has_row_of_one_node(const struct sweep_results *results)
{
    for (size_t i = 0; i < results->row_count; i++)
        if (results->rows[i].result.chunks <= BTREE1_NODE_ENTRIES)
            return true;
    return false;
}

/* The classic test's output has no place for notes, so there they are warnings. */
static void note_no_effect(const struct experiment_sweep *sweep, const char *on_what,
                           struct messages *messages)
{
    if (sweep->classic)
        messages_warn(messages, "Split ratios have no effect on %s.", on_what);
    else
        messages_note(messages, "Split ratios have no effect on %s.", on_what);
}

static void note_unused_ratios(const struct experiment_sweep *sweep, struct sweep_results *results)
{
    ARENA_SCOPE;
    struct messages *messages = &results->messages;

    if (has_newer_index(sweep))
        note_no_effect(sweep, "btree2, earray and farray", messages);
    if (!sweep->ratios_given)
        return;

    if (sweep->base.cached)
        note_no_effect(sweep, "chunks that stay cached until the dataset is closed", messages);
    if (has_row_of_one_node(results))
        note_no_effect(sweep,
                       text_format("%d chunks or fewer, which fit one node", BTREE1_NODE_ENTRIES),
                       messages);
}

/* For the order at that place in the sweep's list. */
static int try_other_settings(const struct experiment_sweep *sweep, size_t place,
                              struct sweep_results *results)
{
    struct experiment present = sweep->base;
    present.order = sweep->orders[place];

    if (sweep->records_curves && split_ratios_curve(&present, &results->split_curves[place]))
        return -1;
    return sweep->advises ? index_advise(&present, &results->advice[place]) : 0;
}

int experiment_sweep_run(const struct experiment_sweep *sweep, struct sweep_results *results)
{
    if (create_check_filters(&sweep->base.dataset.filters))
        return -1;

    results->rows = memory_new(count_rows(sweep), sizeof *results->rows);
    if (!results->rows)
        return -1;

    for (size_t i = 0; i < sweep->index_count; i++)
        if (run_rows_of_index(sweep, sweep->indexes[i], results))
            return -1;
    note_unused_ratios(sweep, results);

    if (!sweep->records_curves && !sweep->advises)
        return 0;

    for (size_t i = 0; i < sweep->order_count; i++) {
        step_begin("trying other settings, %s", fill_order_names[sweep->orders[i]]);
        if (step_end(try_other_settings(sweep, i, results)))
            return -1;
    }
    return 0;
}

void sweep_results_free(struct sweep_results *results)
{
    for (size_t i = 0; i < results->row_count; i++)
        free(results->rows[i].growth.points);
    free(results->rows);
    messages_free(&results->messages);
}

const char *const fill_order_names[] = {"forward", "reverse", "inward", "outward", "random", NULL};

static uint64_t inward_chunk(uint64_t n, uint64_t last)
{
    return n % 2 == 0 ? n / 2 : last - n / 2;
}

uint64_t fill_order_chunk(enum fill_order order, uint64_t n, uint64_t chunks, uint64_t seed)
{
    uint64_t last = chunks - 1;

    switch (order) {
    case FILL_ORDER_REVERSE:
        return last - n;
    case FILL_ORDER_INWARD:
        return inward_chunk(n, last);
    case FILL_ORDER_OUTWARD:
        return inward_chunk(last - n, last);
    case FILL_ORDER_RANDOM:
        return shuffled(n, chunks, seed);
    default:
        return n;
    }
}
