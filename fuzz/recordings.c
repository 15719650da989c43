// Opens a folder of files as a user would, and reports on it, scans a table or exports it.
#include <unistd.h>

#include "base/folder.h"
#include "fuzz/harness.h"

/** Bits of the choice. Those below pick the job. */
enum { SALVAGE = 1 << 16, WINDOW = 7 << 17, BEST_EFFORT = 1 << 20 };

static const char *after(const char *job, const char *verb)
{
    return pfl_str_starts(pfl_cstr(job), verb) ? job + strlen(verb) : NULL;
}

static pfl_error *do_job(pfl_trace *trace, const char *job, struct pfl_sink *sink)
{
    if (after(job, "table ")) {
        struct ArrowArrayStream stream;
        sink->format = PFL_JSON;
        TRY(pfl_scan(trace, after(job, "table "), NULL, &stream));
        return pfl_write(&stream, sink);
    }
    if (after(job, "export ")) {
        struct pfl_export_options options = {sizeof options};
        options.folder = after(job, "export otf2") || after(job, "export parse-exps") ? FUZZ_OUTPUT_FOLDER : NULL;
        options.base = options.total = options.perf = options.file = after(job, "export darshan-parser") != NULL;
        sink->format = after(job, "export firefox") ? PFL_JSON : PFL_CSV; // It tells only how to check the output.
        return pfl_export(trace, after(job, "export "), &options, sink);
    }
    if (after(job, "info"))
        return pfl_info(trace, sink);
    if (after(job, "compare"))
        return pfl_compare(trace, trace, NULL, sink);
    sink->format = after(job, "json")       ? PFL_JSON
                   : after(job, "markdown") ? PFL_MARKDOWN
                   : after(job, "html")     ? PFL_HTML
                                            : PFL_TEXT;
    struct pfl_report_options options = {sizeof options, .tree = after(job, "tree") != NULL};
    return pfl_report(trace, &options, sink);
}

static const char *if_there(const char *path)
{
    return access(path, F_OK) == 0 ? path : NULL;
}

// Without a list of its own, each sample in the kernel would have this machine's list read.
static const char *choose_kallsyms(struct fuzz_input *input)
{
    if (if_there(FUZZ_INPUT_FOLDER "/kallsyms"))
        return FUZZ_INPUT_FOLDER "/kallsyms";
    if (!if_there("kallsyms"))
        fuzz_ok(input, pfl_folder_write(".", "kallsyms", pfl_cstr("ffffffff81000000 T _text\n")));
    return "kallsyms";
}

static void try_job(struct fuzz_input *input, const char *job)
{
    struct pfl_open_options options = fuzz_options();
    options.symfs = FUZZ_INPUT_FOLDER;
    options.kallsyms = choose_kallsyms(input);
    options.proguard = if_there(FUZZ_INPUT_FOLDER "/mapping.txt");
    options.event = after(job, "export ft2csv") ? "CXS" : NULL;
    options.salvage = input->choice & SALVAGE;
    options.best_effort = input->choice & BEST_EFFORT;
    if ((input->choice & WINDOW) == WINDOW) {
        options.from_ns = 20;
        options.to_ns = 30000000;
    }
    pfl_trace *trace;
    if (!fuzz_ok(input, pfl_open((const char *[]){FUZZ_INPUT_FOLDER, NULL}, &options, &trace)))
        return;
    SCOPED_BUFFER(output);
    struct pfl_sink sink = fuzz_sink(&output, PFL_TEXT);
    if (fuzz_ok(input, do_job(trace, job, &sink)))
        fuzz_check_output(&sink);
    pfl_close(trace);
}

void fuzz_recording(const struct fuzz_target *target, struct fuzz_input *input)
{
    if (!fuzz_write_files(input))
        return;
    size_t count = 1;
    while (target->jobs[count])
        count++;
    for (size_t i = 0; i < count; i++)
        if (input->all_jobs || i == input->choice % SALVAGE % count)
            try_job(input, target->jobs[i]);
}
