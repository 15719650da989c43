// The records of an OTF2 archive.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_OTF2_TABLES(T) \
    T(events, NATIVE, "Every event record of an OTF2 archive, in file order on each track.") \
    T(definitions, NATIVE, "The global definitions of an OTF2 archive, in file order.")

#define PFL_COLUMNS_events(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, time, TIME, "When it happened.") \
    X(t, tick, U64, "The timestamp with clock offsets applied.") \
    X(t, type, NAME, "As otf2-print spells it, or `UNKNOWN`.") \
    X(t, name, NAME, "The name of the first definition that it refers to, such as its region.") \
    X(t, fields, JSON, "Its fields. Strings are given as text, other references as ids of `definitions`.") \
    X(t, attributes, JSON, "Its attributes by name; null if it has none.") \
    X(t, record, BYTES, "Attribute list and record, little-endian, with ids mapped. Only given when named.")

#define PFL_COLUMNS_definitions(X, t) \
    X(t, type, NAME, "As otf2-print spells it.") \
    X(t, id, U64, "Null for the types that have none.") \
    X(t, name, NAME, "Its name; for a string, its text.") \
    X(t, fields, JSON, "Its fields, as in `events`.") \
    X(t, record, BYTES, "The record, little-endian. Only given when named, and then unknown types are rows too.")

// clang-format on

PFL_OTF2_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_otf2_tables[];
