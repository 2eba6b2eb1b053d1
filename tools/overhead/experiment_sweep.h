/* An experiment for each index, number of chunks and fill order that the user asked for. */
#ifndef OVERHEAD_EXPERIMENT_SWEEP_H
#define OVERHEAD_EXPERIMENT_SWEEP_H

#include "app/values.h"
#include "base/messages.h"
#include "index_advice.h"
#include "split_ratios.h"

struct experiment_sweep {
    /* What all rows share. It has the first index and the most chunks, and the split-ratio curves
     * and the advice start from it. */
    struct experiment base;

    enum chunk_index indexes[TESTED_INDEXES];
    size_t index_count;
    const struct sweep *chunk_counts;
    enum fill_order orders[FILL_ORDERS];
    size_t order_count;

    bool classic;      /* no option asked for more than the classic test */
    bool ratios_given; /* by the user, who is told where they have no effect */
    bool records_curves;
    bool advises;
    bool keeps_last_file;
};

struct experiment_row {
    enum fill_order order;
    struct experiment_result result;
    bool has_growth;
    struct growth_curve growth;
};

/* A zeroed one is empty. */
struct sweep_results {
    struct experiment_row *rows;
    size_t row_count;

    /* One for each of the sweep's orders, with records_curves and advises respectively. */
    struct split_curve split_curves[FILL_ORDERS];
    struct index_advice advice[FILL_ORDERS];

    struct messages messages;
};

/* The caller frees the results, after a failure too. */
int experiment_sweep_run(const struct experiment_sweep *sweep, struct sweep_results *results);

void sweep_results_free(struct sweep_results *results);

#endif
