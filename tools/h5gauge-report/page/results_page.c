#include "h5gauge-report/page/internal.h"

#include "app/publish.h"
#include "app/scratch.h"
#include "h5gauge-report/run/run.h"

#define NOISE_SENTENCE                                                                             \
    "The machine was not steady: the runs of some rows differ much. The answers go by median "     \
    "runs."

struct page {
    const struct result_set *sets;
    size_t set_count;
    struct names names; /* of the results of any set, in the page's order */
    const char *dir;
    FILE *out;
};

/* Writes what one section shows of one result. */
typedef int column_writer(const struct page *page, const struct saved_result *result);

struct section {
    const char *title;
    column_writer *write_column;
    bool (*shows)(const struct saved_result *result); /* NULL for all */
    bool is_folded;
    const char *if_empty;
};

static int write_answers(const struct page *page, const struct saved_result *result)
{
    const json_t *report = result->report;

    fputs("<ul>\n", page->out);
    answers_write(report, page->out);
    fputs("</ul>\n", page->out);
    if (has_value(report, KEY_summary))
        time_bars_of_runs(&report, NULL, 1, page->out);
    if (has_text(report_parameters(report), KEY_test, TEST_AUDIT) && !suite_is_example(result))
        size_bars_write(report, page->out);

    json_auto_t *findings = findings_fold(report);
    if (suite_is_example(result) && json_array_size(findings) > 0) {
        html_fold("What a finding would say of such a dataset", page->out);
        section_findings(findings, report, page->out);
        html_end_fold(page->out);
    }
    return 0;
}

static bool has_own_findings(const struct saved_result *result)
{
    json_auto_t *findings = findings_fold(result->report);

    return json_array_size(findings) > 0 && !suite_is_example(result);
}

static int write_findings(const struct page *page, const struct saved_result *result)
{
    json_auto_t *findings = findings_fold(result->report);

    section_findings(findings, result->report, page->out);
    if (json_array_size(findings) == 0)
        fputs("<p>None.</p>\n", page->out);
    return 0;
}

/* A profile's plots show its command, so they are drawn from a copy without the secrets. */
static int draw_plots(const struct saved_result *result, const char *folder)
{
    const char *tool = get_text(result->report, KEY_tool);
    if (!get_value(report_parameters(result->report), KEY_command))
        return suite_plot(tool, result->path, folder);

    json_auto_t *copy = json_copy(result->report);
    json_auto_t *parameters = secrets_public_parameters(result->report);
    put_value(copy, KEY_parameters, parameters);

    const char *path = text_format("%s/profile.json", folder);
    return error_status() || publish_save(copy, path) ? -1 : suite_plot(tool, path, folder);
}

static int write_plots(const struct page *page, const struct saved_result *result)
{
    const char *folder = scratch_folder(page->dir);
    if (!folder)
        return -1;

    int status = draw_plots(result, folder);
    if (status == 0)
        status = html_plots(folder, page->out);

    return scratch_remove(folder) ? -1 : status;
}

static int write_details(const struct page *page, const struct saved_result *result)
{
    if (report_warns_of_noise(result->report))
        html_element("p class=\"warning\"", NOISE_SENTENCE, page->out);

    section_tables(result->report, page->out);
    section_environment(result->report, page->out);
    return 0;
}

/* That of the last set which has one of that name. */
static const json_t *latest_report(const struct page *page, const char *name)
{
    const json_t *report = NULL;

    for (size_t i = 0; i < page->set_count; i++) {
        const struct saved_result *result = result_set_find(&page->sets[i], name);
        if (result)
            report = result->report;
    }
    return report;
}

static void write_heading(const struct page *page, const char *name)
{
    fprintf(page->out, "<h3>%s ", answers_heading(latest_report(page, name)));
    html_element("small", name, page->out);
    fputs("</h3>\n", page->out);
}

static void begin_fold(const struct page *page, const char *name)
{
    ARENA_SCOPE;
    html_fold(text_format("%s (%s)", answers_heading(latest_report(page, name)), name), page->out);
}

static bool is_shown(const struct page *page, const struct section *section, const char *name)
{
    for (size_t i = 0; i < page->set_count; i++) {
        const struct saved_result *result = result_set_find(&page->sets[i], name);
        if (result && (!section->shows || section->shows(result)))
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
static int write_section(const struct page *page, const struct section *section)
{
    bool is_empty = true;

    fprintf(page->out, "<h2 id=\"%s\">%s</h2>\n", section->title, section->title);
    for (size_t i = 0; i < page->names.count; i++) {
        const char *name = page->names.texts[i];
        if (!is_shown(page, section, name))
            continue;

        (section->is_folded ? begin_fold : write_heading)(page, name);
        if (write_columns(page, section->write_column, name))
            return -1;
        if (section->is_folded)
            html_end_fold(page->out);
        is_empty = false;
    }

    if (is_empty)
        html_element("p", section->if_empty, page->out);
    return 0;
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

        ARENA_SCOPE;
        json_t *after = later->results[i].report;
        const char *obstacle = changes_find(after, before->report);

        html_fold(text_format("%s (%s): %s", answers_heading(after), name,
                              obstacle ? "not compared" : changes_outcome(after)),
                  page->out);
        if (obstacle)
            html_element("p", obstacle, page->out);
        else
            changes_write(after, page->out);
        html_end_fold(page->out);
    }
}

static void write_top(const struct page *page)
{
    bool has_two_sets = page->set_count > 1;
    const char *title = page->sets[0].title;
    if (has_two_sets)
        title = text_format("%s beside %s", title, page->sets[1].title);

    frame_begin("h5gauge report", page->out);
    fputs("<h1>h5gauge report</h1>\n", page->out);
    html_element("p class=\"quiet\"", title, page->out);

    fputs("<nav><a href=\"#Answers\">Answers</a><a href=\"#Findings\">Findings</a>", page->out);
    if (has_two_sets)
        fputs("<a href=\"#Changes\">Changes</a>", page->out);
    fputs("<a href=\"#Plots\">Plots</a><a href=\"#Details\">Details</a></nav>\n", page->out);
}

static void write_verdicts(const struct page *page)
{
    struct names cautions = {0};

    fputs("<div class=\"sets\">\n", page->out);
    for (const struct result_set *set = page->sets; set < page->sets + page->set_count; set++) {
        machine_verdict_write(set, page->set_count > 1, page->out);
        for (size_t i = 0; i < set->names.count; i++)
            cautions_add(&cautions, set->results[i].report);
    }
    fputs("</div>\n", page->out);

    section_cautions(&cautions, page->out);
    names_free(&cautions);
}

static int write_document(const struct page *page)
{
    static const struct section answers = {.title = "Answers", .write_column = write_answers};
    static const struct section findings = {
        .title = "Findings",
        .write_column = write_findings,
        .shows = has_own_findings,
        .if_empty = "None. To find what slows a program of yours, run: h5gauge-report -- COMMAND",
    };
    const struct section plots = {
        .title = "Plots", .write_column = write_plots, .is_folded = page->names.count > 1};
    static const struct section details = {
        .title = "Details", .write_column = write_details, .is_folded = true};

    write_top(page);
    write_verdicts(page);
    if (write_section(page, &answers) || write_section(page, &findings))
        return -1;
    if (page->set_count > 1)
        write_changes(page);
    if (write_section(page, &plots) || write_section(page, &details))
        return -1;

    frame_end(page->out);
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

int results_page_write(const struct result_set *sets, size_t set_count, const char *dir, FILE *out)
{
    ARENA_SCOPE;
    struct page page = {.sets = sets, .set_count = set_count, .dir = dir, .out = out};

    int result = order_results(&page);
    if (result == 0)
        result = write_document(&page);

    names_free(&page.names);
    return result;
}
