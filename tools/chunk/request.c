#include "request.h"

#include "access/pattern.h"
#include "model/prediction.h"
#include "team/team.h"

#include <math.h>
#include <string.h>

int request_add_window(struct request *request, const char *text)
{
    const char *at = strchr(text, '@');
    if (request->window_count == MAX_WINDOWS)
        return fail_usage("--window: at most %d can be given", MAX_WINDOWS);
    struct window *window = &request->windows[request->window_count++];
    window->weight = 1;
    return parse_shape("--window", at ? text_format("%.*s", (int)(at - text), text) : text, true,
                       &window->shape) ||
                   (at && parse_real("--window weight", at + 1, 1e-9, 1e9, &window->weight))
               ? -1
               : 0;
}

/* Halves the longest axis until a chunk fits any HDF5's default cache. */
static struct shape starting_chunk(const struct dataset *spec)
{
    struct layout layout = spec->layout;
    for (layout.chunk = spec->layout.shape; layout_chunk_bytes(&layout) > MIB;) {
        unsigned longest = 0;
        for (unsigned i = 1; i < layout.chunk.rank; i++)
            longest = layout.chunk.dim[i] > layout.chunk.dim[longest] ? i : longest;
        layout.chunk.dim[longest] = ceil_div(layout.chunk.dim[longest], 2);
    }
    return layout.chunk;
}

static int check_together(const struct request *request)
{
    const struct dataset *spec = &request->spec;
    bool described =
        spec->layout.shape.rank || spec->layout.chunk.rank || request->typed || spec->filters.count;
    if (request->trace &&
        (described || request->fresh || request->window_count || request->scales.count ||
         request->orders || request->operations || request->count))
        return fail_usage(
            "--trace has its own layouts and accesses; it goes with --dataset, --file, "
            "--cache, --slots, --w0, --model and --advise");
    if (request->file && described)
        return fail_usage("--file has its own layout; leave out --shape, --chunk, --type and "
                          "--filter, or --file");
    if (request->dataset && !request->file && !request->trace)
        return fail_usage("--dataset needs --file; for example --file data.h5 --dataset /x");
    if (request->window_count && request->scales.count)
        return fail_usage("--window and --scale both choose the windows; give one of them");
    if (request->advise && request->caches.count > 1)
        return fail_usage("--advise starts from one present --cache, not a sweep");
    return 0;
}

int request_settle(struct request *request)
{
    struct dataset *spec = &request->spec;
    request->advise |= request->verify;
    if (team_size() > 1 && (request->trace || request->advise || request->fresh ||
                            request->operations > 1U << OP_READ))
        return fail_usage("ranks share out the windows of a read; run writes, --trace and --advise "
                          "without mpirun");
    if (team_size() > 1)
        request->operations = 1U << OP_READ;
    if (check_together(request))
        return -1;
    request->model |= request->advise || request->exact;
    request->classic_dataset = !spec->layout.shape.rank && !request->file && !request->trace;
    if (!request->memory_bytes)
        request->memory_bytes = DEFAULT_MEMORY;
    if (request->trace)
        return 0;
    if (request->classic_dataset)
        spec->layout.shape = (struct shape){2, {2000, 2000}};
    if (!request->file && !spec->layout.chunk.rank)
        spec->layout.chunk =
            request->classic_dataset ? (struct shape){2, {100, 100}} : starting_chunk(spec);
    bool sweep = request->classic_dataset && !request->window_count;
    if (!request->orders)
        request->orders = 1U << ORDER_ROWMAJ | (sweep ? 1U << ORDER_DIAG : 0);
    if (!request->operations)
        request->operations =
            request->fresh ? 1U << OP_WRITE : 1U << OP_READ | (sweep ? 1U << OP_WRITE : 0);
    dataset_set_chunk(spec, &spec->layout.chunk);
    return request->file ? 0 : dataset_options_check(spec);
}

struct cache request_cache(const struct request *request, size_t which, const struct layout *layout,
                           const struct cache *usual)
{
    struct cache cache = {usual->bytes,
                          request->slots == UINT64_MAX ? usual->slots : request->slots,
                          request->w0 < 0 ? usual->w0 : request->w0};
    if (which < request->caches.count) {
        const struct sweep_value *value = &request->caches.values[which];
        cache.bytes =
            min_u64(MAX_SIZE, capped_product((uint64_t)value->number,
                                             value->in_chunks ? layout_chunk_bytes(layout) : 1));
    }
    return cache;
}

void request_describe(const struct request *request, json_t *parameters)
{
    const char *caches = "";
    for (size_t i = 0; i < request->caches.count; i++)
        caches = text_join(caches, ",",
                           label_format("%.0f%s", request->caches.values[i].number,
                                        request->caches.values[i].in_chunks ? "chunks" : "")
                               .text);
    put_text(parameters, KEY_test,
             request->classic ? "classic"
             : request->trace ? "trace"
                              : "windows");
    put_text(parameters, KEY_file, request->file);
    put_text(parameters, KEY_trace, request->trace);
    put_text(parameters, KEY_pattern, chosen_names(request->orders, order_names));
    put_text(parameters, KEY_op,
             chosen_names(request->operations, (const char *const[]){"read", "write", NULL}));
    put_count(parameters, KEY_count, request->count ? request->count : UINT64_MAX);
    put_text(parameters, KEY_cache, *caches ? caches : NULL);
    put_count(parameters, KEY_slots, request->slots);
    put_real(parameters, KEY_w0, request->w0 < 0 ? NAN : request->w0);
    put_flag(parameters, KEY_fresh, request->fresh);
    put_flag(parameters, KEY_model, request->model);
    put_flag(parameters, KEY_advise, request->advise);
    put_count(parameters, KEY_memory_bytes, request->memory_bytes);
    put_count(parameters, KEY_seed, request->shared->seed);
}
