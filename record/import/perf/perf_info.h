/* What a perf.data file says besides its records: its events, its machine and its build ids. */
#pragma once

#include "lib/base/host.h"
#include "record/import/perf/perf_unknown.h"
#include "record/perf/perf_format.h"
#include "record/perf/perf_record.h"
#include "record/session/session.h"

struct perf_attr {
	struct perf_layout layout; /* its type is NULL until perf_info_settle() */
	uint32_t type;
	uint64_t config;
	bool goes_by_frequency, is_inherited, user_only, is_off_cpu;
	bool is_bpf_wait; /* it is the event of perf record --off-cpu */
	uint32_t window, chain_depth;
	const char *name; /* NULL if the file does not say */
};

/* Starts zeroed, but for the first three. */
struct perf_info {
	bool swap;
	bool keeps_full_command;
	struct origin *origin; /* NULL from the first sample on */
	VEC(struct perf_attr) attrs;
	struct perf_unknown unknown;
	bool has_bpf_waits; /* some event is that of perf record --off-cpu */
	/* In a file of prec --raw. */
	struct arena *told_arena; /* outlives the origin, which the file has told; otherwise NULL */
	struct str kernel_symbols;

	/* Private. */
	struct intmap attr_of_id;
	struct strtab paths;
	VEC(struct build_id) build_ids; /* by path */
	uint32_t branch_depth;
	bool knows_program;
	struct arena arena;
};

void perf_info_deinit(struct perf_info *info);

/* Whether the file's writer was big-endian. */
static inline bool perf_info_is_big_endian(const struct perf_info *info)
{
	return info->swap != HOST_IS_BIG_ENDIAN;
}

/* Takes a perf_event_attr, of whatever length, and the 64-bit ids that its records carry. */
void perf_info_add_attr(struct perf_info *info, struct str attr, struct str ids);

bool perf_info_wants_feature(uint64_t feature);

/* These return false if the bytes are damaged. */
bool perf_info_add_feature(struct perf_info *info, uint64_t feature, struct str bytes);
bool perf_info_add_build_ids(struct perf_info *info, struct str records);

/* Takes in PERF_RECORD_EVENT_UPDATE's body. */
void perf_info_update_event(struct perf_info *info, struct str body);

/*
 * The file has perf's own command line. The first exec shows which of its words is the program that
 * was recorded, which then takes perf's place in the command.
 */
void perf_info_note_exec(struct perf_info *info, struct str comm);

/* NULL if no event has that id. */
struct perf_attr *perf_info_attr_of_id(const struct perf_info *info, uint64_t id);

/* Its length is 0 if the file has none for that path. */
struct build_id perf_info_build_id(const struct perf_info *info, struct str path);

/* Before an event's first sample: gives it a type, with stacks as the sampled event takes them. */
void perf_info_settle(struct perf_info *info, struct perf_attr *attr,
		      const struct perf_attr *sampled, struct session *session);
