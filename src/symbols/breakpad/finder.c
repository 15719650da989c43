#include "symbols/breakpad/finder.h"

#include <unistd.h>

#include "base/dict.h"
#include "symbols/breakpad/servers.h"
#include "symbols/breakpad/store.h"

enum stage { LOCAL, REMOTE, STAGES };

// The stages keep their outcomes apart, so that a wish gets the same answer whichever wishes came before it.
struct module {
    struct pfl_sym_name name;
    struct pfl_sym_outcome outcomes[STAGES];
    bool settled[STAGES], queued;
};

typedef VEC(struct module *) module_list;

struct pfl_sym_finder {
    VEC(struct pfl_sym_store) stores;
    struct pfl_sym_servers servers;
    pthread_mutex_t lock; /**< Held for a whole search: those who wait mostly want the same modules. */
    struct pfl_dict keys;
    module_list modules; /**< By the code of "NAME/ID". */
};

static pfl_error *open_places(const struct pfl_open_options *options, struct pfl_sym_finder *finder)
{
    for (size_t i = 0; options->symbols && options->symbols[i]; i++) {
        TRY(VEC_EXTEND(&finder->stores, i + 1, 0));
        TRY(pfl_sym_store_open(options->symbols[i], options->salvage, &finder->stores.at[i]));
    }
    return pfl_sym_servers_init(options->symbol_servers, &finder->servers);
}

pfl_error *pfl_sym_finder_create(const struct pfl_open_options *options, struct pfl_sym_finder **out)
{
    struct pfl_sym_finder *finder;
    TRY(ALLOCATE(finder, 1));
    pthread_mutex_init(&finder->lock, NULL);
    pfl_dict_init(&finder->keys);
    pfl_error *error = open_places(options, finder);
    if (error)
        pfl_sym_finder_destroy(finder);
    else
        *out = finder;
    return error;
}

void pfl_sym_finder_destroy(struct pfl_sym_finder *finder)
{
    if (!finder)
        return;
    for (size_t i = 0; i < finder->modules.count; i++) {
        struct module *module = finder->modules.at[i];
        if (module) {
            pfl_sym_name_free(&module->name);
            pfl_sym_outcome_free(&module->outcomes[LOCAL]);
            pfl_sym_outcome_free(&module->outcomes[REMOTE]);
        }
        free(module);
    }
    for (size_t i = 0; i < finder->stores.count; i++)
        pfl_sym_store_close(&finder->stores.at[i]);
    pfl_sym_servers_free(&finder->servers);
    pfl_dict_free(&finder->keys);
    free(finder->modules.at);
    free(finder->stores.at);
    free(finder);
}

bool pfl_sym_finder_has_places(const struct pfl_sym_finder *finder)
{
    return finder->stores.count || finder->servers.count;
}

static pfl_error *module_of(struct pfl_sym_finder *finder, const struct pfl_breakpad_wish *wish, struct module **out)
{
    SCOPED(pfl_sym_name_free) struct pfl_sym_name name = {0};
    TRY(pfl_sym_name_of(wish->path, wish->build_id, &name));
    pfl_name key;
    TRY(pfl_internf(&finder->keys, &key, "%s/%s", name.module.at, name.id));
    TRY(VEC_EXTEND(&finder->modules, (size_t)key + 1, 0));
    if (!finder->modules.at[key]) {
        TRY(ALLOCATE(finder->modules.at[key], 1));
        finder->modules.at[key]->name = name;
        name = (struct pfl_sym_name){0};
    }
    *out = finder->modules.at[key];
    return NULL;
}

static pfl_error *try_cache(const struct pfl_sym_name *name, const struct pfl_job *job, struct pfl_sym_outcome *outcome)
{
    SCOPED_BUFFER(path);
    if (!pfl_sym_cached_path(name, &path) || access(path.at, F_OK) != 0)
        return NULL;
    SCOPED(pfl_sym_text_close) struct pfl_sym_text text = {0};
    TRY(pfl_sym_text_open(path.at, job, &text));
    return pfl_sym_accept(&text, name->id, job, outcome);
}

static pfl_error *search_locally(const struct pfl_sym_finder *finder, const struct pfl_sym_name *name,
                                 const struct pfl_job *job, struct pfl_sym_outcome *outcome)
{
    if (!name->usable) {
        pfl_sym_note(outcome, "no Breakpad symbols can have this name");
        return NULL;
    }
    if (name->id[0])
        pfl_sym_note(outcome, "looked for %s/%s/%s", name->module.at, name->id, name->file.at);
    else
        pfl_sym_note(outcome, "looked for %s%s", name->file.at,
                     finder->servers.count ? ", but on no server, since there is no build id" : "");
    for (size_t i = 0; i < finder->stores.count && !outcome->found; i++)
        TRY(pfl_sym_store_search(&finder->stores.at[i], name, job, outcome));
    return outcome->found || !name->id[0] ? NULL : pfl_sym_note_failure(outcome, try_cache(name, job, outcome));
}

struct round {
    struct pfl_sym_finder *finder;
    const struct pfl_job *job;
    enum stage stage;
    module_list queue;
    atomic_size_t next;
};

static pfl_error *settle(struct round *round, struct module *module, unsigned worker)
{
    struct pfl_sym_outcome *outcome = &module->outcomes[round->stage], *local = &module->outcomes[LOCAL];
    pfl_sym_outcome_free(outcome); // A cancelled search may have left some.
    if (round->stage == LOCAL) {
        TRY(search_locally(round->finder, &module->name, round->job, outcome));
    } else {
        pfl_sym_note(outcome, "%s", local->detail.at);
        outcome->in_doubt = local->in_doubt;
        TRY(pfl_sym_servers_search(&round->finder->servers, worker, &module->name, round->job, outcome));
    }
    pfl_buffer_cstr(&outcome->detail);
    module->settled[round->stage] = !outcome->detail.failed;
    return pfl_buffer_check(&outcome->detail);
}

// Workers take modules as they get free, so one large file holds up no other.
static pfl_error *run_worker(void *context, size_t index, unsigned worker)
{
    struct round *round = context;
    for (size_t i; (i = atomic_fetch_add(&round->next, 1)) < round->queue.count;)
        TRY(settle(round, round->queue.at[i], worker));
    return NULL;
}

// Downloads wait far more than they work, so they have threads of their own, however few CPUs there are.
static pfl_error *run_round(struct round *round)
{
    struct pfl_pool *pool = round->job->caller->pool, *own = NULL;
    unsigned workers = (unsigned)MIN(round->queue.count, PFL_SYM_DOWNLOADS);
    if (round->stage == REMOTE)
        TRY(pfl_pool_create(workers, &own));
    pfl_error *error =
        pfl_pool_run(own ? own : pool, &(struct pfl_pipeline){round, workers, workers, .work = run_worker});
    pfl_pool_destroy(own);
    return error;
}

static enum stage last_stage(const struct pfl_sym_finder *finder, const struct pfl_breakpad_wish *wish,
                             const struct module *module)
{
    bool can_ask = finder->servers.count && module->name.usable && module->name.id[0];
    return can_ask && !wish->local_only && !module->outcomes[LOCAL].found ? REMOTE : LOCAL;
}

static pfl_error *run_stage(struct pfl_sym_finder *finder, const struct pfl_job *job, enum stage stage,
                            const struct pfl_breakpad_wish *wishes, const module_list *modules)
{
    struct round round = {finder, job, stage};
    TRY(VEC_RESERVE(&round.queue, modules->count));
    for (size_t i = 0; i < modules->count; i++) {
        struct module *module = modules->at[i];
        if (!module->settled[stage] && !module->queued && stage <= last_stage(finder, &wishes[i], module)) {
            module->queued = true;
            round.queue.at[round.queue.count++] = module;
        }
    }
    for (size_t i = 0; i < round.queue.count; i++)
        round.queue.at[i]->queued = false;
    pfl_error *error = round.queue.count ? run_round(&round) : NULL;
    free(round.queue.at);
    return error;
}

static pfl_error *grant(struct pfl_sym_finder *finder, const struct pfl_job *job, struct pfl_breakpad_wish *wishes,
                        size_t count)
{
    TRY(pfl_job_check(job));
    SCOPED_VEC module_list modules = {0};
    TRY(VEC_EXTEND(&modules, count, 0));
    for (size_t i = 0; i < count; i++)
        TRY(module_of(finder, &wishes[i], &modules.at[i]));
    TRY(run_stage(finder, job, LOCAL, wishes, &modules));
    TRY(run_stage(finder, job, REMOTE, wishes, &modules));
    for (size_t i = 0; i < count; i++) {
        const struct module *module = modules.at[i];
        const struct pfl_sym_outcome *outcome = &module->outcomes[last_stage(finder, &wishes[i], module)];
        wishes[i].found = outcome->found;
        wishes[i].detail = outcome->detail.at;
        wishes[i].in_doubt = outcome->in_doubt;
    }
    return NULL;
}

pfl_error *pfl_sym_find(struct pfl_sym_finder *finder, const struct pfl_job *job, struct pfl_breakpad_wish *wishes,
                        size_t count)
{
    TRY(pfl_job_lock(job, &finder->lock, "symbols"));
    pfl_error *error = grant(finder, job, wishes, count);
    pthread_mutex_unlock(&finder->lock);
    return error;
}
