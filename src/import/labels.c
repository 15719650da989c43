#include "import/labels.h"

#include <math.h>

#include "import/json.h"

enum { LONGEST_NUMBER = 63 };

static struct pfl_str unquoted(struct pfl_str json)
{
    return json.size >= 2 && json.at[0] == '"' ? (struct pfl_str){json.at + 1, json.size - 2} : json;
}

bool pfl_labels_next(struct pfl_str *labels, struct pfl_label *out)
{
    struct pfl_json_items items = {*labels, .begun = !pfl_str_starts(*labels, "{"), .in_object = true};
    if (!pfl_json_next(&items))
        return false;
    *labels = items.rest;
    *out = (struct pfl_label){unquoted(items.key), unquoted(items.value), items.value};
    return true;
}

struct pfl_label pfl_labels_find(struct pfl_str labels, struct pfl_str key)
{
    for (struct pfl_label label; pfl_labels_next(&labels, &label);)
        if (pfl_str_order(label.key, key) == 0)
            return label;
    return (struct pfl_label){0};
}

void pfl_labels_set(struct pfl_buffer *labels, struct pfl_str key, struct pfl_str json)
{
    struct pfl_str all = labels->size ? pfl_buffer_str(labels) : pfl_cstr("{}");
    struct pfl_str old = pfl_labels_find(all, key).json;
    struct pfl_buffer next = {.failed = labels->failed};
    if (old.at)
        pfl_putf(&next, "%.*s%.*s%.*s", (int)(old.at - all.at), all.at, STR_ARGS(json),
                 (int)(all.at + all.size - old.at - old.size), old.at + old.size);
    else
        pfl_putf(&next, "%.*s%s\"%.*s\":%.*s}", (int)all.size - 1, all.at, all.size > 2 ? "," : "", STR_ARGS(key),
                 STR_ARGS(json));
    pfl_buffer_free(labels);
    *labels = next;
}

void pfl_put_labels(struct pfl_buffer *out, struct pfl_str labels)
{
    const char *gap = "";
    for (struct pfl_label label; pfl_labels_next(&labels, &label); gap = " ")
        pfl_putf(out, "%s%.*s=%.*s", gap, STR_ARGS(label.key), STR_ARGS(label.value));
}

double pfl_label_number(struct pfl_str value)
{
    char text[LONGEST_NUMBER + 1] = {0}, *end;
    if (!value.size || value.size > LONGEST_NUMBER)
        return NAN;
    memcpy(text, value.at, value.size);
    if (strspn(text, "0123456789+-.eE") != value.size)
        return NAN;
    double number = strtod(text, &end);
    return *end || isinf(number) ? NAN : number;
}

int pfl_label_order(struct pfl_str a, struct pfl_str b)
{
    if (pfl_str_order(a, b) == 0)
        return 0;
    double x = pfl_label_number(a), y = pfl_label_number(b);
    int order = isnan(x) || isnan(y) ? ORDER(!!isnan(x), !!isnan(y)) : ORDER(x, y);
    return order ? order : pfl_str_order(a, b);
}
