#include "symbols/breakpad/servers.h"

#include <inttypes.h>
#include <poll.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "symbols/breakpad/download.h"
#include "symbols/cache.h"

enum { PATIENCE_MS = 10000, LONGEST_PATIENCE_MS = 3600000, TICK_MS = 50 };
enum { MOST_TRIES = 4, MOST_STALLS = 2, FIRST_WAIT_PART = 40, LONGEST_RETRY_AFTER = 60 };
enum { MOST_STRIKES = 3, SECONDS_ABSENT = 15 * 60 };

#define PATIENCE_VARIABLE "PERFLOOM_SYMBOL_TIMEOUT_MS"
#define ABSENT_FOLDER "absent-symbols"

struct pfl_sym_server {
    struct pfl_str base; /**< Without a slash at its end. */
    const char *query;
    struct pfl_buffer shown; /**< Without the password or query, which may be secret. */
    atomic_uint answers;
    atomic_uint strikes; /**< For modules given up since its last answer. With too many, it is asked no more. */
};

static pfl_error *parse_url(const char *url, struct pfl_sym_server *out)
{
    const char *host = strncasecmp(url, "http://", 7) == 0    ? url + 7
                       : strncasecmp(url, "https://", 8) == 0 ? url + 8
                                                              : NULL;
    if (!host || !strcspn(host, "/?#") || strpbrk(url, " \t\r\n#"))
        return pfl_usage("give one such as https://symbols.mozilla.org, or give a folder to --symbols",
                         "--symbol-server takes an http or https URL, not '%s'", url);
    out->query = url + strcspn(url, "?");
    out->base = (struct pfl_str){url, (size_t)(out->query - url)};
    while (url[out->base.size - 1] == '/')
        out->base.size--;
    const char *sign = memrchr(host, '@', strcspn(host, "/?")), *rest = sign ? sign + 1 : host;
    pfl_buffer_set(&out->shown, "%.*s%.*s", (int)(host - url), url, (int)(url + out->base.size - rest), rest);
    return pfl_buffer_check(&out->shown);
}

static pfl_error *read_patience(int64_t *out)
{
    const char *text = getenv(PATIENCE_VARIABLE);
    char *end = NULL;
    *out = text && *text ? strtoll(text, &end, 10) : PATIENCE_MS;
    if ((end && *end) || *out < 1 || *out > LONGEST_PATIENCE_MS)
        return pfl_usage(NULL, PATIENCE_VARIABLE " takes milliseconds from 1 to %d, not '%s'", LONGEST_PATIENCE_MS,
                         text);
    return NULL;
}

pfl_error *pfl_sym_servers_init(const char *const *urls, struct pfl_sym_servers *out)
{
    size_t count = 0;
    while (urls && urls[count])
        count++;
    if (!count)
        return NULL;
    TRY(ALLOCATE(out->list, count));
    out->count = count;
    for (size_t i = 0; i < count; i++)
        TRY(parse_url(urls[i], &out->list[i]));
    return read_patience(&out->patience_ms);
}

void pfl_sym_servers_free(struct pfl_sym_servers *servers)
{
    for (size_t i = 0; i < PFL_SYM_DOWNLOADS; i++)
        pfl_http_destroy(servers->clients[i]);
    for (size_t i = 0; i < servers->count; i++)
        pfl_buffer_free(&servers->list[i].shown);
    free(servers->list);
}

static bool is_given_up(struct pfl_sym_server *server)
{
    return atomic_load(&server->strikes) >= MOST_STRIKES;
}

static pfl_error *pause_for(int64_t ms, const struct pfl_sym_download *download)
{
    struct pfl_meter meter = {download->job, "waiting to ask again for", download->name->file.at, (uint64_t)ms, 0};
    for (; ms > 0; ms -= TICK_MS) {
        poll(NULL, 0, (int)MIN(ms, TICK_MS));
        TRY(pfl_meter_advance(&meter, TICK_MS));
    }
    return NULL;
}

static pfl_error *try_repeatedly(struct pfl_http *client, struct pfl_sym_server *server,
                                 struct pfl_sym_download *download)
{
    int64_t wait_ms = MIN(download->patience_ms, PATIENCE_MS) / FIRST_WAIT_PART;
    for (unsigned tries = 1, stalls = 0;; tries++, wait_ms *= 2) {
        TRY(pfl_sym_download(client, download));
        if (download->answer != PFL_SYM_FAULTY && download->answer != PFL_SYM_NO_ANSWER)
            return NULL;
        int64_t retry_after = download->response.retry_after;
        if (retry_after > LONGEST_RETRY_AFTER) {
            pfl_putf(&download->reason, ", and it asks for a wait of %" PRId64 " s", retry_after);
            return NULL;
        }
        stalls += download->response.end == PFL_HTTP_STALLED;
        if (tries == MOST_TRIES || stalls == MOST_STALLS || is_given_up(server)) {
            pfl_putf(&download->reason, " (tried %u time%s)", tries, tries == 1 ? "" : "s");
            return NULL;
        }
        TRY(pause_for(MAX(wait_ms, retry_after * 1000), download));
    }
}

// A server that answered for another module meanwhile is alive, whatever became of this one.
static pfl_error *ask_and_score(struct pfl_http *client, struct pfl_sym_server *server,
                                struct pfl_sym_download *download)
{
    unsigned answers = atomic_load(&server->answers);
    TRY(try_repeatedly(client, server, download));
    if (download->answer != PFL_SYM_FAULTY && download->answer != PFL_SYM_NO_ANSWER) {
        atomic_fetch_add(&server->answers, 1);
        atomic_store(&server->strikes, 0);
    } else if (answers == atomic_load(&server->answers)) {
        atomic_fetch_add(&server->strikes, download->answer == PFL_SYM_NO_ANSWER ? MOST_STRIKES : 1);
    }
    return NULL;
}

// It is read back from the cache, so that its index is kept for the next run too.
static pfl_error *keep_and_accept(struct pfl_sym_download *download, struct pfl_sym_outcome *outcome)
{
    SCOPED_BUFFER(path);
    if (pfl_sym_cached_path(download->name, &path) && pfl_cache_copy(path.at, &download->text.input, true)) {
        pfl_sym_text_close(&download->text);
        TRY(pfl_sym_text_open(path.at, download->job, &download->text));
    }
    return pfl_sym_accept(&download->text, download->name->id, download->job, outcome);
}

static const char *url_of(struct pfl_str base, const struct pfl_sym_name *name, const char *query,
                          struct pfl_buffer *out)
{
    pfl_putf(out, "%.*s/", STR_ARGS(base));
    pfl_put_url_encoded(out, pfl_buffer_str(&name->module));
    pfl_putf(out, "/%s/", name->id);
    pfl_put_url_encoded(out, pfl_buffer_str(&name->file));
    pfl_puts(out, query);
    return pfl_buffer_cstr(out);
}

static pfl_error *ask(struct pfl_sym_servers *servers, struct pfl_http **client, struct pfl_sym_server *server,
                      const struct pfl_sym_name *name, const struct pfl_job *job, struct pfl_sym_outcome *outcome)
{
    SCOPED_BUFFER(url);
    SCOPED_BUFFER(mark);
    SCOPED(pfl_sym_download_free)
    struct pfl_sym_download download = {url_of(server->base, name, server->query, &url), server->shown.at, name,
                                        servers->patience_ms, job};
    TRY(pfl_buffer_check(&url));
    uint64_t hash = XXH64(download.url, strlen(download.url), 0);
    bool has_cache = pfl_cache_path(&mark, ABSENT_FOLDER "/%016" PRIx64, hash);
    if (has_cache && pfl_cache_is_fresh(mark.at, SECONDS_ABSENT)) {
        pfl_sym_note(outcome, "not on %s", server->shown.at);
        return NULL;
    }
    if (is_given_up(server))
        return pfl_fail(PFL_UNREADABLE, server->shown.at, NULL, "not asked, since it had failed for other modules");
    if (!*client)
        TRY(pfl_http_create(client));
    TRY(ask_and_score(*client, server, &download));
    if (download.answer == PFL_SYM_WHOLE)
        return keep_and_accept(&download, outcome);
    if (download.answer != PFL_SYM_ABSENT)
        return pfl_fail(PFL_UNREADABLE, NULL, NULL, "%s", pfl_buffer_cstr(&download.reason));
    pfl_sym_note(outcome, "not on %s", server->shown.at);
    if (!atomic_exchange(&servers->pruned, true))
        pfl_cache_prune(ABSENT_FOLDER, SECONDS_ABSENT);
    if (has_cache)
        pfl_cache_write(mark.at, NULL, 0);
    return NULL;
}

pfl_error *pfl_sym_servers_search(struct pfl_sym_servers *servers, unsigned worker, const struct pfl_sym_name *name,
                                  const struct pfl_job *job, struct pfl_sym_outcome *outcome)
{
    for (size_t i = 0; i < servers->count && !outcome->found; i++)
        TRY(pfl_sym_note_failure(outcome,
                                 ask(servers, &servers->clients[worker], &servers->list[i], name, job, outcome)));
    return NULL;
}
