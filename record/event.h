/* What a source of samples tells the session. Strings last only for the call. */
#pragma once

#include "lib/symbols/elf_file.h"
#include "record/snapshot.h"

enum event_kind {
	EVENT_IGNORED,
	EVENT_SAMPLE,
	EVENT_MAP,  /* of executable memory; it replaces what it overlaps */
	EVENT_FORK, /* of a process or a thread */
	EVENT_COMM,
	EVENT_EXIT, /* of a thread */
	EVENT_LOST,
	EVENT_THROTTLE,
};

struct sample_event {
	uint32_t cpu;
	uint64_t period;
	uint64_t ip;
	bool in_kernel;
	/* The kernel's own walk: 64-bit addresses, leaf first, among PERF_CONTEXT_ markers. */
	struct str chain;
	/* User code, if it was copied; regs.known is 0 if not. */
	struct registers regs;
	bool is_32_bit;
	struct str stack;
	uint64_t window; /* the size of stack that was asked for */
};

struct map_event {
	uint64_t start, len, file_offset;
	struct str path;
	/* Which file was mapped: by one of these, or by neither. */
	struct build_id build_id;
	uint64_t inode;
};

struct event {
	enum event_kind kind;
	uint32_t pid, tid;
	uint64_t time_ns;
	union {
		struct sample_event sample;
		struct map_event map;
		struct {
			uint32_t pid, tid;
		} parent;
		struct {
			struct str name;
			bool is_exec;
		} comm;
		uint64_t lost;
	};
};
