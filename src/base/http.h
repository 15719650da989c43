// HTTP and HTTPS through libcurl, which is loaded on first use to keep start-up short.
#pragma once

#include "base/buffer.h"
#include "base/job.h"

/** Keeps its connections between requests. For one thread at a time. */
struct pfl_http;

MUST_USE pfl_error *pfl_http_create(struct pfl_http **out);
void pfl_http_destroy(struct pfl_http *client);

struct pfl_http_request {
    const char *url;
    const char *method;         /**< NULL for GET, or for POST if there is a body. */
    struct pfl_str body;        /**< Sent if it has an address; as a form, unless a header says otherwise. */
    const char *const *headers; /**< "Name: value", ending with NULL. May be NULL. */
    int64_t patience_ms;        /**< How long it may take to connect, to answer, and to move each further KiB. */
    struct pfl_meter *meter;    /**< Advanced by nothing while waiting, to show progress and notice a cancel. */
    /** Takes the body as it was sent, whatever the status. The response has its `status` and `length` by then. */
    pfl_error *(*receive)(void *context, struct pfl_str bytes);
    void *context;
    bool direct; /**< It goes to the URL's host and no other: through no proxy, and after no redirect. */
};

enum pfl_http_end {
    PFL_HTTP_DONE,
    PFL_HTTP_STALLED,
    PFL_HTTP_BROKEN,  /**< No connection, or one that ended early. */
    PFL_HTTP_REFUSED, /**< By this side: a bad URL, redirect or certificate. */
};

struct pfl_http_response {
    enum pfl_http_end end;
    int status;          /**< Of the last answer, after redirects; 0 if none came. */
    uint64_t length;     /**< 0 if it was not announced. */
    bool end_was_marked; /**< By a length or a last chunk. Otherwise a cut body looks whole. */
    int64_t retry_after; /**< Seconds, or 0. */
    char trouble[256];   /**< Why it is not done. */
};

/** Follows redirects, but only to http and https. What the network or the server does wrong is no error. */
MUST_USE pfl_error *pfl_http_send(struct pfl_http *client, const struct pfl_http_request *request,
                                  struct pfl_http_response *out);

/** Appends text as one part of a path, or one value of a form. */
void pfl_put_url_encoded(struct pfl_buffer *out, struct pfl_str text);
