#include "advice/phrases.h"

#include "advice/savings.h"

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

/* The finding's title and saving are for all that are alike, and the model ran on one. */
static const char *before_and_after(const struct evidence *evidence, const char *cause,
                                    const char *cure, const struct prediction *cured)
{
    const struct prediction *present = &evidence->diagnosis->cures.present;

    return text_format("%s %s %s asked for take %s; with %s they take %s%s.", cause,
                       evidence->alike.label ? "In this one, the" : "The",
                       label_bytes(present->requested_bytes).text, prediction_phrase(present), cure,
                       prediction_phrase(cured),
                       present->sampled || cured->sampled ? " (sampled)" : "");
}

void cure_with_cache(struct finding *finding, const struct evidence *evidence, const char *cause)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    const struct prediction *cured = &diagnosis->cures.cached;
    const char *cure = cache_phrase(&cured->setup.cache);

    finding->message = before_and_after(evidence, cause, cure, cured);
    if (evidence->program.virtual_file)
        finding->message = text_format("%s That is for each source of the virtual dataset in %s, "
                                       "which passes its cache on to them all.",
                                       finding->message, evidence->program.virtual_file);

    finding->plan = plan_cache(cured);
    credit_by_model(finding, evidence, cured);
}

void cure_with_chunks(struct finding *finding, const struct evidence *evidence, const char *cause)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    const struct prediction *cured = &diagnosis->cures.rechunked;
    const char *cure =
        text_format("chunks of %s", label_shape(&cured->setup.layout.chunk, "x").text);
    finding->plan = plan_rechunk(cured);
    credit_by_model(finding, evidence, cured);

    if (evidence->program.profiled && cache_equal(&cured->setup.cache, &evidence->program.cache))
        finding->plan.sets_cache = false;
    else
        cure = text_format("%s and %s", cure, cache_phrase(&cured->setup.cache));
    finding->message = before_and_after(evidence, cause, cure, cured);

    const struct harm *worst = diagnosis->cures.harms.items;
    if (diagnosis->cures.harms.count > 0)
        finding->message =
            text_format("%s With those chunks, %s would take %s times as long.", finding->message,
                        worst->name, label_factor(worst->after_s / worst->before_s).text);
}
