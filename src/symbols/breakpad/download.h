// One request for a symbol file, and what to make of the answer.
#pragma once

#include "base/http.h"
#include "symbols/breakpad/search.h"

enum pfl_sym_answer {
    PFL_SYM_WHOLE,
    PFL_SYM_ABSENT,
    PFL_SYM_USELESS,   /**< Asking again would give the same. */
    PFL_SYM_FAULTY,    /**< 429, 5xx, or a body that was cut. */
    PFL_SYM_NO_ANSWER, /**< The server may not be there at all. */
};

struct pfl_sym_download {
    const char *url;
    const char *shown; /**< The URL for messages. */
    const struct pfl_sym_name *name;
    int64_t patience_ms;
    const struct pfl_job *job;

    enum pfl_sym_answer answer;
    struct pfl_sym_text text; /**< If it is whole. */
    struct pfl_buffer reason; /**< If it is neither whole nor absent. */
    struct pfl_http_response response;
};

void pfl_sym_download_free(struct pfl_sym_download *download);

/** Replaces the answer. Fails only for a cause on this machine. */
MUST_USE pfl_error *pfl_sym_download(struct pfl_http *client, struct pfl_sym_download *download);
