#include "base/resource_limits.h"

#include "base/list.h"
#include "base/system.h"
#include "base/text.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define OWN_GROUPS "/proc/self/cgroup"
#define GROUPS_ROOT "/sys/fs/cgroup"
#define GROUP_LINE_BYTES 1024

/* A need below this is not worth the files that must be read to check it. */
#define LEAST_CHECKED_MEMORY_BYTES (16 * MIB)

/* What a control group allows, given its folder; or UINT64_MAX. */
typedef uint64_t (*group_limit)(const char *folder);

/* The number in a field of a file, times a unit; or UINT64_MAX where it has none above 0. */
static uint64_t number_in_file(const char *path, const char *key, uint64_t unit)
{
    const char *text = system_field(path, key);
    int64_t units = text ? strtoll(text, NULL, 10) : 0;

    return units > 0 ? capped_product((uint64_t)units, unit) : UINT64_MAX;
}

static uint64_t number_of_group(const char *folder, const char *file, const char *key)
{
    return number_in_file(text_format("%s/%s", folder, file), key, 1);
}

/* `used` may be UINT64_MAX for unknown. */
static uint64_t left_under(uint64_t limit, uint64_t used)
{
    return used == UINT64_MAX || limit == UINT64_MAX ? limit : limit - min_u64(limit, used);
}

static uint64_t own_bytes(const char *field)
{
    return number_in_file("/proc/self/status", field, KIB);
}

/* Batch systems and containers set their limit on a control group above the process, so this is the
 * lowest on the way down to its own. `group` may be NULL. */
static uint64_t lowest_group_limit(const char *root, const char *group, group_limit limit_of)
{
    if (!group)
        return UINT64_MAX;

    uint64_t limit = UINT64_MAX;
    size_t length = strlen(group);
    for (size_t end = 0; end <= length; end++)
        if (end == length || group[end] == '/')
            limit = min_u64(limit, limit_of(text_format("%s%.*s", root, (int)end, group)));
    return limit;
}

static bool lists_controller(const char *controllers, const char *wanted)
{
    while (controllers) {
        char item[MAX_ITEM];
        next_item(&controllers, ",:", item);
        if (strcmp(item, wanted) == 0)
            return true;
    }
    return false;
}

/* In version 1 each controller has a line of its own, such as "4:cpu,cpuacct:/job". */
static const char *group_of_version_1(const char *controller)
{
    FILE *groups = fopen(OWN_GROUPS, "re");
    if (!groups)
        return NULL;

    const char *group = NULL;
    char line[GROUP_LINE_BYTES];
    while (!group && fgets(line, sizeof line, groups)) {
        const char *path = strstr(line, ":/");
        if (path && lists_controller(text_format("%.*s", (int)(path - line), line), controller))
            group = text_format("%.*s", (int)strcspn(path + 1, "\n"), path + 1);
    }
    return fclose(groups) ? NULL : group;
}

static uint64_t control_group_limit(const char *controller, group_limit of_version_1,
                                    group_limit of_version_2)
{
    const char *root = text_format(GROUPS_ROOT "/%s", controller);

    return min_u64(lowest_group_limit(root, group_of_version_1(controller), of_version_1),
                   lowest_group_limit(GROUPS_ROOT, system_field(OWN_GROUPS, "0::"), of_version_2));
}

/* `keys` ends with NULL. One that the kernel does not give counts as 0. */
static uint64_t sum_of_statistics(const char *folder, const char *const *keys)
{
    uint64_t sum = 0;

    for (; *keys; keys++) {
        uint64_t bytes = number_of_group(folder, "memory.stat", *keys);
        sum += bytes == UINT64_MAX ? 0 : min_u64(bytes, MAX_SIZE);
    }
    return sum;
}

/* Cached files give way to a process that needs memory. Those of tmpfs and shared memory have no
 * disk to go back to, though the kernel counts them as cached too. It gives what cannot give way
 * both by kind and by the list that it is on, and each of the two leaves some out. */
struct memory_keys {
    const char *limit_file;
    const char *by_kind[5], *by_list[5];
};

static uint64_t memory_left_in(const char *folder, const struct memory_keys *keys)
{
    uint64_t limit = number_of_group(folder, keys->limit_file, "");
    if (limit >= MAX_SIZE)
        return UINT64_MAX;

    uint64_t used =
        max_u64(sum_of_statistics(folder, keys->by_kind), sum_of_statistics(folder, keys->by_list));
    return min_u64(left_under(limit, used), left_under(limit, own_bytes("RssAnon")));
}

static uint64_t memory_of_version_1(const char *folder)
{
    static const struct memory_keys keys = {
        .limit_file = "memory.limit_in_bytes",
        .by_kind = {"total_rss ", "total_shmem "},
        .by_list = {"total_active_anon ", "total_inactive_anon ", "total_unevictable "},
    };

    return memory_left_in(folder, &keys);
}

static uint64_t memory_of_version_2(const char *folder)
{
    static const struct memory_keys keys = {
        .limit_file = "memory.max",
        .by_kind = {"anon ", "shmem ", "slab_unreclaimable "},
        .by_list = {"active_anon ", "inactive_anon ", "unevictable ", "slab_unreclaimable "},
    };

    return memory_left_in(folder, &keys);
}

int system_free_memory(uint64_t *bytes)
{
    struct rlimit address_space, data;
    if (getrlimit(RLIMIT_AS, &address_space) || getrlimit(RLIMIT_DATA, &data))
        return fail_errno("cannot read the memory limit");

    ARENA_SCOPE;
    uint64_t available = number_in_file("/proc/meminfo", "MemAvailable", KIB);
    available = min_u64(available, left_under(address_space.rlim_cur, own_bytes("VmSize")));
    available = min_u64(available, left_under(data.rlim_cur, own_bytes("VmData")));
    *bytes =
        min_u64(available, control_group_limit("memory", memory_of_version_1, memory_of_version_2));
    return 0;
}

int system_need_memory(const char *what, uint64_t bytes)
{
    if (bytes < LEAST_CHECKED_MEMORY_BYTES)
        return 0;

    uint64_t available;
    if (system_free_memory(&available))
        return -1;
    if (bytes <= available)
        return 0;

    return fail("this run needs %s of memory for %s, but %s is available",
                label_bytes((double)bytes).text, what, label_bytes((double)available).text);
}

static uint64_t cores_of_quota(uint64_t quota_us, uint64_t period_us)
{
    if (quota_us == UINT64_MAX || period_us == 0 || period_us == UINT64_MAX)
        return UINT64_MAX;
    return ceil_div(quota_us, period_us);
}

static uint64_t cores_of_version_1(const char *folder)
{
    return cores_of_quota(number_of_group(folder, "cpu.cfs_quota_us", ""),
                          number_of_group(folder, "cpu.cfs_period_us", ""));
}

/* Its file has both figures, as in "200000 100000". */
static uint64_t cores_of_version_2(const char *folder)
{
    const char *figures = system_field(text_format("%s/cpu.max", folder), "");
    const char *period = figures ? strchr(figures, ' ') : NULL;
    if (!period)
        return UINT64_MAX;

    return cores_of_quota(number_of_group(folder, "cpu.max", ""), strtoull(period, NULL, 10));
}

unsigned system_cores(void)
{
    ARENA_SCOPE;
    uint64_t cores = control_group_limit("cpu", cores_of_version_1, cores_of_version_2);

    /* This fails only where there are more than the set has room for. */
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = min_u64(cores, (uint64_t)CPU_COUNT(&allowed));
    return (unsigned)min_u64(cores, MAX_THREADS);
}
