#include "h5prof/preload/samples/internal.h"

#include "base/numbers.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* NOLINTBEGIN(*-magic-numbers): CPython's structs and encodings, and UTF-8 */

/* Offsets in CPython's structs, on 64-bit machines. */
struct python_layout {
    int minor;
    uint8_t top, in_cframe;                    /* in a thread's state; and then in a _PyCFrame */
    uint8_t outer, code, instruction, owner;   /* in a frame */
    uint8_t path, first_line, lines, bytecode; /* in a code object */
    uint8_t ascii_text, other_text;            /* in a string */
};

#define NONE UINT8_MAX

static const struct python_layout layouts[] = {
    {9, 24, NONE, 24, 32, 104, NONE, 104, 40, 120, NONE, 48, 72},
    {10, 24, NONE, 24, 32, 96, NONE, 104, 40, 120, NONE, 48, 72},
    {11, 56, 8, 48, 32, 56, 69, 112, 72, 136, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, 70, 112, 68, 136, 192, 40, 56},
    {13, 72, NONE, 8, 0, 56, 70, 112, 68, 136, 200, 40, 56},
    {14, 72, NONE, 8, 0, 56, 74, 112, 68, 136, 208, 40, 56},
};

/* The same in all of them. */
enum { TYPE_AT = 8, LENGTH_AT = 16, STRING_STATE_AT = 32, BYTES_AT = 32 };

enum { FRAME_BYTES = 112, CODE_BYTES = 144, FIRST_OWNER_WITHOUT_CODE = 3 };

static struct {
    const struct python_layout *layout;
    void *(*thread_state)(void);
    uintptr_t code_type, string_type;
} python;

static pid_t own_pid; /* as of the latest python_frames_begin */

/* By the system call, since a sanitizer would check the address. */
static bool peek(uintptr_t address, void *into, size_t bytes)
{
    struct iovec to = {into, bytes};
    struct iovec from = {(void *)address, bytes}; /* NOLINT(performance-no-int-to-ptr) */

    return syscall(SYS_process_vm_readv, own_pid, &to, 1UL, &from, 1UL, 0UL) == (long)bytes;
}

bool python_frames_prepare(void)
{
    const char *(*version_of)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
    python.thread_state = (void *(*)(void))dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python.code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
    python.string_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyUnicode_Type");
    (void)dlerror(); /* a symbol that is missing is no error of the program's */

    const char *version = version_of && python.thread_state ? version_of() : "";
    if (strncmp(version, "3.", 2) != 0 || strstr(version, "free-threading") || sizeof(void *) != 8)
        return false;

    /* A sandbox may refuse the system call. */
    uintptr_t word;
    own_pid = getpid();
    if (!peek(python.code_type, &word, sizeof word))
        return false;

    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == strtol(version + 2, NULL, 10))
            python.layout = &layouts[i];
    return python.layout != NULL;
}

uintptr_t python_frames_thread(void)
{
    return python.layout ? (uintptr_t)python.thread_state() : 0;
}

static uintptr_t word_at(const uint8_t *bytes, size_t offset)
{
    uintptr_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

static int32_t int_at(const uint8_t *bytes, size_t offset)
{
    int32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}

bool python_frames_begin(uintptr_t thread, struct python_frame *frame)
{
    const struct python_layout *layout = python.layout;
    own_pid = getpid();
    if (!peek(thread + layout->top, &frame->outer, sizeof frame->outer))
        return false;

    return layout->in_cframe == NONE ||
           peek(frame->outer + layout->in_cframe, &frame->outer, sizeof frame->outer);
}

static bool read_code(const uint8_t *raw_frame, struct python_frame *frame)
{
    const struct python_layout *layout = python.layout;
    uintptr_t address = word_at(raw_frame, layout->code) & ~(uintptr_t)1; /* 3.14 tags it */
    uint8_t code[CODE_BYTES];
    if (!peek(address, code, sizeof code) || word_at(code, TYPE_AT) != python.code_type)
        return false;

    frame->path = word_at(code, layout->path);
    frame->lines = word_at(code, layout->lines);
    frame->first_line = int_at(code, layout->first_line);

    /* An address alone is used again, as by the next module that is imported. */
    frame->code =
        mix64(mix64(mix64(address + (uint64_t)frame->first_line) + frame->path) + frame->lines) +
        word_at(code, LENGTH_AT);

    if (layout->bytecode == NONE)
        frame->offset = (int64_t)int_at(raw_frame, layout->instruction) * (layout->minor - 8);
    else
        frame->offset =
            (int64_t)(word_at(raw_frame, layout->instruction) - address - layout->bytecode);
    return true;
}

int python_frames_next(struct python_frame *frame)
{
    const struct python_layout *layout = python.layout;
    size_t bytes = layout->owner == NONE ? FRAME_BYTES : layout->owner + 1U;

    /* Those that mark a call from C never come more than two in a row. */
    for (unsigned skipped = 0; frame->outer && skipped <= 2; skipped++) {
        uint8_t raw[FRAME_BYTES];
        if (!peek(frame->outer, raw, bytes))
            return -1;

        frame->outer = word_at(raw, layout->outer);
        if (layout->owner == NONE || raw[layout->owner] < FIRST_OWNER_WITHOUT_CODE)
            return read_code(raw, frame) ? 1 : -1;
    }
    return frame->outer ? -1 : 0;
}

/* As the file system has it: a byte that was no UTF-8 is kept as a surrogate. */
static char *put_character(char *at, uint32_t point)
{
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
        *at = (char)point;
        return at + 1;
    }

    unsigned more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *at++ = (char)(0xff80U >> more | point >> 6 * more);
    while (more-- > 0)
        *at++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    return at;
}

bool python_frames_path(const struct python_frame *frame, char *path, size_t room)
{
    static uint8_t units[PATH_MAX];
    uint8_t head[STRING_STATE_AT + 1];
    if (!peek(frame->path, head, sizeof head) || word_at(head, TYPE_AT) != python.string_type)
        return false;

    size_t length = word_at(head, LENGTH_AT);
    size_t width = head[STRING_STATE_AT] >> 2 & 7;
    bool is_compact = head[STRING_STATE_AT] & 0x20, is_ascii = head[STRING_STATE_AT] & 0x40;
    size_t text_at = is_ascii ? python.layout->ascii_text : python.layout->other_text;
    if (!is_compact || width == 0 || width > 4 || length > sizeof units / width ||
        !peek(frame->path + text_at, units, length * width))
        return false;

    char *at = path;
    for (size_t i = 0; i < length; i++) {
        uint32_t point = 0;
        memcpy(&point, units + i * width, width);
        if (at + 5 > path + room)
            return false;
        at = put_character(at, point);
    }
    *at = '\0';
    return true;
}

/* A code object's table of lines, a piece at a time. */
struct line_table {
    uintptr_t at, end;
    uint8_t piece[256];
    size_t used, size;
    bool has_ended;
};

static uint8_t next_byte(struct line_table *table)
{
    if (table->used == table->size && !table->has_ended) {
        table->used = 0;
        table->size = min_u64(sizeof table->piece, table->end - table->at);
        table->has_ended = table->size == 0 || !peek(table->at, table->piece, table->size);
        table->at += table->size;
    }
    return table->has_ended ? 0 : table->piece[table->used++];
}

/* Up to 3.10: pairs of steps, in bytes and in lines. In 3.9 the lines' step is the next range's. */
static int64_t lines_by_pairs(struct line_table *table, int64_t offset)
{
    bool is_3_9 = python.layout->minor == 9;
    int64_t lines = 0;

    while (offset >= 0 && !table->has_ended) {
        offset -= next_byte(table);
        int8_t step = (int8_t)next_byte(table);
        if (is_3_9 ? offset >= 0 : step != INT8_MIN)
            lines += step;
    }
    return lines;
}

static int64_t signed_number(struct line_table *table)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 36; shift += 6) {
        uint8_t byte = next_byte(table);
        number |= (uint64_t)(byte & 63) << shift;
        if (!(byte & 64))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* From 3.11 on: entries whose first byte alone has its top bit set, with a kind and a length. */
static int64_t lines_by_entries(struct line_table *table, int64_t offset)
{
    int64_t lines = 0;

    while (offset >= 0 && !table->has_ended) {
        uint8_t byte = next_byte(table);
        if (!(byte & 0x80))
            continue;

        int kind = byte >> 3 & 15;
        offset -= 2L * ((byte & 7) + 1);
        if (kind == 13 || kind == 14)
            lines += signed_number(table);
        else if (kind == 11 || kind == 12)
            lines += kind - 10;
    }
    return lines;
}

int python_frames_line(const struct python_frame *frame)
{
    static struct line_table table;
    uint64_t bytes;
    if (!peek(frame->lines + LENGTH_AT, &bytes, sizeof bytes) || bytes > 16 * MIB)
        return 0;

    table =
        (struct line_table){.at = frame->lines + BYTES_AT, .end = frame->lines + BYTES_AT + bytes};
    int64_t line =
        frame->first_line + (python.layout->minor <= 10 ? lines_by_pairs(&table, frame->offset)
                                                        : lines_by_entries(&table, frame->offset));
    return line > 0 && line <= INT_MAX ? (int)line : 0;
}

/* NOLINTEND(*-magic-numbers) */
