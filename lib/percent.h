/* Thresholds given in percent, applied exactly. */
#pragma once

#include "lib/options.h"
#include "lib/weight.h"

/* The least weight that is at least this share of total. percent is at most 100. */
struct weight percent_of(struct weight total, struct weight percent);

option_setter option_percent; /* struct weight, from "0.5" or "0.5%" */
