#include "record/doctor/machine.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/elf/kallsyms.h"
#include "record/arch/arch.h"
#include "record/os/procfs.h"
#include "record/perf/event_open.h"
#include "record/perf/event_probe.h"
#include "record/perf/perf_denial.h"
#include "record/perf/pmu_catalog.h"
#include "record/samplers/ptrace/denial.h"
#include "record/samplers/sampler.h"

#define NOT_SET LONG_MIN
#define KIB 1024

/* What came of trying things. */
struct trials {
	int perf_cause; /* an errno, or 0 */
	bool may_sample_kernel, may_sample_all;
	/* Of setting up a whole recording. */
	bool can_record;
	struct origin origin;
	struct error recording_problem;
	bool can_trace;
	struct error tracing_problem;
};

static const struct event_type *keep_type(void *arena, struct event_type type)
{
	return arena_copy(arena, &type, sizeof(type));
}

static void ignore_event(void *context, const struct event *event)
{
}

/* Opens the events and maps the buffers just as a recording would, and takes no sample. */
static void try_recording(struct trials *trials, const struct settings *given, struct child *child)
{
	struct settings settings = *given;
	struct arena arena = { 0 };
	struct target target;
	struct sampling request = { .settings = &settings,
				    .target = &target,
				    .child = child,
				    .sink = { &arena, keep_type, ignore_event },
				    .origin = &trials->origin };
	const struct sampler *sampler;
	void *state = NULL;

	settings.sampler = "perf";
	settings.deep = false;
	settings.time = TIME_ON_CPU;
	/* Any kernel allows it, and what it allows at most is a finding of its own. */
	if (procfs_kernel_setting("perf_event_max_sample_rate", LONG_MAX) < DEFAULT_FREQUENCY)
		settings.frequency = FREQUENCY_MAX;
	if (!arch_native())
		settings.call_graph = CALL_GRAPH_FP;
	if (target_init(&target, &settings, &trials->recording_problem) == 0)
		state = sampler_open_best(&request, &sampler, &trials->recording_problem);
	trials->can_record = state != NULL;
	if (state)
		sampler->close(state);
	target_deinit(&target);
	arena_deinit(&arena);
}

static void try_tracing(struct trials *trials, pid_t child)
{
	static char byte;
	struct ptrace_denial denial = ptrace_denial_here(0, (uint32_t)child, true);

	/* A forked child has it at the same address. */
	trials->can_trace = ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0 &&
			    procfs_read_memory((uint32_t)child, (uintptr_t)&byte, &byte, 1);
	denial.cause = errno;
	if (!trials->can_trace)
		ptrace_denial_explain(denial, &trials->tracing_problem);
}

static void try_all(struct trials *trials, const struct settings *settings)
{
	static char *never_run[] = { "", NULL };
	struct perf_event_attr user = event_dummy(), kernel = user;
	struct child child;

	kernel.exclude_kernel = 0;
	trials->perf_cause = perf_denial_probe();
	trials->may_sample_kernel = event_try(&kernel, OWN_THREAD, ANY_CPU) == 0;
	trials->may_sample_all = event_try(&user, ANY_THREAD, sched_getcpu()) == 0;
	if (child_prepare(&child, never_run, false, &trials->recording_problem) < 0) {
		trials->tracing_problem = trials->recording_problem;
		return;
	}
	if (!trials->perf_cause)
		try_recording(trials, settings, &child);
	try_tracing(trials, child.pid);
	child_abandon(&child);
}

static void report_perf_events(struct findings *findings, const struct trials *trials)
{
	enum verdict failure = trials->can_trace ? VERDICT_LIMITED : VERDICT_FAILS;
	struct error denial;

	if (trials->perf_cause) {
		perf_denial_explain(perf_denial_here(trials->perf_cause), &denial);
		findings_add_message(findings, failure, "perf events", denial.text);
	} else if (!trials->can_record) {
		findings_add_message(findings, VERDICT_FAILS, "perf events",
				     trials->recording_problem.text);
	} else {
		findings_add(findings, VERDICT_FINE, "perf events", "allowed");
	}
}

static void report_paranoia(struct findings *findings, const struct trials *trials)
{
	static const char topic[] = "perf_event_paranoid";
	long level = procfs_kernel_setting(topic, NOT_SET);

	if (level == NOT_SET) {
		findings_add(findings, VERDICT_NOTE, topic,
			     "not there: the kernel has no perf events, or a sandbox hides them");
	} else if (trials->perf_cause && level > 2) {
		findings_add(findings, VERDICT_LIMITED, topic, "%ld: no perf events for this user",
			     level);
		findings_fix(findings, "sudo sysctl kernel.perf_event_paranoid=2");
	} else if (trials->perf_cause) {
		findings_add(findings, VERDICT_FINE, topic,
			     "%ld, which is not what denies perf events", level);
	} else if (!trials->may_sample_kernel) {
		findings_add(
			findings, VERDICT_LIMITED, topic,
			"%ld: user code only, so system time is not seen, and -a and -C are denied",
			level);
		findings_fix(findings,
			     "%s, or sudo sysctl kernel.perf_event_paranoid=1 (0 for -a and -C)",
			     geteuid() ? "run prec with sudo" : "give this container CAP_PERFMON");
	} else if (!trials->may_sample_all) {
		findings_add(findings, VERDICT_NOTE, topic,
			     "%ld: user and kernel code, but -a and -C are denied", level);
		findings_fix(findings,
			     "run prec with sudo, or sudo sysctl kernel.perf_event_paranoid=0");
	} else {
		findings_add(findings, VERDICT_FINE, topic,
			     "%ld: this user may sample user and kernel code, in all processes",
			     level);
	}
}

static void report_kernel_names(struct findings *findings, const struct trials *trials)
{
	static const char topic[] = "kptr_restrict";
	long level = procfs_kernel_setting(topic, 0);
	struct buf symbols = procfs_read("/proc/kallsyms");

	if (kallsyms_has_addresses(buf_str(&symbols))) {
		findings_add(findings, VERDICT_FINE, topic, "%ld: kernel functions have names",
			     level);
	} else {
		findings_add(findings, trials->may_sample_kernel ? VERDICT_LIMITED : VERDICT_NOTE,
			     topic, "%ld: /proc/kallsyms is hidden, so kernel frames %s no names",
			     level, trials->may_sample_kernel ? "have" : "would have");
		if (level > 1)
			findings_fix(findings,
				     "sudo sysctl kernel.kptr_restrict=1, and run prec with sudo");
		else if (!geteuid())
			findings_fix(findings, "give this container CAP_SYSLOG");
		else
			findings_fix(
				findings,
				"run prec with sudo, or sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
	}
	buf_deinit(&symbols);
}

static void report_locked_memory(struct findings *findings, const struct trials *trials)
{
	static const char topic[] = "locked memory";
	uint32_t window = trials->origin.window;
	struct buf limits = { 0 };
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) < 0 || limit.rlim_max == RLIM_INFINITY)
		buf_printf(&limits, "no limit");
	else
		buf_printf(&limits, "ulimit -l %" PRIu64 ", perf_event_mlock_kb %ld",
			   (uint64_t)limit.rlim_max / KIB,
			   procfs_kernel_setting("perf_event_mlock_kb", 0));
	if (!trials->can_record)
		findings_add(findings, VERDICT_NOTE, topic, "%s; only perf events need it",
			     buf_cstr(&limits));
	else if (!trials->origin.ring_was_limited)
		findings_add(findings, VERDICT_FINE, topic, "%s: buffers have their full size",
			     buf_cstr(&limits));
	else if (window && window < WINDOW_MAX)
		findings_add(findings, VERDICT_LIMITED, topic,
			     "%s: buffers are small, so only %" PRIu32
			     " KiB of each stack is copied",
			     buf_cstr(&limits), window / KIB);
	else
		findings_add(
			findings, VERDICT_NOTE, topic,
			"%s: buffers are smaller than wished, so a busy machine may lose samples",
			buf_cstr(&limits));
	if (trials->can_record && trials->origin.ring_was_limited)
		findings_fix(
			findings,
			"sudo sysctl kernel.perf_event_mlock_kb=8196, or raise the hard ulimit -l (docker run --ulimit memlock=-1)");
	buf_deinit(&limits);
}

static void report_rate(struct findings *findings)
{
	long limit = procfs_kernel_setting("perf_event_max_sample_rate", NOT_SET);
	bool is_low = limit < DEFAULT_FREQUENCY;

	if (limit == NOT_SET)
		return;
	findings_add(findings, is_low ? VERDICT_LIMITED : VERDICT_FINE, "sampling rate",
		     "up to %ld Hz%s", limit, is_low ? ", which is below prec's default" : "");
	if (is_low)
		findings_fix(findings, "sudo sysctl kernel.perf_event_max_sample_rate=10000");
}

static void report_seccomp(struct findings *findings, const struct trials *trials)
{
	int cause = trials->perf_cause;

	if (!procfs_has_seccomp_filter()) {
		findings_add(findings, VERDICT_FINE, "seccomp", "no filter");
	} else if (cause == EPERM || cause == ENOSYS) {
		findings_add(findings, VERDICT_LIMITED, "seccomp",
			     "a filter blocks perf_event_open");
		findings_fix(
			findings,
			"start the container with --cap-add PERFMON, or allow that call in its profile");
	} else {
		findings_add(findings, VERDICT_FINE, "seccomp", "there is a filter, %s",
			     cause ? "but something else denies perf events"
				   : "and it allows perf events");
	}
}

static void report_ptrace(struct findings *findings, const struct trials *trials)
{
	static const char topic[] = "ptrace_scope";
	long scope = procfs_kernel_setting("yama/ptrace_scope", NOT_SET);
	char *level = scope == NOT_SET ? xstrdup("not limited by Yama") : xasprintf("%ld", scope);

	if (!trials->can_trace) {
		char *message = xasprintf("%s, and prec %s", level, trials->tracing_problem.text);

		findings_add_message(findings, trials->can_record ? VERDICT_NOTE : VERDICT_FAILS,
				     topic, message);
		free(message);
	} else if (scope > 0 && !procfs_has_capability(CAP_SYS_PTRACE)) {
		findings_add(
			findings, VERDICT_NOTE, topic,
			"%s: only what prec starts can be traced, so with -p there is no --deep, --wall or --sampler ptrace",
			level);
		findings_fix(findings,
			     "run prec with sudo, or sudo sysctl kernel.yama.ptrace_scope=0");
	} else {
		findings_add(findings, VERDICT_FINE, topic,
			     "%s: prec can trace, for --deep and --sampler ptrace", level);
	}
	free(level);
}

static void report_pmu(struct findings *findings, const struct trials *trials)
{
	if (trials->perf_cause) {
		findings_add(
			findings, VERDICT_NOTE, "PMU",
			"out of reach without perf events, as is -e with any event but cpu-clock");
	} else if (event_machine_has_pmu()) {
		findings_add(findings, VERDICT_FINE, "PMU",
			     "the CPU's counters work; --list-events names them");
	} else {
		findings_add(
			findings, VERDICT_NOTE, "PMU",
			"none, as in most virtual machines: a timer stands in for cycles, and there are no cache or branch events");
		findings_fix(findings,
			     "turn on the hypervisor's virtual PMU, or use a bare-metal machine");
	}
}

static void report_tracepoints(struct findings *findings)
{
	struct catalog catalog;
	struct error err;

	catalog_init(&catalog);
	if (catalog_check_tracefs(&catalog, &err) < 0)
		findings_add_message(findings, VERDICT_NOTE, "tracepoints", err.text);
	else
		findings_add(findings, VERDICT_FINE, "tracepoints", "listed in %s",
			     catalog.tracefs);
	catalog_deinit(&catalog);
}

struct abilities machine_examine(struct findings *findings, const struct settings *settings)
{
	struct trials trials = { .origin.is_live = true };
	struct utsname system = { 0 };

	uname(&system);
	try_all(&trials, settings);
	findings_heading(findings, "This machine: Linux %s on %s, as uid %u", system.release,
			 system.machine, geteuid());
	report_perf_events(findings, &trials);
	report_paranoia(findings, &trials);
	report_kernel_names(findings, &trials);
	report_locked_memory(findings, &trials);
	report_seccomp(findings, &trials);
	report_ptrace(findings, &trials);
	report_pmu(findings, &trials);
	if (!trials.perf_cause) {
		report_rate(findings);
		report_tracepoints(findings);
	}
	if (!arch_native()) {
		findings_add(findings, VERDICT_LIMITED, "CPU",
			     "only x86, ARM and MIPS stacks can be unwound");
		findings_fix(findings, "build with frame pointers, and use --call-graph fp");
	}
	return (struct abilities){ trials.can_record, trials.can_trace && trials.perf_cause != 0,
				   trials.can_trace };
}
