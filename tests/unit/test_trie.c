#include "base/trie.h"
#include "unit.h"

enum { LABELS = 4 };

struct node {
    uint32_t hash, children[LABELS];
};

// Grows a tree of arrays and a trie side by side. `hash_mask` spoils the hash.
static void check_against_tree(uint32_t node_count, uint32_t hash_mask)
{
    struct random random = {node_count};
    SCOPED(pfl_trie_free) struct pfl_trie trie = {0};
    SCOPED_FREE struct node *nodes = NULL;
    assert_ok(ALLOCATE(nodes, node_count));
    assert_ok(pfl_trie_reserve(&trie, 1));
    pfl_trie_put(&trie, PFL_NONE, 0, 0, 0);
    for (uint32_t count = 1; count < node_count;) {
        uint32_t parent = random_below(&random, count), label = random_below(&random, LABELS);
        uint32_t hash = (uint32_t)pfl_hash(nodes[parent].hash + 1, label) & hash_mask;
        uint32_t *child = &nodes[parent].children[label];
        assert_int_equal(pfl_trie_find(&trie, parent, label, hash), *child ? *child : PFL_NONE);
        if (!*child) {
            *child = count++;
            nodes[*child].hash = hash;
            assert_ok(pfl_trie_reserve(&trie, 1));
            pfl_trie_put(&trie, parent, label, hash, *child);
        }
        assert_int_equal(pfl_trie_find(&trie, parent, label, hash), *child);
        assert_int_equal(trie.count, count);
    }
}

TEST(nodes_keep_their_numbers)
{
    check_against_tree(120000, UINT32_MAX);
}

TEST(equal_hashes_do_not_merge_nodes)
{
    check_against_tree(500, 0);
}

TEST(reserved_room_takes_that_many_nodes)
{
    SCOPED(pfl_trie_free) struct pfl_trie trie = {0};
    assert_ok(pfl_trie_reserve(&trie, 1000));
    for (uint32_t i = 0; i < 1000; i++)
        pfl_trie_put(&trie, 0, i, UINT32_MAX - i, i);
    assert_fails(pfl_trie_reserve(&trie, UINT32_MAX), PFL_NO_MEMORY);
    assert_int_equal(pfl_trie_find(&trie, 0, 0, UINT32_MAX), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_keep_their_numbers),
        cmocka_unit_test(equal_hashes_do_not_merge_nodes),
        cmocka_unit_test(reserved_room_takes_that_many_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
