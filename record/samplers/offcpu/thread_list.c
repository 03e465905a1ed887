#include "record/samplers/offcpu/thread_list.h"

#include "lib/base/clock.h"
#include "record/os/maps.h"
#include "record/os/procfs.h"

/* Idle threads share a few polls in each round. */
#define IDLE_POLLS_PER_ROUND 8
/* While all of many threads are idle, rounds are rarer and larger, since waking costs the most. */
#define RESTING_THREADS_MIN 128
#define RESTING_POLLS_PER_ROUND 32
#define RESTING_WORK 100

static struct watch *find(const struct thread_list *list, uint32_t tid)
{
	uint32_t slot = intmap_get(&list->slot_of, tid);

	return slot == INTMAP_NONE ? NULL : list->all.items[slot];
}

static void start_watch(struct watch *watch)
{
	struct schedule schedule = { 0 };

	thread_stat_read_schedule(&watch->thread_stat, &schedule);
	watch_start(watch, monotonic_ns(), schedule);
}

static struct watch *add(struct thread_list *list, uint32_t pid, uint32_t tid)
{
	struct watch *watch = find(list, tid);

	if (watch)
		return watch;
	watch = xmalloc(sizeof(*watch));
	watch_init(watch, pid, tid);
	start_watch(watch);
	intmap_put(&list->slot_of, tid, (uint32_t)list->all.count);
	vec_push(&list->all, watch);
	return watch;
}

/* The last thread takes its slot. */
static void drop(struct thread_list *list, struct watch *watch)
{
	uint32_t slot = intmap_get(&list->slot_of, watch->thread_stat.tid);
	struct watch *last = list->all.items[--list->all.count];

	list->all.items[slot] = last;
	intmap_put(&list->slot_of, last->thread_stat.tid, slot);
	intmap_remove(&list->slot_of, watch->thread_stat.tid);
	watch_deinit(watch);
	free(watch);
}

static void retire(struct thread_list *list, struct watch *watch, uint64_t end_ns)
{
	watch_saw_awake(watch, &list->context, end_ns);
	watch_finish(watch, &list->context);
	drop(list, watch);
}

void thread_list_deinit(struct thread_list *list)
{
	while (list->all.count)
		drop(list, vec_last(&list->all));
	vec_deinit(&list->all);
	intmap_deinit(&list->slot_of);
	watch_context_deinit(&list->context);
}

static void add_threads_of(struct thread_list *list, uint32_t pid)
{
	id_list tids = { 0 };

	procfs_list_threads(pid, &tids);
	vec_foreach (tid, &tids)
		add(list, pid, *tid);
	vec_deinit(&tids);
}

int thread_list_add_thread(struct thread_list *list, struct thread_id id, struct error *err)
{
	return probe_check(&add(list, id.pid, id.tid)->thread_stat, err);
}

int thread_list_add_process(struct thread_list *list, uint32_t pid, struct error *err)
{
	size_t before = list->all.count;

	add_threads_of(list, pid);
	/* The first thread may have ended, and its files are then root's. */
	return list->all.count > before ? probe_check(&vec_last(&list->all)->thread_stat, err) : 0;
}

/* Whether only some threads of the process were asked for. */
static bool is_taken_in_part(const struct thread_list *list, uint32_t pid)
{
	vec_foreach (id, &list->target->tids) {
		if (id->pid == pid)
			return true;
	}
	return false;
}

/* Finds the threads whose births were not told: in lost records, or while attaching. */
static void complete(struct thread_list *list)
{
	struct intmap listed = { 0 };

	for (size_t i = 0, count = list->all.count; i < count; i++) {
		uint32_t pid = list->all.items[i]->thread_stat.pid;

		if (intmap_get(&listed, pid) == INTMAP_NONE && !is_taken_in_part(list, pid))
			add_threads_of(list, pid);
		intmap_put(&listed, pid, 0);
	}
	intmap_deinit(&listed);
	list->may_be_incomplete = false;
}

void thread_list_start(struct thread_list *list)
{
	complete(list);
	vec_foreach (watch, &list->all)
		start_watch(*watch);
	/* Reading many threads takes a while, and the recording begins only after that. */
	thread_list_start_at_exec(list, monotonic_ns());
}

void thread_list_start_at_exec(struct thread_list *list, uint64_t exec_ns)
{
	list->start_ns = exec_ns;
	/* The child was held when it was added, and has done little since. */
	vec_foreach (watch, &list->all)
		watch_start(*watch, exec_ns, (*watch)->account.schedule);
}

static void note_birth(struct thread_list *list, const struct event *event)
{
	if (find(list, event->tid) || is_taken_in_part(list, event->parent.pid))
		return;

	struct watch *watch = add(list, event->pid, event->tid);
	if (list->start_ns && event->time_ns > list->start_ns && !event->parent.shares_nothing)
		watch_start(watch, event->time_ns, (struct schedule){ 0 });
}

static void note_activity(struct thread_list *list, const struct event *event)
{
	struct watch *watch = find(list, event->tid);

	if (!watch) {
		if (event->tid != UINT32_MAX && !is_taken_in_part(list, event->pid))
			add(list, event->pid, event->tid);
	} else if (event->kind == EVENT_SAMPLE) {
		watch_saw_awake(watch, &list->context, event->time_ns);
	}
}

/* The thread that called it may have had another id, whose end is not told. */
static void note_exec(struct thread_list *list, const struct event *event)
{
	vec_foreach (watch, &list->all) {
		if ((*watch)->thread_stat.pid == event->pid)
			watch_saw_exec(*watch, &list->context, event->time_ns);
	}
}

static void note_map(struct thread_list *list, const struct event *event)
{
	vec_foreach (watch, &list->all) {
		if ((*watch)->thread_stat.pid == event->pid)
			watch_saw_map(*watch, &list->context, event->time_ns);
	}
}

void thread_list_note(struct thread_list *list, const struct event *event)
{
	if (event->kind == EVENT_COMM && event->comm.is_exec)
		note_exec(list, event);
	if (event->kind == EVENT_FORK)
		note_birth(list, event);
	else if (event->kind == EVENT_SAMPLE || event->kind == EVENT_COMM)
		note_activity(list, event);
	else if (event->kind == EVENT_EXIT && find(list, event->tid))
		retire(list, find(list, event->tid), event->time_ns);
	else if (event->kind == EVENT_MAP && !maps_may_be_copy(event->map.path))
		note_map(list, event);
	else if (event->kind == EVENT_LOST)
		list->may_be_incomplete = true;
}

void thread_list_poll(struct thread_list *list, bool at_all)
{
	bool is_resting =
		list->idle_count >= RESTING_THREADS_MIN && list->idle_count == list->all.count;
	size_t polls = is_resting ? RESTING_POLLS_PER_ROUND : IDLE_POLLS_PER_ROUND;
	size_t stride = at_all ? 1 : 1 + list->idle_count / (polls + 1);

	if (!list->start_ns)
		return;
	if (list->may_be_incomplete)
		complete(list);
	list->round++;
	list->context.work += is_resting ? RESTING_WORK : 0;
	list->idle_count = 0;
	/* Backwards, since a thread that is dropped leaves its slot to the last. */
	for (size_t slot = list->all.count; slot--;) {
		struct watch *watch = list->all.items[slot];
		bool is_due = !watch_is_idle(watch) || (list->round + slot) % stride == 0;

		if (is_due && !watch_poll(watch, &list->context))
			retire(list, watch, monotonic_ns());
		else
			list->idle_count += watch_is_idle(watch);
	}
}

void thread_list_finish(struct thread_list *list)
{
	while (list->all.count)
		retire(list, vec_last(&list->all), 0);
}
