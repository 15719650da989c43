// The source text of one function, with the cost of each line. Text is given only if it can be what was built.
#include <inttypes.h>
#include <sys/stat.h>

#include "base/lines.h"
#include "subjects/profile/binaries.h"
#include "subjects/profile/chosen.h"
#include "subjects/profile/tables.h"
#include "symbols/module.h"
#include "symbols/source_sum.h"

enum { CONTEXT_LINES = 5, LARGEST_SOURCE = 64 << 20 };

/** The lines of one function in one file, in order. */
struct listing {
    const struct pfl_metric_costs *metric;
    const struct pfl_line_cost *lines;
    size_t count;
    struct pfl_buffer text, why_not;
};

static void end_listing(struct listing *listing)
{
    pfl_buffer_free(&listing->text);
    pfl_buffer_free(&listing->why_not);
}

// A copy of a binary is younger than its build, and so is the recording. The older of the two says most.
static void find_build(const struct pfl_source *source, const struct pfl_module *module, const char **path,
                       int64_t *time)
{
    const char *paths[] = {module ? module->mapped.path : NULL, source->input.path};
    *time = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat status;
        if (paths[i] && stat(paths[i], &status) == 0 && pfl_file_time(status.st_mtim) < *time) {
            *time = pfl_file_time(status.st_mtim);
            *path = paths[i];
        }
    }
}

static bool is_file(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size;
}

static size_t count_lines(struct pfl_str text)
{
    size_t count = text.size && text.at[text.size - 1] != '\n';
    for (size_t i = 0; i < text.size; i++)
        count += text.at[i] == '\n';
    return count;
}

// `sum` is the MD5 that the compiler noted, or NULL.
static pfl_error *read_text(struct listing *listing, const char *path, const uint8_t *sum)
{
    pfl_error *error = pfl_read_file(path, LARGEST_SOURCE, listing->metric->costs->study->job, &listing->text);
    if (error && !pfl_error_blames_input(error))
        return error;
    size_t count = count_lines(pfl_buffer_str(&listing->text));
    uint32_t last = listing->lines[listing->count - 1].number;
    if (error)
        pfl_putf(&listing->why_not, "%s.", error->message);
    else if (sum && !pfl_source_has_sum(pfl_buffer_str(&listing->text), sum))
        pfl_putf(&listing->why_not,
                 "%s is not the file that was built: the compiler noted another checksum. Check out the revision "
                 "that was built, or record again.",
                 path);
    else if (count < last)
        pfl_putf(&listing->why_not, "%s has no line %" PRIu32 ", so it is not the file that was built.", path, last);
    pfl_error_free(error);
    return NULL;
}

static pfl_error *find_text(struct listing *listing)
{
    const struct pfl_source *source = listing->metric->costs->study->source;
    const struct pfl_functions *functions = &listing->metric->costs->functions;
    const char *file = pfl_dict_cstr(&source->names, listing->lines->file), *symfs = source->settings->options.symfs;
    if (!*file || listing->lines->number == PFL_NONE) {
        pfl_puts(&listing->why_not, source->is_profile
                                        ? (*file ? "The profile has no line for this cost."
                                                 : "The profile does not name this code's source file.")
                                        : pfl_why_no_lines(pfl_dict_str(
                                              functions->names, functions->list.at[listing->lines->function].module)));
        return NULL;
    }
    file += pfl_str_starts(pfl_cstr(file), "file:///") ? strlen("file://") : 0;
    SCOPED_BUFFER(path);
    struct stat status;
    if (!(symfs && is_file(pfl_buffer_set(&path, "%s/%s", symfs, file + (*file == '/')), &status)) &&
        !is_file(pfl_buffer_set(&path, "%s", strcmp(file, "-") == 0 ? "./-" : file), &status)) {
        pfl_putf(&listing->why_not, "There is no source file %s. Put a copy there, or at that path under --symfs.",
                 file);
        return pfl_buffer_check(&path);
    }
    SCOPED_BUFFER(unheard);
    struct pfl_module *module;
    const uint8_t *sum = NULL;
    TRY(pfl_module_of_binary(listing->metric->costs, listing->lines->binary, &module, &unheard));
    if (module)
        TRY(pfl_source_sum(module, listing->lines->address, file, &sum));
    const char *build = NULL;
    int64_t built;
    find_build(source, module, &build, &built);
    if (sum || pfl_file_time(status.st_mtim) <= built)
        return read_text(listing, path.at, sum);
    pfl_putf(&listing->why_not,
             "%s is newer than %s, so it may not be what was built. Record again, or if it has not changed, set its "
             "time back with touch -r.",
             path.at, build);
    return NULL;
}

static pfl_error *add_line(const struct listing *listing, uint32_t number, struct pfl_function_cost cost,
                           struct pfl_str text)
{
    const struct pfl_metric_costs *metric = listing->metric;
    const struct pfl_functions *functions = &metric->costs->functions;
    return source_lines_add(
        metric->costs->study->out->of[TABLE_source_lines],
        (struct source_lines_row){metric->name, metric->unit,
                                  pfl_dict_str(functions->names, functions->list.at[listing->lines->function].name),
                                  pfl_dict_str(functions->names, listing->lines->file), number, cost.self.count,
                                  cost.self.weight, cost.total.weight, text,
                                  text.at ? (struct pfl_str){0} : pfl_buffer_str(&listing->why_not)});
}

static struct pfl_str take_whole_line(struct pfl_str *text)
{
    const char *end = memchr(text->at, '\n', text->size);
    struct pfl_str line = {text->at, end ? (size_t)(end - text->at) : text->size};
    *text = (struct pfl_str){text->at + line.size + !!end, text->size - line.size - !!end};
    line.size -= line.size && line.at[line.size - 1] == '\r';
    return line;
}

static pfl_error *list_file(struct listing *listing)
{
    TRY(find_text(listing));
    TRY(pfl_buffer_check(&listing->why_not));
    for (size_t i = 0; listing->why_not.size && i < listing->count; i++)
        TRY(add_line(listing, listing->lines[i].number, listing->lines[i].cost, (struct pfl_str){0}));
    struct pfl_str rest = listing->why_not.size ? (struct pfl_str){0} : pfl_buffer_str(&listing->text);
    size_t next = 0;
    for (uint32_t number = 1; rest.size; number++) {
        struct pfl_str text = take_whole_line(&rest);
        const struct pfl_line_cost *coming = next < listing->count ? &listing->lines[next] : NULL;
        if (coming && coming->number == number)
            TRY(add_line(listing, number, listing->lines[next++].cost, text));
        else if ((coming && coming->number - number <= CONTEXT_LINES) ||
                 (next && number - listing->lines[next - 1].number <= CONTEXT_LINES))
            TRY(add_line(listing, number, (struct pfl_function_cost){0}, text));
    }
    return NULL;
}

static bool is_known(const struct pfl_line_cost *line)
{
    return line->number != PFL_NONE && line->number;
}

static int listing_order(const struct pfl_metric_costs *metric, const struct pfl_line_cost *a,
                         const struct pfl_line_cost *b)
{
    const struct pfl_dict *names = metric->costs->functions.names;
    int order = ORDER(metric->functions[b->function].total.weight, metric->functions[a->function].total.weight);
    order = order ? order : pfl_function_order(metric->costs, a->function, b->function);
    order = order ? order : ORDER(is_known(b), is_known(a));
    return order ? order : pfl_str_order(pfl_dict_str(names, a->file), pfl_dict_str(names, b->file));
}

static int by_line(const void *left, const void *right, void *metric)
{
    const struct pfl_line_cost *a = left, *b = right;
    int order = listing_order(metric, a, b);
    return order ? order : ORDER(a->number, b->number);
}

pfl_error *pfl_list_source_lines(const struct pfl_metric_costs *metric)
{
    SCOPED_VEC pfl_line_costs lines = {0};
    TRY(pfl_weigh_lines(metric, metric->costs->study->questions->source, &lines));
    for (size_t i = 0; i < lines.count; i++)
        lines.at[i].number = is_known(&lines.at[i]) ? lines.at[i].number : PFL_NONE;
    if (lines.count)
        qsort_r(lines.at, lines.count, sizeof *lines.at, by_line, (void *)metric);
    for (size_t first = 0, end = 0; first < lines.count; first = end) {
        while (end < lines.count && listing_order(metric, &lines.at[first], &lines.at[end]) == 0)
            end++;
        SCOPED(end_listing) struct listing listing = {metric, &lines.at[first], end - first};
        TRY(list_file(&listing));
    }
    return NULL;
}
