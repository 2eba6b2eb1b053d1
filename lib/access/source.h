/* The text of a profiled program, as far as a fix needs to understand it: its statements, and the
 * calls and subscripts in them. It knows the strings, comments and brackets of Python, C and
 * Fortran, and nothing of their grammar. What is returned is in the current arena. */
#ifndef ACCESS_SOURCE_H
#define ACCESS_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

struct source_file {
    const char *path, *text;
};

struct source_files {
    const struct source_file *items;
    size_t count;
};

enum language { LANGUAGE_PYTHON, LANGUAGE_C, LANGUAGE_FORTRAN };

/* Of PATH:LINE; NULL for any other place. */
const char *place_path(const char *place);

/* All that follows accepts NULL for the files and for a place, and then finds nothing. */

const struct source_file *source_file_at(const struct source_files *files, const char *place);

/* The line without its indentation; NULL if it is not known, is long, or may hold a secret. */
const char *source_line(const struct source_files *files, const char *place);

/* --- Tokens. */

/* The end of the name, string or comment at that place; or else of its one character. */
const char *token_end(const char *at, enum language language);

bool is_name_start(char character);

/* Whether it is all one name. With `may_be_member`, self.name is too. */
bool is_plain_name(const char *text, bool may_be_member);

/* The first that is outside strings and comments, and follows no dot; or NULL. */
const char *find_name_in(const char *code, const char *name, enum language language);

/* --- Statements. */

struct statement {
    const char *text; /* on one line, without comments; NULL if there is none */
    const struct source_file *file;
    unsigned first_line, last_line;
    enum language language;
};

/* The one that has that line. As with source_line, a long or secret one is not given. */
struct statement statement_at(const struct source_files *files, const char *place,
                              enum language language);

/* Those of a file that have that text, up to `most`. Gives how many there are. */
size_t statements_with(const struct source_file *file, enum language language, const char *text,
                       struct statement *found, size_t most);

/* --- Blocks, by their indentation. */

struct source_block {
    const char *text; /* with its first line; NULL if there is none */
    unsigned first_line, last_line;
};

#define LOOP_WORDS " for do while "

/* The nearest around that line, within its function, that starts with one of those words. */
struct source_block source_block_at(const struct source_files *files, const char *place,
                                    const char *words);

/* For a place in the same file. */
bool source_block_has(struct source_block block, const char *place);

/* The name by which the nearest loop counts its steps one by one; or NULL. */
const char *source_loop_counter(const struct source_files *files, const char *place);

/* Whether that code may give the name a value. */
bool python_binds(const char *code, const char *name);

/* --- Calls and subscripts. */

#define MOST_ARGUMENTS 32

/* A list in brackets, and what stands before it. */
struct application {
    struct statement statement;
    const char *start, *open, *close; /* in its text; `start` is that of the whole expression */
    const char *head;                 /* from there to the bracket, such as f["x"].read */
    const char *arguments[MOST_ARGUMENTS];
    size_t count;
};

/* The call of a function or method with one of those names, which spaces divide. A name that ends
 * in * is a start. False unless the statement has exactly one. */
bool statement_call(const struct statement *statement, const char *names, struct application *call);

/* A Python subscript that no string is the index of: the one that is assigned to, or else the first
 * of the outermost. False unless all those are on the same thing, or one alone has the hint in it.
 */
bool statement_subscript(const struct statement *statement, bool is_target, const char *hint,
                         struct application *subscript);

/* The same for a statement that starts with one and assigns to it, whatever its index is. */
bool statement_assigns_item(const struct statement *statement, struct application *subscript);

/* Up to the arguments at the top of a list. False if there are too many. */
bool split_arguments(const char *list, enum language language, struct application *into);

/* The length of its NAME= , if it has that. */
size_t argument_keyword_length(const char *argument);

/* By its keyword, which may be NULL, or else by its position; or NULL. */
const char *call_argument(const struct application *call, size_t position, const char *keyword);

/* What a method is called on; or NULL. */
const char *call_receiver(const struct application *call);

/* The name that its result gets, by = or by `as`; or NULL. */
const char *call_result_name(const struct application *call);

/* The statement, with that text in place of the whole call or subscript. */
const char *statement_with_text(const struct application *use, const char *text);

/* The statement, with those arguments in the brackets. */
const char *statement_with_arguments(const struct application *call, const char *arguments);

/* The name by which a Python file knows that module; NULL if it does not import it. */
const char *source_module_name(const struct source_file *file, const char *module);

#endif
