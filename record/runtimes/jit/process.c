#include "record/runtimes/jit/process.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/io/fd.h"
#include "record/os/mapped_file.h"

/* How often to look for a new file, and how long a map that is written whole must have rested. */
#define LOOK_INTERVAL_NS (100 * NS_PER_MS)
/* The JVM tells its agents of new code only some time after it has begun to run. */
#define LATE_RECORD_NS (5 * NS_PER_S)
/* The rings must not overflow meanwhile. */
#define LIVE_READ_LIMIT ((uint64_t)1 << 20)

struct jit_process *jit_process_create(uint32_t pid, const struct origin *origin,
				       const char *sysroot)
{
	struct jit_process *process = xmalloc(sizeof(*process));

	*process = (struct jit_process){ .engine = &jit_engine_unknown,
					 .map.fd = -1,
					 .map_problem = JIT_FILE_MISSING,
					 .dump.fd = -1,
					 .has_ended = !origin->is_live && origin->saved_ns };
	jit_files_init(&process->files, pid, origin, sysroot);
	return process;
}

void jit_process_destroy(struct jit_process *process)
{
	jit_files_deinit(&process->files);
	perf_map_deinit(&process->map);
	dump_deinit(&process->dump);
	free(process->dump_path);
	vec_deinit(&process->own_biases);
	intmap_deinit(&process->named_sites);
	intmap_deinit(&process->ruled_sites);
	intmap_deinit(&process->guessed_sites);
	free(process);
}

static bool is_live(const struct jit_process *process)
{
	return process->files.origin->is_live;
}

static void open_dump(struct jit_process *process)
{
	if (process->dump_path && process->dump.fd < 0)
		process->dump.fd =
			jit_files_open_dump(&process->files, process->dump_path,
					    &process->dump_identity, &process->dump_problem);
}

void jit_process_use_dump(struct jit_process *process, const struct event *event)
{
	struct str path = mapped_path_plain(event->map.path);

	if (process->dump_path)
		return;
	process->dump_path = str_dup(path);
	process->dump_identity = event->map.identity;
	process->dump.mapped_ns = event->time_ns;
	/* What perf makes up for a process that ran before it has no time. */
	if (!is_live(process) && !process->files.origin->has_monotonic_times)
		process->dump.clock = event->time_ns ? DUMP_CLOCK_SHIFTED : DUMP_CLOCK_UNRELATED;
	process->is_final = false;
	/* Its directory may be out of reach once it has ended. */
	if (is_live(process))
		open_dump(process);
}

static bool is_open_as(int fd, const struct stat *other)
{
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 && is_same_file(&st, other);
}

/* Whether to read the file from its start, in place of the one that is open. */
static bool is_new_map(struct jit_process *process, int fd)
{
	struct stat st;

	if (fstat(fd, &st) < 0)
		return false;
	if (process->engine->habit != MAP_SNAPSHOTS)
		return !is_open_as(process->map.fd, &st);

	uint64_t change_ns = timespec_ns(st.st_mtim), age_ns = wall_ns() - change_ns;
	if (change_ns == process->map.change_ns && is_open_as(process->map.fd, &st))
		return false;
	if (!process->has_ended && (!is_live(process) || age_ns < LOOK_INTERVAL_NS))
		return false;
	process->snapshot_ns = age_ns < monotonic_ns() ? monotonic_ns() - age_ns : 0;
	return true;
}

/* Returns whether it found a new map. */
static bool look_for_files(struct jit_process *process)
{
	enum jit_files_problem problem;

	if (is_live(process))
		jit_files_inspect(&process->files);
	open_dump(process);

	int fd = jit_files_open_map(&process->files, &problem);
	bool is_new = fd >= 0 && is_new_map(process, fd);
	if (is_new)
		perf_map_use(&process->map, fd);
	else if (fd >= 0)
		close(fd);
	process->map_problem = process->map.fd >= 0 ? JIT_FILE_FINE : problem;
	return is_new;
}

void jit_process_read(struct jit_process *process)
{
	uint64_t now = monotonic_ns();
	uint64_t limit = is_live(process) ? LIVE_READ_LIMIT : UINT64_MAX;
	/* What has no date of its own was written since the file was last read. */
	uint64_t since_ns = is_live(process) ? process->read_ns : 0;
	bool wants_map = process->engine->habit != MAP_SNAPSHOTS || !process->is_caught_up;

	if (process->is_final)
		return;
	/* This comes first, so that what it wrote last is not missed. */
	if (is_live(process) && !process->has_ended)
		process->has_ended = !jit_files_is_running(&process->files);
	if (process->has_ended || now - process->looked_ns >= LOOK_INTERVAL_NS ||
	    (process->map.fd < 0 && process->engine->habit == MAP_UNKNOWN_HABIT)) {
		process->looked_ns = now;
		wants_map |= look_for_files(process);
	}
	if (is_live(process) && process->engine->habit == MAP_SNAPSHOTS)
		since_ns = process->map_since_ns;

	bool has_all_of_map = !wants_map || perf_map_read(&process->map, since_ns, limit);
	process->is_caught_up = dump_read(&process->dump, since_ns, limit) && has_all_of_map;
	if (process->dump.is_foreign)
		process->dump_problem = JIT_FILE_BAD_FORMAT;
	if (!process->is_caught_up)
		return;
	process->read_ns = now;
	process->map_since_ns = process->snapshot_ns;
	process->is_final = process->has_ended;
	if (process->is_final)
		perf_map_finish(&process->map, since_ns);
}

void jit_process_read_until(struct jit_process *process, uint64_t time_ns)
{
	for (; process; process = process->parent) {
		if (!process->looked_ns || (process->is_caught_up && process->read_ns < time_ns) ||
		    (process->has_ended && !is_live(process)))
			jit_process_read(process);
	}
}

void jit_process_end(struct jit_process *process)
{
	process->has_ended = true;
}

/* Whether the files tell all that the process had compiled by then. */
static bool knows_until(const struct jit_process *process, uint64_t time_ns, bool is_named)
{
	const struct dump *dump = &process->dump;

	if (process->is_final || !process->is_caught_up)
		return process->is_final;
	/* Dumps are buffered, so only a later record shows that no earlier one is still to come. */
	if (dump->fd >= 0 && !dump->is_foreign && dump->clock != DUMP_CLOCK_UNRELATED)
		return dump->is_closed || (dump->last_ns > time_ns &&
					   (is_named || dump->last_ns - time_ns > LATE_RECORD_NS));
	if (process->engine->habit == MAP_SNAPSHOTS)
		return process->snapshot_ns > time_ns;
	return is_named || (process->engine->habit == MAP_PROMPT && dump->fd < 0);
}

static void find_own(struct jit_found *found, uint64_t addr, uint64_t time_ns)
{
	const struct jit_table *dumped = &found->process->dump.table;
	const struct jit_table *mapped = &found->process->map.table;
	/* The end of a dump is lost with its buffer if the process is killed. */
	bool is_past_dump = time_ns > found->process->dump.last_ns;
	const struct jit_function *in_dump = jit_table_find(dumped, addr, time_ns);
	const struct jit_function *in_map =
		!in_dump || is_past_dump ? jit_table_find(mapped, addr, time_ns) : NULL;

	if (in_dump && in_map && in_dump->start == in_map->start &&
	    str_equal(strtab_get(&dumped->names, in_dump->name),
		      strtab_get(&mapped->names, in_map->name)))
		in_map = NULL;
	found->table = in_map ? mapped : dumped;
	found->function = in_map ? in_map : in_dump;
}

struct jit_found jit_process_find(struct jit_process *process, uint64_t addr, uint64_t time_ns)
{
	struct jit_found best = { 0 };
	bool is_sure = true;

	/* What a child has inherited comes before what it names only later. */
	for (; process; time_ns = process->fork_ns, process = process->parent) {
		struct jit_found found = { .process = process };

		find_own(&found, addr, time_ns);
		is_sure &= knows_until(process, time_ns, found.function);

		bool was_there = found.function && found.function->since_ns <= time_ns;
		if (was_there || !best.function)
			best = found;
		if (was_there)
			break;
	}
	best.is_sure = is_sure;
	return best;
}
