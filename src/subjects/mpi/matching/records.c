#include "subjects/mpi/matching/records.h"

/** A slab is so large that nearly all of it gets huge pages. The first is small, since most traces need no other. */
enum { FIRST_SLAB = 128, SLAB_BLOCKS = 12288, KEYS_AT_ONCE = 7 };

static size_t block_size(const struct pfl_record_store *store)
{
    return (size_t)PFL_BLOCK_SIZE >> store->halvings;
}

void pfl_record_store_free(struct pfl_record_store *store)
{
    for (size_t i = 0; i < store->slabs.count; i++)
        free(store->slabs.at[i]);
    free(store->slabs.at);
    free(store->loaded.at);
    pfl_input_close(&store->file);
    pfl_error_free(store->error);
}

void pfl_record_store_seal(struct pfl_record_store *store)
{
    store->shared = !store->file.size && !store->error;
}

unsigned pfl_record_store_slots(const struct pfl_record_store *store, unsigned most)
{
    return store->shared ? pfl_pool_slots(store->job->caller->pool, most) : 1;
}

void pfl_record_store_allow_writes(struct pfl_record_store *store)
{
    for (size_t i = 0; i < store->loaded.count; i++)
        store->loaded.at[i].unchanged = false;
}

static pfl_error *add_slot(struct pfl_record_store *store, struct pfl_loaded_block slot, char **out)
{
    size_t count = store->loaded.count, within = count < FIRST_SLAB ? count : (count - FIRST_SLAB) % SLAB_BLOCKS;
    if (!within) {
        SCOPED_FREE char *slab = NULL;
        TRY(ALLOCATE(slab, (size_t)(count ? SLAB_BLOCKS : FIRST_SLAB) * block_size(store)));
        TRY(VEC_PUSH(&store->slabs, TAKE(slab)));
    }
    *out = store->slabs.at[store->slabs.count - 1] + within * block_size(store);
    return VEC_PUSH(&store->loaded, slot);
}

static pfl_error *write_block(struct pfl_record_store *store, struct pfl_record_block *block)
{
    if (!store->file.owns_fd)
        TRY(pfl_input_create_temporary("a temporary file", &store->file));
    if (block->place) {
        struct pfl_input up_to_block = store->file;
        up_to_block.size = block->place - 1;
        return pfl_input_append(&up_to_block, block->at, block_size(store));
    }
    block->place = store->file.size + 1;
    return pfl_input_append(&store->file, block->at, block_size(store));
}

// Arrays are gone through in order, so the block that came in first is the one least likely to be needed.
static pfl_error *reuse_slot(struct pfl_record_store *store, struct pfl_loaded_block slot, char **out)
{
    struct pfl_loaded_block *oldest = &store->loaded.at[store->oldest];
    struct pfl_record_block *block = &oldest->owner->blocks.at[oldest->block];
    *out = block->at;
    pfl_error *error = oldest->unchanged ? NULL : write_block(store, block);
    if (error)
        return pfl_error_with_hint(error,
                                   "a large trace's messages are matched there; set TMPDIR to a folder with room");
    block->at = NULL;
    *oldest = slot;
    store->oldest = (store->oldest + 1) % store->loaded.count;
    return NULL;
}

static pfl_error *load(struct pfl_record_store *store, struct pfl_records *records, size_t number)
{
    TRY(VEC_EXTEND(&records->blocks, number + 1, 0));
    TRY(pfl_job_check(store->job));
    struct pfl_record_block *block = &records->blocks.at[number];
    struct pfl_loaded_block slot = {records, number, records->read_only && block->place};
    char *at;
    TRY(store->loaded.count * block_size(store) < store->budget ? add_slot(store, slot, &at)
                                                                : reuse_slot(store, slot, &at));
    if (block->place)
        TRY(pfl_input_read(&store->file, block->place - 1, at, block_size(store), "a block of records"));
    else if (store->file.size) // Before that, slots are new, and zeroed.
        memset(at, 0, block_size(store));
    block->at = at;
    return NULL;
}

char *pfl_record_store_load(struct pfl_record_store *store, struct pfl_records *records, size_t block)
{
    if (store->shared) // No record of this block was ever written.
        return store->blank;
    store->error = store->error ? store->error : load(store, records, block);
    return store->error ? memset(store->blank, 0, sizeof store->blank) : records->blocks.at[block].at;
}

/** An array's next record. As one number, it orders by key and then by array. */
struct pfl_merge_head {
    uint64_t key;
    uint64_t place; /**< The array, above how many of its records have been listed. UINT64_MAX after the last. */
};

/** The next keys of an array, as numbers that rise in the merge's order. These follow the heads in memory. */
struct keys {
    uint64_t of[KEYS_AT_ONCE];
    uint64_t left; /**< How many records the array has from the first of these on. */
};

static inline uint32_t index_of(const struct pfl_record_merge *merge, uint32_t array, uint32_t listed)
{
    return merge->backwards ? merge->arrays[array].count - 1 - listed : listed;
}

// With many arrays, each visit to one misses the cache several times. So the keys are read a few at a time.
static void read_keys(const struct pfl_record_merge *merge, uint32_t array, uint32_t listed, struct keys *keys)
{
    struct pfl_records *records = &merge->arrays[array];
    keys->left = records->count - listed;
    for (uint32_t i = 0; i < MIN(keys->left, KEYS_AT_ONCE); i++) {
        uint64_t key = *(const uint64_t *)pfl_record_at(merge->store, records, index_of(merge, array, listed + i));
        keys->of[i] = key ^ (merge->backwards ? INT64_MAX : UINT64_C(1) << 63);
        if (keys->left - i > KEYS_AT_ONCE)
            pfl_record_prefetch(merge->store, records, index_of(merge, array, listed + i + KEYS_AT_ONCE));
    }
}

static inline struct pfl_merge_head head_at(const struct pfl_record_merge *merge, uint32_t array, uint32_t listed)
{
    struct keys *keys = (struct keys *)(merge->heads + merge->count) + array;
    if (listed % KEYS_AT_ONCE == 0)
        read_keys(merge, array, listed, keys);
    if (listed % KEYS_AT_ONCE == keys->left)
        return (struct pfl_merge_head){UINT64_MAX, UINT64_MAX};
    return (struct pfl_merge_head){keys->of[listed % KEYS_AT_ONCE], (uint64_t)array << 32 | listed};
}

// Leaves the later head in `*loser`, and returns the earlier. No CPU could predict a branch here.
static inline struct pfl_merge_head play(struct pfl_merge_head *loser, struct pfl_merge_head head)
{
    struct pfl_merge_head other = *loser;
    uint64_t swaps = -(uint64_t)(((unsigned __int128)other.key << 64 | other.place) <
                                 ((unsigned __int128)head.key << 64 | head.place));
    uint64_t key = (other.key ^ head.key) & swaps, place = (other.place ^ head.place) & swaps;
    *loser = (struct pfl_merge_head){other.key ^ key, other.place ^ place};
    return (struct pfl_merge_head){head.key ^ key, head.place ^ place};
}

// The heads form a tournament. Node N holds the loser between the winners of 2N and 2N + 1, and node 0 the winner of
// all. The arrays are the nodes from `count` on.
static struct pfl_merge_head first_winner(const struct pfl_record_merge *merge, size_t node)
{
    if (node >= merge->count)
        return head_at(merge, (uint32_t)(node - merge->count), 0);
    merge->heads[node] = first_winner(merge, 2 * node);
    return play(&merge->heads[node], first_winner(merge, 2 * node + 1));
}

pfl_error *pfl_merge_next(struct pfl_record_merge *merge, struct pfl_record_place *out, size_t most, size_t *count)
{
    *count = 0;
    if (!merge->count)
        return NULL;
    if (!merge->heads) {
        TRY(ALLOCATE(merge->heads, merge->count * (1 + sizeof(struct keys) / sizeof *merge->heads)));
        merge->heads[0] = first_winner(merge, 1);
    }
    const struct pfl_record_merge own = *merge;
    struct pfl_merge_head first = own.heads[0];
    size_t found = 0;
    for (; found < most && first.place != UINT64_MAX; found++) {
        uint32_t array = (uint32_t)(first.place >> 32), listed = (uint32_t)first.place;
        out[found] = (struct pfl_record_place){array, listed};
        first = head_at(&own, array, listed + 1);
        for (size_t node = (own.count + array) / 2; node; node /= 2)
            first = play(&own.heads[node], first);
    }
    own.heads[0] = first;
    for (struct pfl_record_place *place = out; place < out + found; place++) {
        place->index = index_of(&own, place->array, place->index);
        pfl_record_prefetch(own.store, &own.arrays[place->array], place->index);
    }
    *count = found;
    TRY(pfl_job_check(own.store->job));
    return pfl_record_store_check(own.store);
}
