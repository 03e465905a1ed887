#include "record/perf/event_list.h"

#include "lib/base/diag.h"
#include "record/perf/event_names.h"
#include "record/perf/event_parse.h"
#include "record/perf/event_probe.h"
#include "record/perf/perf_denial.h"

#define NAME_COLUMNS 44

struct lister {
	struct catalog catalog;
	struct output *out;
};

/* What is worth knowing about an event that opens, or "". NULL if it does not. */
static const char *remark_on(const struct event_spec *spec)
{
	const char *remark = NULL;
	size_t sampled = 0;

	vec_foreach (code, &spec->codes) {
		struct perf_event_attr attr = event_spec_attr(spec, code);

		attr.sample_period = ANY_PERIOD;
		if (!code->is_machine_wide && event_negotiate(spec, code, &attr) == 0) {
			remark = event_is_held_to_user(spec, &attr) ? ", user code only" : "";
			sampled++;
		} else if (!remark && event_can_be_counted(spec, code)) {
			remark = code->is_machine_wide ? ", for -a --stat only"
						       : ", for --stat only";
		}
	}
	return sampled && sampled < spec->codes.count ? ", on some cores only" : remark;
}

/* Goes by the name, so that what is listed is what -e takes. */
static const char *try_name(const struct lister *self, const char *name)
{
	event_specs specs = { 0 };
	struct error err;
	const char *remark = events_parse(&self->catalog, str_from(name), &specs, &err) == 0
				     ? remark_on(specs.items)
				     : NULL;

	event_specs_deinit(&specs);
	return remark;
}

static void add_line(const struct lister *self, const char *name, const char *kind,
		     const char *remark)
{
	if (remark)
		buf_printf(&self->out->buf, "%-*s %s%s\n", NAME_COLUMNS, name, kind, remark);
	output_drain(self->out);
}

static void list_generic(const struct lister *self, uint32_t type, const char *kind)
{
	struct generic_event event;
	struct buf name = { 0 };

	for (size_t at = 0; event_name_next(&at, &event); name.len = 0) {
		if (event.type == type && event_name_format(event, &name))
			add_line(self, buf_cstr(&name), kind, try_name(self, buf_cstr(&name)));
	}
	buf_deinit(&name);
}

static void list_pmu(const struct lister *self, const struct pmu *pmu)
{
	name_list names = { 0 };

	pmu_list_events(pmu, &names);
	vec_foreach (name, &names) {
		char *full = xasprintf("%s/%s/", pmu->name, *name);

		add_line(self, full, "PMU", try_name(self, full));
		free(full);
	}
	name_list_deinit(&names);
}

/* To close a tracepoint takes the kernel tens of milliseconds, so one is tried for all. */
static void list_tracepoints(const struct lister *self)
{
	name_list names = { 0 };
	struct error err;

	if (catalog_check_tracefs(&self->catalog, &err) < 0) {
		diag_warn("no tracepoints: %s", err.text);
		return;
	}
	catalog_list_tracepoints(&self->catalog, STR("*"), STR("*"), &names);

	const char *remark = names.count ? try_name(self, vec_last(&names)) : NULL;
	if (names.count && !remark)
		diag_warn(
			"no tracepoints: they need the right to see the kernel; run prec with sudo");
	vec_foreach (name, &names) {
		/* These are the formats of the kernel's own tracers. */
		if (!str_starts_with(str_from(*name), STR("ftrace:")))
			add_line(self, *name, "tracepoint", remark);
	}
	name_list_deinit(&names);
}

int events_list(struct output *out, struct error *err)
{
	struct lister self = { .out = out };
	int cause = perf_denial_probe();

	if (cause) {
		perf_denial_explain(perf_denial_here(cause), err);
		diag_warn("no other events: %s", err->text);
		add_line(&self, "cpu-clock", "software", ", through ptrace");
		add_line(&self, "task-clock", "software", ", through ptrace");
		return 0;
	}
	if (!event_machine_has_pmu())
		diag_warn(
			"no hardware or cache events: this machine offers no performance counters (no PMU), as most virtual machines do not");
	catalog_init(&self.catalog);
	list_generic(&self, PERF_TYPE_HARDWARE, "hardware");
	list_generic(&self, PERF_TYPE_HW_CACHE, "cache");
	list_generic(&self, PERF_TYPE_SOFTWARE, "software");
	vec_foreach (pmu, &self.catalog.pmus)
		list_pmu(&self, pmu);
	list_tracepoints(&self);
	catalog_deinit(&self.catalog);
	return 0;
}
