#include "symbols/dwarf/reader.h"

#include <dwarf.h>

#include "symbols/dwarf/answers.h"
#include "symbols/dwarf/entry.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/split.h"

enum part { SCOPES, LINES, PARTS };

/** A unit that has code. Its parts are read apart, each under its own lock. */
struct code_unit {
    struct pfl_unit *unit; /**< With split DWARF, the skeleton. */
    pthread_mutex_t locks[PARTS];
    atomic_bool is_read[PARTS];
    struct pfl_scopes scopes;
    struct pfl_line_table lines;
    struct pfl_split_file *split;
    struct pfl_buffer trouble;
};

struct pfl_dwarf {
    const char *given_path;
    struct pfl_answers *answers; /**< NULL if they are not worth keeping. */
    struct pfl_units own, shared;

    pthread_mutex_t opening;
    atomic_bool is_open[PARTS]; /**< The sections that such parts need are loaded, and the members below are set. */
    const char *trouble;
    VEC(struct code_unit) units;
    struct pfl_ranges ranges;
    char *path; /**< Without links. Only with split DWARF. */
    struct pfl_split_file package;
};

pfl_error *pfl_dwarf_create(const struct pfl_elf *file, const struct pfl_elf *shared, struct pfl_dwarf **out)
{
    TRY(ALLOCATE(*out, 1));
    struct pfl_dwarf *dwarf = *out;
    dwarf->given_path = file->path;
    dwarf->opening = dwarf->own.lock = dwarf->shared.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    dwarf->own.shared = shared->elf ? &dwarf->shared : NULL;
    pfl_sections_find(file, "", &dwarf->own.sections);
    pfl_sections_find(shared, "", &dwarf->shared.sections);
    return pfl_answers_create(file, shared, dwarf->own.sections.of[PFL_DEBUG_ENTRIES].size, &dwarf->answers);
}

void pfl_dwarf_destroy(struct pfl_dwarf *dwarf)
{
    if (!dwarf)
        return;
    pfl_answers_close(dwarf->answers);
    for (size_t i = 0; i < dwarf->units.count; i++) {
        struct code_unit *unit = &dwarf->units.at[i];
        pfl_scopes_free(&unit->scopes);
        pfl_line_table_free(&unit->lines);
        if (unit->split)
            pfl_split_file_close(unit->split);
        free(unit->split);
        pfl_buffer_free(&unit->trouble);
    }
    free(dwarf->units.at);
    pfl_ranges_free(&dwarf->ranges);
    free(dwarf->path);
    pfl_split_file_close(&dwarf->package);
    pfl_units_free(&dwarf->own);
    pfl_units_free(&dwarf->shared);
    free(dwarf);
}

static pfl_error *prepare_for_split_units(struct pfl_dwarf *dwarf, const struct pfl_job *job)
{
    free(dwarf->path);
    dwarf->path = realpath(dwarf->given_path, NULL);
    dwarf->path = dwarf->path ? dwarf->path : strdup(dwarf->given_path);
    return dwarf->path ? pfl_package_open(dwarf->path, job, &dwarf->package) : pfl_no_memory();
}

// The units' own ranges are used, since not every compiler writes .debug_aranges.
static pfl_error *list_units(struct pfl_dwarf *dwarf, const struct pfl_job *job)
{
    dwarf->units.count = 0;
    pfl_ranges_free(&dwarf->ranges);
    TRY(pfl_sections_load(&dwarf->shared.sections, job, false));
    if (dwarf->own.shared && !pfl_units_section(&dwarf->shared, PFL_DEBUG_ENTRIES).size &&
        (dwarf->shared.sections.of[PFL_DEBUG_ENTRIES].size || !pfl_units_section(&dwarf->shared, PFL_DEBUG_STR).size)) {
        dwarf->trouble = "the file that dwz shares out of its DWARF is damaged";
        return NULL;
    }
    TRY(pfl_units_list(&dwarf->shared, job));
    TRY(pfl_units_list(&dwarf->own, job));
    bool any_split = false;
    for (size_t i = 0; i < dwarf->own.list.count; i++) {
        struct pfl_unit *unit = &dwarf->own.list.at[i];
        if (unit->type != DW_UT_compile && unit->type != DW_UT_skeleton)
            continue;
        any_split |= unit->type == DW_UT_skeleton;
        TRY(pfl_add_extent(unit, unit->extent, dwarf->units.count, &dwarf->ranges));
        TRY(VEC_PUSH(&dwarf->units, (struct code_unit){unit, {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER}}));
    }
    dwarf->trouble = dwarf->units.count ? NULL : "its DWARF is damaged, or of an unknown kind";
    TRY(pfl_ranges_finish(&dwarf->ranges));
    return any_split ? prepare_for_split_units(dwarf, job) : NULL;
}

static pfl_error *open_sections(struct pfl_dwarf *dwarf, const struct pfl_job *job, bool with_lines)
{
    if (likely(dwarf->is_open[with_lines ? LINES : SCOPES]))
        return NULL;
    pthread_mutex_lock(&dwarf->opening);
    pfl_error *error = pfl_sections_load(&dwarf->own.sections, job, with_lines);
    if (!error && !dwarf->is_open[SCOPES])
        error = list_units(dwarf, job);
    if (!error)
        dwarf->is_open[SCOPES] = true;
    if (!error && with_lines)
        dwarf->is_open[LINES] = true;
    pthread_mutex_unlock(&dwarf->opening);
    return error;
}

static pfl_error *read_scopes(const struct pfl_dwarf *dwarf, struct code_unit *code)
{
    struct pfl_unit *unit = code->unit;
    if (unit->type != DW_UT_skeleton)
        return pfl_scopes_read(unit, &code->scopes);
    if (!code->split)
        TRY(ALLOCATE(code->split, 1));
    TRY(pfl_split_unit_of(code->unit, dwarf->path, &dwarf->package, code->split, &unit));
    if (!unit)
        pfl_buffer_set(&code->trouble, "its split DWARF file %s is missing",
                       code->unit->dwo_name ? code->unit->dwo_name : "");
    TRY(pfl_buffer_check(&code->trouble));
    return pfl_scopes_read(unit ? unit : code->unit, &code->scopes);
}

static pfl_error *read_part(const struct pfl_dwarf *dwarf, struct code_unit *code, enum part part)
{
    if (likely(code->is_read[part]))
        return NULL;
    pthread_mutex_lock(&code->locks[part]);
    pfl_error *error = code->is_read[part] ? NULL
                       : part == SCOPES    ? read_scopes(dwarf, code)
                                           : pfl_line_table_read(code->unit, &code->lines);
    code->is_read[part] = !error;
    pthread_mutex_unlock(&code->locks[part]);
    return error;
}

struct wanted_part {
    struct code_unit *code;
    enum part part;
};

struct preparing {
    VEC(struct wanted_part) parts;
    const struct pfl_dwarf *dwarf;
    const struct pfl_job *job;
};

static pfl_error *read_wanted(void *context, size_t index, unsigned slot)
{
    const struct preparing *preparing = context;
    TRY(pfl_job_check(preparing->job));
    return read_part(preparing->dwarf, preparing->parts.at[index].code, preparing->parts.at[index].part);
}

static int largest_first(const void *left, const void *right)
{
    const struct pfl_unit *a = ((const struct wanted_part *)left)->code->unit;
    const struct pfl_unit *b = ((const struct wanted_part *)right)->code->unit;
    return ORDER(b->end - b->start, a->end - a->start);
}

pfl_error *pfl_dwarf_prepare(struct pfl_dwarf *dwarf, const struct pfl_job *job, const uint64_t *addresses,
                             size_t count, bool with_lines)
{
    SCOPED_VEC struct preparing preparing = {.dwarf = dwarf, .job = job};
    SCOPED_FREE bool *is_wanted = NULL;
    for (size_t i = 0; i < count; i++) {
        if (dwarf->answers && pfl_answers_have(dwarf->answers, addresses[i], with_lines))
            continue;
        if (!is_wanted) {
            TRY(open_sections(dwarf, job, with_lines));
            TRY(ALLOCATE(is_wanted, dwarf->units.count));
        }
        uint32_t found = pfl_ranges_find(&dwarf->ranges, addresses[i]);
        if (found == PFL_NONE || is_wanted[found])
            continue;
        is_wanted[found] = true;
        for (enum part part = SCOPES; part <= (with_lines ? LINES : SCOPES); part++)
            if (!dwarf->units.at[found].is_read[part])
                TRY(VEC_PUSH(&preparing.parts, (struct wanted_part){&dwarf->units.at[found], part}));
    }
    VEC_SORT(&preparing.parts, largest_first);
    return pfl_work_on_each(job, &preparing, preparing.parts.count, read_wanted);
}

static pfl_error *read_places(struct pfl_dwarf *dwarf, uint64_t address, bool with_lines, struct pfl_places *out)
{
    TRY(open_sections(dwarf, NULL, with_lines));
    out->trouble = dwarf->trouble;
    uint32_t found = pfl_ranges_find(&dwarf->ranges, address);
    if (found == PFL_NONE)
        return NULL;
    struct code_unit *code = &dwarf->units.at[found];
    TRY(read_part(dwarf, code, SCOPES));
    if (with_lines)
        TRY(read_part(dwarf, code, LINES));
    out->trouble = code->scopes.is_damaged ? "part of its DWARF is damaged, or of an unknown kind" : code->trouble.at;
    return pfl_scopes_places(&code->scopes, with_lines ? &code->lines : NULL, address, out);
}

// Answers from split DWARF are not kept: they depend on files that the cache knows nothing of.
pfl_error *pfl_dwarf_places(struct pfl_dwarf *dwarf, uint64_t address, bool with_lines, struct pfl_places *out)
{
    bool found = false;
    if (dwarf->answers)
        TRY(pfl_answers_find(dwarf->answers, address, with_lines, out, &found));
    if (found)
        return NULL;
    TRY(read_places(dwarf, address, with_lines, out));
    return dwarf->answers && !out->trouble && !dwarf->path ? pfl_answers_add(dwarf->answers, address, with_lines, out)
                                                           : NULL;
}

pfl_error *pfl_dwarf_lines(struct pfl_dwarf *dwarf, uint64_t address, const struct pfl_line_table **out)
{
    TRY(open_sections(dwarf, NULL, true));
    uint32_t found = pfl_ranges_find(&dwarf->ranges, address);
    *out = found == PFL_NONE ? NULL : &dwarf->units.at[found].lines;
    return *out ? read_part(dwarf, &dwarf->units.at[found], LINES) : NULL;
}
