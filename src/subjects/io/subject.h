// Whose I/O is worth fixing, from Darshan logs.
#pragma once

#include "subjects/subject.h"

extern const struct pfl_subject pfl_io_subject;

extern const struct pfl_analysis pfl_io_analysis, pfl_overlap_analysis;
extern const struct pfl_exporter pfl_darshan_parser_exporter, pfl_darshan_dxt_exporter;
