#include "page.h"

#include "answers.h"
#include "app/scratch.h"
#include "html.h"
#include "report/compare.h"
#include "report/compare_text.h"
#include "report/findings_text.h"
#include "report/folded_rows.h"
#include "suite.h"

#include <stdlib.h>
#include <string.h>

#define FINDINGS_SHOWN 20
#define MAX_UNFOLDED_ROWS 20 /* a longer table starts folded */

/* Of all the tools. A table has those that its rows have. */
static const enum key *const table_fields =
    KEYS(KEY_name, KEY_file, KEY_dataset, KEY_members, KEY_index, KEY_window, KEY_request_bytes,
         KEY_depth, KEY_cache_bytes, KEY_chunks, KEY_bytes_per_s, KEY_run_rsd, KEY_ratio, KEY_opens,
         KEY_calls, KEY_total_s, KEY_self_s, KEY_requested_bytes, KEY_read_bytes, KEY_read_calls,
         KEY_written_bytes, KEY_write_calls, KEY_efficiency, KEY_logical_bytes, KEY_stored_bytes,
         KEY_index_bytes, KEY_padding_bytes, KEY_bytes_per_chunk, KEY_elapsed_s, KEY_median_s,
         KEY_p99_s, KEY_path, KEY_skipped, KEY_error);

static const char head[] =
    "<!DOCTYPE html>\n"
    "<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<title>h5gauge report</title>\n";

static const char style[] =
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1b1f23; background: #fff; "
    "max-width: 78rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }\n"
    "h1 { margin-bottom: 0 } "
    "h2 { border-bottom: 2px solid #0072b2; margin-top: 2rem } "
    "h3 { margin: 1.4rem 0 .4rem }\n"
    "h3 small, .set, .quiet { color: #57606a; font-weight: normal } "
    "nav a { margin-right: 1rem; color: #0072b2; display: inline-block }\n"
    ".sets, .plots { display: grid; gap: 1rem; "
    "grid-template-columns: repeat(auto-fit, minmax(min(100%, 28rem), 1fr)) }\n"
    ".plots { grid-template-columns: repeat(auto-fill, minmax(min(100%, 28rem), 1fr)) } "
    ".sets > div { min-width: 0 }\n"
    ".set { font-size: .85rem; border-bottom: 1px solid #d0d7de } "
    "img { width: 100%; height: auto }\n"
    "ul { margin: .3rem 0; padding-left: 1.2rem } "
    ".warning { color: #8a4b00 } "
    "summary { cursor: pointer }\n"
    "pre { background: #f6f8fa; padding: .6rem; font-size: .82rem } "
    "pre, .scroll { overflow-x: auto }\n"
    "table { border-collapse: collapse; font-size: .85rem; white-space: nowrap; "
    "font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .15rem .6rem; text-align: left } "
    ".n { text-align: right } "
    "tr:nth-child(even) { background: #f6f8fa }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem; font-size: .85rem } "
    "dd { margin: 0 } "
    "dt { color: #57606a }\n";

struct page {
    const struct result_set *sets;
    size_t set_count;
    struct names names; /* of the results of any set, in the page's order */
    const char *dir;
    FILE *out;
};

enum shown_results { ALL_RESULTS, RESULTS_WITH_FINDINGS };

/* Writes what one section shows of one result. */
typedef int column_writer(const struct page *page, const struct saved_result *result);

static int write_answers(const struct page *page, const struct saved_result *result)
{
    fputs("<ul>\n", page->out);
    answers_write(result->report, page->out);
    EACH (warning, get_value(result->report, KEY_warnings))
        html_element("li class=\"warning\"", text_format("Warning: %s", as_text(warning)),
                     page->out);
    fputs("</ul>\n", page->out);
    return 0;
}

static void write_finding(const json_t *finding, const json_t *report, FILE *out)
{
    const char *gain = finding_place_and_gain(finding, report);

    html_element("strong", finding_title(finding), out);
    if (*gain)
        html_element("p", gain, out);
    html_element("p", get_text(finding, KEY_message), out);
    html_element("pre", get_text(finding, KEY_fix), out);
}

static int write_findings(const struct page *page, const struct saved_result *result)
{
    json_auto_t *findings = findings_fold(result->report);
    size_t count = json_array_size(findings);

    for (size_t i = 0; i < min_u64(count, FINDINGS_SHOWN); i++)
        write_finding(json_array_get(findings, i), result->report, page->out);

    if (count > FINDINGS_SHOWN)
        fprintf(page->out, "<p>The saved result has all %zu findings.</p>\n", count);
    if (count == 0)
        fputs("<p>None.</p>\n", page->out);
    return 0;
}

static int write_plots(const struct page *page, const struct saved_result *result)
{
    const char *folder = scratch_folder(page->dir);
    if (!folder)
        return -1;

    int status = suite_plot(get_text(result->report, KEY_tool), result->path, folder);
    if (status == 0)
        status = html_plots(folder, page->out);

    return scratch_remove(folder) ? -1 : status;
}

static int write_tables(const struct page *page, const struct saved_result *result)
{
    const json_t *report = result->report;
    const json_t *parameters = report_parameters(report);
    bool names_datasets =
        has_text(parameters, KEY_test, TEST_AUDIT) || has_text(parameters, KEY_test, TEST_TRACE);

    json_auto_t *rows =
        names_datasets ? rows_fold(report_rows(report)) : json_incref(report_rows(report));
    json_auto_t *datasets = rows_fold(get_value(report, KEY_datasets));
    size_t count = json_array_size(rows);

    fprintf(page->out, "<details%s><summary>%zu %s</summary>\n",
            count <= MAX_UNFOLDED_ROWS ? " open" : "", count, count == 1 ? "row" : "rows");
    html_table(get_value(report, KEY_sites), KEYS(KEY_site, KEY_calls, KEY_total_s), page->out);
    html_table(datasets, table_fields, page->out);
    html_table(rows, table_fields, page->out);
    EACH (note, get_value(report, KEY_notes))
        html_element("p class=\"quiet\"", as_text(note), page->out);
    fputs("</details>\n", page->out);
    return 0;
}

static int write_environment(const struct page *page, const struct saved_result *result)
{
    const json_t *report = result->report;
    json_t *environment = report_environment(report);
    const char *summary =
        text_format("HDF5 %s; %s; %s; %s; h5gauge %s; %s", get_text(environment, KEY_hdf5),
                    get_text(environment, KEY_file_system), get_text(environment, KEY_cpu),
                    get_text(environment, KEY_kernel), get_text(report, KEY_version),
                    get_text(report, KEY_date));

    fputs("<details>", page->out);
    html_element("summary", summary, page->out);
    html_pairs(environment, page->out);
    html_pairs(report_parameters(report), page->out);
    fputs("</details>\n", page->out);
    return 0;
}

/* The heading goes by the last set that has the result. */
static void write_heading(const struct page *page, const char *name)
{
    const json_t *report = NULL;
    for (size_t i = 0; i < page->set_count; i++) {
        const struct saved_result *result = result_set_find(&page->sets[i], name);
        if (result)
            report = result->report;
    }

    fprintf(page->out, "<h3>%s ", answers_heading(report));
    html_element("small", name, page->out);
    fputs("</h3>\n", page->out);
}

static bool has_findings(const struct page *page, const char *name)
{
    for (size_t i = 0; i < page->set_count; i++) {
        const struct saved_result *result = result_set_find(&page->sets[i], name);
        json_auto_t *findings = result ? findings_fold(result->report) : NULL;
        if (json_array_size(findings) > 0)
            return true;
    }
    return false;
}

static int write_columns(const struct page *page, column_writer *write_column, const char *name)
{
    ARENA_SCOPE;

    fputs("<div class=\"sets\">\n", page->out);
    for (size_t i = 0; i < page->set_count; i++) {
        const struct saved_result *result = result_set_find(&page->sets[i], name);

        fputs("<div>\n", page->out);
        if (page->set_count > 1)
            html_element("div class=\"set\"", page->sets[i].title, page->out);

        if (!result)
            fputs("<p class=\"quiet\">Not in this set.</p>\n", page->out);
        else if (write_column(page, result))
            return -1;
        fputs("</div>\n", page->out);
    }
    fputs("</div>\n", page->out);
    return 0;
}

/* A heading for each result, and under it a column for each set. */
static int write_section(const struct page *page, const char *title, column_writer *write_column,
                         enum shown_results shown)
{
    bool is_empty = true;

    fprintf(page->out, "<h2 id=\"%s\">%s</h2>\n", title, title);
    for (size_t i = 0; i < page->names.count; i++) {
        const char *name = page->names.texts[i];
        if (shown == RESULTS_WITH_FINDINGS && !has_findings(page, name))
            continue;

        write_heading(page, name);
        if (write_columns(page, write_column, name))
            return -1;
        is_empty = false;
    }

    if (is_empty)
        fputs("<p>None.</p>\n", page->out);
    return 0;
}

static int compare_reports(json_t *after, const json_t *before)
{
    if (!has_text(after, KEY_tool, get_text(before, KEY_tool)))
        return fail("they are of different tools");

    return comparison_add(after, before, DEFAULT_THRESHOLD_PERCENT, false) < 0 ? -1 : 0;
}

/* As the tools print it. */
static void write_comparison(json_t *after, const json_t *before, FILE *out)
{
    ARENA_SCOPE;
    if (compare_reports(after, before)) {
        html_element("p", text_format("Not compared: %s", error_message()), out);
        error_clear();
        return;
    }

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

static void write_changes(const struct page *page)
{
    const struct result_set *later = &page->sets[1];

    fputs("<h2 id=\"Changes\">Changes</h2>\n", page->out);
    for (size_t i = 0; i < later->names.count; i++) {
        const char *name = later->names.texts[i];
        const struct saved_result *before = result_set_find(&page->sets[0], name);
        if (!before)
            continue;

        write_heading(page, name);
        write_comparison(later->results[i].report, before->report, page->out);
    }
}

static void write_top(const struct page *page)
{
    bool has_two_sets = page->set_count > 1;
    const char *title = page->sets[0].title;
    if (has_two_sets)
        title = text_format("%s beside %s", title, page->sets[1].title);

    fprintf(page->out, "%s<style>\n%s</style></head><body>\n", head, style);
    fputs("<h1>h5gauge report</h1>\n", page->out);
    html_element("p class=\"quiet\"", title, page->out);

    fputs("<nav><a href=\"#Answers\">Answers</a><a href=\"#Findings\">Findings</a>", page->out);
    if (has_two_sets)
        fputs("<a href=\"#Changes\">Changes</a>", page->out);
    fputs("<a href=\"#Plots\">Plots</a><a href=\"#Tables\">Tables</a>", page->out);
    fputs("<a href=\"#Environment\">Environment</a></nav>\n", page->out);
}

static int write_document(const struct page *page)
{
    write_top(page);

    if (write_section(page, "Answers", write_answers, ALL_RESULTS))
        return -1;
    if (write_section(page, "Findings", write_findings, RESULTS_WITH_FINDINGS))
        return -1;
    if (page->set_count > 1)
        write_changes(page);
    if (write_section(page, "Plots", write_plots, ALL_RESULTS))
        return -1;
    if (write_section(page, "Tables", write_tables, ALL_RESULTS))
        return -1;
    if (write_section(page, "Environment", write_environment, ALL_RESULTS))
        return -1;

    fputs("</body></html>\n", page->out);
    return 0;
}

/* Adds the names of that tool's results, or with NULL those of all. */
static int add_names(struct page *page, const char *tool)
{
    for (const struct result_set *set = page->sets; set < page->sets + page->set_count; set++) {
        for (size_t i = 0; i < set->names.count; i++) {
            if (tool && !has_text(set->results[i].report, KEY_tool, tool))
                continue;
            if (names_add(&page->names, set->names.texts[i]) < 0)
                return -1;
        }
    }
    return 0;
}

/* Tool by tool. Each one's classic test, which is named after it, comes first. */
static int order_results(struct page *page)
{
    static const char *const tools[] = {"iopipe", "chunk", "overhead"};

    for (size_t tool = 0; tool < COUNT_OF(tools); tool++) {
        const char *name = tools[tool];

        for (size_t i = 0; i < page->set_count; i++)
            if (result_set_find(&page->sets[i], name) && names_add(&page->names, name) < 0)
                return -1;
        if (add_names(page, name))
            return -1;
    }
    return add_names(page, NULL);
}

int page_write(const struct result_set *sets, size_t set_count, const char *dir, FILE *out)
{
    ARENA_SCOPE;
    struct page page = {.sets = sets, .set_count = set_count, .dir = dir, .out = out};

    int result = order_results(&page);
    if (result == 0)
        result = write_document(&page);

    names_free(&page.names);
    return result;
}
