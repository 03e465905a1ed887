#include "record/cputime/cputime.h"

#include <unistd.h>

#include "lib/base/clock.h"
#include "record/cputime/accounts.h"
#include "record/os/descendants.h"
#include "record/os/thread_stat.h"

#define ROUND_NS (100 * NS_PER_MS)
/* Reading a thread takes about 10 microseconds, during which the rings fill. */
#define THREADS_PER_TICK 32
#define PAUSE_PER_THREAD_NS NS_PER_MS
/* Adding up the processes takes at most one part in this many of the time. */
#define PAUSE_PER_WORK 100
/* A program that ran for fewer periods has no profile to complete. */
#define PERIODS_MIN 5

struct reading {
	uint32_t tid;
	uint64_t total_ns;
};

struct cputime {
	const struct sampling *request;
	struct accounts accounts;
	uint64_t start_ns; /* 0 unless it is at work */
	struct gap_owner root;
	/* Whether the processes' totals, with their children's, are of sampled ones alone. */
	bool has_totals;
	uint64_t total_at_start_ns;

	/* What was read counts after the next drain, which brings the events from before it. */
	VEC(struct reading) readings;
	uint64_t total_ns;

	size_t next_account;
	uint64_t round_due_ns, threads_due_ns, total_due_ns;
	uint64_t runnable_ns; /* of all threads, as far as they were read */
};

static const struct event_type *add_type(void *context, struct event_type type)
{
	struct gaps *gaps = &((struct cputime *)context)->accounts.gaps;
	const struct event_type *copy = gaps->sink.add_type(gaps->sink.context, type);

	if (!type.is_off_cpu)
		gaps->type = copy;
	return copy;
}

static void handle(void *context, const struct event *event)
{
	struct cputime *self = context;
	const struct event_sink *sink = &self->accounts.gaps.sink;
	bool was_there = event->kind == EVENT_FORK && event->time_ns < self->start_ns;

	if (self->start_ns && !was_there)
		accounts_handle(&self->accounts, event);
	else if (event->kind != EVENT_CPU_TIME)
		sink->handle(sink->context, event);
}

struct cputime *cputime_create(struct sampling *request)
{
	struct cputime *self = xcalloc(1, sizeof(*self));

	self->request = request;
	self->accounts.gaps.sink = request->sink;
	request->sink = (struct event_sink){ self, add_type, handle };
	request->wants_cpu_times = request->settings->time != TIME_OFF_CPU &&
				   request->target->kind != TARGET_MACHINE &&
				   !request->settings->cpus.count;
	return self;
}

void cputime_destroy(struct cputime *self)
{
	if (!self)
		return;
	accounts_deinit(&self->accounts);
	vec_deinit(&self->readings);
	free(self);
}

static bool is_ended_child(const struct cputime *self, uint32_t id)
{
	const struct child *child = self->request->child;

	return self->request->target->kind == TARGET_CHILD && child->has_ended &&
	       id == (uint32_t)child->pid;
}

/* All zero if it is gone. */
static struct schedule read_thread(const struct cputime *self, struct gap_owner thread)
{
	return is_ended_child(self, thread.tid) ? self->request->child->first_thread
						: thread_stat_schedule_of(thread.pid, thread.tid);
}

/* With the children that it has waited for. */
static uint64_t read_process(const struct cputime *self, const struct account *first)
{
	const struct rusage *usage = &self->request->child->usage;
	struct task_stat stat;

	if (is_ended_child(self, first->owner.pid))
		return timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
	if (first->has_exited || !procfs_task_stat(first->owner.pid, 0, &stat))
		return 0;
	return stat.user_ns + stat.system_ns + stat.children_user_ns + stat.children_system_ns;
}

/* Parents come first, so a child that is waited for meanwhile is missed, and not counted twice. */
static uint64_t read_processes(const struct cputime *self)
{
	uint64_t sum_ns = 0;

	vec_foreach (account, &self->accounts.all) {
		if (self->has_totals && account->owner.pid == account->owner.tid)
			sum_ns += read_process(self, account);
	}
	return sum_ns > self->total_at_start_ns ? sum_ns - self->total_at_start_ns : 0;
}

static uint64_t kernel_tick_ns(void)
{
	struct timespec tick = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (uint64_t)tick.tv_nsec;
}

static void add_thread(struct cputime *self, struct thread_id id, bool is_alone)
{
	struct task_stat stat;

	if (!procfs_task_stat(id.pid, id.tid, &stat))
		return;

	struct account *account =
		accounts_open(&self->accounts, id.pid, id.tid, str_from(stat.comm));
	struct schedule schedule = thread_stat_schedule_of(id.pid, id.tid);

	account->is_alone = is_alone;
	/* The count of a thread that is on a CPU is up to a tick old. */
	account->before_ns =
		schedule.running_ns + (stat.state == 'R' && !sampling_starts_at_exec(self->request)
					       ? kernel_tick_ns()
					       : 0);
	account->runnable_ns = schedule.runnable_ns;
}

static void add_processes(struct cputime *self, const id_list *pids)
{
	id_list tids = { 0 };

	vec_foreach (pid, pids) {
		tids.count = 0;
		procfs_list_threads(*pid, &tids);
		vec_foreach (tid, &tids)
			add_thread(self, (struct thread_id){ *pid, *tid }, false);
	}
	vec_deinit(&tids);
}

static void add_target(struct cputime *self)
{
	const struct target *target = self->request->target;
	id_list roots = { 0 }, descendants = { 0 };

	if (target->kind == TARGET_CHILD)
		vec_push(&roots, (uint32_t)self->request->child->pid);
	for (size_t i = 0; i < target->named_count; i++)
		vec_push(&roots, target->pids.items[i]);
	self->has_totals = !target->tids.count && !self->request->settings->no_children;
	if (!sampling_starts_at_exec(self->request) && !self->request->settings->no_children &&
	    descendants_list(&roots, (uint32_t)getpid(), &descendants))
		self->has_totals = false;
	add_processes(self, &roots);
	add_processes(self, &descendants);
	vec_foreach (id, &target->tids)
		add_thread(self, *id, true);
	vec_deinit(&roots);
	vec_deinit(&descendants);
}

void cputime_start(struct cputime *self)
{
	struct origin *origin = self->request->origin;

	if (!sampling_counts_cpu_time(self->request))
		return;

	uint64_t now_ns = monotonic_ns();

	self->accounts.gaps.period_ns = origin->period_ns;
	self->accounts.is_user_only = origin->user_only;
	add_target(self);
	/* There is no /proc, or the target is gone. */
	if (!self->accounts.all.count)
		return;
	self->start_ns = now_ns;
	self->root = self->accounts.all.items->owner;
	self->total_at_start_ns = read_processes(self);
	/* /proc rounds user and system time down, which must not pass for time with no samples. */
	if (!sampling_starts_at_exec(self->request))
		self->total_at_start_ns += 2 * NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
}

static void take_reading(struct cputime *self, struct account *account, bool keeps_cpu_time)
{
	if (account->has_exited && !is_ended_child(self, account->owner.tid))
		return;

	struct schedule schedule = read_thread(self, account->owner);
	if (schedule.runnable_ns > account->runnable_ns) {
		self->runnable_ns += schedule.runnable_ns - account->runnable_ns;
		account->runnable_ns = schedule.runnable_ns;
	}
	if (keeps_cpu_time)
		vec_push(&self->readings,
			 (struct reading){ account->owner.tid, schedule.running_ns });
}

/*
 * So that system time is drawn when it is used, and not all at the thread's end; and because a
 * thread's waiting for a CPU cannot be read once it has ended.
 */
static void read_some_threads(struct cputime *self)
{
	for (int i = 0; i < THREADS_PER_TICK && self->next_account < self->accounts.all.count; i++)
		take_reading(self, &self->accounts.all.items[self->next_account++],
			     self->accounts.is_user_only);
}

static void start_round(struct cputime *self, uint64_t now_ns)
{
	struct account *root = accounts_find(&self->accounts, self->root.tid);

	if (root && !root->has_exited)
		self->root = root->owner;
	accounts_expire(&self->accounts);
	self->round_due_ns = now_ns + ROUND_NS;
	if (self->next_account >= self->accounts.all.count && now_ns >= self->threads_due_ns) {
		self->next_account = 0;
		self->threads_due_ns = now_ns + self->accounts.all.count * PAUSE_PER_THREAD_NS;
	}
	if (self->accounts.gaps.teardown_limit_ns && now_ns >= self->total_due_ns) {
		self->total_ns = read_processes(self);
		self->total_due_ns = now_ns + (monotonic_ns() - now_ns) * PAUSE_PER_WORK;
	}
}

void cputime_tick(struct cputime *self, uint64_t now_ns)
{
	if (!self->start_ns)
		return;
	vec_foreach (reading, &self->readings) {
		struct account *account = accounts_find(&self->accounts, reading->tid);

		if (account)
			accounts_update(&self->accounts, account, reading->total_ns, now_ns);
	}
	accounts_reconcile(&self->accounts, self->total_ns, now_ns);
	self->readings.count = 0;
	self->total_ns = 0;
	if (now_ns >= self->round_due_ns)
		start_round(self, now_ns);
	if (self->accounts.is_user_only || self->request->settings->time == TIME_ON_CPU)
		read_some_threads(self);
}

void cputime_read_last(struct cputime *self)
{
	self->total_ns = read_processes(self);
	self->readings.count = 0;
	vec_foreach (account, &self->accounts.all)
		take_reading(self, account, true);
}

void cputime_finish(struct cputime *self)
{
	uint64_t now_ns = monotonic_ns();
	bool has_hardly_run = is_ended_child(self, self->root.pid) &&
			      self->total_ns < PERIODS_MIN * self->accounts.gaps.period_ns;

	/* With waiting time, the sampler has followed every thread. */
	if (self->start_ns && self->request->settings->time == TIME_ON_CPU)
		self->request->origin->runnable_ns = self->runnable_ns;
	if (!self->start_ns || has_hardly_run)
		return;
	vec_foreach (reading, &self->readings)
		accounts_handle(&self->accounts,
				&(struct event){ .kind = EVENT_CPU_TIME,
						 .tid = reading->tid,
						 .time_ns = now_ns,
						 .cpu_time.total_ns = reading->total_ns });
	accounts_reconcile(&self->accounts, self->total_ns, now_ns);
	if (self->has_totals)
		accounts_finish(&self->accounts, self->total_ns, self->root, now_ns);
}
