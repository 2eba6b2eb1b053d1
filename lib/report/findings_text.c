#include "report/findings_text.h"

#include <string.h>

#define FINDINGS_SHOWN 12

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

static void print_finding(const json_t *finding, bool has_advice, FILE *out)
{
    ARENA_SCOPE;

    fprintf(out, "\nFinding: %s", text_safe(get_text(finding, KEY_code)));
    if (has_value(finding, KEY_dataset))
        fprintf(out, " in %s", text_safe(get_text(finding, KEY_dataset)));
    if (has_value(finding, KEY_file))
        fprintf(out, " (%s)", text_safe(get_text(finding, KEY_file)));
    fputc('\n', out);

    text_put_folded("  ", get_text(finding, KEY_message), out);
    if (!has_advice || is_interruption(finding)) {
        fputs("  Fix:\n", out);
        snippet_print(get_text(finding, KEY_fix), out);
    }
}

void findings_print(const json_t *report, FILE *out)
{
    const json_t *findings = get_value(report, KEY_findings);
    size_t count = json_array_size(findings);
    bool has_advice = get_value(report, KEY_advice) != NULL;

    print_notes(report, out);
    for (size_t i = 0; i < min_u64(count, FINDINGS_SHOWN); i++)
        print_finding(json_array_get(findings, i), has_advice, out);

    if (count > FINDINGS_SHOWN)
        fprintf(out, "\n... and %zu more findings; --format json has them all\n",
                count - FINDINGS_SHOWN);
}
