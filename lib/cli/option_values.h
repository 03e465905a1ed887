/* Values of options that several tools take. */
#pragma once

#include "lib/cli/options.h"

struct cpu_span {
	uint32_t first, last;
};

typedef VEC(struct cpu_span) cpu_list;

/* From start_ns up to, but not including, end_ns; both count from the input's start. */
struct time_range {
	bool is_set, has_start;
	uint64_t start_ns, end_ns;
};

/* The range on a clock where the input starts at origin_ns. With no start, it begins at 0. */
struct time_range time_range_on_clock(const struct time_range *range, uint64_t origin_ns);

option_setter option_cpu_list;   /* cpu_list, from "0,2-3" */
option_setter option_time_range; /* struct time_range, from "1.5,2", "1.5," or ",2" */
