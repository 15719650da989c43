#include "base/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

#include "base/number.h"

enum { TICK_MS = 50, MOST_REDIRECTS = 10, LEAST_PROGRESS = 1024, RECEIVE_BUFFER = 256 << 10 };

_Static_assert(sizeof((struct pfl_http_response *)0)->trouble >= CURL_ERROR_SIZE, "libcurl writes its reasons there");

// clang-format off
#define FUNCTIONS(X)                                                                                         \
    X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_getinfo) X(easy_strerror) X(multi_init)               \
    X(multi_cleanup) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll)               \
    X(multi_info_read) X(slist_append) X(slist_free_all)
// clang-format on

struct pfl_http {
#define AS_POINTER(name) __typeof__(curl_##name) *(name);
    FUNCTIONS(AS_POINTER)
    CURLM *multi; /**< It holds the connections, and lets us decide how long to wait. */
};

struct transfer {
    const struct pfl_http *call;
    const struct pfl_http_request *request;
    struct pfl_http_response *response;
    CURL *easy;
    struct curl_slist *headers;
    bool chunked;
    uint64_t moved; /**< Bytes, either way, since the time was last renewed. */
    pfl_error *fault;
};

static bool load_library(const char *name, struct pfl_http *client)
{
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    bool whole = handle != NULL;
#define AS_LOOKUP(name) whole = whole && (client->name = dlsym(handle, "curl_" #name)) != NULL;
    FUNCTIONS(AS_LOOKUP)
    if (handle)
        dlclose(handle);
    return whole;
}

// The first handle sets libcurl up, which before its version 7.84 only one thread may do.
static CURLM *start_library(const struct pfl_http *client)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    CURL *first = client->easy_init();
    client->easy_cleanup(first);
    pthread_mutex_unlock(&lock);
    return first ? client->multi_init() : NULL;
}

pfl_error *pfl_http_create(struct pfl_http **out)
{
    SCOPED_FREE struct pfl_http *client = NULL;
    TRY(ALLOCATE(client, 1));
    if (!load_library("libcurl.so.4", client) && !load_library("libcurl-gnutls.so.4", client))
        return pfl_fail(PFL_UNSUPPORTED, NULL, "install libcurl 7.66 or later (Debian: libcurl4)",
                        "asking a server needs libcurl.so.4, which could not be loaded");
    client->multi = start_library(client);
    if (!client->multi)
        return pfl_no_memory();
    *out = TAKE(client);
    return NULL;
}

void pfl_http_destroy(struct pfl_http *client)
{
    if (client)
        client->multi_cleanup(client->multi);
    free(client);
}

static void describe_answer(struct transfer *transfer)
{
    long status = 0, version = 0;
    curl_off_t length = -1, retry_after = 0;
    transfer->call->easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    transfer->call->easy_getinfo(transfer->easy, CURLINFO_HTTP_VERSION, &version);
    transfer->call->easy_getinfo(transfer->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    transfer->call->easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after);
    struct pfl_http_response *response = transfer->response;
    response->status = (int)status;
    response->length = (uint64_t)MAX(length, 0);
    response->end_was_marked = length >= 0 || transfer->chunked || version >= CURL_HTTP_VERSION_2_0;
    response->retry_after = MAX(retry_after, 0);
}

static size_t on_header(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    static const char name[] = "Transfer-Encoding:";
    if (pfl_str_starts((struct pfl_str){bytes, size}, "HTTP/")) {
        transfer->chunked = false;
        transfer->moved += LEAST_PROGRESS;
    }
    if (size > strlen(name) && strncasecmp(bytes, name, strlen(name)) == 0)
        transfer->chunked = memmem(bytes, size, "chunked", strlen("chunked")) != NULL;
    return size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    describe_answer(transfer);
    transfer->moved += size;
    if (!transfer->fault)
        transfer->fault = transfer->request->receive(transfer->request->context, (struct pfl_str){bytes, size});
    return transfer->fault ? 0 : size;
}

// A proxy cannot reach this machine's loopback, so that is added to what the user excludes.
static const char *hosts_without_proxy(struct pfl_buffer *out)
{
    const char *given = getenv("no_proxy");
    given = given ? given : getenv("NO_PROXY");
    if (given && strcmp(given, "*") == 0)
        return given;
    return pfl_buffer_set(out, "localhost,127.0.0.1,::1,%s", given ? given : "");
}

// Any option that is set without an alternative must be in libcurl 7.66.
#define SET(option, value) \
    (transfer->call->easy_setopt(transfer->easy, (CURLoption)CURLOPT_##option, value) == CURLE_OK)

// The library that is loaded may be older or newer than our headers, so both forms are given by their numbers.
static bool allow_only_http(struct transfer *transfer)
{
    enum {
        CURLOPT_ALLOWED_NAMES = CURLOPTTYPE_STRINGPOINT + 318,  // CURLOPT_PROTOCOLS_STR, from 7.85.
        CURLOPT_REDIRECT_NAMES = CURLOPTTYPE_STRINGPOINT + 319, // CURLOPT_REDIR_PROTOCOLS_STR
        CURLOPT_ALLOWED_BITS = CURLOPTTYPE_LONG + 181,          // CURLOPT_PROTOCOLS, which 7.85 deprecates.
        CURLOPT_REDIRECT_BITS = CURLOPTTYPE_LONG + 182,         // CURLOPT_REDIR_PROTOCOLS
    };
    long bits = CURLPROTO_HTTP | CURLPROTO_HTTPS;
    return (SET(ALLOWED_NAMES, "http,https") && SET(REDIRECT_NAMES, "http,https")) ||
           (SET(ALLOWED_BITS, bits) && SET(REDIRECT_BITS, bits));
}

static pfl_error *set_options(struct transfer *transfer)
{
    const struct pfl_http_request *request = transfer->request;
    for (const char *const *header = request->headers; header && *header; header++) {
        struct curl_slist *longer = transfer->call->slist_append(transfer->headers, *header);
        if (!longer)
            return pfl_no_memory();
        transfer->headers = longer;
    }
    SCOPED_BUFFER(agent);
    SCOPED_BUFFER(hosts);
    bool set = allow_only_http(transfer) && SET(URL, request->url) && SET(CUSTOMREQUEST, request->method) &&
               SET(HTTPHEADER, transfer->headers) && SET(FOLLOWLOCATION, 1L) && SET(MAXREDIRS, (long)MOST_REDIRECTS) &&
               SET(USERAGENT, pfl_buffer_set(&agent, "perfloom/%s", pfl_version())) && SET(NOSIGNAL, 1L) &&
               SET(NOPROXY, hosts_without_proxy(&hosts)) && SET(ERRORBUFFER, transfer->response->trouble) &&
               SET(BUFFERSIZE, (long)RECEIVE_BUFFER) && SET(HEADERFUNCTION, on_header) && SET(HEADERDATA, transfer) &&
               SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, transfer);
    if (set && request->direct)
        set = SET(PROXY, "") && SET(FOLLOWLOCATION, 0L);
    if (set && request->body.at)
        set = SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size) && SET(POSTFIELDS, request->body.at);
    return set ? NULL
               : pfl_fail(PFL_UNSUPPORTED, NULL, "install libcurl 7.66 or later, with HTTP and proxy support",
                          "libcurl refused the options of a request");
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void describe_end(struct transfer *transfer)
{
    int left;
    const CURLMsg *message = transfer->call->multi_info_read(transfer->call->multi, &left);
    CURLcode code = message ? message->data.result : CURLE_RECV_ERROR;
    bool refused = code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_URL_MALFORMAT ||
                   code == CURLE_TOO_MANY_REDIRECTS || code == CURLE_PEER_FAILED_VERIFICATION;
    struct pfl_http_response *response = transfer->response;
    response->end = code == CURLE_OK ? PFL_HTTP_DONE : refused ? PFL_HTTP_REFUSED : PFL_HTTP_BROKEN;
    // libcurl's own account of a failed connection tells how long it took, and so differs from run to run.
    if (!response->trouble[0] || code == CURLE_COULDNT_CONNECT)
        snprintf(response->trouble, sizeof response->trouble, "%s", transfer->call->easy_strerror(code));
}

static pfl_error *drive(struct transfer *transfer)
{
    const struct pfl_http *call = transfer->call;
    const struct pfl_http_request *request = transfer->request;
    curl_off_t sent = 0;
    for (int64_t renewed = now_ms();;) {
        int running;
        if (call->multi_perform(call->multi, &running) != CURLM_OK)
            return pfl_no_memory();
        if (!running) {
            describe_end(transfer);
            return NULL;
        }
        transfer->moved -= (uint64_t)sent;
        call->easy_getinfo(transfer->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
        transfer->moved += (uint64_t)sent;
        if (transfer->moved >= LEAST_PROGRESS) {
            transfer->moved = 0;
            renewed = now_ms();
        } else if (now_ms() - renewed >= request->patience_ms) {
            transfer->response->end = PFL_HTTP_STALLED;
            return NULL;
        }
        TRY(pfl_meter_advance(request->meter, 0));
        call->multi_poll(call->multi, NULL, 0, TICK_MS, NULL);
    }
}

static pfl_error *perform(struct transfer *transfer)
{
    const struct pfl_http *call = transfer->call;
    TRY(set_options(transfer));
    if (call->multi_add_handle(call->multi, transfer->easy) != CURLM_OK)
        return pfl_no_memory();
    pfl_error *error = drive(transfer);
    describe_answer(transfer);
    call->multi_remove_handle(call->multi, transfer->easy);
    return pfl_first_error(transfer->fault, error);
}

pfl_error *pfl_http_send(struct pfl_http *client, const struct pfl_http_request *request, struct pfl_http_response *out)
{
    *out = (struct pfl_http_response){0};
    struct transfer transfer = {client, request, out, client->easy_init()};
    pfl_error *error = transfer.easy ? perform(&transfer) : pfl_no_memory();
    client->easy_cleanup(transfer.easy);
    client->slist_free_all(transfer.headers);
    if (out->end == PFL_HTTP_STALLED)
        snprintf(out->trouble, sizeof out->trouble, "timed out after %s",
                 pfl_human_time(request->patience_ms * 1000000).text);
    return error;
}

void pfl_put_url_encoded(struct pfl_buffer *out, struct pfl_str text)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned letter = (uint8_t)text.at[i];
        if ((letter | 0x20) - 'a' < 26 || letter - '0' < 10 || (letter && strchr("-._~", (int)letter)))
            pfl_putc(out, (char)letter);
        else
            pfl_putf(out, "%%%02X", letter);
    }
}
