#include "symbols/address_sort.h"
#include "unit.h"

struct item {
    uint64_t address, turn, more;
};

static int by_address_then_turn(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->turn, b->turn);
}

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return *state ^ *state >> 32;
}

static void agrees_with_qsort_and_a_plain_search(void **state)
{
    static const size_t counts[] = {0, 1, 2, 47, 48, 49, 3000};
    static struct item items[3000], expected[3000];
    uint64_t seed = 1;
    struct pfl_address_guide guide = {0};
    for (size_t round = 0; round < COUNT_OF(counts) * 64; round++) {
        size_t count = counts[round / 64];
        uint64_t lowest = next_random(&seed);
        for (size_t i = 0; i < count; i++)
            expected[i] = items[i] = (struct item){lowest + (next_random(&seed) >> round % 64), i, ~i};
        qsort(expected, count, sizeof *expected, by_address_then_turn);
        assert_ok(pfl_sort_by_address(items, count, sizeof *items));
        assert_memory_equal(items, expected, sizeof items);
        assert_ok(pfl_address_guide_make(items, count, sizeof *items, &guide));
        for (size_t tries = 0; tries < 200; tries++) {
            uint64_t address = (count ? items[next_random(&seed) % count].address : 0) + tries % 3 - 1;
            address = tries % 10 ? address : next_random(&seed);
            size_t up_to = FIRST_WITHOUT(i, 0, count, items[i].address <= address);
            assert_int_equal(pfl_count_up_to_address(items, count, sizeof *items, address), up_to);
            assert_int_equal(pfl_guided_count(&guide, items, count, sizeof *items, address), up_to);
        }
    }
    free(guide.below);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_qsort_and_a_plain_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
