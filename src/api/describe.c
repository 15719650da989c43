// Lists what the descriptors of the formats and the subjects say. The options that belong to none of them are here.
#include "perfloom/describe.h"

#include "api/start.h"
#include "engine/detect.h"
#include "subjects/subject.h"

static const struct pfl_option naming[] = {
    {PFL_OPTION(symfs, TEXT), "--symfs", "DIR", "look for the recorded binaries under DIR"},
    {PFL_OPTION(no_inline, FLAG), "--no-inline", NULL, "leave inlined frames out of stacks"},
    {PFL_OPTION(no_demangle, FLAG), "--no-demangle", NULL, "keep C++ and Rust names as they are stored"},
    {0},
};

static const struct pfl_option reading[] = {
    {"from_", offsetof(struct pfl_open_options, from_ns), PFL_OPTION_START, "--from", "T",
     "start this long after the first event, such as 1.5s"},
    {"to", offsetof(struct pfl_open_options, to_ns), PFL_OPTION_END, "--to", "T",
     "stop this long after the first event"},
    {PFL_OPTION(track, TEXT), "--track", "PATTERN", "keep threads or ranks: a name, 'worker*', a tid, a rank"},
    {PFL_OPTION(event, TEXT), "--event", "NAME", "keep one event, such as cycles"},
    {PFL_OPTION(focus, TEXT), "--focus", "RE", "keep the stacks with a function that matches RE"},
    {PFL_OPTION(ignore, TEXT), "--ignore", "RE", "drop the stacks with a function that matches RE"},
    {PFL_OPTION(hide, TEXT), "--hide", "RE", "take matching functions out; their cost goes to the caller"},
    {PFL_OPTION(align, LIST), "--align", "SOURCE=T", "move a source on the common time line, such as job.darshan=-2ms"},
    {PFL_OPTION(salvage, FLAG), "--salvage", NULL, "use what is readable of damaged input"},
    {PFL_OPTION(input_format, TEXT), "--input-format", "NAME", "the format, if the contents should not decide"},
    {PFL_OPTION(threads, POSITIVE), "--threads", "N", "work on N threads (default: the CPUs allowed)"},
    {PFL_OPTION(duckdb, TEXT)},
    {0},
};

const struct pfl_option_group *pfl_describe_options(size_t index)
{
    static const struct pfl_option_group general[] = {
        [PFL_NAMING_OPTIONS] = {"For names", naming},
        [PFL_READING_OPTIONS] = {"Options for reading recordings", reading},
    };
    if (index < COUNT_OF(general))
        return &general[index];
    index -= COUNT_OF(general);
    for (size_t i = 0; pfl_reader_at(i); i++)
        if (pfl_reader_at(i)->options.options && index-- == 0)
            return &pfl_reader_at(i)->options;
    for (size_t i = 0; pfl_subject_at(i); i++)
        if (pfl_subject_at(i)->options.options && index-- == 0)
            return &pfl_subject_at(i)->options;
    return NULL;
}

bool pfl_describe_input_format(size_t index, struct pfl_format_description *out)
{
    const struct pfl_reader *reader = pfl_reader_at(index);
    if (reader)
        *out = (struct pfl_format_description){reader->name, reader->title};
    return reader;
}

bool pfl_describe_export_format(size_t index, struct pfl_format_description *out)
{
    pfl_start();
    for (const struct pfl_exporter *const *exporter = pfl_exporters; *exporter; exporter++) {
        if (index-- == 0) {
            *out = (struct pfl_format_description){(*exporter)->name, (*exporter)->about, (*exporter)->writes_folder};
            return true;
        }
    }
    return false;
}
