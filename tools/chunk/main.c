#include "app/output.h"
#include "app/tool.h"
#include "show.h"
#include "study.h"
#include "team/team.h"

enum {
    MODEL = DATASET_OPTIONS_END,
    FILE_NAME,
    DATASET,
    FRESH,
    TRACE,
    PATTERN,
    OP,
    WINDOW,
    SCALE,
    COUNT,
    CACHE,
    SLOTS,
    W0,
    EXACT,
    ADVISE,
    MEMORY,
    VERIFY
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "The dataset (default 2000x2000 bytes in 100x100 chunks):", 1},
    {"file", FILE_NAME, "FILE", 0, "Your own file, which is only read; writes go to a scratch copy",
     0},
    {"dataset", DATASET, "PATH", 0, "The dataset in --file or --trace", 0},
    {"shape", OPTION_SHAPE, "SHAPE", 0, "A made-up dataset instead of a file, such as 8x30x717", 0},
    {"chunk", OPTION_CHUNK, "SHAPE", 0, "The chunks of a made-up dataset (default: at most 1 MiB)",
     0},
    {"type", OPTION_TYPE, "TYPE", 0, TYPE_HELP " (default u8)", 0},
    {"filter", OPTION_FILTER, "LIST", 0, FILTER_HELP, 0},
    {"fresh", FRESH, NULL, 0, "Start with no chunk written", 0},
    {NULL, 0, NULL, 0, "The accesses:", 2},
    {"window", WINDOW, "SHAPE[@WEIGHT]", 0,
     "What one call selects, with : for a whole axis, such as 1,:,: (repeat it for a mix)", 0},
    {"scale", SCALE, "SWEEP", 0, "Windows as multiples of a chunk, such as 0.5:5:0.5", 0},
    {"pattern", PATTERN, "LIST", 0,
     "The order of the windows: rowmaj (the default), colmaj, diag or random", 0},
    {"op", OP, "LIST", 0, "read (the default), write or read,write", 0},
    {"count", COUNT, "N", 0, "Only the first N windows", 0},
    {"trace", TRACE, "FILE", 0, "Replay the datasets and accesses that h5prof --trace recorded", 0},
    {NULL, 0, NULL, 0,
     "The cache (default: the library's; 25chunks and w0 0 for the classic dataset):", 3},
    {"cache", CACHE, "SWEEP", 0, "Its size, such as 4MiB, 25chunks or 1M:64M:x2", 0},
    {"slots", SLOTS, "N", 0, "Its hash slots", 0},
    {"w0", W0, "NUMBER", 0, "Its preference, 0 to 1, for evicting chunks that are used up", 0},
    {NULL, 0, NULL, 0, "Prediction:", 4},
    {"model", MODEL, NULL, 0, "Predict the traffic instead of measuring it; no data is read", 0},
    {"exact", EXACT, NULL, 0, "Model every access, however many, instead of a sample", 0},
    {"advise", ADVISE, NULL, 0, "Model, then find the best cache and chunk shape", 0},
    {"memory", MEMORY, "SIZE", 0, "The most that advice may spend on the cache (default 256MiB)",
     0},
    {"verify", VERIFY, NULL, 0, "Advise, then run the present and advised settings on a sample", 0},
    {0}};

static int parse(void *state, int key, const char *value, struct options *shared)
{
    struct request *request = state;
    if (key != MODEL && key != ARGP_KEY_ARG && key != ARGP_KEY_END)
        request->classic = false;
    switch (key) {
    case FILE_NAME:
        request->file = value;
        output_protect(value);
        return 0;
    case TRACE:
        request->trace = value;
        output_protect(value);
        return 0;
    case DATASET:
        request->dataset = value;
        return 0;
    case FRESH:
        request->fresh = true;
        return 0;
    case PATTERN:
        return parse_choices("--pattern", value, order_names, &request->orders);
    case OP:
        return parse_choices("--op", value, (const char *const[]){"read", "write", NULL},
                             &request->operations);
    case WINDOW:
        return request_add_window(request, value);
    case SCALE:
        return parse_sweep("--scale", value, VALUE_REAL, &request->scales);
    case COUNT:
        return parse_count("--count", value, 1, MAX_SIZE, &request->count);
    case CACHE:
        return parse_sweep("--cache", value, VALUE_CACHE, &request->caches);
    case SLOTS:
        return parse_count("--slots", value, 0, MAX_SLOTS, &request->slots);
    case W0:
        return parse_real("--w0", value, 0, 1, &request->w0);
    case MODEL:
        request->model = true;
        return 0;
    case EXACT:
        request->exact = true;
        return 0;
    case ADVISE:
        request->advise = true;
        return 0;
    case MEMORY:
        return parse_size("--memory", value, KIB, &request->memory_bytes);
    case VERIFY:
        request->verify = true;
        return 0;
    case ARGP_KEY_ARG:
        return options_argument(shared, value);
    case ARGP_KEY_END:
        request->shared = shared;
        request->classic &= team_size() == 1;
        if (request->classic && !request->model && !shared->plot)
            shared->plot = ".";
        return request_settle(request);
    default:
        request->typed |= key == OPTION_TYPE;
        return dataset_option_parse(&request->spec, key, value);
    }
}

static int open_target(struct study *study)
{
    const struct request *request = study->request;
    struct target *target = &study->target;
    const struct layout *layout = &target->dataset.layout;
    json_t *parameters = report_parameters(study->report);
    if (!request->file)
        target_from_made_up(target, &request->spec);
    if (request->file ? target_from_file(target, request->file, request->dataset)
                      : h5_default_cache(&target->default_cache))
        return -1;
    if (request->classic_dataset)
        target->default_cache = (struct cache){25 * layout_chunk_bytes(layout), 521, 0};
    put_text(parameters, KEY_dataset, target->dataset.name);
    put_dataset(parameters, &target->dataset);
    put_count(parameters, KEY_chunk_bytes,
              layout->chunk.rank ? layout_chunk_bytes(layout) : UINT64_MAX);
    return 0;
}

static int run_study(struct study *study)
{
    const struct request *request = study->request;
    const struct dataset *description = &study->target.dataset;
    struct costs costs;
    if (open_target(study))
        return -1;
    const char *exemption = target_why_uncached(&study->target);
    if (exemption) {
        report_note(study->report, exemption);
        if (description->storage == STORAGE_CONTIGUOUS && dataset_elements(description) &&
            description->layout.shape.rank && datatype_is_number(&study->target.imitation.type))
            report_note(study->report,
                        text_format("To see what chunks would do for it, give --shape %s "
                                    "--type %s instead of --file and --dataset.",
                                    label_shape(&description->layout.shape, "x").text,
                                    datatype_name(&study->target.imitation.type).text));
        bool readable = description->storage == STORAGE_CONTIGUOUS &&
                        dataset_elements(description) && description->layout.shape.rank;
        bool asked = request->window_count && team_size() == 1 && !request->model &&
                     !request->fresh && request->operations == 1U << OP_READ;
        return readable && asked && (study_plan(study) || study_rows(study)) ? -1 : 0;
    }
    if (study_plan(study) || stored_chunks_find(&study->target, request->fresh) ||
        study_rows(study))
        return -1;
    /* Findings go by rank 0's share. */
    if (team_rank() > 0 || request->classic ||
        (request->classic_dataset && !request->advise && !request->shared->plot))
        return 0;
    put_flag(report_parameters(study->report), KEY_diagnosed, !request->classic_dataset);
    if (!request->advise)
        return study_conclude(study, &usual_costs, NULL);
    return study_calibrate(study, &costs)
               ? -1
               : study_conclude(study, &costs, put_object(study->report, KEY_advice));
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    struct study study = {state,
                          {.scratch_dir = shared->dir, .seed = shared->seed},
                          h5_cache_rules(),
                          .report = report};
    request_describe(study.request, report_parameters(report));
    int result = study.request->trace ? study_trace(&study) : run_study(&study);
    study_close(&study);
    return result;
}

int main(int argc, char **argv)
{
    static struct request request = {.slots = UINT64_MAX, .w0 = -1, .classic = true};
    request.spec = dataset_plain();
    const struct tool tool = {
        .name = "chunk",
        .doc = "Measure how well HDF5's chunk cache serves an access pattern, and find the cache "
               "and chunk "
               "shape that would.\v"
               "With no options, the classic test prints its table and writes x-gnuplot. For your "
               "own file:\n"
               "  chunk --file data.h5 --dataset /temp --window :,1,1 --advise",
        .options = options,
        .fields = KEYS(KEY_name, KEY_file, KEY_dataset, KEY_window, KEY_scale, KEY_weight,
                       KEY_cache_bytes, KEY_slots, KEY_w0, KEY_requested_bytes, KEY_distinct_bytes,
                       KEY_read_bytes, KEY_written_bytes, KEY_read_calls, KEY_write_calls,
                       KEY_metadata_bytes, KEY_efficiency, TIMED_KEYS, KEY_hits, KEY_misses,
                       KEY_capacity_evictions, KEY_collision_evictions, KEY_peak_cache_bytes,
                       KEY_model_s, KEY_estimated, KEY_sampled, KEY_ranks, KEY_shared_chunks,
                       KEY_slowest_rank, KEY_imbalance),
        .parse = parse,
        .measure = measure,
        .print = chunk_print,
        .plot = chunk_plot};
    tool_main(&tool, &request, argc, argv);
}
