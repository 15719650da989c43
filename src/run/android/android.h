// Records on an Android device with simpleperf.
#pragma once

#include "run/record/recording.h"

MUST_USE pfl_error *pfl_record_on_android(struct pfl_recording *recording);
