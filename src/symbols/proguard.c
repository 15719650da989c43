#include "symbols/proguard.h"

/** A line "LEFT -> RIGHT". A class's ends in a colon, which `right` leaves out. */
struct arrow {
    struct pfl_str left, right;
    bool is_class;
};

static bool split_at_arrow(struct pfl_str line, struct arrow *out)
{
    const char *arrow = line.at[0] == '#' ? NULL : memmem(line.at, line.size, "->", 2);
    if (!arrow)
        return false;
    struct pfl_str rest = {arrow, line.size - (size_t)(arrow - line.at)};
    out->left = (struct pfl_str){line.at, line.size - rest.size};
    while (out->left.size && (line.at[out->left.size - 1] == ' ' || line.at[out->left.size - 1] == '\t'))
        out->left.size--;
    bool spaced = pfl_str_is(pfl_take_word(&rest), "->");
    out->right = pfl_take_word(&rest);
    out->is_class = pfl_str_ends(out->right, ":");
    out->right.size -= out->is_class;
    return spaced && out->left.size && out->right.size;
}

pfl_error *pfl_proguard_read(const char *path, const struct pfl_job *job, struct pfl_proguard *out)
{
    pfl_dict_init(&out->short_names);
    TRY(pfl_lines_read(path, job, &out->lines));
    struct pfl_meter meter = {job, "reading", path, out->lines.text.size, 0};
    for (struct pfl_str line; pfl_lines_next(&out->lines, &line);) {
        TRY(pfl_lines_report(&out->lines, &meter));
        struct arrow arrow;
        if (!split_at_arrow(line, &arrow)) {
            if (line.at[0] != '#' && !out->bad_lines++)
                out->first_bad_line = out->lines.number;
        } else if (arrow.is_class) {
            pfl_name name;
            TRY(pfl_intern(&out->short_names, arrow.right, &name));
            TRY(VEC_EXTEND(&out->classes, (size_t)name + 1, 0));
            out->classes.at[name] = (size_t)(line.at - out->lines.text.at);
        }
    }
    if (!out->classes.count)
        return pfl_fail(PFL_UNKNOWN_FORMAT, path, "give the mapping.txt that ProGuard or R8 wrote for this build",
                        "no line maps a class, as `com.example.Main -> a.b:` does");
    return NULL;
}

void pfl_proguard_free(struct pfl_proguard *mapping)
{
    pfl_lines_free(&mapping->lines);
    pfl_dict_free(&mapping->short_names);
    free(mapping->classes.at);
}

struct pfl_str pfl_java_method(struct pfl_str name)
{
    const char *end = name.size ? memchr(name.at, '(', name.size) : NULL, *start = end;
    while (start && start > name.at && start[-1] != ' ' && start[-1] != '\t')
        start--;
    return end ? (struct pfl_str){start, (size_t)(end - start)} : name;
}

// Overloads and inlined calls share a short name, and nothing in a recording tells them apart. The last one stands,
// unless a comment after it says that the compiler made it up.
static struct pfl_str find_method(struct pfl_lines *members, struct pfl_str short_name)
{
    struct pfl_str found = {0}, before = {0};
    bool just_found = false;
    struct arrow arrow;
    for (struct pfl_str line; pfl_lines_next(members, &line);) {
        if (!split_at_arrow(line, &arrow)) {
            static const char mark[] = "com.android.tools.r8.synthesized";
            if (just_found && before.at && memmem(line.at, line.size, mark, sizeof mark - 1))
                found = before;
            continue;
        }
        if (arrow.is_class)
            break;
        just_found = memchr(arrow.left.at, '(', arrow.left.size) && pfl_str_order(arrow.right, short_name) == 0;
        before = found;
        found = just_found ? pfl_java_method(arrow.left) : found;
    }
    return found;
}

bool pfl_proguard_restore(struct pfl_proguard *mapping, struct pfl_str name, struct pfl_buffer *out)
{
    const char *dot = name.size ? memrchr(name.at, '.', name.size) : NULL;
    pfl_name code = dot ? pfl_dict_find(&mapping->short_names, (struct pfl_str){name.at, (size_t)(dot - name.at)}) : 0;
    if (!code)
        return false;
    struct pfl_lines members = mapping->lines; // It shares the text, and has a place of its own.
    members.next = mapping->classes.at[code];
    struct pfl_str line, short_method = {dot + 1, name.size - (size_t)(dot + 1 - name.at)};
    struct arrow class = {0};
    if (!pfl_lines_next(&members, &line) || !split_at_arrow(line, &class))
        return false;
    struct pfl_str method = find_method(&members, short_method);
    if (!method.at || !memchr(method.at, '.', method.size)) // One that came from another class names it.
        pfl_putf(out, "%.*s.", STR_ARGS(class.left));
    pfl_put_str(out, method.at ? method : short_method);
    return true;
}
