// HTTP requests to a run's own server, and to nothing else.
#include "run/bench/bench.h"

enum { LARGEST_REPLY = 64 << 20 };

void bench_request_free(struct pfl_request_text *request)
{
    pfl_buffer_free(&request->url);
    pfl_buffer_free(&request->body);
    pfl_words_free(&request->headers);
}

static pfl_error *put_path(const struct pfl_scope *scope, const struct pfl_yaml *path, struct pfl_buffer *out)
{
    for (const char *text = path->text; *text;) {
        struct pfl_piece piece = pfl_take_piece(&text, path->line);
        SCOPED_WORDS(words);
        if (piece.is_placeholder)
            TRY(pfl_look_up(scope, piece.text, path->line, &words));
        else
            pfl_put_str(out, piece.text);
        for (size_t i = 0; i < words.list.count; i++) {
            pfl_puts(out, i ? "," : "");
            pfl_put_url_encoded(out, pfl_cstr(words.list.at[i]));
        }
    }
    return NULL;
}

static pfl_error *put_form(const struct pfl_scope *scope, const struct pfl_yaml *form, struct pfl_buffer *out)
{
    for (size_t i = 0; i < form->count; i += 2) {
        SCOPED_BUFFER(value);
        TRY(pfl_expand_value(scope, form->items[i + 1], &value));
        pfl_puts(out, i ? "&" : "");
        pfl_put_url_encoded(out, pfl_cstr(form->items[i]->text));
        pfl_putc(out, '=');
        pfl_put_url_encoded(out, pfl_buffer_str(&value));
    }
    return NULL;
}

static pfl_error *add_headers(const struct pfl_scope *scope, const struct pfl_request_plan *plan, struct pfl_words *out)
{
    SCOPED_BUFFER(text);
    bool has_type = false;
    for (size_t i = 0; plan->headers && i < plan->headers->count; i += 2) {
        const struct pfl_yaml *name = plan->headers->items[i], *value = plan->headers->items[i + 1];
        pfl_buffer_set(&text, "%s: ", name->text);
        TRY(pfl_expand_text(scope, value->text, value->line, &text));
        if (strpbrk(pfl_buffer_cstr(&text), "\r\n"))
            return pfl_yaml_mistake(scope->suite->path, value->line, NULL, "the header '%s' has several lines",
                                    name->text);
        pfl_words_add(out, text.at);
        has_type |= strcasecmp(name->text, "Content-Type") == 0;
    }
    if (plan->json && !has_type)
        pfl_words_add(out, "Content-Type: application/json");
    pfl_words_add(out, "Expect:"); // Or libcurl waits a second before it sends a large body.
    return pfl_words_check(out);
}

static bool is_get(const struct pfl_request_plan *plan)
{
    return pfl_str_is(pfl_cstr(plan->method), "GET");
}

pfl_error *bench_write_request(const struct pfl_scope *scope, const struct pfl_request_plan *plan,
                               struct pfl_request_text *out)
{
    pfl_buffer_set(&out->url, "http://127.0.0.1:%s%s", scope->port ? scope->port : "", plan->path ? "" : "/");
    if (plan->path)
        TRY(put_path(scope, plan->path, &out->url));
    if (plan->form && is_get(plan))
        pfl_putc(&out->url, strchr(pfl_buffer_cstr(&out->url), '?') ? '&' : '?');
    if (plan->form)
        TRY(put_form(scope, plan->form, is_get(plan) ? &out->url : &out->body));
    if (plan->json)
        TRY(pfl_expand_json(scope, plan->json, &out->body));
    TRY(pfl_buffer_check(out->url.failed ? &out->url : &out->body));
    return add_headers(scope, plan, &out->headers);
}

struct waiter {
    struct pfl_bench_run *run;
    int64_t deadline;
    pfl_error *fault;
};

// A server that trickles never stalls, so the time is kept here.
static bool on_tick(void *user, const char *activity, const char *path, double fraction)
{
    struct waiter *waiter = user;
    waiter->fault = waiter->fault ? waiter->fault : bench_check_run(waiter->run);
    return !waiter->fault && pfl_now() < waiter->deadline;
}

static pfl_error *receive(void *context, struct pfl_str bytes)
{
    struct pfl_buffer *body = context;
    if (body->size + bytes.size > LARGEST_REPLY)
        return bench_cell_fails("have it send only its values", "a reply of the server is larger than 64 MiB");
    pfl_put_str(body, bytes);
    return pfl_buffer_check(body);
}

pfl_error *bench_ask(struct pfl_bench_run *run, const struct pfl_request_plan *plan, int64_t timeout,
                     struct pfl_reply *out)
{
    SCOPED(bench_request_free) struct pfl_request_text text = {0};
    TRY(bench_write_request(&run->scope, plan, &text));
    struct waiter waiter = {run, pfl_now() + timeout};
    struct pfl_caller caller = {.progress = on_tick, .user = &waiter, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_job job = pfl_job_begin(&caller);
    struct pfl_meter meter = {&job};
    bool has_body = plan->json || (plan->form ? !is_get(plan) : pfl_str_is(pfl_cstr(plan->method), "POST"));
    struct pfl_http_request request = {pfl_buffer_cstr(&text.url),
                                       plan->method,
                                       has_body ? pfl_buffer_str(&text.body) : (struct pfl_str){0},
                                       text.headers.list.at,
                                       timeout / PFL_MS + 1,
                                       &meter,
                                       receive,
                                       &out->body,
                                       .direct = true};
    out->body.size = 0;
    pfl_error *error = pfl_http_send(run->bench->http, &request, &out->response);
    if (!error || error->code != PFL_CANCELLED)
        return pfl_first_error(error, waiter.fault);
    pfl_error_free(error);
    out->response.end = PFL_HTTP_STALLED;
    return waiter.fault;
}
