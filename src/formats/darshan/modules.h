// Darshan's modules, as data. The counters themselves are the columns of each module's table.
#pragma once

#include "table/schemas/darshan_columns.h"

/** The slots of format 3.41. Older formats lack one or two, and close the gap. */
enum { DARSHAN_H5D = 4, DARSHAN_PNETCDF_VAR = 6, DARSHAN_DXT_POSIX = 10, DARSHAN_DXT_MPIIO = 11, DARSHAN_HEATMAP = 15 };
enum { DARSHAN_KNOWN_SLOTS = 18, DARSHAN_SLOTS = 64 };

/** How a column is stored, where it is not simply the next eight bytes. */
enum darshan_storing {
    DARSHAN_WORD,
    DARSHAN_ABSENT,      /**< It reads as -1, or as 0 if it is a record id. */
    DARSHAN_AFTER_SPARE, /**< It follows `amount` words that have no column. */
    DARSHAN_SUM_OF_TWO,
    DARSHAN_UUID,
    DARSHAN_PADDED_TEXT, /**< Of `amount` bytes. */
    DARSHAN_ARRAY,       /**< It ends the record, and the column `amount` counts its words. */
};

/** Holds for the columns `first` to `last`, in versions up to `until`. */
struct darshan_quirk {
    unsigned until, first, last;
    enum darshan_storing storing;
    uint16_t amount;
};

struct darshan_module {
    const char *name;
    const pfl_table *table;
    unsigned newest;                    /**< Versions count from 1. */
    bool is_layer;                      /**< It times calls, so it is a metric of `profile`. */
    const struct darshan_quirk *quirks; /**< Up to one whose `until` is 0. May be NULL. */
    const char *heatmap;                /**< The name of its heatmap's records, if it has one. */
};

/** By slot. The first has no name. */
extern const struct darshan_module darshan_modules[DARSHAN_KNOWN_SLOTS];

struct darshan_field {
    uint16_t offset, amount;
    enum darshan_storing storing;
};

/** Where each column lies in one version of a module's records. */
struct darshan_layout {
    size_t size; /**< Less any array. */
    struct darshan_field fields[PFL_MOST_COLUMNS];
};

void darshan_lay_out(const struct darshan_module *module, unsigned version, struct darshan_layout *out);
