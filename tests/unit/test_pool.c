#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/map.h"
#include "base/pool.h"
#include "unit.h"

enum { MOST_SLOTS = 16, ITEMS = 60, ROUNDS = 24, DEADLOCK_SECONDS = 300 };
enum stage { NO_STAGE, FETCH, WORK, COMMIT };

// cmocka can assert only on the main thread, so the stages count their `faults`.
struct script {
    struct pfl_pool *pool;
    size_t end, first_failure;
    enum stage failing;
    unsigned nesting;

    size_t fetched, committed, slots[MOST_SLOTS];
    atomic_uint faults;
};

static pfl_error *play(struct script *script, size_t count);

static pfl_error *outcome(const struct script *script, enum stage stage, size_t index)
{
    if (pfl_hash(index, stage) % 8 == 0)
        sched_yield();
    return stage == script->failing && index >= script->first_failure ? pfl_corrupt("item", index, "fails") : NULL;
}

static pfl_error *fetch(void *context, size_t index, unsigned slot, bool *end)
{
    struct script *script = context;
    script->faults += index != script->fetched++ || script->slots[slot] != 0;
    script->slots[slot] = index + 1;
    *end = index >= script->end;
    return outcome(script, FETCH, index);
}

static pfl_error *work(void *context, size_t index, unsigned slot)
{
    struct script *script = context;
    if (script->nesting) {
        struct script inner = {.pool = script->pool, .end = 4, .nesting = script->nesting - 1};
        TRY(play(&inner, SIZE_MAX));
        script->faults += inner.faults + (inner.committed != inner.end);
    }
    script->slots[slot] *= 3;
    return outcome(script, WORK, index);
}

static pfl_error *commit(void *context, size_t index, unsigned slot)
{
    struct script *script = context;
    TRY(outcome(script, COMMIT, index));
    script->faults += index != script->committed++ || script->slots[slot] != (index + 1) * 3;
    script->slots[slot] = 0;
    return NULL;
}

static pfl_error *play(struct script *script, size_t count)
{
    unsigned slots = pfl_pool_slots(script->pool, MIN(count, MOST_SLOTS));
    return pfl_pool_run(script->pool, &(struct pfl_pipeline){script, count, slots, fetch, work, commit});
}

static void with_pools(void (*check)(struct pfl_pool *pool, size_t round))
{
    for (unsigned threads = 1; threads <= 8; threads *= 2) {
        struct pfl_pool *pool;
        assert_ok(pfl_pool_create(threads, &pool));
        for (size_t round = 0; round < ROUNDS; round += 1 + round / 4)
            check(pool, round);
        pfl_pool_destroy(pool);
    }
}

static void check_order(struct pfl_pool *pool, size_t round)
{
    struct script script = {.pool = pool, .end = SIZE_MAX};
    assert_ok(play(&script, round * round));
    assert_int_equal(script.committed, round * round);
    assert_int_equal(script.faults, 0);
}

TEST(items_are_committed_in_order)
{
    with_pools(check_order);
}

static void check_end(struct pfl_pool *pool, size_t round)
{
    struct script script = {.pool = pool, .end = round};
    assert_ok(play(&script, SIZE_MAX));
    assert_int_equal(script.committed, round);
    assert_int_equal(script.fetched, round + 1);
    assert_int_equal(script.faults, 0);
}

TEST(a_fetch_may_end_the_run)
{
    with_pools(check_end);
}

static void check_failure(struct pfl_pool *pool, size_t round)
{
    for (enum stage stage = FETCH; stage <= COMMIT; stage++) {
        struct script script = {.pool = pool, .end = SIZE_MAX, .first_failure = round, .failing = stage};
        pfl_error *error = play(&script, ITEMS);
        assert_non_null(error);
        assert_int_equal(pfl_error_offset(error), round);
        assert_int_equal(script.committed, round);
        assert_int_equal(script.faults, 0);
        pfl_error_free(error);
    }
}

TEST(the_earliest_failure_is_reported)
{
    with_pools(check_failure);
}

static void check_nesting(struct pfl_pool *pool, size_t round)
{
    struct script script = {.pool = pool, .end = SIZE_MAX, .nesting = 2};
    assert_ok(play(&script, round % 5));
    assert_int_equal(script.committed, round % 5);
    assert_int_equal(script.faults, 0);
}

TEST(stages_may_run_pipelines)
{
    with_pools(check_nesting);
}

struct meetings {
    struct pfl_pool *pool;
    pthread_barrier_t both;
};

static pfl_error *meet(void *context, size_t index, unsigned slot)
{
    pthread_barrier_wait(&((struct meetings *)context)->both);
    return NULL;
}

static pfl_error *meet_and_nest(void *context, size_t index, unsigned slot)
{
    struct meetings *meetings = context;
    TRY(meet(meetings, index, slot));
    return index ? pfl_pool_run(meetings->pool, &(struct pfl_pipeline){meetings, 2, 2, .work = meet}) : NULL;
}

// The worker has the second item, and the pipeline that it runs ends only if the caller takes part.
TEST(the_caller_helps_with_nested_pipelines)
{
    struct meetings meetings;
    assert_ok(pfl_pool_create(2, &meetings.pool));
    assert_int_equal(pthread_barrier_init(&meetings.both, NULL, 2), 0);
    alarm(DEADLOCK_SECONDS);
    for (size_t round = 0; round < ROUNDS; round++)
        assert_ok(pfl_pool_run(meetings.pool, &(struct pfl_pipeline){&meetings, 2, 2, .work = meet_and_nest}));
    alarm(0);
    pthread_barrier_destroy(&meetings.both);
    pfl_pool_destroy(meetings.pool);
}

static pfl_error *count_item(void *context, size_t index, unsigned slot)
{
    atomic_fetch_add((atomic_uint *)context, 1);
    return NULL;
}

static void check_lone_stages(struct pfl_pool *pool, size_t round)
{
    atomic_uint count = 0;
    assert_ok(pfl_pool_run(pool, &(struct pfl_pipeline){&count, round, 3, .work = count_item}));
    assert_ok(pfl_pool_run(pool, &(struct pfl_pipeline){&count, round, 3, .commit = count_item}));
    assert_int_equal(count, round * 2);
}

TEST(stages_may_be_left_out)
{
    with_pools(check_lone_stages);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_are_committed_in_order),     cmocka_unit_test(a_fetch_may_end_the_run),
        cmocka_unit_test(the_earliest_failure_is_reported), cmocka_unit_test(stages_may_run_pipelines),
        cmocka_unit_test(stages_may_be_left_out),           cmocka_unit_test(the_caller_helps_with_nested_pipelines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
