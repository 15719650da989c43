// Collects output and hands it to a sink in large pieces.
#pragma once

#include "base/buffer.h"
#include "base/job.h"

struct pfl_output {
    struct pfl_sink sink;
    struct pfl_buffer text;
    struct z_stream_s *gzip;
    const struct pfl_job *job; /**< The whole call that writes it; once that is cancelled, flushes fail. May be NULL. */
};

void pfl_output_free(struct pfl_output *output);

MUST_USE pfl_error *pfl_output_flush(struct pfl_output *output);
/** The last flush. */
MUST_USE pfl_error *pfl_output_finish(struct pfl_output *output);

/** Flushes if enough has gathered. */
MUST_USE static inline pfl_error *pfl_output_pause(struct pfl_output *output)
{
    return output->text.size >= 64 << 10 || output->text.failed ? pfl_output_flush(output) : NULL;
}

enum pfl_style { PFL_PLAIN, PFL_STRONG, PFL_FAINT, PFL_ALARM, PFL_NOTICE };

/** Appends printable text, in colour if the sink takes it. */
void pfl_output_styled(struct pfl_output *output, enum pfl_style style, struct pfl_str text);

/** Appends printable text that starts in column `indent`, breaking its lines at blanks where it can, and ends the line.
 */
void pfl_output_wrapped(struct pfl_output *output, size_t indent, struct pfl_str text);

/** Whether a spreadsheet would run a cell that holds this. An apostrophe before it keeps it text. */
bool pfl_looks_like_formula(struct pfl_str text);

/** Appends printable text to a CSV that has no quoting, so that no part between its separators becomes a formula. */
void pfl_put_unquoted(struct pfl_buffer *out, struct pfl_str text);

/** Appends text so that Markdown shows it as it is. */
void pfl_put_markdown(struct pfl_buffer *out, struct pfl_str text);
