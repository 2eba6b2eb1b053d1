#include "report/document/document.h"

#include "advice/wording/wording.h"

/* A command, or an option of a tool's. No line of code starts so. */
static bool is_for_shell(const char *line)
{
    static const char *const starts[] = {"h5rewrite ",  "h5prof ",  "h5boost ", "chunk --",
                                         "overhead --", "nccopy -", "export ",  "-"};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(line, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* A comment stays with the line before it. */
bool fix_next_block(const char **fix, struct fix_block *block)
{
    const char *start = *fix, *end = start;
    block->is_for_shell = is_for_shell(start);

    for (; **fix && (*fix == start || **fix == '#' || is_for_shell(*fix) == block->is_for_shell);
         *fix = end + (*end != '\0'))
        end = *fix + strcspn(*fix, "\n");

    block->lines = text_format("%.*s", (int)(end - start), start);
    return *start;
}

static void put_fix(json_t *object, const char *fix)
{
    ARENA_SCOPE;
    const char *code = "", *commands = "";
    put_text(object, KEY_fix, fix);

    for (struct fix_block block; fix_next_block(&fix, &block);) {
        const char **lines = block.is_for_shell ? &commands : &code;
        *lines = text_join(*lines, "\n", block.lines);
    }
    put_text(object, KEY_fix_code, *code ? code : NULL);
    put_text(object, KEY_fix_commands, *commands ? commands : NULL);
}

static void put_alternative(json_t *object, const struct alternative *alternative)
{
    put_text(object, KEY_code, alternative->code);
    put_text(object, KEY_message, alternative->advice.message);
    put_fix(object, alternative->advice.fix);
    put_real(object, KEY_saving_s, alternative->saving_s);
}

static void put_finding(json_t *object, const struct finding *finding, unsigned optional_keys)
{
    put_text(object, KEY_code, finding->code);
    put_text(object, KEY_dataset, finding->dataset);
    put_text(object, KEY_message, finding->message);
    put_fix(object, finding->fix);

    if (optional_keys & FINDINGS_WITH_FILE)
        put_text(object, KEY_file, finding->file);
    if (optional_keys & FINDINGS_WITH_SITE)
        put_text(object, KEY_site, finding->site);
    if (optional_keys & FINDINGS_WITH_SAVED_BYTES || finding->saving_bytes != UNKNOWN)
        put_count(object, KEY_saving_bytes, finding->saving_bytes);
    if (optional_keys & FINDINGS_WITH_SAVED_TIME) {
        put_real(object, KEY_saving_s, finding->saving_s);
        put_flag(object, KEY_minor, finding->is_minor);
    }

    if (finding->added_s > 0)
        put_real(object, KEY_added_s, finding->added_s);
    if (finding->cost_s > 0)
        put_real(object, KEY_cost_s, finding->cost_s);
    for (size_t i = 0; i < finding->alternative_count; i++)
        put_alternative(add_object(put_array(object, KEY_alternatives)), &finding->alternatives[i]);
    if (finding->boost_saving_s > 0)
        put_real(object, KEY_boost_saving_s, finding->boost_saving_s);
    if (finding->alike.label) {
        put_text(object, KEY_group, finding->alike.label);
        put_count(object, KEY_members, finding->alike.members);
    }
}

static void put_rewrite(json_t *entry, const struct rewrites *rewrites,
                        const struct rewrite *rewrite)
{
    put_text(entry, KEY_file, rewrites->files.texts[rewrite->file]);
    put_text(entry, KEY_dataset, rewrite->dataset);
    if (!rewrite->dataset) {
        put_count(entry, KEY_page_bytes, rewrite->page_bytes ? rewrite->page_bytes : UNKNOWN);
        put_text(entry, KEY_file_format, rewrite->renews_format ? "latest" : NULL);
        if (rewrite->shrinks)
            put_flag(entry, KEY_auto, true);
        return;
    }

    put_shape(entry, KEY_shape, &rewrite->shape);
    put_text(entry, KEY_type, rewrite->type);
    if (rewrite->chunk.rank > 0)
        put_shape(entry, KEY_chunk, &rewrite->chunk);
    else
        put_text(entry, KEY_chunk, storage_names[STORAGE_CONTIGUOUS]);
    put_text(entry, KEY_filter, rewrite->filter);
}

void report_put_plan(json_t *report, const struct rewrites *rewrites)
{
    json_t *plan = put_array(report, KEY_plan);
    json_array_clear(plan);

    for (size_t i = 0; i < rewrites->count; i++)
        put_rewrite(add_object(plan), rewrites, &rewrites->items[i]);
}

void report_add_findings(json_t *report, const struct findings *findings, unsigned optional_keys)
{
    json_t *list = put_array(report, KEY_findings);

    for (size_t i = 0; i < findings->count; i++)
        put_finding(add_object(list), &findings->items[i], optional_keys);
    report_put_plan(report, &findings->rewrites);
}
