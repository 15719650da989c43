#define PFL_DEFINES_ERRORS
#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

#include "base/shortage.h"
#include "base/text.h"

const char pfl_truncated_hint[] = "the file may be cut short; copy it again, or use --salvage to keep what is readable";
const char pfl_corrupt_hint[] = "the file is damaged; copy it again, or use --salvage to keep what is readable";

static const pfl_error out_of_memory = {PFL_NO_MEMORY, -1, NULL, "free some memory, or use fewer --threads",
                                        "out of memory"};

_Thread_local bool pfl_short_of_memory;

pfl_error *pfl_no_memory(void)
{
    pfl_short_of_memory = false;
    return (pfl_error *)&out_of_memory;
}

static const char *keep(char **next, const char *text)
{
    if (!text)
        return NULL;
    char *start = *next;
    *next = stpcpy(start, text) + 1;
    return start;
}

pfl_error *pfl_error_copy(const pfl_error *error)
{
    size_t size = pfl_cstr(error->path).size + pfl_cstr(error->hint).size + strlen(error->message) + 3;
    pfl_error *copy = malloc(sizeof *copy + size);
    if (!copy)
        return pfl_no_memory();
    char *next = (char *)(copy + 1);
    *copy = *error;
    copy->path = keep(&next, error->path);
    copy->hint = keep(&next, error->hint);
    copy->message = keep(&next, error->message);
    return copy;
}

pfl_error *pfl_error_with_hint(pfl_error *error, const char *hint)
{
    if (error == &out_of_memory)
        return error;
    error->hint = hint;
    pfl_error *copy = pfl_error_copy(error);
    free(error);
    return copy;
}

pfl_error *pfl_error_at(enum pfl_code code, const char *path, uint64_t offset, const char *hint, const char *format,
                        ...)
{
    SCOPED_BUFFER(raw);
    if (path)
        pfl_putf(&raw, "%s: ", path);
    if (offset != PFL_NO_OFFSET)
        pfl_putf(&raw, "byte %" PRIu64 ": ", offset);
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&raw, format, arguments);
    va_end(arguments);

    SCOPED_BUFFER(message);
    SCOPED_BUFFER(remedy);
    pfl_put_printable(&message, pfl_buffer_str(&raw));
    pfl_put_printable(&remedy, pfl_cstr(hint));
    pfl_error error = {code, (int64_t)offset, path, hint ? pfl_buffer_cstr(&remedy) : NULL, pfl_buffer_cstr(&message)};
    return pfl_short_of_memory ? pfl_no_memory() : pfl_error_copy(&error);
}

pfl_error *pfl_read_error(const char *path, int number)
{
    char text[128];
    const char *reason = strerror_r(number, text, sizeof text);
    switch (number) {
    case ENOMEM:
        return pfl_no_memory();
    case ENOENT:
    case ENOTDIR:
        return pfl_fail(PFL_NOT_FOUND, path, "check the path", "no such file or folder");
    case EACCES:
    case EPERM:
        return pfl_fail(PFL_UNREADABLE, path, "ask for read permission; a file recorded with sudo belongs to root",
                        "cannot be read: %s", reason);
    case EMFILE:
        return pfl_fail(PFL_LIMIT, path, "raise `ulimit -n`, or use fewer --threads", "cannot be opened: %s", reason);
    default:
        return pfl_fail(PFL_UNREADABLE, path, "check the path and the disk that holds it", "cannot be read: %s",
                        reason);
    }
}

pfl_error *pfl_write_error(const char *path, int number)
{
    char text[128];
    bool full = number == ENOSPC || number == EDQUOT || number == EFBIG;
    return pfl_fail(PFL_WRITE_FAILED, path,
                    full ? "free some space, or write to another disk" : "check that the folder exists and is writable",
                    "cannot be written: %s", strerror_r(number, text, sizeof text));
}

bool pfl_error_blames_input(const pfl_error *error)
{
    return error->code <= PFL_LIMIT;
}

enum pfl_code pfl_error_code(const pfl_error *error)
{
    return error->code;
}

const char *pfl_error_message(const pfl_error *error)
{
    return error->message;
}

const char *pfl_error_hint(const pfl_error *error)
{
    return error->hint;
}

const char *pfl_error_path(const pfl_error *error)
{
    return error->path;
}

int64_t pfl_error_offset(const pfl_error *error)
{
    return error->offset;
}

void pfl_error_free(pfl_error *error)
{
    if (error != &out_of_memory)
        free(error);
}
