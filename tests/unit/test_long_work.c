#include "base/long_work.h"
#include "unit.h"

struct item {
    uint32_t key, place;
};

typedef VEC(struct item) item_list;

/** The comparison that cancels `caller`, counted down. */
static size_t comparisons_left;
static struct pfl_caller caller;

static int by_key(const void *left, const void *right)
{
    caller.cancels += --comparisons_left == 0;
    return ORDER(((const struct item *)left)->key, ((const struct item *)right)->key);
}

static void fill(item_list *items, uint32_t count, uint32_t keys)
{
    struct random random = {count + 1};
    for (uint32_t place = 0; place < count; place++)
        assert_ok(VEC_PUSH(items, (struct item){random_below(&random, keys), place}));
}

static void assert_each_once(const item_list *items)
{
    SCOPED_FREE bool *seen = NULL;
    assert_ok(ALLOCATE(seen, items->count));
    for (size_t i = 0; i < items->count; i++) {
        assert_false(seen[items->at[i].place]);
        seen[items->at[i].place] = true;
    }
}

TEST(equal_items_keep_their_order)
{
    for (uint32_t count = 0; count < 200000; count = count < 20 ? count + 1 : count * 3) {
        SCOPED_VEC item_list items = {0};
        fill(&items, count, count / 4 + 1);
        assert_ok(VEC_LONG_SORT(NULL, &items, by_key));
        for (size_t i = 1; i < count; i++) {
            struct item a = items.at[i - 1], b = items.at[i];
            assert_true(a.key != b.key ? a.key < b.key : a.place < b.place);
        }
        assert_each_once(&items);
    }
}

TEST(a_cancel_ends_it_and_loses_no_item)
{
    for (size_t moment = 1000; moment < 5000000; moment += 700000) {
        SCOPED_VEC item_list items = {0};
        fill(&items, 300000, UINT32_MAX);
        struct pfl_job job = pfl_job_begin(&caller);
        comparisons_left = moment;
        pfl_error *error = VEC_LONG_SORT(&job, &items, by_key);
        assert_non_null(error);
        assert_int_equal(error->code, PFL_CANCELLED);
        pfl_error_free(error);
        assert_each_once(&items);
    }
}

static bool give_up(void *user, const char *activity, const char *path, double fraction)
{
    return false;
}

TEST(a_cancel_ends_the_wait_for_a_lock)
{
    struct pfl_caller impatient = {.progress = give_up, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_job holder = pfl_job_begin(&impatient), waiter = pfl_job_begin(&impatient);
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    assert_null(pfl_job_lock(&holder, &lock, "a file"));
    pfl_error *error = pfl_job_lock(&waiter, &lock, "a file");
    assert_int_equal(error->code, PFL_CANCELLED);
    pfl_error_free(error);
    assert_null(pfl_job_check(&holder));
    pthread_mutex_unlock(&lock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_items_keep_their_order),
        cmocka_unit_test(a_cancel_ends_the_wait_for_a_lock),
        cmocka_unit_test(a_cancel_ends_it_and_loses_no_item),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
