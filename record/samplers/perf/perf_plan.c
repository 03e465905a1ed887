#include "record/samplers/perf/perf_plan.h"

#include <errno.h>
#include <inttypes.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "record/os/procfs.h"
#include "record/perf/event_parse.h"
#include "record/perf/event_probe.h"
#include "record/perf/event_rate.h"
#include "record/perf/perf_denial.h"
#include "record/perf/perf_format.h"

#define TIMER "cpu-clock"
/* Only a PMU's own events can sample its last branch records. */
#define LBR_EVENT "cycles"
/* For sizing the rings, where only the program knows. */
#define GUESSED_FREQUENCY 4000

struct planner {
	struct perf_plan *plan;
	const struct sampling *request;
	long frequency_limit;
	uint64_t clocks_apart; /* KEEP_CLOCKS_APART, if this kernel allows it */
	struct error *err;
};

static int choose_chain_depth(const struct settings *settings, struct origin *origin,
			      struct error *err)
{
	long limit = procfs_kernel_setting("perf_event_max_stack", DEFAULT_CHAIN_DEPTH);

	if (limit > UINT16_MAX)
		limit = UINT16_MAX;
	if ((int64_t)settings->chain_depth > limit)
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

	attr->sample_type |= PERF_SAMPLE_IP;
	if (settings->call_graph != CALL_GRAPH_NONE) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = (uint16_t)request->origin->chain_depth;
	}
	if (settings->call_graph == CALL_GRAPH_DWARF) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = arch_native()->perf_reg_mask;
		attr->sample_stack_user = settings->window ? settings->window : WINDOW_MAX;
		/* Where Go switches stacks, only the chain reaches the goroutine's. */
		attr->exclude_callchain_user = arch_native() != &arch_x86_64;
	}
	if (settings->call_graph == CALL_GRAPH_LBR) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = LBR_CALL_STACK | BRANCH_HW_INDEX;
	}
}

/* The flags of perf_event_attr, whose headers name build_id only from Linux 5.12 on. */
struct attr_flags {
	uint64_t earlier : 34, build_id : 1, later : 29;
};

#define ATTR_FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t))

static struct attr_flags flags_of(const struct perf_event_attr *attr)
{
	struct attr_flags flags;

	memcpy(&flags, (const char *)attr + ATTR_FLAGS_OFFSET, sizeof(flags));
	return flags;
}

static void ask_for_build_ids(struct perf_event_attr *attr, bool is_wanted)
{
	struct attr_flags flags = flags_of(attr);

	flags.build_id = is_wanted;
	memcpy((char *)attr + ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
}

void perf_plan_add_tracking(const struct perf_plan *plan, struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	ask_for_build_ids(attr, flags_of(&plan->tracker).build_id);
}

/* Gives up one thing that older kernels lack. False if nothing is left. */
static bool ask_for_less(struct perf_event_attr *attr)
{
	if (attr->sample_type & KEEP_CLOCKS_APART)
		attr->sample_type &= ~(uint64_t)KEEP_CLOCKS_APART;
	else if (attr->read_format)
		attr->read_format = 0;
	else if (flags_of(attr).build_id)
		ask_for_build_ids(attr, false);
	else
		return false;
	return true;
}

/* Any right will do for the tracker, so it shows whether there are perf events at all. */
static int plan_tracker(struct planner *self)
{
	struct perf_event_attr *tracker = &self->plan->tracker;
	int cause;

	*tracker = event_dummy();
	ask_for_records(tracker);
	tracker->sample_type |= KEEP_CLOCKS_APART;
	ask_for_build_ids(tracker, true);
	perf_plan_add_tracking(self->plan, tracker);
	do
		cause = event_try(tracker, OWN_THREAD, ANY_CPU);
	while (cause == EINVAL && ask_for_less(tracker));
	self->clocks_apart = tracker->sample_type & KEEP_CLOCKS_APART;
	return cause ? perf_denial_explain(perf_denial_here(cause), self->err) : 0;
}

static uint64_t frequency_of(const struct perf_stream *stream, const struct event_code *code)
{
	if (stream->attr.freq)
		return stream->attr.sample_freq;
	return event_code_is_clock(code) ? NS_PER_S / stream->attr.sample_period
					 : GUESSED_FREQUENCY;
}

static bool is_planned(const struct perf_plan *plan, const char *label)
{
	vec_foreach (event, &plan->events) {
		if (strcmp(event->label, label) == 0)
			return true;
	}
	return false;
}

/* Makes the streams from the given one on into an event. */
static void add_event(struct planner *self, const struct event_spec *spec, size_t first_stream)
{
	struct perf_plan *plan = self->plan;
	const struct perf_stream *stream = &plan->streams.items[first_stream];
	bool is_held = event_is_held_to_user(spec, &stream->attr);
	struct planned_event event = { event_spec_label(spec, is_held), spec, is_held };

	/* Readers go by the name, and would add the two up. */
	if (is_planned(plan, event.label)) {
		diag_warn("%s is given more than once, and sampled once", event.label);
		plan->streams.count = first_stream;
		free(event.label);
		return;
	}
	if (plan->streams.count - first_stream < spec->codes.count)
		diag_warn("only some of the cores have %s, and the others give no samples of it",
			  event.label);
	plan->samples_per_second += frequency_of(stream, spec->codes.items);
	vec_push(&plan->events, event);
}

/* Returns 0, or the errno if no PMU will sample the event, or -1 if its rate is wrong. */
static int try_spec(struct planner *self, const struct event_spec *spec,
		    const struct settings *rate)
{
	struct perf_plan *plan = self->plan;
	size_t first_stream = plan->streams.count;
	int cause = 0;

	vec_foreach (code, &spec->codes) {
		struct perf_stream stream = { .event = plan->events.count,
					      .cpus = &code->cpus,
					      .attr = event_spec_attr(spec, code) };

		ask_for_records(&stream.attr);
		ask_for_stacks(&stream.attr, self->request);
		stream.attr.sample_type |= self->clocks_apart;
		stream.attr.read_format = plan->tracker.read_format;
		stream.attr.exclude_callchain_kernel = stream.attr.exclude_kernel;
		if (event_set_rate(&stream.attr, spec, rate, self->frequency_limit, self->err) < 0)
			return -1;
		cause = code->is_machine_wide ? EINVAL : event_negotiate(spec, code, &stream.attr);
		/* Before Linux 5.7. */
		if (cause == EINVAL && stream.attr.branch_sample_type) {
			stream.attr.branch_sample_type = LBR_CALL_STACK;
			cause = event_negotiate(spec, code, &stream.attr);
		}
		if (!cause)
			vec_push(&plan->streams, stream);
	}
	if (plan->streams.count == first_stream)
		return cause;
	add_event(self, spec, first_stream);
	return 0;
}

/* Makes the spec the timer's. A period in another event's units would mean nothing to it. */
static int use_timer(struct planner *self, struct event_spec *spec)
{
	struct settings rate = { .frequency = self->request->settings->frequency };

	event_spec_deinit(spec);
	*spec = (struct event_spec){ .name = xstrdup(TIMER),
				     .levels = spec->levels,
				     .frequency = spec->frequency };
	vec_push(&spec->codes,
		 (struct event_code){ PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_CPU_CLOCK } });

	int cause = try_spec(self, spec, &rate);
	return cause > 0 ? event_explain(spec, spec->codes.items, cause, self->err) : cause;
}

static int explain_lbr(const struct event_spec *spec, int cause, struct error *err)
{
	if (!event_machine_has_pmu() || !event_code_is_software(spec->codes.items))
		return error_set(
			err,
			"--call-graph lbr needs a CPU that records call stacks, as Intel's do since Haswell, and %s; leave it out to unwind with DWARF",
			!event_machine_has_pmu()
				? "this machine offers no PMU, as most virtual machines do not"
			: cause == EBUSY ? "another program is using the records"
					 : "this one does not for that event");
	return error_set(err,
			 "--call-graph lbr needs a hardware event, and %s is none; leave out -e",
			 spec->name);
}

static int plan_spec(struct planner *self, struct event_spec *spec)
{
	const struct settings *settings = self->request->settings;
	const struct event_code *code = spec->codes.items;
	int cause = try_spec(self, spec, settings);

	if (cause <= 0)
		return cause;
	if (settings->call_graph == CALL_GRAPH_LBR && cause != EACCES && cause != EPERM)
		return explain_lbr(spec, cause, self->err);

	bool is_for_want_of_pmu =
		!event_machine_has_pmu() || (cause == EOPNOTSUPP && !spec->precise);
	if (event_spec_is_cycles(spec) && is_for_want_of_pmu) {
		diag_warn("this machine has no PMU that samples cycles, so the " TIMER
			  " timer stands in%s",
			  spec->period || settings->period ? ", at its own rate" : "");
		return use_timer(self, spec);
	}
	if (settings->stat && !spec->precise && event_can_be_counted(spec, code) &&
	    (!code->is_machine_wide || settings->all_processes)) {
		diag_warn("%s cannot be sampled here, and is only counted", spec->name);
		return 0;
	}
	return event_explain(spec, code, cause, self->err);
}

static int read_specs(struct planner *self, const struct catalog *catalog)
{
	const string_list *texts = &self->request->settings->events;
	bool is_lbr = self->request->settings->call_graph == CALL_GRAPH_LBR;

	return texts->count ? events_parse_all(catalog, texts, &self->plan->specs, self->err)
			    : events_parse(catalog, is_lbr ? STR(LBR_EVENT) : STR(TIMER),
					   &self->plan->specs, self->err);
}

int perf_plan_init(struct perf_plan *plan, const struct sampling *request,
		   const struct catalog *catalog, struct error *err)
{
	struct planner self = { plan, request, event_frequency_limit(), .err = err };
	const struct settings *settings = request->settings;

	*plan = (struct perf_plan){ .branch_depth = catalog->branch_depth ? catalog->branch_depth
									  : DEFAULT_BRANCH_DEPTH };
	if (settings->call_graph == CALL_GRAPH_DWARF && !arch_native())
		return error_set(err, "stacks of this CPU cannot be unwound; use --call-graph fp");
	if (read_specs(&self, catalog) < 0 || plan_tracker(&self) < 0 ||
	    choose_chain_depth(settings, request->origin, err) < 0)
		return -1;
	if (self.frequency_limit < DEFAULT_FREQUENCY && !settings->frequency && !settings->period)
		diag_warn(
			"sampling at %ld Hz, the most that kernel.perf_event_max_sample_rate allows",
			self.frequency_limit);
	vec_foreach (spec, &plan->specs) {
		if (plan_spec(&self, spec) < 0)
			return -1;
	}
	if (plan->events.count)
		return 0;
	/* All are only counted. */
	vec_push(&plan->specs, (struct event_spec){ 0 });
	return use_timer(&self, &vec_last(&plan->specs));
}

void perf_plan_deinit(struct perf_plan *plan)
{
	vec_foreach (event, &plan->events)
		free(event->label);
	vec_deinit(&plan->events);
	vec_deinit(&plan->types);
	vec_deinit(&plan->streams);
	event_specs_deinit(&plan->specs);
	free(plan->asked_label);
}

static void describe_origin(struct perf_plan *plan, struct origin *origin)
{
	const struct event_spec *first = plan->events.items->spec;
	const struct perf_event_attr *attr = &plan->streams.items->attr;

	origin->elf_machine = arch_native() ? arch_native()->elf_machine : 0;
	origin->uses_perf_events = true;
	origin->window = attr->sample_stack_user;
	vec_foreach (event, &plan->events)
		origin->user_only |= event->is_held_to_user;
	vec_foreach (stream, &plan->streams) {
		const struct event_spec *spec = plan->events.items[stream->event].spec;

		origin->goes_by_count |=
			!stream->attr.freq && !event_code_is_clock(spec->codes.items);
	}
	if (plan->events.count > 1)
		return;
	origin->event = plan->asked_label = event_spec_label(first, false);
	if (event_code_is_clock(first->codes.items) && !first->levels)
		origin->period_ns = attr->sample_period;
}

void perf_plan_announce(struct perf_plan *plan, const struct sampling *request)
{
	const struct event_sink *sink = &request->sink;

	describe_origin(plan, request->origin);
	vec_foreach (stream, &plan->streams) {
		const struct perf_event_attr *attr = &stream->attr;
		struct event_type type = {
			.name = plan->events.items[stream->event].label,
			.has_period = true,
			.call_graph = request->settings->call_graph,
			.chain_depth = request->origin->chain_depth,
			.branch_depth = plan->branch_depth,
			.perf_type = attr->type,
			.perf_config = attr->config,
		};

		if (stream->event == plan->types.count)
			vec_push(&plan->types, sink->add_type(sink->context, type));
		stream->layout = (struct perf_layout){
			.type = vec_last(&plan->types),
			.sample_id_all = true,
			.sample_type = attr->sample_type,
			.read_format = attr->read_format,
			.branch_sample_type = attr->branch_sample_type,
			.reg_mask = attr->sample_regs_user,
			.arch = arch_native(),
			.fixed_period = attr->sample_period,
		};
	}
	if (plan->types.count > 1) {
		request->origin->types = plan->types.items;
		request->origin->type_count = plan->types.count;
	}
}
