/* Fixes that are the program's own statements, changed. */
#include "advice/wording/wording.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>
#include <strings.h>

#define MOST_CANDIDATES 64
#define MOST_EDITED 3            /* statements, as in the branches of an `if` */
#define MOST_FORTRAN_COLUMNS 100 /* of its 132, with room for indentation */

static const char *folded_for_fortran(const char *code)
{
    const char *lines = "", *start = code, *last_comma = NULL;

    for (const char *at = code; *at; at = token_end(at, LANGUAGE_FORTRAN)) {
        if (at - start > MOST_FORTRAN_COLUMNS && last_comma && last_comma > start) {
            lines = text_format("%s%.*s &\n   ", lines, (int)(last_comma + 1 - start), start);
            start = last_comma + 1;
        }
        last_comma = *at == ',' ? at : last_comma;
    }
    return text_format("%s%s", lines, start);
}

const char *in_place_of_statement(const char *code, enum interface interface,
                                  const struct statement *statement)
{
    const char *lines =
        statement->first_line == statement->last_line
            ? text_format("line %u", statement->first_line)
            : text_format("lines %u to %u", statement->first_line, statement->last_line);

    return with_comment(
        interface_is_fortran(interface) ? folded_for_fortran(code) : code, interface,
        text_format("in place of %s of %s", lines, text_safe(path_name(statement->file->path))));
}

const char *before_statement(const struct statement *statement)
{
    return text_format("before line %u of %s", statement->first_line,
                       text_safe(path_name(statement->file->path)));
}

bool call_at(const struct program *program, const struct call_site *site, const char *callees,
             struct application *call)
{
    struct statement statement =
        statement_at(program->sources, site->place, language_of(program->site.interface));

    return statement_call(&statement, callees, call);
}

static bool has_keyword(const struct application *arguments, const char *argument, size_t length)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (argument_keyword_length(arguments->arguments[i]) == length &&
            strncasecmp(arguments->arguments[i], argument, length) == 0)
            return true;
    return false;
}

/* NULL if what the call is given cannot be told, as with *arguments. */
static const char *edited_call(const struct application *call, const struct call_edit *edit,
                               const char *set)
{
    struct application added;
    const char *list = "";
    if (!split_arguments(set, call->statement.language, &added) ||
        (edit->first && !call_argument(call, 0, NULL)))
        return NULL;

    for (size_t i = 0; i < call->count; i++) {
        const char *argument = i == 0 && edit->first ? edit->first : call->arguments[i];
        size_t length = argument_keyword_length(argument);
        bool is_extra = length == 0 && i >= edit->positional;
        if (strncmp(argument, "**", 2) == 0 && *set && !edit->dropped && !edit->drops_keywords) {
            list = text_join(list, ", ", text_format("**dict(%s, %s)", argument + 2, set));
            set = "";
            continue;
        }
        if (*argument == '*' || (is_extra && !edit->drops_rest))
            return NULL;

        const char *word = text_format(" %.*s ", (int)length, argument);
        bool is_dropped =
            length > 0 && (edit->drops_keywords || has_keyword(&added, argument, length) ||
                           (edit->dropped && strcasestr(edit->dropped, word)));
        if (!is_extra && !is_dropped)
            list = text_join(list, ", ", argument);
    }
    return statement_with_arguments(call, *set ? text_join(list, ", ", set) : list);
}

static bool names_dataset(const struct application *call, const struct dataset *dataset)
{
    for (size_t i = 0; i < call->count && dataset->name; i++) {
        const char *quote = strpbrk(call->arguments[i], "\"'");
        const char *text =
            quote ? text_format("%.*s", (int)strcspn(quote + 1, "\"'"), quote + 1) : "";
        if (strcmp(path_name(text), path_name(dataset->name)) == 0)
            return true;
    }
    return false;
}

/* What all those names start with. */
static const char *common_start(const char *names)
{
    size_t length = strcspn(names, " *");

    for (const char *other = names; (other = strchr(other, ' '));)
        for (other++; strncmp(names, other, length) != 0;)
            length--;
    return text_format("%.*s", (int)length, names);
}

/* Those in the site's file that name the dataset; or else the only one there is. */
static size_t find_calls(const struct call_edit *edit, const struct dataset *dataset,
                         const struct program *program, struct application calls[MOST_EDITED])
{
    struct statement found[MOST_CANDIDATES];
    size_t count = statements_with(source_file_at(program->sources, program->site.place),
                                   language_of(program->site.interface),
                                   common_start(edit->callees), found, MOST_CANDIDATES);

    size_t all = 0, named = 0;
    for (size_t i = 0; i < count && count <= MOST_CANDIDATES; i++) {
        struct application call;
        if (!statement_call(&found[i], edit->callees, &call))
            continue;

        bool is_named = names_dataset(&call, dataset);
        if (named < MOST_EDITED && (is_named || all == 0))
            calls[named] = call;
        named += is_named;
        all++;
    }

    if (named > 0)
        return named <= MOST_EDITED ? named : 0;
    return all == 1 && edit->is_elsewhere && !(edit->needs_own && program->shares_opener) ? 1 : 0;
}

bool call_in_file(const struct program *program, const char *callees, struct application *call)
{
    struct application calls[MOST_EDITED];
    if (find_calls(&(struct call_edit){.callees = callees, .is_elsewhere = true},
                   &(struct dataset){0}, program, calls) == 0)
        return false;

    *call = calls[0];
    return true;
}

const char *fix_by_edit(const struct call_edit *edit, const struct call_site *site,
                        const struct dataset *dataset, const struct program *program)
{
    struct application calls[MOST_EDITED];
    size_t count = 0;
    if (edit->callees && call_at(program, site, edit->callees, calls))
        count = edit->needs_own && program->shares_opener && !names_dataset(calls, dataset) ? 0 : 1;
    else if (edit->callees && (edit->is_elsewhere || edit->needs_own))
        count = find_calls(edit, dataset, program, calls);

    const char *lines = "";
    const char *set =
        count ? part_with_own_names(edit->set, site->interface, dataset, program, &lines) : NULL;
    for (size_t i = 0; i < count; i++) {
        const char *code = edited_call(&calls[i], edit, set);
        if (!code)
            return NULL;
        lines = text_join(lines, "\n",
                          in_place_of_statement(code, site->interface, &calls[i].statement));
    }
    return count ? lines : NULL;
}

/* Whether the subscript's parts mean the same on a line before the statement. */
static bool can_be_prepared(const struct application *subscript)
{
    const char *text = subscript->statement.text;
    const char *used =
        text_format("%.*s", (int)(subscript->close - subscript->start), subscript->start);

    for (const char *at = text + 1; (at = find_name_in(at, "for", LANGUAGE_PYTHON));)
        for (at += strlen("for"); *at && strncmp(at, " in ", strlen(" in ")) != 0;
             at = token_end(at, LANGUAGE_PYTHON))
            if (is_name_start(*at) &&
                find_name_in(used,
                             text_format("%.*s", (int)(token_end(at, LANGUAGE_PYTHON) - at), at),
                             LANGUAGE_PYTHON))
                return false;

    static const char *const words[] = {"lambda", "elif", "while", "def"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (find_name_in(text, words[i], LANGUAGE_PYTHON))
            return false;
    return !strchr(text, ';') && strncmp(text, "else", strlen("else")) != 0 &&
           !(strncmp(text, "for ", strlen("for ")) == 0 && text[strlen(text) - 1] != ':');
}

const char *assigned_value(const struct application *target)
{
    const char *sign = target->close + 1 + strspn(target->close + 1, " ");
    struct application parts;
    if (target->start != target->statement.text || *sign != '=' || strchr(sign, ';'))
        return NULL;

    const char *value = sign + 1 + strspn(sign + 1, " ");
    if (!split_arguments(value, LANGUAGE_PYTHON, &parts) || strstr(value, " = "))
        return NULL;
    return parts.count > 1 ? text_format("(%s)", value) : value;
}

#define VALUE_MARK "\1"

static const char *write_in_place(const char *code, const struct application *target,
                                  enum interface interface, const struct dataset *dataset,
                                  const struct program *program, const char **imports)
{
    const char *value = assigned_value(target), *data = find_name_in(code, "data", LANGUAGE_PYTHON);
    if (!value || !data)
        return NULL;

    code = text_format("%.*s" VALUE_MARK "%s", (int)(data - code), code, data + strlen("data"));
    code = part_with_own_names(code, interface, dataset, program, imports);
    data = strstr(code, VALUE_MARK);
    return text_format(is_plain_name(value, true) ? "%.*s%s%s" : "%.*s(%s)%s", (int)(data - code),
                       code, value, data + 1);
}

static const char *read_in_place(const char *code, const struct application *read,
                                 enum interface interface, const struct dataset *dataset,
                                 const struct program *program, const char **before)
{
    const char *text = read->statement.text, *data = strstr(code, "data = ");
    if (!data || (data > code && !can_be_prepared(read)))
        return NULL;

    code = text_format("%.*s" VALUE_MARK "%s", (int)(data - code), code, data + strlen("data = "));
    code = part_with_own_names(code, interface, dataset, program, before);
    data = strstr(code, VALUE_MARK);
    if (data > code)
        *before = text_join(
            *before, "\n",
            with_comment(text_format("%.*s", (int)(data - code) - (int)strlen("; "), code),
                         interface, before_statement(&read->statement)));

    bool needs_brackets = strstr(data, " if ") && (read->close[1] || !call_result_name(read));
    return text_format(needs_brackets ? "%.*s(%s)%s" : "%.*s%s%s", (int)(read->start - text), text,
                       data + 1, read->close + 1);
}

const char *fix_in_subscript(const char *line, bool writes, enum interface interface,
                             const struct dataset *dataset, const struct program *program)
{
    struct application subscript;
    if (!subscript_at_site(dataset, program, writes, &subscript))
        return NULL;

    const char *before = "", *code = text_format("%.*s", (int)(strstr(line, "  # ") - line), line);
    code = (writes ? write_in_place : read_in_place)(code, &subscript, interface, dataset, program,
                                                     &before);
    return code ? text_join(before, "\n",
                            in_place_of_statement(code, interface, &subscript.statement))
                : NULL;
}

/* What is given to to_netcdf replaces a variable's own encoding, and either may hold its packing,
 * fill value and units. So both are updated. */
static const char *with_given_encoding(const struct application *call, const char *names,
                                       const char *settings)
{
    const char *given = call_argument(call, SIZE_MAX, "encoding");
    struct call_edit edit = {.positional = MOST_ARGUMENTS};

    return edited_call(call, &edit,
                       !given ? ""
                              : text_format("encoding={name: dict(given, %s) if name in %s else "
                                            "given for name, given in (%s or {}).items()}",
                                            settings, names, given));
}

/* xarray drops the chunks of a variable whose shape is not the one that it was read in. */
static const char *update_of(const char *settings)
{
    return text_format("variable.encoding.update(%s%s)", settings,
                       strstr(settings, "chunksizes") ? ", original_shape=variable.shape" : "");
}

/* to_netcdf may be a DataArray's, and what it is called on may have no name. */
static const char *encoding_in_source(const char *settings, const struct dataset *dataset,
                                      const struct program *program)
{
    struct application call;
    if (!dataset->name || !call_at(program, &program->dataset_opener, "to_netcdf", &call) ||
        !call_receiver(&call))
        return NULL;

    /* It is a DataTree's, whose groups have variables of their own. */
    if (strchr(dataset->name + 1, '/') && !call_argument(&call, SIZE_MAX, "group"))
        return NULL;

    const char *names =
        text_format("(%s,)", program->dataset_names ? program->dataset_names
                                                    : text_literal(path_name(dataset->name)));
    const char *before = before_statement(&call.statement);
    const char *receiver = call_receiver(&call), *start = "";
    const char *code = with_given_encoding(&call, names, settings);
    if (!code || (!is_plain_name(receiver, true) && call.start != call.statement.text))
        return NULL;

    if (!is_plain_name(receiver, true)) {
        start = text_format(
            "%s\n", with_comment(text_format("to_store = %s", receiver), INTERFACE_XARRAY, before));
        code = text_format("to_store%s", code + strlen(receiver));
        receiver = "to_store";
    }

    const char *update = text_format(
        "[%s for variable in (getattr(%s, \"variables\", {}).get(name, %s) for name in %s)]",
        update_of(settings), receiver, receiver, names);
    bool is_changed = *start || call_argument(&call, SIZE_MAX, "encoding");
    const char *lines = text_format("%s%s", start, with_comment(update, INTERFACE_XARRAY, before));
    return is_changed ? text_join(lines, "\n",
                                  in_place_of_statement(code, INTERFACE_XARRAY, &call.statement))
                      : lines;
}

void word_xarray_encoding(struct wordings *wordings, const char *settings,
                          const struct dataset *dataset, const struct program *program)
{
    wordings->own[INTERFACE_XARRAY] = encoding_in_source(settings, dataset, program);
    wordings->in[INTERFACE_XARRAY] =
        with_comment(update_of(settings), INTERFACE_XARRAY,
                     "before to_netcdf; if that has an encoding= for it, update that one");
}
