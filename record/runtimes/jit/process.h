/* What is known of one process's generated code, from its exec or its fork on. */
#pragma once

#include "record/os/jit_engine.h"
#include "record/os/jit_files.h"
#include "record/runtimes/jit/dump.h"
#include "record/runtimes/jit/perf_map.h"
#include "record/unwind/site.h"

struct jit_process {
	struct jit_files files;
	const struct jit_engine *engine;
	bool keeps_frame_pointers, writes_map_at_exit; /* if its flags are known to say so */

	/* It has its parent's code, as that was at the fork. */
	struct jit_process *parent;
	uint64_t fork_ns;

	struct perf_map map;
	enum jit_files_problem map_problem;
	struct dump dump;
	enum jit_files_problem dump_problem;
	char *dump_path; /* NULL if it has mapped none */
	struct file_identity dump_identity;

	bool is_final; /* all that it will ever write has been read */

	/* The runtime's own file, if that has no symbols and the map has them. */
	const struct module *own_module;
	VEC(uint64_t) own_biases;

	/* Sites by a function and an offset in it, and by an address alone. */
	struct intmap named_sites, ruled_sites, guessed_sites;
	uint64_t guessed_ns;

	/* For whoever keeps the processes. */
	struct jit *owner;
	size_t slot, references, waiting_samples;
	bool is_polled, was_needed;

	/* Private. */
	bool has_ended, is_caught_up;
	uint64_t read_ns, looked_ns;
	/* When a map that is written whole was written, and when the one before it was. */
	uint64_t snapshot_ns, map_since_ns;
};

/* What lay at an address. It lasts until the files are next read. */
struct jit_found {
	struct jit_process *process; /* whose file names it: this one or an ancestor */
	const struct jit_table *table;
	const struct jit_function *function; /* NULL if none is known */
	bool is_sure;                        /* waiting would not change the answer */
};

struct jit_process *jit_process_create(uint32_t pid, const struct origin *origin,
				       const char *sysroot);
void jit_process_destroy(struct jit_process *process);

/* Takes in the mapping by which a process announces its jitdump. */
void jit_process_use_dump(struct jit_process *process, const struct event *event);

/* Reads what is new in its files. For a live process, that is only as much as takes a moment. */
void jit_process_read(struct jit_process *process);

/* The same, unless they have been read since that time. */
void jit_process_read_until(struct jit_process *process, uint64_t time_ns);

/* Expects no more of it than the next reads find. */
void jit_process_end(struct jit_process *process);

struct jit_found jit_process_find(struct jit_process *process, uint64_t addr, uint64_t time_ns);

static inline bool jit_found_is_in_dump(const struct jit_found *found)
{
	return found->table == &found->process->dump.table;
}

/* Tells apart the places in all of a process's functions, with the lowest bit to spare. */
static inline uint64_t jit_found_key(const struct jit_found *found, uint64_t addr)
{
	return (uint64_t)jit_table_index(found->table, found->function) << 34 |
	       (uint64_t)(uint32_t)(addr - found->function->start) << 2 |
	       (uint64_t)jit_found_is_in_dump(found) << 1;
}
