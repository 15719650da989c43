#include "subjects/mpi/matching/work.h"
#include "unit.h"

enum { ARRAYS = 5, LENGTH = 1000, BUDGET = 7 * PFL_BLOCK_SIZE };

struct rig {
    struct pfl_record_store store;
    struct pfl_records arrays[ARRAYS];
};

static void free_rig(struct rig *rig)
{
    pfl_record_store_free(&rig->store);
    for (size_t i = 0; i < ARRAYS; i++)
        free(rig->arrays[i].blocks.at);
}

static int64_t *key_at(struct rig *rig, uint32_t array, uint32_t index)
{
    return pfl_record_at(&rig->store, &rig->arrays[array], index);
}

TEST(records_past_the_budget_come_back_from_the_file)
{
    SCOPED(free_rig) struct rig rig = {.store.budget = BUDGET};
    int64_t model[ARRAYS][LENGTH] = {0};
    struct random random = {1};
    for (int i = 0; i < 4 * LENGTH; i++) {
        uint32_t array = random_below(&random, ARRAYS), index = random_below(&random, LENGTH);
        assert_int_equal(*key_at(&rig, array, index), model[array][index]);
        *key_at(&rig, array, index) = model[array][index] = (int64_t)random_bits(&random);
    }
    assert_ok(pfl_record_store_check(&rig.store));
    assert_int_equal(rig.store.loaded.count * PFL_BLOCK_SIZE, BUDGET);
    assert_in_range(rig.store.file.size, 1, ARRAYS * (LENGTH / PFL_BLOCK_RECORDS + 1) * PFL_BLOCK_SIZE);
}

TEST(read_only_records_keep_what_was_written_last)
{
    SCOPED(free_rig) struct rig rig = {.store.budget = BUDGET};
    for (int64_t turn = 1; turn <= 2; turn++)
        for (uint32_t index = 0; index < LENGTH; index++)
            *key_at(&rig, 0, index) = turn * index;
    rig.arrays[0].read_only = true;
    for (uint32_t index = 0; index < 3 * LENGTH; index++)
        assert_int_equal(*key_at(&rig, 0, index % LENGTH), 2 * (index % LENGTH));
    assert_ok(pfl_record_store_check(&rig.store));
}

TEST(a_merge_lists_every_record_in_order_either_way)
{
    SCOPED(free_rig) struct rig rig = {.store.budget = BUDGET};
    struct random random = {2};
    for (uint32_t array = 1; array < ARRAYS; array++)
        for (int64_t index = 0, key = -LENGTH; index < LENGTH; index++)
            *key_at(&rig, array, (uint32_t)index) = key += random_below(&random, 10 * array);
    for (int backwards = 0; backwards < 2; backwards++) {
        struct pfl_record_merge merge = {&rig.store, rig.arrays, ARRAYS, backwards};
        struct pfl_record_place places[77];
        uint32_t listed[ARRAYS] = {0}, last_array = 0;
        int64_t last = INT64_MIN;
        for (size_t count = 1; count;) {
            assert_ok(pfl_merge_next(&merge, places, COUNT_OF(places), &count));
            for (const struct pfl_record_place *place = places; place < places + count; place++) {
                assert_int_equal(backwards ? LENGTH - 1 - place->index : place->index, listed[place->array]++);
                int64_t key = *key_at(&rig, place->array, place->index) * (backwards ? -1 : 1);
                assert_true(key > last || (key == last && place->array >= last_array));
                last = key;
                last_array = place->array;
            }
        }
        free(merge.heads);
        for (uint32_t array = 0; array < ARRAYS; array++)
            assert_int_equal(listed[array], array ? LENGTH : 0);
    }
}

struct visits {
    struct pfl_work pieces[LENGTH];
    size_t count;
};

static void keep_piece(void *context, uint32_t path, int64_t duration)
{
    struct visits *visits = context;
    visits->pieces[visits->count++] = (struct pfl_work){path, duration};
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
    SCOPED(free_rig) struct rig rig = {.store.budget = (size_t)2 * PFL_BLOCK_SIZE};
    struct pfl_track_work track = {0};
    struct pfl_timelines timelines = {&rig.store, &track};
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
        pfl_timeline_visit((struct pfl_work_reader){&timelines, &near}, 0, period, keep_piece, &visits);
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
    free(track.records.blocks.at);
}

TEST(a_file_that_cannot_be_made_is_an_error)
{
    SCOPED(free_rig) struct rig rig = {.store.budget = BUDGET};
    setenv("TMPDIR", "/dev/null/none", 1);
    for (uint32_t index = 0; index < LENGTH; index++)
        *key_at(&rig, 0, index) = 1;
    unsetenv("TMPDIR");
    assert_non_null(rig.store.error);
    assert_non_null(strstr(pfl_error_hint(rig.store.error), "TMPDIR"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_past_the_budget_come_back_from_the_file),
        cmocka_unit_test(read_only_records_keep_what_was_written_last),
        cmocka_unit_test(a_merge_lists_every_record_in_order_either_way),
        cmocka_unit_test(any_period_of_a_work_log_reads_back_as_it_was_written),
        cmocka_unit_test(a_file_that_cannot_be_made_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
