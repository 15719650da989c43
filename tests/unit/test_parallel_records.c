#include "subjects/mpi/matching/records.h"
#include "unit.h"

enum { ARRAYS = 5, LENGTH = 1000, BUDGET = 7 * PFL_BLOCK_SIZE };

struct rig {
    struct pfl_record_store store;
    struct pfl_records arrays[ARRAYS];
    int64_t last;
    size_t visits;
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

static pfl_error *visit(void *context, uint32_t array, uint32_t index)
{
    struct rig *rig = context;
    assert_true(*key_at(rig, array, index) >= rig->last);
    rig->last = *key_at(rig, array, index);
    rig->visits++;
    return NULL;
}

TEST(a_merge_visits_every_record_in_order)
{
    SCOPED(free_rig) struct rig rig = {.store.budget = BUDGET};
    struct random random = {2};
    for (uint32_t array = 1; array < ARRAYS; array++)
        for (int64_t index = 0, key = 0; index < LENGTH; index++)
            *key_at(&rig, array, (uint32_t)index) = key += random_below(&random, 10 * array);
    assert_ok(pfl_merge_records(&(struct pfl_record_merge){&rig.store, rig.arrays, ARRAYS, NULL, &rig, visit}));
    assert_int_equal(rig.visits, (ARRAYS - 1) * LENGTH);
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
        cmocka_unit_test(a_merge_visits_every_record_in_order),
        cmocka_unit_test(a_file_that_cannot_be_made_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
