/* The lines of a fix are written with usual names: d or variable for a dataset, data for xarray's,
 * f or store for its file, path, mode, and those of HDF5's and netCDF's manuals. This finds what
 * the program calls those things, in the statements that were seen to use them. */
#include "advice/wording/wording.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

#define MOST_BINDINGS 32
#define OPENERS "File Dataset open_file HDFStore open_dataset NWBHDF5IO nxload read_h5ad"

struct bindings {
    enum interface interface;
    const char *lines;              /* that they are for */
    const struct source_file *file; /* of the site; or NULL */

    struct binding {
        const char *usual, *own;
        const char *remark; /* for the lines that use it, in place of their own; or NULL */
    } items[MOST_BINDINGS];

    size_t count;

    const char *before, *after; /* lines that they call for */
};

static struct binding *binding_of(struct bindings *bindings, const char *name, size_t length)
{
    for (struct binding *each = bindings->items; each < bindings->items + bindings->count; each++)
        if (strlen(each->usual) == length && strncmp(each->usual, name, length) == 0)
            return each;
    return NULL;
}

static bool is_used(const struct bindings *bindings, const char *name)
{
    return find_name_in(bindings->lines, name, language_of(bindings->interface));
}

/* Accepts NULL. The first binding of a name holds. */
static void bind(struct bindings *bindings, const char *usual, const char *own)
{
    if (own && bindings->count < MOST_BINDINGS && !binding_of(bindings, usual, strlen(usual)))
        bindings->items[bindings->count++] = (struct binding){usual, own, NULL};
}

/* --- Python. */

bool subscript_at_site(const struct dataset *dataset, const struct program *program, bool writes,
                       struct application *subscript)
{
    struct statement statement =
        statement_at(program->sources, program->site.place, LANGUAGE_PYTHON);

    return statement_subscript(&statement, writes, dataset->name ? path_name(dataset->name) : NULL,
                               subscript);
}

/* Of `for row in d:`, and the same with enumerate. */
static const char *looped_over(const struct program *program)
{
    const char *text = statement_at(program->sources, program->site.place, LANGUAGE_PYTHON).text;
    const char *in =
        text && strncmp(text, "for ", strlen("for ")) == 0 ? strstr(text, " in ") : NULL;
    if (!in)
        return NULL;

    in += strlen(" in ");
    in += strncmp(in, "enumerate(", strlen("enumerate(")) == 0 ? strlen("enumerate(") : 0;
    const char *name = text_format("%.*s", (int)strcspn(in, ":,)"), in);
    return is_plain_name(name, true) ? name : NULL;
}

static const char *dataset_in_python(enum interface interface, const struct dataset *dataset,
                                     const struct program *program)
{
    const char *methods = "read_direct write_direct resize";
    if (interface == INTERFACE_PYTABLES)
        methods = program->writes ? "append" : "read where read_where";

    struct application use;
    if (interface == INTERFACE_XARRAY ? call_at(program, &program->site, "sel", &use) ||
                                            call_at(program, &program->site, "isel", &use)
                                      : call_at(program, &program->site, methods, &use))
        return call_receiver(&use);
    if ((program->writes && subscript_at_site(dataset, program, true, &use)) ||
        subscript_at_site(dataset, program, false, &use))
        return use.head;
    return looped_over(program);
}

/* With no loop in sight, a helper's argument may be a name to look up. */
bool varies_in_loop(const char *expression, const struct program *program)
{
    const char *loop = source_block_at(program->sources, program->site.place, LOOP_WORDS).text;
    const char *statement =
        statement_at(program->sources, program->site.place, LANGUAGE_PYTHON).text;
    const char *bracket = strpbrk(expression, "[(");

    for (const char *at = expression, *end; *at; at = end) {
        end = token_end(at, LANGUAGE_PYTHON);
        if (*at == '{' || (*at == 'f' && *end && strchr("\"'", *end)))
            return true;
        if (!is_name_start(*at) || (at > expression && at[-1] == '.'))
            continue;

        const char *name = text_format("%.*s", (int)(end - at), at);
        if (loop ? python_binds(loop, name)
                 : (bracket && at > bracket) || (statement && python_binds(statement, name)))
            return true;
    }
    return false;
}

bool dataset_varies_in_loop(const struct dataset *dataset, const struct program *program)
{
    enum interface interface = program->site.interface;
    const char *own = interface >= INTERFACE_H5PY && interface <= INTERFACE_PYTABLES
                          ? dataset_in_python(interface, dataset, program)
                          : NULL;

    return own && varies_in_loop(own, program);
}

static void bind_file(struct bindings *bindings, const struct dataset *dataset,
                      const struct program *program)
{
    struct application call;
    if (call_at(program, &program->file_opener, OPENERS, &call)) {
        const char *name = call_result_name(&call), *mode = call_argument(&call, 1, "mode");
        bool is_store = strstr(call.head, "HDFStore");

        bind(bindings, is_store ? "store" : "f", is_plain_name(name, true) ? name : NULL);
        bind(bindings, "path", call_argument(&call, 0, "path"));
        bind(bindings, "mode", mode ? mode : is_store ? "\"a\"" : "\"r\"");
    }

    if (has_local_file(dataset) && !program->has_several_files)
        bind(bindings, "path", text_literal(dataset->file));
}

static void bind_pandas(struct bindings *bindings, const struct program *program)
{
    struct application call;
    if (bindings->interface != INTERFACE_PANDAS ||
        !call_at(program, &program->site, "append put select", &call))
        return;

    bind(bindings, "store",
         is_plain_name(call_receiver(&call), true) ? call_receiver(&call) : NULL);
    if (!strstr(bindings->lines, "frame = "))
        bind(bindings, "frame", call_argument(&call, 1, "value"));
}

static void bind_modules(struct bindings *bindings)
{
    static const char *const modules[] = {"numpy",  "h5py",       "netCDF4",  "tables", "pandas",
                                          "xarray", "hdf5plugin", "h5netcdf", "pynwb"};
    const struct source_file *file = bindings->file;

    for (size_t i = 0; file && i < COUNT_OF(modules); i++) {
        if (!is_used(bindings, modules[i]) ||
            strstr(bindings->lines, text_format("import %s", modules[i])))
            continue;

        const char *name = source_module_name(file, modules[i]);
        bind(bindings, modules[i], name);
        if (!name)
            bindings->before =
                text_join(bindings->before, "\n",
                          text_format("import %s  # at the top of the program", modules[i]));
    }
}

/* For the lines that convert in the place of d.astype(dtype)[selection]. */
static void bind_conversion(struct bindings *bindings, const struct dataset *dataset,
                            const struct program *program)
{
    struct application use, cast;
    if (!subscript_at_site(dataset, program, program->writes, &use)) {
        bind(bindings, "selection", "...");
        return;
    }

    bind(bindings, "selection", text_format("%.*s", (int)(use.close - use.open - 1), use.open + 1));
    struct statement head = {.text = use.head};
    if (statement_call(&head, "astype", &cast) && !cast.close[1]) {
        bind(bindings, "d", call_receiver(&cast));
        bind(bindings, "dtype", call_argument(&cast, 0, "dtype"));
    }
}

const char *name_unused_in(const struct source_file *file, const char *name)
{
    const char *unused = name;

    for (unsigned number = 2; file && find_name_in(file->text, unused, LANGUAGE_PYTHON); number++)
        unused = text_format("%s_%u", name, number);
    return unused;
}

static void bind_temporaries(struct bindings *bindings)
{
    static const char *const names[] = {"at",    "low",  "high",   "box",   "in_file",
                                        "plane", "part", "config", "block", "first"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(bindings->lines, names[i]) && is_used(bindings, names[i]))
            bind(bindings, names[i], name_unused_in(bindings->file, names[i]));
}

static void bind_python(struct bindings *bindings, const struct dataset *dataset,
                        const struct program *program)
{
    /* A line that only looks the dataset up does not show what it is called. */
    struct program using = *program;
    if (program->site.place == program->dataset_opener.place)
        using.site = program->user;

    const char *own = dataset_in_python(bindings->interface, dataset, &using);
    if (is_used(bindings, "selection"))
        bind_conversion(bindings, dataset, &using);

    if (bindings->interface == INTERFACE_XARRAY) {
        /* What a call gives is another array each time. */
        const char *call = own ? strchr(own, '(') : NULL,
                   *dot = call ? memrchr(own, '.', (size_t)(call - own)) : NULL;
        bind(bindings, "data",
             !call ? own
             : dot ? text_format("%.*s", (int)(dot - own), own)
                   : NULL);
    } else {
        bind(bindings, "d", own);
        bind(bindings, "variable", own);
    }
    bind_pandas(bindings, program);
    bind_file(bindings, dataset, program);
    bind_modules(bindings);
    bind_temporaries(bindings);
}

/* --- C and Fortran. */

static const struct {
    enum fix_place place;
    const char *callees;
    const char *arguments[7];
} known_calls[] = {
    {AT_SITE, "H5Dread H5Dwrite", {"dataset", "type", NULL, NULL, "dxpl"}},
    {AT_SITE, "h5dread_f h5dwrite_f", {"dataset", "type"}},
    {AT_SITE, "H5Gopen H5Gopen2", {[2] = "gapl"}},
    {AT_SITE, "H5Oopen", {[2] = "lapl"}},
    {AT_SITE, "H5Dopen H5Dopen2", {[2] = "dapl"}},
    {AT_SITE, "H5Fflush h5fflush_f", {"file"}},
    {AT_SITE, "nc_get_var* nc_put_var* nf90_get_var nf90_put_var", {"ncid", "varid"}},
    {AT_SITE, "nc_sync nf90_sync", {"ncid"}},
    {AT_DATASET_OPENER, "H5Dcreate H5Dcreate2", {[5] = "dcpl", "dapl"}},
    {AT_DATASET_OPENER, "H5Dopen H5Dopen2", {"file", NULL, "dapl"}},
    {AT_FILE_OPENER, "H5Fopen", {"path", "flags", "fapl"}},
    {AT_FILE_OPENER, "H5Fcreate", {"path", NULL, "fcpl", "fapl"}},
    {AT_FILE_OPENER, "nc_open nf90_open", {"path", "mode"}},
};

static const char *const list_classes[][2] = {
    {"dcpl", "H5P_DATASET_CREATE"}, {"dapl", "H5P_DATASET_ACCESS"}, {"dxpl", "H5P_DATASET_XFER"},
    {"fcpl", "H5P_FILE_CREATE"},    {"fapl", "H5P_FILE_ACCESS"},    {"gapl", "H5P_GROUP_ACCESS"},
    {"lapl", "H5P_LINK_ACCESS"},
};

/* The default list cannot be changed, so the call gets one of its own. */
static bool makes_list(struct bindings *bindings, struct application *call, size_t position,
                       const char *usual)
{
    for (size_t i = 0; i < COUNT_OF(list_classes); i++) {
        if (strcmp(usual, list_classes[i][0]) != 0 ||
            strcmp(call->arguments[position], "H5P_DEFAULT") != 0 ||
            !strstr(bindings->lines, text_format("(%s,", usual)))
            continue;

        const char *name = text_format("new_%s", usual);
        bindings->before = text_join(
            bindings->before, "\n",
            with_comment(text_format("hid_t %s = H5Pcreate(%s);", name, list_classes[i][1]),
                         INTERFACE_C, before_statement(&call->statement)));
        call->arguments[position] = name;
        bind(bindings, usual, name);
        bindings->items[bindings->count - 1].remark = before_statement(&call->statement);
        return true;
    }
    return false;
}

static void bind_call(struct bindings *bindings, struct application *call, const char *const *usual)
{
    const char *arguments = "", *closes = "";

    for (size_t i = 0; i < call->count; i++) {
        const char *name = i < COUNT_OF(known_calls->arguments) ? usual[i] : NULL;
        if (name && !binding_of(bindings, name, strlen(name)) &&
            makes_list(bindings, call, i, name))
            closes = text_format("%s H5Pclose(%s);", closes, call->arguments[i]);
        if (name && !strstr(bindings->lines, text_format("hid_t %s =", name)))
            bind(bindings, name, call_argument(call, i, NULL));
        arguments = text_join(arguments, ", ", call->arguments[i]);
    }
    if (!*closes)
        return;

    const char *code = statement_with_arguments(call, arguments);
    bool is_simple = code[strlen(code) - 1] == ';';
    bindings->after =
        text_join(bindings->after, "\n",
                  in_place_of_statement(text_format("%s%s", code, is_simple ? closes : ""),
                                        INTERFACE_C, &call->statement));
}

static void bind_compiled(struct bindings *bindings, const struct program *program)
{
    const struct call_site *sites[] = {[AT_SITE] = &program->site,
                                       [AT_FILE_OPENER] = &program->file_opener,
                                       [AT_DATASET_OPENER] = &program->dataset_opener};
    struct application call;

    for (size_t i = 0; i < COUNT_OF(known_calls); i++)
        if (call_at(program, sites[known_calls[i].place], known_calls[i].callees, &call))
            bind_call(bindings, &call, known_calls[i].arguments);
}

/* --- Putting them in. */

/* A name of the program's that the lines use for something else: the lines give way. */
static void avoid_clashes(struct bindings *bindings)
{
    for (size_t i = 0, count = bindings->count; i < count; i++) {
        const char *own = bindings->items[i].own;
        const char *root = text_format("%.*s", (int)(token_end(own, LANGUAGE_C) - own), own);
        if (is_name_start(*root) && is_used(bindings, bindings->items[i].usual) &&
            strstr(bindings->lines, text_format("%s = ", root)) && is_used(bindings, root))
            bind(bindings, root, text_format("%s_2", root));
    }
}

static struct bindings bindings_for(const char *lines, enum interface interface,
                                    const struct dataset *dataset, const struct program *program)
{
    struct bindings bindings = {.interface = interface,
                                .lines = lines,
                                .file = source_file_at(program->sources, program->site.place),
                                .before = "",
                                .after = ""};

    if (interface_is_python(interface))
        bind_python(&bindings, dataset, program);
    else if (!interface_is_tool(interface))
        bind_compiled(&bindings, program);
    if (strstr(lines, "i % ") || strstr(lines, "mod(i, "))
        bind(&bindings, "i", source_loop_counter(program->sources, program->site.place));
    avoid_clashes(&bindings);
    return bindings;
}

/* In a comment, a name is told from a word by what it is, or by what follows it. */
static bool is_name_in_prose(const char *at, const char *end)
{
    return end - at == 1 || strncmp(end, " = ", strlen(" = ")) == 0 || at[-1] == '=' ||
           at[-2] == '=' || strchr("([", at[-1]) || strncmp(end - 2, "pl", 2) == 0 || *end == '[' ||
           (*end == '.' && is_name_start(end[1]));
}

static const char *renamed_comment(struct bindings *bindings, const char *start, const char *stop)
{
    const char *text = "";

    for (const char *at = start, *end; at < stop; at = end) {
        end = is_name_start(*at) ? token_end(at, LANGUAGE_C) : at + 1;
        const struct binding *binding = binding_of(bindings, at, (size_t)(end - at));
        bool is_name = binding && !strchr(".'", at[-1]) && is_name_in_prose(at, end);
        text = is_name ? text_format("%s%s", text, binding->own)
                       : text_format("%s%.*s", text, (int)(end - at), at);
    }
    return text;
}

/* An expression such as f["x"] cannot be assigned to, so there a new name takes its place. */
static const char *renamed(struct bindings *bindings)
{
    enum language language = language_of(bindings->interface);
    const char *text = "", *lines = bindings->lines;
    struct binding *assigned = NULL;
    const char *remark = NULL;

    for (const char *at = lines, *end; *at; at = end) {
        end = token_end(at, language);
        struct binding *binding = binding_of(bindings, at, (size_t)(end - at));
        const char *part = text_format("%.*s", (int)(end - at), at);
        bool is_comment = end - at > 1 && strchr("#!/", *at);

        if (assigned && (*at == ';' || is_comment)) {
            const char *name = name_unused_in(bindings->file, assigned->usual);
            bindings->after = text_format("# Then use %s in place of %s.", name, assigned->own);
            assigned->own = name;
            assigned = NULL;
        }

        remark = *at == '\n' ? NULL : binding && binding->remark ? binding->remark : remark;
        if (is_comment && remark)
            part = text_format("/* C: %s */", remark);
        else if (is_comment)
            part = renamed_comment(bindings, at, end);
        else if (binding && strncmp(end, " = ", strlen(" = ")) == 0 &&
                 !is_plain_name(binding->own, true))
            part = name_unused_in(bindings->file, (assigned = binding)->usual);
        else if (binding && *end != '=' && (at == lines || at[-1] != '.'))
            part = binding->own;
        text = text_format("%s%s", text, part);
    }
    return text;
}

const char *with_own_names(const char *lines, enum interface interface,
                           const struct dataset *dataset, const struct program *program)
{
    struct bindings bindings = bindings_for(lines, interface, dataset, program);
    const char *text = text_join(bindings.before, "\n", renamed(&bindings));

    return *bindings.after ? text_join(text, "\n", bindings.after) : text;
}

const char *part_with_own_names(const char *part, enum interface interface,
                                const struct dataset *dataset, const struct program *program,
                                const char **imports)
{
    struct bindings bindings = bindings_for(part, interface, dataset, program);

    *imports = bindings.before;
    return renamed(&bindings);
}
