#include "advice/search/search.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_STATED_SLOWDOWN 1.5

/* To chunks, for one prediction. A window that has more is left to the formula. */
#define MODELLED_VISITS 100000

static struct model_setup setup_for(const struct model_workload *workload,
                                    const struct pattern *pattern, const struct shape *chunk)
{
    struct model_setup setup = workload->setup;

    setup.layout.chunk = *chunk;
    setup.stored = (struct stored_chunks){
        .extent = pattern->operation == OP_WRITE ? STORED_NONE : STORED_ALL,
        .size_ratio = workload->setup.stored.size_ratio,
    };
    return setup;
}

static double rough_seconds(const struct model_workload *workload, const struct pattern *pattern,
                            const struct shape *chunk)
{
    struct model_setup setup = setup_for(workload, pattern, chunk);
    struct traffic traffic = forecast_roughly(&setup, pattern);

    return costs_seconds(workload->costs, &traffic, &setup.layout);
}

static void add_access(struct usual_accesses *usual, const char *name, enum operation operation,
                       const struct shape *window, bool is_lone)
{
    const struct layout *layout = &usual->workload->setup.layout;
    struct usual_access *access = &usual->items[usual->count++];

    access->name = name;
    access->pattern = (struct pattern){
        .order = is_lone ? ORDER_RANDOM : ORDER_ROWMAJ,
        .operation = operation,
        .shape = layout->shape,
        .window = *window,
        .limit = is_lone ? 1 : 0,
    };
    access->present_s = rough_seconds(usual->workload, &access->pattern, &layout->chunk);
}

void usual_accesses_list(struct usual_accesses *usual, const struct model_workload *workload)
{
    const struct shape *shape = &workload->setup.layout.shape;
    struct shape frame = *shape;
    struct shape series = *shape;

    frame.dim[0] = 1;
    for (unsigned i = 1; i < shape->rank; i++)
        series.dim[i] = 1;

    *usual = (struct usual_accesses){.workload = workload};
    add_access(usual, "reading it all at once", OP_READ, shape, false);
    if (shape->rank == 1) {
        add_access(usual, "reading one element", OP_READ, &frame, true);
        return;
    }

    bool has_rows = shape->rank == 2;
    add_access(usual, has_rows ? "writing row by row" : "writing frame by frame", OP_WRITE, &frame,
               false);
    add_access(usual, has_rows ? "reading row by row" : "reading frame by frame", OP_READ, &frame,
               false);
    add_access(usual, has_rows ? "reading one row" : "reading one frame", OP_READ, &frame, true);
    add_access(usual, has_rows ? "reading one column" : "reading one series", OP_READ, &series,
               true);
}

double rough_harm(const struct usual_accesses *usual, const struct shape *chunk)
{
    double harm = 0;

    for (const struct usual_access *access = usual->items; access < usual->items + usual->count;
         access++)
        harm += log(
            fmax(1, rough_seconds(usual->workload, &access->pattern, chunk) / access->present_s));
    return harm;
}

static int modelled_seconds(const struct model_workload *workload, const struct pattern *pattern,
                            const struct shape *chunk, double *seconds)
{
    struct model_setup setup = setup_for(workload, pattern, chunk);
    double window_visits =
        pattern_visits(pattern, &setup.layout) / (double)pattern_windows(pattern);

    *seconds = rough_seconds(workload, pattern, chunk);
    if (window_visits > MODELLED_VISITS)
        return 0;

    struct pattern_source windows;
    struct traffic traffic;
    if (predict_source(&setup, pattern_open(&windows, pattern), MODELLED_VISITS, &traffic))
        return -1;

    *seconds = costs_seconds(workload->costs, &traffic, &setup.layout);
    return 0;
}

static int worst_first(const void *left, const void *right)
{
    const struct harm *a = left;
    const struct harm *b = right;
    double of_a = a->after_s / a->before_s;
    double of_b = b->after_s / b->before_s;

    return (of_a < of_b) - (of_a > of_b);
}

int harms_predict(const struct model_workload *workload, const struct shape *chunk,
                  struct harms *harms)
{
    struct usual_accesses usual;
    usual_accesses_list(&usual, workload);
    harms->count = 0;

    for (size_t i = 0; i < usual.count; i++) {
        const struct pattern *pattern = &usual.items[i].pattern;
        struct harm harm = {.name = usual.items[i].name,
                            .operation = pattern->operation,
                            .window = pattern->window};

        if (modelled_seconds(workload, pattern, &workload->setup.layout.chunk, &harm.before_s) ||
            modelled_seconds(workload, pattern, chunk, &harm.after_s))
            return -1;
        if (harm.after_s >= LEAST_STATED_SLOWDOWN * harm.before_s)
            harms->items[harms->count++] = harm;
    }

    qsort(harms->items, harms->count, sizeof *harms->items, worst_first);
    return 0;
}
