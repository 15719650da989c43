#include "engine/lookalike.h"

#include <fnmatch.h>

#include "base/archive.h"
#include "engine/foreign.h"
#include "formats/results/parsed_file.h"
#include "import/json.h"

#define MOVE "or move it out of the folder"
#define CONVERT "convert it to a CSV with the header benchmark,value,unit, " MOVE
#define RUN_AGAIN "run its benchmarks again, " MOVE
#define PACKED "?(.gz|.zst|.xz|.bz2)"

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, pfl_base_name(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool pfl_is_named_as_readme(const char *path)
{
    return is_named(path, "readme?(.*)");
}

bool pfl_is_named_as_document(const char *path)
{
    return strstr(path, "/.git/") || is_named(path, ".*") ||
           is_named(
               path,
               "@(readme|note|notes|changelog|changes|license|copying|todo|makefile|cmakelists|cmakecache)?(.*)") ||
           is_named(path, "*.@(md|rst|adoc|org|tex|pdf|htm|html|css|svg|png|jpg|ipynb|patch|diff|yml|yaml|toml|ini|cfg|"
                          "lock|mod|sum|c|h|cc|cpp|hpp|cs|d|go|java|js|ts|py|rb|rs|sh)");
}

bool pfl_is_named_as_companion(const char *path)
{
    return pfl_is_named_as_document(path) || is_named(path, "*.@(log|err|stderr)?(.*)") ||
           is_named(path, "?(*[-_])@(log|stderr|stdout|console|errors|warnings)?(.*)") ||
           is_named(path, "@(machine|host|system|env|environment|meta|metadata|config|params|package|package-lock|"
                          "requirements|commit|version|lost+found)?(.*)");
}

bool pfl_is_named_as_results(const char *path)
{
    return is_named(path, "*.@(json|jsonl|ndjson|csv|tsv|txt|out|bench)" PACKED) && !pfl_is_named_as_companion(path);
}

/** A tool's output, known by two texts near its start. */
static const struct mark {
    const char *first, *second, *why, *remedy;
} printouts[] = {
    {"command,mean,stddev,", "median", "it is hyperfine's summary, without the runs", "use --export-json, " MOVE},
    {"Time (mean ", "Range (min ", "it is what hyperfine prints, without the runs", "use --export-json, " MOVE},
    {"CPU   Iterations", "Benchmark ", "it is Google Benchmark's table", "use --benchmark_out=FILE, " MOVE},
    {"Name (time in ", "Rounds", "it is pytest-benchmark's table", "use --benchmark-json=FILE, " MOVE},
    {" bench: ", " ns/iter", "it is what cargo bench prints, which perfloom does not read", CONVERT},
    {" time:   [", "s]", "it is what criterion prints, without the samples", "give its folder target/criterion, " MOVE},
    {"# JMH version", "", "it is JMH's table", "use -rf json, " MOVE},
    {"Mode  Cnt ", "Score", "it is JMH's table", "use -rf json, " MOVE},
    {"FAIL\t", "", "it is the output of a go test that failed before any result", RUN_AGAIN},
    {"FAIL\\t", "\"Action\"", "it is the output of a go test that failed before any result", RUN_AGAIN},
};

static const struct mark *find_mark(const char *text, const struct mark *marks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(text, marks[i].first) && strstr(text, marks[i].second))
            return &marks[i];
    return NULL;
}

static bool has_keys_of_results(const char *text)
{
    static const char *const keys[] = {"\"benchmark\"", "\"benchmarks\"", "\"results\"", "\"measurements\"",
                                       "\"mean\"",      "\"median\"",     "\"samples\"", "\"times\"",
                                       "\"throughput",  "\"latency",      "\"elapsed",   "\"ops\"",
                                       "_per_op\"",     "_per_sec",       "\"time_"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcasestr(text, keys[i]))
            return true;
    return strcasestr(text, "\"value\"") && strcasestr(text, "\"unit\"");
}

static struct pfl_lookalike judge_text(const char *path, const char *text, bool is_whole)
{
    const char *start = text + strspn(text, " \t\r\n");
    bool is_json = *start == '{' || *start == '[', is_companion = pfl_is_named_as_companion(path);
    if (is_companion)
        return (struct pfl_lookalike){0};
    const struct mark *mark = find_mark(text, printouts, COUNT_OF(printouts));
    if (mark)
        return (struct pfl_lookalike){mark->why, mark->remedy, .may_be_a_copy = true};
    if (is_named(path, "*.@(csv|tsv)" PACKED))
        return (struct pfl_lookalike){"it is a table without a header and rows that perfloom knows as results",
                                      "give it a header such as benchmark,value,unit, " MOVE};
    if (is_json && has_keys_of_results(text))
        return (struct pfl_lookalike){"it seems to be results, in JSON that perfloom does not know", CONVERT};
    const char *end;
    if (is_named(path, "*.json" PACKED) && (!is_json || (is_whole && !pfl_json_skip(pfl_cstr(text), &end))))
        return (struct pfl_lookalike){"it is not valid JSON", RUN_AGAIN};
    return (struct pfl_lookalike){0};
}

struct pfl_lookalike pfl_lookalike_of(const char *path, struct pfl_str head, const struct pfl_reader *only)
{
    if (pfl_is_named_as_document(path))
        return (struct pfl_lookalike){0};
    const struct pfl_foreign_format *foreign = pfl_foreign_format_of(head);
    if (foreign)
        return (struct pfl_lookalike){foreign->what, foreign->remedy, .is_no_result = true};
    if (!only && pfl_criterion_reader.is_part(path, head))
        return (struct pfl_lookalike){"it is of criterion, but no benchmark has its newest run, new/, beside it",
                                      "give the whole folder target/criterion, " MOVE, .is_sure = true,
                                      .part_of = &pfl_criterion_reader};
    if (!only && pfl_benchmarkdotnet_reader.is_part(path, head))
        return (struct pfl_lookalike){"it is BenchmarkDotNet's table", "use --exporters json, " MOVE, .is_sure = true,
                                      .part_of = &pfl_benchmarkdotnet_reader};
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    bool is_text = pfl_head_as_text(head, &lines), is_whole = head.size < PFL_HEAD_SIZE;
    const char *text = pfl_buffer_cstr(&lines.text);
    if (is_text && (text[strspn(text, " \t\r\n")] || !is_whole))
        return !only || (only == &pfl_results_csv_reader && is_named(path, "*.@(csv|tsv)" PACKED))
                   ? judge_text(path, text, is_whole)
                   : (struct pfl_lookalike){0};
    if (!pfl_is_named_as_results(path) || pfl_str_starts(head, "\177ELF"))
        return (struct pfl_lookalike){0};
    if (is_text || !head.size)
        return (struct pfl_lookalike){"it is empty", RUN_AGAIN};
    if (is_named(path, "*.@(xz|bz2)"))
        return (struct pfl_lookalike){"it is packed with xz or bzip2", "unpack it, " MOVE};
    return (struct pfl_lookalike){"it is named like a result file, but is not text", RUN_AGAIN};
}
