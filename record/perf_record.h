/* Decodes the kernel's perf records into events. */
#pragma once

#include "lib/error.h"
#include "record/arch.h"
#include "record/event.h"

/* The settings that decide a record's layout. Every record carries a time (sample_id_all). */
struct perf_layout {
	/* Any of PERF_SAMPLE_IP, TID, TIME, CPU, PERIOD, CALLCHAIN, REGS_USER and STACK_USER. */
	uint64_t sample_type;
	const struct arch *arch; /* for REGS_USER */
	uint64_t fixed_period;   /* for samples without PERIOD */
};

/* A record is its header and all that follows. The event points into it. */
int perf_record_decode(const struct perf_layout *layout, struct str record, struct event *ret,
		       struct error *err);

/* A record's time alone, for putting records in order. */
uint64_t perf_record_time(const struct perf_layout *layout, struct str record);
