// A YAML file as a tree that remembers its lines.
#pragma once

#include "base/job.h"
#include "run/suite/heap.h"

enum pfl_yaml_kind { PFL_SCALAR, PFL_LIST, PFL_MAPPING };

struct pfl_yaml {
    enum pfl_yaml_kind kind;
    unsigned line;
    const char *text;              /**< Of a scalar. */
    bool plain;                    /**< Not in quotes, so it may mean a number, a boolean or null. */
    const struct pfl_yaml **items; /**< A mapping's keys and values take turns. Keys are scalars, and differ. */
    size_t count;
    size_t weight; /**< About its size in bytes, with aliases written out. */
};

/** Resolves aliases and `<<`. `*out` is NULL if the file has only comments. */
MUST_USE pfl_error *pfl_yaml_load(const char *path, const struct pfl_job *job, struct pfl_heap *heap,
                                  const struct pfl_yaml **out);

bool pfl_yaml_is_null(const struct pfl_yaml *node);
/** The value of a key, or NULL. `mapping` may be NULL. */
const struct pfl_yaml *pfl_yaml_find(const struct pfl_yaml *mapping, struct pfl_str key);

#define pfl_yaml_mistake(path, line, hint, format, ...) \
    pfl_fail(PFL_USAGE, path, hint, "line %u: " format, line, ##__VA_ARGS__)
