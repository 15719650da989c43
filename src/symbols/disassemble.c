#include "symbols/disassemble.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/lines.h"

enum { READ_SIZE = 1 << 16 };

void pfl_disassembly_free(struct pfl_disassembly *code)
{
    pfl_buffer_free(&code->output);
    free(code->list.at);
}

// Returns an errno value.
static int capture(const char *const *arguments, struct pfl_buffer *out)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    pid_t pid = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    bool ready = posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0 &&
                 posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0;
    int number = ready ? posix_spawnp(&pid, arguments[0], &actions, NULL, (char **)arguments, environ) : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    while (!number && pfl_buffer_reserve(out, READ_SIZE)) {
        ssize_t size = read(ends[0], out->at + out->size, READ_SIZE);
        if (size == 0 || (size < 0 && errno != EINTR))
            break;
        out->size += (size_t)MAX(size, 0);
    }
    close(ends[0]);
    while (!number && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    return number;
}

// An instruction is "ADDRESS: TEXT". No other line has a word of hex digits and a colon, but for a file of such a name.
static pfl_error *parse(uint64_t start, uint64_t end, struct pfl_disassembly *code)
{
    for (size_t i = 0; i < code->output.size; i++)
        code->output.at[i] = (char)(code->output.at[i] == '\t' ? ' ' : code->output.at[i]);
    for (struct pfl_str rest = pfl_buffer_str(&code->output); rest.size;) {
        struct pfl_str line = pfl_take_line(&rest), word = pfl_take_word(&line);
        uint64_t address;
        if (line.size && pfl_str_ends(word, ":") && pfl_parse_hex((struct pfl_str){word.at, word.size - 1}, &address) &&
            address >= start && address < end) {
            TRY(VEC_PUSH(&code->list, (struct pfl_instruction){address, line}));
            start = address + 1;
        }
    }
    return NULL;
}

pfl_error *pfl_disassemble(const char *path, uint64_t start, uint64_t end, bool demangles, struct pfl_disassembly *out,
                           struct pfl_buffer *why_not)
{
    static const char *const programs[] = {"objdump", "llvm-objdump"};
    char from[40], to[40];
    snprintf(from, sizeof from, "--start-address=0x%" PRIx64, start);
    snprintf(to, sizeof to, "--stop-address=0x%" PRIx64, end);
    SCOPED_BUFFER(file);
    pfl_buffer_set(&file, "%s%s", *path == '/' ? "" : "./", path); // So that it is no option, and no @FILE.
    TRY(pfl_buffer_check(&file));
    bool has_run = false;
    for (size_t i = 0; i < COUNT_OF(programs) && !out->list.count; i++) {
        const char *arguments[] = {programs[i], "-d",    "--no-show-raw-insn",    from,
                                   to,          file.at, demangles ? "-C" : NULL, NULL};
        out->output.size = 0;
        int number = capture(arguments, &out->output);
        TRY(number == ENOMEM ? pfl_no_memory() : pfl_buffer_check(&out->output));
        has_run |= !number;
        TRY(parse(start, end, out));
    }
    if (!has_run)
        pfl_puts(why_not, "Instructions need objdump or llvm-objdump on PATH. Install binutils.");
    else if (!out->list.count)
        pfl_putf(why_not,
                 "objdump finds no instructions there in %s. It needs the binary, not its debug file; for "
                 "another CPU's code, install llvm-objdump.",
                 path);
    return NULL;
}
