#include "symbols/breakpad/download.h"

enum { LARGEST_ERROR_PAGE = 1 << 20 };

struct receiving {
    struct pfl_sym_download *download;
    struct pfl_meter meter;
    uint64_t ignored;
};

void pfl_sym_download_free(struct pfl_sym_download *download)
{
    pfl_sym_text_close(&download->text);
    pfl_buffer_free(&download->reason);
}

static pfl_error *receive(void *context, struct pfl_str bytes)
{
    struct receiving *receiving = context;
    struct pfl_sym_text *text = &receiving->download->text;
    const struct pfl_http_response *response = &receiving->download->response;
    if (response->status != 200) {
        receiving->ignored += bytes.size;
        return receiving->ignored <= LARGEST_ERROR_PAGE
                   ? NULL
                   : pfl_fail(PFL_LIMIT, text->path.at, NULL, "HTTP %d, with a page of over 1 MiB", response->status);
    }
    TRY(pfl_sym_check_size(text->path.at, MAX(text->input.size + bytes.size, response->length)));
    if (!text->input.owns_fd)
        TRY(pfl_input_create_temporary(text->path.at, &text->input));
    TRY(pfl_input_append(&text->input, bytes.at, bytes.size));
    receiving->meter.total = response->length;
    return pfl_meter_advance(&receiving->meter, bytes.size);
}

// Where the server only hangs up to end a body, the last line is all that can show a cut.
static pfl_error *check_body(struct pfl_sym_download *download)
{
    struct pfl_sym_text *text = &download->text;
    TRY(pfl_sym_text_begin(text, download->job));
    TRY(pfl_sym_text_check_id(text, download->name->id));
    if (!download->response.end_was_marked && !text->was_wrapped && text->may_be_cut)
        return pfl_fail(PFL_TRUNCATED, text->path.at, NULL, PFL_SYM_MAY_BE_CUT);
    return NULL;
}

static pfl_error *judge_body(struct pfl_sym_download *download)
{
    pfl_error *error = check_body(download);
    if (error && !pfl_error_blames_input(error))
        return error;
    download->answer = !error ? PFL_SYM_WHOLE : error->code == PFL_TRUNCATED ? PFL_SYM_FAULTY : PFL_SYM_USELESS;
    if (error)
        pfl_buffer_set(&download->reason, "%s", error->message);
    pfl_error_free(error);
    return NULL;
}

static enum pfl_sym_answer answer_of(const struct pfl_http_response *response)
{
    int status = response->status;
    if (status == 404 || status == 410)
        return PFL_SYM_ABSENT;
    if (status == 408 || status == 429 || status >= 500)
        return PFL_SYM_FAULTY;
    if (response->end == PFL_HTTP_DONE || response->end == PFL_HTTP_REFUSED || status >= 400)
        return PFL_SYM_USELESS;
    return status == 200 ? PFL_SYM_FAULTY : PFL_SYM_NO_ANSWER;
}

// libcurl is not asked to unpack the body: it would take a gzip stream that stops early for a whole one.
pfl_error *pfl_sym_download(struct pfl_http *client, struct pfl_sym_download *download)
{
    static const char *const headers[] = {"Accept-Encoding: gzip", NULL};
    struct pfl_sym_text *text = &download->text;
    pfl_sym_text_close(text);
    text->input.path = pfl_buffer_set(&text->path, "%s", download->shown);
    TRY(pfl_buffer_check(&text->path));
    struct receiving receiving = {download, {download->job, "downloading", download->name->file.at}};
    struct pfl_http_request request = {.url = download->url,
                                       .headers = headers,
                                       .patience_ms = download->patience_ms,
                                       .meter = &receiving.meter,
                                       .receive = receive,
                                       .context = &receiving};
    const struct pfl_http_response *response = &download->response;
    TRY(pfl_http_send(client, &request, &download->response));
    if (response->end == PFL_HTTP_DONE && response->status == 200)
        return judge_body(download);
    download->answer = answer_of(response);
    if (response->end == PFL_HTTP_DONE || response->status >= 400)
        pfl_buffer_set(&download->reason, "%s: HTTP %d", download->shown, response->status);
    else
        pfl_buffer_set(&download->reason, "%s: %s", download->shown, response->trouble);
    return pfl_buffer_check(&download->reason);
}
