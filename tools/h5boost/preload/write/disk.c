/* Making sure that the chunks which are held back can be stored. Free space shows no quota and
 * binds no other writer, so blocks beyond the file's end are reserved too, where its file system
 * can do that. They change neither its size nor its bytes. */
#include "h5boost/preload/write/internal.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* It is asked again after so many bytes have been written. */
#define BYTES_PER_CHECK (4 * MIB)

/* The disk is to have room for twice what all datasets hold, and these bytes. */
#define SPARE_BYTES (64 * MIB)

/* For chunks that grow in their filters, and for their index. */
#define GROWTH_DIVISOR 8

/* One dataset's release ends the reservations of all in its file. */
static atomic_uint releases;

static bool is_within_limit(const struct output *output, uint64_t wanted_bytes)
{
    struct rlimit limit;
    struct stat status;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           (limit.rlim_cur == RLIM_INFINITY ||
            (fstat(output->descriptor, &status) == 0 &&
             (uint64_t)status.st_size + wanted_bytes <= limit.rlim_cur));
}

static bool has_free_space(const struct output *output, uint64_t wanted_bytes)
{
    struct statvfs disk;

    return fstatvfs(output->descriptor, &disk) == 0 &&
           capped_product(disk.f_bavail, disk.f_frsize) >= wanted_bytes;
}

/* Where HDF5 would add to it, which may be beyond what it has written. */
static int find_end(const struct output *output, hsize_t *end)
{
    const struct hdf5_library *library = output->library;
    hid_t file = library->H5Iget_file_id(output->id);
    if (file < 0)
        return -1;

    herr_t result = library->H5Fget_filesize(file, end);
    return library->H5Idec_ref(file) < 0 ? -1 : result;
}

/* By its file's other datasets. */
static uint64_t bytes_held_in_file(const struct output *output)
{
    uint64_t bytes = 0;

    for (struct output *other = NULL; (other = outputs_next(output->library, other));)
        if (other != output && other->keys.file == output->keys.file)
            bytes += other->room.kept_chunks * other->grid.chunk_bytes;
    return bytes;
}

static bool reserve(struct output *output, uint64_t bytes)
{
    struct disk *disk = &output->disk;
    hsize_t end;
    if (disk->cannot_reserve)
        return true;
    if (find_end(output, &end))
        return false;
    if (disk->releases == releases && end + bytes <= disk->reserved_end)
        return true;

    bytes += bytes / GROWTH_DIVISOR + BYTES_PER_CHECK;
    disk->reserver = getpid();
    disk->releases = releases;
    disk->reserved_end = end + bytes;
    if (fallocate(output->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)end, (off_t)bytes) == 0)
        return true;

    disk->cannot_reserve = errno == EOPNOTSUPP || errno == ENOSYS || errno == ENODEV;
    if (disk->cannot_reserve)
        disk->reserver = 0;
    return disk->cannot_reserve;
}

bool disk_has_room(struct output *output, uint64_t chunks, uint64_t written_bytes)
{
    struct disk *disk = &output->disk;
    uint64_t added_bytes = bytes_added_to_caches();
    uint64_t held_bytes =
        added_bytes - output->room.added_bytes + chunks * output->grid.chunk_bytes + written_bytes;
    if (!is_within_limit(output, 2 * held_bytes + SPARE_BYTES))
        return false;

    disk->unchecked_bytes += written_bytes;
    if (chunks <= output->room.kept_chunks && disk->unchecked_bytes < BYTES_PER_CHECK &&
        (disk->cannot_reserve || disk->releases == releases))
        return true;

    disk->unchecked_bytes = 0;
    return has_free_space(output, 2 * held_bytes + SPARE_BYTES) &&
           reserve(output, bytes_held_in_file(output) + chunks * output->grid.chunk_bytes +
                               written_bytes + BYTES_PER_CHECK);
}

/* Cutting a file to its own size frees what lies beyond. A child of a fork must not, since its
 * parent may be adding to the file. */
void disk_release(struct output *output)
{
    struct stat status;

    if (output->disk.reserver != 0 && output->disk.reserver == getpid() &&
        fstat(output->descriptor, &status) == 0 &&
        ftruncate(output->descriptor, status.st_size) == 0)
        releases++;
    output->disk.reserver = 0;
    output->disk.reserved_end = 0;
}
