// Where the elapsed time went, who held it up, and each thread's states.
#include "base/text.h"
#include "subjects/profile/page/profile.h"
#include "subjects/profile/tables.h"
#include "subjects/profile/waiting/places.h"

enum { MOST_WAITS = 5, MOST_THREADS = 4 };

/** Shares of the elapsed time: what gets a row in text, the list at all, and a sentence. */
#define WORTH_A_ROW 0.01
#define WORTH_A_LIST 0.05
#define WORTH_A_SENTENCE 0.25

static const struct wording {
    const char *awaited, *state;
} wordings[PFL_ACTIVITIES] = {
    [PFL_DOES_WAIT] = {"", "blocked"},
    [PFL_DOES_LOCK] = {" for a lock", "waiting for a lock"},
    [PFL_DOES_CONDITION] = {" for a condition", "waiting for a condition"},
    [PFL_DOES_POLL] = {" for an event or a timeout", "waiting for an event or a timeout"},
    [PFL_DOES_SLEEP] = {" in a sleep", "asleep"},
    [PFL_DOES_CHILD] = {" for a child", "waiting for a child"},
    [PFL_DOES_TERMINAL] = {" for the terminal", "waiting for the terminal"},
    [PFL_DOES_PIPE] = {" for a pipe", "waiting for a pipe"},
    [PFL_DOES_NETWORK] = {" for the network", "waiting for the network"},
    [PFL_DOES_DISK] = {" for the disk", "waiting for the disk"},
    [PFL_IS_RUNNABLE] = {" for a CPU", "waiting for a CPU"},
    [PFL_IS_RUNNING] = {"", "running"},
};

static enum pfl_activity activity_of(struct pfl_str kind)
{
    size_t i = PFL_ACTIVITIES - 1;
    while (i && !pfl_str_is(kind, pfl_activity_names[i]))
        i--;
    return (enum pfl_activity)i;
}

struct pfl_elapsed pfl_elapsed_of(const struct pfl_table_set *tables)
{
    struct pfl_elapsed elapsed = {0};
    for (size_t i = 0; i < tables->of[TABLE_wall_time]->rows; i++) {
        struct wall_time_row row = wall_time_get(tables->of[TABLE_wall_time], i);
        enum pfl_activity kind = activity_of(row.kind);
        elapsed.whole += row.duration;
        elapsed.running += kind == PFL_IS_RUNNING ? row.duration : 0;
        elapsed.runnable += kind == PFL_IS_RUNNABLE ? row.duration : 0;
        elapsed.blocked += kind < PFL_IS_RUNNABLE ? row.duration : 0;
    }
    return elapsed;
}

// Python builds its conditions, queues and joins on locks, and only the names of its functions tell them apart.
static bool may_be_any_wait(struct pfl_str name, enum pfl_activity kind)
{
    return kind == PFL_DOES_LOCK && pfl_runtime_named(name) == PFL_IN_PYTHON;
}

static const char *awaited_by(struct pfl_str name, struct pfl_str kind)
{
    return may_be_any_wait(name, activity_of(kind)) ? " for a lock or a condition"
                                                    : wordings[activity_of(kind)].awaited;
}

// In a sentence, code without symbols goes by its file, as `sleep` for `sleep+0x6420`.
static void put_function(struct pfl_buffer *out, struct pfl_str name)
{
    const char *offset = memmem(name.at, name.size, "+0x", 3);
    pfl_put_code(out, offset ? (struct pfl_str){name.at, (size_t)(offset - name.at)} : pfl_bare_name(name));
}

static void put_waits(struct pfl_buffer *out, struct pfl_str name, struct pfl_str kind, int64_t duration)
{
    enum pfl_runtime runtime = pfl_runtime_named(name);
    if (name.at && !runtime)
        put_function(out, name);
    else
        pfl_puts(out, "The program");
    pfl_putf(out, " waits " PFL_STRESS "%s%s" PFL_STRESS, pfl_human_time(duration).text, awaited_by(name, kind));
    if (runtime)
        pfl_putf(out, ", in %s", pfl_hiding_runtimes[runtime].place);
}

static bool has_same_waiter(struct wall_time_row a, struct wall_time_row b)
{
    return pfl_str_order(a.waiter, b.waiter) == 0 && pfl_str_order(a.waiter_kind, b.waiter_kind) == 0;
}

// `first` is the longest row of its waiter. A function is named only where it has most of that kind of time.
static void put_held_up(struct pfl_buffer *out, const struct pfl_batch *rows, struct wall_time_row first)
{
    int64_t whole = 0, by_kind[PFL_ACTIVITIES] = {0};
    struct wall_time_row longest[PFL_ACTIVITIES] = {0};
    enum pfl_activity most = activity_of(first.kind);
    for (size_t i = rows->rows; i--;) {
        struct wall_time_row row = wall_time_get(rows, i);
        if (!has_same_waiter(row, first))
            continue;
        enum pfl_activity kind = activity_of(row.kind);
        whole += row.duration;
        by_kind[kind] += row.duration;
        longest[kind] = row;
        most = by_kind[kind] > by_kind[most] ? kind : most;
    }
    put_waits(out, first.waiter, first.waiter_kind, whole);
    enum pfl_activity awaited = activity_of(first.waiter_kind);
    bool has_holder = awaited == PFL_DOES_LOCK && !may_be_any_wait(first.waiter, awaited);
    pfl_putf(out, "; meanwhile %s was %s",
             has_holder                  ? "its holder"
             : awaited == PFL_DOES_CHILD ? "the child"
                                         : "the thread that woke it",
             wordings[most].state);
    bool names =
        longest[most].name.at && !pfl_runtime_named(longest[most].name) && longest[most].duration > by_kind[most] / 2;
    if (names) {
        pfl_puts(out, " in ");
        put_function(out, longest[most].name);
    }
    int64_t told = names ? longest[most].duration : by_kind[most];
    if (pfl_share(told, whole) < 1 - 2 * WORTH_A_LIST)
        pfl_putf(out, " for %s of that", pfl_human_time(told).text);
}

static void put_headline(struct pfl_profile_page *page)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_wall_time];
    struct pfl_buffer *text = &page->text;
    struct wall_time_row first = wall_time_get(rows, 0);
    for (size_t i = 1; i < rows->rows && activity_of(first.kind) == PFL_IS_RUNNABLE; i++)
        first = wall_time_get(rows, i);
    int64_t at_stake = activity_of(first.kind) < PFL_IS_RUNNABLE ? first.duration : 0;
    for (size_t i = 0; !at_stake && !first.waiter_kind.at && i < rows->rows; i++) { // The CPU has a list of its own.
        struct wall_time_row row = wall_time_get(rows, i);
        if (activity_of(row.kind) < PFL_IS_RUNNABLE)
            at_stake = (first = row).duration;
    }
    for (size_t i = 0; first.waiter_kind.at && i < rows->rows; i++)
        at_stake =
            (i ? at_stake : 0) + has_same_waiter(wall_time_get(rows, i), first) * wall_time_get(rows, i).duration;
    bool says_more_than_title = first.name.at || first.waiter.at;
    if (!says_more_than_title || pfl_share(at_stake, page->elapsed.whole) < WORTH_A_SENTENCE)
        return;
    text->size = 0;
    if (first.waiter_kind.at)
        put_held_up(text, rows, first);
    else
        put_waits(text, first.name, first.kind, first.duration);
    pfl_putc(text, '.');
    pfl_page_headline(page->output, pfl_buffer_str(text));
}

static void put_what_is_unknown(struct pfl_profile_page *page)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_blockers];
    int64_t whole = 0, unknown = 0;
    bool has_stacks = page->off_cpu.off_cpu;
    for (size_t i = 0; i < rows->rows; i++) {
        has_stacks |= blockers_get(rows, i).name.at != NULL;
        whole += blockers_get(rows, i).duration;
        unknown += blockers_get(rows, i).waker == PFL_NONE ? blockers_get(rows, i).duration : 0;
    }
    if (!has_stacks)
        pfl_page_remarkf(page->output, "The waits have no stacks; `perfloom record` takes them as root, or with "
                                       "kernel.perf_event_paranoid at 1.");
    else
        pfl_page_remarkf(page->output, "%s of all threads' blocked time has no known waker.",
                         pfl_human_percent(unknown, whole).text);
}

static void put_what_runtimes_hide(struct pfl_profile_page *page)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_wall_time];
    int64_t hidden[PFL_RUNTIMES] = {0};
    for (size_t i = 0; i < rows->rows; i++)
        hidden[pfl_runtime_named(wall_time_get(rows, i).name)] += wall_time_get(rows, i).duration;
    for (size_t runtime = PFL_NO_RUNTIME + 1; runtime < PFL_RUNTIMES; runtime++)
        if (pfl_share(hidden[runtime], page->elapsed.whole) >= WORTH_A_LIST)
            pfl_page_remarkf(page->output, "%s", pfl_hiding_runtimes[runtime].advice);
}

static void add_wait(struct pfl_profile_page *page, struct pfl_grid *grid, struct wall_time_row row)
{
    pfl_grid_percent(grid, row.duration, page->elapsed.whole);
    pfl_grid_amount(grid, row.duration, pfl_cstr("ns"));
    pfl_grid_add(grid, row.kind);
    pfl_buffer_set(&page->text, "%.*s", STR_ARGS(row.name.at ? pfl_bare_name(row.name) : pfl_cstr("")));
    if (pfl_runtime_named(row.waiter))
        pfl_putf(&page->text, "%s(another thread waits%s)", row.name.at ? " " : "",
                 awaited_by(row.waiter, row.waiter_kind));
    else if (row.waiter.at)
        pfl_putf(&page->text, "%s(awaited by %.*s)", row.name.at ? " " : "", STR_ARGS(pfl_bare_name(row.waiter)));
    pfl_grid_add(grid, pfl_buffer_str(&page->text));
}

// Running and runnable time are one row each, in their places among the waits.
static void put_list(struct pfl_profile_page *page)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_wall_time];
    struct wall_time_row sums[] = {{pfl_cstr("running"), .duration = page->elapsed.running},
                                   {pfl_cstr("runnable"), .duration = page->elapsed.runnable}};
    size_t sum = sums[1].duration > sums[0].duration, sums_left = COUNT_OF(sums), listed = 0;
    SCOPED_GRID(grid);
    grid.fitted = true;
    grid.table = "wall_time";
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "elapsed", true, PFL_PLAIN);
    pfl_grid_column(&grid, "state", false, PFL_PLAIN);
    pfl_grid_column(&grid, "function", false, PFL_PLAIN);
    for (size_t i = 0; i < rows->rows || sums_left;) {
        struct wall_time_row row = i < rows->rows ? wall_time_get(rows, i) : (struct wall_time_row){0};
        if (sums_left && sums[sum].duration >= row.duration) {
            row = sums[sum];
            sum = !sum;
            sums_left--;
        } else if (i++, activity_of(row.kind) >= PFL_IS_RUNNABLE) {
            continue;
        }
        bool shown = listed++ < pfl_list_length(page, MOST_WAITS, SIZE_MAX) &&
                     (page->top || pfl_share(row.duration, page->elapsed.whole) >= WORTH_A_ROW);
        if (row.duration && pfl_page_row(page->output, &grid, shown, pfl_cstr("")))
            add_wait(page, &grid, row);
    }
    pfl_page_table(page->output, &grid,
                   PFL_CARD("elapsed", "Elapsed time", "What the run's end waited for. Each instant counts once."));
}

void pfl_page_waiting_headline(struct pfl_profile_page *page)
{
    if (page->elapsed.whole && !pfl_shows_details(page->pages))
        put_headline(page);
}

void pfl_page_waiting(struct pfl_profile_page *page)
{
    if (pfl_share(page->elapsed.blocked, page->elapsed.whole) < WORTH_A_LIST)
        return;
    put_list(page);
    put_what_is_unknown(page);
    put_what_runtimes_hide(page);
}

static int by_running_time(const void *left, const void *right, void *states)
{
    struct thread_states_row a = thread_states_get(states, *(const uint32_t *)left),
                             b = thread_states_get(states, *(const uint32_t *)right);
    return a.running != b.running ? ORDER(b.running, a.running) : ORDER(a.track, b.track);
}

pfl_error *pfl_page_thread_states(struct pfl_profile_page *page)
{
    const struct pfl_batch *states = page->tables->of[TABLE_thread_states];
    if (states->rows < 2)
        return NULL;
    SCOPED_FREE uint32_t *order = NULL;
    TRY(ALLOCATE(order, states->rows));
    for (uint32_t i = 0; i < states->rows; i++)
        order[i] = i;
    qsort_r(order, states->rows, sizeof *order, by_running_time, (void *)states);
    size_t shown = pfl_list_length(page, MOST_THREADS, states->rows);
    SCOPED_GRID(grid);
    grid.fitted = true;
    grid.table = "thread_states";
    pfl_grid_column(&grid, "running", true, PFL_PLAIN);
    pfl_grid_column(&grid, "runnable", true, PFL_PLAIN);
    pfl_grid_column(&grid, "blocked", true, PFL_PLAIN);
    pfl_buffer_set(&page->text, "busiest threads");
    if (shown < states->rows)
        pfl_putf(&page->text, ", of %s", pfl_human_count((int64_t)states->rows).text);
    pfl_grid_column(&grid, pfl_buffer_cstr(&page->text), false, PFL_PLAIN);
    for (size_t i = 0; i < states->rows; i++) {
        struct thread_states_row row = thread_states_get(states, order[i]);
        if (!pfl_page_row(page->output, &grid, i < shown, row.thread))
            break;
        pfl_grid_amount(&grid, row.running, pfl_cstr("ns"));
        pfl_grid_amount(&grid, row.runnable, pfl_cstr("ns"));
        pfl_grid_amount(&grid, row.blocked, pfl_cstr("ns"));
        pfl_grid_add(&grid, row.thread);
    }
    pfl_page_table(page->output, &grid, PFL_CARD("tracks", "Threads"));
    return NULL;
}
