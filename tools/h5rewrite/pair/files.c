/* The files themselves, apart from their objects. */
#include "h5rewrite/pair/pair.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/system.h"
#include "hdf5/objects.h"
#include "space/pages.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define PIECE_BYTES MIB

int file_layout_read(hid_t file, struct file_layout *layout)
{
    H5F_info2_t info;
    hsize_t user_block_bytes;

    H5_AUTO hid_t creation = H5Fget_create_plist(file);
    if (creation < 0 || H5Fget_info2(file, &info) < 0 ||
        H5Pget_userblock(creation, &user_block_bytes) < 0)
        return h5_fail("cannot read a file's format");

    struct object_header root;
    uint64_t page_bytes;
    if (h5_object_header(file, &root) || file_page_bytes(file, &page_bytes))
        return -1;

    *layout = (struct file_layout){
        .least_version = H5F_LIBVER_EARLIEST,
        .shares_messages = info.sohm.hdr_size > 0,
        .superblock_version = info.super.version,
        .page_bytes = page_bytes,
        .user_block_bytes = user_block_bytes,
    };

    /* Some settings bring 1.8's superblock to a file that is otherwise in the earliest format. */
    if (info.super.version >= SUPERBLOCK_OF_1_10)
        layout->least_version = H5F_LIBVER_V110;
    else if (info.super.version == SUPERBLOCK_OF_1_8 && !root.is_old)
        layout->least_version = H5F_LIBVER_V18;
    return 0;
}

static int visit_bytes(const struct survey *survey, int input, int copy, uint64_t end,
                       bool compares)
{
    ARENA_SCOPE;
    uint8_t *pieces = arena_new(arena_current(), 2, PIECE_BYTES);
    if (!pieces)
        return -1;

    uint8_t *copied = pieces + PIECE_BYTES;
    for (uint64_t at = 0; at < end; at += PIECE_BYTES) {
        size_t bytes = min_u64(PIECE_BYTES, end - at);
        if (system_read(input, pieces, bytes, at) < 0)
            return fail_errno("cannot read '%s'", survey->input);

        if (!compares && system_write(copy, pieces, bytes, at))
            return fail_errno("cannot write '%s'", survey->output);
        if (compares && system_read(copy, copied, bytes, at) < 0)
            return fail_errno("cannot read '%s'", survey->output);
        if (compares && memcmp(pieces, copied, bytes) != 0)
            return fail("the copy of '%s' differs in its %s", survey->input,
                        end > survey->layout.user_block_bytes ? "bytes" : "user block");
    }
    return 0;
}

static int with_input_open(const struct survey *survey, int copy, uint64_t bytes, bool compares)
{
    if (bytes == 0)
        return 0;

    int input = open(survey->input, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return fail_errno("cannot open '%s'", survey->input);

    int result = visit_bytes(survey, input, copy, bytes, compares);
    return close(input) ? fail_errno("cannot read '%s'", survey->input) : result;
}

int first_bytes_copy(const struct survey *survey, int fd, uint64_t bytes)
{
    return with_input_open(survey, fd, bytes, false);
}

int first_bytes_compare(const struct survey *survey, int fd, uint64_t bytes)
{
    return with_input_open(survey, fd, bytes, true);
}

bool survey_may_copy_bytes(const struct survey *survey)
{
    const struct names *remarks = survey->remarks.subjects;
    bool keeps_format = !survey->layout.renews_objects && survey->request.page_bytes == UNKNOWN;

    bool has_orders = survey->options->plan && survey->request.rule_count > 0;

    return survey->request.shrinks && !has_orders && keeps_format &&
           remarks[REMARK_RENAMED].count == 0 && remarks[REMARK_DROPPED].count == 0 &&
           remarks[REMARK_BEING_WRITTEN].count == 0;
}

/* NFS answers stat from its cache for up to a minute, but asks the server at each open. */
static int read_afresh(const char *path, struct stat *status)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;

    int result = fstat(fd, status);
    return close(fd) ? -1 : result;
}

int watch_file(struct watched_files *watched, const char *path, uint64_t *bytes)
{
    struct stat status;
    if (read_afresh(path, &status))
        return fail_errno("cannot open '%s'", path);
    if (bytes)
        *bytes = (uint64_t)status.st_size;

    size_t count = watched->paths.count;
    if (memory_reserve(&watched->before, &watched->capacity, count + 1, sizeof status))
        return -1;

    watched->before[count] = status;
    return names_add(&watched->paths, path) < 0 ? -1 : 0;
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static int check_file(const char *path, const struct stat *before)
{
    struct stat now;

    bool is_there = read_afresh(path, &now) == 0;
    if (!is_there && errno != ENOENT && errno != ESTALE)
        return fail_errno("cannot read '%s'", path);
    if (is_there && now.st_ino == before->st_ino && now.st_size == before->st_size &&
        same_time(now.st_mtim, before->st_mtim) && same_time(now.st_ctim, before->st_ctim))
        return 0;

    error_clear();
    return fail("'%s' changed while it was being read, so no copy was kept; wait for its writer",
                path);
}

int watched_files_check(const struct watched_files *watched)
{
    for (size_t i = 0; i < watched->paths.count; i++)
        if (check_file(watched->paths.texts[i], &watched->before[i]))
            return -1;
    return 0;
}

void watched_files_free(struct watched_files *watched)
{
    names_free(&watched->paths);
    free(watched->before);
}
