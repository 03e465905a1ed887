/* Decodes the kernel's perf records, live or saved, into events. */
#pragma once

#include "lib/base/error.h"
#include "record/arch/arch.h"
#include "record/model/event.h"

#define PERF_HEADER_SIZE 8
/* PERF_FORMAT_LOST, which came with Linux 6.0. */
#define FORMAT_LOST (1U << 4)

/* The settings of a perf event that decide its records' layout. */
struct perf_layout {
	const struct event_type *type;
	bool swap; /* the records are in the other byte order */
	bool sample_id_all;
	uint64_t sample_type, read_format, branch_sample_type;
	uint64_t reg_mask;
	const struct arch *arch; /* NULL to pass over the registers */
	uint64_t fixed_period;   /* for samples without PERF_SAMPLE_PERIOD */
};

struct perf_header {
	uint32_t type;
	uint16_t misc, size;
};

/* Throughout, a record is its header and all that follows. */
struct perf_header perf_record_header(struct str record, bool swap);

/* The event points into the record. */
int perf_record_decode(const struct perf_layout *layout, struct str record, struct event *ret,
		       struct error *err);

/* A record's thread, its time, or the id of its event, alone; 0 if it has none. */
uint32_t perf_record_tid(const struct perf_layout *layout, struct str record);
uint64_t perf_record_time(const struct perf_layout *layout, struct str record);
uint64_t perf_record_id(const struct perf_layout *layout, struct str record);

/* Takes the next counter off a sample's counters. False at their end. */
bool perf_record_next_counter(const struct perf_layout *layout, struct str *counters, uint64_t *id,
			      uint64_t *value);
