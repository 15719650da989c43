#include "run/record/target.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/lines.h"
#include "run/process.h"
#include "symbols/elf_file.h"

enum { LONGEST_FIRST_LINE = 256, LONGEST_STATUS = 1 << 20, MOST_DIGITS = 9 };

static bool can_run(const char *path)
{
    pfl_error *error = pfl_check_program(path);
    bool can = !error;
    pfl_error_free(error);
    return can;
}

static const char *find_program(const char *name, struct pfl_buffer *path)
{
    for (const char *folders = strchr(name, '/') ? NULL : getenv("PATH"); folders;) {
        int size = (int)strcspn(folders, ":");
        if (can_run(pfl_buffer_set(path, "%.*s/%s", MAX(size, 1), size ? folders : ".", name)))
            return pfl_buffer_cstr(path);
        folders = folders[size] ? folders + size + 1 : NULL;
    }
    return name;
}

static pfl_error *check_first_line(const char *path, char *line)
{
    char *interpreter = line + strspn(line, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    SCOPED_BUFFER(file); // The kernel does not search PATH for it.
    if (!*interpreter || can_run(pfl_buffer_set(&file, "%s%s", *interpreter == '/' ? "" : "./", interpreter)))
        return NULL;
    if (strchr(interpreter, '\r'))
        return pfl_fail(PFL_UNREADABLE, path, "give it Unix line ends, as `dos2unix` does",
                        "cannot be run: its #! line ends with a carriage return");
    return pfl_fail(PFL_UNREADABLE, path, "correct that line, or put the interpreter before the script in the command",
                    "cannot be run: its #! line names %s, which %s", interpreter,
                    access(interpreter, F_OK) == 0 ? "is not executable" : "does not exist");
}

static pfl_error *check_loader(const char *path)
{
    SCOPED(pfl_elf_close) struct pfl_elf file = {0};
    pfl_error_free(pfl_elf_open(path, &file));
    GElf_Shdr header;
    struct pfl_str loader = pfl_elf_bytes(pfl_elf_section(&file, ".interp", &header));
    // QEMU runs a program of another machine with a loader from elsewhere.
    if (!loader.size || loader.at[loader.size - 1] || access(loader.at, F_OK) == 0 || getenv("QEMU_LD_PREFIX"))
        return NULL;
    return pfl_fail(PFL_UNREADABLE, path, "it was built for another system; build it for this one",
                    "cannot be run: its dynamic loader %s does not exist", loader.at);
}

pfl_error *record_check_interpreter(const char *name)
{
    SCOPED_BUFFER(found);
    const char *path = find_program(name, &found);
    char head[LONGEST_FIRST_LINE + 1] = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) // A program need not be readable.
        return NULL;
    (void)!read(fd, head, LONGEST_FIRST_LINE);
    close(fd);
    return pfl_str_starts(pfl_cstr(head), "#!") ? check_first_line(path, head + 2) : check_loader(path);
}

static pfl_error *check_pid(const char *pid)
{
    static const char find_it[] = "`pgrep -a NAME` lists the processes of a name";
    size_t digits = strspn(pid, "0123456789");
    if (!digits || digits > MOST_DIGITS || pid[digits] || *pid == '0')
        return pfl_usage(find_it, "--pid takes process ids, and '%s' is none", pid);
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(status);
    pfl_error *error = pfl_read_file(pfl_buffer_set(&path, "/proc/%s/status", pid), LONGEST_STATUS, NULL, &status);
    if (error && error->code == PFL_NOT_FOUND)
        return pfl_first_error(pfl_fail(PFL_NOT_FOUND, NULL, find_it, "there is no process %s", pid), error);
    pfl_error_free(error);
    if (strstr(pfl_buffer_cstr(&status), "\nState:\tZ") && strstr(pfl_buffer_cstr(&status), "\nThreads:\t1\n"))
        return pfl_fail(PFL_NOT_FOUND, NULL, find_it, "process %s has ended", pid);
    // The kernel makes the same check for this file as for tracing.
    int fd = open(pfl_buffer_set(&path, "/proc/%s/maps", pid), O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    else if (errno == EACCES || errno == EPERM)
        return pfl_fail(PFL_NOT_PERMITTED, NULL,
                        "run perfloom as its owner, or with sudo; a container also needs `--cap-add SYS_PTRACE`",
                        "process %s may not be traced: it is another user's, or has privileges", pid);
    return pfl_buffer_check(&path);
}

pfl_error *record_check_pids(const char *const *pids)
{
    for (; *pids; pids++)
        TRY(check_pid(*pids));
    return NULL;
}
