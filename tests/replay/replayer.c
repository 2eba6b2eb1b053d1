/* h5prof-replay [SCALE] <RECORDINGS: diagnoses each, with all its times multiplied by SCALE, and
 * prints a line of JSON for it. Beside h5prof's `findings` and `summary`, that has `cures`: those
 * that were chosen, each with its saving and the lines whose time it claims. */
#include "evidence_json.h"

#include "advice/diagnosis/internal.h"

#include <ctype.h>
#include <stdlib.h>

/* The names of copies go by which files exist. For a recording, none does. */
int __wrap_access(const char *path, int mode); /* NOLINT(*reserved-identifier, cert-dcl*) */

int __wrap_access(const char *path, int mode) /* NOLINT(*reserved-identifier, cert-dcl*) */
{
    (void)path, (void)mode;
    errno = ENOENT;
    return -1;
}

static const char *name_of(const struct cure *cure)
{
    static const struct {
        const struct cure *cure;
        const char *name;
    } cures[] = {

#define CURE(name) {&cure_##name, #name},
#include "advice/cures/cures.def"
#undef CURE
    };

    size_t i = 0;
    while (cures[i].cure != cure)
        i++;
    return cures[i].name;
}

static json_t *claimed_lines(const struct evidence *evidence, const struct choice *choice)
{
    json_t *lines = json_object();

    for (size_t i = 0; i < choice->count; i++)
        for (size_t j = 0; j < choice->proposals[i]->claim_count; j++) {
            const struct claim *claim = &choice->proposals[i]->claims[j];
            const char *place = bucket_site(evidence, claim->bucket).place;
            if (place && claim->after_s < claim->before_s)
                put_named_real(lines, place,
                               json_number_value(json_object_get(lines, place)) + claim->before_s -
                                   claim->after_s);
        }
    return lines;
}

static int add_cures(json_t *result, const struct evidence *evidence)
{
    struct candidates all;
    if (choose_cures(evidence, &all))
        return -1;

    json_t *cures = put_named_array(result, "cures");
    for (const struct candidate *next = all.items; next < all.items + all.count; next++)
        if (next->is_taken)
            json_array_append_new(cures, json_pack("{ss sf so}", "name", name_of(next->cure),
                                                   "saving_s", next->choice->saving_s, "lines",
                                                   claimed_lines(evidence, next->choice)));
    return 0;
}

static int replay(json_t *recording, double scale)
{
    ARENA_SCOPE;
    struct evidence evidence;
    json_object_del(recording, "source"); /* the text of its lines, for the tests */
    if (evidence_from_json(recording, &evidence))
        return -1;

    evidence.elapsed_s *= scale;
    evidence.unsampled_s *= scale;
    for (size_t i = 0; i < evidence.bucket_count; i++)
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            evidence.buckets[i].seconds[kind] *= scale;

    json_t *result = diagnosis_to_json(&evidence);
    bool failed = !result || add_cures(result, &evidence);
    if (!failed && (json_dumpf(result, stdout, 0) || putchar('\n') == EOF))
        failed = fail_errno("cannot print");

    json_decref(result);
    return failed ? -1 : 0;
}

static bool has_more(FILE *in)
{
    int next = getc(in);
    while (isspace(next))
        next = getc(in);
    return ungetc(next, in) != EOF;
}

int main(int argc, char **argv)
{
    ARENA_SCOPE;
    double scale = argc > 1 ? strtod(argv[1], NULL) : 1;
    int result = argc > 2 || !(scale > 0) ? fail("usage: h5prof-replay [SCALE] <RECORDINGS") : 0;

    while (result == 0 && has_more(stdin)) {
        json_error_t error;
        json_t *recording = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, &error);
        result = recording ? replay(recording, scale) : fail("line %d: %s", error.line, error.text);
        json_decref(recording);
    }

    if (result)
        (void)fprintf(stderr, "h5prof-replay: %s\n", error_message());
    error_clear();
    return result ? 1 : 0;
}
