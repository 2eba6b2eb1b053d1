/* What a tool tells its user to do: plans, the lines to paste for them in each interface's words,
 * h5rewrite's commands, and the list of findings that holds them all. It judges nothing. Text is in
 * the current arena, unless a struct is said to own it. */
#ifndef ADVICE_WORDING_WORDING_H
#define ADVICE_WORDING_WORDING_H

#include "access/interface.h"
#include "access/source.h"
#include "access/usage.h"
#include "advice/search/search.h"
#include "base/names.h"
#include "dataset/dataset.h"
#include "dataset/mappings.h"
#include "space/footprint.h"

/* --- What to change about one dataset, or its file. */

/* A zeroed one changes nothing. */
struct plan {
    struct shape chunk; /* the new chunk shape, or rank 0 to keep the present one */
    bool drops_chunks;  /* it is to be contiguous */
    const char *filter; /* the new filters as --filter takes them, or NULL to keep them */
    bool sets_cache;
    struct cache cache;
    bool follows_mending; /* the cache helps only once the program's calls have been changed */
    bool repacks;         /* the file is copied without its unused space */
    bool renews_format;   /* and in the format of HDF5 1.10 */
    bool shrinks;         /* the file goes through h5rewrite --auto */

    uint64_t page_bytes;        /* of the pages that the file is to be rewritten in, or 0 */
    uint64_t page_buffer_bytes; /* for its readers, or 0 */
    bool names_copy; /* no other plan changes the file, so the name of its copy is known */
};

/* To give the dataset a prediction's cache. */
static inline struct plan plan_cache(const struct prediction *prediction)
{
    return (struct plan){.sets_cache = true, .cache = prediction->setup.cache};
}

/* Adds the pages and their buffer. */
static inline void plan_pages(struct plan *plan, const struct paging *paging)
{
    plan->page_bytes = paging->is_new ? paging->page_bytes : 0;
    plan->page_buffer_bytes = paging->buffer_bytes;
}

/* To give it both the chunks and the cache. */
static inline struct plan plan_rechunk(const struct prediction *prediction)
{
    struct plan plan = plan_cache(prediction);

    plan.chunk = prediction->setup.layout.chunk;
    return plan;
}

/* --- One fix in the words of each interface, and the choice among them. */

enum fix {
    FIX_NONE, /* it has only a sentence */

#define FIX(name, interfaces) FIX_##name,
#include "advice/wording/fixes.def"
#undef FIX
    FIXES,
};

#define FOR(interface) (1U << INTERFACE_##interface)

/* Which of the program's statements a fix is about, and so whose library it is worded for. */
enum fix_place { AT_SITE, AT_FILE_OPENER, AT_DATASET_OPENER };

/* A change to the arguments of a call in the program's own source. */
struct call_edit {
    const char *callees; /* as statement_call takes them; NULL for no edit */
    const char *set;     /* keyword arguments, which replace any with their names */
    const char *dropped; /* more keywords, between spaces */
    const char *first;   /* a new first argument; or NULL */

    size_t positional; /* A call with more that have no keyword is left alone, */
    bool drops_rest;   /* unless those can go. */

    bool drops_keywords; /* all of them */

    bool is_elsewhere; /* the call may be on a line that does not reach HDF5 */
    bool needs_own; /* the call must be for no other dataset; it may be any that names this one */
};

struct wordings {
    enum fix fix;
    enum fix_place place;

    /* The program's own statement, changed, is best. Where its source does not allow that, there
     * are lines to paste. Each, or each block, ends in a comment that names its interface. They are
     * written with the usual names (own_names.c), and get the program's own. */
    struct call_edit edits[INTERFACES];
    const char *in[INTERFACES];
    const char *own[INTERFACES]; /* lines that have the program's names already, and come first */

    bool is_for_one_dataset; /* the lines go before a loop, which must not go from one to another */
    unsigned like_h5py;      /* a bit for each interface that takes h5py's lines as they are */

    /* Each line is `data = VALUE`, after any other statements, for a read; or it writes `data`. It
     * has the program's own indices, and can go into the statement in the subscript's place. */
    enum { REPLACES_NOTHING, REPLACES_READ, REPLACES_WRITE } replaces;

    const char *otherwise; /* what to do where there are none, as one sentence */
};

/* A shape's lengths as Fortran has them, fastest first, and joined by commas. */
struct label label_fortran_shape(const struct shape *shape);

/* --- What to paste, a line for each language. */

/* A virtual dataset's file and all its sources, as h5rewrite's arguments. */
struct virtual_set {
    const char *names; /* of the sources' datasets, a line for each */
    const char *files;
};

/* In the current arena; NULL if h5rewrite could not copy them so that the master reads the copies.
 * `is_readable` is whether our own HDF5 can open the virtual dataset. */
const struct virtual_set *virtual_set_of(const struct virtual_mappings *mappings,
                                         const struct dataset *virtual, bool is_readable);

/* What a fix has to know of the program that it is for. */
struct program {
    struct call_site site;    /* where it uses the dataset most; all 0 if that is not known */
    const char *virtual_file; /* that it opens to reach the dataset, a source there; or NULL */

    const struct virtual_set *virtual_set; /* for such a source, if h5rewrite can copy them all */

    /* All 0 where they are not known. */
    struct call_site file_opener, dataset_opener; /* or creator */
    struct call_site user;                        /* that reads or writes it most */
    bool shares_opener;                           /* with datasets of other shapes */
    const struct source_files *sources;
    const char *axes;          /* the names of the dataset's, with / between them; or NULL */
    const char *columns;       /* that pandas can read alone, each between slashes; or NULL */
    const char *dataset_names; /* as literals, of all that the fix is for; or NULL */

    bool has_several_files; /* alike ones, which one line of it opens */
    bool writes;
    bool reads;         /* as far as is known */
    bool creates;       /* it makes the dataset itself, so there is no file to rewrite */
    bool profiled;      /* h5prof has run it, and can run it again */
    bool parallel;      /* it uses MPI-IO */
    bool moves_chunks;  /* as they are stored, and so it depends on their shape */
    bool updates_index; /* the dataset is a table, whose index is flushed with each append */
    bool reopens_file;  /* between its writes */

    struct cache cache;         /* that it gives the dataset; all 0 if that is not known */
    struct cache largest_cache; /* that covers those of all its datasets */
};

/* Whether a path can open its file: a profiled program may have used a file object or a URL. */
static inline bool has_local_file(const struct dataset *dataset)
{
    return dataset->file && (!dataset->path || *dataset->path);
}

/* Whether its readers go by netCDF's conventions. */
static inline bool is_netcdf_variable(const struct dataset *dataset, const struct program *program)
{
    const struct call_site *site = &program->site;

    return dataset->framework == FRAMEWORK_NETCDF || interface_is_netcdf(site->lowest) ||
           site->interface == INTERFACE_XARRAY || site->interface == INTERFACE_H5NETCDF;
}

bool has_lossy_filter(const struct dataset *dataset);

/* The lines of a fix that are for this program. Where its interface is not known: those for C, for
 * h5py, and for the framework that wrote the dataset. */
const char *fix_worded(const struct wordings *wordings, const struct dataset *dataset,
                       const struct program *program);

/* The one that those are for. */
enum interface fix_interface(const struct wordings *wordings, const struct program *program);

/* Whether it has code for that one. */
bool fix_is_code(const struct wordings *wordings, const struct program *program);

/* The name of one of the dataset's axes; or NULL. */
const char *axis_name(const struct program *program, unsigned axis);

/* --- The program's own names and statements. */

enum language language_of(enum interface interface);

/* Code, and a comment that names the interface and says that. */
const char *with_comment(const char *code, enum interface interface, const char *remark);

/* The same for code that takes a statement's place. */
const char *in_place_of_statement(const char *code, enum interface interface,
                                  const struct statement *statement);

/* The remark for code that goes before one. */
const char *before_statement(const struct statement *statement);

/* The one call with one of those names in the statement at a site. */
bool call_at(const struct program *program, const struct call_site *site, const char *callees,
             struct application *call);

/* The same in all of the file that the program's site is in. */
bool call_in_file(const struct program *program, const char *callees, struct application *call);

/* The subscript at the program's site that reads or writes the dataset. */
bool subscript_at_site(const struct dataset *dataset, const struct program *program, bool writes,
                       struct application *subscript);

/* Whether an expression at the program's site may be another thing in each step of its loop; and
 * the same for the one that stands for the dataset. */
bool varies_in_loop(const char *expression, const struct program *program);
bool dataset_varies_in_loop(const struct dataset *dataset, const struct program *program);

/* That name, or one like it that a Python file does not use. Accepts NULL for the file. */
const char *name_unused_in(const struct source_file *file, const char *name);

/* What a statement that is just `SUBSCRIPT = VALUE` assigns; or NULL. */
const char *assigned_value(const struct application *target);

/* Gives lines the program's names for the usual ones, and adds what that calls for. */
const char *with_own_names(const char *lines, enum interface interface,
                           const struct dataset *dataset, const struct program *program);

/* The same for a part of one statement. Lines that must go before it are added to `imports`. */
const char *part_with_own_names(const char *part, enum interface interface,
                                const struct dataset *dataset, const struct program *program,
                                const char **imports);

/* The changed statements; or NULL if the source does not allow it. */
const char *fix_by_edit(const struct call_edit *edit, const struct call_site *site,
                        const struct dataset *dataset, const struct program *program);

/* These add lines that move a selection of that form by the box around it, or in pieces along its
 * first listed or stepped axis. For some forms there are none. */
void word_selection_in_python(struct wordings *wordings, const struct selection_form *form,
                              bool by_pieces, const struct dataset *dataset,
                              const struct program *program);
void word_strides_in_netcdf(struct wordings *wordings, const struct selection_form *form,
                            const struct dataset *dataset, const struct program *program);

/* The same for a line that `replaces` something. */
const char *fix_in_subscript(const char *line, bool writes, enum interface interface,
                             const struct dataset *dataset, const struct program *program);

/* --- Fixes for a loop at the program's site; NULL where its source does not allow them.
 */

/* To gather the rows of so many calls, for one dataset. */
const char *fix_own_appends(uint64_t calls, const struct call_site *resizer,
                            const struct dataset *dataset, const struct program *program);

/* To keep open what a `with` opens to read; and what to_hdf or read_hdf does. */
const char *fix_own_with(const struct program *program);
const char *fix_own_store(const struct plan *plan, const struct dataset *dataset,
                          const struct program *program);

/* Whether its loop uses the dataset for more than to append, so that no row may be held back. */
bool loop_needs_length(const struct call_site *resizer, const struct dataset *dataset,
                       const struct program *program);

struct holding {
    uint64_t bytes;    /* of all the datasets */
    bool can_hold_all; /* at once */
    bool revisits;     /* the loop may come back to elements of which it has had a view */
    bool may_pair;     /* a subscript may have several lists */
};

/* Completes the lines that read a dataset before the loop, or gives others where it has no place
 * for them. This one is never NULL. */
const char *fix_holding(const char *lines, struct holding holding, const struct dataset *dataset,
                        const struct program *program);

/* To keep so many datasets open, where the loop looks up one and then another. */
const char *fix_look_up_once(uint64_t most, const struct dataset *dataset,
                             const struct program *program);

/* To keep one in so many of the flushes at a line, by a count of its own. */
const char *fix_counted_flush(uint64_t interval, const struct program *program);

/* Gives xarray's variable those settings, as NAME=VALUE, ..., when it is written. */
void word_xarray_encoding(struct wordings *wordings, const char *settings,
                          const struct dataset *dataset, const struct program *program);

/* Why the dataset's chunks must stay as they are, as a sentence; or NULL. */
const char *why_chunks_must_stay(const struct dataset *dataset, const struct program *program);

/* The filters that a program's library can ask for with nothing more installed, as --filter takes
 * them. Each list ends with NULL. */
struct filter_choices {
    const char *portable[4], *fast[3];
};

#define PLAIN_GZIP "gzip:1"
#define SHUFFLED_GZIP "shuffle+gzip:1"

struct filter_choices filter_choices_of(const struct program *program);
bool filter_choices_have(const struct filter_choices *choices, const char *portable);

/* Those of the datasets that one line creates. */
enum shapes { ONE_SHAPE, SHAPES_WRITTEN_AT_ONCE, SHAPES_WRITTEN_IN_PARTS };

/* The lines that give a dataset with no filter one of those two, in those chunks; or NULL. */
const char *fix_compress(bool shuffles, const struct shape *chunk, enum shapes shapes,
                         const struct dataset *dataset, const struct program *program);

/* Sets the lines that give a new dataset those chunks in C and Fortran. */
void chunks_in_compiled(const struct shape *chunk, struct wordings *lines);

/* The lines that create it with one of those; and who can read that, as a sentence or "". */
const char *fix_filters(const char *filters, const struct dataset *dataset,
                        const struct program *program);
const char *who_reads_filters(const char *filters);

/* The lines that give it a cache, or its file a page buffer. `path` is that of the
 * file to open, or NULL for the one that the program does. */
const char *fix_cache(const struct plan *plan, const char *path, const struct dataset *dataset,
                      const struct program *program);
const char *fix_page_buffer(const struct plan *plan, const char *path,
                            const struct dataset *dataset, const struct program *program);

/* As keyword arguments. */
const char *cache_for_pytables(const struct cache *cache);

/* The line that opens a copy in place of the dataset's file. */
const char *fix_open_copy(const char *copy, const struct dataset *dataset,
                          const struct program *program);

/* The command that gives all of a virtual set those chunks. It sets the path of the new master. */
const char *fix_virtual_set(const struct shape *chunk, const struct program *program,
                            const char **master);

/* Whether h5rewrite is to carry out a part of the plan. Its command comes from the rewrites. */
bool fix_rewrites(const struct plan *plan, const struct dataset *dataset,
                  const struct program *program);

/* The lines for all the rest of it. */
const char *fix_for_plan(const struct plan *plan, const struct dataset *dataset,
                         const struct program *program);

/* --- The changes to files that a run advises: its result's plan, and the h5rewrite commands for
 * it. */

#define NO_REWRITE SIZE_MAX

/* Of one dataset, or of a file itself. */
struct rewrite {
    size_t file;         /* its number among the files */
    const char *dataset; /* NULL for the file itself */
    const char *glob;    /* that stands for it and for those like it in a command; or NULL */
    bool renews_format;
    bool shrinks;        /* the file goes through --auto */
    uint64_t page_bytes; /* of the file itself; 0 to keep them */

    /* What the dataset is like, and is to be like. A chunk of rank 0 is contiguous data. */
    struct shape shape, chunk;
    const char *type, *filter;
    bool changes_layout, changes_filter;

    size_t next_in_file; /* or NO_REWRITE */
};

/* A zeroed one is empty. It owns its texts. */
struct rewrites {
    struct rewrite *items;
    size_t count;
    struct names files;

    /* How a command can name a plan that is too long to spell out. Either may be NULL. */
    const char *saved_result;   /* where this run's result goes */
    const char *saving_command; /* that saves a file's plan, given that file's name and --save */

    /* private */
    size_t capacity, file_capacity;
    struct rewritten_file *of_files;
    struct map indexes; /* from a hash of a file and a dataset to an item's index plus one */
    struct arena arena;
};

/* Adds what the plan changes in the dataset's file, or merges it with what is there, and gives its
 * index. The plan must be one that fix_rewrites accepts. After a failure it gives NO_REWRITE. */
size_t rewrites_add(struct rewrites *rewrites, const struct plan *plan,
                    const struct dataset *dataset, const char *glob);

/* Notes that its file is one of several alike that a program opens. */
void rewrites_mark_series(struct rewrites *rewrites, size_t index);

/* Once all are added: the lines for one of them, in the current arena. Their command makes all the
 * changes to that file, so that one copy gets them all. */
const char *rewrites_command(const struct rewrites *rewrites, size_t index);

/* The same, and then `lines`. For NO_REWRITE it is only those. */
const char *rewrites_before(const struct rewrites *rewrites, size_t index, const char *lines);

/* The pages that a file is to get; 0 if none have been planned. */
uint64_t rewrites_page_bytes(const struct rewrites *rewrites, const char *file);

/* The path of a dataset's file from here, and the names that its copies get. */
const char *rewritten_file(const struct dataset *dataset);
bool file_is_gone(const struct dataset *dataset);
const char *rechunked_copy(const char *file);
const char *packed_copy(const char *file);
const char *rechunked_folder(void);

/* As nccopy takes it: without the slash, for one in the root. */
static inline const char *netcdf_name(const char *name)
{
    return name + (*name == '/' && !strchr(name + 1, '/'));
}

/* As an argument of a command. */
const char *path_argument(const char *path);

void rewrites_free(struct rewrites *rewrites);

/* --- When a program's own cast gives the values that HDF5's conversion does. */

enum cast_kind {
    CAST_DIFFERS, /* or may; HDF5's versions do not even agree with each other on some */
    CAST_SAME,
    CAST_AFTER_CLIPPING, /* to the limits, and with 0 for NaN */
};

struct cast {
    enum cast_kind kind;
    int64_t least;
    uint64_t most;
};

/* Anything but two numbers differs. */
struct cast cast_between(const struct datatype *from, const struct datatype *to);

/* Whether both are numbers, and each value of the first comes back unchanged from the second. */
bool cast_is_lossless(const struct datatype *from, const struct datatype *to);

/* --- Fixes that an audit and a profile both give. */

/* The datasets, or the files, that a finding stands for. A zeroed one is just one. */
struct alike {
    const char *label; /* from name_groups.h */
    uint64_t members;
};

/* Whether its variable-length values could be stored in another form, for all its readers. */
bool variable_length_can_change(const struct dataset *dataset, const struct program *program);

/* Whether they can be strings of one length. A longer one that came later would be cut short. */
bool length_can_be_fixed(const struct dataset *dataset);

/* Some lines, and what their reader must know. */
struct advice {
    const char *message, *fix;
};

struct advice advise_other_form(const struct dataset *dataset, const struct program *program,
                                bool fixes_length);

const char *fix_newer_format(const struct dataset *dataset, const struct program *program);
const char *many_attributes_phrase(const struct large_object *object);
const char *many_links_phrase(const struct large_object *group);

/* To store datasets like this one as one. */
const char *fix_one_dataset(const struct dataset *example, const struct program *program,
                            bool are_of_one_shape);

/* `work` is what makes the requests, as the start of a sentence. */
const char *pages_message(const char *work, const struct paging_gain *gain,
                          const struct storage_profile *storage);

/* --- Findings: what is wrong, the evidence in figures, and what to change. */

#define MOST_ALTERNATIVES 2

/* Another cure for the same time. */
struct alternative {
    const char *code;
    struct advice advice;
    double saving_s;
};

struct finding {
    const char *code;
    const char *file;    /* NULL for a made-up dataset */
    const char *dataset; /* NULL for that too, and for a finding about the whole file */
    const char *site;    /* NULL unless the program was profiled */
    struct alike alike;

    const char *message;
    const char *action; /* the fix as the subject of a sentence, such as "Keeping /x open" */
    struct plan plan;
    const char *fix; /* a line for each thing to paste; the plan's lines go before it */
    size_t rewrite;  /* the one whose command goes before those, or NO_REWRITE */

    struct alternative alternatives[MOST_ALTERNATIVES];
    size_t alternative_count;

    uint64_t saving_bytes; /* in the file; or UNKNOWN */
    uint64_t shared_bytes; /* of those, what other findings save too; its rank goes by the rest */
    double saving_s;       /* of elapsed time; or NaN */
    double cost_s;         /* the elapsed time that it is about; or NaN */
    double added_s;        /* what a saving of space costs on one core; or 0 */
    double boost_saving_s; /* for the whole run, if the fix offers h5boost; otherwise NaN */
    bool is_about_memory;  /* it matters whatever time it saves */
    bool is_warning;       /* an audit's, of what may be so on purpose; --strict lets it pass */
    bool is_minor;

    uint64_t group_saving_bytes; /* from findings_rank */
};

/* A zeroed one is empty. It owns its findings' texts. */
struct findings {
    struct finding *items;
    size_t count;
    struct rewrites rewrites; /* that their plans call for */
    double modelled_s;        /* what all the workloads that chunk has diagnosed take */

    /* private */
    size_t capacity;
    struct arena arena;
};

/* One about that dataset, which says and saves nothing yet. */
struct finding finding_about(const char *code, const struct dataset *dataset);

/* Adds a copy, with the lines and the rewrite that its plan calls for in that dataset. */
int findings_add(struct findings *findings, const struct finding *finding,
                 const struct dataset *dataset, const struct program *program);

/* Once all rewrites are added: puts each one's command before its finding's fix. */
int findings_add_commands(struct findings *findings);

/* The same, for findings about single datasets, in work that takes so long, or NaN. It also groups
 * those that have one code and are for alike datasets, and puts first the group that saves most.
 * Unknown savings come last, and ties stay in the order in which they were added. */
int findings_rank(struct findings *findings, double whole_s);

void findings_free(struct findings *findings);

#endif
