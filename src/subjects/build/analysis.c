// Charges each instant of a compilation to the innermost header, template or function, which `args.detail` names.
#include "base/long_work.h"
#include "import/json.h"
#include "subjects/build/subject.h"
#include "subjects/build/tables.h"
#include "subjects/tally.h"
#include "symbols/demangle.h"
#include "table/schemas/chrome.h"
#include "table/schemas/compared.h"

enum kind { HEADER, TEMPLATE, FUNCTION, OTHER };

static const char *const kind_names[] = {"header", "template", "function", "other"};

struct slice {
    int64_t duration, self;
    pfl_name name, args;
    uint32_t depth;
};

struct analysis {
    struct pfl_study *study;
    VEC(struct slice) *slices; /**< By worker: those of its track, in the order they end. */
    struct pfl_tally costs;    /**< `part` is the self time. */
    struct pfl_buffer text, shown;
};

struct build {
    struct pfl_dict names;
    struct pfl_tally costs;
};

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct analysis *analysis;
    TRY(ALLOCATE(analysis, 1));
    *state = analysis;
    analysis->study = study;
    study->request.adds_slices = true;
    study->request.columns[TABLE_slices] |= PFL_BIT(slices_name) | PFL_BIT(slices_duration) | PFL_BIT(slices_self) |
                                            PFL_BIT(slices_depth) | PFL_BIT(slices_args);
    return ALLOCATE(analysis->slices, study->workers);
}

static void destroy(void *state)
{
    struct analysis *analysis = state;
    for (unsigned i = 0; analysis->slices && i < analysis->study->workers; i++)
        free(analysis->slices[i].at);
    free(analysis->slices);
    pfl_tally_free(&analysis->costs);
    pfl_buffer_free(&analysis->text);
    pfl_buffer_free(&analysis->shown);
    free(analysis);
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct analysis *analysis = state;
    for (size_t i = 0; batch->schema->table == TABLE_slices && i < batch->rows; i++) {
        struct slices_arrays rows = slices_of(batch);
        TRY(VEC_PUSH(&analysis->slices[worker],
                     (struct slice){rows.duration[i], rows.self[i], rows.name[i], rows.args[i], rows.depth[i]}));
    }
    return NULL;
}

// clang keeps the spelling of each #include, so one header may be "a/../x.h" here and "./x.h" there. `out` is empty.
static void put_plain_path(struct pfl_buffer *out, const char *path)
{
    pfl_puts(out, *path == '/' ? "/" : "");
    size_t root = out->size, fixed = root; // No ".." takes away what stands before `fixed`.
    for (size_t size; *path && !out->failed; path += size + (path[size] == '/')) {
        struct pfl_str part = {path, size = strcspn(path, "/")};
        if (pfl_str_is(part, "..") && out->size > fixed) {
            while (--out->size > fixed && out->at[out->size] != '/') {
            }
        } else if (part.size && !pfl_str_is(part, ".")) {
            pfl_putf(out, "%s%.*s", out->size > root ? "/" : "", STR_ARGS(part));
            fixed = pfl_str_is(part, "..") ? out->size : fixed;
        }
    }
}

static pfl_error *identify(struct analysis *analysis, const struct slice *slice, struct pfl_tally_row *out)
{
    struct pfl_dict *names = &analysis->study->source->names;
    struct pfl_str name = pfl_dict_str(names, slice->name);
    enum kind kind = pfl_str_is(name, "Source")            ? HEADER
                     : pfl_str_starts(name, "Instantiate") ? TEMPLATE
                     : pfl_str_is(name, "OptFunction")     ? FUNCTION
                                                           : OTHER;
    *out = (struct pfl_tally_row){OTHER, slice->name};
    analysis->text.size = analysis->shown.size = 0;
    if (kind == OTHER || !pfl_json_unescape(pfl_json_get(pfl_dict_str(names, slice->args), "detail"), &analysis->text))
        return NULL;
    struct pfl_buffer *detail = kind == TEMPLATE ? &analysis->text : &analysis->shown;
    if (kind == HEADER)
        put_plain_path(detail, pfl_buffer_cstr(&analysis->text));
    if (kind == FUNCTION)
        pfl_put_demangled(detail, pfl_buffer_cstr(&analysis->text));
    TRY(pfl_first_error(pfl_buffer_check(&analysis->text), pfl_buffer_check(detail)));
    out->kind = kind;
    return pfl_intern(names, pfl_buffer_str(detail), &out->name);
}

// Backwards, each slice comes before those inside it.
static pfl_error *commit(void *state, unsigned worker)
{
    struct analysis *analysis = state;
    SCOPED_VEC VEC(struct pfl_tally_row) open = {0}; // `count` says whether the slice has a name of its own.
    SCOPED_MAP(open_counts);
    for (size_t i = analysis->slices[worker].count; i--;) {
        TRY(pfl_check_turn(analysis->study->job, i));
        const struct slice *slice = &analysis->slices[worker].at[i];
        for (; open.count > slice->depth; open.count--) {
            struct pfl_tally_row left = open.at[open.count - 1];
            TRY(pfl_map_put(&open_counts, left.kind, left.name,
                            pfl_map_get(&open_counts, left.kind, left.name) - (uint32_t)left.count));
        }
        struct pfl_tally_row row;
        TRY(identify(analysis, slice, &row));
        bool inherits = row.kind == OTHER && open.count && open.at[open.count - 1].kind != OTHER;
        row = inherits ? open.at[open.count - 1] : row;
        uint32_t enclosing = pfl_map_get(&open_counts, row.kind, row.name);
        enclosing = enclosing == PFL_NONE ? 0 : enclosing;
        row = (struct pfl_tally_row){row.kind, row.name, 0, !inherits, enclosing ? 0 : slice->duration, slice->self};
        TRY(pfl_map_put(&open_counts, row.kind, row.name, enclosing + !inherits));
        TRY(VEC_PUSH(&open, row));
        TRY(pfl_tally_add(&analysis->costs, row));
    }
    analysis->slices[worker].count = 0;
    return NULL;
}

static pfl_error *finish(void *state)
{
    struct analysis *analysis = state;
    const struct pfl_study *study = analysis->study;
    for (size_t i = 0; pfl_study_wants(study, TABLE_compared_costs) && i < analysis->costs.rows.count; i++) {
        struct pfl_tally_row row = analysis->costs.rows.at[i];
        TRY(compared_costs_add(study->out->of[TABLE_compared_costs],
                               (struct compared_costs_row){pfl_cstr("compile_time"),
                                                           pfl_dict_str(&study->source->names, row.name),
                                                           (double)row.part, true}));
    }
    return NULL;
}

static pfl_error *combine(void **combined, void *state)
{
    const struct analysis *analysis = state;
    struct build *build = *combined;
    if (!build) {
        TRY(ALLOCATE(build, 1));
        *combined = build;
        pfl_dict_init(&build->names);
    }
    for (size_t i = 0; i < analysis->costs.rows.count; i++) {
        struct pfl_tally_row row = analysis->costs.rows.at[i];
        TRY(pfl_intern(&build->names, pfl_dict_str(&analysis->study->source->names, row.name), &row.name));
        TRY(pfl_tally_add(&build->costs, row));
    }
    return NULL;
}

static pfl_error *conclude(void *combined, struct pfl_table_set *out)
{
    struct build *build = combined;
    pfl_tally_sort(&build->costs, &build->names);
    for (size_t i = 0; i < build->costs.rows.count; i++) {
        struct pfl_tally_row row = build->costs.rows.at[i];
        TRY(build_costs_add(out->of[TABLE_build_costs], (struct build_costs_row){pfl_cstr(kind_names[row.kind]),
                                                                                 pfl_dict_str(&build->names, row.name),
                                                                                 row.count, row.duration, row.part}));
    }
    return NULL;
}

static void destroy_build(void *combined)
{
    struct build *build = combined;
    pfl_dict_free(&build->names);
    pfl_tally_free(&build->costs);
    free(build);
}

static const struct pfl_analysis analysis = {
    .needs = PFL_LIST(&TABLE_compilations),
    .gives = PFL_LIST(&TABLE_build_costs, &TABLE_compared_costs),
    .reported = PFL_LIST(&TABLE_build_costs),
    .main_table = &TABLE_build_costs,
    .create = create,
    .take = take,
    .commit = commit,
    .finish = finish,
    .destroy = destroy,
    .write_pages = build_write_pages,
    .combine = combine,
    .conclude = conclude,
    .destroy_combined = destroy_build,
};

const struct pfl_subject pfl_build_subject = {
    .name = "build",
    .tables = PFL_TABLE_GROUPS(pfl_build_tables, pfl_compared_cost_tables),
    .analyses = PFL_ANALYSES(&analysis),
};
