// What the writers of folded stacks pack into a frame's text, besides the function.
#include <ctype.h>

#include "formats/folded/folded.h"
#include "import/stacks.h"

enum { MOST_DIGITS = 9 };

// Takes ":12" off the end of a text.
static bool take_line(struct pfl_str *text, uint32_t *out)
{
    size_t digits = 0;
    while (digits < text->size && isdigit((uint8_t)text->at[text->size - 1 - digits]))
        digits++;
    if (!digits || digits > MOST_DIGITS || digits == text->size || text->at[text->size - 1 - digits] != ':')
        return false;
    uint32_t line = 0;
    for (size_t i = text->size - digits; i < text->size; i++)
        line = line * 10 + (uint32_t)(text->at[i] - '0');
    *out = line ? line : PFL_NONE;
    text->size -= digits + 1;
    return true;
}

static struct pfl_str between(const char *start, const char *end)
{
    return (struct pfl_str){start, (size_t)(end - start)};
}

// py-spy writes "NAME (FILE:LINE)" or "NAME (FILE.py)", rbspy "NAME - FILE:LINE", and Austin "FILE.py:NAME:LINE".
static struct pfl_str take_place(struct pfl_str *name, uint32_t *line)
{
    if (!name->size)
        return (struct pfl_str){0};
    bool in_brackets = name->at[name->size - 1] == ')';
    struct pfl_str rest = {name->at, name->size - in_brackets};
    uint32_t number = PFL_NONE;
    bool has_line = take_line(&rest, &number);
    const char *gap = in_brackets ? " (" : " - ", *end = rest.at + rest.size;
    const char *split = memmem(rest.at, rest.size, gap, strlen(gap)), *suffix = memmem(rest.at, rest.size, ".py:", 4);
    if (split && split > rest.at && (has_line || (in_brackets && pfl_str_ends(rest, ".py")))) {
        *line = number;
        *name = between(rest.at, split);
        return between(split + strlen(gap), end);
    }
    if (in_brackets || !has_line || !suffix || suffix + 4 == end)
        return (struct pfl_str){0};
    *line = number;
    *name = between(suffix + 4, end);
    return between(rest.at, suffix + 3);
}

// A suffix marks a frame of the kernel (_[k]), an inlined one (_[i]), or how a runtime ran it (_[j], _[0], _[1]).
pfl_error *folded_parse_frame(struct pfl_dict *names, struct pfl_str text, struct frames_row *out, bool *is_inlined)
{
    const char *mark = text.size > 4 && pfl_str_ends(text, "]") ? text.at + text.size - 4 : "";
    int kind = mark[0] == '_' && mark[1] == '[' && mark[2] && strchr("kij01", mark[2]) ? mark[2] : 0;
    text.size -= kind ? 4 : 0;
    *is_inlined = kind == 'i';
    *out = pfl_frame_of(0);
    struct pfl_str file = take_place(&text, &out->line), module = kind == 'k' ? pfl_cstr("[kernel]") : file;
    const char *slash = module.size ? memrchr(module.at, '/', module.size) : NULL;
    TRY(pfl_intern(names, file, &out->file));
    // The file also tells functions of one name apart, as their module.
    TRY(pfl_intern(names, slash ? between(slash + 1, module.at + module.size) : module, &out->module));
    return pfl_intern(names, text, &out->function);
}
