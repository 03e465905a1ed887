#include "record/perf/event_names.h"

#include <strings.h>

#define HARDWARE(id)                                   \
	{                                              \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}
#define SOFTWARE(id)                                   \
	{                                              \
		PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}
/* Newer than some supported kernel headers. */
#define SOFTWARE_CGROUP_SWITCHES 11

static const struct plain_name {
	struct generic_event event;
	const char *name, *alias;
} plain_names[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL },
	{ { PERF_TYPE_SOFTWARE, SOFTWARE_CGROUP_SWITCHES }, "cgroup-switches", NULL },
};

#define SPELLINGS_MAX 4
typedef const char *const spellings[SPELLINGS_MAX];

/* Each in the order of the kernel's numbers, with the usual spelling first. */
static spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

#define CACHE_EVENT_COUNT (ARRAY_LEN(caches) * ARRAY_LEN(operations) * ARRAY_LEN(results))

static const struct oprofile_event oprofile_events[] = {
	{ "CPU_CLK_UNHALTED", PERF_COUNT_HW_CPU_CYCLES, 0, "thread_p" },
	{ "GLOBAL_POWER_EVENTS", PERF_COUNT_HW_CPU_CYCLES, 1, NULL },
	{ "CPU_CYCLES", PERF_COUNT_HW_CPU_CYCLES, 0, NULL },
	{ "CYCLES", PERF_COUNT_HW_CPU_CYCLES, 0, NULL },
	{ "UNHALTED_REFERENCE_CYCLES", PERF_COUNT_HW_REF_CPU_CYCLES, 1, NULL },
	{ "INST_RETIRED", PERF_COUNT_HW_INSTRUCTIONS, 1, "any_p" },
	{ "RETIRED_INSTRUCTIONS", PERF_COUNT_HW_INSTRUCTIONS, 0, NULL },
	{ "INSTRUCTIONS", PERF_COUNT_HW_INSTRUCTIONS, 0, NULL },
	{ "BR_INST_RETIRED", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0, "all_branches" },
	{ "RETIRED_BRANCH_INSTRUCTIONS", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0, NULL },
	{ "BR_PRED", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0, NULL },
	{ "BR_MISS_PRED_RETIRED", PERF_COUNT_HW_BRANCH_MISSES, 0, NULL },
	{ "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", PERF_COUNT_HW_BRANCH_MISSES, 0, NULL },
	{ "BR_MIS_PRED", PERF_COUNT_HW_BRANCH_MISSES, 0, NULL },
	{ "LLC_REFS", PERF_COUNT_HW_CACHE_REFERENCES, 0x4f, NULL },
	{ "DATA_CACHE_ACCESSES", PERF_COUNT_HW_CACHE_REFERENCES, 0, NULL },
	{ "L1D_CACHE", PERF_COUNT_HW_CACHE_REFERENCES, 0, NULL },
	{ "LLC_MISSES", PERF_COUNT_HW_CACHE_MISSES, 0x41, NULL },
	{ "DATA_CACHE_MISSES", PERF_COUNT_HW_CACHE_MISSES, 0, NULL },
	{ "L1D_CACHE_REFILL", PERF_COUNT_HW_CACHE_MISSES, 0, NULL },
};

static bool starts_in_any_case(struct str text, const char *word)
{
	return text.len >= strlen(word) && strncasecmp(text.ptr, word, strlen(word)) == 0;
}

/* Takes a word of the table, and the dash after it, off the name. Returns its row, or -1. */
static int take_part(struct str *name, spellings *table, size_t rows)
{
	for (size_t i = 0; i < rows * SPELLINGS_MAX; i++) {
		const char *word = table[i / SPELLINGS_MAX][i % SPELLINGS_MAX];

		if (!word || !starts_in_any_case(*name, word))
			continue;

		struct str rest = str_skip(*name, strlen(word));
		if (!rest.len || (str_cut_prefix(&rest, STR("-")) && rest.len)) {
			*name = rest;
			return (int)(i / SPELLINGS_MAX);
		}
	}
	return -1;
}

/* Code is not written to, and neither it nor branches have prefetches of translations. */
static bool cache_has_operation(uint64_t cache, uint64_t operation)
{
	if (cache == PERF_COUNT_HW_CACHE_L1I)
		return operation != PERF_COUNT_HW_CACHE_OP_WRITE;
	return operation == PERF_COUNT_HW_CACHE_OP_READ ||
	       (cache != PERF_COUNT_HW_CACHE_ITLB && cache != PERF_COUNT_HW_CACHE_BPU);
}

/* "CACHE[-OPERATION][-RESULT]", which is all loads unless it says more. */
static bool find_cache_event(struct str name, struct generic_event *ret)
{
	int cache = take_part(&name, caches, ARRAY_LEN(caches));
	int operation = take_part(&name, operations, ARRAY_LEN(operations));
	int result = take_part(&name, results, ARRAY_LEN(results));

	operation = operation < 0 ? PERF_COUNT_HW_CACHE_OP_READ : operation;
	if (cache < 0 || name.len || !cache_has_operation((uint64_t)cache, (uint64_t)operation))
		return false;
	*ret = (struct generic_event){ PERF_TYPE_HW_CACHE,
				       (uint64_t)cache | (uint64_t)operation << 8 |
					       (result > 0 ? CACHE_MISS_BIT : 0) };
	return true;
}

bool event_name_find(struct str name, struct generic_event *ret)
{
	for (size_t i = 0; i < ARRAY_LEN(plain_names); i++) {
		const struct plain_name *plain = &plain_names[i];

		if (str_equal(name, str_from(plain->name)) ||
		    (plain->alias && str_equal(name, str_from(plain->alias)))) {
			*ret = plain->event;
			return true;
		}
	}
	return find_cache_event(name, ret);
}

static bool format_cache_event(uint64_t config, struct buf *name)
{
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

	if (cache >= ARRAY_LEN(caches) || operation >= ARRAY_LEN(operations) ||
	    result >= ARRAY_LEN(results))
		return false;
	if (result == PERF_COUNT_HW_CACHE_RESULT_MISS)
		buf_printf(name, "%s-%s-misses", caches[cache][0], operations[operation][0]);
	else
		buf_printf(name, "%s-%s", caches[cache][0], operations[operation][1]);
	return true;
}

bool event_name_format(struct generic_event event, struct buf *name)
{
	/* On a hybrid CPU, the upper half picks the kind of core. */
	uint64_t config = event.type == PERF_TYPE_SOFTWARE ? event.config : (uint32_t)event.config;

	if (event.type == PERF_TYPE_HW_CACHE)
		return format_cache_event(config, name);
	for (size_t i = 0; i < ARRAY_LEN(plain_names); i++) {
		if (plain_names[i].event.type == event.type &&
		    plain_names[i].event.config == config) {
			buf_add(name, str_from(plain_names[i].name));
			return true;
		}
	}
	return false;
}

bool event_name_next(size_t *position, struct generic_event *ret)
{
	if (*position < ARRAY_LEN(plain_names)) {
		*ret = plain_names[(*position)++].event;
		return true;
	}
	while (*position < ARRAY_LEN(plain_names) + CACHE_EVENT_COUNT) {
		uint64_t index = (*position)++ - ARRAY_LEN(plain_names);
		uint64_t result = index % ARRAY_LEN(results);
		uint64_t operation = index / ARRAY_LEN(results) % ARRAY_LEN(operations);
		uint64_t cache = index / ARRAY_LEN(results) / ARRAY_LEN(operations);

		*ret = (struct generic_event){ PERF_TYPE_HW_CACHE,
					       cache | operation << 8 | result << 16 };
		if (cache_has_operation(cache, operation))
			return true;
	}
	return false;
}

const struct oprofile_event *event_name_find_oprofile(struct str name)
{
	for (size_t i = 0; i < ARRAY_LEN(oprofile_events); i++) {
		const struct oprofile_event *event = &oprofile_events[i];

		if (name.len == strlen(event->name) && starts_in_any_case(name, event->name))
			return event;
	}
	return NULL;
}
