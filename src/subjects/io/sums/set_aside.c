#include "subjects/io/sums/set_aside.h"

enum { PIPE_CAPACITY = 64 << 10, SECONDS_OF_NO_FILES_OPEN = 60 };

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
        if ((at == text || !is_letter(at[-1])) && !is_letter(at[strlen(word)]))
            return true;
    return false;
}

bool pfl_io_is_pipe(const char *name, const struct pfl_io_traffic *traffic, int64_t opens, int64_t seeks)
{
    if (seeks > 0 || opens < 1 || pfl_io_bytes(traffic) > PIPE_CAPACITY ||
        pfl_io_time(traffic) < (double)opens * IO_SHORTEST_PIPE_WAIT)
        return false;
    if (name && strcmp(name, "<STDIN>") == 0)
        return true;
    const char *slash = name ? strrchr(name, '/') : NULL;
    if (slash && (has_word(slash, "pipe") || has_word(slash, "fifo")))
        return true;
    return traffic->reads && traffic->writes && traffic->metadata_time >= (double)opens * SECONDS_OF_NO_FILES_OPEN;
}
