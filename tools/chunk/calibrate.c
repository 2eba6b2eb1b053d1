/* The costs of the library's work on this machine, from a few short runs on cached scratch files.
 */
#include "study.h"

#include "app/scratch.h"
#include "base/memory.h"
#include "measurement.h"
#include "model/bypass.h"
#include "scratch_dataset.h"
#include "stored_chunks.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#define REPEATS 3 /* the quickest counts */

struct bench {
    struct target target;
    struct measurement measurement;
    const char *staged;
};

/* Stages rows of `row_bytes`, in chunks of `chunk_rows` whole rows. */
static int prepare(struct bench *bench, const struct dataset *like, bool filtered, uint64_t rows,
                   uint64_t row_bytes, uint64_t chunk_rows)
{
    struct dataset spec = *like;
    struct pattern_source whole;
    uint64_t columns = ceil_div(row_bytes, like->layout.element_bytes);
    spec.layout.shape = (struct shape){2, {rows, columns}};
    spec.layout.chunk = (struct shape){2, {chunk_rows, columns}};
    if (!filtered)
        dataset_set_filters(&spec, &(struct filters){0});
    spec.max_shape.rank = 0;
    target_from_made_up(&bench->target, &spec);
    if (scratch_remove(bench->staged))
        return -1;
    bench->staged =
        scratch_dataset_create(&bench->target, &spec.layout.chunk,
                               pattern_open(&whole, &(struct pattern){.shape = spec.layout.shape,
                                                                      .window = spec.layout.shape}),
                               NULL);
    return bench->staged ? 0 : -1;
}

/* The time for one window of `rows` by `columns` (0 for all), with a cache of so many chunks. */
static int time_window(struct bench *bench, enum operation operation, uint64_t rows,
                       uint64_t columns, uint64_t chunks, double *seconds)
{
    const struct layout *layout = &bench->target.dataset.layout;
    struct pattern pattern = {.operation = operation,
                              .shape = layout->shape,
                              .window = {2, {rows, columns ? columns : layout->shape.dim[1]}},
                              .limit = 1000};
    struct pattern_source windows;
    *seconds = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        if (measure_accesses(&bench->target, bench->staged,
                             &(struct cache){chunks * layout_chunk_bytes(layout), 521, 0.75},
                             pattern_open(&windows, &pattern), &bench->measurement))
            return -1;
        /* The median leaves out the first window, which fills the cache. */
        *seconds =
            fmin(*seconds, operation == OP_READ
                               ? gauge_samples_percentile(&bench->measurement.samples, 50) / 1e9
                               : bench->measurement.timer.elapsed_s /
                                     (double)bench->measurement.traffic.accesses);
    }
    return 0;
}

static int time_plain(struct bench *bench, struct costs *costs)
{
    const struct dataset bytes = dataset_plain();
    double many, missed, near, far, large;
    if (prepare(bench, &bytes, false, 64, 128, 1) ||
        time_window(bench, OP_READ, 1, 1, 64, &costs->access) ||
        time_window(bench, OP_READ, 64, 1, 64, &many) ||
        time_window(bench, OP_READ, 64, 1, 1, &missed) ||
        prepare(bench, &bytes, false, 1024, 16, 1024) ||
        time_window(bench, OP_READ, 1024, 1, 1, &near) ||
        prepare(bench, &bytes, false, 2048, 1024, 256) ||
        time_window(bench, OP_READ, 2048, 4, 8, &far) ||
        time_window(bench, OP_READ, 256, 0, 1, &large))
        return -1;
    costs->visit = fmax(many - costs->access, many / 2) / 64;
    costs->call = fmax(missed - many, missed / 8) / 64;
    costs->piece = fmax(near - costs->access, near / 4) / 1024;
    costs->reach = fmax(0, (far - 8 * costs->visit) / 2048 - costs->piece) / MAX_REACH;
    /* A byte is copied from the file to the cache, and from there to the program. */
    costs->moved_byte = costs->copied_byte = large / (256 * KIB) / 2;
    return 0;
}

static int time_filters(struct bench *bench, const struct dataset *spec, struct costs *costs)
{
    double small, large, written;
    if (prepare(bench, spec, true, 64, 256, 1) || time_window(bench, OP_READ, 1, 0, 1, &small) ||
        prepare(bench, spec, true, 4, 128 * KIB, 1) ||
        time_window(bench, OP_READ, 1, 0, 1, &large) ||
        time_window(bench, OP_WRITE, 1, 0, 1, &written))
        return -1;
    double bytes = (double)layout_chunk_bytes(&bench->target.dataset.layout);
    costs->unfiltered_byte = large / bytes;
    costs->filtered_byte = written / bytes;
    costs->filter_call = fmax(small - costs->access - costs->call, small / 4);
    return 0;
}

static int time_first_touch(struct costs *costs)
{
    const size_t bytes = 8 * MIB;
    volatile char *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return fail_errno("cannot map memory");
    uint64_t tic = gauge_tic();
    for (size_t at = 0; at < bytes; at += (size_t)getpagesize())
        memory[at] = 1;
    /* A virtual machine's first touch of a page ever is far slower than those that follow. */
    costs->held_byte =
        fmin((double)gauge_toc(tic) / 1e9 / (double)bytes, 2 * usual_costs.held_byte);
    return munmap((void *)memory, bytes) ? fail_errno("cannot unmap memory") : 0;
}

int study_calibrate(const struct study *study, struct costs *costs)
{
    const struct dataset *spec = &study->target.imitation;
    struct bench *bench = memory_new(1, sizeof *bench);
    if (!bench)
        return -1;
    bench->target =
        (struct target){.scratch_dir = study->target.scratch_dir, .stored.size_ratio = 1};
    *costs = usual_costs;
    bool filtered = study->target.dataset.layout.filtered,
         timeable = spec->filters.count && !create_check_filters(&spec->filters);
    error_clear();
    if (filtered && !timeable)
        report_note(study->report, "This dataset's filter could not be timed here, so predictions "
                                   "take it to be as fast as gzip.");
    step_begin("timing the library on this machine");
    int result =
        step_end(time_plain(bench, costs) || (timeable && time_filters(bench, spec, costs)) ||
                         time_first_touch(costs)
                     ? -1
                     : 0);
    progress_detail(
        "costs: access %s, visit %s, call %s, piece %s to %s, moving %s, unfiltering %s",
        label_seconds(costs->access).text, label_seconds(costs->visit).text,
        label_seconds(costs->call).text, label_seconds(costs->piece).text,
        label_seconds(costs->piece + MAX_REACH * costs->reach).text,
        label_rate(1 / costs->moved_byte).text, label_rate(1 / costs->unfiltered_byte).text);
    result |= scratch_remove(bench->staged);
    free(bench);
    return result;
}
