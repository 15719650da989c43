#include <netinet/in.h>
#include <unistd.h>

#include "base/http.h"
#include "unit.h"

struct exchange {
    int listener;
    const char *last_bytes; /**< Of the request. The answer is sent when they have come. */
    char request[1024];
    struct pfl_buffer url, body;
    struct pfl_caller caller;
    struct pfl_http_response response;
};

static void *answer_once(void *argument)
{
    static const char answer[] = "HTTP/1.1 201 Created\r\nContent-Length: 4\r\n\r\nmade";
    struct exchange *exchange = argument;
    int fd = accept(exchange->listener, NULL, NULL);
    size_t size = 0;
    for (ssize_t count = 1; count > 0 && !pfl_str_ends(pfl_cstr(exchange->request), exchange->last_bytes);) {
        count = read(fd, exchange->request + size, sizeof exchange->request - 1 - size);
        size += (size_t)MAX(count, 0);
    }
    send(fd, answer, strlen(answer), MSG_NOSIGNAL);
    close(fd);
    return NULL;
}

static pfl_error *keep_body(void *context, struct pfl_str bytes)
{
    pfl_put_str(context, bytes);
    return NULL;
}

static int listen_on_loopback(void **state)
{
    static struct exchange exchange;
    exchange = (struct exchange){socket(AF_INET, SOCK_STREAM, 0), .caller.lock = PTHREAD_MUTEX_INITIALIZER};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if (bind(exchange.listener, (struct sockaddr *)&address, size) != 0 || listen(exchange.listener, 1) != 0 ||
        getsockname(exchange.listener, (struct sockaddr *)&address, &size) != 0)
        return -1;
    pfl_buffer_set(&exchange.url, "http://127.0.0.1:%d/runs", ntohs(address.sin_port));
    *state = &exchange;
    return 0;
}

static int stop_listening(void **state)
{
    struct exchange *exchange = *state;
    pfl_buffer_free(&exchange->url);
    pfl_buffer_free(&exchange->body);
    return close(exchange->listener);
}

static pfl_error *send_request(struct exchange *exchange, struct pfl_http_request request)
{
    struct pfl_job job = pfl_job_begin(&exchange->caller);
    struct pfl_meter meter = {&job, "asking", ""};
    request.url = exchange->url.at;
    request.patience_ms = 60000;
    request.meter = &meter;
    request.receive = keep_body;
    request.context = &exchange->body;
    struct pfl_http *client;
    TRY(pfl_http_create(&client));
    pfl_error *error = pfl_http_send(client, &request, &exchange->response);
    pfl_http_destroy(client);
    return error;
}

static void check_sent(struct exchange *exchange, struct pfl_http_request request, const char *start,
                       const char *header)
{
    exchange->last_bytes = request.body.at;
    pthread_t server;
    assert_int_equal(pthread_create(&server, NULL, answer_once, exchange), 0);
    assert_ok(send_request(exchange, request));
    pthread_join(server, NULL);
    assert_true(pfl_str_starts(pfl_cstr(exchange->request), start));
    assert_non_null(strstr(exchange->request, header));
    assert_int_equal(exchange->response.end, PFL_HTTP_DONE);
    assert_int_equal(exchange->response.status, 201);
    assert_str(pfl_buffer_str(&exchange->body), "made");
}

TEST(a_body_is_posted_as_a_form)
{
    SCOPED_BUFFER(form);
    pfl_puts(&form, "name=");
    pfl_put_url_encoded(&form, pfl_cstr("a&b c/\xc3\xa9-_.~"));
    assert_string_equal(pfl_buffer_cstr(&form), "name=a%26b%20c%2F%C3%A9-_.~");
    check_sent(*state, (struct pfl_http_request){.body = pfl_buffer_str(&form)}, "POST /runs ",
               "x-www-form-urlencoded");
}

TEST(the_method_and_headers_can_be_chosen)
{
    const char *const headers[] = {"Content-Type: application/json", NULL};
    check_sent(*state, (struct pfl_http_request){.method = "PUT", .body = pfl_cstr("{}"), .headers = headers},
               "PUT /runs ", headers[0]);
}

static bool cancel(void *user, const char *activity, const char *path, double fraction)
{
    return false;
}

TEST(a_wait_can_be_cancelled)
{
    struct exchange *exchange = *state;
    exchange->caller.progress = cancel;
    assert_fails(send_request(exchange, (struct pfl_http_request){0}), PFL_CANCELLED);
}

#define loopback_test(name) cmocka_unit_test_setup_teardown(name, listen_on_loopback, stop_listening)

int main(void)
{
    const struct CMUnitTest tests[] = {
        loopback_test(a_body_is_posted_as_a_form),
        loopback_test(the_method_and_headers_can_be_chosen),
        loopback_test(a_wait_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
