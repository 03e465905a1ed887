/* What a source of samples tells the session. Strings last only for the call. */
#pragma once

#include <linux/perf_event.h>

#include "lib/elf/build_id.h"
#include "record/model/snapshot.h"

#define CPU_UNKNOWN UINT32_MAX

enum call_graph {
	CALL_GRAPH_DWARF,
	CALL_GRAPH_FP,
	CALL_GRAPH_LBR,
	CALL_GRAPH_NONE,
};

/* What a sample counts, and how its stack was taken. */
struct event_type {
	const char *name;        /* as perf prints it, such as "cpu-clock:u" */
	bool has_period;         /* if not, each sample weighs 1 */
	bool has_nominal_period; /* which is the same in all samples, and measures nothing */
	bool is_off_cpu;         /* its samples are of blocked threads */
	bool is_allocation;      /* its stacks end in a caller of malloc() */
	enum call_graph call_graph;
	/* The most entries in a chain and in the branches. One that long is cut. */
	uint32_t chain_depth, branch_depth;
	/* The type and config of a live perf event's attributes; on hybrid CPUs, the first PMU's.
	 */
	uint32_t perf_type;
	uint64_t perf_config;
};

enum event_kind {
	EVENT_IGNORED,
	EVENT_SAMPLE,
	EVENT_MAP,  /* of executable memory; it replaces what it overlaps */
	EVENT_FORK, /* of a process or a thread */
	EVENT_COMM,
	EVENT_EXIT, /* of a thread */
	EVENT_LOST,
	EVENT_THROTTLE,
	EVENT_CPU_TIME, /* of a thread that has ended; record/cputime keeps it to itself */
};

/* Why CPU time has no stack. */
enum time_gap {
	GAP_NONE,
	GAP_UNSAMPLED, /* no sample was due in it, or the sample was lost */
	GAP_SYSTEM,    /* it was in the kernel, which this user may not sample */
	TIME_GAP_COUNT,
};

struct sample_event {
	const struct event_type *type;
	uint64_t period;
	uint64_t ip;
	uint32_t cpu;
	bool in_kernel;
	enum time_gap gap; /* if set, the sample has none of what follows */
	bool is_extra; /* of a faster timer, so the thread's plain samples cover the same time */
	/* The kernel's own walk: 64-bit addresses, leaf first, among PERF_CONTEXT_ markers. */
	struct str chain;
	struct str branches; /* perf_branch_entry */
	struct str counters; /* that were read with the sample, as perf_record.h describes */
	struct str raw;      /* what a tracepoint or a BPF program adds */
	bool swap;           /* these four, and the stacks, are in the other byte order */
	/* User code, if it was copied; regs.known is 0 if not. */
	struct registers regs;
	bool is_32_bit;   /* which decides how the registers are numbered */
	uint8_t regs_abi; /* perf's number for their kind */
	bool is_exact;    /* the CPU itself noted ip, as with PEBS; see unwind/precise.h */
	bool is_at_call;  /* the program counter is a return address */
	struct str stack;
	uint64_t window; /* the size of stack that was asked for */
	/* If set, other_stack holds the callers of the frame with that CFA, and serves no other. */
	uint64_t other_stack_cfa;
	struct str calls; /* an interpreter's, as in model/calls.h */
	/* Otherwise only the ptrace sampler knows these. */
	bool stack_is_whole;
	uint64_t other_stack_addr;
	struct str other_stack; /* the thread's own, while it runs on a sigaltstack or the like */
};

static inline struct stack_copy sample_stack_copy(const struct sample_event *sample, uint64_t sp)
{
	return (struct stack_copy){ .start_addr = sp,
				    .bytes = sample->stack,
				    .other_addr = sample->other_stack_addr,
				    .other_bytes = sample->other_stack,
				    .is_32_bit = sample->is_32_bit,
				    .swap = sample->swap };
}

/* The end of the chain, from the marker of user code on; or empty. */
static inline struct str sample_user_chain(const struct sample_event *sample)
{
	struct cursor cur = { .rest = sample->chain, .swap = sample->swap };

	for (struct str rest = cur.rest; rest.len && !cur.failed; rest = cur.rest) {
		if (cursor_u64(&cur) == (uint64_t)PERF_CONTEXT_USER)
			return rest;
	}
	return STR("");
}

/* What tells one file from another at the same path. Any of it may be unknown, and so zero. */
struct file_identity {
	struct build_id build_id;
	uint64_t device, inode, inode_generation;
	uint64_t change_ns; /* for a running program, tells apart what was written to one inode */
	uint64_t mtime;     /* in seconds; a weak sign, since copying changes it */
};

struct map_event {
	uint64_t start, len, file_offset;
	struct str path;
	bool in_kernel; /* a loadable module */
	struct file_identity identity;
};

struct cpu_time_event {
	uint64_t total_ns;   /* since its birth */
	bool lacks_teardown; /* the count stopped before the kernel freed its memory and files */
	uint64_t tail_ns;    /* how much came after its timers last fired; 0 if unknown */
};

struct event {
	enum event_kind kind;
	uint32_t pid, tid;
	uint64_t time_ns;
	union {
		struct sample_event sample;
		struct map_event map;
		struct cpu_time_event cpu_time;
		struct {
			uint32_t pid, tid;
			bool shares_nothing; /* its mappings will be told */
		} parent;
		struct {
			struct str name;
			bool is_exec;
		} comm;
		uint64_t lost;
	};
};

typedef void event_handler(void *context, const struct event *event);

/* Where a live source sends what it finds. */
struct event_sink {
	void *context;
	/* Call it for every type before the first event. Samples point to the copy that it returns.
	 */
	const struct event_type *(*add_type)(void *context, struct event_type type);
	event_handler *handle;
};
