#include "record/live/sampler.h"

void *sampler_open_best(const struct sampling *request, const struct sampler **ret,
			struct error *err)
{
	*ret = &sampler_perf;
	return sampler_perf.open(request, err);
}
