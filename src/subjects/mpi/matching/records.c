#include "subjects/mpi/matching/records.h"

/** A slab is large enough for huge pages. The first is small, since most traces need no other. */
enum { FIRST_SLAB = 128, SLAB_BLOCKS = 2048, RECORDS_PER_CHECK = 1 << 16, AHEAD = 3, AHEAD_BACKWARDS = 6 };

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
    pfl_error *error = oldest->unchanged ? NULL : write_block(store, block);
    if (error)
        return pfl_error_with_hint(error,
                                   "a large trace's messages are matched there; set TMPDIR to a folder with room");
    *out = TAKE(block->at);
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
    store->error = store->error ? store->error : load(store, records, block);
    return store->error ? memset(store->blank, 0, sizeof store->blank) : records->blocks.at[block].at;
}

struct head {
    int64_t key;
    uint32_t array, index;
};

static inline bool precedes(struct head a, struct head b)
{
    return (a.key < b.key) | ((a.key == b.key) & (a.array < b.array));
}

static void sift_down(struct head *heap, size_t count, size_t at, struct head head)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], head))
            break;
        heap[at] = heap[child];
    }
    heap[at] = head;
}

// `index` counts the visits to the array.
static uint32_t place_of(const struct pfl_record_merge *merge, uint32_t array, uint32_t index)
{
    return merge->backwards ? merge->arrays[array].count - 1 - index : index;
}

static struct head head_at(const struct pfl_record_merge *merge, uint32_t array, uint32_t index)
{
    uint32_t place = place_of(merge, array, index), last = (PFL_BLOCK_RECORDS - 1) >> merge->store->halvings;
    const char *record = pfl_record_at(merge->store, &merge->arrays[array], place);
    if (!merge->backwards && (place & last) + AHEAD <= last) // There are more streams than the hardware follows.
        __builtin_prefetch(record + AHEAD * PFL_RECORD_SIZE);
    if (merge->backwards && place >= AHEAD_BACKWARDS)
        pfl_record_prefetch(merge->store, &merge->arrays[array], place - AHEAD_BACKWARDS);
    int64_t key = *(const int64_t *)record;
    return (struct head){merge->backwards ? ~key : key, array, index};
}

pfl_error *pfl_merge_records(const struct pfl_record_merge *merge)
{
    SCOPED_FREE struct head *heap = NULL;
    TRY(ALLOCATE(heap, merge->count));
    size_t count = 0;
    for (uint32_t array = 0; array < merge->count; array++)
        if (merge->arrays[array].count)
            heap[count++] = head_at(merge, array, 0);
    for (size_t at = count / 2; at--;)
        sift_down(heap, count, at, heap[at]);
    for (size_t visits = 1; count && !merge->store->error; visits++) {
        struct head first = heap[0];
        TRY(merge->visit(merge->context, first.array, place_of(merge, first.array, first.index)));
        bool more = first.index + 1 < merge->arrays[first.array].count;
        struct head next = more ? head_at(merge, first.array, first.index + 1) : heap[--count];
        sift_down(heap, count, 0, next);
        if (visits % RECORDS_PER_CHECK == 0)
            TRY(pfl_job_check(merge->job));
    }
    return pfl_record_store_check(merge->store);
}
