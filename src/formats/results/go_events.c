#include "formats/results/go_events.h"

#include "formats/results/json_values.h"

#define MARK "\"Action\":"

struct package {
    struct pfl_buffer text;
    pfl_go_line_numbers numbers;
};

struct unwrapping {
    struct pfl_parsed_file *file;
    VEC(struct package) packages;
    struct pfl_map index; /**< By name. Lines that are no events go to the package without one. */
};

static pfl_error *append(const struct unwrapping *unwrapping, struct package *package, struct pfl_str text)
{
    for (size_t i = 0; i < text.size; i++) {
        pfl_putc(&package->text, text.at[i] == '\r' ? ' ' : text.at[i]);
        if (text.at[i] == '\n')
            TRY(VEC_PUSH(&package->numbers, unwrapping->file->lines.number));
    }
    return pfl_buffer_check(&package->text);
}

static pfl_error *find_package(struct unwrapping *unwrapping, struct pfl_str name, struct package **out)
{
    pfl_name code;
    TRY(pfl_parsed_name(unwrapping->file, name, &code));
    size_t index = MIN(pfl_map_get(&unwrapping->index, 0, code), unwrapping->packages.count);
    bool is_new = index == unwrapping->packages.count;
    if (is_new) {
        TRY(VEC_PUSH(&unwrapping->packages, (struct package){0}));
        TRY(pfl_map_put(&unwrapping->index, 0, code, index));
    }
    *out = &unwrapping->packages.at[index];
    if (!is_new)
        return NULL;
    TRY(append(unwrapping, *out, pfl_cstr("pkg: ")));
    TRY(append(unwrapping, *out, name));
    return append(unwrapping, *out, pfl_cstr("\n"));
}

static pfl_error *add_event(struct unwrapping *unwrapping, struct pfl_str event)
{
    struct pfl_parsed_file *file = unwrapping->file;
    if (!pfl_json_value(event).at)
        return pfl_parsed_bad_line(file, "it is not a whole event of go test -json");
    struct pfl_str output = pfl_json_get(event, "Output");
    if (!output.at || !pfl_json_is(pfl_json_get(event, "Action"), "output"))
        return NULL;
    struct package *package;
    TRY(find_package(unwrapping, pfl_json_get_text(file, event, "Package"), &package));
    SCOPED_BUFFER(text);
    if (!pfl_json_unescape(output, &text))
        return pfl_parsed_bad_line(file, "its Output is not a valid string");
    TRY(pfl_buffer_check(&text));
    return append(unwrapping, package, pfl_buffer_str(&text));
}

static void free_unwrapping(struct unwrapping *unwrapping)
{
    for (size_t i = 0; i < unwrapping->packages.count; i++) {
        pfl_buffer_free(&unwrapping->packages.at[i].text);
        free(unwrapping->packages.at[i].numbers.at);
    }
    free(unwrapping->packages.at);
    pfl_map_free(&unwrapping->index);
}

static bool is_event(struct pfl_str line)
{
    return line.at[0] == '{' && memmem(line.at, line.size, MARK, strlen(MARK));
}

// What a benchmark prints may look like an event, but hardly like one of output.
static bool has_events(struct pfl_lines lines)
{
    if (!lines.text.size || !memmem(lines.text.at, lines.text.size, MARK, strlen(MARK)))
        return false;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);)
        if (is_event(line) && pfl_json_is(pfl_json_get(line, "Action"), "output"))
            return true;
    return false;
}

pfl_error *pfl_go_unwrap_events(struct pfl_parsed_file *file, pfl_go_line_numbers *out)
{
    if (!has_events(file->lines))
        return NULL;
    SCOPED(free_unwrapping) struct unwrapping unwrapping = {file};
    for (struct pfl_str line; pfl_lines_next(&file->lines, &line);) {
        TRY(pfl_job_check(file->meter.job));
        if (is_event(line) || pfl_str_starts(line, "{\"Time\":")) {
            TRY(add_event(&unwrapping, line));
            continue;
        }
        struct package *package;
        TRY(find_package(&unwrapping, (struct pfl_str){0}, &package));
        TRY(append(&unwrapping, package, line));
        TRY(append(&unwrapping, package, pfl_cstr("\n")));
    }
    TRY(pfl_buffer_check(&file->lines.text));
    file->lines.text.size = 0;
    for (size_t i = 0; i < unwrapping.packages.count; i++) {
        struct package *package = &unwrapping.packages.at[i];
        TRY(append(&unwrapping, package, pfl_cstr("\n")));
        pfl_put_str(&file->lines.text, pfl_buffer_str(&package->text));
        for (size_t j = 0; j < package->numbers.count; j++)
            TRY(VEC_PUSH(out, package->numbers.at[j]));
    }
    file->lines = (struct pfl_lines){.text = file->lines.text};
    file->meter.total = file->lines.text.size;
    return pfl_buffer_check(&file->lines.text);
}
