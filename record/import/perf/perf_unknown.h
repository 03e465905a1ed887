/*
 * Notes what perf.data holds that is newer than Linux 7.2 and its perf, and so is passed over. Any
 * of it could change the profile, so none goes without a warning.
 */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/intmap.h"
#include "record/perf/perf_record.h"

/* Starts zeroed. */
struct perf_unknown {
	struct intmap seen;
	struct buf list;
};

void perf_unknown_deinit(struct perf_unknown *unknown);

void perf_unknown_check_layout(struct perf_unknown *unknown, const struct perf_layout *layout);
void perf_unknown_check_feature(struct perf_unknown *unknown, uint64_t feature);
void perf_unknown_check_sample(struct perf_unknown *unknown, const struct sample_event *sample);

/* False if the record's type is unknown. */
bool perf_unknown_check_record(struct perf_unknown *unknown, struct perf_header header);

void perf_unknown_warn(struct perf_unknown *unknown, const char *file_name);
