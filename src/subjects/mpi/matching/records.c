#include "subjects/mpi/matching/records.h"

#include "base/pages.h"

/** The first slabs are small, since most traces need no more. Each later one is a huge page. */
enum { SMALL_SLABS = 8, SMALL_SLAB = 128 << 10, CACHE_LINE = 64 };

static _Alignas(CACHE_LINE) char zeros[PFL_SMALLEST_BLOCK << PFL_MOST_DOUBLINGS];

static char *line_at(char *memory)
{
    return memory + -(uintptr_t)memory % CACHE_LINE;
}

pfl_error *pfl_record_store_init(struct pfl_record_store *store, const struct pfl_job *job, size_t count,
                                 struct pfl_record_limits limits)
{
    *store = (struct pfl_record_store){.job = job, .limits = limits, .lock = PTHREAD_MUTEX_INITIALIZER};
    store->memory = pfl_allocate(count + 1, sizeof *store->arrays);
    if (!store->memory)
        return pfl_no_memory();
    store->arrays = (struct pfl_records *)line_at(store->memory);
    store->count = count;
    return NULL;
}

void pfl_record_store_free(struct pfl_record_store *store)
{
    for (size_t i = 0; i < store->slabs.count; i++)
        free(store->slabs.at[i]);
    for (size_t i = 0; i < store->count; i++)
        free(store->arrays[i].blocks.at);
    free(store->slabs.at);
    free(store->memory);
    pfl_input_close(&store->file);
    pfl_error_free(store->error);
    pthread_mutex_destroy(&store->lock);
}

static void fail(struct pfl_record_store *store, pfl_error *error)
{
    pfl_error *none = NULL;
    if (!atomic_compare_exchange_strong(&store->error, &none, error))
        pfl_error_free(error);
}

static void add_spare(struct pfl_record_store *store, char *block)
{
    memcpy(block, &store->spare, sizeof store->spare);
    store->spare = block;
}

// The lock is let go while the kernel clears the slab, which takes long.
static pfl_error *add_slab(struct pfl_record_store *store)
{
    size_t size = store->slabs.count < SMALL_SLABS ? SMALL_SLAB : PFL_LARGE_PAGE;
    pthread_mutex_unlock(&store->lock);
    SCOPED_FREE char *slab = pfl_allocate_large(size);
    if (slab)
        pfl_claim_pages(slab, 1);
    pthread_mutex_lock(&store->lock);
    if (!slab)
        return pfl_no_memory();
    TRY(VEC_PUSH(&store->slabs, slab));
    char *end = slab + size, *first = line_at(TAKE(slab));
    for (size_t i = (size_t)(end - first) / pfl_block_size(store); i--;)
        add_spare(store, first + i * pfl_block_size(store));
    return NULL;
}

static pfl_error *take_spare(struct pfl_record_store *store, char **out, bool *is_guest)
{
    pthread_mutex_lock(&store->lock);
    pfl_error *error = store->spare ? NULL : add_slab(store);
    if (!error) {
        *out = store->spare;
        memcpy(&store->spare, *out, sizeof store->spare);
        *is_guest = store->kept >= store->limits.kept;
        store->overflowed |= *is_guest;
        *(*is_guest ? &store->guests : &store->kept) += pfl_block_size(store);
    }
    pthread_mutex_unlock(&store->lock);
    return error;
}

static void drop_guest(struct pfl_record_store *store, char *block)
{
    add_spare(store, block);
    store->guests -= pfl_block_size(store);
}

// Two readers may load a block at once. The second gives its copy back.
static pfl_error *load(struct pfl_record_store *store, struct pfl_records *records, size_t number)
{
    struct pfl_record_block *block = &records->blocks.at[number];
    char *at;
    bool is_guest;
    TRY(take_spare(store, &at, &is_guest));
    if (block->place) {
        struct pfl_input own = {store->file.path, store->file.fd, .base = block->place - 1,
                                .size = pfl_block_size(store)};
        TRY(pfl_input_read(&own, 0, at, pfl_block_size(store), "a block of records"));
    } else {
        memset(at, 0, pfl_block_size(store));
    }
    if (!is_guest) {
        block->at = at;
        return NULL;
    }
    pthread_mutex_lock(&store->lock);
    if (block->at) {
        drop_guest(store, at);
    } else {
        block->next_guest = records->first_guest;
        records->first_guest = (uint32_t)number + 1;
        records->guests++;
        block->at = at;
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

const void *pfl_record_load(struct pfl_record_store *store, struct pfl_records *records, size_t block, size_t offset)
{
    if (store->error || block >= records->blocks.count || !records->blocks.at[block].place)
        return zeros;
    pfl_error *error = load(store, records, block);
    if (!error)
        return records->blocks.at[block].at + offset;
    fail(store, error);
    return zeros;
}

void *pfl_record_load_to_write(struct pfl_record_store *store, struct pfl_records *records, size_t block, size_t offset)
{
    static _Thread_local _Alignas(int64_t) char scrap[PFL_SMALLEST_BLOCK];
    pfl_error *error = VEC_EXTEND(&records->blocks, block + 1, 0);
    if (!error && !store->error && !records->blocks.at[block].at)
        error = load(store, records, block);
    if (error)
        fail(store, error);
    if (store->error)
        return memset(scrap, 0, sizeof scrap);
    records->blocks.at[block].changed = true;
    return records->blocks.at[block].at + offset;
}

static pfl_error *extend_file(struct pfl_record_store *store, size_t size, uint64_t *start)
{
    pthread_mutex_lock(&store->lock);
    pfl_error *error = store->file.owns_fd ? NULL : pfl_input_create_temporary("a temporary file", &store->file);
    *start = store->file.size;
    store->file.size += size;
    pthread_mutex_unlock(&store->lock);
    return error;
}

static pfl_error *write_at(const struct pfl_record_store *store, uint64_t start, const char *bytes, size_t size)
{
    return pfl_input_append(&(struct pfl_input){store->file.path, store->file.fd, .size = start}, bytes, size);
}

// Blocks that are new to the file go there in one write, which costs the kernel far less.
static pfl_error *write_guests(struct pfl_record_store *store, struct pfl_records *records, uint32_t first)
{
    struct pfl_record_block *blocks = records->blocks.at;
    size_t size = 0, block_size = pfl_block_size(store);
    for (uint32_t link = first; link; link = blocks[link - 1].next_guest) {
        const struct pfl_record_block *block = &blocks[link - 1];
        size += block->place ? 0 : block_size;
        if (block->place && block->changed)
            TRY(write_at(store, block->place - 1, block->at, block_size));
    }
    if (!size)
        return NULL;
    uint64_t start;
    TRY(extend_file(store, size, &start));
    SCOPED_FREE char *joined = malloc(size);
    if (!joined)
        return pfl_no_memory();
    size_t left = size;
    for (uint32_t link = first; link; link = blocks[link - 1].next_guest) {
        struct pfl_record_block *block = &blocks[link - 1];
        if (block->place)
            continue;
        left -= block_size;
        memcpy(joined + left, block->at, block_size);
        block->place = start + left + 1;
    }
    return write_at(store, start, joined, size);
}

// Takes the guests from a link of their list on.
static pfl_error *send_back(struct pfl_record_store *store, struct pfl_records *records, uint32_t *link)
{
    if (!*link)
        return NULL;
    pfl_error *error = write_guests(store, records, *link);
    if (error && error->code != PFL_NO_MEMORY)
        return pfl_error_with_hint(error,
                                   "a large trace's messages are matched there; set TMPDIR to a folder with room");
    TRY(error);
    pthread_mutex_lock(&store->lock);
    for (struct pfl_record_block *block; *link; *link = block->next_guest, records->guests--) {
        block = &records->blocks.at[*link - 1];
        drop_guest(store, block->at);
        block->at = NULL;
        block->changed = false;
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

pfl_error *pfl_records_trim(struct pfl_record_store *store, struct pfl_records *records)
{
    TRY(pfl_record_store_check(store));
    if (records->first_guest)
        TRY(send_back(store, records, &records->blocks.at[records->first_guest - 1].next_guest));
    return pfl_job_check(store->job);
}

static bool is_crowded(struct pfl_record_store *store)
{
    pthread_mutex_lock(&store->lock);
    bool crowded = store->guests > store->limits.guests;
    pthread_mutex_unlock(&store->lock);
    return crowded;
}

pfl_error *pfl_record_store_trim(struct pfl_record_store *store)
{
    TRY(pfl_record_store_check(store));
    for (size_t i = 0, count = store->overflowed && is_crowded(store) ? store->count : 0; i < count; i++)
        TRY(send_back(store, &store->arrays[i], &store->arrays[i].first_guest));
    return pfl_job_check(store->job);
}

struct running {
    struct pfl_record_store *store;
    const struct pfl_pipeline *pipeline;
    bool ended;
};

static pfl_error *fetch(void *context, size_t index, unsigned slot, bool *end)
{
    struct running *running = context;
    TRY(pfl_record_store_check(running->store));
    TRY(pfl_job_check(running->store->job));
    *end = is_crowded(running->store);
    if (*end)
        return NULL;
    TRY(running->pipeline->fetch(running->pipeline->context, index, slot, &running->ended));
    *end = running->ended;
    return NULL;
}

static pfl_error *work(void *context, size_t index, unsigned slot)
{
    const struct pfl_pipeline *pipeline = ((struct running *)context)->pipeline;
    return pipeline->work ? pipeline->work(pipeline->context, index, slot) : NULL;
}

static pfl_error *commit(void *context, size_t index, unsigned slot)
{
    const struct running *running = context;
    TRY(pfl_record_store_check(running->store));
    return running->pipeline->commit(running->pipeline->context, index, slot);
}

pfl_error *pfl_record_store_run(struct pfl_record_store *store, const struct pfl_pipeline *pipeline)
{
    for (struct running running = {store, pipeline}; !running.ended;) {
        TRY(pfl_record_store_trim(store));
        TRY(pfl_pool_run(store->job->caller->pool, &(struct pfl_pipeline){&running, SIZE_MAX, pipeline->slots, fetch,
                                                                          work, commit, pipeline->commits_on_caller}));
    }
    return pfl_record_store_check(store);
}
