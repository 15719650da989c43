#include "table/schemas/answers.h"

PFL_DEFINE_TABLES(pfl_answer_tables, PFL_ANSWER_TABLES);
