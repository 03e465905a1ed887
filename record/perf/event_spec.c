#include "record/perf/event_spec.h"

void event_spec_deinit(struct event_spec *spec)
{
	vec_foreach (code, &spec->codes)
		vec_deinit(&code->cpus);
	vec_deinit(&spec->codes);
	free(spec->name);
	spec->name = NULL;
}

void event_specs_deinit(event_specs *specs)
{
	vec_foreach (spec, specs)
		event_spec_deinit(spec);
	vec_deinit(specs);
}

char *event_spec_label(const struct event_spec *spec, bool is_held_to_user)
{
	unsigned levels = is_held_to_user ? LEVEL_USER : spec->levels;
	bool has_colon = (levels || spec->precise || spec->is_most_precise) &&
			 !str_ends_with(str_from(spec->name), STR("/"));

	return xasprintf("%s%s%s%s%s%.*s%s", spec->name, has_colon ? ":" : "",
			 levels & LEVEL_USER ? "u" : "", levels & LEVEL_KERNEL ? "k" : "",
			 levels & LEVEL_HYPERVISOR ? "h" : "", (int)spec->precise, "ppp",
			 spec->is_most_precise ? "P" : "");
}

struct perf_event_attr event_spec_attr(const struct event_spec *spec, const struct event_code *code)
{
	unsigned excluded = spec->levels ? ~spec->levels : 0;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = code->type,
		.config = code->config[0],
		.config1 = code->config[1],
		.config2 = code->config[2],
		.disabled = 1,
		.exclude_user = (excluded & LEVEL_USER) != 0,
		.exclude_kernel = (excluded & LEVEL_KERNEL) != 0,
		.exclude_hv = (excluded & LEVEL_HYPERVISOR) != 0,
		.exclude_guest = 1,
		.precise_ip = spec->is_most_precise ? PRECISE_MAX : spec->precise,
	};
}

bool event_spec_is_cycles(const struct event_spec *spec)
{
	const struct event_code *code = spec->codes.items;

	return code->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)code->config[0] == PERF_COUNT_HW_CPU_CYCLES;
}

bool event_code_is_clock(const struct event_code *code)
{
	return code->type == PERF_TYPE_SOFTWARE && (code->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
						    code->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

bool cpus_include(const id_list *cpus, uint32_t cpu)
{
	vec_foreach (member, cpus) {
		if (*member == cpu)
			return true;
	}
	return !cpus->count;
}
