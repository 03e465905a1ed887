#include "record/live/perf_plan.h"

#include <errno.h>
#include <inttypes.h>

#include "lib/clock.h"
#include "lib/diag.h"
#include "record/live/perf_denial.h"
#include "record/procfs.h"

/* The timer behind cpu-clock fires at most every 10 microseconds. */
#define TIMER_FREQUENCY_MAX 100000

static int choose_rate(const struct settings *settings, struct origin *origin, struct error *err)
{
	long limit = procfs_kernel_setting("perf_event_max_sample_rate", TIMER_FREQUENCY_MAX);
	uint32_t hz = settings->frequency ? settings->frequency : DEFAULT_FREQUENCY;

	if (limit < 1 || limit > TIMER_FREQUENCY_MAX)
		limit = TIMER_FREQUENCY_MAX;
	if (hz > limit && settings->frequency && hz != FREQUENCY_MAX)
		return error_set(
			err,
			"-F %" PRIu32
			" is above this kernel's limit of %ld Hz (kernel.perf_event_max_sample_rate); use -F %ld or less",
			hz, limit, limit);
	if (hz > limit && !settings->frequency)
		diag_warn(
			"sampling at %ld Hz, the most that kernel.perf_event_max_sample_rate allows",
			limit);
	origin->period_ns = NS_PER_S / (hz > limit ? (uint64_t)limit : hz);
	return 0;
}

static int choose_chain_depth(const struct settings *settings, struct origin *origin,
			      struct error *err)
{
	long limit = procfs_kernel_setting("perf_event_max_stack", DEFAULT_CHAIN_DEPTH);

	if (limit > UINT16_MAX)
		limit = UINT16_MAX;
	if (settings->chain_depth > limit)
		return error_set(
			err,
			"this kernel follows at most %ld frame pointers; ask for fewer, or raise kernel.perf_event_max_stack",
			limit);
	origin->chain_depth = settings->chain_depth ? settings->chain_depth : (uint32_t)limit;
	return 0;
}

static void ask_for_records(struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU;
	attr->read_format = FORMAT_LOST;
	attr->inherit = 1;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

static void ask_for_stacks(struct perf_event_attr *attr, const struct sampling *request)
{
	const struct settings *settings = request->settings;

	attr->sample_type |= PERF_SAMPLE_IP | KEEP_CLOCKS_APART;
	if (settings->call_graph != CALL_GRAPH_NONE) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = (uint16_t)request->origin->chain_depth;
	}
	if (settings->call_graph == CALL_GRAPH_DWARF) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = arch_native()->perf_reg_mask;
		attr->sample_stack_user = settings->window ? settings->window : WINDOW_MAX;
		attr->exclude_callchain_user = 1;
	}
}

void perf_plan_add_tracking(const struct perf_plan *plan, struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->build_id = plan->tracker.build_id;
}

/* Gives up one thing that this kernel or this user may not have. False if nothing is left. */
static bool ask_for_less(struct perf_event_attr *attr, int cause)
{
	if (cause == EINVAL && (attr->sample_type & KEEP_CLOCKS_APART)) {
		attr->sample_type &= ~(uint64_t)KEEP_CLOCKS_APART;
	} else if (cause == EINVAL && attr->read_format) {
		attr->read_format = 0;
	} else if (cause == EINVAL && attr->build_id) {
		attr->build_id = 0;
	} else if ((cause == EACCES || cause == EPERM) && !attr->exclude_kernel) {
		attr->exclude_kernel = 1;
		attr->exclude_callchain_kernel = 1;
	} else {
		return false;
	}
	return true;
}

static int negotiate(struct perf_event_attr *attr, struct error *err)
{
	int cause;

	do
		cause = event_try(attr, OWN_THREAD, ANY_CPU);
	while (cause && ask_for_less(attr, cause));
	return cause ? perf_denial_explain(perf_denial_here(cause), err) : 0;
}

int perf_plan_init(struct perf_plan *plan, const struct sampling *request, struct error *err)
{
	const struct settings *settings = request->settings;
	struct event_spec timer = { .name = xstrdup("cpu-clock") };

	*plan = (struct perf_plan){ .tracker = event_dummy() };
	vec_push(&timer.codes, (struct event_code){ .type = PERF_TYPE_SOFTWARE });
	vec_push(&plan->specs, timer);
	if (settings->call_graph == CALL_GRAPH_DWARF && !arch_native())
		return error_set(err, "stacks of this CPU cannot be unwound; use --call-graph fp");
	ask_for_records(&plan->tracker);
	plan->tracker.build_id = 1;
	perf_plan_add_tracking(plan, &plan->tracker);
	if (negotiate(&plan->tracker, err) < 0 || choose_rate(settings, request->origin, err) < 0 ||
	    choose_chain_depth(settings, request->origin, err) < 0)
		return -1;

	struct perf_stream stream = { .spec = plan->specs.items,
				      .cpus = &timer.codes.items->cpus,
				      .attr = event_spec_attr(&timer, timer.codes.items) };
	ask_for_records(&stream.attr);
	ask_for_stacks(&stream.attr, request);
	stream.attr.sample_period = request->origin->period_ns;
	plan->samples_per_second = NS_PER_S / request->origin->period_ns;
	vec_push(&plan->streams, stream);
	return negotiate(&plan->streams.items->attr, err);
}

void perf_plan_deinit(struct perf_plan *plan)
{
	vec_deinit(&plan->streams);
	event_specs_deinit(&plan->specs);
}

void perf_plan_announce(struct perf_plan *plan, const struct sampling *request)
{
	const struct event_sink *sink = &request->sink;
	struct origin *origin = request->origin;
	struct perf_stream *stream = plan->streams.items;
	const struct perf_event_attr *attr = &stream->attr;

	origin->event = "cpu-clock";
	origin->elf_machine = arch_native() ? arch_native()->elf_machine : 0;
	origin->user_only = attr->exclude_kernel;
	origin->window = attr->sample_stack_user;

	struct event_type type = {
		.name = origin->user_only ? "cpu-clock:u" : "cpu-clock",
		.has_period = true,
		.call_graph = request->settings->call_graph,
		.chain_depth = origin->chain_depth,
		.perf_type = attr->type,
		.perf_config = attr->config,
	};
	stream->layout = (struct perf_layout){
		.type = sink->add_type(sink->context, type),
		.sample_id_all = true,
		.sample_type = attr->sample_type,
		.read_format = attr->read_format,
		.reg_mask = attr->sample_regs_user,
		.arch = arch_native(),
		.fixed_period = attr->sample_period,
	};
}
