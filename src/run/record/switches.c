// Two events sample switches: one takes each, and one a few per thread and second. One of them is on at a time, and
// switch records always are. perf's --control could turn them, but a perf that is flooded never reads it. So the events
// are turned through copies of perf's own descriptors, which are told apart by the ids at the start of its file.
#include "run/record/switches.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/map.h"
#include "run/process.h"

#define EVERY_SWITCH "context-switches/period=1/"
#define SOME_SWITCHES "context-switches/freq=199/"
#define WAKINGS "sched:sched_waking/call-graph=no/"

/** A stack costs about 7 µs, so this rate costs 2% of a CPU. A burst must fit perf's buffer. */
enum { STACKS_PER_SECOND = 3000, LARGEST_BURST = 200 };
enum { TICK_MS = 3, IDLE_PER_BUSY = 50, MOST_EVENTS = 8, MOST_IDS = 1 << 20 };

enum role { EVERY, SOME, WAKERS, ROLES };

struct record_thinning {
    pthread_t thread;
    atomic_bool stops;
    int file, perf;         /**< The latter is a pidfd. */
    VEC(int) events[ROLES]; /**< Numbers of descriptors in perf. */
};

static int copy_descriptor(int process, int number)
{
    return (int)syscall(SYS_pidfd_getfd, process, number, 0);
}

// It needs Linux 5.6, and a container may forbid it.
static bool can_thin(void)
{
    int self = (int)syscall(SYS_pidfd_open, getpid(), 0), copy = self < 0 ? -1 : copy_descriptor(self, self);
    if (self >= 0)
        close(self);
    if (copy >= 0)
        close(copy);
    return copy >= 0;
}

enum record_waiting record_most_waiting(const struct pfl_record_options *options, bool user_only)
{
    return options->no_off_cpu || options->recorder_options ? RECORD_NO_WAITING
           : user_only                                      ? RECORD_SWITCHES
                                                            : RECORD_WAKERS;
}

void record_put_waiting(enum record_waiting level, struct pfl_words *out)
{
    if (level >= RECORD_SWITCHES)
        pfl_words_add(out, "--switch-events");
    if (level >= RECORD_SWITCH_STACKS)
        pfl_words_add(out, "-e", EVERY_SWITCH);
    if (level >= RECORD_SWITCH_STACKS && can_thin())
        pfl_words_add(out, "-e", SOME_SWITCHES);
    if (level >= RECORD_WAKERS)
        pfl_words_add(out, "-e", WAKINGS);
}

struct section {
    uint64_t offset, size;
};

static bool read_at(int file, void *out, size_t size, uint64_t offset)
{
    return pread(file, out, size, (off_t)offset) == (ssize_t)size;
}

// Leaves `roles` empty until perf has opened its events and written their ids.
static pfl_error *read_ids(int file, struct pfl_map *roles)
{
    struct {
        uint64_t magic, size, entry_size;
        struct section events, data;
    } header;
    if (!read_at(file, &header, sizeof header, 0) || header.entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section))
        return NULL;
    for (uint64_t i = 0; !header.data.size && i < MIN(header.events.size / header.entry_size, MOST_EVENTS); i++) {
        uint64_t entry = header.events.offset + i * header.entry_size, id;
        struct perf_event_attr attr = {0};
        struct section ids;
        if (!read_at(file, &attr, PERF_ATTR_SIZE_VER0, entry) ||
            !read_at(file, &ids, sizeof ids, entry + header.entry_size - sizeof ids))
            break;
        bool of_switches = attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
        if (!of_switches && attr.type != PERF_TYPE_TRACEPOINT)
            continue;
        for (uint64_t j = 0; j < MIN(ids.size / sizeof id, MOST_IDS); j++)
            if (read_at(file, &id, sizeof id, ids.offset + j * sizeof id))
                TRY(pfl_map_put(roles, 0, id, !of_switches ? WAKERS : attr.freq ? SOME : EVERY));
    }
    return NULL;
}

// Only perf events are copied.
static pfl_error *take_descriptor(struct record_thinning *thinning, DIR *folder, const char *name,
                                  const struct pfl_map *roles)
{
    char target[32];
    ssize_t size = readlinkat(dirfd(folder), name, target, sizeof target);
    if (size < 0 || !pfl_str_is((struct pfl_str){target, (size_t)size}, "anon_inode:[perf_event]"))
        return NULL;
    int number = (int)strtol(name, NULL, 10), copy = copy_descriptor(thinning->perf, number);
    if (copy < 0)
        return NULL;
    uint64_t id = 0;
    uint32_t role = ioctl(copy, PERF_EVENT_IOC_ID, &id) == 0 ? pfl_map_get(roles, 0, id) : PFL_NONE;
    close(copy);
    return role < ROLES ? VEC_PUSH(&thinning->events[role], number) : NULL;
}

static pfl_error *try_process(struct record_thinning *thinning, pid_t pid, const struct pfl_map *roles)
{
    SCOPED_BUFFER(path);
    thinning->perf = (int)syscall(SYS_pidfd_open, pid, 0);
    if (thinning->perf < 0)
        return NULL;
    DIR *folder = opendir(pfl_buffer_set(&path, "/proc/%d/fd", pid));
    pfl_error *error = NULL;
    for (const struct dirent *entry; folder && !error && (entry = readdir(folder));)
        error = take_descriptor(thinning, folder, entry->d_name, roles);
    if (folder)
        closedir(folder);
    if (!thinning->events[EVERY].count) {
        close(thinning->perf);
        thinning->perf = -1;
    }
    return error;
}

// The command that perf has forked holds none of its events, since they were opened later.
static pfl_error *find_perf(struct record_thinning *thinning)
{
    SCOPED_MAP(roles);
    for (; !roles.count && !thinning->stops; poll(NULL, 0, 1))
        TRY(read_ids(thinning->file, &roles));
    SCOPED_VEC pfl_relatives descendants = {0};
    pfl_relatives_find(&descendants, getpid());
    for (size_t i = 0; i < descendants.count && thinning->perf < 0; i++)
        TRY(try_process(thinning, descendants.at[i].pid, &roles));
    return NULL;
}

// Gives the event's count, after the ioctl `request` unless that is 0. Copies are not kept: there may be thousands.
static int64_t visit(const struct record_thinning *thinning, enum role role, unsigned long request)
{
    int64_t sum = 0;
    for (size_t i = 0; i < thinning->events[role].count; i++) {
        int copy = copy_descriptor(thinning->perf, thinning->events[role].at[i]);
        if (copy < 0)
            break;
        int64_t values[8];
        if (request)
            ioctl(copy, request, 0);
        sum += read(copy, values, sizeof values) > 0 ? values[0] : 0;
        close(copy);
    }
    return sum;
}

static int64_t own_cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * PFL_SECOND + time.tv_nsec;
}

// Each switch takes one from a credit that time refills. perf turns all events on as it starts.
static void keep_to_budget(const struct record_thinning *thinning)
{
    int64_t every = 0, some = 0, credit = LARGEST_BURST;
    bool thin = false;
    for (int64_t before = pfl_now(); !thinning->stops;) {
        int64_t busy_since = own_cpu_time(), now = pfl_now();
        int64_t more_every = visit(thinning, EVERY, 0) - every, more_some = visit(thinning, SOME, 0) - some;
        every += more_every;
        some += more_some;
        credit += (now - before) / 1000 * STACKS_PER_SECOND / 1000000 - MAX(more_every, more_some);
        before = now;
        bool was_thin = thin;
        thin = credit < (thin ? LARGEST_BURST / 2 : 0);
        credit = MIN(MAX(credit, 0), LARGEST_BURST);
        if (thin != was_thin) {
            visit(thinning, thin ? SOME : EVERY, PERF_EVENT_IOC_ENABLE);
            visit(thinning, WAKERS, thin ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE);
        }
        if (thin != was_thin || (thin ? more_every : more_some) > 0)
            *(thin ? &every : &some) = visit(thinning, thin ? EVERY : SOME, PERF_EVENT_IOC_DISABLE);
        poll(NULL, 0, (int)MIN(MAX((own_cpu_time() - busy_since) * IDLE_PER_BUSY / PFL_MS, TICK_MS), 500));
    }
}

// Without the thinning perf still records, and the report tells of any samples that it lost.
static void *watch(void *context)
{
    struct record_thinning *thinning = context;
    pfl_error *error = find_perf(thinning);
    if (!error && thinning->perf >= 0)
        keep_to_budget(thinning);
    pfl_error_free(error);
    return NULL;
}

pfl_error *record_thinning_start(const struct pfl_words *command, const char *path, struct record_thinning **out)
{
    if (pfl_words_find(command, SOME_SWITCHES) == PFL_NONE)
        return NULL;
    SCOPED_FREE struct record_thinning *thinning = NULL;
    TRY(ALLOCATE(thinning, 1));
    thinning->perf = -1;
    thinning->file = open(path, O_RDONLY | O_CLOEXEC);
    if (thinning->file < 0)
        return NULL;
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int failed = pthread_create(&thinning->thread, NULL, watch, thinning);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (failed)
        close(thinning->file);
    else
        *out = TAKE(thinning);
    return NULL;
}

void record_thinning_stop(struct record_thinning **thinning)
{
    struct record_thinning *ended = TAKE(*thinning);
    if (!ended)
        return;
    ended->stops = true;
    pthread_join(ended->thread, NULL);
    close(ended->file);
    if (ended->perf >= 0)
        close(ended->perf);
    for (size_t i = 0; i < ROLES; i++)
        free(ended->events[i].at);
    free(ended);
}
