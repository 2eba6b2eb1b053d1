/* Fixes that take work out of a loop, as changes to its own statements. Each gives NULL
 * where the source does not show all that it needs. */
#include "advice/wording/wording.h"
#include "base/paths.h"

#define MOST_KEPT_FILES 256

/* --- Appending rows. */

/* The statement that resizes it, which must do no more. */
static const char *without_resize(const struct call_site *resizer, const struct program *program)
{
    struct application call;

    return call_at(program, resizer, "resize", &call) && call.start == call.statement.text &&
                   !call.close[1]
               ? in_place_of_statement("pass", INTERFACE_H5PY, &call.statement)
               : NULL;
}

struct appending {
    struct statement statement;
    const char *dataset, *value;
    const char *index; /* of the row, for netCDF4 */
};

static bool find_append(const struct dataset *dataset, const struct program *program,
                        struct appending *found)
{
    struct application use;
    if (program->site.interface == INTERFACE_PYTABLES) {
        if (!call_at(program, &program->site, "append", &use) || use.start != use.statement.text ||
            use.close[1])
            return false;
        *found = (struct appending){use.statement, call_receiver(&use),
                                    call_argument(&use, 0, NULL), NULL};
    } else {
        if (!subscript_at_site(dataset, program, true, &use))
            return false;
        *found =
            (struct appending){use.statement, use.head, assigned_value(&use), use.arguments[0]};
    }
    return found->dataset && found->value;
}

/* Without the statement's lines. */
static const char *block_without(struct source_block block, const struct statement *a,
                                 const struct statement *b)
{
    const char *rest = "", *at = block.text;

    for (unsigned line = block.first_line; at && *at; line++) {
        int length = (int)strcspn(at, "\n");
        if ((line < a->first_line || line > a->last_line) &&
            (line < b->first_line || line > b->last_line) &&
            strncmp(at, "def ", strlen("def ")) != 0)
            rest = text_format("%s%.*s\n", rest, length, at);
        at += length + (at[length] != 0);
    }
    return rest;
}

static const char *find_dataset_in(const char *code, const char *dataset)
{
    return is_plain_name(dataset, false) ? find_name_in(code, dataset, LANGUAGE_PYTHON)
                                         : strstr(code, dataset);
}

/* It may have one statement such as n = len(d), if n serves only to resize it and as the index. */
bool loop_needs_length(const struct call_site *resizer, const struct dataset *dataset,
                       const struct program *program)
{
    struct appending own;
    struct source_block loop =
        source_block_at(program->sources, program->site.place, " for while def ");
    if (!find_append(dataset, program, &own))
        return false;

    struct statement resize = statement_at(program->sources, resizer->place, LANGUAGE_PYTHON);
    const char *rest =
        text_format("\n%s%s\n", block_without(loop, &own.statement, &resize), own.value);
    const char *use = find_dataset_in(rest, own.dataset);
    if (!use)
        return false;

    const char *start = memrchr(rest, '\n', (size_t)(use - rest)), *end = strchr(use, '\n');
    start += strspn(start, "\n \t");
    const char *name = text_format("%.*s", (int)strcspn(start, " =\n"), start);
    const char *others = text_format("%.*s%s", (int)(start - rest), rest, end);
    if (strcmp(name, own.dataset) == 0)
        return find_dataset_in(others, own.dataset);

    return program->site.interface != INTERFACE_H5PY || !is_plain_name(name, false) ||
           start[strlen(name) + strspn(start + strlen(name), " ")] != '=' ||
           find_dataset_in(others, own.dataset) || find_name_in(others, name, LANGUAGE_PYTHON);
}

const char *fix_own_appends(uint64_t calls, const struct call_site *resizer,
                            const struct dataset *dataset, const struct program *program)
{
    enum interface interface = program->site.interface;
    struct appending own;
    if (!dataset->name || !find_append(dataset, program, &own))
        return NULL;

    const struct source_file *file = own.statement.file;
    const char *name = path_name(dataset->name), *imports, *d = own.dataset;
    const char *numpy = part_with_own_names("numpy", interface, dataset, program, &imports);
    const char *rows =
        name_unused_in(file, text_format("%s_rows", is_plain_name(name, false) ? name : "held"));
    const char *type =
        dataset->type.type_class == TYPE_COMPOUND ? text_format(" %s.dtype,", d) : "";
    const char *row =
        text_format("%s.array(%s,%s ndmin=%u)", numpy, own.value, type, dataset->layout.shape.rank);
    const char *all = text_format("%s.concatenate(%s)", numpy, rows), *store, *resize = "";

    if (interface == INTERFACE_PYTABLES) {
        store = text_format("%s.append(%s)", d, all);
    } else if (interface == INTERFACE_H5PY) {
        const char *count = text_format("sum(map(len, %s))", rows);
        store = text_format("%s.resize(len(%s) + %s, axis=0); %s[-%s:] = %s", d, d, count, d, count,
                            all);
        resize = without_resize(resizer, program);
    } else {
        row = text_format("(%s, %s.ma.array(%s, copy=True, ndmin=%u))", own.index, numpy, own.value,
                          dataset->layout.shape.rank);
        store = text_format("%s[[at for at, _ in %s]] = %s.ma.concatenate([row for _, row in %s])",
                            d, rows, numpy, rows);
    }
    if (!resize ||
        (interface == INTERFACE_NETCDF_PYTHON && (*type || !is_plain_name(own.index, true))))
        return NULL;

    const char *lines = text_join(
        imports, "\n", with_comment(text_format("%s = []", rows), interface, "before the loop"));
    const char *step = text_format("%s.append(%s)", rows, row);
    lines = text_join(
        lines, "\n",
        with_comment(text_format("if len(%s) >= %zu: %s; %s.clear()", rows, calls, store, rows),
                     interface, before_statement(&own.statement)));
    lines = text_join(lines, "\n", in_place_of_statement(step, interface, &own.statement));
    lines = *resize ? text_join(lines, "\n", resize) : lines;
    return text_join(
        lines, "\n",
        with_comment(text_format("if %s: %s", rows, store), interface, "after the loop"));
}

/* --- Flushing rarely. */

/* One count for several files might always pass over one of them. */
const char *fix_counted_flush(uint64_t interval, const struct program *program)
{
    enum interface interface = program->site.interface;
    enum language language = language_of(interface);
    struct application call;
    if (language == LANGUAGE_FORTRAN || interface == INTERFACE_PANDAS ||
        program->has_several_files ||
        !call_at(program, &program->site, "H5Fflush nc_sync flush sync", &call))
        return NULL;

    const char *name = name_unused_in(call.statement.file, "flushes");
    const char *flush = text_format("%.*s", (int)(call.close + 1 - call.start), call.start);
    bool is_c = language == LANGUAGE_C;
    const char *counter = is_c ? text_format("static unsigned long %s;", name)
                               : text_format("import itertools; %s = itertools.count(1)", name);
    const char *rare = is_c ? text_format("(++%s %% %zu ? 0 : %s)", name, interval, flush)
                            : text_format("(next(%s) %% %zu or %s)", name, interval, flush);
    const char *edited = statement_with_text(&call, rare);

    return text_join(with_comment(counter, interface, "at the top of the program"), "\n",
                     in_place_of_statement(edited, interface, &call.statement));
}

/* --- Opening a file once. */

static const char *arguments_from(const struct application *call, size_t first)
{
    const char *list = "";

    for (size_t i = first; i < call->count; i++)
        list = text_join(list, ", ", call->arguments[i]);
    return list;
}

/* A `with` may be in a function that is called for each item, and so have no loop to go before. */
const char *fix_own_with(const struct program *program)
{
    enum interface interface = program->site.interface;
    struct application call;
    if (!call_at(program, &program->site,
                 "File Dataset open_file HDFStore open_dataset open_dataarray", &call) ||
        call.start != call.statement.text + strlen("with ") ||
        strncmp(call.statement.text, "with ", strlen("with ")) != 0)
        return NULL;

    /* They are the key of the cache. */
    const char *arguments = arguments_from(&call, 0);
    if (strstr(arguments, "={") || strstr(arguments, "=[") || strstr(arguments, "dict(") ||
        strchr(arguments, '*'))
        return NULL;

    const char *name = name_unused_in(call.statement.file, "open_once");
    const char *maker =
        text_format("import contextlib, functools, os; %s = functools.lru_cache(%d)(lambda pid, "
                    "opener, *args, **options: opener(*args, **options))",
                    name, MOST_KEPT_FILES);
    const char *edited = text_format("with contextlib.nullcontext(%s(os.getpid(), %s, %s))%s", name,
                                     call.head, arguments, call.close + 1);
    return text_join(with_comment(maker, interface, "at the top of the program"), "\n",
                     in_place_of_statement(edited, interface, &call.statement));
}

/* to_hdf would open a store's file again, so the store's own method takes its place. */
static const char *written_to_store(const struct application *call, const char *store)
{
    const char *appends = call_argument(call, SIZE_MAX, "append"),
               *key = call_argument(call, 1, "key");
    const char *mode = call_argument(call, 2, "mode"), *others = "";
    if (!key || call_argument(call, 3, NULL) || (mode && !strstr("'a' \"a\" 'r+' \"r+\"", mode)) ||
        (appends && strcmp(appends, "True") != 0))
        return NULL;

    for (size_t i = 0; i < call->count; i++) {
        const char *keyword = text_format(
            " %.*s ", (int)argument_keyword_length(call->arguments[i]), call->arguments[i]);
        if (strlen(keyword) > strlen("  ") &&
            !strstr(" key mode complevel complib append ", keyword))
            others = text_format("%s, %s", others, call->arguments[i]);
    }

    const char *text = call->statement.text;
    return text_format("%.*s%s.%s(%s, %s%s%s", (int)(call->start - text), text, store,
                       appends ? "append" : "put", key, call_receiver(call), others, call->close);
}

const char *fix_own_store(const struct plan *plan, const struct dataset *dataset,
                          const struct program *program)
{
    struct application call;
    if (!call_at(program, &program->site, "to_hdf read_hdf", &call) ||
        !call_argument(&call, 0, NULL) || program->has_several_files ||
        strchr(arguments_from(&call, 0), '*'))
        return NULL;

    bool writes = strstr(call.head, "to_hdf");
    const char *imports, *name = name_unused_in(call.statement.file, "store");
    const char *options = text_format("%s, %s", call.arguments[0], writes ? "\"a\"" : "\"r\"");
    for (const char *const *keyword = (const char *const[]){"complevel", "complib", NULL}; *keyword;
         keyword++)
        if (call_argument(&call, SIZE_MAX, *keyword))
            options = text_format("%s, %s=%s", options, *keyword,
                                  call_argument(&call, SIZE_MAX, *keyword));

    if (plan->sets_cache)
        options = text_format("%s, %s", options, cache_for_pytables(&plan->cache));

    const char *pandas =
        part_with_own_names("pandas", INTERFACE_PANDAS, dataset, program, &imports);
    const char *rest = arguments_from(&call, 1);
    const char *edited =
        writes ? written_to_store(&call, name)
               : statement_with_arguments(&call, *rest ? text_join(name, ", ", rest) : name);
    if (!edited)
        return NULL;

    return text_format(
        "%s\n%s\n%s",
        text_join(imports, "\n",
                  with_comment(text_format("%s = %s.HDFStore(%s)", name, pandas, options),
                               INTERFACE_PANDAS, "before the loop")),
        in_place_of_statement(edited, INTERFACE_PANDAS, &call.statement),
        with_comment(text_format("%s.close()", name), INTERFACE_PANDAS, "after the loop"));
}
