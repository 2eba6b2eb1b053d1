#include "h5prof/merge/merge.h"

#include "base/memory.h"
#include "base/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#define HEXADECIMAL 16

struct debug_object {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if it cannot be read */
};

struct frame {
    Dwarf_Addr address; /* within the instruction that calls */
    const char *object;
};

static bool contains_any(const char *path, const char *const *marks)
{
    for (; *marks; marks++)
        if (strstr(path, *marks))
            return true;
    return false;
}

/* Code from these is compiled into the program, but its user did not write it. */
static bool is_library_source(const char *path)
{
    static const char *const marks[] = {"/usr/include/", "/usr/local/include/",
                                        "/include/c++/", "/highfive/",
                                        "/h5pp/",        "/h5cpp/",
                                        "/H5Cpp.h",      NULL};

    return contains_any(path, marks);
}

static bool is_system_object(const char *path)
{
    return strncmp(path, "/lib", strlen("/lib")) == 0 ||
           strncmp(path, "/usr/lib", strlen("/usr/lib")) == 0;
}

/* Each is placed at the addresses that it was linked for, which the frames give. */
static void open_object(struct debug_object *object, const char *path)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
    };

    /* With this, libdw would tell servers which programs run here, and wait for their answers. */
    (void)unsetenv("DEBUGINFOD_URLS");

    object->session = dwfl_begin(&callbacks);
    if (!object->session)
        return;

    object->module = dwfl_report_elf(object->session, path, path, -1, 0, true);
    if (dwfl_report_end(object->session, NULL, NULL))
        object->module = NULL;
}

static Dwfl_Module *module_of(struct source_lines *lines, const char *path)
{
    size_t known = lines->paths.count;
    if (memory_reserve(&lines->objects, &lines->capacity, known + 1, sizeof *lines->objects))
        return NULL;

    ssize_t number = names_add(&lines->paths, path);
    if (number < 0)
        return NULL;
    if ((size_t)number == known)
        open_object(&lines->objects[number], path);
    return lines->objects[number].module;
}

/* Clang writes no table of addresses, so each unit may have to be asked. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;

    unit = dwfl_module_nextcu(module, NULL, bias);
    while (unit && dwarf_haspc(unit, address - *bias) <= 0)
        unit = dwfl_module_nextcu(module, unit, bias);
    return unit;
}

/* NULL unless it is the program's own. */
static const char *own_place(Dwarf_Die *unit, const char *path, Dwarf_Word line)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (!path || line == 0 || is_library_source(path))
        return NULL;

    if (*path != '/' && folder && *folder == '/')
        path = text_format("%s/%s", folder, path);
    return text_format("%s:%zu", path, (size_t)line);
}

static const char *place_of_inlined_call(Dwarf_Die *unit, Dwarf_Die *scope)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;

    if (dwarf_tag(scope) != DW_TAG_inlined_subroutine || dwarf_getsrcfiles(unit, &files, NULL))
        return NULL;
    if (dwarf_formudata(dwarf_attr(scope, DW_AT_call_file, &attribute), &file) ||
        dwarf_formudata(dwarf_attr(scope, DW_AT_call_line, &attribute), &line))
        return NULL;
    return own_place(unit, dwarf_filesrc(files, file, NULL, NULL), line);
}

/* Accepts NULL. */
static void add_place(struct own_frames *own, const char *place)
{
    if (place && own->count < COUNT_OF(own->places))
        own->places[own->count++] = place;
}

static void add_inlined_calls(struct own_frames *own, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    int count = 0;

    if (dwarf_getscopes(unit, address, &innermost) > 0)
        count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count; i++)
        add_place(own, place_of_inlined_call(unit, &scopes[i]));

    free(innermost);
    free(scopes);
}

static void add_lines(struct own_frames *own, struct source_lines *lines, const struct frame *frame)
{
    Dwarf_Addr bias;
    Dwfl_Module *module = is_system_object(frame->object) ? NULL : module_of(lines, frame->object);
    Dwarf_Die *unit = module ? unit_at(module, frame->address, &bias) : NULL;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, frame->address - bias) : NULL;
    int number;
    if (!line || dwarf_lineno(line, &number))
        return;

    add_place(own, own_place(unit, dwarf_linesrc(line, NULL, NULL), (Dwarf_Word)number));
    add_inlined_calls(own, unit, frame->address - bias);
    if (own->count > 0 && !own->object)
        own->object = frame->object;
}

/* gfortran puts a `main` of its own above it, at the program's first line. */
static bool is_fortran_program(struct source_lines *lines, const struct frame *frame)
{
    Dwfl_Module *module = is_system_object(frame->object) ? NULL : module_of(lines, frame->object);
    const char *name = module ? dwfl_module_addrname(module, frame->address) : NULL;

    return name && strcmp(name, "MAIN__") == 0;
}

static const char *function_of(struct source_lines *lines, const struct frame *frame)
{
    Dwfl_Module *module = module_of(lines, frame->object);
    const char *name = NULL;
    GElf_Off offset = 0;
    GElf_Sym symbol = {0};

    if (module)
        name = dwfl_module_addrinfo(module, frame->address, &offset, &symbol, NULL, NULL, NULL);
    if (name && offset < symbol.st_size)
        return text_format("%s (%s)", name, frame->object);
    return text_format("0x%zx (%s)", (size_t)frame->address, frame->object);
}

/* Gives false after the last. */
static bool take_frame(const char **frames, struct frame *frame)
{
    char *end;
    frame->address = strtoull(*frames, &end, HEXADECIMAL) - 1;
    if (*end != ' ')
        return false;

    size_t length = strcspn(++end, "\n");
    frame->object = text_format("%.*s", (int)length, end);
    *frames = end[length] ? end + length + 1 : end + length;
    return true;
}

struct own_frames source_lines_find(struct source_lines *lines, const char *frames)
{
    struct own_frames own = {0};
    struct frame frame;
    struct frame chosen = {0};

    while (own.count < COUNT_OF(own.places) && take_frame(&frames, &frame)) {
        add_lines(&own, lines, &frame);
        if (!chosen.object || (is_system_object(chosen.object) && !is_system_object(frame.object)))
            chosen = frame;
        if (is_fortran_program(lines, &frame))
            break;
    }

    if (own.count == 0)
        add_place(&own, chosen.object ? function_of(lines, &chosen) : "(unknown)");
    return own;
}

void source_lines_free(struct source_lines *lines)
{
    for (size_t i = 0; i < lines->paths.count; i++)
        dwfl_end(lines->objects[i].session);

    free(lines->objects);
    names_free(&lines->paths);
    *lines = (struct source_lines){0};
}
