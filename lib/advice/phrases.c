#include "advice/phrases.h"

const char *prediction_phrase(const struct prediction *prediction)
{
    return text_format("%s%s %s and %s%s", prediction->sampled ? "about " : "",
                       label_count(prediction->calls).text,
                       prediction->calls == 1 ? "call" : "calls",
                       label_bytes(prediction->moved_bytes).text,
                       prediction->filter_passes > 0 ? " through the filters" : "");
}

static const char *cache_phrase(const struct cache *cache)
{
    if (!cache->bytes)
        return "the cache turned off";
    return text_format("a cache of %s with %s slots", label_bytes((double)cache->bytes).text,
                       label_count((double)cache->slots).text);
}

static const char *before_and_after(const char *cause, const struct prediction *present,
                                    const char *cure, const struct prediction *cured)
{
    return text_format("%s The %s asked for take %s; with %s they take %s%s.", cause,
                       label_bytes(present->requested_bytes).text, prediction_phrase(present), cure,
                       prediction_phrase(cured),
                       present->sampled || cured->sampled ? " (sampled)" : "");
}

void cure_with_cache(struct finding *finding, const struct diagnosis *diagnosis, const char *cause)
{
    const struct prediction *cured = &diagnosis->cures.cached;
    const char *cure = cache_phrase(&cured->setup.cache);

    finding->message = before_and_after(cause, &diagnosis->cures.present, cure, cured);
    finding->plan = plan_cache(cured);
}

void cure_with_chunks(struct finding *finding, const struct diagnosis *diagnosis, const char *cause)
{
    const struct prediction *cured = &diagnosis->cures.rechunked;
    const char *cure =
        text_format("chunks of %s and %s", label_shape(&cured->setup.layout.chunk, "x").text,
                    cache_phrase(&cured->setup.cache));

    finding->message = before_and_after(cause, &diagnosis->cures.present, cure, cured);
    finding->plan = plan_rechunk(cured);
}
