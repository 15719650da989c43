// A page is what people read. A subject builds it once, as a list of blocks, and a back end lays it out as text,
// Markdown or HTML. It has one section for each title. output/charts.h adds the blocks that are pictures.
//
// All forms show the same sentences, figures and order. HTML has room for more, so a block, a row or a column can be
// marked as *extra*, which only HTML shows. Text is raw bytes and is copied. A failed allocation sticks until the page
// is written, so the functions that add to it return no error, and never NULL.
#pragma once

#include "output/grid.h"
#include "table/schemas/answers.h"

enum pfl_block_kind {
    PFL_BLOCK_TITLE,
    PFL_BLOCK_HEADLINE,
    PFL_BLOCK_FACT,
    PFL_BLOCK_FINDING,
    PFL_BLOCK_SENTENCE,
    PFL_BLOCK_ITEM,
    PFL_BLOCK_REMARK,
    PFL_BLOCK_QUOTE,
    PFL_BLOCK_DRAWING,
    PFL_BLOCK_TABLE,
    PFL_BLOCK_BARS,
    PFL_BLOCK_HEATMAP,
    PFL_BLOCK_INTERVALS,
    PFL_BLOCK_DOTS,
    PFL_BLOCK_PLOT,
    PFL_BLOCK_PROFILE,
    PFL_BLOCK_LOAD,
    PFL_BLOCK_FLAME_GRAPH,
    PFL_BLOCK_TIMELINE,
};

enum pfl_forms {
    PFL_ALL_FORMS,
    PFL_EXTRA,     /**< Only in HTML. */
    PFL_TEXT_ONLY, /**< Not in HTML, which has something better: a picture, or the rows that text lacks. */
};

enum { PFL_MOST_MENUS = 3 };

/** The place of a block in a menu. */
struct pfl_choice {
    const char *menu; /**< "Layer" */
    struct pfl_str option;
    bool is_switch; /**< A button that is pressed or not, in place of a menu. It is pressed if `option` is not empty. */
};

/**
 * How HTML frames a table or a chart. The blocks of a section that have the same `id` are *variants*: they share one
 * card, whose menus pick one of them by its `choices`. The first is shown at first. Menus of one name in a section move
 * together where they have the same option.
 */
struct pfl_card {
    const char *id;    /**< What findings link to. One word. May be NULL. */
    const char *title; /**< "Request sizes" */
    const char *about; /**< A sentence on how to read it. May be NULL. */
    struct pfl_choice choices[PFL_MOST_MENUS];
    bool half;  /**< It can share a line with another such card. */
    bool extra; /**< Charts always are. */
};

#define PFL_CARD(...) (&(const struct pfl_card){__VA_ARGS__})

/** What the link of a finding opens. Each part may be left out, and is ignored if the block lacks it. */
struct pfl_evidence {
    const char *cards;     /**< Ids with blanks between. The first that the section, or else the page, has is taken. */
    struct pfl_str option; /**< The variant that has this in any of its menus. */
    struct pfl_str row; /**< The key of a table's row, or the label of a bar, an interval or a track: it is marked. */
    int64_t from, to;   /**< The span of a time line to zoom in on, if `to` is the greater. */
};

struct pfl_axis {
    const char *title;
    const char *unit; /**< "ns", "s" and "bytes" are scaled, "share" and "change" are percentages. NULL for counts. */
    bool log, from_zero, whole; /**< For plots. `whole` keeps ticks on integers. */
    double high, step;          /**< For heatmaps: where the axis ends, and the size of a cell. */
};

/** A bar, a line, a track or the like of a chart. output/charts.c says what the numbers of each kind mean. */
struct pfl_chart_item {
    pfl_name label, note;
    unsigned flags;
    size_t first_number;
};

struct pfl_block {
    struct pfl_page *page;
    enum pfl_block_kind kind;
    enum pfl_forms forms; /**< Set it on the block that a function returns. */
    bool after_gap;

    struct pfl_str label, text;
    enum pfl_style style;
    size_t indent;
    struct pfl_evidence evidence;

    struct pfl_card card;
    struct pfl_grid grid;
    struct pfl_axis across, up;
    const char *unit;
    VEC(struct pfl_chart_item) items;
    VEC(double) numbers;
    struct pfl_buffer packed; /**< Bytes, for what is too much for `numbers`. */
    bool of_profile;          /**< In HTML it shows what is selected of its section's profile; see profile_block.h. */
};

struct pfl_page {
    /** HTML is being made. Without it, extras are not shown, so spend no time on them and do not scan for them. */
    bool pictures;
    bool wraps;   /**< Text is being made, whose lines should fit `width`. */
    size_t width; /**< In columns. It is set for every form, so that all of them can say the same. */

    struct pfl_str title;   /**< Of the window. If it is empty, the titles of the sections make it. */
    struct pfl_str notice;  /**< What a terminal hears besides the page, and HTML must say itself. */
    struct pfl_str filters; /**< What narrowed the input, as a sentence. */

    VEC(struct pfl_block *) blocks;
    struct pfl_dict names; /**< Of what charts show. */
    struct pfl_dict keys;  /**< Of rows. It also holds all other text. */
    VEC(bool) kept;        /**< By key. */
    bool gap, failed;
    struct pfl_block spare; /**< Stands in for a block that could not be allocated. */
};

/** Declares an empty page for the form of `output`. */
#define SCOPED_PAGE(name, output)               \
    SCOPED(pfl_page_free) struct pfl_page name; \
    pfl_page_init(&(name), output)

void pfl_page_init(struct pfl_page *page, const struct pfl_output *output);
void pfl_page_free(struct pfl_page *page);
/** Lays the page out in the form of `output`. The caller finishes that. */
MUST_USE pfl_error *pfl_page_write(struct pfl_page *page, struct pfl_output *output);

/** Formatted text that lasts as long as the page. */
const char *pfl_page_format(struct pfl_page *page, const char *format, ...) PRINTF(2);
/** The code of a text in `page->names`. */
pfl_name pfl_page_name(struct pfl_page *page, struct pfl_str text);
/** How many lines the last section fills as text so far. */
size_t pfl_page_lines_filled(struct pfl_page *page);

// The head of a section.

/** Starts a section. */
struct pfl_block *pfl_page_title(struct pfl_page *page, struct pfl_str title, struct pfl_str about);
/** The answer, which follows the title. `verdict` is stressed and stands before `text`, which is raw bytes. */
struct pfl_block *pfl_page_verdict(struct pfl_page *page, struct pfl_str verdict, struct pfl_str text);
/** The answer as one sentence, which is marked up as for pfl_page_sentence(). */
struct pfl_block *pfl_page_headline(struct pfl_page *page, struct pfl_str sentence);
/** A key figure, which HTML shows large at the top of the section. It is extra, and left out if `value` is empty. */
void pfl_page_fact(struct pfl_page *page, const char *name, const char *value);

// Findings.

/** A finding or a diagnostic. `evidence` may be NULL. The row that it names is kept. */
struct pfl_block *pfl_page_finding(struct pfl_page *page, struct pfl_str severity, struct pfl_str text,
                                   const struct pfl_evidence *evidence);

/** Says where a finding's evidence is. `evidence` comes with the finding's subject as its `option` and `row`. */
typedef void pfl_find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence);

struct pfl_finding_list {
    const struct pfl_batch *findings;
    size_t most;             /**< The others are extra, and text says how many they are. */
    bool with_rules;         /**< Each message follows the name of its rule. */
    pfl_find_evidence *find; /**< May be NULL. */
    const void *context;
};

void pfl_page_findings(struct pfl_page *page, struct pfl_finding_list list);

// Paragraphs.

/** The next block starts a new group: after a blank line, or in a card of its own. Tables and charts always do. */
void pfl_page_gap(struct pfl_page *page);
/** A paragraph under a label such as "hottest path". In text it starts in column `indent`. */
struct pfl_block *pfl_page_item(struct pfl_page *page, enum pfl_style style, struct pfl_str label, size_t indent,
                                struct pfl_str text);
/** An aside on the block before it. After a variant, it is shown with that variant only. */
struct pfl_block *pfl_page_remark(struct pfl_page *page, struct pfl_str text);
struct pfl_block *pfl_page_remarkf(struct pfl_page *page, const char *format, ...) PRINTF(2);
/** A line that another program printed. */
struct pfl_block *pfl_page_quote(struct pfl_page *page, struct pfl_str line);
/** Lines of printable text that draw a picture. HTML leaves them out. */
void pfl_page_drawing(struct pfl_page *page, struct pfl_str lines);

/** In a sentence, stands before and after the words to stress. */
#define PFL_STRESS "\x02"
/** Appends a name to a sentence, to be shown as code. */
void pfl_put_code(struct pfl_buffer *sentence, struct pfl_str name);
/** Its text is printable but for those two kinds of marks. */
struct pfl_block *pfl_page_sentence(struct pfl_page *page, struct pfl_str sentence);

// Tables. See output/grid.h for their columns and cells.

/** Takes the contents of `grid`. Text leaves out a table whose rows are all extra. */
struct pfl_block *pfl_page_table(struct pfl_page *page, struct pfl_grid *grid, const struct pfl_card *card);

/**
 * Starts a row of a list that may be cut, and tells whether to add its cells. Call it for every row of such a list.
 * Rows that are not `shown` in text are extra. HTML cuts those at the grid's `most_rows` and says how many it dropped,
 * but keeps each whose `key` a finding, a shown row of any table, or pfl_page_keep() names.
 */
bool pfl_page_row(struct pfl_page *page, struct pfl_grid *grid, bool shown, struct pfl_str key);
void pfl_page_keep(struct pfl_page *page, struct pfl_str key);
/** For a subject that cuts the rows of a chart: whether anything on the page so far names this one. */
bool pfl_page_keeps(struct pfl_page *page, struct pfl_str key);

/** For a block that was filled while others were added. */
void pfl_page_move_to_end(struct pfl_block *block);

/** For the other files of this folder. `card` may be NULL. */
struct pfl_block *pfl_page_add(struct pfl_page *page, enum pfl_block_kind kind, const struct pfl_card *card);
