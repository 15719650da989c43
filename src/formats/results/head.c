// Looks at the first bytes of a file, by which the readers of results recognise their formats.
#include "base/archive.h"
#include "formats/results/parsed_file.h"

bool pfl_head_as_text(struct pfl_str head, struct pfl_lines *out)
{
    if (!pfl_lines_of_head(head, out))
        return false;
    const char *text = pfl_buffer_cstr(&out->text), *last = strrchr(text, '\n');
    if (head.size >= PFL_HEAD_SIZE && last && text[strspn(text, " \t\r\n")] != '{')
        out->text.size = (size_t)(last - text);
    return !out->text.failed;
}

bool pfl_head_has_keys(struct pfl_str head, ...)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_head_as_text(head, &lines))
        return false;
    const char *text = pfl_buffer_cstr(&lines.text);
    bool has_all = text[strspn(text, " \t\r\n")] == '{';
    SCOPED_BUFFER(quoted);
    va_list keys;
    va_start(keys, head);
    for (const char *key; has_all && (key = va_arg(keys, const char *));)
        has_all = strstr(text, pfl_buffer_set(&quoted, "\"%s\"", key)) != NULL;
    va_end(keys);
    return has_all;
}
