// Where the time went, in samples and regions.
#pragma once

#include "subjects/subject.h"

extern const struct pfl_subject pfl_profile_subject;

extern const struct pfl_analysis pfl_costs_analysis;
