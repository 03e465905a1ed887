/* Thresholds given in percent, applied exactly. */
#pragma once

#include "lib/base/weight.h"
#include "lib/cli/options.h"

/* The least weight that is at least this share of total. percent is at most 100. */
struct weight percent_of(struct weight total, struct weight percent);

option_setter option_percent; /* struct weight, from "0.5" or "0.5%" */
