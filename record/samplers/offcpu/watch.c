#include "record/samplers/offcpu/watch.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "record/os/procfs.h"

/* A long wait gives a sample this often, so that a recording that is killed loses little. */
#define SAMPLE_SPAN_NS NS_PER_S
#define IDLE_AFTER_NS (100 * NS_PER_MS)
/* Under ptrace, a stop by job control looks like one of prec's own, but lasts longer. */
#define OWN_STOP_MAX_NS (80 * NS_PER_MS)
#define DEEP_STACK_MAX ((size_t)16 << 20)
/* Copying a stack, and later unwinding it, against a poll of a thread that has not moved. */
#define WORK_OF_A_COPY 6

void watch_context_deinit(struct watch_context *context)
{
	kernel_chains_deinit(&context->kernel);
	mappings_deinit(&context->mappings);
	call_reader_deinit(&context->call_reader);
	buf_deinit(&context->calls);
	buf_deinit(&context->stack);
	buf_deinit(&context->other_stack);
	buf_deinit(&context->kernel_stack);
}

void watch_init(struct watch *watch, uint32_t pid, uint32_t tid)
{
	*watch = (struct watch){ 0 };
	thread_stat_init(&watch->thread_stat, pid, tid);
}

void watch_start(struct watch *watch, uint64_t start_ns, struct schedule schedule)
{
	watch->account = wait_account_open(start_ns, schedule);
}

void watch_deinit(struct watch *watch)
{
	thread_stat_deinit(&watch->thread_stat);
	buf_deinit(&watch->wait.stack);
	buf_deinit(&watch->wait.other_stack);
	buf_deinit(&watch->wait.chain);
	buf_deinit(&watch->wait.calls);
}

/* The arguments matter to vfork(), which keeps its return address in one. */
static struct registers registers_at(const struct kernel_entry *entry, const struct arch *arch)
{
	struct registers regs = { 0 };

	if (!arch || !entry->pc)
		return regs;
	arch = arch_of_width(arch, entry->is_32_bit);
	registers_set(&regs, arch->pc_reg, entry->pc);
	registers_set(&regs, arch->sp_reg, entry->sp);
	for (size_t i = 0; entry->is_system_call && i < SYSTEM_CALL_ARGS; i++) {
		if (arch->system_call_regs[i] != NO_REG)
			registers_set(&regs, arch->system_call_regs[i], entry->args[i]);
	}
	return regs;
}

static struct sample_event sample_of(const struct wait *wait, const struct watch_context *context)
{
	return (struct sample_event){
		.type = context->type,
		.cpu = CPU_UNKNOWN,
		.period = wait->unsent_ns,
		.ip = wait->entry.pc,
		.chain = buf_str(&wait->chain),
		.regs = registers_at(&wait->entry, context->arch),
		.is_32_bit = wait->entry.is_32_bit,
		.stack = buf_str(&wait->stack),
		.window = wait->stack.len,
		.other_stack_addr = wait->other_stack_addr,
		.other_stack = buf_str(&wait->other_stack),
		.calls = buf_str(&wait->calls),
	};
}

static void send_sample(const struct watch *watch, struct watch_context *context, struct wait *wait)
{
	struct event event = { .kind = EVENT_SAMPLE,
			       .pid = watch->thread_stat.pid,
			       .tid = watch->thread_stat.tid,
			       .time_ns = wait->start_ns + wait->sent_ns };

	if (!wait->unsent_ns)
		return;
	event.sample = sample_of(wait, context);
	context->sink.handle(context->sink.context, &event);
	wait->sent_ns += wait->unsent_ns;
	wait->unsent_ns = 0;
}

static void send_wait(struct watch *watch, struct watch_context *context)
{
	struct wait *wait = &watch->wait;

	if (wait->is_stop && wait->sent_ns + wait->unsent_ns < OWN_STOP_MAX_NS) {
		context->unseen_ns += wait->unsent_ns;
		wait->unsent_ns = 0;
	}
	send_sample(watch, context, wait);
}

/*
 * A wait began before the poll that found it. It is not dated before the latest mapping or exec,
 * which a reader that sorts by time must have had to unwind it.
 */
static uint64_t start_of_wait(const struct watch_context *context, uint64_t seen_ns,
			      uint64_t len_ns)
{
	if (context->reports_maps_late)
		return seen_ns;
	return MIN(seen_ns, MAX(seen_ns - len_ns, context->changed_ns));
}

static void send_without_stack(struct watch *watch, struct watch_context *context, uint64_t ns)
{
	send_sample(
		watch, context,
		&(struct wait){ .start_ns = start_of_wait(context, watch->account.polled_ns, ns),
				.unsent_ns = ns });
}

static void prolong_wait(struct watch *watch, struct watch_context *context, uint64_t ns)
{
	watch->wait.unsent_ns += ns;
	if (watch->wait.unsent_ns >= SAMPLE_SPAN_NS)
		send_wait(watch, context);
}

static bool has_not_run_since(struct watch *watch, struct schedule *schedule)
{
	struct schedule now;

	if (!thread_stat_read_schedule(&watch->thread_stat, &now) || now.turns != schedule->turns)
		return false;
	/* The first reading may be from just before it blocked. */
	*schedule = now;
	return true;
}

/* Other memory often follows a thread's stack, so a deep copy must know where to end. */
static void copy_user_stack(struct watch *watch, struct watch_context *context, uint64_t sp)
{
	struct extent *extent = &watch->stack_extent;

	probe_memory(&watch->thread_stat, sp, context->window, &context->stack);
	if (!context->is_deep || context->stack.len < context->window)
		return;
	if (sp < extent->start || sp >= extent->end)
		*extent = mappings_extent(watch->thread_stat.tid, sp);
	if (extent->end > sp + context->window)
		probe_memory(&watch->thread_stat, sp,
			     extent->end - sp < DEEP_STACK_MAX ? extent->end - sp : DEEP_STACK_MAX,
			     &context->stack);
}

/* Code that a runtime has called may run on another stack than its callers. */
static void copy_previous_stack(struct watch *watch, struct watch_context *context, uint64_t sp)
{
	size_t limit = context->is_deep ? DEEP_STACK_MAX : context->window;
	struct addr_range found = { 0 };

	if (!watch->knows_program && context->inspected_pid != watch->thread_stat.pid) {
		context->inspected_pid = watch->thread_stat.pid;
		context->inspector = inspector_of_program(watch->thread_stat.tid);
	}
	if (!watch->knows_program)
		watch->inspector = context->inspector;
	watch->knows_program = true;
	if (watch->inspector && watch->inspector->find_previous_stack)
		found = watch->inspector->find_previous_stack(watch->thread_stat.tid, sp,
							      buf_str(&context->stack));
	context->other_stack_addr = found.start;
	if (found.start)
		probe_memory(&watch->thread_stat, found.start, MIN(found.end - found.start, limit),
			     &context->other_stack);
}

/* What was read while the thread ran may be a mixture of two stacks, and is left empty. */
static void copy_stacks(struct watch *watch, struct watch_context *context,
			const struct kernel_entry *entry, struct schedule *schedule)
{
	context->work += WORK_OF_A_COPY;
	context->stack.len = context->other_stack.len = context->kernel_stack.len = 0;
	context->calls.len = 0;
	if (context->arch && entry->sp) {
		copy_user_stack(watch, context, entry->sp);
		copy_previous_stack(watch, context, entry->sp);
		call_reader_read(&context->call_reader, watch->thread_stat.pid,
				 watch->thread_stat.tid, entry->is_system_call ? entry->args[0] : 0,
				 &context->calls);
	}
	if (!has_not_run_since(watch, schedule)) {
		context->stack.len = context->other_stack.len = context->calls.len = 0;
	} else if (context->sees_kernel) {
		buf_add(&context->kernel_stack,
			thread_stat_read(&watch->thread_stat, THREAD_FILE_STACK));
		if (!has_not_run_since(watch, schedule))
			context->kernel_stack.len = 0;
	}
}

/* The stop may have ended a moment ago. */
static bool seems_stopped_by_tracer(struct watch *watch, const struct kernel_entry *entry)
{
	char state = probe_state_letter(&watch->thread_stat);

	return state == 't' || (state == 'R' && !entry->is_system_call);
}

/* The tracer's news come late, and only of threads that run. */
static void describe_traced(const struct watch *watch, struct watch_context *context)
{
	const struct thread_stat *thread_stat = &watch->thread_stat;
	struct sample_event sample = sample_of(&watch->wait, context);

	context->work += WORK_OF_A_COPY;
	procfs_report_comm(thread_stat->pid, thread_stat->tid, context->sink.handle,
			   context->sink.context);
	mappings_refresh(&context->mappings, thread_stat->pid, thread_stat->tid, &context->sink,
			 &sample);
}

/* The last round of polls of many threads goes on well after the recording's end. */
static uint64_t time_of_poll(const struct watch_context *context)
{
	return context->end_ns ? context->end_ns : monotonic_ns();
}

static void enter_new_wait(struct watch *watch, struct watch_context *context,
			   const struct kernel_entry *entry, struct schedule schedule)
{
	uint64_t now = time_of_poll(context);
	bool is_stop = context->has_own_stops && seems_stopped_by_tracer(watch, entry);
	struct wait *wait = &watch->wait;

	copy_stacks(watch, context, entry, &schedule);

	struct charge charge =
		wait_account_blocked(&watch->account, now, schedule, context->interval_ns);
	wait->unsent_ns += charge.last_ns;
	send_wait(watch, context);
	send_without_stack(watch, context, charge.missed_ns);

	*wait = (struct wait){ .seen_ns = now,
			       .start_ns = start_of_wait(context, now, charge.new_ns),
			       .unsent_ns = charge.new_ns,
			       .is_stop = is_stop,
			       .entry = *entry,
			       .stack = wait->stack,
			       .other_stack = wait->other_stack,
			       .other_stack_addr = context->other_stack_addr,
			       .chain = wait->chain,
			       .calls = wait->calls };
	wait->stack.len = wait->other_stack.len = wait->chain.len = wait->calls.len = 0;
	buf_add(&wait->calls, buf_str(&context->calls));
	buf_add(&wait->other_stack, buf_str(&context->other_stack));
	buf_add(&wait->stack, buf_str(&context->stack));
	kernel_chains_convert(&context->kernel, buf_str(&context->kernel_stack), &wait->chain);
	if (context->reports_maps_late)
		describe_traced(watch, context);
}

bool watch_poll(struct watch *watch, struct watch_context *context)
{
	struct wait_account *account = &watch->account;
	struct kernel_entry entry;
	struct schedule schedule;
	enum thread_state state = THREAD_GONE;

	/* A thread that has long been blocked, and has had no CPU since, is spared the second read.
	 */
	if (thread_stat_read_schedule(&watch->thread_stat, &schedule))
		state = watch_is_idle(watch) && wait_account_is_same_wait(account, schedule)
				? THREAD_BLOCKED
				: probe_state(&watch->thread_stat, &entry);

	context->work++;
	if (state == THREAD_AWAKE) {
		wait_account_awake(account, time_of_poll(context), schedule, context->interval_ns);
		send_wait(watch, context);
	} else if (state == THREAD_BLOCKED && wait_account_is_same_wait(account, schedule)) {
		if (context->reports_maps_late &&
		    !mappings_are_reported(&context->mappings, watch->thread_stat.pid))
			describe_traced(watch, context);
		prolong_wait(watch, context,
			     wait_account_blocked(account, time_of_poll(context), schedule,
						  context->interval_ns)
				     .last_ns);
	} else if (state == THREAD_BLOCKED) {
		enter_new_wait(watch, context, &entry, schedule);
	}
	return state != THREAD_GONE;
}

bool watch_is_idle(const struct watch *watch)
{
	return watch->account.was_blocked &&
	       watch->account.polled_ns - watch->account.seen_ns >= IDLE_AFTER_NS;
}

void watch_saw_awake(struct watch *watch, struct watch_context *context, uint64_t time_ns)
{
	struct wait_account *account = &watch->account;

	/* Between polls that come on time, it would only skew the weight of the next. */
	if (account->was_blocked && time_ns > account->polled_ns + 2 * context->interval_ns)
		wait_account_awake(account, time_ns, account->schedule, context->interval_ns);
}

static void settle(struct watch *watch, struct watch_context *context)
{
	watch->wait.unsent_ns += wait_account_settle(&watch->account, context->interval_ns);
	send_wait(watch, context);
}

void watch_saw_exec(struct watch *watch, struct watch_context *context, uint64_t time_ns)
{
	watch->knows_program = false;
	context->inspected_pid = 0;
	/* A wait that was seen since then is the new program's. */
	if (watch->wait.seen_ns > time_ns)
		return;
	watch_saw_awake(watch, context, time_ns);
	settle(watch, context);
	watch->account.was_blocked = false;
}

void watch_saw_map(struct watch *watch, struct watch_context *context, uint64_t time_ns)
{
	struct schedule schedule;

	/* The tracer's news may be older than what the sink was told for this wait. */
	if (!watch->wait.seen_ns || (!context->reports_maps_late && watch->wait.seen_ns > time_ns))
		return;
	if (thread_stat_read_schedule(&watch->thread_stat, &schedule) &&
	    !wait_account_is_same_wait(&watch->account, schedule))
		settle(watch, context);
	else if (context->reports_maps_late)
		send_wait(watch, context);
}

void watch_finish(struct watch *watch, struct watch_context *context)
{
	settle(watch, context);
	send_without_stack(watch, context,
			   wait_account_close(&watch->account, context->interval_ns));
	context->runnable_ns += watch->account.runnable_ns;
	context->unseen_ns += watch->account.unseen_ns;
}
