#include "run/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/lines.h"

// Fields of /proc/PID/stat, counted from the one after the name.
enum { STATE_FIELD = 0, PARENT_FIELD = 1, FIRST_TIME_FIELD = 11, LAST_TIME_FIELD = 14, START_FIELD = 19 };

static bool read_living(pid_t pid, struct pfl_descendant *out)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[MAX(size, 0)] = 0;
    const char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !name_end || !name_end[1])
        return false;
    struct pfl_str rest = pfl_cstr(name_end + 2), fields[START_FIELD + 1];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = pfl_take_word(&rest);
    *out = (struct pfl_descendant){pid, (pid_t)strtol(fields[PARENT_FIELD].at, NULL, 10),
                                   strtoull(fields[START_FIELD].at, NULL, 10)};
    snprintf(out->name, sizeof out->name, "%.*s", (int)(name_end - name - 1), name + 1);
    out->is_active = pfl_str_is(fields[STATE_FIELD], "R") || pfl_str_is(fields[STATE_FIELD], "D");
    for (size_t i = FIRST_TIME_FIELD; i <= LAST_TIME_FIELD; i++)
        out->ticks += strtoull(fields[i].at, NULL, 10);
    return !pfl_str_is(fields[STATE_FIELD], "Z");
}

static bool is_alive(struct pfl_descendant relative)
{
    struct pfl_descendant now;
    return read_living(relative.pid, &now) && now.born == relative.born;
}

// A list that cannot grow stays short: ending most of a tree is better than ending none of it.
static void add(pfl_relatives *list, struct pfl_descendant relative)
{
    pfl_error_free(VEC_PUSH(list, relative));
}

bool pfl_relatives_add(pfl_relatives *known, pid_t pid)
{
    struct pfl_descendant process;
    size_t before = known->count;
    if (read_living(pid, &process))
        add(known, process);
    return known->count > before;
}

static void list_all(pfl_relatives *out)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            pfl_relatives_add(out, pid);
    }
    closedir(folder);
}

static void add_children(pfl_relatives *known, const pfl_relatives *all, pid_t parent)
{
    for (size_t i = 0; i < all->count; i++) {
        struct pfl_descendant child = all->at[i];
        bool wanted = child.parent == parent;
        for (size_t j = 0; wanted && j < known->count; j++)
            wanted = known->at[j].pid != child.pid || known->at[j].born != child.born;
        if (wanted)
            add(known, child);
    }
}

void pfl_relatives_find(pfl_relatives *known, pid_t root)
{
    SCOPED_VEC pfl_relatives all = {0};
    if (root || known->count)
        list_all(&all);
    if (root)
        add_children(known, &all, root);
    for (size_t i = 0; i < known->count; i++)
        if (is_alive(known->at[i]))
            add_children(known, &all, known->at[i].pid);
}

bool pfl_relatives_signal(const pfl_relatives *known, int number)
{
    bool any = false;
    for (size_t i = 0; i < known->count; i++)
        any |= is_alive(known->at[i]) && kill(known->at[i].pid, number) == 0;
    return any;
}
