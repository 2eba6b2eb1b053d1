#include "chunk/measure/measure.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "dataset/create.h"
#include "model/bypass.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#define REPEATS 3 /* the quickest counts */
#define MAX_TIMED_WINDOWS 1000
#define MEDIAN_PERCENT 50
#define TOUCHED_BYTES (8 * MIB)

/* A cost is the difference of two timings. Against noise, it is at least this share of the larger.
 */
#define LEAST_VISIT_SHARE 0.5
#define LEAST_CALL_SHARE 0.125
#define LEAST_PIECE_SHARE 0.25
#define LEAST_FILTER_CALL_SHARE 0.25

/* A dataset of two axes to time, in chunks of whole rows. */
struct probe {
    uint64_t rows;
    uint64_t row_bytes;
    uint64_t chunk_rows;
};

static const struct probe tiny_chunks = {.rows = 64, .row_bytes = 128, .chunk_rows = 1};
static const struct probe short_rows = {.rows = 1024, .row_bytes = 16, .chunk_rows = 1024};
static const struct probe long_rows = {.rows = 2048, .row_bytes = KIB, .chunk_rows = 256};
static const struct probe small_filtered = {.rows = 64, .row_bytes = 256, .chunk_rows = 1};
static const struct probe large_filtered = {.rows = 4, .row_bytes = 128 * KIB, .chunk_rows = 1};

/* What is timed on a probe. */
struct timed_window {
    enum operation operation;
    uint64_t rows;
    uint64_t columns;
    uint64_t cache_chunks;
};

struct calibration {
    struct target target; /* the present probe */
    const char *scratch_path;
    struct measurement measurement;
};

/* Replaces the scratch dataset with one that has the type and filters of `like`. */
static int create_probe(struct calibration *calibration, const struct dataset *like,
                        const struct probe *probe)
{
    uint64_t width = ceil_div(probe->row_bytes, like->layout.element_bytes);
    struct shape shape = {.rank = 2, .dim = {probe->rows, width}};
    struct shape chunk = {.rank = 2, .dim = {probe->chunk_rows, width}};

    struct dataset dataset = *like;
    dataset.layout.shape = shape;
    dataset.max_shape.rank = 0;
    dataset_set_chunk(&dataset, &chunk);
    target_from_made_up(&calibration->target, &dataset);

    if (scratch_remove(calibration->scratch_path))
        return -1;

    struct pattern_source whole;
    struct source *source =
        pattern_open(&whole, &(struct pattern){.shape = shape, .window = shape});
    calibration->scratch_path = scratch_dataset_create(&calibration->target, &chunk, source, NULL);
    return calibration->scratch_path ? 0 : -1;
}

static double window_seconds(const struct measurement *measurement, enum operation operation)
{
    /* The median leaves out the first window, which fills the cache. */
    if (operation == OP_READ)
        return gauge_samples_percentile(&measurement->samples, MEDIAN_PERCENT) / NS_PER_S;

    /* Writes take the mean, since the close finishes them. */
    return measurement->timer.elapsed_s / (double)measurement->traffic.accesses;
}

static int time_window(struct calibration *calibration, const struct timed_window *window,
                       double *seconds)
{
    const struct layout *layout = &calibration->target.dataset.layout;
    struct pattern pattern = {
        .operation = window->operation,
        .shape = layout->shape,
        .window = {.rank = 2, .dim = {window->rows, window->columns}},
        .limit = MAX_TIMED_WINDOWS,
    };
    struct cache cache = {
        .bytes = window->cache_chunks * layout_chunk_bytes(layout),
        .slots = USUAL_SLOTS,
        .w0 = USUAL_W0,
    };

    *seconds = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        struct pattern_source windows;
        if (measure_accesses(&calibration->target, calibration->scratch_path, &cache,
                             pattern_open(&windows, &pattern), &calibration->measurement))
            return -1;

        *seconds = fmin(*seconds, window_seconds(&calibration->measurement, window->operation));
    }
    return 0;
}

/* One whole chunk after another, each of which goes through the cache to or from the file. */
static int time_whole_chunk(struct calibration *calibration, enum operation operation,
                            double *seconds)
{
    const struct shape *chunk = &calibration->target.dataset.layout.chunk;
    struct timed_window window = {
        .operation = operation,
        .rows = chunk->dim[0],
        .columns = chunk->dim[1],
        .cache_chunks = 1,
    };

    return time_window(calibration, &window, seconds);
}

/* Sets the costs of an access, a visit and a call. */
static int time_chunk_visits(struct calibration *calibration, const struct dataset *plain,
                             struct costs *costs)
{
    uint64_t chunks = tiny_chunks.rows;
    struct timed_window element = {.rows = 1, .columns = 1, .cache_chunks = chunks};
    struct timed_window cached_column = {.rows = chunks, .columns = 1, .cache_chunks = chunks};
    struct timed_window missed_column = {.rows = chunks, .columns = 1, .cache_chunks = 1};

    double cached_s;
    double missed_s;
    if (create_probe(calibration, plain, &tiny_chunks))
        return -1;
    if (time_window(calibration, &element, &costs->access))
        return -1;
    if (time_window(calibration, &cached_column, &cached_s))
        return -1;
    if (time_window(calibration, &missed_column, &missed_s))
        return -1;

    costs->visit = fmax(cached_s - costs->access, LEAST_VISIT_SHARE * cached_s) / (double)chunks;
    costs->call = fmax(missed_s - cached_s, LEAST_CALL_SHARE * missed_s) / (double)chunks;
    return 0;
}

/* Sets the cost of a piece that lies close to the one before. */
static int time_near_pieces(struct calibration *calibration, const struct dataset *plain,
                            struct costs *costs)
{
    struct timed_window column = {.rows = short_rows.rows, .columns = 1, .cache_chunks = 1};

    double column_s;
    if (create_probe(calibration, plain, &short_rows))
        return -1;
    if (time_window(calibration, &column, &column_s))
        return -1;

    costs->piece =
        fmax(column_s - costs->access, LEAST_PIECE_SHARE * column_s) / (double)column.rows;
    return 0;
}

/* Sets the costs of a piece's distance from the one before, and of a byte. */
static int time_large_chunks(struct calibration *calibration, const struct dataset *plain,
                             struct costs *costs)
{
    uint64_t chunks = long_rows.rows / long_rows.chunk_rows;
    struct timed_window strip = {.rows = long_rows.rows, .columns = 4, .cache_chunks = chunks};

    double strip_s;
    double chunk_s;
    if (create_probe(calibration, plain, &long_rows))
        return -1;
    if (time_window(calibration, &strip, &strip_s))
        return -1;
    if (time_whole_chunk(calibration, OP_READ, &chunk_s))
        return -1;

    double far_piece_s = (strip_s - (double)chunks * costs->visit) / (double)strip.rows;
    costs->reach = fmax(0, far_piece_s - costs->piece) / MAX_REACH;

    /* A byte is copied from the file to the cache, and from there to the program. */
    costs->moved_byte = chunk_s / (double)(long_rows.chunk_rows * long_rows.row_bytes) / 2;
    costs->copied_byte = costs->moved_byte;
    return 0;
}

static int time_filters(struct calibration *calibration, const struct dataset *filtered,
                        struct costs *costs)
{
    double small_s;
    if (create_probe(calibration, filtered, &small_filtered))
        return -1;
    if (time_whole_chunk(calibration, OP_READ, &small_s))
        return -1;
    costs->filter_call =
        fmax(small_s - costs->access - costs->call, LEAST_FILTER_CALL_SHARE * small_s);

    double read_s;
    double write_s;
    if (create_probe(calibration, filtered, &large_filtered))
        return -1;
    if (time_whole_chunk(calibration, OP_READ, &read_s))
        return -1;
    if (time_whole_chunk(calibration, OP_WRITE, &write_s))
        return -1;

    double chunk_bytes = (double)layout_chunk_bytes(&calibration->target.dataset.layout);
    costs->unfiltered_byte = read_s / chunk_bytes;
    costs->filtered_byte = write_s / chunk_bytes;
    return 0;
}

static int time_first_touch(struct costs *costs)
{
    volatile char *memory =
        mmap(NULL, TOUCHED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return fail_errno("cannot map memory");

    uint64_t begun_ns = gauge_tic();
    for (size_t at = 0; at < TOUCHED_BYTES; at += (size_t)getpagesize())
        memory[at] = 1;
    double byte_s = (double)gauge_toc(begun_ns) / NS_PER_S / (double)TOUCHED_BYTES;

    /* A virtual machine's first touch of a page ever is far slower than those that follow. */
    costs->held_byte = fmin(byte_s, 2 * usual_costs.held_byte);

    if (munmap((void *)memory, TOUCHED_BYTES))
        return fail_errno("cannot unmap memory");
    return 0;
}

/* Each timing takes off the costs that the earlier ones found. `filtered` may be NULL. */
static int time_all(struct calibration *calibration, const struct dataset *filtered,
                    struct costs *costs)
{
    const struct dataset plain = dataset_plain();

    if (time_chunk_visits(calibration, &plain, costs))
        return -1;
    if (time_near_pieces(calibration, &plain, costs))
        return -1;
    if (time_large_chunks(calibration, &plain, costs))
        return -1;
    if (filtered && time_filters(calibration, filtered, costs))
        return -1;
    return time_first_touch(costs);
}

static bool can_time_filters(const struct filters *filters)
{
    if (filters->count == 0)
        return false;
    if (create_check_filters(filters) == 0)
        return true;

    error_clear();
    return false;
}

static void show_costs(const struct costs *costs)
{
    progress_detail(
        "costs: access %s, visit %s, call %s, piece %s to %s, moving %s, unfiltering %s",
        label_seconds(costs->access).text, label_seconds(costs->visit).text,
        label_seconds(costs->call).text, label_seconds(costs->piece).text,
        label_seconds(costs->piece + MAX_REACH * costs->reach).text,
        label_rate(1 / costs->moved_byte).text, label_rate(1 / costs->unfiltered_byte).text);
}

static void note_filter_timing(const struct target *target, bool on_made_up_data,
                               struct messages *messages)
{
    if (!on_made_up_data)
        messages_note(messages, "This dataset's filter could not be timed here, so predictions "
                                "take it to be as fast as gzip.");
    else if (target->is_file)
        messages_note(messages, "This dataset could not be sampled, so its filter was timed on "
                                "made-up data.");
}

int calibrate_costs(struct target *target, const char *dir, struct messages *messages,
                    struct costs *costs)
{
    bool times_filters = can_time_filters(&target->imitation.filters);

    struct calibration calibration = {
        .target = {.scratch_dir = dir, .stored.size_ratio = 1},
    };
    *costs = usual_costs;
    costs->is_calibrated = true;

    step_begin("timing the library on this machine");
    int result = step_end(time_all(&calibration, times_filters ? &target->imitation : NULL, costs));
    if (scratch_remove(calibration.scratch_path) || result)
        return -1;

    step_begin("timing its filters on its data");
    int on_own_data = step_end(real_data_time_filters(target, costs));
    if (on_own_data < 0)
        return -1;

    if (on_own_data == 0 && target->dataset.layout.filtered)
        note_filter_timing(target, times_filters, messages);
    show_costs(costs);
    return 0;
}
