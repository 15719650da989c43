#include "table/tree.h"
#include "unit.h"

enum { MOST_NODES = 60 };

static bool is_within(const struct pfl_node *nodes, uint32_t node, uint32_t ancestor)
{
    while (node > ancestor)
        node = nodes[node].parent;
    return node == ancestor;
}

static void check_weighing(struct random *random, const struct pfl_node *nodes, struct pfl_tree *tree)
{
    struct pfl_cost own[MOST_NODES] = {0};
    pfl_tree_clear(tree);
    for (uint32_t i = 0; i < tree->count * 2; i++) {
        uint32_t node = random_below(random, tree->count), weight = random_below(random, UINT32_MAX);
        pfl_tree_add(tree, node, (struct pfl_cost){1, weight});
        own[node] = (struct pfl_cost){own[node].count + 1, own[node].weight + weight};
    }
    pfl_tree_sum(tree);
    for (uint32_t node = 0; node < tree->count; node++) {
        uint32_t place = tree->places[node];
        struct pfl_cost total = {0};
        for (uint32_t other = 0; other < tree->count; other++) {
            bool within = is_within(nodes, other, node);
            assert_int_equal(tree->places[other] >= place && tree->places[other] < tree->ends[place], within);
            if (within)
                total = (struct pfl_cost){total.count + own[other].count, total.weight + own[other].weight};
        }
        assert_int_equal(tree->labels[place], nodes[node].label);
        assert_int_equal(pfl_tree_self(tree, place).count, own[node].count);
        assert_int_equal(pfl_tree_self(tree, place).weight, own[node].weight);
        assert_int_equal(pfl_tree_total(tree, place).count, total.count);
        assert_int_equal(pfl_tree_total(tree, place).weight, total.weight);
    }
}

static int highest_first(uint32_t a, uint32_t b, const void *context)
{
    (void)context;
    return ORDER(b, a);
}

TEST(ranges_and_totals_agree_with_walking_up)
{
    struct random random = {1};
    for (uint32_t round = 0; round < 3 * MOST_NODES; round++) {
        uint32_t count = 1 + round % MOST_NODES;
        struct pfl_node nodes[MOST_NODES] = {{0}};
        for (uint32_t i = 1; i < count; i++)
            nodes[i] = (struct pfl_node){random_below(&random, 2) ? i - 1 : random_below(&random, i), 100 + i};
        SCOPED(pfl_tree_free) struct pfl_tree tree = {0};
        for (uint32_t i = 1, node; i < 2 * count - 1; i++) { // The second time round, each is found.
            uint32_t wanted = i < count ? i : i - count + 1;
            assert_ok(pfl_tree_child(&tree, nodes[wanted].parent, nodes[wanted].label, &node));
            assert_int_equal(node, wanted);
        }
        assert_ok(pfl_tree_lay_out(&tree, round % 2 ? highest_first : NULL, NULL));
        for (uint32_t a = 1; a < count; a++)
            for (uint32_t b = a + 1; b < count; b++)
                if (nodes[a].parent == nodes[b].parent)
                    assert_int_equal(tree.places[a] > tree.places[b], round % 2);
        check_weighing(&random, nodes, &tree);
        check_weighing(&random, nodes, &tree);
    }
}

TEST(a_very_deep_tree_needs_no_stack)
{
    enum { DEPTH = 500000 };
    SCOPED(pfl_tree_free) struct pfl_tree tree = {0};
    for (uint32_t i = 1; i < DEPTH; i++)
        assert_ok(pfl_tree_append(&tree, i - 1, 0));
    assert_ok(pfl_tree_add_weight(&tree, DEPTH - 1, 9));
    assert_ok(pfl_tree_lay_out(&tree, NULL, NULL));
    assert_int_equal(pfl_tree_total(&tree, 0).weight, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_and_totals_agree_with_walking_up),
        cmocka_unit_test(a_very_deep_tree_needs_no_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
