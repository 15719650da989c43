#include "cli/run.h"

#include "cli/console.h"
#include "cli/destination.h"
#include "cli/signals.h"

/** A report that follows an interrupted `record` goes on, though a signal has been counted. */
static bool signal_cancels;

static bool progress(void *user, const char *activity, const char *path, double fraction)
{
    return console_progress(user, activity, path, fraction) && !(signal_cancels && count_deferred_signals());
}

bool filters_stacks(const struct pfl_open_options *options)
{
    return options->focus || options->ignore || options->hide;
}

pfl_error *run_on_inputs(const struct settings *settings, const char *const *inputs, command_body *body)
{
    struct pfl_open_options options = settings->open;
    options.size = sizeof options;
    options.warn = console_warn;
    options.progress = progress;
    struct destination destination;
    pfl_trace *trace = NULL;
    pfl_error *error = destination_open(settings, inputs, &destination);
    bool scans_again = options.for_sql || filters_stacks(&options) || (!error && destination.sink.format == PFL_HTML);
    options.cache_bytes = scans_again ? 0 : -1;
    if (!error && *inputs)
        error = pfl_open(inputs, &options, &trace);
    if (!error && trace)
        error = destination_leave_out(&destination, trace);
    if (settings->shows_losses && destination.sink.terminal && destination.sink.format == PFL_TEXT)
        console_leave_warnings_to_page();
    if (!error && options.for_sql) { // It may read a source twice, and must get to remove its files.
        console_skip_repeats();
        signal_cancels = true;
        defer_signals(1);
    }
    if (!error)
        error = body(trace, settings, &destination.sink);
    pfl_close(trace);
    return destination_close(&destination, error);
}

pfl_error *missing_input(const struct command *command)
{
    SCOPED_BUFFER(hint);
    pfl_putf(&hint, "usage: perfloom %s %s; see perfloom %s --help", command->name, command->operands, command->name);
    return pfl_usage(pfl_buffer_cstr(&hint), "%s needs an input: a recording, a folder, an archive, or - for stdin",
                     command->name);
}
