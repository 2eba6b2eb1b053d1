#include "changes.h"

#include "html.h"
#include "report/compare/compare.h"

#include <stdlib.h>
#include <string.h>

const char *changes_find(json_t *after, const json_t *before)
{
    if (!has_text(after, KEY_tool, get_text(before, KEY_tool)))
        return "Not compared: they are of different tools";
    if (comparison_add(after, before, DEFAULT_THRESHOLD_PERCENT, false) >= 0)
        return NULL;

    const char *obstacle = text_format("Not compared: %s", error_message());
    error_clear();
    return obstacle;
}

const char *changes_outcome(const json_t *after)
{
    const json_t *comparison = get_value(after, KEY_comparison);
    double regressions = get_real(comparison, KEY_regressions);

    if (regressions > 0)
        return text_format("%.0f regression%s", regressions, regressions == 1 ? "" : "s");
    return get_real(comparison, KEY_inconclusive) > 0 ? "inconclusive" : "no regression";
}

void changes_write(const json_t *after, FILE *out)
{
    char *text = NULL;
    size_t length;
    FILE *memory = open_memstream(&text, &length);
    if (!memory) {
        error_out_of_memory();
        return;
    }

    comparison_print(after, memory);
    if (fclose(memory) || !text)
        error_out_of_memory();
    else
        html_element("pre", text + strspn(text, "\n"), out);
    free(text);
}
