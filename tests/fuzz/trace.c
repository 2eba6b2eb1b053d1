/* Feeds libFuzzer's bytes to the trace reader, and whatever it accepts to the model. */
#include "access/summary.h"
#include "base/text.h"
#include "model/recorded.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void replay(struct recording *recording)
{
    const struct dataset *dataset = &recording->dataset;
    struct model_setup setup = recorded_setup(recording);
    setup.counts_pieces = true;
    struct traffic traffic;
    struct stream part;
    /* Larger ones are legitimate, but too slow to try by the thousand. */
    if (!recording->source.length || !dataset->layout.chunk.rank || recording->visits > 100000 ||
        layout_chunk_bytes(&dataset->layout) > 16 * MIB || setup.cache.slots > MIB)
        return;
    if (forecast(&setup, &recording->source, 0, &traffic) ||
        recorded_stream(&recording->source, &recording->dataset, 1, &part))
        __builtin_trap();
    (void)forecast_roughly(&setup, &part.typical);
    if (shape_elements(&dataset->layout.shape) < MIB &&
        recording_distinct(recording, ALL_TRANSFERS, &(uint64_t){0}))
        __builtin_trap();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct trace trace;
    int result = trace_parse(&trace, "fuzz", bytes, size);
    if ((result != 0) != (error_status() != 0))
        __builtin_trap();
    for (size_t i = 0; !result && i < trace.count; i++)
        replay(&trace.recordings[i]);
    trace_close(&trace);
    error_clear();
    arena_free(arena_current());
    return 0;
}
