/* Sparing a wrapper its work on each value, as a Python object. That work comes between any of the
 * calls that its line makes, and it shows in a time for each element that no array would take. */
#include "advice/cures/cures.h"
#include "base/paths.h"

#define LEAST_VALUES 10000
#define MOST_OF_THE_BYTES 0.5
#define ARRAY_VALUE_S (2 * usual_costs.mapped_element) /* to make an array of a list, at most */

/* The wrapper's time at the line that transfers them, beyond that of its calls, if they are at
 * least that share of the bytes which the line moves. */
static void claim_work_on_values(struct proposal *proposal, unsigned operation, double least_share)
{
    const struct subject *subject = proposal->subject, *files = subject_files(subject);
    struct bucket own = subject_sum(subject, operation);
    double values =
        (double)own.requested_bytes / (double)max_u64(1, subject->dataset.layout.element_bytes);
    double wrapper_s = 0, calls_s = 0, bytes = 0;

    EACH_BUCKET (bucket, files, ON_ALL)
        if (bucket->site == own.site) {
            wrapper_s += bucket->seconds[COST_WRAPPER];
            calls_s += (double)bucket->count * usual_costs.wrapper_call;
            bytes += (double)bucket->requested_bytes;
        }
    if (values < LEAST_VALUES || (double)own.requested_bytes < least_share * bytes ||
        wrapper_s < LEAST_GAIN * (calls_s + values * ARRAY_VALUE_S))
        return;

    EACH_BUCKET (bucket, files, ON_ALL)
        if (bucket->site == own.site)
            claim_share(proposal, bucket, IN(WRAPPER), calls_s / wrapper_s);
}

/* --- pynwb checks and converts each item of a list. */

static void propose_arrays(const struct subject *subject, struct proposal *proposal)
{
    if (subject->program.site.interface == INTERFACE_PYNWB && subject->program.creates &&
        subject->dataset.name && datatype_is_number(&subject->dataset.type))
        claim_work_on_values(proposal, ON(WRITE), MOST_OF_THE_BYTES);
    proposal->added_s = (double)dataset_elements(&subject->dataset) * ARRAY_VALUE_S;
}

static void word_arrays(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct program *program = &subject->program;
    struct wordings wordings = {
        .fix = FIX_give_arrays,
        .otherwise = "Give pynwb those values as one NumPy array, and not as a list.",
    };

    struct application call;
    const char *name = path_name(subject->dataset.name);
    bool is_column = !strstr(" data timestamps ", text_format(" %s ", name));
    if (is_column && call_at(program, &program->site, "write", &call) &&
        call_argument(&call, 0, "container")) {
        const char *imports;
        const char *code = text_format(
            "[column.transform(lambda items: %s.asarray(items)) for column in %s.all_children() if "
            "column.name == %s "
            "and isinstance(getattr(column, \"data\", None), list)]",
            part_with_own_names("numpy", INTERFACE_PYNWB, &subject->dataset, program, &imports),
            call_argument(&call, 0, "container"), text_literal(name));
        wordings.own[INTERFACE_PYNWB] = text_join(
            imports, "\n", with_comment(code, INTERFACE_PYNWB, before_statement(&call.statement)));
    }

    finding->message = text_format(
        "pynwb takes %s to write %s values, as it does when it is given a list and looks at each. "
        "add_unit, add_row and their like make such lists, and cannot add to the array.",
        label_seconds(choice->claimed_s[COST_WRAPPER]).text,
        label_count((double)dataset_elements(&subject->dataset)).text);
    finding->action = text_format("Giving %s to pynwb as an array", subject_name(subject));
    finding->fix = fix_worded(&wordings, &subject->dataset, program);
}

const struct cure cure_give_arrays = {
    .code = "type-conversion",
    .subjects = SUBJECT_DATASETS,
    .propose = propose_arrays,
    .word = word_arrays,
};

/* --- pandas converts all the columns of a table, even if it is told to give only some. */

struct column_read {
    struct statement statement;
    const char *start, *end; /* of STORE[KEY]["COLUMN"] */
    const char *store, *key, *column;
};

static bool find_column_read(const struct program *program, struct column_read *read)
{
    struct statement statement =
        statement_at(program->sources, program->site.place, LANGUAGE_PYTHON);
    const char *pick = statement.text ? strstr(statement.text, "][") : NULL;
    if (!pick || !program->columns || !strchr("\"'", pick[2]) || strstr(pick + 1, "]["))
        return false;

    const char *end = token_end(pick + 2, LANGUAGE_PYTHON), *open = pick, *start;
    while (open > statement.text && !strchr("[](),", open[-1]))
        open--;
    if (*end != ']' || open == statement.text || *--open != '[')
        return false;
    for (start = open; start > statement.text && !strchr(" ([{,=", start[-1]);)
        start--;

    *read = (struct column_read){
        statement,
        start,
        end + 1,
        .store = text_format("%.*s", (int)(open - start), start),
        .key = text_format("%.*s", (int)(pick - open - 1), open + 1),
        .column = text_format("%.*s", (int)(end - pick - 2), pick + 2),
    };
    const char *name = text_format("/%.*s/", (int)strlen(read->column) - 2, read->column + 1);
    return is_plain_name(read->store, true) && strstr(program->columns, name);
}

/* It then reads the rows twice: for the index, and for the column. */
static void propose_column(const struct subject *subject, struct proposal *proposal)
{
    struct column_read read;
    if (!find_column_read(&subject->program, &read))
        return;

    struct bucket reads = subject_sum(subject, ON(READ));
    claim_work_on_values(proposal, ON(READ), 0);
    proposal->added_s = bucket_hdf5_seconds(&reads);
}

static void word_column(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    struct wordings wordings = {
        .fix = FIX_one_column,
        .otherwise = "Read that column with the store's select_column.",
    };

    struct column_read read;
    if (find_column_read(&choice->proposals[0]->subject->program, &read)) {
        const char *text = read.statement.text;
        const char *code = text_format(
            "%.*s%s.select_column(%s, %s).set_axis(%s.select_column(%s, \"index\").array)%s",
            (int)(read.start - text), text, read.store, read.key, read.column, read.store, read.key,
            read.end);
        wordings.own[INTERFACE_PANDAS] =
            in_place_of_statement(code, INTERFACE_PANDAS, &read.statement);
    }

    finding->message = text_format(
        "pandas takes %s to convert all the columns, and the line uses one. Read alone, that "
        "column has the same index, without its name or frequency.",
        label_seconds(choice->claimed_s[COST_WRAPPER]).text);
    finding->action = "Reading only that column";
    finding->fix = fix_worded(&wordings, &subject->dataset, &subject->program);
}

const struct cure cure_one_column = {
    .code = "type-conversion",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .propose = propose_column,
    .word = word_column,
};
