// Labels are the keys and values that describe a run. They are kept as the JSON object of `sources.labels`.
#pragma once

#include "base/buffer.h"

/** Parts of the JSON text. Escapes stay as they are. */
struct pfl_label {
    struct pfl_str key;
    struct pfl_str value; /**< Of a string, what is between the quotes, so "4" equals 4. */
    struct pfl_str json;  /**< The value as it is written. */
};

/** Takes the next label off the front of an object that this library wrote. False at its end. */
bool pfl_labels_next(struct pfl_str *labels, struct pfl_label *out);

/** Zeroed if there is no such key. */
struct pfl_label pfl_labels_find(struct pfl_str labels, struct pfl_str key);

static inline struct pfl_str pfl_label_value(struct pfl_str labels, const char *key)
{
    return pfl_labels_find(labels, pfl_cstr(key)).value;
}

/** Adds a label to the object in `labels`, or replaces it. An empty buffer is an empty object. */
void pfl_labels_set(struct pfl_buffer *labels, struct pfl_str key, struct pfl_str json);

/** Appends "scheduler=GSN-EDF n=4". */
void pfl_put_labels(struct pfl_buffer *out, struct pfl_str labels);

/** The decimal number that a value spells, or NaN. */
double pfl_label_number(struct pfl_str value);

/** Numbers by size, then all other values by their bytes. */
int pfl_label_order(struct pfl_str a, struct pfl_str b);
