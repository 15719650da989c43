#include "formats/perf/space.h"
#include "unit.h"

enum { SPACES = 4, MOMENTS = 12, ADDRESSES = 48 };

static const struct perf_mapping *newest_over(const struct perf_space *spaces, uint32_t space, uint32_t epoch,
                                              uint64_t address)
{
    if (space == PFL_NONE)
        return NULL;
    for (size_t i = spaces[space].mappings.count; i--;) {
        const struct perf_mapping *mapping = &spaces[space].mappings.at[i];
        if (mapping->since <= epoch && mapping->start <= address && address < mapping->end)
            return mapping;
    }
    return newest_over(spaces, spaces[space].parent, spaces[space].forked, address);
}

static void fill(struct random *random, struct perf_space *spaces, uint32_t number, uint64_t base)
{
    struct perf_space *space = &spaces[number];
    space->parent = number && random_below(random, 4) ? random_below(random, number) : PFL_NONE;
    space->forked = random_below(random, MOMENTS);
    for (uint32_t left = random_below(random, 16), since = 0; left; left--) {
        uint64_t start = random_below(random, ADDRESSES), size = 1 + random_below(random, ADDRESSES / 3);
        since += random_below(random, 2);
        struct perf_mapping mapping = {base + start, base + MIN(start + size, ADDRESSES), .since = since};
        assert_ok(VEC_PUSH(&space->mappings, mapping));
    }
    assert_ok(perf_space_finish(space));
}

static void check_epoch(const struct perf_space *spaces, uint32_t space, uint32_t epoch, uint64_t base)
{
    const struct perf_mapping *expected[ADDRESSES];
    for (uint64_t i = 0; i < ADDRESSES; i++)
        expected[i] = newest_over(spaces, space, epoch, base + i);
    for (uint64_t i = 0; i < ADDRESSES; i++) {
        struct perf_region region = perf_space_find(spaces, space, epoch, base + i);
        assert_true(region.low <= base + i && base + i < region.high);
        for (uint64_t same = MAX(region.low, base); same < MIN(region.high, base + ADDRESSES); same++)
            assert_ptr_equal(region.mapping, expected[same - base]);
    }
}

TEST(the_newest_mapping_holds_throughout_its_region)
{
    struct random random = {1};
    for (int round = 0; round < 100; round++) {
        uint64_t base = round % 2 ? 0 : UINT64_MAX - ADDRESSES;
        struct perf_space spaces[SPACES] = {0};
        for (uint32_t space = 0; space < SPACES; space++) {
            fill(&random, spaces, space, base);
            for (uint32_t epoch = 0; epoch < MOMENTS; epoch++)
                check_epoch(spaces, space, epoch, base);
        }
        for (uint32_t space = 0; space < SPACES; space++)
            perf_space_free(&spaces[space]);
    }
}

TEST(an_empty_mapping_covers_nothing)
{
    SCOPED(perf_space_free) struct perf_space space = {.parent = PFL_NONE};
    assert_ok(VEC_PUSH(&space.mappings, (struct perf_mapping){.start = 5, .end = 5}));
    assert_ok(perf_space_finish(&space));
    for (uint64_t address = 4; address <= 6; address++)
        assert_null(perf_space_find(&space, 0, 0, address).mapping);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_newest_mapping_holds_throughout_its_region),
        cmocka_unit_test(an_empty_mapping_covers_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
