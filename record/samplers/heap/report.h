/* The totals of a heap recording, for its metadata and its summary. */
#pragma once

#include "record/model/settings.h"
#include "record/samplers/heap/account.h"

/* Starts zeroed. */
struct heap_report {
	struct estimate estimates[MEASURE_COUNT];
	struct heap_sizes sizes;
	uint64_t peak_resident;
	uint64_t process_count;
	uint64_t left_running; /* when prec's own child ended */
	struct error obstacle; /* the first reason why some program's heap was not seen, or empty */
};

/* For a process that has ended. */
void heap_report_add(struct heap_report *report, struct heap_account *account,
		     uint64_t peak_resident);

void heap_report_write(const struct heap_report *report, uint32_t interval,
		       struct sampler_report *ret);
