#include "formats/darshan/narrow.h"

#include <errno.h>

#include "base/buffer.h"

pfl_error *darshan_is_listed(const char *list, const char *option, int64_t number, bool *out)
{
    *out = !list;
    for (const char *at = list; at;) {
        char *end;
        errno = 0;
        *out |= strtoll(at, &end, 10) == number;
        bool is_number = end != at && !errno;
        end += strspn(end, " ");
        if (!is_number || (*end && *end != ','))
            return pfl_usage("give numbers with commas between; `perfloom table io_overview` lists those of each log",
                             "%s cannot take '%s'", option, list);
        at = *end ? end + 1 : NULL;
    }
    return NULL;
}

// People bring their patterns from Python, whose \d and (?: POSIX lacks.
static const char *in_posix_syntax(const char *pattern, struct pfl_buffer *out)
{
    const char *set = NULL;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '\\' && (at[1] == 'd' || (at[1] == 'w' && set))) {
            pfl_puts(out, at[1] == 'w' ? "[:alnum:]_" : set ? "0-9" : "[0-9]");
            at++;
        } else if (at[0] == '\\' && at[1] && !set) {
            pfl_put(out, at++, 2);
        } else if (!set && strncmp(at, "(?:", 3) == 0) {
            pfl_putc(out, '(');
            at += 2;
        } else {
            set = !set && *at == '[' ? at : set && *at == ']' && at > set + 1 ? NULL : set;
            pfl_putc(out, *at);
        }
    }
    return pfl_buffer_cstr(out);
}

static pfl_error *compile(const char *const *texts, const char *option, struct darshan_patterns *out)
{
    for (; texts && *texts; texts++) {
        SCOPED_BUFFER(pattern);
        SCOPED_FREE regex_t *compiled = NULL;
        TRY(ALLOCATE(compiled, 1));
        TRY(VEC_RESERVE(&out->list, out->list.count + 1));
        in_posix_syntax(*texts, &pattern);
        TRY(pfl_buffer_check(&pattern));
        int status = regcomp(compiled, pfl_buffer_cstr(&pattern), REG_EXTENDED | REG_NOSUB);
        if (status) {
            char cause[100];
            regerror(status, compiled, cause, sizeof cause);
            return pfl_usage("give a regular expression, such as '\\.h5$' or '^/scratch/'", "%s cannot take '%s': %s",
                             option, *texts, cause);
        }
        out->list.at[out->list.count++] = TAKE(compiled);
    }
    return NULL;
}

pfl_error *darshan_patterns_compile(const struct pfl_open_options *options, struct darshan_patterns *out)
{
    TRY(compile(options->include_names, "--include-names", out));
    out->including = out->list.count;
    return compile(options->exclude_names, "--exclude-names", out);
}

void darshan_patterns_free(struct darshan_patterns *patterns)
{
    for (size_t i = 0; i < patterns->list.count; i++) {
        regfree(patterns->list.at[i]);
        free(patterns->list.at[i]);
    }
    free(patterns->list.at);
}

static bool any_matches(const struct darshan_patterns *patterns, size_t from, size_t to, const char *name)
{
    for (size_t i = from; i < to; i++)
        if (regexec(patterns->list.at[i], name ? name : "", 0, NULL, 0) == 0)
            return true;
    return false;
}

bool darshan_patterns_keep(const struct darshan_patterns *patterns, const char *name)
{
    return (!patterns->including || any_matches(patterns, 0, patterns->including, name)) &&
           !any_matches(patterns, patterns->including, patterns->list.count, name);
}
