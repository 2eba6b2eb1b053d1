#include "h5prof/preload/samples/internal.h"

#include "preload/library.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define MOST_FRAMES 100
#define MOST_SAMPLES 1024
#define PLAIN_SAMPLES 32 /* of those, the last are kept for samples with an owner alone */
#define PLACES_BYTES (128 * KIB)
#define KNOWN_CODES 1024
#define KNOWN_INSTRUCTIONS 1024
#define ALIKE_ADDRESS_BYTES (16 * KIB)
#define LINE_BYTES sizeof ":2147483647"

atomic_bool samples_hdf5_is_busy;

static bool is_python; /* the program is the interpreter itself */
static bool lacks_layout;
static atomic_bool has_waiting;
static _Atomic uint64_t calling_instructions[KNOWN_INSTRUCTIONS];

/* Nobody waits for this lock, which guards the rest. */
static atomic_flag lock = ATOMIC_FLAG_INIT;

static struct sample items[MOST_SAMPLES];
static uint64_t keys[MOST_SAMPLES];
static struct samples taken = {.items = items};
static char places[PLACES_BYTES];
static size_t places_bytes;
static uint64_t latest_ns;
static uintptr_t main_thread;

static PER_THREAD struct {
    bool is_main;
    bool was_importing;
    uint64_t cpu_ns, real_ns; /* at its latest sample */
} thread;

static const struct code_origin *origin_of(const struct python_frame *frame)
{
    static char path[PATH_MAX];

    static struct {
        uint64_t code;
        struct code_origin origin;
    } known[KNOWN_CODES];

    size_t at = frame->code % KNOWN_CODES;
    if (known[at].code != frame->code) {
        if (!python_frames_path(frame, path, sizeof path))
            return NULL;
        known[at].code = frame->code;
        known[at].origin = origin_of_source(path);
    }
    return &known[at].origin;
}

static uint64_t instruction_of(const struct python_frame *frame)
{
    return mix64(frame->code + (uint64_t)frame->offset) | 1;
}

/* What a stack shows, from the innermost frame out to the user's. */
struct reading {
    enum owner owner;
    struct code_origin origin; /* of the frame that has made it so */
    unsigned frames;

    enum author author; /* of the frame that is most likely to be the user's */
    struct python_frame place;
    bool place_is_innermost;
    bool runs_tasks;
};

/* Whether a frame takes the time from those inside it. */
static bool takes_over(const struct reading *inner, const struct code_origin *outer)
{
    if (outer->author != AUTHOR_LIBRARY && outer->author != AUTHOR_OTHER_PACKAGE)
        return false;
    if (inner->owner == OWNER_PROGRAM)
        return true;
    if (inner->origin.role == ROLE_STORES)
        return false;

    switch (outer->role) {
    case ROLE_STORES:
        return true;
    case ROLE_COMPUTES:
        return inner->owner == OWNER_WRAPPER;
    case ROLE_CALLS_TASKS:
        return false;
    case ROLE_SCHEDULES: /* a task's arithmetic is not its scheduler's */
        return inner->origin.role == ROLE_SERVES && strcmp(inner->origin.package, "numpy") != 0;
    default:
        return inner->origin.role == ROLE_SERVES;
    }
}

static enum owner owner_in(enum package_role role)
{
    bool wraps = role == ROLE_WRAPS || role == ROLE_SCHEDULES || role == ROLE_STORES;

    return wraps ? OWNER_WRAPPER : OWNER_PACKAGE;
}

static void read_stack(uintptr_t state, struct reading *reading)
{
    struct python_frame frame;
    int step = python_frames_begin(state, &frame) ? 1 : -1;

    while (step > 0 && reading->author != AUTHOR_USER && reading->frames < MOST_FRAMES) {
        step = python_frames_next(&frame);
        const struct code_origin *origin = step > 0 ? origin_of(&frame) : NULL;
        if (!origin) {
            step = step > 0 ? -1 : step;
            break;
        }
        if (origin->role == ROLE_IMPORTS) {
            *reading = (struct reading){.owner = OWNER_START, .frames = 1};
            return;
        }

        if (takes_over(reading, origin)) {
            reading->owner = owner_in(origin->role);
            reading->origin = *origin;
        }
        if (origin->author > reading->author) {
            reading->author = origin->author;
            reading->place = frame;
            reading->place_is_innermost = reading->frames == 0;
        }
        reading->runs_tasks |= origin_runs_tasks(origin);
        reading->frames++;
    }

    if (step < 0)
        *reading = (struct reading){.owner = OWNER_UNKNOWN};
}

/* A worker of a pool has no frame of the user's. The main thread has the line that waits for it. */
static void consider_main_thread(struct reading *reading)
{
    struct reading main = {0};
    read_stack(main_thread, &main);

    if (main.author > reading->author) {
        reading->author = main.author;
        reading->place = main.place;
        reading->place_is_innermost = false;
    }
}

static struct reading read_thread(void)
{
    struct reading reading = {0};
    uintptr_t state = python_frames_thread();
    if (thread.is_main)
        main_thread = state;
    if (state)
        read_stack(state, &reading);

    bool has_frames = reading.frames > 0 && reading.owner != OWNER_START;
    if (has_frames && reading.author < AUTHOR_USER && main_thread && !thread.is_main)
        consider_main_thread(&reading);
    if (reading.frames == 0 && reading.owner == OWNER_PROGRAM && is_python && thread.is_main)
        reading.owner = OWNER_START;
    return reading;
}

/* NULL without room. */
static const char *keep_place(const struct python_frame *frame)
{
    char *place = places + places_bytes;
    size_t room = sizeof places - places_bytes;
    if (room <= LINE_BYTES || !python_frames_path(frame, place, room - LINE_BYTES))
        return NULL;

    char digits[LINE_BYTES];
    char *first = digits + sizeof digits - 1;
    *first = '\0';
    int line = python_frames_line(frame);
    do
        *--first = (char)('0' + line % 10);
    while ((line /= 10) > 0);
    *--first = ':';

    places_bytes = (size_t)(stpcpy(place + strlen(place), first) + 1 - places);
    return place;
}

static struct sample *find_sample(uint64_t key)
{
    for (size_t i = 0; i < taken.count; i++)
        if (keys[i] == key)
            return &items[i];
    return NULL;
}

static void add_sample(const struct reading *reading, uintptr_t address, uint64_t cpu_ns)
{
    bool has_place = reading->author != AUTHOR_NONE;
    bool is_open = reading->owner == OWNER_PROGRAM ? !has_place || reading->place_is_innermost
                                                   : reading->origin.role == ROLE_SCHEDULES;
    uint64_t instruction = has_place ? instruction_of(&reading->place) : 0;
    uint64_t key = hash_text(mix64(instruction + reading->owner), reading->origin.package) +
                   (is_open ? address / ALIKE_ADDRESS_BYTES : 0);

    struct sample *sample = find_sample(key);
    bool is_plain = !sample && taken.count >= MOST_SAMPLES - PLAIN_SAMPLES;
    if (is_plain)
        sample = find_sample(key = reading->owner);

    if (!sample) {
        keys[taken.count] = key;
        sample = &items[taken.count++];
        *sample = (struct sample){.owner = reading->owner};
    }
    if (sample->cpu_ns == 0 && !is_plain) {
        memcpy(sample->package, reading->origin.package, sizeof sample->package);
        sample->place = has_place ? keep_place(&reading->place) : NULL;
        sample->is_of_task = reading->runs_tasks && reading->author < AUTHOR_USER;
        sample->address = is_open ? address : 0;
        sample->instruction = reading->owner == OWNER_WRAPPER ? 0 : instruction;
    }
    sample->cpu_ns += max_u64(cpu_ns, 1);
    has_waiting = true;
}

/* The main thread works on a graph of tasks just before it waits for them. */
static void tell_workers(const struct reading *reading)
{
    static uint64_t told;
    if (!thread.is_main || !reading->runs_tasks || reading->author != AUTHOR_USER ||
        instruction_of(&reading->place) == told)
        return;

    size_t kept_bytes = places_bytes;
    const char *place = keep_place(&reading->place);
    if (place)
        task_line_publish(place);

    places_bytes = kept_bytes;
    told = instruction_of(&reading->place);
}

static void end_quiet(uint64_t now_ns)
{
    if (now_ns > latest_ns && now_ns - latest_ns > taken.quiet_until_ns - taken.quiet_from_ns) {
        taken.quiet_from_ns = latest_ns;
        taken.quiet_until_ns = now_ns;
    }
    latest_ns = now_ns;
}

static void take_sample(uintptr_t address, uint64_t cpu_ns)
{
    if (atomic_flag_test_and_set(&lock))
        return;

    uint64_t now_ns = gauge_tic();
    uint64_t worked_ns = cpu_ns - thread.cpu_ns;
    uint64_t passed_ns = now_ns - thread.real_ns;
    thread.cpu_ns = cpu_ns;
    thread.real_ns = now_ns;
    end_quiet(now_ns);

    if (!atomic_load_explicit(&samples_hdf5_is_busy, memory_order_relaxed)) {
        struct reading reading = read_thread();
        add_sample(&reading, address, worked_ns);
        tell_workers(&reading);

        if (reading.owner == OWNER_START && thread.was_importing)
            taken.import_wait_ns += passed_ns - min_u64(passed_ns, worked_ns);
        thread.was_importing = reading.owner == OWNER_START;
    }
    atomic_flag_clear(&lock);
}

static void start_thread(void)
{
    thread.cpu_ns = thread_cpu_ns();
    thread.real_ns = gauge_tic();
    if (!lacks_layout)
        sample_timer_start(take_sample);
}

void samples_start(void)
{
    if (!thread.real_ns)
        start_thread();
}

bool samples_start_for_python(void)
{
    char path[PATH_MAX] = "";
    const char *name =
        readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    is_python = name && strncmp(name, "/python", strlen("/python")) == 0;
    lacks_layout = !python_frames_prepare() && is_python;

    thread.is_main = true;
    thread.was_importing = is_python;
    latest_ns = gauge_tic();
    if (is_python)
        samples_start();
    return is_python;
}

void samples_restart_after_fork(void)
{
    bool had_started = thread.real_ns != 0;
    sample_timer_forget();
    samples_release();
    samples_hdf5_is_busy = false;
    latest_ns = gauge_tic();

    thread.is_main = true;
    if (had_started)
        start_thread();
}

bool samples_are_waiting(void)
{
    return atomic_load_explicit(&has_waiting, memory_order_relaxed);
}

struct samples *samples_hold(uint64_t now_ns)
{
    if (atomic_flag_test_and_set(&lock))
        return NULL;

    end_quiet(now_ns);
    return &taken;
}

void samples_release(void)
{
    taken = (struct samples){.items = items};
    places_bytes = 0;
    has_waiting = false;
    atomic_flag_clear(&lock);
}

void samples_note_instruction(void)
{
    uintptr_t state = python_frames_thread();
    if (!state || !sample_timer_runs_here() || atomic_flag_test_and_set(&lock))
        return;

    struct python_frame frame;
    if (python_frames_begin(state, &frame) && python_frames_next(&frame) > 0) {
        uint64_t instruction = instruction_of(&frame);
        calling_instructions[instruction / 2 % KNOWN_INSTRUCTIONS] = instruction;
    }
    atomic_flag_clear(&lock);
}

bool samples_instruction_calls_hdf5(uint64_t instruction)
{
    return calling_instructions[instruction / 2 % KNOWN_INSTRUCTIONS] == instruction;
}
