#include "engine/detect.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/archive.h"
#include "base/codec.h"
#include "base/encoding.h"
#include "engine/foreign.h"
#include "engine/trace.h"
#include "formats/chrome/chrome.h"
#include "formats/cpuprofile/cpuprofile.h"
#include "formats/cube/cube.h"
#include "formats/darshan/darshan.h"
#include "formats/folded/folded.h"
#include "formats/jfr/jfr.h"
#include "formats/litmus/litmus.h"
#include "formats/otf2/otf2.h"
#include "formats/perf/perf.h"
#include "formats/pprof/pprof.h"
#include "formats/results/results.h"
#include "formats/results/search.h"
#include "formats/speedscope/speedscope.h"

static const struct pfl_reader *const readers[] = {&pfl_perf_reader,
                                                   &pfl_otf2_reader,
                                                   &pfl_cube_reader,
                                                   &pfl_darshan_reader,
                                                   &pfl_jfr_reader,
                                                   &pfl_cpuprofile_reader,
                                                   &pfl_speedscope_reader,
                                                   &pfl_pprof_reader,
                                                   &pfl_chrome_reader,
                                                   &pfl_own_results_reader,
                                                   &pfl_hyperfine_reader,
                                                   &pfl_pytest_benchmark_reader,
                                                   &pfl_google_benchmark_reader,
                                                   &pfl_jmh_reader,
                                                   &pfl_criterion_reader,
                                                   &pfl_benchmarkdotnet_reader,
                                                   &pfl_go_benchmark_reader,
                                                   &pfl_results_csv_reader,
                                                   &pfl_perf_data_txt_reader,
                                                   &pfl_feather_trace_reader,
                                                   &pfl_sched_trace_reader,
                                                   &pfl_folded_reader};

const struct pfl_reader *pfl_reader_at(size_t index)
{
    return index < COUNT_OF(readers) ? readers[index] : NULL;
}

const char *pfl_name_formats(struct pfl_buffer *out, const char *before, const char *after)
{
    size_t last = COUNT_OF(readers) - 1;
    while (!readers[last]->title)
        last--;
    pfl_buffer_set(out, "%s", before);
    for (size_t i = 0; i <= last; i++)
        if (readers[i]->title)
            pfl_putf(out, "%s%s", i == last ? " and " : i ? ", " : "", readers[i]->title);
    pfl_puts(out, after);
    return pfl_buffer_cstr(out);
}

void pfl_register_formats(void)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        for (pfl_table_groups group = readers[i]->tables; group && *group; group++)
            pfl_register_tables(*group);
}

bool pfl_is_packed(struct pfl_str head)
{
    return pfl_is_wrapped(head) || pfl_is_zip(head) || pfl_is_tar(head);
}

static bool is_part(const char *path, struct pfl_str head)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i]->is_part && readers[i]->is_part(path, head))
            return true;
    return false;
}

const struct pfl_reader *pfl_detect(const char *path, struct pfl_str head)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i]->probe && readers[i]->probe(head))
            return readers[i];
    if (pfl_is_packed(head) || is_part(path, head) || pfl_str_starts(head, "\177ELF"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i]->guess && readers[i]->guess(path, head))
            return readers[i];
    return NULL;
}

const struct pfl_reader *pfl_detect_description(const char *path, struct pfl_str head)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i]->describes_run && readers[i]->describes_run(path, head))
            return readers[i];
    return NULL;
}

pfl_error *pfl_reader_named(const char *name, const struct pfl_reader **out)
{
    SCOPED_BUFFER(hint);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const char *alias = readers[i]->alias;
        if (strcasecmp(name, readers[i]->name) == 0 || (alias && strcasecmp(name, alias) == 0)) {
            *out = readers[i];
            return NULL;
        }
        pfl_putf(&hint, "%s%s", i ? ", " : "the input formats are ", readers[i]->name);
        if (alias)
            pfl_putf(&hint, ", %s", alias);
    }
    return pfl_usage(pfl_buffer_cstr(&hint), "there is no input format '%s'", name);
}

bool pfl_has_usual_name(const char *path, const struct pfl_reader *only)
{
    struct pfl_str name = pfl_cstr(pfl_base_name(path));
    if (name.at[0] == '.') // Such as the ._NAME files that macOS adds to archives.
        return false;
    name.size -= pfl_str_ends(name, ".gz") ? 3 : pfl_str_ends(name, ".zst") ? 4 : 0;
    SCOPED_BUFFER(bare);
    pfl_put_str(&bare, name);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if ((!only || only == readers[i]) &&
            (fnmatch(readers[i]->usual_name, pfl_buffer_cstr(&bare), FNM_EXTMATCH) == 0 ||
             fnmatch(readers[i]->usual_name, name.at, FNM_EXTMATCH) == 0))
            return true;
    return false;
}

bool pfl_is_of_a_recording(const char *path, struct pfl_str head)
{
    return pfl_detect(path, head) || pfl_is_packed(head) || is_part(path, head) || pfl_has_usual_name(path, NULL);
}

bool pfl_may_hide_results(const char *path, struct pfl_str head)
{
    return head.size && pfl_is_text(head) && !is_part(path, head);
}

pfl_error *pfl_detect_printed_results(const struct pfl_input *input, const struct pfl_job *job,
                                      const struct pfl_reader **out)
{
    char bytes[PFL_HEAD_SIZE];
    struct pfl_str head = {bytes, MIN(input->size, sizeof bytes)};
    *out = NULL;
    TRY(pfl_input_read(input, 0, bytes, head.size, "the output"));
    pfl_error *error = pfl_is_text(head) && !pfl_is_packed(head) ? pfl_search_for_results(input, job, out) : NULL;
    if (error && !pfl_error_blames_input(error))
        return error;
    pfl_error_free(error); // A program may print any bytes.
    return NULL;
}

bool pfl_is_worth_unpacking(const char *path, struct pfl_str head)
{
    return pfl_is_of_a_recording(path, head) || pfl_is_named_as_results(path) ||
           (pfl_may_hide_results(path, head) && !pfl_is_named_as_document(path));
}

pfl_error *pfl_unknown_file(const char *path, struct pfl_str head)
{
    static const struct {
        const char *start, *what, *hint;
    } kinds[] = {
        {"\177ELF", "a program or library", "record it first: perf record -g PROGRAM"},
        {"\3757zXZ", "packed with xz", "unpack it on the way: xz -dc FILE | perfloom -"},
        {"BZh", "packed with bzip2", "unpack it on the way: bzip2 -dc FILE | perfloom -"},
    };
    if (!head.size)
        return pfl_fail(PFL_EMPTY, path, "the recorder may have failed; see what it printed, and record again",
                        "the file is empty");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (pfl_str_starts(head, kinds[i].start))
            return pfl_fail(PFL_UNKNOWN_FORMAT, path, kinds[i].hint, "unknown format: this is %s, not a recording",
                            kinds[i].what);
    const struct pfl_foreign_format *foreign = pfl_foreign_format_of(head);
    if (foreign)
        return pfl_fail(PFL_UNKNOWN_FORMAT, path, foreign->remedy, "%s", foreign->what);
    SCOPED_BUFFER(hint);
    if (is_part(path, head))
        return pfl_fail(PFL_UNKNOWN_FORMAT, path, "name the folder that holds all of it",
                        "unknown format: this is only one part of a recording");
    if (!pfl_is_text(head) && pfl_is_named_as_results(path))
        return pfl_fail(PFL_UNKNOWN_FORMAT, path, "save it as UTF-8, or as UTF-16 with a byte-order mark",
                        "unknown format: this is not a recording, and not text either, since it has a NUL byte");
    if (pfl_is_text(head) && pfl_str_starts(head, "{"))
        return pfl_fail(PFL_UNKNOWN_FORMAT, path,
                        pfl_name_formats(&hint, "perfloom reads ",
                                         " files, and knows them by their start. If this is a Chrome trace "
                                         "whose events follow long metadata, add --input-format chrome-trace"),
                        "unknown format: this is not a recording but text, and not that of known benchmark results");
    if (pfl_is_text(head))
        return pfl_fail(
            PFL_UNKNOWN_FORMAT, path,
            pfl_name_formats(
                &hint, "perfloom reads ",
                " files. A CSV has rows under a "
                "header such as benchmark,config,value; with --input-format, perfloom says which line is wrong"),
            "unknown format: this is not a recording but text, and not that of known benchmark results");
    return pfl_fail(PFL_UNKNOWN_FORMAT, path,
                    pfl_name_formats(&hint, "perfloom reads ", " files, also inside zip, tar, gzip and zstd"),
                    "unknown format: this is not a recording");
}
