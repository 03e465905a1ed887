#include "record/samplers/sampler.h"

extern const struct sampler sampler_heap, sampler_offcpu, sampler_perf, sampler_ptrace;

/* The first that is asked for is used, or else the first general one that the machine allows. */
static const struct sampler *const samplers[] = {
#ifndef STATIC_RECORDER
	&sampler_heap,
#endif
	&sampler_offcpu, &sampler_perf, &sampler_ptrace
};

int sampler_choose_name(const char *value, void *name, struct error *err)
{
	const char *names[ARRAY_LEN(samplers) + 2] = { "auto" };

	for (size_t i = 0, count = 1; i < ARRAY_LEN(samplers); i++) {
		if (samplers[i]->is_general)
			names[count++] = samplers[i]->name;
	}

	int index = option_choose(value, names, err);
	if (index < 0)
		return -1;
	*(const char **)name = index ? names[index] : NULL;
	return 0;
}

int sampler_check_settings(const struct settings *settings, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LEN(samplers); i++) {
		if (samplers[i]->check_settings && samplers[i]->check_settings(settings, err) < 0)
			return -1;
	}
	return 0;
}

static const struct sampler *find_asked_for(const struct settings *settings)
{
	for (size_t i = 0; i < ARRAY_LEN(samplers); i++) {
		if (samplers[i]->is_asked_for && samplers[i]->is_asked_for(settings))
			return samplers[i];
	}
	for (size_t i = 0; settings->sampler && i < ARRAY_LEN(samplers); i++) {
		if (strcmp(samplers[i]->name, settings->sampler) == 0)
			return samplers[i];
	}
	return NULL;
}

void *sampler_open_best(const struct sampling *request, const struct sampler **ret,
			struct error *err)
{
	const struct settings *settings = request->settings;
	struct error denial = { 0 };

	*ret = find_asked_for(settings);
	request->origin->could_be_deep = false;
	for (size_t i = 0; i < ARRAY_LEN(samplers); i++) {
		const struct sampler *sampler = samplers[i];

		/* NOLINTBEGIN(clang-analyzer-core.NullDereference): no row is null */
		if (!settings->deep && sampler->can_go_deep && sampler->can_go_deep(settings))
			request->origin->could_be_deep = true;
		if (!*ret && sampler->is_general &&
		    !(sampler->is_denied && sampler->is_denied(&denial)))
			*ret = sampler;
		/* NOLINTEND(clang-analyzer-core.NullDereference) */
	}
	return denial.text[0] ? (*ret)->open_as_fallback(request, denial.text, err)
			      : (*ret)->open(request, err);
}
