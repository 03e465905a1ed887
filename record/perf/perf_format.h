/* What perf.data adds to the kernel's records, for both its reader and its writer. */
#pragma once

#include <stdint.h>

#define PERF_MAGIC UINT64_C(0x32454c4946524550)
#define PERF_PIPE_HEADER_SIZE 16
#define PERF_FILE_HEADER_SIZE 104
#define PERF_SECTION_ENTRY_SIZE 16
#define PERF_FEATURE_WORDS 4
#define PERF_KERNEL_PATH "[kernel.kallsyms]"
/* Of the files that perf inject --jit writes, one for each generated function. */
#define INJECTED_CODE_PREFIX "jitted-"

/* perf_event_attr up to sample_max_stack. Older files have less, and newer ones more. */
#define PERF_ATTR_SIZE 112

/* Places among its one-bit flags. */
enum attr_flag {
	FLAG_DISABLED = 0,
	FLAG_INHERIT = 1,
	FLAG_EXCLUDE_KERNEL = 5,
	FLAG_MMAP = 8,
	FLAG_COMM = 9,
	FLAG_FREQ = 10,
	FLAG_TASK = 13,
	FLAG_MMAP_DATA = 17,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_EXCLUDE_CALLCHAIN_USER = 22,
	FLAG_MMAP2 = 23,
	FLAG_COMM_EXEC = 24,
	FLAG_USE_CLOCKID = 25,
	FLAG_DEFER_CALLCHAIN = 38,
};

/* The bits that Linux 7.2 defines in three of its fields. */
#define KNOWN_SAMPLE_TYPES ((UINT64_C(1) << 25) - 1)
#define KNOWN_READ_FORMATS ((UINT64_C(1) << 5) - 1)
#define KNOWN_BRANCH_TYPES ((UINT64_C(1) << 20) - 1)

/* The branch_sample_type of --call-graph lbr, to which perf adds the second where it can. */
#define LBR_CALL_STACK                                                                           \
	(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_NO_FLAGS | \
	 PERF_SAMPLE_BRANCH_NO_CYCLES)
#define BRANCH_HW_INDEX (1 << 17)
#define BRANCH_ENTRY_SIZE (3 * sizeof(uint64_t))
/* Where the PMU does not say. */
#define DEFAULT_BRANCH_DEPTH 32

#define MISC_MMAP_BUILD_ID (1 << 14)
#define MISC_BUILD_ID_SIZE (1 << 15)
#define MISC_LOST_SAMPLES_BPF (1 << 15) /* dropped on purpose, by perf record --filter */

/* In a chain, since Linux 6.19: a cookie follows, and the user frames come in a later record. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
/* The kernel keeps those frames in one page, whatever limit the event has. */
#define DEFERRED_CHAIN_DEPTH 510

enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_LAST_KNOWN_OF_KERNEL = 22,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_PADDED = 83,
	RECORD_LAST_KNOWN = 86, /* perf 7.2's */
};

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_LAST_KNOWN = 34, /* perf 7.2's */
	/* Our own, as far as can be from perf's, which passes over what it does not know. */
	FEATURE_KERNEL_SYMBOLS = 255,
};
