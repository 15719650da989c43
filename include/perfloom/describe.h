/** The formats and options that this library has, for a program that offers them to its users. All is static data. */
#ifndef PERFLOOM_DESCRIBE_H
#define PERFLOOM_DESCRIBE_H

#include "perfloom.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The type of an option's field, and the values that it takes. */
enum pfl_option_kind {
    PFL_OPTION_FLAG,     /**< bool */
    PFL_OPTION_TEXT,     /**< const char * */
    PFL_OPTION_LIST,     /**< const char *const *, up to a NULL */
    PFL_OPTION_START,    /**< int64_t nanoseconds, from 0 */
    PFL_OPTION_END,      /**< int64_t nanoseconds, above 0 */
    PFL_OPTION_POSITIVE, /**< unsigned, from 1 */
    PFL_OPTION_COUNT,    /**< uint64_t */
    PFL_OPTION_MHZ,      /**< double, above 0 */
};

/** A field of `struct pfl_open_options`. */
struct pfl_option {
    const char *keyword; /**< Its name in Python, such as "cpu_mhz". NULL ends a list. */
    size_t offset;
    enum pfl_option_kind kind;
    const char *name;  /**< Its name on a command line, such as "--cpu-mhz". NULL if it has none. */
    const char *value; /**< What help calls its value, such as "MHZ". NULL for a flag. */
    const char *help;
    size_t implies; /**< The offset of a flag that `name` sets too, or 0. */
};

struct pfl_option_group {
    const char *heading;
    const struct pfl_option *options;
};

struct pfl_format_description {
    const char *name;
    /** For an input, what people call its files, or NULL if an earlier format's covers it. For an export, a line or
     * two. */
    const char *about;
    bool is_folder; /**< An export that needs `folder`. */
};

enum { PFL_NAMING_OPTIONS, PFL_READING_OPTIONS };

/** The two groups above, then those of the formats and the subjects, and then NULL. */
PFL_API const struct pfl_option_group *pfl_describe_options(size_t index);

/** These fill `out`, or return false after the last format. */
PFL_API bool pfl_describe_input_format(size_t index, struct pfl_format_description *out);
PFL_API bool pfl_describe_export_format(size_t index, struct pfl_format_description *out);

#ifdef __cplusplus
}
#endif

#endif
