// The type `Archive`. perfloom/_otf2.pyi has its methods.
#pragma once

#include "values.h"

extern PyType_Spec archive_spec;
