/* Lines among the samples that add nothing to a stack: other records, other fields, messages. */
#pragma once

#include "lib/base/str.h"

/* What perf reported lost. Starts zeroed. */
struct losses {
	uint64_t records; /* from PERF_RECORD_LOST, each of which says how many */
	uint64_t chunks;  /* from perf's closing warning, which does not */
	bool share;       /* perf's warning gave a percentage */
};

/* Whether this is a PERF_RECORD_ line. Notes any loss that it reports. */
bool sideband_is_record(struct str line, struct losses *losses);

/* Whether this is one of perf's messages, which 2>&1 mixes in. Notes any loss that it reports. */
bool sideband_is_message(struct str line, struct losses *losses);

/* Whether the line holds fields that perf prints after a call chain, such as registers. */
bool sideband_is_detail(struct str line);

void losses_warn(const struct losses *losses, const char *input_name);
