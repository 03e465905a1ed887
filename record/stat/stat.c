#include "record/stat/stat.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/io/fd.h"
#include "record/os/procfs.h"
#include "record/perf/event_parse.h"
#include "record/perf/perf_denial.h"
#include "record/stat/counter.h"
#include "record/stat/usage.h"

/* How long to try for a moment at which the target starts no thread. */
#define ATTACH_TIMEOUT_NS (300 * NS_PER_MS)
#define UPDATE_INTERVAL_NS (100 * NS_PER_MS)
/* Looking at many threads takes at most one part in this many of prec's time. */
#define UPDATE_COST_SHARE 50

/* The rows that every table starts with. */
enum fixed_row {
	ROW_CLOCK,
	ROW_SWITCHES,
	ROW_MIGRATIONS,
	ROW_FAULTS,
	FIXED_ROW_COUNT
};
#define FIXED_EVENTS "context-switches,cpu-migrations,page-faults"

struct line {
	struct counter counter;
	int cause; /* the errno, if perf events do not count it */
	char *label;
};

struct counting {
	const struct target *target;
	const struct child *child;
	bool starts_at_exec, is_started;
	event_specs specs;
	size_t chosen_count; /* with the fixed rows; the rest are there for ratios */
	VEC(struct line) lines;
	size_t doubtful_threads;
	struct usage usage;
	uint64_t update_ns;
	struct stat_table table;
};

static struct generic_event event_of(const struct event_spec *spec)
{
	return (struct generic_event){ spec->codes.items->type, spec->codes.items->config[0] };
}

static bool count_the_same(const struct event_spec *a, const struct event_spec *b)
{
	const struct event_code *x = a->codes.items, *y = b->codes.items;

	return x->type == y->type && memcmp(x->config, y->config, sizeof(x->config)) == 0 &&
	       a->codes.count == b->codes.count && a->levels == b->levels;
}

/* Adds the event that a kind of miss is a share of. */
static void add_accesses(struct counting *self, const struct catalog *catalog, size_t index)
{
	struct event_spec miss = self->specs.items[index];
	struct generic_event accesses;
	struct buf name = { 0 };
	struct error ignored;

	if (!str_find_char(str_from(miss.name), '/') &&
	    stat_accesses_of(event_of(&miss), &accesses) && event_name_format(accesses, &name) &&
	    events_parse(catalog, buf_str(&name), &self->specs, &ignored) == 0)
		vec_last(&self->specs).levels = miss.levels;
	buf_deinit(&name);
}

static int read_specs(struct counting *self, const struct settings *settings, struct error *err)
{
	struct str fixed = self->target->kind == TARGET_MACHINE ? STR("cpu-clock," FIXED_EVENTS)
								: STR("task-clock," FIXED_EVENTS);
	struct catalog catalog;

	catalog_init(&catalog);

	int status = events_parse(&catalog, fixed, &self->specs, err);
	if (status == 0)
		status = events_parse_all(&catalog, &settings->events, &self->specs, err);
	self->chosen_count = self->specs.count;
	for (size_t i = 0; status == 0 && i < self->chosen_count; i++)
		add_accesses(self, &catalog, i);
	catalog_deinit(&catalog);
	return status;
}

static void add_line(struct counting *self, struct event_spec *spec, int denial)
{
	struct line line = { .counter.spec = spec };

	vec_foreach (known, &self->lines) {
		if (count_the_same(known->counter.spec, spec))
			return;
	}
	spec->precise = spec->is_most_precise = 0;
	line.cause = denial ? denial : counter_prepare(&line.counter);
	if (line.cause && spec >= self->specs.items + self->chosen_count)
		counter_deinit(&line.counter);
	else
		vec_push(&self->lines, line);
}

static void open_place(struct counting *self, int32_t tid, bool is_inherited)
{
	struct counted_place place = { tid, is_inherited, self->starts_at_exec,
				       self->target->cpus };

	vec_foreach (line, &self->lines) {
		if (!line->cause && (line->cause = counter_open(&line->counter, place)))
			counter_close(&line->counter);
	}
}

static id_list list_threads(const struct target *target)
{
	id_list tids = { 0 };

	vec_foreach (pid, &target->pids)
		procfs_list_threads(*pid, &tids);
	return tids;
}

/* Returns how many threads were born meanwhile. */
static size_t open_processes(struct counting *self)
{
	id_list before = list_threads(self->target);
	struct intmap known = { 0 };
	size_t born = 0;

	/* Most threads are started by the oldest, so those come last. */
	for (size_t i = before.count; i--;) {
		open_place(self, (int32_t)before.items[i], true);
		intmap_put(&known, before.items[i], 0);
	}

	id_list after = list_threads(self->target);
	vec_foreach (tid, &after)
		born += intmap_get(&known, *tid) == INTMAP_NONE;
	intmap_deinit(&known);
	vec_deinit(&before);
	vec_deinit(&after);
	return born;
}

/*
 * A thread that is born meanwhile may or may not have inherited the counters, and a count does not
 * show whose it is. Closing takes back all that was inherited, so the remedy is to start again.
 */
static void open_running(struct counting *self)
{
	uint64_t deadline_ns = monotonic_ns() + ATTACH_TIMEOUT_NS;

	while ((self->doubtful_threads = open_processes(self)) && monotonic_ns() < deadline_ns) {
		vec_foreach (line, &self->lines)
			counter_close(&line->counter);
	}
	vec_foreach (id, &self->target->tids)
		open_place(self, (int32_t)id->tid, false);
}

static void open_counters(struct counting *self)
{
	int denial = perf_denial_probe();

	vec_foreach (spec, &self->specs)
		add_line(self, spec, denial);
	if (denial)
		return;
	event_raise_own_limit(RLIMIT_NOFILE);
	if (self->target->kind == TARGET_RUNNING)
		open_running(self);
	else if (self->target->kind == TARGET_CHILD)
		open_place(self, self->child->pid, true);
	else
		open_place(self, ANY_THREAD, false);
}

int counting_create(const struct sampling *request, struct counting **ret, struct error *err)
{
	struct counting *self = xmalloc(sizeof(*self));

	*self = (struct counting){ .target = request->target,
				   .child = request->child,
				   .starts_at_exec = sampling_starts_at_exec(request),
				   .usage = { .target = request->target,
					      .child = request->child } };
	if (read_specs(self, request->settings, err) < 0) {
		counting_destroy(self);
		return -1;
	}
	open_counters(self);
	self->usage.wants_switches = self->lines.items[ROW_SWITCHES].cause;
	*ret = self;
	return 0;
}

void counting_destroy(struct counting *self)
{
	if (!self)
		return;
	vec_foreach (line, &self->lines) {
		counter_deinit(&line->counter);
		free(line->label);
	}
	vec_deinit(&self->lines);
	vec_deinit(&self->table.rows);
	usage_deinit(&self->usage);
	event_specs_deinit(&self->specs);
	free(self);
}

void counting_start(struct counting *self)
{
	if (!self)
		return;
	usage_start(&self->usage, self->starts_at_exec);
	vec_foreach (line, &self->lines)
		counter_restart(&line->counter);
	self->is_started = true;
}

void counting_tick(struct counting *self, uint64_t now_ns)
{
	if (!self || !self->is_started || self->usage.is_complete || now_ns < self->update_ns)
		return;
	usage_update(&self->usage);

	uint64_t pause_ns = (monotonic_ns() - now_ns) * UPDATE_COST_SHARE;
	self->update_ns = now_ns + (pause_ns > UPDATE_INTERVAL_NS ? pause_ns : UPDATE_INTERVAL_NS);
}

/* False if the kernel's accounts have nothing for the row. */
static bool read_usage(const struct usage *usage, size_t row, uint64_t *count)
{
	enum usage_figure figure = row == ROW_FAULTS     ? USAGE_FAULTS
				   : row == ROW_SWITCHES ? USAGE_SWITCHES
							 : USAGE_USER_NS;

	if (row == ROW_MIGRATIONS || row >= FIXED_ROW_COUNT || !usage_has(usage, figure))
		return false;
	*count = usage->figures[figure] + (row == ROW_CLOCK ? usage->figures[USAGE_SYSTEM_NS] : 0);
	return true;
}

static const char *problem_for(int cause)
{
	if (cause == EACCES || cause == EPERM)
		return "not permitted";
	return cause == EMFILE ? "too many files" : "not supported";
}

static struct stat_row row_of(struct counting *self, struct line *line)
{
	const struct event_spec *spec = line->counter.spec;
	bool is_clock = event_code_is_clock(spec->codes.items);
	/* A clock that only counts runs on in the kernel, whatever it is told. */
	bool is_held = !line->cause && line->counter.is_held_to_user && !is_clock;
	struct stat_row row = {
		.label = line->label = event_spec_label(spec, is_held),
		.event = event_of(spec),
		.levels = is_held ? LEVEL_USER : spec->levels,
		.is_clock = is_clock,
		.scale = spec->scale,
		.unit = spec->unit,
	};

	if (!line->cause)
		row.reading = counter_read(&line->counter);
	else if (!read_usage(&self->usage, (size_t)(line - self->lines.items), &row.reading.count))
		row.problem = problem_for(line->cause);
	return row;
}

void counting_stop(struct counting *self, uint64_t elapsed_ns)
{
	if (!self || !self->is_started)
		return;
	usage_update(&self->usage);
	vec_foreach (line, &self->lines) {
		struct stat_row row = row_of(self, line);

		vec_push(&self->table.rows, row);
	}
	self->table.elapsed_ns = elapsed_ns;
	self->table.has_cpu_time = usage_has(&self->usage, USAGE_USER_NS);
	self->table.user_ns = self->usage.figures[USAGE_USER_NS];
	self->table.system_ns = self->usage.figures[USAGE_SYSTEM_NS];
}

static void add_doubts(const struct counting *self, const struct origin *origin, struct buf *text)
{
	if (!self->usage.is_complete && self->table.has_cpu_time) {
		buf_add(text,
			STR("From /proc, without child processes or the last moments of tasks that ended: "));
		vec_foreach (line, &self->lines) {
			if (line->cause &&
			    !self->table.rows.items[line - self->lines.items].problem)
				buf_printf(text, "%s, ", line->label);
		}
		buf_add(text, STR("user and sys.\n"));
	}
	if (self->doubtful_threads)
		buf_printf(
			text,
			"Threads kept starting while the counters were opened; %zu may be left out.\n",
			self->doubtful_threads);
	if (origin->stops_threads)
		buf_add(text,
			STR("Sampling with ptrace adds a context switch or two for each sample.\n"));
}

void counting_print(const struct counting *self, const struct origin *origin)
{
	struct buf text = { 0 };

	if (!self || !self->table.rows.count)
		return;
	buf_add_char(&text, '\n');
	stat_table_format(&self->table, &text);
	buf_add_char(&text, '\n');
	add_doubts(self, origin, &text);
	fd_write_all(STDERR_FILENO, buf_str(&text));
	buf_deinit(&text);
}
