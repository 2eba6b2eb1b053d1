/* What the user asked chunk to do. */
#ifndef CHUNK_REQUEST_H
#define CHUNK_REQUEST_H

#include "app/dataset_options.h"
#include "app/values.h"
#include "dataset/create.h"
#include "report/dataset_json.h"
#include "report/report.h"

#define MAX_WINDOWS 64
#define MAX_ROWS 100000

struct request {
    struct dataset spec;
    const char *file, *dataset, *trace;
    bool fresh, typed;
    unsigned orders, operations; /* a bit for each enum order and enum operation */
    size_t window_count;

    struct window {
        struct shape shape;
        double weight;
    } windows[MAX_WINDOWS];
    struct sweep scales, caches;
    uint64_t count, memory_bytes;
    uint64_t slots; /* UINT64_MAX unless given */
    double w0;      /* negative unless given */
    bool model, exact, advise, verify;
    bool classic_dataset; /* neither --shape, --file nor --trace was given */
    bool classic;         /* nor anything else that changes the classic test */
    const struct options *shared;
};

int request_add_window(struct request *request, const char *text);
/* Fills in the defaults that do not depend on the dataset, and checks the options against each
 * other. */
int request_settle(struct request *request);
/* The cache for one value of --cache, with whatever was not given taken from `usual`. */
struct cache request_cache(const struct request *request, size_t which, const struct layout *layout,
                           const struct cache *usual);
void request_describe(const struct request *request, json_t *parameters);

#endif
