#include "hdf5/counting.h"

#include "base/memory.h"
#include "base/system.h"
#include "gauge/gauge.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_HELD_WRITE_BYTES (16 * KIB)
#define MOST_HELD_BYTES (256 * KIB)

#define PRIVATE_DRIVER_VALUE 400 /* from the range that HDF5 leaves for private drivers */
#define EXTENSION_GAP_BYTES MIB  /* so that no read spans it */
#define NEW_FILE_MODE (S_IRUSR | S_IWUSR)

/* What a file access list carries. */
struct driver_settings {
    struct io_counts *counts;
    bool has_descriptor;
    int fd;
};

struct file {
    H5FD_t public; /* HDF5's part comes first */
    int fd;
    struct driver_settings settings;

    haddr_t allocated_end, end;
    struct buffer extension;
    unsigned extension_viewers;

    /* Of a file that is given by its descriptor: small writes that follow each other. */
    struct buffer held;
    haddr_t held_at;

    dev_t device;
    ino_t inode;
    char name[];
};

/* Set once, when the driver is registered. */
static unsigned long features;

static int open_flags(unsigned hdf5_flags)
{
    int flags = O_CLOEXEC | (hdf5_flags & H5F_ACC_RDWR ? O_RDWR : O_RDONLY);

    if (hdf5_flags & H5F_ACC_TRUNC)
        flags |= O_TRUNC;
    if (hdf5_flags & H5F_ACC_CREAT)
        flags |= O_CREAT;
    if (hdf5_flags & H5F_ACC_EXCL)
        flags |= O_EXCL;
    return flags;
}

/* HDF5 probes for a file before it creates one, so the failure goes on its error stack, not ours.
 */
static H5FD_t *refuse_open(struct file *file)
{
    int cause = errno;

    (void)H5Epush2(H5E_DEFAULT, __FILE__, "open_file", __LINE__, H5E_ERR_CLS, H5E_FILE,
                   H5E_CANTOPENFILE, "errno = %d", cause);
    if (file->fd >= 0)
        (void)close(file->fd);
    free(file);
    return NULL;
}

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t largest)
{
    (void)largest;
    struct file *file = memory_new(1, sizeof *file + strlen(name) + 1);
    if (!file)
        return NULL;

    memcpy(file->name, name, strlen(name) + 1);
    const struct driver_settings *settings = H5Pget_driver_info(access);
    if (settings)
        file->settings = *settings;

    struct stat status;
    file->fd = file->settings.has_descriptor ? fcntl(file->settings.fd, F_DUPFD_CLOEXEC, 0)
                                             : open(name, open_flags(flags), NEW_FILE_MODE);
    if (file->fd < 0 || fstat(file->fd, &status))
        return refuse_open(file);

    file->end = (haddr_t)status.st_size;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return &file->public;
}

static int write_held(struct file *file)
{
    size_t bytes = file->held.size;

    file->held.size = 0;
    if (bytes > 0 && system_write(file->fd, file->held.bytes, bytes, file->held_at))
        return fail_errno("cannot write '%s'", file->name);
    return 0;
}

/* A system call takes longer than a small chunk does in HDF5. */
static int write_or_hold(struct file *file, haddr_t address, size_t bytes, const void *buffer)
{
    bool goes_on =
        address == file->held_at + file->held.size && file->held.size + bytes <= MOST_HELD_BYTES;
    if (!goes_on && write_held(file))
        return -1;
    if (!file->settings.has_descriptor || bytes > MOST_HELD_WRITE_BYTES)
        return system_write(file->fd, buffer, bytes, address)
                   ? fail_errno("cannot write '%s'", file->name)
                   : 0;

    file->held_at = address - file->held.size;
    uint8_t *room = buffer_extend(&file->held, bytes);
    if (room)
        memcpy(room, buffer, bytes);
    return room ? 0 : -1;
}

static herr_t close_file(H5FD_t *public)
{
    struct file *file = (struct file *)public;
    herr_t result = write_held(file);
    if (close(file->fd))
        result = fail_errno("cannot close '%s'", file->name);

    buffer_free(&file->held);
    buffer_free(&file->extension);
    free(file);
    return result;
}

static int compare_files(const H5FD_t *left, const H5FD_t *right)
{
    const struct file *a = (const struct file *)left;
    const struct file *b = (const struct file *)right;

    if (a->settings.has_descriptor || b->settings.has_descriptor)
        return (a->fd > b->fd) - (a->fd < b->fd);
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static herr_t query(const H5FD_t *public, unsigned long *flags)
{
    *flags = features;

    const struct driver_settings *settings =
        public ? &((const struct file *)public)->settings : NULL;

    /* With this feature, HDF5 looks for the file under its name. */
    if (settings && settings->has_descriptor)
        *flags &= ~(unsigned long)H5FD_FEAT_POSIX_COMPAT_HANDLE;
    if (settings && settings->has_descriptor && settings->counts)
        *flags &= ~(unsigned long)H5FD_FEAT_ACCUMULATE_METADATA;
    return 0;
}

static haddr_t extension_start(const struct file *file)
{
    return file->allocated_end + EXTENSION_GAP_BYTES;
}

static haddr_t get_allocated_end(const H5FD_t *public, H5FD_mem_t type)
{
    const struct file *file = (const struct file *)public;

    if (file->extension_viewers > 0 && type != H5FD_MEM_DRAW)
        return extension_start(file) + file->extension.size;
    return file->allocated_end;
}

static herr_t set_allocated_end(H5FD_t *public, H5FD_mem_t type, haddr_t address)
{
    (void)type;
    ((struct file *)public)->allocated_end = address;
    return 0;
}

static haddr_t get_end(const H5FD_t *public, H5FD_mem_t type)
{
    (void)type;
    return ((const struct file *)public)->end;
}

static herr_t get_handle(H5FD_t *public, hid_t access, void **handle)
{
    (void)access;
    *handle = &((struct file *)public)->fd;
    return 0;
}

/* A file behind an external link is opened with these, and so is counted too. */
static void *get_settings(H5FD_t *public)
{
    struct driver_settings *settings = H5allocate_memory(sizeof *settings, false);

    if (settings)
        *settings =
            (struct driver_settings){.counts = ((const struct file *)public)->settings.counts};
    return settings;
}

/* NULL if nobody wants the counts. */
static struct io_totals *totals_for(const struct file *file, H5FD_mem_t type)
{
    struct io_counts *counts = file->settings.counts;

    if (!counts)
        return NULL;
    return type == H5FD_MEM_DRAW ? &counts->raw : &counts->metadata;
}

static herr_t read_file(H5FD_t *public, H5FD_mem_t type, hid_t transfer, haddr_t address,
                        size_t bytes, void *buffer)
{
    struct file *file = (struct file *)public;
    (void)transfer;

    if (address + bytes > file->held_at && address < file->held_at + file->held.size &&
        write_held(file))
        return -1;
    if (file->extension_viewers > 0 && address >= extension_start(file)) {
        memcpy(buffer, file->extension.bytes + (address - extension_start(file)), bytes);
        return 0;
    }

    const struct io_counts *counts = file->settings.counts;
    bool is_watched = counts && counts->on_read;
    uint64_t begun_ns = is_watched ? gauge_tic() : 0;

    bool is_skipped = counts && counts->skips_raw_reads && type == H5FD_MEM_DRAW;
    ssize_t got = is_skipped ? (ssize_t)bytes : system_read(file->fd, buffer, bytes, address);
    if (got < 0)
        return fail_errno("cannot read '%s'", file->name);
    if (is_watched)
        counts->on_read(counts->context, &(struct driver_read){.is_raw = type == H5FD_MEM_DRAW,
                                                               .address = address,
                                                               .bytes = bytes,
                                                               .ns = gauge_toc(begun_ns)});

    /* Past the end lies space that is allocated but not yet written. */
    memset((char *)buffer + got, 0, bytes - (size_t)got);

    struct io_totals *totals = totals_for(file, type);
    if (totals) {
        totals->read_bytes += bytes;
        totals->read_calls++;
    }
    return 0;
}

static herr_t write_file(H5FD_t *public, H5FD_mem_t type, hid_t transfer, haddr_t address,
                         size_t bytes, const void *buffer)
{
    struct file *file = (struct file *)public;
    (void)transfer;

    if (write_or_hold(file, address, bytes, buffer))
        return -1;
    file->end = max_u64(file->end, address + bytes);

    struct io_totals *totals = totals_for(file, type);
    if (totals) {
        totals->written_bytes += bytes;
        totals->write_calls++;
    }
    return 0;
}

static herr_t truncate_file(H5FD_t *public, hid_t transfer, hbool_t closing)
{
    struct file *file = (struct file *)public;
    (void)transfer, (void)closing;

    if (write_held(file))
        return -1;
    if (file->end == file->allocated_end)
        return 0;
    if (TEMP_FAILURE_RETRY(ftruncate(file->fd, (off_t)file->allocated_end)))
        return fail_errno("cannot resize '%s'", file->name);

    file->end = file->allocated_end;
    return 0;
}

static herr_t set_lock(const struct file *file, int operation)
{
    if (TEMP_FAILURE_RETRY(flock(file->fd, operation | LOCK_NB)) == 0)
        return 0;

    /* Parallel file systems are often mounted without locks. */
    if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP)
        return 0;
    if (errno == EWOULDBLOCK)
        return fail("'%s' is locked: another program has it open for writing", file->name);
    return fail_errno("cannot lock '%s'", file->name);
}

static herr_t lock_file(H5FD_t *public, hbool_t writing)
{
    return set_lock((struct file *)public, writing ? LOCK_EX : LOCK_SH);
}

static herr_t unlock_file(H5FD_t *public)
{
    return set_lock((struct file *)public, LOCK_UN);
}

static const H5FD_class_t driver_class = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = PRIVATE_DRIVER_VALUE,
#endif
    .name = "h5gauge",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .fapl_size = sizeof(struct driver_settings),
    .fapl_get = get_settings,
    .open = open_file,
    .close = close_file,
    .cmp = compare_files,
    .query = query,
    .get_eoa = get_allocated_end,
    .set_eoa = set_allocated_end,
    .get_eof = get_end,
    .get_handle = get_handle,
    .read = read_file,
    .write = write_file,
    .truncate = truncate_file,
    .lock = lock_file,
    .unlock = unlock_file,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

/* The driver's id, or -1. */
static hid_t register_driver(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static hid_t driver = H5I_INVALID_HID;

    /* The features decide how HDF5 merges and places its requests, so they are the default
     * driver's. */
    pthread_mutex_lock(&lock);
    if (driver < 0 && H5FDdriver_query(H5FD_SEC2, &features) >= 0)
        driver = H5FDregister(&driver_class);
    hid_t registered = driver;
    pthread_mutex_unlock(&lock);

    return registered < 0 ? h5_fail("cannot register the counting driver") : registered;
}

static hid_t access_with(const struct driver_settings *settings)
{
    hid_t driver = register_driver();
    if (driver < 0)
        return -1;

    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (access >= 0 && H5Pset_driver(access, driver, settings) >= 0)
        return access;

    h5_record("cannot use the counting driver");
    (void)h5_close(&access);
    return -1;
}

void driver_read_add_ns(void *sum, const struct driver_read *read)
{
    *(uint64_t *)sum += read->ns;
}

hid_t counting_access(struct io_counts *counts)
{
    return access_with(&(struct driver_settings){.counts = counts});
}

hid_t descriptor_access(int fd, struct io_counts *counts)
{
    return access_with(
        &(struct driver_settings){.counts = counts, .has_descriptor = true, .fd = fd});
}

static struct file *file_of(hid_t id)
{
    void *fd;

    if (H5Fget_vfd_handle(id, H5P_DEFAULT, &fd) >= 0)
        return (struct file *)((char *)fd - offsetof(struct file, fd));
    h5_record("cannot read it");
    return NULL;
}

int counting_descriptor(hid_t file)
{
    int *fd;

    return H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&fd) < 0 ? h5_fail("cannot read it") : *fd;
}

uint8_t *counting_extend(hid_t id, size_t bytes, uint64_t *offset)
{
    struct file *file = file_of(id);
    if (!file)
        return NULL;

    *offset = extension_start(file) + file->extension.size;
    return buffer_extend(&file->extension, bytes);
}

int counting_show_extension(hid_t id, bool shows)
{
    struct file *file = file_of(id);

    if (file)
        file->extension_viewers = shows ? file->extension_viewers + 1 : file->extension_viewers - 1;
    return file ? 0 : -1;
}
