// Folded stacks have no magic number, and logs, notes and tables may also end their lines in numbers.
#include <ctype.h>
#include <fnmatch.h>

#include "base/archive.h"
#include "base/lines.h"
#include "formats/folded/folded.h"

/** A first line that is longer than the head needs this many frames in it. */
enum { FEWEST_FRAMES_IN_HEAD = 12 };

// A date, a time or a measured value, as logs and tables have them. A root may be a process id, and nothing else is so.
// Austin writes a thread as "T0:12".
static bool is_data(struct pfl_str field, bool is_root)
{
    size_t digits = 0, others = 0;
    for (size_t i = 0; i < field.size; i++) {
        digits += isdigit((uint8_t)field.at[i]) != 0;
        others += strchr(" .,:/+-TZ[]", field.at[i]) != NULL;
    }
    return (digits && field.at[0] != 'T' && digits + others == field.size && (others || !is_root)) ||
           (field.size > 8 && digits >= 6 &&
            fnmatch("?([[])+([0-9])[-:/.]+([0-9])[-:/.]+([0-9])[] T.,]*", strndupa(field.at, MIN(field.size, 32)),
                    FNM_EXTMATCH) == 0);
}

// After its "; ", tracing-flame writes one word, such as "app::parse:src/main.rs:12".
static bool is_rust_path(struct pfl_str frame)
{
    return !memchr(frame.at + 1, ' ', frame.size - 1) && memmem(frame.at, frame.size, "::", 2);
}

// How many frames it has, or 0 if it is something else. Prose and code have a blank or an `=` beside their semicolons.
static size_t count_frames(struct pfl_str stack)
{
    size_t frames = 0, odd = 0;
    for (; stack.size; frames++) {
        struct pfl_str frame = folded_take_frame(&stack);
        if (memchr(frame.at, '\033', frame.size) || (!frames && is_data(frame, true)))
            return 0;
        bool is_spaced = frame.size && frame.at[0] == ' ' && !is_rust_path(frame);
        odd += !frame.size || is_spaced || memchr(frame.at, '=', frame.size) || is_data(frame, !frames);
    }
    return odd * 4 > frames ? 0 : frames;
}

bool folded_guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_lines_of_head(head, &lines))
        return false;
    if (fnmatch(FOLDED_USUAL_NAME "?(.gz|.zst)", pfl_base_name(path), FNM_EXTMATCH) == 0)
        return true;
    size_t stacks = 0, nested = 0, odd = 0, last_depth = 0;
    struct pfl_str last_root = {0};
    bool is_tree = false; // The rows of a table are all as long, and start differently.
    long double weight;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);) {
        bool may_be_cut = lines.next > lines.text.size;
        if (folded_is_comment(line))
            continue;
        if (may_be_cut && head.size >= PFL_HEAD_SIZE && !stacks)
            return count_frames(line) >= FEWEST_FRAMES_IN_HEAD;
        if (!folded_take_weight(&line, &weight) && !(may_be_cut && stacks))
            return false;
        size_t depth = count_frames(line);
        odd += line.size && !depth;
        nested += depth > 1;
        struct pfl_str root = folded_take_frame(&line);
        is_tree |= stacks++ && (depth != last_depth || pfl_str_order(root, last_root) == 0);
        last_depth = depth;
        last_root = root;
    }
    return nested * 4 >= stacks && nested > odd * 4 && (is_tree || stacks == 1);
}
