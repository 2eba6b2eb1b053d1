/* Cures. A cure is typed data: a code, when it is safe, which buckets it shrinks and to what, and
 * its words. It reads only the evidence and the table of costs, knows no other cure, and does not
 * judge whether its saving is worth telling: advice/diagnosis does that for all. */
#ifndef ADVICE_CURES_CURES_H
#define ADVICE_CURES_CURES_H

#include "advice/cures/evidence.h"

/* One kind of cost in one bucket, and what a cure would leave of it. */
struct claim {
    const struct bucket *bucket;
    enum cost_kind kind;
    double after_s;
    double margin; /* the gain is sure if the present cost is at least so many times after_s */

    bool is_deferred; /* it stays as it is, and is to be judged once the cure is in */

    double before_s; /* the chooser's */
};

/* What one cure would do for one subject. With no claim and no waste of memory, it does not apply.
 */
struct proposal {
    const struct subject *subject;
    const char *code; /* the cure's, unless it names the cause more closely */
    struct plan plan;
    uint64_t
        form; /* of its fix, if there are several: only proposals of one form share a finding */

    bool is_for_line; /* this fix serves all that its line uses, however the cure joins others */

    struct claim *claims;
    size_t claim_count, claim_capacity;
    double added_s; /* of new work, beside those */

    struct counted_work now, cured;    /* set these if the counts alone can prove the waste */
    double wasted_bytes, beside_bytes; /* and these, if it saves memory */

    double saving_s; /* the chooser's */
};

/* Proposals that one fix carries out, and what the chooser made of them. */
struct choice {
    struct subject subject; /* the costliest, with their summed usage and the costliest line */
    const struct proposal *const *proposals; /* that one's first */
    size_t count;

    uint64_t calls, bytes;        /* of the claimed reads and writes */
    double claimed_s[COST_KINDS]; /* what all the claimed calls take now */
    double saving_s;
};

/* Which proposals share a finding. */
enum joining { JOIN_GROUP, JOIN_LINE, JOIN_FILES, JOIN_RUN };

struct cure {
    const char *code;
    enum subject_kind subjects; /* that it is put to */
    enum joining joining;

    /* It hides a cause and does not remove it, or the file's readers must change. So it gets only
     * the time that the other cures leave. */
    bool is_last_resort;

    bool is_another_way; /* worth showing beside a cure of the same cause */
    bool needs_no_code;  /* so the user of a finished tool can have it, even with no plan */

    /* Returns at once if it is not safe; otherwise makes its claims. */
    void (*propose)(const struct subject *subject, struct proposal *proposal);

    /* Sets the message, the action and any fix beyond the plan's lines. The finding is then named
     * after the choice's subject, which it may change. */
    void (*word)(struct choice *choice, struct finding *finding);
};

#define CURE(name) extern const struct cure cure_##name;
#include "advice/cures/cures.def"
#undef CURE

/* --- Buckets. */

#define ON(operation) (1U << OPERATION_##operation)
#define ON_TRANSFERS (ON(READ) | ON(WRITE))
#define ON_ALL ((1U << OPERATIONS) - 1)

#define IN(kind) (1U << COST_##kind)
#define IN_CALLING (IN(LIBRARY) | IN(WRAPPER))
#define IN_TRAFFIC (IN(IO) | IN(FILTERS))
#define IN_ALL (IN_CALLING | IN_TRAFFIC)

/* A loop over a subject's buckets of some operations, such as ON(READ) | ON(RESIZE). */
#define EACH_BUCKET(name, subject, operations)                                                     \
    for (const struct bucket *(name) = (subject)->buckets;                                         \
         (name) < (subject)->buckets + (subject)->bucket_count; (name)++)                          \
        if ((operations) & (1U << (name)->operation))

/* The sum of those, at the site of the costliest. */
struct bucket subject_sum(const struct subject *subject, unsigned operations);

/* All 0 for a bucket with no site. */
struct call_site bucket_site(const struct evidence *run, const struct bucket *bucket);

/* The growth of its site; 1 unless that is beyond what chance gives. */
double bucket_growth(const struct evidence *run, const struct bucket *bucket);

static inline const struct subject *subject_files(const struct subject *subject)
{
    return &subject->run->subjects[subject->files];
}

static inline uint64_t subject_members(const struct subject *subject)
{
    return max_u64(1, subject->alike.members);
}

/* --- Claims. A share is the surer way, since it holds on a machine of any speed. A cost that a
 * cure leaves as it is, but that belongs to the calls which it changes, is claimed with a share of
 * 1: the gain is judged on all that is claimed. */

/* These kinds of cost, such as IN(IO) | IN(FILTERS), fall to that share of what they are. */
void claim_share(struct proposal *proposal, const struct bucket *bucket, unsigned kinds,
                 double kept);

/* claim_share in each of a subject's buckets of those operations. */
void claim_shares(struct proposal *proposal, const struct subject *subject, unsigned operations,
                  unsigned kinds, double kept);

/* A share of the wrapper's time in reads or writes, but not of what it computes on the values.
 */
void claim_wrappers_moving(struct proposal *proposal, const struct bucket *bucket, double kept);

/* A share of the work on metadata in those buckets, and of its I/O where they moved no data. */
void claim_metadata(struct proposal *proposal, const struct subject *subject, unsigned operations,
                    double kept);

/* A share of the calls that a wrapper makes by itself, about once for each of the bucket's. */
void claim_wrappers_calls(struct proposal *proposal, const struct bucket *bucket, double kept);

/* Changes nothing, but keeps those calls out of `unexplained`: whether they have a fault of their
 * own can be told only in a run that has this cure. */
void claim_for_later(struct proposal *proposal, const struct subject *subject, unsigned operations);

/* The cost falls to so many seconds of the table of costs, whatever it is now. */
void claim_down_to(struct proposal *proposal, const struct bucket *bucket, enum cost_kind kind,
                   double priced_s);

/* All the subject's traffic falls as the model says, which is proof by counts too. */
void claim_by_model(struct proposal *proposal, const struct prediction *cured);

/* What a bucket's reads or writes become. */
struct fewer_calls {
    double calls, bytes;
    uint64_t chunk_bytes; /* 0 for contiguous data */
    bool is_one_pass;     /* over the dataset, in which nothing is fetched twice */
};

void claim_fewer_calls(struct proposal *proposal, const struct subject *subject,
                       const struct bucket *bucket, struct fewer_calls fewer);

/* --- What several cures share. */

/* Twice may be two steps of a program. From so many times on, it is a loop. */
#define LEAST_REPEATS 3

#define MOST_HELD_BYTES GIB /* that a fix tells a program to keep in memory */
#define MOST_KEPT_OPEN 256  /* well within a process's usual 1,024 descriptors */

/* By the table of costs: a wrapper's part in one read or write there. */
double wrapper_call_s(const struct call_site *site);

/* Whether a wrapper made those calls by itself, around the reads and writes of the same line. */
bool are_wrappers_calls(const struct subject *files, const struct bucket *bucket);

/* By the table of costs, on the run's storage. */
struct counted_work counted_traffic(const struct evidence *run, double requests, double bytes);

/* How often its files were opened again after a close. An open of one that is open reads nothing.
 */
uint64_t files_reopenings(const struct subject *files);

/* Whether a fix may read elements that the program leaves alone, and write them back. That would
 * undo what another process writes there, or round them again; and a virtual dataset has gaps. */
bool can_write_back(const struct subject *subject);

/* Whether its usual selection takes a part of a chunk's length on some axis, and not all of that.
 */
bool selections_cut_chunks(const struct subject *subject);

/* A group, an attribute, or a dataset whose elements are not used, as where only its shape is. */
static inline bool is_on_object(const struct bucket *bucket)
{
    return bucket->operation == OPERATION_DATASET
               ? bucket->dataset == NO_INDEX
               : bucket->operation == OPERATION_OBJECT || bucket->operation == OPERATION_ATTRIBUTE;
}

/* How often some files' objects are opened or made; and the share of those times that can be the
 * first of an object, by the metadata that was moved. */
uint64_t uses_of_objects(const struct subject *files);
double share_of_first_uses(const struct subject *files);

/* Lines that move it in its stored type; NULL where a cast may give other values. */
const char *fix_conversion(const struct subject *subject);

/* Whether nothing would show that it is not filled, but after a crash. */
bool can_skip_filling(const struct subject *subject);

/* Whether the program deletes its datasets and makes them again, so that none may be kept. */
bool is_made_again(const struct subject *subject);

/* Whether the program can hold all of it, and would not move much that it leaves out now. */
bool is_used_whole(const struct subject *subject);

/* What to paste before a loop that only reads it. */
const char *fix_read_once(const struct choice *choice);

/* What the program calls the result of its call that opens the file; or else `usual`. */
const char *opened_name(const struct program *program, const char *callees, const char *usual);

/* A line to add to a fix that holds a dataset as `array`; or "". */
const char *lists_note(const struct subject *subject, const char *array);

/* Such as "/x" or "/step*". */
const char *subject_name(const struct subject *subject);

/* The names of its datasets, as literals between commas; or "". */
const char *subject_literals(const struct subject *subject);

/* Such as "They take 2 s in HDF5", to follow a sentence that names the calls. */
const char *cost_phrase(const struct choice *choice);

/* Such as "9,000 calls read 16 B each", and what they take. */
const char *small_calls_message(const struct choice *choice, const char *verb);

/* Such as "64 calls and 47.5 MiB". */
const char *prediction_phrase(const struct prediction *prediction);

/* Such as "a cache of 4 MiB with 521 slots". */
const char *cache_phrase(const struct cache *cache);

/* Makes the choice's subject what the model was run on, and gives a message: `cause`, then the
 * model's figures without and with the cure. */
const char *word_by_model(struct choice *choice, const char *cause, const char *cure,
                          const struct prediction *cured);

/* Plans a larger cache, if the program needs one once its closes or flushes are mended. */
void plan_after_interruption(struct proposal *proposal);

/* The message for that. */
const char *word_interruption(const struct choice *choice, const struct finding *finding,
                              const char *cause, const char *cure);

/* pandas keeps a table in the group that its key names. This is that key, as a literal. */
const char *pandas_key(const struct dataset *table);

#endif
