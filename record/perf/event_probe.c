#include "record/perf/event_probe.h"

#include <errno.h>

#include "record/os/procfs.h"

static bool is_refusal(int cause)
{
	return cause == EACCES || cause == EPERM;
}

/* Without the kernel, such an event would open and then never fire. */
static bool occurs_only_in_kernel(const struct event_code *code)
{
	uint64_t config = code->config[0];

	return code->type == PERF_TYPE_TRACEPOINT ||
	       (code->type == PERF_TYPE_SOFTWARE &&
		(config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 config == PERF_COUNT_SW_CPU_MIGRATIONS || config > PERF_COUNT_SW_DUMMY));
}

static bool names_its_pmu_in_config(const struct perf_event_attr *attr)
{
	return (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
	       attr->config > UINT32_MAX;
}

/* False if nothing is left. */
static bool ask_for_less(const struct event_spec *spec, const struct event_code *code,
			 struct perf_event_attr *attr, int cause)
{
	if (is_refusal(cause)) {
		if (spec->levels || attr->exclude_kernel || occurs_only_in_kernel(code))
			return false;
		attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
	} else if (attr->precise_ip > spec->precise) {
		attr->precise_ip--;
	} else if (cause == ENOENT && names_its_pmu_in_config(attr)) {
		/* Before Linux 6.6, Arm's PMUs are told apart by the CPU alone. */
		attr->config &= UINT32_MAX;
	} else if (attr->exclude_guest && (cause == EINVAL || cause == EOPNOTSUPP)) {
		/* Some PMUs can exclude nothing. That may be what stood in the way of precision. */
		attr->exclude_guest = 0;
		attr->precise_ip = spec->is_most_precise ? PRECISE_MAX : spec->precise;
	} else {
		return false;
	}
	return true;
}

int event_negotiate(const struct event_spec *spec, const struct event_code *code,
		    struct perf_event_attr *attr)
{
	int32_t cpu = code->cpus.count ? (int32_t)code->cpus.items[0] : ANY_CPU;
	int cause;

	do
		cause = event_try(attr, code->is_machine_wide ? ANY_THREAD : OWN_THREAD, cpu);
	while (cause && ask_for_less(spec, code, attr, cause));
	/* A PMU that cannot leave out the kernel is for those who may see it. */
	return cause == EINVAL && event_is_held_to_user(spec, attr) &&
			       attr->type >= PERF_TYPE_MAX && !code->cpus.count
		       ? EACCES
		       : cause;
}

/* The period is 0 to count. */
static bool opens_without_precision(const struct event_spec *spec, const struct event_code *code,
				    uint64_t period)
{
	struct event_spec plain = { .levels = spec->levels };
	struct perf_event_attr attr = event_spec_attr(&plain, code);

	attr.sample_period = period;
	return event_negotiate(&plain, code, &attr) == 0;
}

bool event_can_be_counted(const struct event_spec *spec, const struct event_code *code)
{
	return opens_without_precision(spec, code, 0);
}

bool event_machine_has_pmu(void)
{
	struct event_spec any = { 0 };
	struct event_code cycles = { PERF_TYPE_HARDWARE, .config = { PERF_COUNT_HW_CPU_CYCLES } };

	return event_can_be_counted(&any, &cycles);
}

static int give_reason(const struct event_spec *spec, const struct event_code *code, int cause,
		       struct error *err)
{
	bool is_of_cpu = !event_code_is_software(code) && code->type < PERF_TYPE_MAX;

	if (is_of_cpu && !event_machine_has_pmu())
		return error_set(
			err,
			"it needs the CPU's performance counters (a PMU), and this machine offers none, as most virtual machines do not; use a real machine or pass its PMU through, or pick from prec --list-events");
	if (code->is_machine_wide)
		return error_set(
			err,
			"it is counted for the whole machine, and cannot be sampled; count it with sudo prec -a --stat");
	if (is_refusal(cause))
		return error_set(
			err,
			"it needs the right to see the kernel, and kernel.perf_event_paranoid is %ld; run prec with sudo, or set that to 1",
			procfs_kernel_setting("perf_event_paranoid", 2));
	if (spec->precise && opens_without_precision(spec, code, ANY_PERIOD))
		return error_set(
			err,
			"this CPU cannot sample it so precisely; use fewer p's, or P for the most it can");
	if (event_can_be_counted(spec, code))
		return error_set(
			err, "this machine can count it but not sample it; add --stat to count it");
	if (cause == ENOENT || cause == EOPNOTSUPP || cause == EINVAL || cause == ENODEV)
		return error_set(err,
				 "this %s does not have it%s; prec --list-events shows what it has",
				 is_of_cpu ? "CPU" : "machine",
				 spec->levels ? ", or not with these modifiers" : "");
	return error_set(err, "perf_event_open failed: %s", strerror(cause));
}

int event_explain(const struct event_spec *spec, const struct event_code *code, int cause,
		  struct error *err)
{
	char *label = event_spec_label(spec, false);

	give_reason(spec, code, cause, err);
	error_format(err, "cannot sample %s: %s", label, err->text);
	free(label);
	return -1;
}
