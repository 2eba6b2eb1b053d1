#include "study.h"

#include "base/memory.h"
#include "team/team.h"

#include <ctype.h>
#include <math.h>

static int fit_window(const struct shape *asked, const struct shape *shape, struct shape *window)
{
    *window = *asked;
    if (asked->rank != shape->rank)
        return fail_usage("--window: it has %u axes, but the dataset (%s) has %u", asked->rank,
                          label_shape(shape, "x").text, shape->rank);
    for (unsigned i = 0; i < shape->rank; i++)
        window->dim[i] = min_u64(asked->dim[i], shape->dim[i]);
    return 0;
}

struct choice {
    struct shape window;
    double weight, scale;
};

/* Windows that come to the same after clipping are measured once. */
static void add_choice(struct choice *choices, size_t *count, const struct choice *choice)
{
    for (size_t i = 0; i < *count; i++)
        if (shape_equal(&choices[i].window, &choice->window)) {
            choices[i].weight += isnan(choice->scale) ? choice->weight : 0;
            return;
        }
    choices[(*count)++] = *choice;
}

static int choose_windows(const struct study *study, struct choice *choices, size_t *count)
{
    const struct request *request = study->request;
    const struct layout *layout = &study->target.dataset.layout;
    struct sweep scales = request->scales;
    struct choice choice = {layout->shape, 1, NAN};
    if (!request->window_count && !scales.count && !request->classic_dataset) {
        choice.window.dim[0] =
            layout->shape.rank > 1 ? 1 : min_u64(layout->chunk.dim[0], layout->shape.dim[0]);
        report_note(study->report, text_format("No --window was given, so this takes %s at a time; "
                                               "give the window that your program uses.",
                                               label_shape(&choice.window, "x").text));
        add_choice(choices, count, &choice);
    }
    if (!request->window_count && !scales.count && request->classic_dataset &&
        parse_sweep("--scale", "0.5:5:0.5", VALUE_REAL, &scales))
        return -1;
    for (size_t i = 0; i < request->window_count; i++) {
        choice.weight = request->windows[i].weight;
        if (fit_window(&request->windows[i].shape, &layout->shape, &choice.window))
            return -1;
        add_choice(choices, count, &choice);
    }
    for (size_t i = 0; i < scales.count; i++) {
        choice.scale = scales.values[i].number;
        for (unsigned axis = 0; axis < layout->shape.rank; axis++)
            choice.window.dim[axis] =
                (uint64_t)fmax(1, fmin(round(choice.scale * (double)layout->chunk.dim[axis]),
                                       (double)layout->shape.dim[axis]));
        add_choice(choices, count, &choice);
    }
    return 0;
}

static int add_part(struct study *study, enum order order, enum operation operation,
                    const struct choice *choice)
{
    const struct layout *layout = &study->target.dataset.layout;
    struct pattern pattern = {order,
                              operation,
                              layout->shape,
                              choice->window,
                              study->request->count,
                              .seed = study->request->shared->seed};
    struct use *use = &study->uses[study->count];
    uint64_t requested, distinct;
    double chunks = layout->chunk.rank
                        ? pattern_visits(&pattern, layout) / (double)pattern_windows(&pattern)
                        : 0;
    if (chunks > (double)MAX_WINDOW_CHUNKS)
        return fail_usage("--window: %s spans %s chunks, over the limit of 2^30 for one window",
                          label_shape(&choice->window, "x").text, label_count(chunks).text);
    if (order >= ORDER_DIAG && pattern_windows(&pattern) > GIB &&
        (order == ORDER_DIAG || pattern.limit))
        return fail_usage(
            "--pattern %s: %s windows are over the limit of 2^30; give a smaller --count",
            order_names[order], label_count((double)pattern_windows(&pattern)).text);
    pattern_elements(&pattern, &requested, &distinct);
    pattern.partition = team_rank();
    pattern.partitions = team_size();
    use->name = text_format("%c%s-%s", toupper(*order_names[order]), order_names[order] + 1,
                            operation == OP_READ ? "rd" : "wr");
    use->scale = choice->scale;
    use->distinct_bytes = distinct * layout->element_bytes;
    use->writes = operation == OP_WRITE;
    study->parts[study->count++] =
        (struct stream){pattern_open(&use->windows, &pattern), pattern, .weight = choice->weight};
    study->target.program.writes |= use->writes;
    return 0;
}

static int add_parts(struct study *study, const struct choice *choices, size_t count)
{
    const struct request *request = study->request;
    size_t most = count * (size_t)(__builtin_popcount(request->orders) *
                                   __builtin_popcount(request->operations));
    if (most * request->caches.count > MAX_ROWS)
        return fail_usage("these sweeps make %zu rows, over the limit of %d",
                          most * request->caches.count, MAX_ROWS);
    study->parts = memory_new(most, sizeof *study->parts);
    study->uses = memory_new(most, sizeof *study->uses);
    if (!study->parts || !study->uses)
        return -1;
    for (size_t i = 0; i < count; i++)
        add_text(put_array(report_parameters(study->report), KEY_window),
                 label_shape(&choices[i].window, "x").text);
    for (enum order order = 0; order_names[order]; order++)
        for (enum operation operation = OP_READ; operation <= OP_WRITE; operation++)
            for (size_t i = 0;
                 i < count && ((request->orders >> order) & (request->operations >> operation) & 1);
                 i++)
                if (add_part(study, order, operation, &choices[i]))
                    return -1;
    return 0;
}

int study_plan(struct study *study)
{
    size_t count = 0;
    struct choice *choices = memory_new(MAX_SWEEP, sizeof *choices);
    int result =
        !choices || choose_windows(study, choices, &count) || add_parts(study, choices, count) ? -1
                                                                                               : 0;
    free(choices);
    return result;
}

void study_close(struct study *study)
{
    target_close(&study->target);
    free(study->parts);
    free(study->uses);
}

struct chunk_workload study_problem(const struct study *study, const struct costs *costs)
{
    const struct target *target = &study->target;
    struct cache cache =
        request_cache(study->request, 0, &target->dataset.layout, &target->default_cache);
    return (struct chunk_workload){
        {target->dataset.layout, cache, study->rules, .stored = target->stored},
        study->parts,
        study->count,
        study->request->memory_bytes,
        costs};
}
