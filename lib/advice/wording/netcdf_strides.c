/* netCDF's strided reads and writes as plain ones, in C: a call for each index of the first axis,
 * and for steps on the other axes a buffer of the box around them. */
#include "advice/wording/wording.h"

enum { NCID, VARID, START, COUNT, STRIDE, VALUES, ARGUMENTS };

/* By what follows nc_get_vars. */
static const char *element_type(const char *suffix)
{
    static const char *const types[][2] = {
        {"_double", "double"},
        {"_float", "float"},
        {"_int", "int"},
        {"_uint", "unsigned"},
        {"_short", "short"},
        {"_ushort", "unsigned short"},
        {"_long", "long"},
        {"_longlong", "long long"},
        {"_schar", "signed char"},
        {"_uchar", "unsigned char"},
        {"_ubyte", "unsigned char"},
        {"_ulonglong", "unsigned long long"},
    };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(suffix, types[i][0]) == 0)
            return types[i][1];
    return NULL;
}

struct strided_call {
    struct application call;
    const char *arguments[ARGUMENTS]; /* fit to be indexed */
    const char *suffix, *type;
    unsigned rank, first; /* the axes from `first` on are in each call */
    bool writes;
};

/* The program's statement, with whatever it does about the status. */
static const char *plain_call(const struct strided_call *strided, const char *verb,
                              const char *buffer)
{
    const struct application *call = &strided->call;
    const char *text = call->statement.text;

    return text_format("%.*snc_%s_vara%s(%s, %s, corner, edges, %s%s", (int)(call->start - text),
                       text, verb, strided->suffix, call->arguments[NCID], call->arguments[VARID],
                       buffer, call->close);
}

/* Where the program's element `nth` of a plane is in its box. */
static const char *place_in_box(const struct strided_call *strided)
{
    const char *const *given = strided->arguments;
    const char *place = "", *divisors = "", *edges = "";

    for (unsigned i = strided->rank; i-- > strided->first;) {
        place = text_join(place, " + ",
                          text_format("nth%s %% %s[%u] * %s[%u]%s", divisors, given[COUNT], i,
                                      given[STRIDE], i, edges));
        divisors = text_format("%s / %s[%u]", divisors, given[COUNT], i);
        edges = text_format("%s * edges[%u]", edges, i);
    }
    return place;
}

static const char *through_box(const struct strided_call *strided, const char *elements)
{
    const char *size = "sizeof *box", *in_box = text_format("box[%s]", place_in_box(strided));
    for (unsigned i = strided->first; i < strided->rank; i++)
        size = text_format("%s * edges[%u]", size, i);

    return text_format(
        "%s *box = malloc(%s);\n    if (!box) abort();\n    %s\n    for (size_t nth = 0; nth < %s; "
        "nth++) %s = %s;\n    %sfree(box);",
        strided->type, size, plain_call(strided, "get", "box"), elements,
        strided->writes ? in_box : "part[nth]", strided->writes ? "part[nth]" : in_box,
        strided->writes ? text_format("%s\n    ", plain_call(strided, "put", "box")) : "");
}

static const char *as_loop(const struct strided_call *strided, uint32_t stepped)
{
    const char *const *given = strided->arguments;
    const char *corner = "", *edges = "", *elements = "";
    bool needs_box = stepped >> strided->first;

    for (unsigned i = 0; i < strided->rank; i++) {
        const char *start = text_format("%s[%u]", given[START], i),
                   *count = text_format("%s[%u]", given[COUNT], i);
        if (i < strided->first) {
            corner = text_format("%s + plane * %s[0]", start, given[STRIDE]);
            edges = "1";
            continue;
        }
        corner = text_join(corner, ", ", start);
        edges = text_join(edges, ", ",
                          needs_box ? text_format("(%s - 1) * %s[%u] + 1", count, given[STRIDE], i)
                                    : count);
        elements = text_join(elements, " * ", count);
    }

    return text_format("for (size_t plane = 0; plane < %s; plane++) {\n    size_t corner[] = {%s}, "
                       "edges[] = {%s};\n"
                       "    %s *part = (%s *)%s + plane * %s;\n    %s\n}",
                       strided->first ? text_format("%s[0]", given[COUNT]) : "1", corner, edges,
                       strided->type, strided->type, given[VALUES], elements,
                       needs_box ? through_box(strided, elements)
                                 : plain_call(strided, strided->writes ? "put" : "get", "part"));
}

/* A declaration, a return or a loop's own line cannot be repeated in a block. */
static bool can_be_repeated(const struct application *call)
{
    const char *text = call->statement.text, *first_end = token_end(text, LANGUAGE_C);
    const char *first = text_format(" %.*s ", (int)(first_end - text), text);

    return text[strlen(text) - 1] == ';' && is_name_start(*text) &&
           !strstr(" return for while else ", first) &&
           !(*first_end == ' ' && is_name_start(first_end[1])) && !strstr(text, "break") &&
           !strstr(text, "continue");
}

/* NULL unless the statement is a call that this can follow. */
static const char *strides_as_loop(const struct statement *statement,
                                   const struct selection_form *form, const struct dataset *dataset)
{
    struct strided_call strided = {.rank = dataset->layout.shape.rank, .writes = form->writes};
    struct application *call = &strided.call;
    if (!statement_call(statement, "nc_get_vars_* nc_put_vars_*", call) ||
        call->count != ARGUMENTS || !can_be_repeated(call))
        return NULL;

    for (size_t i = 0; i < ARGUMENTS; i++)
        strided.arguments[i] = is_plain_name(call->arguments[i], false)
                                   ? call->arguments[i]
                                   : text_format("(%s)", call->arguments[i]);

    strided.suffix = call->head + strlen("nc_get_vars");
    strided.type = element_type(strided.suffix);
    strided.first = strided.rank > 1;

    /* The box is written back, so it must hold the stored values exactly. */
    bool is_exact =
        strided.type &&
        (strcmp(strided.type, "double") == 0
             ? dataset->type.type_class == TYPE_FLOAT || dataset->type.bytes < sizeof(double)
             : strcmp(strided.type, "float") == 0 && dataset->type.type_class == TYPE_FLOAT &&
                   dataset->type.bytes == sizeof(float));
    if (!strided.type || (form->writes && form->stepped >> strided.first &&
                          (!is_exact || dataset_is_unlimited(dataset, 0))))
        return NULL;
    return as_loop(&strided, form->stepped);
}

void word_strides_in_netcdf(struct wordings *wordings, const struct selection_form *form,
                            const struct dataset *dataset, const struct program *program)
{
    struct statement own = statement_at(program->sources, program->site.place, LANGUAGE_C);
    const char *code = strides_as_loop(&own, form, dataset);
    if (code) {
        wordings->own[INTERFACE_NETCDF_C] = in_place_of_statement(code, INTERFACE_NETCDF_C, &own);
        return;
    }

    struct statement usual = {
        .text = text_format("status = nc_%s_vars_%s(ncid, varid, start, count, stride, data);",
                            form->writes ? "put" : "get",
                            dataset->type.bytes == sizeof(float) &&
                                    dataset->type.type_class == TYPE_FLOAT
                                ? "float"
                                : "double"),
        .language = LANGUAGE_C};
    code = strides_as_loop(&usual, form, dataset);
    if (code)
        wordings->own[INTERFACE_NETCDF_C] =
            with_comment(code, INTERFACE_NETCDF_C,
                         text_format("in place of %s, with the type of your data", usual.text));
}
