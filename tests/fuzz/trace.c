/* Feeds libFuzzer's bytes to the trace reader, and whatever it accepts to the model. */
#include "access/summary.h"
#include "advice/replay.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void replay(struct recording *recording)
{
    const struct traced *dataset = &recording->dataset;
    struct model_setup setup = {dataset->layout,
                                dataset->cache,
                                {dataset->hdf5_major >= 2 ? 64 * KIB : 0, true},
                                .stored = replay_stored(recording),
                                .counts_pieces = true};
    struct traffic traffic;
    struct stream part;
    /* Larger ones are legitimate, but too slow to try by the thousand. */
    if (!recording->source.length || !dataset->layout.chunk.rank || recording->visits > 100000 ||
        layout_chunk_bytes(&dataset->layout) > 16 * MIB || dataset->cache.slots > MIB)
        return;
    if (forecast(&setup, &recording->source, 0, &traffic) || replay_part(recording, 1, &part))
        __builtin_trap();
    (void)forecast_roughly(&setup, &part.typical);
    if (shape_elements(&dataset->layout.shape) < MIB &&
        recording_distinct(recording, &(uint64_t){0}))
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
