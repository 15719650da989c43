#include "subjects/mpi/matching/queues.h"
#include "subjects/mpi/matching/work.h"
#include "unit.h"

enum { ARRAYS = 5, LENGTH = 1000, LONG = 9000, SIZE = 40, KEPT = 7 * PFL_SMALLEST_BLOCK };
enum { GUESTS = 20 * PFL_SMALLEST_BLOCK, THREADS = 4 };

struct rig {
    struct pfl_caller caller;
    struct pfl_job job;
    struct pfl_record_store store;
};

static void begin_rig(struct rig *rig, size_t kept)
{
    assert_ok(pfl_pool_create(THREADS, &rig->caller.pool));
    rig->job.caller = &rig->caller;
    assert_ok(pfl_record_store_init(&rig->store, &rig->job, ARRAYS, (struct pfl_record_limits){kept, GUESTS}));
}

static void free_rig(struct rig *rig)
{
    pfl_record_store_free(&rig->store);
    pfl_pool_destroy(rig->caller.pool);
}

#define RIG(kept)                          \
    SCOPED(free_rig) struct rig rig = {0}; \
    begin_rig(&rig, kept)

static int64_t key_at(struct rig *rig, uint32_t array, uint32_t index)
{
    return *(const int64_t *)pfl_record_at(&rig->store, &rig->store.arrays[array], SIZE, index);
}

static void set_key(struct rig *rig, uint32_t array, uint32_t index, int64_t key)
{
    *(int64_t *)pfl_record_to_write(&rig->store, &rig->store.arrays[array], SIZE, index) = key;
}

TEST(records_past_the_budget_come_back_from_the_file)
{
    RIG(KEPT);
    int64_t model[ARRAYS][LENGTH] = {0};
    struct random random = {1};
    for (int i = 0; i < 8 * LENGTH; i++) {
        uint32_t array = random_below(&random, ARRAYS), index = random_below(&random, LENGTH);
        assert_int_equal(key_at(&rig, array, index), model[array][index]);
        if (random_below(&random, 2))
            set_key(&rig, array, index, model[array][index] = (int64_t)random_bits(&random));
        if (!random_below(&random, 20))
            assert_ok(pfl_records_trim(&rig.store, &rig.store.arrays[array]));
        assert_ok(pfl_record_store_trim(&rig.store));
        assert_in_range(rig.store.guests, 0, GUESTS);
    }
    assert_int_equal(rig.store.kept, KEPT);
    assert_in_range(rig.store.file.size, 1, ARRAYS * LENGTH * SIZE);
}

struct sharing {
    struct rig *rig;
    uint32_t fetched, committed, firsts[THREADS];
    int64_t sums[THREADS];
};

enum { OVERLAP = 30 };

static pfl_error *fetch_range(void *context, size_t index, unsigned slot, bool *end)
{
    struct sharing *sharing = context;
    *end = sharing->fetched + OVERLAP > LENGTH;
    sharing->firsts[slot] = sharing->fetched++;
    return NULL;
}

static pfl_error *sum_range(void *context, size_t index, unsigned slot)
{
    struct sharing *sharing = context;
    sharing->sums[slot] = 0;
    for (uint32_t i = 0; i < OVERLAP; i++)
        sharing->sums[slot] += key_at(sharing->rig, 0, sharing->firsts[slot] + i);
    return NULL;
}

static pfl_error *keep_sum(void *context, size_t index, unsigned slot)
{
    struct sharing *sharing = context;
    set_key(sharing->rig, 1, sharing->committed++, sharing->sums[slot]);
    return NULL;
}

TEST(threads_share_the_records_that_are_on_disk)
{
    RIG(KEPT);
    for (uint32_t index = 0; index < LENGTH; index++)
        set_key(&rig, 0, index, index);
    struct sharing sharing = {&rig};
    assert_ok(pfl_record_store_run(
        &rig.store, &(struct pfl_pipeline){&sharing, SIZE_MAX, THREADS, fetch_range, sum_range, keep_sum}));
    assert_int_equal(sharing.committed, LENGTH - OVERLAP + 1);
    assert_in_range(rig.store.guests, 0, 2 * GUESTS);
    for (uint32_t first = 0; first < sharing.committed; first++)
        assert_int_equal(key_at(&rig, 1, first), OVERLAP * first + OVERLAP * (OVERLAP - 1) / 2);
}

// The first array is empty. The others have steps back, long ties and wide gaps.
static void write_odd_times(struct rig *rig, struct random *random)
{
    for (uint32_t array = 1; array < ARRAYS; array++) {
        int64_t key = -LENGTH;
        for (uint32_t index = 0; index < LONG; index++) {
            if (index > LONG / 2 && index < LONG - 100)
                key = INT64_C(1) << 50;
            else if (!random_below(random, 2000))
                key += INT64_C(1) << random_below(random, 45);
            else
                key += (int64_t)random_below(random, 10 * array) - 2;
            set_key(rig, array, index, key);
        }
    }
    set_key(rig, 1, 0, INT64_MIN);
    set_key(rig, 2, LONG - 1, INT64_MAX);
}

static struct pfl_record_place first_head(struct rig *rig, const uint32_t *listed, bool backwards)
{
    struct pfl_record_place best = {PFL_NONE};
    for (uint32_t array = 1; array < ARRAYS; array++) {
        uint32_t index = backwards ? LONG - 1 - listed[array] : listed[array];
        if (listed[array] < LONG &&
            (best.array == PFL_NONE ||
             ORDER(key_at(rig, array, index), key_at(rig, best.array, best.index)) == (backwards ? 1 : -1)))
            best = (struct pfl_record_place){array, index};
    }
    return best;
}

TEST(a_merge_always_takes_the_first_of_the_arrays_next_records)
{
    RIG(LONG * SIZE);
    write_odd_times(&rig, &(struct random){2});
    for (int backwards = 0; backwards < 2; backwards++) {
        SCOPED(pfl_merge_free) struct pfl_record_merge merge = {&rig.store, rig.store.arrays, ARRAYS, SIZE, backwards};
        struct pfl_record_place places[777];
        uint32_t listed[ARRAYS] = {0};
        for (size_t count = 1; count;) {
            assert_ok(pfl_record_store_trim(&rig.store));
            assert_ok(pfl_merge_next(&merge, places, COUNT_OF(places), &count));
            for (const struct pfl_record_place *place = places; place < places + count; place++) {
                struct pfl_record_place expected = first_head(&rig, listed, backwards);
                assert_memory_equal(place, &expected, sizeof expected);
                listed[place->array]++;
            }
        }
        for (uint32_t array = 0; array < ARRAYS; array++)
            assert_int_equal(listed[array], array ? LONG : 0);
    }
}

TEST(the_nth_send_of_a_queue_meets_its_nth_receive)
{
    enum { TAGS = 40000, AT_A_TIME = 50 };
    SCOPED(pfl_queues_free) struct pfl_queues queues = {0};
    static uint32_t counts[TAGS][2];
    struct random random = {4};
    for (uint32_t i = 0; i < 4 * (TAGS - AT_A_TIME); i++) {
        uint32_t tag = i / 4 + random_below(&random, AT_A_TIME), *count = counts[tag];
        bool sends = random_below(&random, 2);
        struct pfl_record_place partner;
        assert_ok(pfl_queues_reserve(&queues, 1));
        bool met = pfl_queues_meet(&queues, (struct pfl_queue_key){tag % 2, tag / 2}, sends,
                                   (struct pfl_record_place){tag, count[sends]}, &partner);
        assert_int_equal(met, count[sends] < count[!sends]);
        assert_true(!met || (partner.array == tag && partner.index == count[sends]));
        count[sends]++;
    }
}

struct visits {
    struct pfl_work pieces[LENGTH];
    size_t count;
};

static void keep_piece(void *context, uint32_t number, int64_t duration)
{
    struct visits *visits = context;
    visits->pieces[visits->count++] = (struct pfl_work){number - 1, duration};
}

// Most pieces are short. The others lie at the edges of what fits in one word, and in two.
static struct pfl_work random_piece(struct random *random)
{
    static const uint32_t paths[] = {PFL_NONE, 0, 32766, 32767, 1 << 30};
    static const int64_t durations[] = {1, UINT16_MAX, UINT16_MAX + 1, UINT32_MAX - 1, UINT32_MAX, INT64_C(1) << 40};
    return (struct pfl_work){random_below(random, 16) ? random_below(random, 100)
                                                      : paths[random_below(random, COUNT_OF(paths))],
                             random_below(random, 16) ? 1 + random_below(random, 100)
                                                      : durations[random_below(random, COUNT_OF(durations))]};
}

TEST(any_period_of_a_work_log_reads_back_as_it_was_written)
{
    RIG(KEPT);
    int64_t end;
    struct pfl_timelines timelines = {&rig.store, rig.store.arrays, &end};
    struct random random = {3};
    struct pfl_work pieces[LENGTH];
    int64_t starts[LENGTH + 1] = {-5};
    for (size_t i = 0; i < LENGTH; i++) {
        pieces[i] = random_piece(&random);
        starts[i + 1] = starts[i] + pieces[i].duration;
    }
    for (size_t i = 0, count; i < LENGTH; i += count) {
        count = 1 + random_below(&random, (uint32_t)MIN(LENGTH - i, 60));
        assert_ok(pfl_timeline_extend(&timelines, 0, starts[i], pieces + i, count));
    }
    uint32_t near = 0;
    for (int round = 0; round < 300; round++) {
        struct pfl_period period = {starts[random_below(&random, LENGTH + 1)] + random_below(&random, 3) - 1,
                                    starts[random_below(&random, LENGTH + 1)] + random_below(&random, 3) - 1};
        struct visits visits = {.count = 0};
        pfl_timeline_visit((struct pfl_work_reader){&timelines, &near}, 0, period,
                           (struct pfl_work_visitor){keep_piece, NULL, &visits});
        size_t expected = 0;
        for (size_t i = 0; i < LENGTH; i++) {
            int64_t duration = MIN(starts[i + 1], period.to) - MAX(starts[i], period.from);
            if (duration <= 0)
                continue;
            assert_int_equal(visits.pieces[expected].path, pieces[i].path);
            assert_int_equal(visits.pieces[expected++].duration, duration);
        }
        assert_int_equal(visits.count, expected);
    }
}

TEST(a_file_that_cannot_be_made_is_an_error)
{
    RIG(KEPT);
    for (uint32_t index = 0; index < LENGTH; index++)
        set_key(&rig, 0, index, 1);
    setenv("TMPDIR", "/dev/null/none", 1);
    pfl_error *error = pfl_record_store_trim(&rig.store);
    unsetenv("TMPDIR");
    assert_non_null(error);
    assert_non_null(strstr(pfl_error_hint(error), "TMPDIR"));
    pfl_error_free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_past_the_budget_come_back_from_the_file),
        cmocka_unit_test(threads_share_the_records_that_are_on_disk),
        cmocka_unit_test(a_merge_always_takes_the_first_of_the_arrays_next_records),
        cmocka_unit_test(the_nth_send_of_a_queue_meets_its_nth_receive),
        cmocka_unit_test(any_period_of_a_work_log_reads_back_as_it_was_written),
        cmocka_unit_test(a_file_that_cannot_be_made_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
