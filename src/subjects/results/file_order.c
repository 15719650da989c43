#include "subjects/results/file_order.h"

#include "table/batch.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

// Whether two paths differ in nothing but one number, as `run9.txt` and `run10.txt` do.
static bool are_numbered(struct pfl_str a, struct pfl_str b)
{
    size_t start = 0, end = 0, size = MIN(a.size, b.size);
    while (start < size && a.at[start] == b.at[start])
        start++;
    while (start + end < size && a.at[a.size - 1 - end] == b.at[b.size - 1 - end])
        end++;
    for (size_t i = start; i + end < MAX(a.size, b.size); i++)
        if ((i + end < a.size && !is_digit(a.at[i])) || (i + end < b.size && !is_digit(b.at[i])))
            return false;
    return true;
}

static int by_date(const void *left, const void *right)
{
    const struct pfl_result_file *a = *(struct pfl_result_file *const *)left,
                                 *b = *(struct pfl_result_file *const *)right;
    return a->unix_ns != b->unix_ns ? ORDER(a->unix_ns, b->unix_ns) : ORDER(a, b);
}

// A rebase gives many commits the same second, and then the one with more ancestors is the later.
static int by_commit(const void *left, const void *right)
{
    const struct pfl_result_file *a = *(struct pfl_result_file *const *)left,
                                 *b = *(struct pfl_result_file *const *)right;
    int order = a->commit_time != b->commit_time ? ORDER(a->commit_time, b->commit_time)
                                                 : ORDER(a->commit_depth, b->commit_depth);
    return order ? order : by_date(left, right);
}

static int by_number(const void *left, const void *right)
{
    const struct pfl_result_file *a = *(struct pfl_result_file *const *)left,
                                 *b = *(struct pfl_result_file *const *)right;
    return a->path.size != b->path.size ? ORDER(a->path.size, b->path.size) : pfl_str_order(a->path, b->path);
}

pfl_error *pfl_order_files(struct pfl_result_files *files, bool *is_known)
{
    SCOPED_VEC VEC(struct pfl_result_file *) order = {0};
    bool is_numbered = true, has_undated = false, all_committed = true;
    for (struct pfl_result_file *file = files->list.at; file < files->list.at + files->list.count; file++) {
        TRY(VEC_PUSH(&order, file));
        has_undated |= file->unix_ns == PFL_NULL_I64;
        all_committed &= file->commit_time >= 0;
        is_numbered &= are_numbered(files->list.at[0].path, file->path);
    }
    *is_known = !has_undated || !files->any_found || is_numbered;
    if (!has_undated)
        VEC_SORT(&order, all_committed ? by_commit : by_date);
    else if (files->any_found && is_numbered)
        VEC_SORT(&order, by_number);
    for (size_t i = 0; i < order.count; i++)
        order.at[i]->place = i;
    return NULL;
}
