#include "record/events/spec.h"

void event_specs_deinit(event_specs *specs)
{
	vec_foreach (spec, specs) {
		vec_foreach (code, &spec->codes)
			vec_deinit(&code->cpus);
		vec_deinit(&spec->codes);
		free(spec->name);
	}
	vec_deinit(specs);
}

struct perf_event_attr event_spec_attr(const struct event_spec *spec, const struct event_code *code)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = code->type,
		.config = code->config[0],
		.disabled = 1,
	};
}
