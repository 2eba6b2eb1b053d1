#include "iopipe/workload/workload.h"

#include "app/named_dataset.h"
#include "app/progress.h"
#include "base/memory.h"
#include "dataset/input.h"
#include "gauge/gauge.h"

#include <math.h>
#include <sys/stat.h>

#define SURVEY_BOX_BYTES MIB
#define FILTER_SAMPLE_BYTES (64 * MIB)
#define AMPLE_SLOTS 65521 /* a prime */

/* NULL if its bytes can be read from its own file. */
static const char *why_unfit(const struct dataset *dataset)
{
    if (dataset_elements(dataset) == 0 || dataset->layout.shape.rank == 0)
        return "is empty or a scalar, so there is nothing to time";

    switch (dataset->storage) {
    case STORAGE_COMPACT:
        return "is compact: its data is read with its header, so there is nothing to time";
    case STORAGE_VIRTUAL:
        return "is virtual, and stores no bytes of its own; give one of its source datasets";
    case STORAGE_EXTERNAL:
        return "keeps its data in other files, outside HDF5; h5prof times those";
    default:
        return NULL;
    }
}

static int inspect(struct user_dataset *user, const char *path, const char *name)
{
    struct dataset *dataset = &user->dataset;

    H5_AUTO hid_t file = H5I_INVALID_HID;
    if (named_dataset_inspect(path, name, LIST_ALL, &file, dataset))
        return -1;
    if (why_unfit(dataset))
        return fail("'%s' %s", dataset->name, why_unfit(dataset));

    const struct filter *missing = input_missing_filter(&dataset->filters);
    if (missing)
        return fail("'%s' needs the filter %s, which is not available; install its plugin and set "
                    "HDF5_PLUGIN_PATH",
                    dataset->name, filter_name(missing).text);

    struct stat status;
    if (stat(dataset->file, &status))
        return fail_errno("cannot size '%s'", dataset->file);
    user->file_bytes = (uint64_t)status.st_size;
    return 0;
}

/* Whole chunks from its start, in row-major order. */
static struct layout leading_part(const struct layout *layout, uint64_t most_bytes)
{
    struct layout part = *layout;
    if (layout_bytes(layout) <= most_bytes)
        return part;

    struct shape unit = {.rank = layout->shape.rank};
    for (unsigned i = 0; i < unit.rank; i++)
        unit.dim[i] = layout->chunk.rank ? min_u64(layout->chunk.dim[i], layout->shape.dim[i]) : 1;

    part.shape = unit;
    for (unsigned i = unit.rank; i-- > 0;) {
        uint64_t fitting = max_u64(1, most_bytes / layout_bytes(&part));

        part.shape.dim[i] = min_u64(layout->shape.dim[i], fitting * unit.dim[i]);
        if (part.shape.dim[i] < layout->shape.dim[i])
            break;
    }
    return part;
}

static void note_read(void *context, const struct driver_read *read)
{
    struct user_dataset *user = context;
    struct extents *stored = &user->stored;
    if (!read->is_raw || read->address >= user->file_bytes)
        return;

    user->hdf5_requests++;
    if (memory_reserve(&stored->items, &user->capacity, stored->count + 1, sizeof *stored->items))
        return;
    stored->items[stored->count++] = (struct extent){
        .offset = read->address, .bytes = min_u64(read->bytes, user->file_bytes - read->address)};
}

static int by_offset(const void *left, const void *right)
{
    return compare_u64(&((const struct extent *)left)->offset,
                       &((const struct extent *)right)->offset);
}

/* Adds one that starts no earlier than the last, and joins the two if they touch. */
static void join_or_add(struct extents *extents, struct extent next)
{
    struct extent *last = extents->count > 0 ? &extents->items[extents->count - 1] : NULL;

    if (last && next.offset <= last->offset + last->bytes)
        last->bytes = max_u64(last->bytes, next.offset + next.bytes - last->offset);
    else
        extents->items[extents->count++] = next;
}

/* Watching a read finds them in every layout and version, variable-length values included. */
static int find_stored_bytes(struct user_dataset *user, struct box_reader *reader)
{
    struct io_counts counts = {.on_read = note_read, .context = user};
    uint64_t boxes = grid_chunks(&reader->boxes);

    int result = box_reader_open(reader, &counts, NULL);
    for (uint64_t i = 0; i < boxes && result == 0; i++) {
        progress_show((double)i / (double)boxes);
        result = box_reader_read(reader, i);
    }
    if (box_reader_close(reader) || result || error_status())
        return -1;
    if (user->stored.count == 0)
        return fail("nothing is stored in the %s of '%s' that would be read%s",
                    label_bytes((double)layout_bytes(&user->part)).text, user->dataset.name,
                    shape_equal(&user->part.shape, &user->dataset.layout.shape) ? ""
                                                                                : "; raise --size");

    size_t count = user->stored.count;
    qsort(user->stored.items, count, sizeof *user->stored.items, by_offset);
    user->stored.count = 0;
    for (size_t i = 0; i < count; i++)
        join_or_add(&user->stored, user->stored.items[i]);

    for (size_t i = 0; i < user->stored.count; i++)
        user->stored_bytes += user->stored.items[i].bytes;
    return 0;
}

/* Adds the time of a box's read, apart from I/O. */
static int time_read(struct box_reader *reader, uint64_t number, const uint64_t *io_ns, double *ns)
{
    uint64_t earlier_io_ns = *io_ns;
    uint64_t begun_ns = gauge_tic();
    if (box_reader_read(reader, number))
        return -1;

    *ns += (double)(gauge_toc(begun_ns) - (*io_ns - earlier_io_ns));
    return 0;
}

/* HDF5 has no hook around its filters. But a box that is read twice comes from the chunk cache the
 * second time, which leaves out only them and the I/O. */
static int find_filters_share(struct user_dataset *user, struct box_reader *reader)
{
    uint64_t io_ns = 0;
    struct io_counts counts = {.on_read = driver_read_add_ns, .context = &io_ns};
    struct cache one_box = {.bytes = reader->boxes.chunk_bytes, .slots = AMPLE_SLOTS};

    uint64_t boxes = grid_chunks(&reader->boxes);
    uint64_t sampled = min_u64(boxes, ceil_div(FILTER_SAMPLE_BYTES, one_box.bytes));
    double first_ns = 0, again_ns = 0;

    int result = box_reader_open(reader, &counts, &one_box);
    for (uint64_t i = 0; i < sampled && result == 0; i++) {
        uint64_t number = i * boxes / sampled;

        result = time_read(reader, number, &io_ns, &first_ns);
        if (result == 0)
            result = time_read(reader, number, &io_ns, &again_ns);
    }

    user->filters_share = fmax(0, 1 - again_ns / first_ns);
    return box_reader_close(reader) ? -1 : result;
}

static int survey(struct user_dataset *user)
{
    AUTO(box_reader_free) struct box_reader reader;
    if (box_reader_init(&reader, user, SURVEY_BOX_BYTES) || find_stored_bytes(user, &reader))
        return -1;
    return user->part.filtered ? find_filters_share(user, &reader) : 0;
}

int user_dataset_open(struct user_dataset *user, const char *path, const char *name,
                      uint64_t most_bytes)
{
    *user = (struct user_dataset){0};
    if (inspect(user, path, name))
        return -1;
    user->part = leading_part(&user->dataset.layout, most_bytes);

    step_begin("finding the stored bytes of %s", user->dataset.name);
    return step_end(survey(user));
}

static int widen_to_pages(const struct extents *extents, struct extents *widened)
{
    *widened = (struct extents){
        .items = arena_new(arena_current(), extents->count, sizeof *widened->items)};
    if (!widened->items)
        return -1;

    for (size_t i = 0; i < extents->count; i++) {
        const struct extent *extent = &extents->items[i];
        uint64_t start = extent->offset / PAGE_BYTES * PAGE_BYTES;
        uint64_t end = ceil_div(extent->offset + extent->bytes, PAGE_BYTES) * PAGE_BYTES;

        join_or_add(widened, (struct extent){.offset = start, .bytes = end - start});
    }
    return 0;
}

int user_dataset_requests(const struct user_dataset *user, uint64_t request_bytes, bool direct,
                          struct extents *requests)
{
    struct extents whole = user->stored;
    if (direct && widen_to_pages(&user->stored, &whole))
        return -1;

    size_t count = 0;
    for (size_t i = 0; i < whole.count; i++)
        count += ceil_div(whole.items[i].bytes, request_bytes);

    *requests = (struct extents){.items = arena_new(arena_current(), count, sizeof(struct extent))};
    if (!requests->items)
        return -1;

    for (const struct extent *extent = whole.items; extent < whole.items + whole.count; extent++) {
        uint64_t end = min_u64(extent->offset + extent->bytes, user->file_bytes);

        for (uint64_t at = extent->offset; at < end; at += request_bytes)
            requests->items[requests->count++] = (struct extent){
                .offset = at, .bytes = min_u64(request_bytes, extent->offset + extent->bytes - at)};
    }
    return 0;
}

void user_dataset_free(struct user_dataset *user)
{
    free(user->stored.items);
    *user = (struct user_dataset){0};
}
