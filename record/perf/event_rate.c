#include "record/perf/event_rate.h"

#include <inttypes.h>

#include "lib/base/clock.h"
#include "record/os/procfs.h"

/* The timer behind cpu-clock fires at most every 10 microseconds. */
#define TIMER_FREQUENCY_MAX 100000

long event_frequency_limit(void)
{
	long limit = procfs_kernel_setting("perf_event_max_sample_rate", TIMER_FREQUENCY_MAX);

	return limit < 1 || limit > TIMER_FREQUENCY_MAX ? TIMER_FREQUENCY_MAX : limit;
}

static int set_period(struct perf_event_attr *attr, const struct event_spec *spec, uint64_t period,
		      uint64_t limit, struct error *err)
{
	const struct event_code *code = spec->codes.items;

	if (event_code_is_clock(code) && period < NS_PER_S / limit)
		return error_set(err,
				 "the period of %s is in nanoseconds, and %" PRIu64
				 " is below this kernel's limit of %" PRIu64
				 "; use a longer one, or -F",
				 spec->name, period, NS_PER_S / limit);
	attr->sample_period = period;
	/*
	 * Some tracepoints count many at a time, such as the nanoseconds that a thread ran. With
	 * this flag the kernel takes one sample of each occurrence, whatever the period, and gives
	 * it that weight.
	 */
	if (period == 1 && event_code_is_software(code))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	return 0;
}

/* The frequency is 0 for the default. */
static int set_frequency(struct perf_event_attr *attr, const struct event_spec *spec, uint64_t hz,
			 uint64_t limit, struct error *err)
{
	if (hz > limit && hz != FREQUENCY_MAX)
		return error_set(err,
				 "%s%" PRIu64 " is above this kernel's limit of %" PRIu64
				 " Hz (kernel.perf_event_max_sample_rate); use -F %" PRIu64
				 " or less",
				 spec->frequency ? "freq=" : "-F ", hz, limit, limit);
	hz = hz ? hz : DEFAULT_FREQUENCY;
	hz = hz < limit ? hz : limit;
	if (event_code_is_clock(spec->codes.items)) {
		attr->sample_period = NS_PER_S / hz;
		return 0;
	}
	attr->freq = 1;
	attr->sample_freq = hz;
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	return 0;
}

int event_set_rate(struct perf_event_attr *attr, const struct event_spec *spec,
		   const struct settings *settings, long frequency_limit, struct error *err)
{
	bool has_own_rate = spec->period || spec->frequency;
	uint64_t period = has_own_rate ? spec->period : settings->period;
	uint64_t hz = has_own_rate ? spec->frequency : settings->frequency;

	if (!period && !hz && attr->type == PERF_TYPE_TRACEPOINT)
		period = 1;
	return period ? set_period(attr, spec, period, (uint64_t)frequency_limit, err)
		      : set_frequency(attr, spec, hz, (uint64_t)frequency_limit, err);
}
