#include "dataset/plugin_guard.h"

#include "base/names.h"
#include "codec/codec.h"
#include "dataset/inspect.h"
#include "hdf5/h5.h"

#include <dlfcn.h>
#include <link.h>

#define BITSHUFFLE_ELEMENT_BYTES_AT 2
#define BITSHUFFLE_CODEC_AT 4
#define PROBE_ELEMENTS 1024

/* HDF5 does not tell a filter its own number, so each guard needs a function of its own. */
/* clang-format off */
#define EACH_GUARD(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) \
    X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
/* clang-format on */

#define FILTER_PARAMETERS                                                                          \
    unsigned flags, size_t count, const unsigned values[], size_t bytes, size_t *capacity,         \
        void **buffer

struct guard {
    int id;
    const H5Z_class2_t *plugin; /* NULL until it is loaded */
    H5Z_class2_t lent;          /* what stands for it, if there is none */
    struct label title;
    unsigned proven_codec; /* of bitshuffle's */
};

struct expectation {
    const struct filters *filters; /* NULL if there is none */
    struct plain_sizes sizes;
};

static size_t run_guarded(size_t index, FILTER_PARAMETERS);

#define DEFINE_RUNNER(n)                                                                           \
    static size_t run_##n(FILTER_PARAMETERS)                                                       \
    {                                                                                              \
        return run_guarded(n, flags, count, values, bytes, capacity, buffer);                      \
    }
#define LIST_RUNNER(n) run_##n,

EACH_GUARD(DEFINE_RUNNER)
static const H5Z_func_t runners[] = {EACH_GUARD(LIST_RUNNER)};

/* Threads take turns in HDF5, and so here. */
static struct guard guards[COUNT_OF(runners)];
static const struct guard *volatile suspect;
static volatile bool suspect_is_running;
static _Thread_local struct expectation expected;
static bool lends;

const char *plugin_suspect(bool *is_running)
{
    *is_running = suspect_is_running;
    return suspect ? suspect->title.text : NULL;
}

void plugins_lend_codecs(void)
{
    lends = true;
}

static bool is_lent(const struct guard *guard)
{
    return guard->plugin == &guard->lent;
}

static int run_coder(struct coder *coder, const struct filter *filter, unsigned flags,
                     struct span *data)
{
    const struct filters one = {filter, 1};
    if (!coder_handles(&one))
        return fail("%s has parameters that only its plugin knows; %s", filter_name(filter).text,
                    filter_plugin_advice(filter->id));

    uint32_t skipped;
    if (!(flags & H5Z_FLAG_REVERSE))
        return coder_encode(coder, &one, data, &skipped) || skipped ? -1 : 0;

    uint64_t bytes = codec_functions(filter->id)->stated_bytes(filter, *data);
    return coder_decode(coder, &one, 0, 1, bytes <= 2 * MAX_CHUNK_BYTES ? bytes : 0, data);
}

/* HDF5 takes 0 for a failure, and otherwise has the new buffer in place of the old. */
static size_t run_built_in(const struct guard *guard, FILTER_PARAMETERS)
{
    ARENA_SCOPE;
    struct filter filter = {guard->id, flags & H5Z_FLAG_OPTIONAL, count, values};
    AUTO(coder_free) struct coder coder = {0};
    struct span data = {*buffer, bytes};
    if (run_coder(&coder, &filter, flags, &data))
        return 0;

    void *result = H5allocate_memory(data.size, false);
    if (!result) {
        error_out_of_memory();
        return 0;
    }

    (void)H5free_memory(*buffer);
    *buffer = memcpy(result, data.bytes, data.size);
    *capacity = data.size;
    return data.size;
}

static size_t run_plugin(const struct guard *guard, FILTER_PARAMETERS)
{
    if (is_lent(guard))
        return run_built_in(guard, flags, count, values, bytes, capacity, buffer);

    /* HDF5's gzip understates the room of a chunk that it has made larger, and blosc trusts that.
     */
    *capacity = max_u64(*capacity, bytes);

    suspect = guard;
    suspect_is_running = true;
    size_t size = guard->plugin->filter(flags, count, values, bytes, capacity, buffer);
    suspect_is_running = false;
    return size;
}

/* bitshuffle takes a codec that it does not know for none, and so gives noise of any size. */
static int check_codec(struct guard *guard, size_t count, const unsigned values[])
{
    unsigned codec = count > BITSHUFFLE_CODEC_AT ? values[BITSHUFFLE_CODEC_AT] : 0;
    if (guard->id != FILTER_BITSHUFFLE || codec == 0 || codec == guard->proven_codec)
        return 0;

    size_t bytes = (size_t)PROBE_ELEMENTS * values[BITSHUFFLE_ELEMENT_BYTES_AT];
    size_t capacity = bytes;
    void *zeros = H5allocate_memory(bytes, true);
    size_t size = zeros ? run_plugin(guard, 0, count, values, bytes, &capacity, &zeros) : 0;
    (void)H5free_memory(zeros);

    if (size == 0 || size == bytes) {
        struct filter asked = {.id = guard->id, .parameter_count = count, .parameters = values};
        return fail("%s is too old for %s; %s", guard->title.text, filter_name(&asked).text,
                    NEWER_PLUGINS_ADVICE);
    }

    guard->proven_codec = codec;
    return 0;
}

/* What the filters before that one add to a chunk's size, or UNKNOWN. */
static uint64_t bytes_added_before(const struct filters *filters, size_t place)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < place; i++) {
        int id = filters->items[i].id;
        if (id != FILTER_SHUFFLE && id != FILTER_FLETCHER32)
            return UNKNOWN;
        bytes += id == FILTER_FLETCHER32 ? FLETCHER32_BYTES : 0;
    }
    return bytes;
}

static int check_size(const struct guard *guard, size_t bytes)
{
    const struct filter *own = expected.filters ? filters_find(expected.filters, guard->id) : NULL;
    if (!own)
        return 0;

    /* Of a plugin that is there twice, it is not known which one runs. */
    size_t place = (size_t)(own - expected.filters->items);
    struct filters later = {own + 1, expected.filters->count - place - 1};
    uint64_t added_bytes = bytes_added_before(expected.filters, place);
    if (added_bytes == UNKNOWN || filters_find(&later, guard->id))
        return 0;

    if (plain_sizes_have(&expected.sizes, bytes - added_bytes))
        return 0;
    return fail("%s decodes it to %zu bytes, not %zu; the plugin may be too old for it",
                guard->title.text, bytes, expected.sizes.whole + added_bytes);
}

static size_t run_guarded(size_t index, FILTER_PARAMETERS)
{
    struct guard *guard = &guards[index];
    if (error_status())
        return 0;

    bool is_too_old = check_codec(guard, count, values);
    if (is_too_old && !(lends && (flags & H5Z_FLAG_REVERSE)))
        return 0;
    if (is_too_old)
        error_clear();

    size_t size = (is_too_old ? run_built_in : run_plugin)(guard, flags, count, values, bytes,
                                                           capacity, buffer);
    if (!(flags & H5Z_FLAG_REVERSE))
        return size;
    if (size == 0)
        h5_record("%s fails on it", guard->title.text);
    return size == 0 || check_size(guard, size) ? 0 : size;
}

static int list_library(struct dl_phdr_info *library, size_t size, void *paths)
{
    (void)size;

    return *library->dlpi_name && names_add(paths, library->dlpi_name) < 0;
}

/* HDF5 keeps only the plugin that it chose loaded. Ours is never closed, so that one stays. */
static void take_if_plugin(struct guard *guard, const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return;

    H5PL_type_t (*get_type)(void) = (H5PL_type_t(*)(void))dlsym(library, "H5PLget_plugin_type");
    const void *(*get_info)(void) = (const void *(*)(void))dlsym(library, "H5PLget_plugin_info");
    bool is_filter = get_type && get_info && get_type() == H5PL_TYPE_FILTER;
    const H5Z_class2_t *plugin = is_filter ? get_info() : NULL;
    if (!plugin || plugin->id != guard->id) {
        (void)dlclose(library);
        return;
    }

    guard->plugin = plugin;
    guard->title = label_format("%s (%s)", guard->title.text, path);
}

static int find_plugin(struct guard *guard)
{
    struct names paths = {0};
    int failed = dl_iterate_phdr(list_library, &paths);

    for (size_t i = 0; i < paths.count && !guard->plugin; i++)
        take_if_plugin(guard, paths.texts[i]);
    names_free(&paths);
    return failed ? -1 : 0;
}

/* Gives 1, 0 if HDF5 has no such filter, or -1. */
static int load(struct guard *guard, int id)
{
    struct label name = filter_name(&(struct filter){.id = id});
    const struct guard *former = suspect;
    *guard = (struct guard){.id = id, .title = label_format("the plugin for %s", name.text)};

    suspect = guard;
    bool is_there = H5Zfilter_avail(id) > 0;
    int result = is_there ? find_plugin(guard) : 0;
    if (!guard->plugin)
        suspect = former;

    if (result || is_there || !lends || !codec_functions(id)->handles)
        return result ? -1 : is_there;

    guard->lent = (H5Z_class2_t){H5Z_CLASS_T_VERS, id, .encoder_present = true,
                                 .decoder_present = true, .name = guard->title.text};
    guard->plugin = &guard->lent;
    guard->title = name;
    return 1;
}

static int register_guard(size_t index)
{
    H5Z_class2_t guarded = *guards[index].plugin;

    guarded.filter = runners[index];
    return H5Zregister(&guarded) < 0 ? h5_fail("cannot use %s", guards[index].title.text) : 0;
}

int plugins_restore_guards(void)
{
    for (size_t i = 0; i < COUNT_OF(guards) && guards[i].plugin; i++)
        if (register_guard(i))
            return -1;
    return 0;
}

bool filter_available(int id)
{
    if (id < FIRST_PLUGIN_FILTER)
        return H5Zfilter_avail(id) > 0;

    size_t index = 0;
    while (index < COUNT_OF(guards) && guards[index].plugin && guards[index].id != id)
        index++;
    if (index == COUNT_OF(guards))
        return fail("more than %zu plugins are needed, which is the limit", index) == 0;

    if (guards[index].plugin)
        return true;

    /* A filter that this program has registered itself has no plugin. */
    return load(&guards[index], id) > 0 && (!guards[index].plugin || register_guard(index) == 0);
}

bool filter_is_lent(int id)
{
    for (size_t i = 0; i < COUNT_OF(guards) && guards[i].plugin; i++)
        if (guards[i].id == id)
            return is_lent(&guards[i]);
    return false;
}

bool filter_can_run(const struct filter *filter)
{
    return filter_available(filter->id) &&
           (!filter_is_lent(filter->id) || coder_handles(&(struct filters){filter, 1}));
}

int plugins_check_created(hid_t dataset)
{
    struct dataset created = {0};
    if (inspect_dataset(&linked_hdf5, dataset, 0, arena_current(), &created))
        return -1;
    return plugins_check_filters(&created.filters);
}

int plugins_check_filters(const struct filters *filters)
{
    for (size_t i = 0; i < COUNT_OF(guards) && guards[i].plugin; i++) {
        const struct filter *filter = filters_find(filters, guards[i].id);
        if (filter && check_codec(&guards[i], filter->parameter_count, filter->parameters))
            return -1;
    }
    return 0;
}

void plugins_expect(const struct filters *filters, struct plain_sizes sizes)
{
    expected = (struct expectation){.filters = filters, .sizes = sizes};
}

void plugins_stop_expecting(void)
{
    expected.filters = NULL;
}

const struct filter *plugin_beyond_checking(const struct filters *filters)
{
    for (size_t i = 1; i < filters->count; i++) {
        const struct filter *filter = &filters->items[i];
        if (filter->id >= FIRST_PLUGIN_FILTER && filter[-1].id != FILTER_GZIP &&
            filter[-1].id != FILTER_FLETCHER32 && bytes_added_before(filters, i) == UNKNOWN)
            return filter;
    }
    return NULL;
}
