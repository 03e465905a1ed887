#include "record/samplers/ptrace/stops.h"

#include <elf.h>
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "record/os/procfs.h"
#include "record/samplers/ptrace/follow.h"
#include "record/samplers/ptrace/transfer.h"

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

static bool is_overdue(const struct tracee *tracee, uint64_t now_ns)
{
	return tracee->timeout.deadline_ns && tracee->timeout.deadline_ns <= now_ns;
}

static void plan_timeout(struct tracer *tracer, const struct tracee *tracee)
{
	if (tracee->timeout.deadline_ns && tracee->timeout.deadline_ns < tracer->timeout_ns)
		tracer->timeout_ns = tracee->timeout.deadline_ns;
}

void stops_end_waits(struct tracer *tracer, uint64_t now_ns)
{
	tracer->timeout_ns = NEVER;
	vec_foreach (tracee, &tracer->tracees.all) {
		if (!is_overdue(*tracee, now_ns))
			plan_timeout(tracer, *tracee);
		else if ((*tracee)->is_in_call)
			interrupt(*tracee);
	}
}

void stops_end_resumes(struct tracer *tracer)
{
	tracer->forbids_resumes = true;
	vec_foreach (tracee, &tracer->tracees.all) {
		if ((*tracee)->resume.state == RESUME_UNDER_WAY)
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
	/* The last poll was at the start of this call, whose system time may be long. */
	if (tracee->is_in_call && sample_timing_read_stat(&tracee->timing))
		layout_note_fault(layout);
	*event = (struct event){
		.pid = tracee->id.pid,
		.tid = tracee->id.tid,
		.sample = { .cpu = tracee->timing.stat.cpu,
			    .period = sample_timing_weigh(&tracee->timing,
							  stop->thread.call.number >= 0) },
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
	struct thread_stat_status status = tracee->timing.status;

	if (layout_is_growing(layout) &&
	    !thread_stat_read_status(&tracee->timing.thread_stat, &status))
		status = tracee->timing.status;
	layout_check_size(layout, follow_reader(tracer, tracee), status.library_kib);
	layout_expect(layout, follow_reader(tracer, tracee), regs[arch->pc_reg], true);
	layout_expect(layout, follow_reader(tracer, tracee), regs[arch->sp_reg], false);
	event->kind = EVENT_SAMPLE;

	uint64_t start_ns = thread_cpu_ns();
	if (!capture_sample(&tracer->capture, tracer->settings, layout, tracee->id, &stop->thread,
			    &event->sample))
		follow_unreadable(tracer, tracee);
	sample_timing_add_cost(&tracee->timing, thread_cpu_ns() - start_ns);
	if (layout_doubts_files(layout))
		layout_check_files(layout, follow_reader(tracer, tracee), &event->sample);
	event->time_ns = monotonic_ns();
}

/* A wait that has only just begun may as well have its whole time again. */
static void resume_wait(struct stop *stop, bool has_just_begun)
{
	struct tracee *tracee = stop->tracee;
	struct system_call *call = &stop->thread.call;

	if (!arch_native()->write_call)
		return;
	if (!tracee->timeout.deadline_ns && !has_just_begun)
		tracee->timeout = timeout_of_call(call, tracee->id.tid,
						  sample_timing_start_of_wait(&tracee->timing));
	call->result = -RESTART_UNLESS_HANDLED;
	if (is_overdue(tracee, monotonic_ns())) {
		call->result = tracee->timeout.result;
		tracee->timeout.deadline_ns = 0;
	}
	plan_timeout(stop->tracer, tracee);
	/* A long call that every sample made start again would never end. */
	if (!tracee->calls_to_watch)
		tracee->calls_to_watch = 1;
	arch_native()->write_call(stop->register_set, call);
	ptrace(PTRACE_SETREGSET, tracee->id.tid, NT_PRSTATUS, &stop->registers);
}

static bool is_stop_signal(int signo)
{
	return signo == SIGSTOP || signo == SIGTSTP || signo == SIGTTIN || signo == SIGTTOU;
}

enum disposition {
	DISPOSITION_OTHER, /* the process stops or ends */
	DISPOSITION_IGNORED,
	DISPOSITION_CAUGHT,
};

static enum disposition disposition_of(uint32_t tid, int signo)
{
	struct buf status = procfs_status(tid);
	uint64_t ignored = 0, caught = 0, bit = UINT64_C(1) << (signo - 1);

	str_hex_to_u64(procfs_status_field(buf_str(&status), "SigIgn"), &ignored);
	str_hex_to_u64(procfs_status_field(buf_str(&status), "SigCgt"), &caught);
	buf_deinit(&status);
	if (caught & bit)
		return DISPOSITION_CAUGHT;
	return (ignored & bit) || signo == SIGCHLD || signo == SIGURG || signo == SIGWINCH ||
			       signo == SIGCONT
		       ? DISPOSITION_IGNORED
		       : DISPOSITION_OTHER;
}

static bool must_end_resume(const struct stop *stop)
{
	return stop->tracer->forbids_resumes || stop->tracee->process->checking_tid;
}

static bool begin_resume(struct stop *stop)
{
	struct register_set registers = { .size = stop->registers.iov_len };

	memcpy(registers.words, stop->register_set, sizeof(registers.words));
	return !must_end_resume(stop) &&
	       syscall_resume_begin(&stop->tracee->resume, stop->tracee->id.tid, &registers,
				    &stop->thread);
}

static void end_resume(struct stop *stop, int64_t result)
{
	syscall_resume_end(&stop->tracee->resume, stop->tracee->id.tid, result);
	stop->has_registers = false;
}

/* The call would have ended here without a tracer too. */
static void accept_result(struct tracee *tracee)
{
	if (tracee->resume.state == RESUME_PAUSED)
		tracee->resume.state = RESUME_OVER;
}

static bool is_unfinished(const struct stop *stop)
{
	return arch_native()->write_call &&
	       (call_was_woken(&stop->thread.call) ||
		transfer_is_short(&stop->thread.call, stop->tracee->id.tid));
}

/* An ignored signal wakes the thread only because it is traced. With a handler, the call fails. */
static int on_signal(struct stop *stop)
{
	struct tracee *tracee = stop->tracee;

	stop->tracer->signal_count += stop->tracer->is_sampling;

	bool matters = read_registers(stop) && (tracee->timeout.deadline_ns ||
						tracee->calls_to_watch || is_unfinished(stop));
	enum disposition disposition =
		matters ? disposition_of(tracee->id.tid, stop->signo) : DISPOSITION_OTHER;
	if (disposition == DISPOSITION_CAUGHT)
		tracee->timeout.deadline_ns = 0;
	if (disposition != DISPOSITION_IGNORED) {
		accept_result(tracee);
		return stop->signo;
	}
	/*
	 * Another thread that is leaving a stop may take the next one that wakes this. Then only
	 * the stop at the call's return lets us resume it.
	 */
	if (tracee->process->thread_count > 1 && stop->thread.call.result < 0)
		tracee->calls_to_watch = CALLS_TO_TRUST;
	/* The stop that came with it has seen to the call, unless job control ended that. */
	if (stop->signo == SIGCONT && tracee->resume.state != RESUME_PAUSED)
		return 0;
	if (call_was_woken(&stop->thread.call))
		resume_wait(stop, false);
	else
		begin_resume(stop);
	/* We drop it, or a handler that is set just now would see a resumed call's registers. */
	return 0;
}

/* The kernel also brings this stop unasked, to each thread of a process that gets SIGCONT. */
static void on_interrupt(struct stop *stop, bool was_asked_for)
{
	if (!read_registers(stop))
		return;
	if (call_was_woken(&stop->thread.call))
		resume_wait(stop, was_asked_for);
	else if (begin_resume(stop) && transfer_is_long(&stop->thread.call))
		stop->tracee->calls_to_watch = CALLS_TO_TRUST;
}

static bool is_entering_call(const struct stop *stop)
{
	uint8_t kind;

	if (ptrace(GET_CALL_INFO, stop->tracee->id.tid, sizeof(kind), &kind) < 0)
		return stop->thread.call.result == -ENOSYS;
	return kind == CALL_INFO_ENTRY;
}

/* LeakSanitizer's check begins with a thread that no tracer may follow. */
static bool starts_leak_check(const struct system_call *call)
{
	return call->number == SYS_clone && (call->args[0] & CLONE_UNTRACED);
}

static void on_entry(struct stop *stop)
{
	struct tracee *tracee = stop->tracee;
	struct traced_process *process = tracee->process;

	if (tracee->resume.state != RESUME_UNDER_WAY)
		tracee->resume.state = RESUME_NONE;
	if ((tracee->resume.state && must_end_resume(stop)) || is_overdue(tracee, monotonic_ns()))
		interrupt(tracee);
	if (process->obstacles.has_leak_checker && starts_leak_check(&stop->thread.call))
		process->checking_tid = tracee->id.tid;
}

/*
 * A signal that ended the call may go to another thread, and bring no stop here. And only from the
 * stop that an interrupt brings does the kernel start calls again.
 */
static void on_return(struct stop *stop)
{
	struct tracee *tracee = stop->tracee;
	const struct system_call *call = &stop->thread.call;

	if (tracee->calls_to_watch)
		tracee->calls_to_watch =
			transfer_is_long(call) ? CALLS_TO_TRUST : tracee->calls_to_watch - 1;
	if (tracee->resume.state == RESUME_UNDER_WAY) {
		end_resume(stop, call->result);
		if (tracee->resume.state == RESUME_PAUSED && !must_end_resume(stop))
			interrupt(tracee);
	} else if (is_unfinished(stop)) {
		if (!tracee->timeout.deadline_ns && call_was_woken(call))
			tracee->timeout = timeout_of_call(
				call, tracee->id.tid, sample_timing_start_of_wait(&tracee->timing));
		interrupt(tracee);
	} else {
		tracee->timeout.deadline_ns = 0;
	}
}

static void on_call(struct stop *stop)
{
	if (!read_registers(stop))
		return;
	stop->tracee->is_in_call = is_entering_call(stop);
	if (stop->tracee->is_in_call)
		on_entry(stop);
	else
		on_return(stop);
}

static void resume(struct tracee *tracee, int signo)
{
	const struct obstacles *obstacles = &tracee->process->obstacles;
	long options = follow_options(tracee->is_alone, *obstacles);
	bool is_watched = obstacles->has_leak_checker || tracee->calls_to_watch ||
			  tracee->resume.state || tracee->timeout.deadline_ns || tracee->is_in_call;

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
	if (first && first != checker && sample_timing_read_stat(&first->timing) &&
	    first->timing.stat.state == 'Z')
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
	if (tracee->resume.state == RESUME_UNDER_WAY && stop->signo != CALL_STOP_SIGNAL)
		end_resume(stop, -EINTR);
	if (tracee->is_listening)
		accept_result(tracee);
	sample_timing_count_stop(&tracee->timing);
	if (tracee->owes_sample)
		take_sample(stop);
	if (stop->signo == CALL_STOP_SIGNAL)
		on_call(stop);
	else if (!stop->event)
		return on_signal(stop);
	else if (stop->event == PTRACE_EVENT_STOP && !tracee->is_listening && !was_listening)
		on_interrupt(stop, was_interrupted);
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
		tracee->resume.state == RESUME_UNDER_WAY ? 0 : tracee->process->checking_tid;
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
