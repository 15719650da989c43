// The parts of the page of a profile or a trace. Each starts with a blank line, and is left out if it has no rows.
#pragma once

#include "base/number.h"
#include "subjects/pages.h"
#include "table/schemas/answers.h"

/** The sums of the table `wall_time`. */
struct pfl_elapsed {
    int64_t whole, running, runnable, blocked;
};

struct pfl_elapsed pfl_elapsed_of(const struct pfl_table_set *tables);

struct pfl_profile_page {
    const struct pfl_pages *pages;
    const struct pfl_table_set *tables;
    struct pfl_page *output;
    unsigned top;
    struct summary_row metric;
    struct summary_row off_cpu; /**< Zeroed if off-CPU time was not recorded. */
    bool of_slices, pictured;
    bool with_waits;            /**< The parts about a parallel program take the place of some others. */
    struct pfl_elapsed elapsed; /**< Zeroed if switches were not recorded. */
    struct pfl_buffer text;
};

static inline size_t pfl_list_length(const struct pfl_profile_page *page, size_t usual, size_t rows)
{
    return MIN(page->top ? page->top : usual, rows);
}

// Computed tables start with `metric`, and have the rows of the first one first.
static inline size_t pfl_rows_of_metric(const struct pfl_profile_page *page, pfl_table table)
{
    const struct pfl_batch *batch = page->tables->of[table];
    const struct pfl_span *metrics = batch->columns[0];
    size_t count = 0;
    while (count < batch->rows && pfl_str_order(pfl_batch_text(batch, metrics[count]), page->metric.metric) == 0)
        count++;
    return count;
}

static inline void pfl_add_share(struct pfl_grid *grid, const struct pfl_profile_page *page, int64_t amount)
{
    pfl_grid_percent(grid, amount, page->metric.whole);
}

MUST_USE pfl_error *pfl_write_profile_pages(const struct pfl_pages *pages, struct pfl_page *output);
MUST_USE pfl_error *pfl_write_ranks_page(const struct pfl_table_set *combined, unsigned top, struct pfl_page *output);

/** How many findings text shows. */
enum { PFL_PROFILE_FINDINGS = 3 };

// A subject that builds on the profile's page calls these three, and adds its findings and blocks after the first.

/** Starts the section of `pages->sources[index]`, with its title and facts. */
void pfl_profile_page_begin(struct pfl_profile_page *page, const struct pfl_pages *pages, size_t index,
                            struct pfl_page *output);
/** All parts below, or in text only those that pfl_shows_details() means. */
MUST_USE pfl_error *pfl_page_costs(struct pfl_profile_page *page);
void pfl_profile_page_end(struct pfl_profile_page *page);

/** Whether an option such as --tree or --by asks for a table. That takes the place of the lists. */
bool pfl_shows_details(const struct pfl_pages *pages);

/** For the findings about names, stacks and lost samples. It needs no context. */
pfl_find_evidence pfl_find_profile_evidence;

/** With pictures, also the flame graphs and the tracks of the time line. */
MUST_USE pfl_error *pfl_page_functions(struct pfl_profile_page *page);
MUST_USE pfl_error *pfl_page_off_cpu(struct pfl_profile_page *page);
void pfl_page_waiting_headline(struct pfl_profile_page *page);
void pfl_page_waiting(struct pfl_profile_page *page);
MUST_USE pfl_error *pfl_page_thread_states(struct pfl_profile_page *page);
MUST_USE pfl_error *pfl_page_hot_path(struct pfl_profile_page *page);
MUST_USE pfl_error *pfl_page_tracks(struct pfl_profile_page *page);
/** `mark` stands before each name but a root's. */
MUST_USE pfl_error *pfl_page_tree(struct pfl_profile_page *page, pfl_table table, const char *heading,
                                  const char *mark);
MUST_USE pfl_error *pfl_page_lines(struct pfl_profile_page *page);
void pfl_page_source(struct pfl_profile_page *page);
void pfl_page_instructions(struct pfl_profile_page *page);
void pfl_page_breakdown(struct pfl_profile_page *page);
/** Shown if there are many processes, some of one name. In text it then takes the place of the threads. */
MUST_USE pfl_error *pfl_page_programs(struct pfl_profile_page *page, bool *is_shown);
