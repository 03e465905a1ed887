#include "record/import/perf/perf_unknown.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "lib/base/cursor.h"
#include "lib/base/diag.h"
#include "record/perf/perf_format.h"

#define LISTED_MAX 8

enum part {
	PART_RECORD,
	PART_FEATURE,
	PART_SAMPLE_TYPE,
	PART_READ_FORMAT,
	PART_BRANCH_TYPE,
	PART_MISC,
	PART_REGS_ABI,
	PART_CONTEXT,
	PART_COUNT,
};

/* By the names in perf_event_open(2). */
static const char *const part_names[PART_COUNT] = {
	[PART_RECORD] = "record type ",
	[PART_FEATURE] = "header feature ",
	[PART_SAMPLE_TYPE] = "sample_type bit ",
	[PART_READ_FORMAT] = "read_format bit ",
	[PART_BRANCH_TYPE] = "branch_sample_type bit ",
	[PART_MISC] = "misc bit ",
	[PART_REGS_ABI] = "register ABI ",
	[PART_CONTEXT] = "call chain context -",
};

void perf_unknown_deinit(struct perf_unknown *unknown)
{
	intmap_deinit(&unknown->seen);
	buf_deinit(&unknown->list);
}

static void note(struct perf_unknown *unknown, enum part part, uint64_t number)
{
	uint64_t key = number * PART_COUNT + part;

	if (unknown->seen.count > LISTED_MAX || intmap_get(&unknown->seen, key) != INTMAP_NONE)
		return;
	intmap_put(&unknown->seen, key, 0);
	if (unknown->seen.count > LISTED_MAX)
		buf_add(&unknown->list, STR(" and more"));
	else
		buf_printf(&unknown->list, "%s%s%" PRIu64, unknown->list.len ? ", " : "",
			   part_names[part], number);
}

static void note_bits(struct perf_unknown *unknown, enum part part, uint64_t bits)
{
	for (; bits; bits &= bits - 1)
		note(unknown, part, __builtin_ctzll(bits));
}

void perf_unknown_check_layout(struct perf_unknown *unknown, const struct perf_layout *layout)
{
	note_bits(unknown, PART_SAMPLE_TYPE, layout->sample_type & ~KNOWN_SAMPLE_TYPES);
	if (layout->sample_type & PERF_SAMPLE_READ)
		note_bits(unknown, PART_READ_FORMAT, layout->read_format & ~KNOWN_READ_FORMATS);
	if (layout->sample_type & PERF_SAMPLE_BRANCH_STACK)
		note_bits(unknown, PART_BRANCH_TYPE,
			  layout->branch_sample_type & ~KNOWN_BRANCH_TYPES);
}

void perf_unknown_check_feature(struct perf_unknown *unknown, uint64_t feature)
{
	if (feature > FEATURE_LAST_KNOWN && feature != FEATURE_KERNEL_SYMBOLS)
		note(unknown, PART_FEATURE, feature);
}

static bool is_known_context(uint64_t context)
{
	return context == PERF_CONTEXT_KERNEL || context == PERF_CONTEXT_USER ||
	       context == CONTEXT_USER_DEFERRED || context == PERF_CONTEXT_HV ||
	       context == PERF_CONTEXT_GUEST || context == PERF_CONTEXT_GUEST_KERNEL ||
	       context == PERF_CONTEXT_GUEST_USER;
}

void perf_unknown_check_sample(struct perf_unknown *unknown, const struct sample_event *sample)
{
	struct cursor cur = { .rest = sample->chain, .swap = sample->swap };

	if (sample->regs_abi > PERF_SAMPLE_REGS_ABI_64)
		note(unknown, PART_REGS_ABI, sample->regs_abi);
	/* User frame pointers can lead to any number, so only what precedes them counts. */
	while (cur.rest.len) {
		uint64_t word = cursor_u64(&cur);

		if (word == PERF_CONTEXT_USER || word == CONTEXT_USER_DEFERRED)
			break;
		if (word >= PERF_CONTEXT_MAX && !is_known_context(word))
			note(unknown, PART_CONTEXT, -word);
	}
}

/* All bits pass in the records that cannot change a profile. */
static uint16_t known_misc_flags(uint32_t type)
{
	switch (type) {
	case PERF_RECORD_SAMPLE:
		return PERF_RECORD_MISC_EXACT_IP;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT | PERF_RECORD_MISC_MMAP_DATA |
		       MISC_MMAP_BUILD_ID;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		return PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_LOST_SAMPLES:
		return MISC_LOST_SAMPLES_BPF;
	case PERF_RECORD_EXIT:
	case PERF_RECORD_LOST:
	case RECORD_CALLCHAIN_DEFERRED:
		return 0;
	default:
		return UINT16_MAX;
	}
}

bool perf_unknown_check_record(struct perf_unknown *unknown, struct perf_header header)
{
	uint32_t last = header.type < RECORD_ATTR ? RECORD_LAST_KNOWN_OF_KERNEL : RECORD_LAST_KNOWN;

	if (!header.type || header.type > last) {
		note(unknown, PART_RECORD, header.type);
		return false;
	}
	note_bits(unknown, PART_MISC,
		  header.misc & ~(PERF_RECORD_MISC_CPUMODE_MASK | known_misc_flags(header.type)));
	return true;
}

void perf_unknown_warn(struct perf_unknown *unknown, const char *file_name)
{
	if (unknown->list.len)
		diag_warn(
			"%s: the profile may be wrong, since prec does not know %s; upgrade pflame, or run perf script | pcollapse",
			file_name, buf_cstr(&unknown->list));
}
