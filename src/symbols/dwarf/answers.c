// A file in the cache is a header, the answers by address, their places, and the strings that those point into.
#include "symbols/dwarf/answers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/map.h"
#include "base/shortage.h"
#include "base/text.h"
#include "symbols/address_sort.h"
#include "symbols/cache.h"

/** Raise it when the layout changes, or what the reader answers. */
enum { VERSION = 2 };
enum { SMALLEST_KEPT = 16 << 20, LARGEST_FILE = 64 << 20, LARGEST_FOLDER = 512 << 20, MOST_ADDED_PLACES = 1 << 19 };

#define FOLDER "dwarf-answers/"

struct header {
    uint64_t checksum; /**< Of all that follows it. */
    uint64_t stamp;    /**< Of the version, and of the files that the answers are from. */
    uint64_t answers, places, text_size;
};

struct answer {
    uint64_t address;
    uint32_t first_place;
    uint16_t place_count, has_lines;
};

struct stored_place {
    uint64_t own_copy;
    uint32_t function, file, unit; /**< Offsets of strings; 0 for none. */
    uint32_t line;
};

struct pfl_answers {
    struct pfl_buffer path;
    uint64_t stamp;
    pthread_mutex_t lock;

    atomic_bool is_loaded;
    char *bytes;
    size_t count;
    const struct answer *kept;
    const struct stored_place *kept_places;
    const char *text;

    VEC(struct answer) added;
    VEC(struct pfl_place) added_places;
};

// A build may have several debug files, of which one tells more, so the answers hold only for the file that gave them.
// The time of its status is left out, since debuginfod's client changes that at each use.
static uint64_t stamp_of(const struct pfl_elf *file, uint64_t seed)
{
    struct stat status;
    if (!file->path || stat(file->path, &status) != 0)
        return seed;
    int64_t facts[] = {(int64_t)status.st_ino, status.st_size, pfl_file_time(status.st_mtim)};
    return XXH64(facts, sizeof facts, seed);
}

pfl_error *pfl_answers_create(const struct pfl_elf *file, const struct pfl_elf *shared, uint64_t info_size,
                              struct pfl_answers **out)
{
    SCOPED_BUFFER(path);
    if (info_size < SMALLEST_KEPT || !file->build_id.size || !pfl_cache_path(&path, FOLDER))
        return pfl_buffer_check(&path);
    pfl_put_hex(&path, file->build_id);
    pfl_buffer_cstr(&path);
    TRY(pfl_buffer_check(&path));
    TRY(ALLOCATE(*out, 1));
    char release[32] = {0};
    strncpy(release, pfl_version(), sizeof release - 1);
    (*out)->stamp = stamp_of(file, stamp_of(shared, XXH64(release, sizeof release, VERSION)));
    (*out)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    (*out)->path = path;
    path = (struct pfl_buffer){0};
    return NULL;
}

static uint64_t checksum_of(const struct header *header, const void *answers, const void *places, const char *text)
{
    uint64_t sum = XXH64(&header->stamp, sizeof *header - sizeof header->checksum, 0);
    sum = XXH64(answers, header->answers * sizeof(struct answer), sum);
    return XXH64(text, header->text_size, XXH64(places, header->places * sizeof(struct stored_place), sum));
}

static bool points_inside(const struct pfl_answers *answers, const struct header *header)
{
    bool good = header->text_size && !answers->text[header->text_size - 1];
    for (size_t i = 0; i < header->answers; i++)
        good &= (uint64_t)answers->kept[i].first_place + answers->kept[i].place_count <= header->places;
    for (size_t i = 0; i < header->places; i++) {
        const struct stored_place *place = &answers->kept_places[i];
        good &= MAX(place->function, MAX(place->file, place->unit)) < header->text_size;
    }
    return good;
}

static pfl_error *read_kept(struct pfl_answers *answers)
{
    SCOPED_INPUT(file);
    TRY(pfl_input_open(answers->path.at, &file));
    struct header header;
    TRY(pfl_input_read(&file, 0, &header, sizeof header, "the header"));
    uint64_t size = file.size - sizeof header, places_at = header.answers * sizeof(struct answer);
    uint64_t text_at = places_at + header.places * sizeof(struct stored_place);
    if (header.stamp != answers->stamp || size > 2 * (uint64_t)LARGEST_FILE || header.answers > size ||
        header.places > size || text_at > size || header.text_size != size - text_at)
        return NULL;
    TRY(ALLOCATE(answers->bytes, size));
    TRY(pfl_input_read(&file, sizeof header, answers->bytes, size, "the answers"));
    answers->kept = (const void *)answers->bytes;
    answers->kept_places = (const void *)(answers->bytes + places_at);
    answers->text = answers->bytes + text_at;
    if (header.checksum == checksum_of(&header, answers->kept, answers->kept_places, answers->text) &&
        points_inside(answers, &header))
        answers->count = header.answers;
    return NULL;
}

static const struct answer *find_kept(struct pfl_answers *answers, uint64_t address, bool with_lines)
{
    if (unlikely(!answers->is_loaded)) {
        pthread_mutex_lock(&answers->lock);
        pfl_error_free(answers->is_loaded ? NULL : read_kept(answers));
        answers->is_loaded = true;
        pthread_mutex_unlock(&answers->lock);
    }
    size_t after = pfl_count_up_to_address(answers->kept, answers->count, sizeof *answers->kept, address);
    const struct answer *answer = after ? &answers->kept[after - 1] : NULL;
    return answer && answer->address == address && (answer->has_lines || !with_lines) ? answer : NULL;
}

bool pfl_answers_have(struct pfl_answers *answers, uint64_t address, bool with_lines)
{
    return find_kept(answers, address, with_lines);
}

static struct pfl_place kept_place(const struct pfl_answers *answers, size_t index, bool with_lines)
{
    const struct stored_place *place = &answers->kept_places[index];
    return (struct pfl_place){.function = place->function ? answers->text + place->function : NULL,
                              .file = with_lines && place->file ? answers->text + place->file : NULL,
                              .own_copy = place->own_copy,
                              .line = with_lines ? place->line : 0,
                              .unit = place->unit ? answers->text + place->unit : NULL};
}

pfl_error *pfl_answers_find(struct pfl_answers *answers, uint64_t address, bool with_lines, struct pfl_places *out,
                            bool *found)
{
    const struct answer *answer = find_kept(answers, address, with_lines);
    *found = answer != NULL;
    for (size_t i = 0; answer && i < answer->place_count; i++)
        TRY(VEC_PUSH(&out->list, kept_place(answers, answer->first_place + i, with_lines)));
    return NULL;
}

static pfl_error *add_locked(struct pfl_answers *answers, uint64_t address, bool with_lines,
                             const struct pfl_places *places)
{
    size_t first = answers->added_places.count;
    if (MAX(first, answers->added.count) >= MOST_ADDED_PLACES)
        return NULL;
    for (size_t i = 0; i < places->list.count; i++)
        TRY(VEC_PUSH(&answers->added_places, places->list.at[i]));
    return VEC_PUSH(&answers->added,
                    (struct answer){address, (uint32_t)first, (uint16_t)places->list.count, with_lines});
}

pfl_error *pfl_answers_add(struct pfl_answers *answers, uint64_t address, bool with_lines,
                           const struct pfl_places *places)
{
    pthread_mutex_lock(&answers->lock);
    pfl_error *error = add_locked(answers, address, with_lines, places);
    pthread_mutex_unlock(&answers->lock);
    return error;
}

struct writing {
    VEC(struct answer) answers;
    VEC(struct stored_place) places;
    struct pfl_buffer text;
    struct pfl_map offsets; /**< Of strings, by where they lie and by their hash. */
    struct pfl_map written; /**< Its keys are the addresses so far. */
};

enum { BY_POINTER, BY_HASH };

static void end_writing(struct writing *writing)
{
    free(writing->answers.at);
    free(writing->places.at);
    pfl_buffer_free(&writing->text);
    pfl_map_free(&writing->offsets);
    pfl_map_free(&writing->written);
}

static pfl_error *store_string(struct writing *writing, const char *text, uint32_t *out)
{
    *out = text ? pfl_map_get(&writing->offsets, BY_POINTER, (uintptr_t)text) : 0;
    if (*out != PFL_NONE)
        return NULL;
    size_t size = strlen(text) + 1;
    uint64_t hash = XXH64(text, size, 0);
    *out = pfl_map_get(&writing->offsets, BY_HASH, hash);
    if (*out == PFL_NONE || strcmp(writing->text.at + *out, text) != 0) {
        *out = (uint32_t)writing->text.size;
        pfl_put(&writing->text, text, size);
        TRY(writing->text.size > 2 * (size_t)LARGEST_FILE ? pfl_no_memory() : pfl_buffer_check(&writing->text));
        TRY(pfl_map_put(&writing->offsets, BY_HASH, hash, *out));
    }
    return pfl_map_put(&writing->offsets, BY_POINTER, (uintptr_t)text, *out);
}

// Passes over an address that has an answer already, and all that come once the file is full.
static pfl_error *store_answer(struct writing *writing, const struct pfl_answers *answers, struct answer answer,
                               bool is_added)
{
    size_t size = writing->answers.count * sizeof answer + writing->places.count * sizeof(struct stored_place);
    if (size + writing->text.size >= LARGEST_FILE || pfl_map_get(&writing->written, 0, answer.address) != PFL_NONE)
        return NULL;
    TRY(pfl_map_put(&writing->written, 0, answer.address, 0));
    for (size_t i = answer.first_place; i < answer.first_place + answer.place_count; i++) {
        struct pfl_place place = is_added ? answers->added_places.at[i] : kept_place(answers, i, true);
        struct stored_place stored = {.own_copy = place.own_copy, .line = place.line};
        TRY(store_string(writing, place.function, &stored.function));
        TRY(store_string(writing, place.file, &stored.file));
        TRY(store_string(writing, place.unit, &stored.unit));
        TRY(VEC_PUSH(&writing->places, stored));
    }
    answer.first_place = (uint32_t)(writing->places.count - answer.place_count);
    return VEC_PUSH(&writing->answers, answer);
}

static pfl_error *write_all(const struct pfl_answers *answers)
{
    SCOPED(end_writing) struct writing writing = {0};
    pfl_putc(&writing.text, '\0');
    TRY(pfl_buffer_check(&writing.text));
    TRY(VEC_RESERVE(&writing.places, answers->added_places.count + 1));
    for (int has_lines = 1; has_lines >= 0; has_lines--)
        for (size_t i = 0; i < answers->added.count; i++)
            if (answers->added.at[i].has_lines == has_lines)
                TRY(store_answer(&writing, answers, answers->added.at[i], true));
    for (size_t i = 0; i < answers->count; i++)
        TRY(store_answer(&writing, answers, answers->kept[i], false));
    TRY(VEC_SORT_BY_ADDRESS(&writing.answers));
    struct header header = {0, answers->stamp, writing.answers.count, writing.places.count, writing.text.size};
    header.checksum = checksum_of(&header, writing.answers.at, writing.places.at, writing.text.at);
    struct pfl_str parts[] = {{(const char *)&header, sizeof header},
                              {(const char *)writing.answers.at, header.answers * sizeof(struct answer)},
                              {(const char *)writing.places.at, header.places * sizeof(struct stored_place)},
                              pfl_buffer_str(&writing.text)};
    if (pfl_cache_write(answers->path.at, parts, COUNT_OF(parts)))
        pfl_cache_trim(FOLDER, LARGEST_FOLDER);
    return NULL;
}

void pfl_answers_close(struct pfl_answers *answers)
{
    if (!answers)
        return;
    bool was_short = pfl_short_of_memory; // A shortage here costs only the cache.
    pfl_error_free(answers->added.count ? write_all(answers) : NULL);
    pfl_short_of_memory = was_short;
    pfl_buffer_free(&answers->path);
    free(answers->bytes);
    free(answers->added.at);
    free(answers->added_places.at);
    free(answers);
}
