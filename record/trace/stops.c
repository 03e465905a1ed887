#include "record/trace/stops.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "lib/clock.h"
#include "record/procfs.h"
#include "record/trace/calls.h"
#include "record/trace/follow.h"

#define CALL_STOP_SIGNAL (SIGTRAP | 0x80)
/* PTRACE_GET_SYSCALL_INFO, which came with Linux 5.3, and the first byte of its answer. */
#define GET_CALL_INFO 0x420e
#define CALL_INFO_ENTRY 1

/* Beyond this many bytes, prec is stopped or hopelessly behind. */
#define BACKLOG_MAX ((size_t)64 << 20)
/* How many calls in a row must be harmless before a thread's are no longer watched. */
#define CALLS_TO_TRUST 64

struct stop {
	struct tracer *tracer;
	struct tracee *tracee;
	int signo, event;

	bool has_registers;
	uint64_t register_set[REGISTER_SET_WORDS];
	struct iovec registers;
	struct stopped_thread thread;

	struct event sample; /* to be sent once the thread runs again */
};

static bool read_set(const struct stop *stop, unsigned set, struct iovec *room)
{
	return set && ptrace(PTRACE_GETREGSET, stop->tracee->id.tid, (long)set, room) == 0;
}

static void read_other_sets(struct stop *stop, const struct arch *arch)
{
	struct stopped_thread *thread = &stop->thread;
	int number;

	read_set(stop, arch->thread_pointer_set,
		 &(struct iovec){ &thread->thread_pointer, sizeof(thread->thread_pointer) });
	if (read_set(stop, arch->call_number_set, &(struct iovec){ &number, sizeof(number) }))
		thread->call.number = number;
}

/* False if the thread has been killed. */
static bool read_registers(struct stop *stop)
{
	if (stop->has_registers)
		return true;
	stop->registers = (struct iovec){ stop->register_set, sizeof(stop->register_set) };
	if (!read_set(stop, NT_PRSTATUS, &stop->registers))
		return false;

	const struct arch *arch = arch_native();
	struct str set = { stop->registers.iov_base, stop->registers.iov_len };
	if (arch->read_thread(set, &stop->thread)) {
		read_other_sets(stop, arch);
		stop->has_registers = true;
	} else {
		stop->has_registers = arch->other_width->read_thread(set, &stop->thread);
	}
	return stop->has_registers;
}

static void interrupt(struct tracee *tracee)
{
	tracee->is_interrupted = ptrace(PTRACE_INTERRUPT, tracee->id.tid, 0, 0) == 0;
}

void stops_ask_for_sample(struct tracee *tracee)
{
	tracee->owes_sample = true;
	if (!tracee->is_in_call && !tracee->is_interrupted)
		interrupt(tracee);
}

void stops_end_sequels(struct tracer *tracer)
{
	tracer->forbids_sequels = true;
	vec_foreach (tracee, &tracer->tracees.all) {
		if ((*tracee)->sequel.state == SEQUEL_UNDER_WAY)
			interrupt(*tracee);
	}
}

static void take_sample(struct stop *stop)
{
	struct tracer *tracer = stop->tracer;
	struct tracee *tracee = stop->tracee;
	struct layout *layout = &tracee->process->layout;
	struct event *event = &stop->sample;

	tracee->owes_sample = false;
	if (!read_registers(stop))
		return;
	*event = (struct event){
		.pid = tracee->id.pid,
		.tid = tracee->id.tid,
		.sample = { .cpu = tracee->pace.stat.cpu,
			    .period = pace_weigh(&tracee->pace, stop->thread.call.number >= 0) },
	};
	if (!event->sample.period)
		return;
	tracer->sampled_ns += event->sample.period;
	if (channel_backlog(&tracer->channel) > BACKLOG_MAX) {
		tracer->lost++;
		return;
	}

	const struct arch *arch = arch_of_width(arch_native(), stop->thread.is_32_bit);
	const uint64_t *regs = stop->thread.regs.values;
	layout_check_size(layout, follow_reader(tracer, tracee), tracee->pace.status.library_kib);
	layout_expect(layout, follow_reader(tracer, tracee), regs[arch->pc_reg], true);
	layout_expect(layout, follow_reader(tracer, tracee), regs[arch->sp_reg], false);
	event->kind = EVENT_SAMPLE;
	event->time_ns = monotonic_ns();

	uint64_t start_ns = thread_cpu_ns();
	if (!capture_sample(&tracer->capture, tracer->settings, layout, tracee->id, &stop->thread,
			    &event->sample))
		follow_unreadable(tracer, tracee);
	pace_add_cost(&tracee->pace, thread_cpu_ns() - start_ns);
}

static void repeat_call(struct stop *stop, bool may_fail)
{
	if (!arch_native()->repeat_call)
		return;
	arch_native()->repeat_call(stop->register_set, may_fail);
	ptrace(PTRACE_SETREGSET, stop->tracee->id.tid, NT_PRSTATUS, &stop->registers);
}

static bool is_stop_signal(int signo)
{
	return signo == SIGSTOP || signo == SIGTSTP || signo == SIGTTIN || signo == SIGTTOU;
}

static bool is_ignored(uint32_t tid, int signo)
{
	struct buf status = procfs_status(tid);
	uint64_t ignored, caught, bit = UINT64_C(1) << (signo - 1);
	bool is_known = str_hex_to_u64(procfs_status_field(buf_str(&status), "SigIgn"), &ignored) &&
			str_hex_to_u64(procfs_status_field(buf_str(&status), "SigCgt"), &caught);

	buf_deinit(&status);
	return is_known &&
	       ((ignored & bit) ||
		(!(caught & bit) && (signo == SIGCHLD || signo == SIGURG || signo == SIGWINCH)));
}

static bool must_shed_sequel(const struct stop *stop)
{
	return stop->tracer->forbids_sequels || stop->tracee->process->checking_tid;
}

static bool begin_sequel(struct stop *stop, uint64_t start_ns)
{
	struct register_set registers = { .size = stop->registers.iov_len };

	memcpy(registers.words, stop->register_set, sizeof(registers.words));
	return !must_shed_sequel(stop) && sequel_begin(&stop->tracee->sequel, stop->tracee->id.tid,
						       &registers, &stop->thread.call, start_ns);
}

static void end_sequel(struct stop *stop, int64_t result)
{
	sequel_end(&stop->tracee->sequel, stop->tracee->id.tid, result);
	stop->has_registers = false;
}

/* The call would have ended here without a tracer too. */
static void accept_result(struct tracee *tracee)
{
	if (tracee->sequel.state == SEQUEL_PAUSED)
		tracee->sequel.state = SEQUEL_OVER;
}

/* Returns whether the signal is an ignored one, and the call that it cut short goes on. */
static bool undo_ignored_signal(struct stop *stop)
{
	struct tracee *tracee = stop->tracee;
	const struct system_call *call = &stop->thread.call;
	bool is_cut_read = call_is_cut_read(call, tracee->id.tid);

	if (!(is_cut_read || sequel_is_possible(call, tracee->id.tid)) ||
	    !is_ignored(tracee->id.tid, stop->signo))
		return false;
	if (!is_cut_read)
		return begin_sequel(
			stop, stop->tracer->is_sampling ? pace_start_of_wait(&tracee->pace) : 0);
	repeat_call(stop, false);
	return true;
}

/* An ignored signal wakes the thread only because it is traced. With a handler, the call fails. */
static int on_signal(struct stop *stop)
{
	const struct system_call *call = &stop->thread.call;

	stop->tracer->signal_count += stop->tracer->is_sampling;
	if (!is_stop_signal(stop->signo) && stop->signo != SIGCONT && read_registers(stop)) {
		/* We drop it, or a handler that is set just now would see the sequel's registers.
		 */
		if (undo_ignored_signal(stop))
			return 0;
		if (call_can_be_repeated(call) && call_is_endless(call))
			repeat_call(stop, true);
	}
	accept_result(stop->tracee);
	return stop->signo;
}

/* The thread was running, so a wait that failed had just begun, and its timeout may start again. */
static void on_interrupt(struct stop *stop)
{
	struct tracee *tracee = stop->tracee;
	const struct system_call *call = &stop->thread.call;

	if (!read_registers(stop))
		return;
	if (call_is_cut_read(call, tracee->id.tid)) {
		repeat_call(stop, false);
		tracee->calls_to_watch = CALLS_TO_TRUST;
	} else if (begin_sequel(stop, 0)) {
		if (call_is_long_transfer(call))
			tracee->calls_to_watch = CALLS_TO_TRUST;
	} else if (tracee->sequel.state == SEQUEL_NONE && call_can_be_repeated(call)) {
		repeat_call(stop, true);
	}
}

static bool is_entering_call(const struct stop *stop)
{
	uint8_t kind;

	if (ptrace(GET_CALL_INFO, stop->tracee->id.tid, sizeof(kind), &kind) < 0)
		return stop->thread.call.result == -ENOSYS;
	return kind == CALL_INFO_ENTRY;
}

static void on_entry(struct stop *stop, bool was_interrupted)
{
	struct tracee *tracee = stop->tracee;
	struct traced_process *process = tracee->process;

	tracee->call_was_interrupted = was_interrupted;
	if (tracee->sequel.state != SEQUEL_UNDER_WAY)
		tracee->sequel.state = SEQUEL_NONE;
	else if (must_shed_sequel(stop))
		interrupt(tracee);
	if (process->obstacles.has_leak_checker && call_starts_leak_check(&stop->thread.call))
		process->checking_tid = tracee->id.tid;
}

static void on_return(struct stop *stop)
{
	struct tracee *tracee = stop->tracee;
	const struct system_call *call = &stop->thread.call;
	bool is_unfinished;

	if (tracee->calls_to_watch)
		tracee->calls_to_watch =
			call_is_long_transfer(call) ? CALLS_TO_TRUST : tracee->calls_to_watch - 1;
	if (tracee->sequel.state == SEQUEL_UNDER_WAY) {
		end_sequel(stop, call->result);
		is_unfinished = tracee->sequel.state == SEQUEL_PAUSED && !must_shed_sequel(stop);
	} else {
		/* A signal that cut a transfer may go to another thread, and bring no stop here. */
		is_unfinished =
			(call->result > 0 && sequel_is_possible(call, tracee->id.tid)) ||
			(tracee->call_was_interrupted &&
			 (call_can_be_repeated(call) || call_is_cut_read(call, tracee->id.tid)));
	}
	/* Only from the stop that this brings does the kernel start calls again. */
	if (is_unfinished)
		interrupt(tracee);
}

static void on_call(struct stop *stop, bool was_interrupted)
{
	if (!read_registers(stop))
		return;
	stop->tracee->is_in_call = is_entering_call(stop);
	if (stop->tracee->is_in_call)
		on_entry(stop, was_interrupted);
	else
		on_return(stop);
}

static void resume(struct tracee *tracee, int signo)
{
	const struct obstacles *obstacles = &tracee->process->obstacles;
	long options = follow_options(tracee->is_alone, *obstacles);
	bool is_watched = obstacles->has_leak_checker || tracee->calls_to_watch ||
			  tracee->sequel.state || tracee->is_in_call;

	if (options != tracee->options)
		ptrace(PTRACE_SETOPTIONS, tracee->id.tid, 0, options);
	tracee->options = options;
	ptrace(tracee->is_listening ? PTRACE_LISTEN
	       : is_watched         ? PTRACE_SYSCALL
				    : PTRACE_CONT,
	       tracee->id.tid, 0, (long)signo);
}

static void collect(uint32_t tid, int options)
{
	siginfo_t info;

	waitid(P_PID, tid, &info, options | __WALL | WNOHANG);
}

/* The thread that starts a leak check goes last, since it will trace all the others. */
static void forget(struct tracer *tracer, struct tracee *tracee)
{
	const struct traced_process *process = tracee->process;
	struct tracee *checker =
		process->thread_count == 2 && process->checking_tid != tracee->id.tid
			? tracees_find(&tracer->tracees, process->checking_tid)
			: NULL;

	follow_end(tracer, tracee);
	if (checker && ptrace(PTRACE_DETACH, checker->id.tid, 0, 0) == 0)
		follow_end(tracer, checker);
}

static void let_go(struct tracer *tracer, struct tracee *tracee, int signo)
{
	/* It fails for a thread that has been killed, whose end is yet to be collected. */
	if (ptrace(PTRACE_DETACH, tracee->id.tid, 0, (long)signo) == 0)
		forget(tracer, tracee);
}

static void clear_way_for_leak_check(struct tracer *tracer, struct tracee *checker)
{
	const struct traced_process *process = checker->process;
	struct tracee *first = tracees_find(&tracer->tracees, process->pid);

	/* A first thread that has ended lingers, and never stops. */
	if (first && first != checker && pace_read_stat(&first->pace) &&
	    first->pace.stat.state == 'Z')
		follow_end(tracer, first);
	if (process->thread_count == 1) {
		let_go(tracer, checker, 0);
		return;
	}
	collect(checker->id.tid, WSTOPPED);
	vec_foreach (other, &tracer->tracees.all) {
		if ((*other)->process == process && *other != checker)
			interrupt(*other);
	}
}

/* Returns the signal to go on with. */
static int act(struct stop *stop)
{
	struct tracee *tracee = stop->tracee;
	bool was_interrupted = tracee->is_interrupted, was_listening = tracee->is_listening;

	/* Any stop takes the place of the one that we asked for. */
	tracee->is_interrupted = false;
	tracee->is_listening = stop->event == PTRACE_EVENT_STOP && is_stop_signal(stop->signo);
	if (tracee->sequel.state == SEQUEL_UNDER_WAY && stop->signo != CALL_STOP_SIGNAL)
		end_sequel(stop, -EINTR);
	if (tracee->is_listening)
		accept_result(tracee);
	pace_count_stop(&tracee->pace);
	if (tracee->owes_sample)
		take_sample(stop);
	if (stop->signo == CALL_STOP_SIGNAL)
		on_call(stop, was_interrupted);
	else if (!stop->event)
		return on_signal(stop);
	else if (stop->event == PTRACE_EVENT_STOP && !tracee->is_listening && !was_listening)
		on_interrupt(stop);
	return 0;
}

static struct tracee *find_stopped(struct tracer *tracer, uint32_t tid, int event)
{
	unsigned long old_tid = tid;

	if (event == PTRACE_EVENT_EXEC) {
		/* If the exec changed its id, the kernel takes no request until we have done this.
		 */
		collect(tid, WSTOPPED);
		ptrace(PTRACE_GETEVENTMSG, tid, 0, &old_tid);
		return follow_exec(tracer, tid, (uint32_t)old_tid);
	}

	if (event == PTRACE_EVENT_FORK)
		follow_fork(tracer, tid);

	struct tracee *tracee = tracees_find(&tracer->tracees, tid);
	return tracee ? tracee : follow_birth(tracer, tid);
}

static void on_stop(struct tracer *tracer, uint32_t tid, int status)
{
	struct stop stop = { .tracer = tracer, .signo = status & 0xff, .event = status >> 8 };
	struct tracee *tracee = stop.tracee = find_stopped(tracer, tid, stop.event);

	if (!tracee) {
		ptrace(PTRACE_DETACH, tid, 0, 0);
		return;
	}

	int signo = act(&stop);
	uint32_t checking_tid =
		tracee->sequel.state == SEQUEL_UNDER_WAY ? 0 : tracee->process->checking_tid;
	if (!checking_tid)
		resume(tracee, signo);
	if (stop.sample.kind == EVENT_SAMPLE)
		channel_put_event(&tracer->channel, &stop.sample);
	if (checking_tid == tid)
		clear_way_for_leak_check(tracer, tracee);
	else if (checking_tid)
		let_go(tracer, tracee, signo);
}

bool stops_handle(struct tracer *tracer, uint32_t tid)
{
	siginfo_t info = { 0 };

	/*
	 * Collecting a stop would take its signal from the thread. This way the kernel delivers it
	 * even if the tracer is killed before it has passed it on.
	 */
	if (waitid(tid ? P_PID : P_ALL, tid, &info,
		   WEXITED | WSTOPPED | __WALL | WNOHANG | WNOWAIT) < 0 ||
	    !info.si_pid)
		return false;
	tid = (uint32_t)info.si_pid;
	if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED) {
		on_stop(tracer, tid, info.si_status);
		return true;
	}

	struct tracee *tracee = tracees_find(&tracer->tracees, tid);
	if (tracee)
		follow_cpu_time(tracer, tracee);
	/* Only now does its parent learn of its end. */
	collect(tid, WEXITED);
	if (tracee)
		forget(tracer, tracee);
	return true;
}
