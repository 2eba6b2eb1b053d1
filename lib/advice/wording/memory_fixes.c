/* Fixes that keep a dataset, or its values, from one step of a Python loop to the next. An array
 * is not a dataset: a piece of it is a view, and it pairs lists of indices with each other. So the
 * program's own subscript is changed to give what it did. */
#include "advice/wording/wording.h"

#include <string.h>

/* Each axis gets brackets of its own; or NULL if no two of the indices can be lists. */
static const char *axis_by_axis(const struct application *use, unsigned rank)
{
    const char *brackets = "";
    unsigned unknown = 0;

    for (unsigned axis = 0; axis < use->count; axis++) {
        const char *index = use->arguments[axis], *rest = "";
        if (use->count > rank || strstr(index, "...") || *index == '*')
            return NULL;

        for (unsigned later = axis + 1; later < rank; later++)
            rest = text_format("%s, :", rest);
        if (strcmp(index, ":") != 0)
            brackets = text_format("%s[..., %s%s]", brackets, index, rest);
        unknown += !strchr(index, ':');
    }
    return unknown > 1 ? brackets : NULL;
}

static const char *subscript_of_array(const struct application *use, const char *array,
                                      struct holding holding, const struct dataset *dataset)
{
    const char *brackets = holding.may_pair ? axis_by_axis(use, dataset->layout.shape.rank) : NULL;
    if (!brackets)
        brackets = text_format("%.*s", (int)(use->close + 1 - use->open), use->open);

    bool copies = holding.revisits && !dataset->type.variable_length;
    return statement_with_text(use,
                               text_format("%s%s%s", array, brackets, copies ? ".copy()" : ""));
}

/* In these libraries, each look-up of one dataset gives an equal key. */
static const char *hold_each(const struct application *use, struct holding holding,
                             const struct dataset *dataset, enum interface interface)
{
    const char *name = name_unused_in(use->statement.file, "in_memory");
    const char *holder = text_format(
        "import functools; %s = functools.lru_cache(None)(lambda dataset: dataset[...])", name);
    const char *array = text_format("%s(%s)", name, use->head);

    return text_format("%s\n%s\n# They then take %s in memory.",
                       with_comment(holder, interface, "at the top of the program"),
                       in_place_of_statement(subscript_of_array(use, array, holding, dataset),
                                             interface, &use->statement),
                       label_bytes((double)holding.bytes).text);
}

/* A lazy selection may be read at a later line, such as the one that saves it. */
static const char *hold_in_xarray(const char *lines, struct holding holding,
                                  const struct program *program)
{
    struct application call;
    if (!call_at(program, &program->site, "isel sel", &call)) {
        if (!call_in_file(program, "isel sel", &call) || !is_plain_name(call_receiver(&call), true))
            return lines;

        lines = with_comment(text_format("%s.load()", call_receiver(&call)), INTERFACE_XARRAY,
                             text_format("%s; it then holds %s", before_statement(&call.statement),
                                         label_bytes((double)holding.bytes).text));
    }

    const char *copied = text_format("%.*s.copy()", (int)(call.close + 1 - call.start), call.start);
    return !holding.revisits ? lines
                             : text_join(lines, "\n",
                                         in_place_of_statement(statement_with_text(&call, copied),
                                                               INTERFACE_XARRAY, &call.statement));
}

const char *fix_holding(const char *lines, struct holding holding, const struct dataset *dataset,
                        const struct program *program)
{
    enum interface interface = program->site.interface;
    struct application use;
    if (interface == INTERFACE_XARRAY && *lines != '#')
        return hold_in_xarray(lines, holding, program);
    if (interface < INTERFACE_H5PY || interface > INTERFACE_PYTABLES ||
        !subscript_at_site(dataset, program, false, &use))
        return lines;

    if (varies_in_loop(use.head, program))
        return holding.can_hold_all && interface != INTERFACE_H5NETCDF
                   ? hold_each(&use, holding, dataset, interface)
                   : lines;

    const char *then = strstr(lines, "\n# Then use ");
    const char *array = then ? text_format("%.*s", (int)strcspn(lines, " "), lines) : use.head;
    const char *edited = subscript_of_array(&use, array, holding, dataset);
    if (strcmp(edited, statement_with_text(&use, text_format("%s%.*s", array,
                                                             (int)(use.close + 1 - use.open),
                                                             use.open))) == 0)
        return lines;
    return text_join(lines, "\n", in_place_of_statement(edited, interface, &use.statement));
}

/* The bracket that starts the last subscript of an expression that ends in one; or NULL. */
static const char *last_subscript(const char *expression)
{
    const char *open = NULL;
    int depth = 0;

    for (const char *at = expression; *at; at = token_end(at, LANGUAGE_PYTHON)) {
        open = depth == 0 ? (*at == '[' ? at : NULL) : open;
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
    return open;
}

/* In GROUP[NAME][...], or in D = GROUP[NAME]. */
const char *fix_look_up_once(uint64_t most, const struct dataset *dataset,
                             const struct program *program)
{
    struct program opening = *program;
    opening.site = program->dataset_opener.place ? program->dataset_opener : program->site;

    struct application use;
    if (opening.site.interface != INTERFACE_H5PY ||
        !((program->writes && subscript_at_site(dataset, &opening, true, &use)) ||
          subscript_at_site(dataset, &opening, false, &use)))
        return NULL;

    const char *look_up = use.head, *text = use.statement.text;
    if (!last_subscript(look_up) && call_result_name(&use) && !use.close[1])
        look_up = use.start;

    const char *open = last_subscript(look_up);
    bool is_in_file =
        !strpbrk(dataset->name ? dataset->name + 1 : "", "/") && !program->has_several_files;
    if (!open || (is_in_file && !varies_in_loop(look_up, &opening)))
        return NULL;

    const char *name = name_unused_in(use.statement.file, "dataset_once");
    const char *keeper = text_format(
        "import functools; %s = functools.lru_cache(%zu)(lambda group, name: group[name])", name,
        most);
    const char *edited = text_format("%.*s%s(%.*s, %.*s)%s", (int)(use.start - text), text, name,
                                     (int)(open - look_up), look_up, (int)strlen(open) - 2,
                                     open + 1, use.start + strlen(look_up));
    return text_join(with_comment(keeper, INTERFACE_H5PY, "at the top of the program"), "\n",
                     in_place_of_statement(edited, INTERFACE_H5PY, &use.statement));
}
