#include "record/samplers/offcpu/thread_list.h"

#include "lib/base/clock.h"
#include "record/os/maps.h"
#include "record/os/procfs.h"

/* Threads that have been in one wait for this long share a few looks in each round. */
#define IDLE_AFTER_NS (100 * NS_PER_MS)
#define IDLE_LOOKS_PER_ROUND 8

static struct watch *find(const struct roster *roster, uint32_t tid)
{
	uint32_t slot = intmap_get(&roster->slot_of, tid);

	return slot == INTMAP_NONE ? NULL : roster->all.items[slot];
}

static void start_watch(struct watch *watch)
{
	struct schedule schedule = { 0 };

	gauge_read_schedule(&watch->gauge, &schedule);
	watch_start(watch, monotonic_ns(), schedule);
}

static struct watch *add(struct roster *roster, uint32_t pid, uint32_t tid)
{
	struct watch *watch = find(roster, tid);

	if (watch)
		return watch;
	watch = xmalloc(sizeof(*watch));
	watch_init(watch, pid, tid);
	start_watch(watch);
	intmap_put(&roster->slot_of, tid, (uint32_t)roster->all.count);
	vec_push(&roster->all, watch);
	return watch;
}

/* The last thread takes its slot. */
static void drop(struct roster *roster, struct watch *watch)
{
	uint32_t slot = intmap_get(&roster->slot_of, watch->gauge.tid);
	struct watch *last = roster->all.items[--roster->all.count];

	roster->all.items[slot] = last;
	intmap_put(&roster->slot_of, last->gauge.tid, slot);
	intmap_remove(&roster->slot_of, watch->gauge.tid);
	watch_deinit(watch);
	free(watch);
}

static void retire(struct roster *roster, struct watch *watch, uint64_t end_ns)
{
	watch_saw_awake(watch, &roster->context, end_ns);
	watch_finish(watch, &roster->context);
	drop(roster, watch);
}

void roster_deinit(struct roster *roster)
{
	while (roster->all.count)
		drop(roster, vec_last(&roster->all));
	vec_deinit(&roster->all);
	intmap_deinit(&roster->slot_of);
	watch_context_deinit(&roster->context);
}

static void add_threads_of(struct roster *roster, uint32_t pid)
{
	id_list tids = { 0 };

	procfs_list_threads(pid, &tids);
	vec_foreach (tid, &tids)
		add(roster, pid, *tid);
	vec_deinit(&tids);
}

int roster_add_thread(struct roster *roster, struct thread_id id, struct error *err)
{
	return probe_check(&add(roster, id.pid, id.tid)->gauge, err);
}

int roster_add_process(struct roster *roster, uint32_t pid, struct error *err)
{
	size_t before = roster->all.count;

	add_threads_of(roster, pid);
	/* The first thread may have ended, and its files are then root's. */
	return roster->all.count > before ? probe_check(&vec_last(&roster->all)->gauge, err) : 0;
}

/* Whether only some threads of the process were asked for. */
static bool is_taken_in_part(const struct roster *roster, uint32_t pid)
{
	vec_foreach (id, &roster->target->tids) {
		if (id->pid == pid)
			return true;
	}
	return false;
}

/* Finds the threads whose births were not told: in lost records, or while attaching. */
static void complete(struct roster *roster)
{
	struct intmap listed = { 0 };

	for (size_t i = 0, count = roster->all.count; i < count; i++) {
		uint32_t pid = roster->all.items[i]->gauge.pid;

		if (intmap_get(&listed, pid) == INTMAP_NONE && !is_taken_in_part(roster, pid))
			add_threads_of(roster, pid);
		intmap_put(&listed, pid, 0);
	}
	intmap_deinit(&listed);
	roster->may_be_incomplete = false;
}

void roster_start(struct roster *roster)
{
	complete(roster);
	roster->start_ns = monotonic_ns();
	vec_foreach (watch, &roster->all)
		start_watch(*watch);
}

void roster_start_at_exec(struct roster *roster, uint64_t exec_ns)
{
	roster->start_ns = exec_ns;
	/* The child was held when it was added, and has done little since. */
	vec_foreach (watch, &roster->all)
		watch_start(*watch, exec_ns, (*watch)->ledger.schedule);
}

static void note_birth(struct roster *roster, const struct event *event)
{
	if (find(roster, event->tid) || is_taken_in_part(roster, event->parent.pid))
		return;

	struct watch *watch = add(roster, event->pid, event->tid);
	if (roster->start_ns && event->time_ns > roster->start_ns && !event->parent.shares_nothing)
		watch_start(watch, event->time_ns, (struct schedule){ 0 });
}

static void note_activity(struct roster *roster, const struct event *event)
{
	struct watch *watch = find(roster, event->tid);

	if (!watch) {
		if (event->tid != UINT32_MAX && !is_taken_in_part(roster, event->pid))
			add(roster, event->pid, event->tid);
	} else if (event->kind == EVENT_SAMPLE) {
		watch_saw_awake(watch, &roster->context, event->time_ns);
	}
}

/* The thread that called it may have had another id, whose end is not told. */
static void note_exec(struct roster *roster, const struct event *event)
{
	vec_foreach (watch, &roster->all) {
		if ((*watch)->gauge.pid == event->pid)
			watch_saw_exec(*watch, &roster->context, event->time_ns);
	}
}

static void note_map(struct roster *roster, const struct event *event)
{
	vec_foreach (watch, &roster->all) {
		if ((*watch)->gauge.pid == event->pid)
			watch_saw_map(*watch, &roster->context, event->time_ns);
	}
}

void roster_note(struct roster *roster, const struct event *event)
{
	if (event->kind == EVENT_COMM && event->comm.is_exec)
		note_exec(roster, event);
	if (event->kind == EVENT_FORK)
		note_birth(roster, event);
	else if (event->kind == EVENT_SAMPLE || event->kind == EVENT_COMM)
		note_activity(roster, event);
	else if (event->kind == EVENT_EXIT && find(roster, event->tid))
		retire(roster, find(roster, event->tid), event->time_ns);
	else if (event->kind == EVENT_MAP && !maps_may_be_copy(event->map.path))
		note_map(roster, event);
	else if (event->kind == EVENT_LOST)
		roster->may_be_incomplete = true;
}

static bool is_idle(const struct watch *watch)
{
	return watch_idle_ns(watch) >= IDLE_AFTER_NS;
}

void roster_look(struct roster *roster, bool at_all)
{
	size_t stride = at_all ? 1 : 1 + roster->idle_count / (IDLE_LOOKS_PER_ROUND + 1);

	if (!roster->start_ns)
		return;
	if (roster->may_be_incomplete)
		complete(roster);
	roster->round++;
	roster->idle_count = 0;
	/* Backwards, since a thread that is dropped leaves its slot to the last. */
	for (size_t slot = roster->all.count; slot--;) {
		struct watch *watch = roster->all.items[slot];
		bool is_due = !is_idle(watch) || (roster->round + slot) % stride == 0;

		if (is_due && !watch_look(watch, &roster->context))
			retire(roster, watch, monotonic_ns());
		else
			roster->idle_count += is_idle(watch);
	}
}

void roster_finish(struct roster *roster)
{
	while (roster->all.count)
		retire(roster, vec_last(&roster->all), 0);
}
