#include "output/cut_name.h"

#include "base/text.h"

// The function's own name, from the "::" or ">::" before it on. Rust's {{closure}} counts as a part of it.
static struct pfl_str member_of(struct pfl_str name)
{
    struct pfl_str member = {0};
    for (size_t i = 0, depth = 0; i < name.size; i++) {
        struct pfl_str rest = {name.at + i, name.size - i};
        if (i && depth == 0 && pfl_str_starts(rest, "::") && !pfl_str_starts(rest, "::{"))
            member = name.at[i - 1] == '>' ? (struct pfl_str){rest.at - 1, rest.size + 1} : rest;
        if (depth == 0 && pfl_str_starts(rest, "::operator"))
            break;
        depth += name.at[i] == '<';
        depth -= name.at[i] == '>' && depth && name.at[i - 1] != '-';
    }
    return member;
}

static void put_start(struct pfl_buffer *out, struct pfl_str text, size_t width)
{
    if (pfl_text_width(text) <= width)
        pfl_put_str(out, text);
    else
        pfl_putf(out, "%.*s…", STR_ARGS(pfl_text_head(text, width - 1)));
}

void pfl_put_cut_name(struct pfl_buffer *out, struct pfl_str name, size_t width)
{
    struct pfl_str member = member_of(name);
    size_t for_member = MIN(pfl_text_width(member), width / 2);
    put_start(out, (struct pfl_str){name.at, name.size - (for_member ? member.size : 0)}, width - for_member);
    if (for_member)
        put_start(out, member, MAX(for_member, width - MIN(width, pfl_text_width(name) - pfl_text_width(member))));
}
