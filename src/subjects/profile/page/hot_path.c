// The hottest path, in a few lines.
#include "subjects/profile/page/profile.h"

#include <ctype.h>

#include "base/text.h"
#include "output/cut_name.h"
#include "subjects/profile/mpi_calls.h"
#include "subjects/profile/page/roles.h"
#include "subjects/profile/tables.h"

enum { PATH_LINES = 3, PATH_HEAD = 2, WIDEST_STEP = 40 };

// The end of a long Java name tells most, so it loses its package, and then its outer classes.
static struct pfl_str from_class(struct pfl_str name)
{
    if (name.size <= WIDEST_STEP)
        return name;
    for (size_t at = name.size - WIDEST_STEP + 1; at < name.size; at++)
        if ((name.at[at - 1] == '.' || name.at[at - 1] == '$') && isupper((unsigned char)name.at[at]))
            return (struct pfl_str){name.at + at, name.size - at};
    return name;
}

struct step {
    struct hot_path_row row;
    enum pfl_role role;
    size_t after; /**< How many steps before it are left out, and counted. */
    size_t again; /**< How often it calls itself. */
};

typedef VEC(struct step) step_list;

static void put_step(struct pfl_buffer *out, const step_list *steps, size_t index)
{
    SCOPED_BUFFER(name);
    pfl_put_printable(&name, pfl_bare_name(steps->at[index].row.name));
    struct pfl_str rest = from_class(pfl_buffer_str(&name));
    if (steps->at[index].after)
        pfl_putf(out, "%s… %zu more", index ? " → " : "", steps->at[index].after);
    pfl_puts(out, index || steps->at[index].after ? " → " : "");
    if (steps->at[index].again)
        pfl_putf(out, "%zu× ", steps->at[index].again + 1);
    pfl_puts(out, rest.size < name.size ? "…" : "");
    pfl_put_cut_name(out, rest, WIDEST_STEP + 1);
}

// Passes over start-up code, and an interpreter between the functions of its script. It ends at a call of MPI.
static pfl_error *list_steps(const struct pfl_profile_page *page, step_list *out)
{
    const struct pfl_batch *path = page->tables->of[TABLE_hot_path];
    size_t last_own = 0;
    for (size_t i = 0, count = pfl_rows_of_metric(page, TABLE_hot_path); i < count; i++) {
        struct step step = {hot_path_get(path, i)};
        if (!page->of_slices)
            step.role = pfl_role_of(step.row.name, step.row.module, step.row.self, step.row.total);
        if (step.role == PFL_ROLE_START_UP && i + 1 < count)
            continue;
        struct step *before = out->count ? &out->at[out->count - 1] : NULL;
        if (before && before->row.depth + 1 == step.row.depth && pfl_str_order(before->row.name, step.row.name) == 0 &&
            pfl_str_order(before->row.module, step.row.module) == 0) {
            before->row = step.row;
            before->again++;
            continue;
        }
        last_own = step.role == PFL_ROLE_OWN ? out->count : last_own;
        TRY(VEC_PUSH(out, step));
        if (!page->of_slices && pfl_is_mpi_function(step.row.name, step.row.module))
            break;
    }
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++)
        if (out->at[i].role != PFL_ROLE_INTERPRETER || i >= last_own)
            out->at[kept++] = out->at[i];
    out->count = kept;
    return NULL;
}

// Of each run of other code, keeps the function that the program calls, and the end of the path.
static void keep_own_steps(step_list *steps)
{
    size_t kept = 0, left_out = 0;
    bool follows_own = false, has_own = false;
    for (size_t i = 0; i < steps->count; i++)
        has_own |= steps->at[i].role == PFL_ROLE_OWN;
    for (size_t i = 0; has_own && i < steps->count; i++) {
        struct step step = steps->at[i];
        bool stays = step.role == PFL_ROLE_OWN || follows_own || pfl_str_is(step.row.name, "[truncated]") ||
                     i + 1 == steps->count;
        follows_own = step.role == PFL_ROLE_OWN;
        step.after = left_out;
        left_out = stays ? 0 : left_out + step.again + 1;
        if (stays)
            steps->at[kept++] = step;
    }
    steps->count = has_own ? kept : steps->count;
}

// Keeps the start, and as much of the end as fits.
static void cut_middle(step_list *steps, size_t room, struct pfl_buffer *scratch)
{
    size_t tail = steps->count;
    pfl_buffer_set(scratch, " → … 000 more (100.0%%)");
    for (size_t i = 0; i < MIN(steps->count, PATH_HEAD); i++)
        put_step(scratch, steps, i);
    for (; tail > PATH_HEAD; tail--) {
        put_step(scratch, steps, tail - 1);
        if (pfl_text_width(pfl_buffer_str(scratch)) > room && tail < steps->count)
            break;
    }
    if (tail <= PATH_HEAD + 1)
        return;
    for (size_t i = PATH_HEAD; i < tail; i++)
        steps->at[tail].after += steps->at[i].after + steps->at[i].again + 1;
    memmove(steps->at + PATH_HEAD, steps->at + tail, (steps->count - tail) * sizeof *steps->at);
    steps->count -= tail - PATH_HEAD;
}

static size_t put_steps(struct pfl_buffer *out, const step_list *steps, int64_t whole)
{
    out->size = 0;
    for (size_t i = 0; i < steps->count; i++)
        put_step(out, steps, i);
    pfl_putf(out, " (%s)", pfl_human_percent(steps->at[steps->count - 1].row.total, whole).text);
    return pfl_text_width(pfl_buffer_str(out));
}

pfl_error *pfl_page_hot_path(struct pfl_profile_page *page)
{
    SCOPED_VEC step_list steps = {0};
    TRY(list_steps(page, &steps));
    if (steps.count < 2)
        return NULL;
    size_t indent = strlen("hottest path  "),
           room = PATH_LINES * (MAX(page->output->width, 60) - indent - WIDEST_STEP / 3);
    if (put_steps(&page->text, &steps, page->metric.whole) > room) {
        keep_own_steps(&steps);
        cut_middle(&steps, room, &page->text);
        put_steps(&page->text, &steps, page->metric.whole);
    }
    pfl_page_gap(page->output);
    pfl_page_item(page->output, PFL_STRONG, pfl_cstr("hottest path"), indent, pfl_buffer_str(&page->text));
    return NULL;
}
