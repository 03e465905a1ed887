/* What the command line asks for, and what a source of samples tells about itself. */
#pragma once

#include "lib/cli/options.h"
#include "lib/elf/symbolizer_options.h"
#include "record/model/event.h"

#define DEFAULT_FREQUENCY 997
#define FREQUENCY_MAX UINT32_MAX /* whatever the kernel allows */
/* A perf record, with its stack copy, must fit 16 bits. */
#define WINDOW_MAX 65528
/* The command of a recording of the whole machine. */
#define COMMAND_ALL_PROCESSES "all processes"
/* How many frame pointers the kernel follows, unless it is told otherwise. */
#define DEFAULT_CHAIN_DEPTH 127

/* As env(1). */
#define STATUS_OWN_FAILURE 125

enum sampled_time {
	TIME_ON_CPU,
	TIME_WALL,
	TIME_OFF_CPU,
};

typedef VEC(uint32_t) id_list;

struct settings {
	/* What to sample in place of the command, which then only sets the recording's length. */
	id_list pids, tids;
	bool no_children; /* leave out those that the processes have already */
	bool all_processes;
	id_list cpus; /* empty for all */
	uint64_t start_after_ns;
	uint64_t duration_ns; /* from the start of sampling; 0 for no limit */

	/* How to sample it. */
	const char *sampler; /* NULL to choose one */
	enum sampled_time time;
	string_list events;      /* each -e, as it was typed */
	uint32_t frequency;      /* in Hz; 0 for the default */
	uint64_t period;         /* -c; 0 to go by the frequency */
	const char *interpreter; /* whose calls to read, as its option names it; or NULL */
	bool deep;
	bool heap;
	uint32_t heap_interval; /* in bytes; 0 to adapt it */
	enum call_graph call_graph;
	uint32_t window;      /* bytes of stack to copy; 0 for as many as the rings allow */
	uint32_t chain_depth; /* frames for CALL_GRAPH_FP; 0 for the kernel's limit */

	/* What to write. */
	bool raw, folded, stat;
	bool commands; /* name threads after their processes' commands */
	bool full_command;
	const char *archive;

	/* How to unwind and name. */
	const struct unwinder *unwinder;
	struct symbolizer_options symbols;
	struct str kallsyms;       /* the text of --kallsyms */
	bool kallsyms_is_archived; /* it is the one in --sysroot instead */
	const char *vmlinux;
	const char *exe;
};

/* What a sampler has to add once it has stopped. Each may be empty. */
struct sampler_report {
	struct buf meta_line; /* joined to the closing metadata */
	struct buf figures;   /* for the summary, in place of the number of samples */
	struct buf advice;
};

/*
 * Where samples come from. It starts zeroed, which means unknown, and the source fills in what it
 * knows before its first sample.
 */
struct origin {
	bool is_live;
	const char *sampler;
	struct buf command;   /* for the metadata; see lib/cli/command_line.h */
	struct buf arguments; /* the whole argv, to find a runtime's flags in; never written */
	/* When sampling started: since 1970, and on the samples' clock. Each is 0 if unknown. */
	uint64_t start_wall_ns, start_ns;
	uint64_t saved_ns;        /* when a saved profile's file was last written */
	uint32_t saved_uid;       /* its owner */
	bool has_monotonic_times; /* as live samples always have */

	/* The machine. */
	uint16_t elf_machine;
	char host[65], release[65];
	struct build_id kernel_id;
	/* A kernel symbol and its recorded address, which show where that boot had put the kernel.
	 */
	char anchor_symbol[32];
	uint64_t anchor_addr;
	uint64_t text_end_addr;   /* of _etext */
	uint64_t mapped_end_addr; /* of the kernel's mapping, which ends at _etext or _edata */
	const char *vmlinux;      /* where the kernel's image that the data names was found */
	struct str vdso;          /* its image, if the data holds it; for the thread that unwinds */
	struct str other_vdso;    /* that of the other word size, if programs of both ran */
	bool has_own_kallsyms;    /* the data names its own kernel frames, and no others */

	/* How stacks were taken. */
	uint32_t window;
	uint32_t chain_depth;

	/* Only for live recordings, and those of --raw. */
	const char *event;  /* NULL if there are several */
	uint64_t period_ns; /* 0 unless the weights are CPU time, and all of it that can be seen */
	/* If there are several events: all, in the order in which they were asked for. */
	const struct event_type *const *types;
	size_t type_count;
	bool goes_by_count; /* some event's rate is set by -c, and not by -F */
	enum sampled_time time;
	/* With waiting time, by the end: what threads spent off the CPU and no sample shows. */
	uint64_t runnable_ns, unseen_wait_ns;
	bool user_only;
	bool has_command_names; /* by --commands, in place of the kernel's names for threads */
	bool is_on_chosen_cpus; /* by -C */
	bool could_be_deep;     /* --deep was not given, and would go with the other options */
	bool uses_perf_events;  /* live, so a sample has the very time of its stack */
	bool stops_threads;     /* the sampler does, for a moment, to copy their stacks itself */
	bool reports_maps_late; /* it polls for mappings, and only those of threads that run */
	/* Each sample is the sum of many, so none may be dropped, and they come in no order. */
	bool has_totals;
	struct sampler_report report;
	bool ring_was_limited; /* by the allowance of locked memory */
};
