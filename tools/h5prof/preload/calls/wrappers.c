/* The functions that stand in for those of HDF5's that are profiled. */
#include "h5prof/preload/calls/internal.h"
#include "h5prof/preload/io/io.h"
#include "h5prof/preload/time/time.h"
#include "preload/independent.h"

/* --- Those that are followed: one for each row of functions.h. */

/* Where a tail call hides the caller, the id may tell which of two libraries is meant. */
static struct hdf5_library *library_meant(const void *caller, hid_t id)
{
    struct hdf5_library *owner = library_for_id(caller, id, function_names);

    return owner ? owner : library_for(caller, function_names);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of a declaration */
#define FOLLOWED(result_type, name, kind, parameters, passed, ...)                                 \
    EXPORTED result_type name parameters;                                                          \
    result_type name parameters                                                                    \
    {                                                                                              \
        const void *caller = __builtin_return_address(0);                                          \
        struct arguments arguments = {__VA_ARGS__};                                                \
        struct hdf5_library *library = library_meant(caller, arguments.id);                        \
        if (!library || !library->replaced[FUNCTION_##name])                                       \
            return -1;                                                                             \
                                                                                                   \
        struct call *call = call_enter(library, caller, FUNCTION_##name, kind, &arguments);        \
        result_type result =                                                                       \
            ((result_type(*) parameters)library->replaced[FUNCTION_##name])passed;                 \
        if (call)                                                                                  \
            call_leave(call, &arguments, result);                                                  \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FOLLOWED_FUNCTIONS(FOLLOWED)

/* --- Those that are only timed. */

/* On 64-bit Linux, any integer or pointer is passed and returned as one of these is. Bits that a
 * narrower type leaves undefined are handed on as they are. */
typedef int64_t word_t;

#define PARAMETERS_0 void
#define PARAMETERS_1 word_t a0
#define PARAMETERS_2 PARAMETERS_1, word_t a1
#define PARAMETERS_3 PARAMETERS_2, word_t a2
#define PARAMETERS_4 PARAMETERS_3, word_t a3
#define PARAMETERS_5 PARAMETERS_4, word_t a4
#define PARAMETERS_6 PARAMETERS_5, word_t a5
#define PARAMETERS_7 PARAMETERS_6, word_t a6
#define PARAMETERS_8 PARAMETERS_7, word_t a7
#define PARAMETERS_9 PARAMETERS_8, word_t a8
#define PARAMETERS_10 PARAMETERS_9, word_t a9
#define PARAMETERS_11 PARAMETERS_10, word_t a10
#define PARAMETERS_16 PARAMETERS_11, word_t a11, word_t a12, word_t a13, word_t a14, word_t a15

#define ARGUMENTS_0
#define ARGUMENTS_1 a0
#define ARGUMENTS_2 ARGUMENTS_1, a1
#define ARGUMENTS_3 ARGUMENTS_2, a2
#define ARGUMENTS_4 ARGUMENTS_3, a3
#define ARGUMENTS_5 ARGUMENTS_4, a4
#define ARGUMENTS_6 ARGUMENTS_5, a5
#define ARGUMENTS_7 ARGUMENTS_6, a6
#define ARGUMENTS_8 ARGUMENTS_7, a7
#define ARGUMENTS_9 ARGUMENTS_8, a8
#define ARGUMENTS_10 ARGUMENTS_9, a9
#define ARGUMENTS_11 ARGUMENTS_10, a10
#define ARGUMENTS_16 ARGUMENTS_11, a11, a12, a13, a14, a15

#define MOST_ITERATING_PARAMETERS 8
#define SELECT_SET 0 /* H5S_SELECT_SET, in every version */

typedef void (*any_function)(void);

/* For a function that the program's HDF5 lacks. */
static word_t fail_for_lack(void)
{
    return -1;
}

struct timed_call {
    any_function own; /* HDF5's */
    struct call *call;
};

/* Not inlined: there are hundreds of callers. */
__attribute__((noinline)) static struct timed_call enter(const void *caller, enum function function,
                                                         enum topic topic)
{
    struct hdf5_library *library = library_for(caller, function_names);
    if (!library || !library->replaced[function])
        return (struct timed_call){.own = (any_function)fail_for_lack};

    return (struct timed_call){
        .own = library->replaced[function],
        .call = call_enter_timed(library, caller, function, topic),
    };
}

static word_t leave(struct timed_call timed, word_t result)
{
    if (timed.call)
        call_leave_timed(timed.call, result);
    return result;
}

/* Only one of these functions has an argument that concerns us. */
ALWAYS_INLINE void note_argument(const void *caller, enum function function, word_t second,
                                 word_t result)
{
    if (function == FUNCTION_H5Pset_elink_fapl && (herr_t)result >= 0)
        independent_note_link_access(library_for(caller, function_names), second);
}

/* What our callback is given in place of the program's data. */
struct iteration {
    const struct call *call;
    any_function callback;
    word_t data;
};

/* NOLINTBEGIN(bugprone-macro-parentheses, performance-no-int-to-ptr): pieces of declarations */
#define CALLBACK(count, before_data)                                                               \
    static word_t callback_##count(PARAMETERS_##before_data, const struct iteration *iteration)    \
    {                                                                                              \
        struct call paused;                                                                        \
        call_pause(iteration->call, &paused);                                                      \
        word_t result = ((word_t(*)(PARAMETERS_##count))iteration->callback)(                      \
            ARGUMENTS_##before_data, iteration->data);                                             \
        call_resume(&paused);                                                                      \
        return result;                                                                             \
    }

CALLBACK(2, 1)
CALLBACK(3, 2)
CALLBACK(4, 3)
CALLBACK(5, 4)

/* A function takes no notice of arguments beyond its own. */
static word_t iterate(struct timed_call timed, word_t *words, size_t place, any_function ours)
{
    struct iteration iteration = {
        .call = timed.call, .callback = (any_function)words[place], .data = words[place + 1]};
    if (timed.call && iteration.callback) {
        words[place] = (word_t)ours;
        words[place + 1] = (word_t)&iteration;
    }

    word_t (*own)(PARAMETERS_8) = (word_t(*)(PARAMETERS_8))timed.own;
    return leave(
        timed, own(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]));
}

#define WRAPPER(name, topic, parameters, passed, second)                                           \
    EXPORTED word_t name parameters;                                                               \
    word_t name parameters                                                                         \
    {                                                                                              \
        struct timed_call timed = enter(__builtin_return_address(0), FUNCTION_##name, topic);      \
        word_t result = leave(timed, ((word_t(*) parameters)timed.own)passed);                     \
        note_argument(__builtin_return_address(0), FUNCTION_##name, second, result);               \
        return result;                                                                             \
    }

#define SECOND(first, second, ...) second
#define SECOND_OR_0(...) SECOND(__VA_ARGS__, 0, 0)

#define REAL(name, parameters, passed) WRAPPER(name, TOPIC_LIBRARY, parameters, passed, 0)
#define TIMED(name, topic, count)                                                                  \
    WRAPPER(name, topic, (PARAMETERS_##count), (ARGUMENTS_##count), SECOND_OR_0(ARGUMENTS_##count))

/* Setting a selection is quick, but adding to one takes longer as it grows. */
#define SETTING_OR_ADDING(name, count)                                                             \
    EXPORTED word_t name(PARAMETERS_##count);                                                      \
    word_t name(PARAMETERS_##count)                                                                \
    {                                                                                              \
        if ((int)a1 != SELECT_SET)                                                                 \
            quick_calls_time_next();                                                               \
        struct timed_call timed =                                                                  \
            enter(__builtin_return_address(0), FUNCTION_##name, TOPIC_SELECTING);                  \
        return leave(timed, ((word_t(*)(PARAMETERS_##count))timed.own)(ARGUMENTS_##count));        \
    }

#define ITERATING(name, topic, count, place, callback_count)                                       \
    EXPORTED word_t name(PARAMETERS_##count);                                                      \
    word_t name(PARAMETERS_##count)                                                                \
    {                                                                                              \
        word_t words[MOST_ITERATING_PARAMETERS] = {ARGUMENTS_##count};                             \
        return iterate(enter(__builtin_return_address(0), FUNCTION_##name, topic), words, place,   \
                       (any_function)callback_##callback_count);                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr) */

REAL_FUNCTIONS(REAL)
#include "h5prof/timed_functions.def"

/* HDF5 reaches this through the loader, unless it was linked with -Bsymbolic. It is private, so
 * any release may give it more than the nine words that it takes up to 2.2. */
EXPORTED word_t H5Z_pipeline(PARAMETERS_16);

word_t H5Z_pipeline(PARAMETERS_16)
{
    const struct hdf5_library *library = library_for(__builtin_return_address(0), function_names);
    if (!library || !library->H5Z_pipeline)
        return -1;

    uint64_t begun_ns = inner_time_begin();
    word_t result = ((word_t(*)(PARAMETERS_16))library->H5Z_pipeline)(ARGUMENTS_16);
    inner_time_end(INNER_FILTERS, begun_ns);
    return result;
}
