#include "report/show/show.h"

#include "base/names.h"
#include "base/paths.h"

#include <string.h>

#define CALLERS_NAMED 3
#define FINDINGS_NAMED 3 /* beyond those that are shown */

/* `groups` has a text for each of the folded findings. */
static void fold_in(json_t *folded, struct names *groups, json_t *finding, size_t index)
{
    ARENA_SCOPE;
    const char *group = text_format("%zu", index);
    if (has_value(finding, KEY_group))
        group = text_format("%s %s", get_text(finding, KEY_code), get_text(finding, KEY_group));

    ssize_t number = names_add(groups, group);
    if (number < 0)
        return;

    json_t *first = json_array_get(folded, (size_t)number);
    if (first)
        put_real(first, KEY_saving_bytes,
                 get_real(first, KEY_saving_bytes) + get_real(finding, KEY_saving_bytes));
    else if (json_array_append_new(folded, json_copy(finding)))
        error_out_of_memory();
}

json_t *findings_fold(const json_t *report)
{
    const json_t *findings = get_value(report, KEY_findings);
    json_t *folded = json_array();
    struct names groups = {0};

    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!get_flag(json_array_get(findings, i), KEY_minor))
            fold_in(folded, &groups, json_array_get(findings, i), i);

    names_free(&groups);
    return folded;
}

static bool has_finding(const json_t *findings, const char *code)
{
    EACH (finding, findings)
        if (has_text(finding, KEY_code, code))
            return true;
    return false;
}

json_t *findings_not_in(const json_t *report, const json_t *other)
{
    json_auto_t *own = findings_fold(report);
    json_auto_t *others = findings_fold(other);
    json_t *rest = json_array();

    EACH (finding, own)
        if (!has_finding(others, get_text(finding, KEY_code)))
            add_value(rest, finding);
    return rest;
}

/* As one dataset, or one file. */
static const char *title_alone(const json_t *finding)
{
    const char *title = get_text(finding, KEY_code);

    if (has_value(finding, KEY_dataset))
        title = text_format("%s in %s", title, get_text(finding, KEY_dataset));
    if (has_value(finding, KEY_file))
        title = text_format("%s (%s)", title, get_text(finding, KEY_file));
    return title;
}

const char *finding_title(const json_t *finding)
{
    if (!has_value(finding, KEY_group))
        return title_alone(finding);

    const char *example =
        text_join(get_text(finding, KEY_file), has_value(finding, KEY_dataset) ? ":" : "",
                  get_text(finding, KEY_dataset));
    return text_format("%s in %s (%s alike, such as %s)", get_text(finding, KEY_code),
                       get_text(finding, KEY_group),
                       label_count(get_real(finding, KEY_members)).text, example);
}

bool finding_has_cure(const json_t *finding)
{
    return has_value(finding, KEY_saving_s) || !has_value(finding, KEY_cost_s);
}

const char *finding_place_and_gain(const json_t *finding, const json_t *report)
{
    double elapsed_s = get_real(get_value(report, KEY_summary), KEY_elapsed_s);
    bool has_cure = finding_has_cure(finding);
    double seconds = get_real(finding, has_cure ? KEY_saving_s : KEY_cost_s);
    const char *text = "";

    if (has_value(finding, KEY_site))
        text = text_format("At %s.", get_text(finding, KEY_site));
    if (seconds > 0 && elapsed_s > 0)
        return text_join(text, " ",
                         text_format("%s about %s, %.0f%% of the run.",
                                     has_cure ? "The fix saves" : "It takes",
                                     label_seconds(seconds).text, 100 * seconds / elapsed_s));
    if (get_value(finding, KEY_site) && has_value(finding, KEY_saving_bytes)) {
        const char *price =
            text_format(", and costs about %s", label_seconds(get_real(finding, KEY_added_s)).text);
        return text_join(text, " ",
                         text_format("The fix saves about %s of space%s.",
                                     label_bytes(get_real(finding, KEY_saving_bytes)).text,
                                     has_value(finding, KEY_added_s) ? price : ""));
    }
    if (has_value(finding, KEY_group) && has_value(finding, KEY_saving_bytes))
        return text_format("Mending them all saves about %s.",
                           label_bytes(get_real(finding, KEY_saving_bytes)).text);
    return text;
}

const char *alternative_title(const json_t *alternative)
{
    return text_format("Or the fix for %s saves about %s of the same time.",
                       get_text(alternative, KEY_code),
                       label_seconds(get_real(alternative, KEY_saving_s)).text);
}

void snippet_print(const char *lines, FILE *out)
{
    ARENA_SCOPE;

    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        fprintf(out, "    %s\n", text_safe(text_format("%.*s", length, lines)));

        lines += length;
        if (*lines == '\n')
            lines++;
    }
}

const char *fix_block_title(const struct fix_block *block)
{
    return block->is_for_shell ? "in a shell" : "in the program";
}

/* What is for the program and what is for a shell are never pasted together. */
static void print_fix(const char *title, const char *fix, FILE *out)
{
    struct fix_block block;

    for (const char *rest = fix; fix_next_block(&rest, &block); title = NULL) {
        if (title && !*rest)
            fprintf(out, "  %s:\n", title);
        else
            fprintf(out, "  %s%s %s:\n", title ? title : "And", title ? "," : "",
                    fix_block_title(&block));
        snippet_print(block.lines, out);
    }
}

const char *callers_sentence(const json_t *site)
{
    const char *list = "";
    size_t count = 0;

    EACH (caller, get_value(site, KEY_callers))
        if (get_real(caller, KEY_depth) == 1 && count++ < CALLERS_NAMED)
            list = text_join(list, ", ",
                             text_format("%s (%.0f%%)", path_name(get_text(caller, KEY_site)),
                                         100 * get_real(caller, KEY_share)));
    if (count > CALLERS_NAMED)
        list = text_format("%s and %zu more", list, count - CALLERS_NAMED);
    return *list ? text_format("Called from %s.", list) : "";
}

static void print_notes(const json_t *report, FILE *out)
{
    const json_t *notes = get_value(report, KEY_notes);

    if (json_array_size(notes) > 0 && json_array_size(report_rows(report)) > 0)
        fputc('\n', out);
    EACH (note, notes)
        text_put_folded("", as_text(note), out);
}

/* Advice takes it that the program has been mended of these. */
static bool is_interruption(const json_t *finding)
{
    return has_text(finding, KEY_code, "reopened") ||
           has_text(finding, KEY_code, "flush-per-write");
}

static void print_finding(const json_t *finding, const json_t *report, bool is_folded, FILE *out)
{
    ARENA_SCOPE;
    fprintf(out, "\nFinding: %s\n",
            text_safe(is_folded ? finding_title(finding) : title_alone(finding)));

    const char *gain = finding_place_and_gain(finding, report);
    if (*gain && (is_folded || get_value(finding, KEY_site)))
        text_put_folded(
            "  ", text_join(gain, *callers_sentence(finding) ? " " : "", callers_sentence(finding)),
            out);
    if (has_value(finding, KEY_source))
        fprintf(out, "  > %s\n", text_safe(get_text(finding, KEY_source)));
    text_put_folded("  ", get_text(finding, KEY_message), out);

    if (!get_value(report, KEY_advice) || is_interruption(finding)) {
        print_fix(finding_has_cure(finding) ? "Fix" : "To try", get_text(finding, KEY_fix), out);
    }

    EACH (other, get_value(finding, KEY_alternatives)) {
        const char *title = alternative_title(other);
        if (is_folded || get_value(report, KEY_advice)) {
            fprintf(out, "  %s%s\n", text_safe(title), is_folded ? " --full shows it." : "");
            continue;
        }
        text_put_folded("  ", text_format("%s %s", title, get_text(other, KEY_message)), out);
        print_fix("Its fix", get_text(other, KEY_fix), out);
    }
}

/* A line for each of the next few. */
static void print_further_findings(const json_t *findings, size_t first, FILE *out)
{
    ARENA_SCOPE;
    size_t count = json_array_size(findings);

    fprintf(out, "\n... and %zu more; --full shows all the findings\n", count - first);
    for (size_t i = first; i < min_u64(count, first + FINDINGS_NAMED); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *name =
            get_text(finding, has_value(finding, KEY_group) ? KEY_group : KEY_dataset);
        double saving_s = get_real(finding, KEY_saving_s);

        fprintf(out, "  %s%s%s%s\n", get_text(finding, KEY_code), *name ? " in " : "",
                text_safe(name),
                saving_s > 0 ? text_format(": about %s", label_seconds(saving_s).text) : "");
    }
}

static bool has_minor_findings(const json_t *report)
{
    EACH (finding, get_value(report, KEY_findings))
        if (get_flag(finding, KEY_minor))
            return true;
    return false;
}

void findings_print(const json_t *report, const struct view *view, size_t most, FILE *out)
{
    print_notes(report, out);
    if (view->is_full) {
        EACH (finding, get_value(report, KEY_findings))
            print_finding(finding, report, false, out);
        return;
    }

    json_auto_t *findings = findings_fold(report);
    size_t count = json_array_size(findings);
    for (size_t i = 0; i < min_u64(count, most); i++)
        print_finding(json_array_get(findings, i), report, true, out);

    if (count > most)
        print_further_findings(findings, most, out);
    else if (has_minor_findings(report))
        fputs("\nWhat would save little is left out; --full shows it.\n", out);
}
