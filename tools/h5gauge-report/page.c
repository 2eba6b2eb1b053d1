#include "page.h"

#include "app/scratch.h"
#include "report/compare.h"
#include "suite.h"

#include <stdlib.h>
#include <string.h>

#define FINDINGS_SHOWN 20
#define FIELDS                                                                                     \
    KEYS(KEY_name, KEY_file, KEY_dataset, KEY_index, KEY_window, KEY_request_bytes, KEY_depth,     \
         KEY_cache_bytes, KEY_chunks, KEY_bytes_per_s, KEY_run_rsd, KEY_ratio, KEY_opens,          \
         KEY_calls, KEY_total_s, KEY_self_s, KEY_requested_bytes, KEY_read_bytes, KEY_read_calls,  \
         KEY_written_bytes, KEY_write_calls, KEY_efficiency, KEY_logical_bytes, KEY_stored_bytes,  \
         KEY_index_bytes, KEY_padding_bytes, KEY_bytes_per_chunk, KEY_elapsed_s, KEY_median_s,     \
         KEY_p99_s, KEY_path, KEY_skipped, KEY_error)

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src "
    "'unsafe-inline'\">\n"
    "<title>h5gauge report</title>\n<style>\n"
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1b1f23; background: #fff; max-width: "
    "78rem; "
    "margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }\n"
    "h1 { margin-bottom: 0 } h2 { border-bottom: 2px solid #0072b2; margin-top: 2rem } h3 { "
    "margin: 1.4rem 0 "
    ".4rem }\n"
    "h3 small, .set, .quiet { color: #57606a; font-weight: normal } nav a { margin-right: 1rem; "
    "color: "
    "#0072b2; display: inline-block }\n"
    ".sets, .plots { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, "
    "minmax(min(100%, "
    "28rem), 1fr)) }\n"
    ".plots { grid-template-columns: repeat(auto-fill, minmax(min(100%, 28rem), 1fr)) } .sets > "
    "div { "
    "min-width: 0 }\n"
    ".set { font-size: .85rem; border-bottom: 1px solid #d0d7de } img { width: 100%; height: auto "
    "}\n"
    "ul { margin: .3rem 0; padding-left: 1.2rem } .warning { color: #8a4b00 } summary { cursor: "
    "pointer }\n"
    "pre { background: #f6f8fa; padding: .6rem; font-size: .82rem } pre, .scroll { overflow-x: "
    "auto }\n"
    "table { border-collapse: collapse; font-size: .85rem; white-space: nowrap; "
    "font-variant-numeric: "
    "tabular-nums }\n"
    "th, td { padding: .15rem .6rem; text-align: left } .n { text-align: right } "
    "tr:nth-child(even) { "
    "background: #f6f8fa }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem; font-size: .85rem } "
    "dd { "
    "margin: 0 } dt { color: #57606a }\n"
    "</style></head><body>\n<h1>h5gauge report</h1>\n";

struct page {
    const struct set *sets;
    size_t count;
    json_t *names; /* of the results, in order, each with a report that has it */
    const char *dir;
    FILE *out;
};

static int put_answers(const struct page *page, const json_t *report)
{
    json_auto_t *answers = answers_of(report);
    fputs("<ul>\n", page->out);
    EACH (answer, answers)
        html_element("li", as_text(answer), page->out);
    EACH (warning, get_value(report, KEY_warnings))
        html_element("li class=\"warning\"", text_format("Warning: %s", as_text(warning)),
                     page->out);
    fputs("</ul>\n", page->out);
    return 0;
}

static int put_findings(const struct page *page, const json_t *report)
{
    const json_t *findings = get_value(report, KEY_findings);
    for (size_t i = 0; i < min_u64(json_array_size(findings), FINDINGS_SHOWN); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *where =
            text_join(get_text(finding, KEY_file), " ", get_text(finding, KEY_dataset));
        html_element("strong",
                     *where ? text_format("%s in %s", get_text(finding, KEY_code), where)
                            : get_text(finding, KEY_code),
                     page->out);
        html_element("p", get_text(finding, KEY_message), page->out);
        html_element("pre", get_text(finding, KEY_fix), page->out);
    }
    if (json_array_size(findings) > FINDINGS_SHOWN)
        fprintf(page->out, "<p>The saved result has all %zu findings.</p>\n",
                json_array_size(findings));
    if (!json_array_size(findings))
        fputs("<p>None.</p>\n", page->out);
    return 0;
}

static int put_plots(const struct page *page, const json_t *report)
{
    const char *folder = scratch_folder(page->dir);
    return (!folder || suite_plot(get_text(report, KEY_tool), get_text(report, KEY_path), folder) ||
                    html_plots(folder, page->out)
                ? -1
                : 0) |
           scratch_remove(folder);
}

static int put_tables(const struct page *page, const json_t *report)
{
    fprintf(page->out, "<details%s><summary>%zu %s</summary>\n",
            json_array_size(report_rows(report)) <= 20 ? " open" : "",
            json_array_size(report_rows(report)),
            json_array_size(report_rows(report)) == 1 ? "row" : "rows");
    html_table(report_rows(report), FIELDS, page->out);
    html_table(get_value(report, KEY_datasets), FIELDS, page->out);
    EACH (note, get_value(report, KEY_notes))
        html_element("p class=\"quiet\"", as_text(note), page->out);
    fputs("</details>\n", page->out);
    return 0;
}

static int put_environment(const struct page *page, const json_t *report)
{
    const json_t *environment = report_environment(report);
    fputs("<details>", page->out);
    html_element("summary",
                 text_format("HDF5 %s; %s; %s; %s; h5gauge %s; %s", get_text(environment, KEY_hdf5),
                             get_text(environment, KEY_file_system), get_text(environment, KEY_cpu),
                             get_text(environment, KEY_kernel), get_text(report, KEY_version),
                             get_text(report, KEY_date)),
                 page->out);
    html_pairs(environment, page->out);
    html_pairs(report_parameters(report), page->out);
    fputs("</details>\n", page->out);
    return 0;
}

static void put_heading(const struct page *page, const char *name, const json_t *report)
{
    fprintf(page->out, "<h3>%s ", answers_heading(report));
    html_element("small", name, page->out);
    fputs("</h3>\n", page->out);
}

/* A heading for each result, and under it a column for each set. */
static int put_section(const struct page *page, const char *title,
                       int (*put)(const struct page *, const json_t *))
{
    const char *name;
    json_t *any;
    size_t shown = 0;
    fprintf(page->out, "<h2 id=\"%s\">%s</h2>\n", title, title);
    json_object_foreach (page->names, name, any) {
        size_t findings = 0;
        for (size_t i = 0; i < page->count; i++)
            findings += json_array_size(
                get_value(json_object_get(page->sets[i].results, name), KEY_findings));
        if (put == put_findings && !findings)
            continue;
        put_heading(page, name, any);
        fputs("<div class=\"sets\">\n", page->out);
        for (size_t i = 0; i < page->count; i++) {
            const json_t *report = json_object_get(page->sets[i].results, name);
            fputs("<div>\n", page->out);
            if (page->count > 1)
                html_element("div class=\"set\"", page->sets[i].title, page->out);
            if (!report)
                fputs("<p class=\"quiet\">Not in this set.</p>\n", page->out);
            else if (put(page, report))
                return -1;
            fputs("</div>\n", page->out);
        }
        fputs("</div>\n", page->out);
        shown++;
    }
    if (!shown)
        fputs("<p>None.</p>\n", page->out);
    return 0;
}

static void put_change(json_t *after, const json_t *before, FILE *out)
{
    char *text = NULL;
    size_t length;
    if (strcmp(get_text(after, KEY_tool), get_text(before, KEY_tool)) != 0)
        (void)fail("they are of different tools");
    if (error_status() || comparison_add(after, before, 5, false) < 0) {
        html_element("p", text_format("Not compared: %s", error_message()), out);
        error_clear();
        return;
    }
    FILE *memory = open_memstream(&text, &length);
    if (memory)
        comparison_print(after, memory);
    if (!memory || fclose(memory) || !text)
        error_out_of_memory();
    else
        html_element("pre", text + 1, out);
    free(text);
}

static void put_changes(const struct page *page)
{
    const char *name;
    json_t *after;
    fputs("<h2 id=\"Changes\">Changes</h2>\n", page->out);
    json_object_foreach (page->sets[1].results, name, after) {
        const json_t *before = json_object_get(page->sets[0].results, name);
        if (!before)
            continue;
        put_heading(page, name, after);
        put_change(after, before, page->out);
    }
}

int page_write(const struct set *sets, size_t count, const char *dir, FILE *out)
{
    static const char *const tools[] = {"iopipe", "chunk", "overhead", ""};
    json_auto_t *names = json_object();
    struct page page = {sets, count, names, dir, out};
    const char *name;
    json_t *report;
    /* Tool by tool, each one's classic test first. */
    for (size_t n = 0; n < 2 * COUNT_OF(tools) * count; n++)
        json_object_foreach (sets[n % count].results, name, report) {
            const char *tool = tools[n / count / 2];
            if (n / count % 2 ? !strncmp(get_text(report, KEY_tool), tool, strlen(tool))
                              : !strcmp(name, tool))
                json_object_set_nocheck(names, name, report);
        }
    fputs(head, out);
    html_element(
        "p class=\"quiet\"",
        count > 1 ? text_format("%s beside %s", sets[0].title, sets[1].title) : sets[0].title, out);
    fprintf(out,
            "<nav><a href=\"#Answers\">Answers</a><a href=\"#Findings\">Findings</a>%s<a "
            "href=\"#Plots\">Plots</a><a href=\"#Tables\">Tables</a><a "
            "href=\"#Environment\">Environment</a></nav>\n",
            count > 1 ? "<a href=\"#Changes\">Changes</a>" : "");
    if (put_section(&page, "Answers", put_answers) || put_section(&page, "Findings", put_findings))
        return -1;
    if (count > 1)
        put_changes(&page);
    if (put_section(&page, "Plots", put_plots) || put_section(&page, "Tables", put_tables) ||
        put_section(&page, "Environment", put_environment))
        return -1;
    fputs("</body></html>\n", out);
    return 0;
}
