// The command line: options are described in tables, from which both parsing and help derive.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "cli/bench.h"
#include "cli/gate.h"
#include "perfloom/describe.h"

struct record_settings {
    struct pfl_record_options options;
    const char *perf_options, *simpleperf_options;
    bool start, stop, reset;
};

/** Everything that a command line can say. */
struct settings {
    VEC(const char *) operands; /**< Followed by a NULL. */
    struct pfl_open_options open;
    struct pfl_report_options report;
    struct pfl_export_options export;
    struct record_settings record;
    struct pfl_compare_options compare;
    struct pfl_scale_options scale;
    struct pfl_bench_options bench;
    struct bench_arguments bench_arguments;
    struct gate gate;
    const char *output, *format;
    const char *export_format;
    const char *anchor;                 /**< Of the OTF2 archive that an export writes. */
    const char **columns, **parameters; /**< Lists, or NULL. */
    uint64_t limit;                     /**< UINT64_MAX for none. */
    bool help, list;
    bool shows_losses; /**< The command's page has the warnings in it. */
};

struct option_spec {
    const char *name;  /**< "--threads" */
    const char *value; /**< "N"; NULL for a flag. */
    const char *help;
    pfl_error *(*parse)(const char *name, const char *text, void *out);
    size_t offset; /**< In `struct settings`. */
    const char *alias;
    size_t implies; /**< The offset of a flag that it sets too, or 0. */
};

#define SETTING(member) offsetof(struct settings, member)

pfl_error *parse_flag(const char *name, const char *text, void *out);
pfl_error *parse_text(const char *name, const char *text, void *out);
/** An unsigned, from 1. */
pfl_error *parse_positive(const char *name, const char *text, void *out);
/** A uint64_t, from 0. */
pfl_error *parse_count(const char *name, const char *text, void *out);
/** Adds to a NULL-terminated list, which free_settings() must know. */
pfl_error *parse_list(const char *name, const char *text, void *out);
/** The same for each name in text that has commas between them. The text is changed. */
pfl_error *parse_names(const char *name, const char *text, void *out);
/** An int64_t of nanoseconds, from a number with a unit. */
pfl_error *parse_duration(const char *name, const char *text, void *out);
/** The same, above 0, where a bare number is seconds. */
pfl_error *parse_seconds(const char *name, const char *text, void *out);
/** A double; 0 is stored as -1, since the library takes 0 for its default. */
pfl_error *parse_percent(const char *name, const char *text, void *out);

struct command {
    const char *name, *operands, *summary, *about, *examples;
    const struct option_spec *options;        /**< Its own, up to one without a name. */
    bool reads_no_recordings, writes_no_rows; /**< Then it has no options for those. */
    bool runs_operands; /**< They are another program's command line, so the first ends our options. */
    void (*put_more)(struct pfl_buffer *about); /**< Appends to `about`. May be NULL. */
    pfl_error *(*run)(struct settings *settings);
};

extern const struct command report_command, info_command, table_command, query_command, export_command, record_command,
    symbolize_command, compare_command, scale_command, bench_command, bisect_command, view_command;

/** `view` has them too. */
extern const struct option_spec report_options[];

enum { MOST_OPTION_GROUPS = 32 };

/** All the options of a command, as its help lists them. A group without a heading goes on from the one before. */
struct option_groups {
    struct option_group {
        const char *heading;
        const struct option_spec *options; /**< NULL if the command has none of these. */
    } of[MOST_OPTION_GROUPS];
    size_t count;
};

struct option_groups groups_of(const struct command *command);
/** By its name or its alias, or NULL. */
const struct option_spec *option_named(const struct command *command, const char *name);

MUST_USE pfl_error *parse_arguments(const struct command *command, char **arguments, struct settings *out);
void free_settings(struct settings *settings);
/** The whole description of a command. It lies in `out`. */
const char *about_command(const struct command *command, struct pfl_buffer *out);
void print_help(const struct command *command);
