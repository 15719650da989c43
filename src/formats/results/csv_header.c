#include "formats/results/csv_header.h"

#include <strings.h>

#include "base/units.h"
#include "formats/results/csv_harness.h"
#include "formats/results/csv_names.h"

enum { MOST_TITLE_LINES = 40 };

static bool take_quoted(struct pfl_str *line, struct pfl_str *out)
{
    char *text = (char *)line->at;
    size_t size = 0, i = 1;
    for (; i < line->size && (text[i] != '"' || (i + 1 < line->size && text[i + 1] == '"')); i++) {
        i += text[i] == '"';
        text[size++] = text[i];
    }
    *out = (struct pfl_str){text, size};
    if (i == line->size)
        return false;
    *line = (struct pfl_str){text + i + 1, line->size - i - 1};
    return true;
}

// An apostrophe keeps a spreadsheet from running a name such as -O2, and is no part of it.
static struct pfl_str without_guard(struct pfl_str field)
{
    bool guarded = field.size > 1 && field.at[0] == '\'' && field.at[1] && strchr("=+-@", field.at[1]);
    return (struct pfl_str){field.at + guarded, field.size - guarded};
}

// A million rows are split three times, in 0.28 s. libcsv takes 0.33 s, and conda-forge does not offer it.
bool pfl_csv_split(struct pfl_str line, char separator, struct pfl_csv_fields *out)
{
    for (out->count = 0; out->count < PFL_MOST_CSV_COLUMNS;) {
        struct pfl_str field = {0};
        for (; line.size && line.at[0] == ' '; line.size--)
            line.at++;
        if (line.size && line.at[0] == '"' && !take_quoted(&line, &field))
            return false;
        const char *end = memchr(line.at, separator, line.size);
        size_t size = end ? (size_t)(end - line.at) : line.size;
        field = field.at ? field : (struct pfl_str){line.at, size};
        out->at[out->count++] = without_guard(pfl_take_line(&field));
        if (!end)
            return true;
        line = (struct pfl_str){end + 1, line.size - size - 1};
    }
    return false;
}

static enum pfl_csv_role role_of(struct pfl_str name, struct pfl_str unit, bool *is_recognised)
{
    static const struct {
        const char *name;
        enum pfl_csv_role role;
        bool is_distinctive;
    } known[] = {
        {"benchmark", PFL_CSV_BENCHMARK, true},
        {"test", PFL_CSV_BENCHMARK, true},
        {"name", PFL_CSV_BENCHMARK},
        {"config", PFL_CSV_CONFIG, true},
        {"configuration", PFL_CSV_CONFIG, true},
        {"metric", PFL_CSV_METRIC},
        {"round", PFL_CSV_ROUND, true},
        {"run", PFL_CSV_ROUND},
        {"iteration", PFL_CSV_ROUND},
        {"ok", PFL_CSV_OK},
        {"value", PFL_CSV_VALUE},
        {"trial", PFL_CSV_IGNORED},
        {"source", PFL_CSV_IGNORED},
        {"series", PFL_CSV_IGNORED},
        {"date", PFL_CSV_DATE},
        {"commit", PFL_CSV_IGNORED},
        {"", PFL_CSV_IGNORED},
    };
    if (pfl_name_has(name, "unit units") && !unit.size && !pfl_name_has(name, "per test tests"))
        return PFL_CSV_UNIT;
    if (pfl_unit_after_number(unit).size) // "run (ms)" is no round.
        return pfl_word_in(name, "value") ? PFL_CSV_VALUE : PFL_CSV_OTHER;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strlen(known[i].name) == name.size && strncasecmp(known[i].name, name.at, name.size) == 0) {
            *is_recognised |= known[i].is_distinctive;
            return known[i].role;
        }
    }
    return PFL_CSV_OTHER;
}

static char commonest_separator(struct pfl_str line)
{
    size_t counts[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < line.size; i++)
        counts[(uint8_t)line.at[i]]++;
    char best = ',';
    for (const char *other = ";\t|"; *other; other++)
        best = counts[(uint8_t)*other] > counts[(uint8_t)best] ? *other : best;
    return best;
}

// Headings that differ only in their units stay whole.
static void take_units(struct pfl_csv_header *header)
{
    struct pfl_csv_fields whole = header->names;
    bool min_is_least = false;
    for (size_t i = 0; i < whole.count; i++)
        min_is_least |= pfl_name_has(whole.at[i], "max mean avg median");
    for (size_t i = 0; i < whole.count; i++) {
        bool is_parameter = pfl_csv_parameter_name(whole.at[i]).size != whole.at[i].size;
        header->units[i] = is_parameter ? (struct pfl_str){0} : pfl_csv_take_unit(&header->names.at[i], min_is_least);
        for (size_t j = 0; j < i; j++)
            if (pfl_str_order(header->names.at[j], header->names.at[i]) == 0 &&
                pfl_str_order(whole.at[j], whole.at[i]) != 0)
                header->names.at[i] = whole.at[i];
    }
}

static bool read_header(struct pfl_str line, struct pfl_csv_header *out)
{
    out->separator = commonest_separator(line);
    out->is_recognised = false;
    memset(out->columns, 0xff, sizeof out->columns);
    if (line.at[0] == '#' || !pfl_csv_split(line, out->separator, &out->names))
        return false;
    size_t named = 0;
    take_units(out);
    for (size_t i = 0; i < out->names.count; i++) {
        named += out->names.at[i].size != 0;
        out->roles[i] = role_of(out->names.at[i], out->units[i], &out->is_recognised);
        out->holds_durations[i] =
            out->roles[i] == PFL_CSV_VALUE ||
            pfl_name_has(out->names.at[i], "elapsed duration runtime walltime wall real user sys cpu latency");
    }
    pfl_csv_detect_harness(out);
    out->is_recognised |= out->harness != PFL_CSV_NO_HARNESS;
    for (uint32_t i = (uint32_t)out->names.count; i--;)
        out->columns[out->roles[i]] = i;
    bool has_value = out->columns[PFL_CSV_VALUE] != PFL_NONE;
    return (named > 1 || has_value) && (has_value || out->columns[PFL_CSV_OTHER] != PFL_NONE);
}

bool pfl_csv_take_header(struct pfl_lines *lines, bool any, struct pfl_csv_header *out)
{
    struct pfl_str line;
    for (size_t i = 0; i < MOST_TITLE_LINES && pfl_lines_next(lines, &line); i++)
        if (read_header(line, out) && (any || out->is_recognised))
            return true;
    return false;
}
