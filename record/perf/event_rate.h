/* How often an event is sampled. */
#pragma once

#include "record/perf/event_spec.h"

/* The most samples a second that this kernel allows. */
long event_frequency_limit(void);

/*
 * Sets the period or the frequency, from the spec or else from -c or -F, and asks for each sample's
 * period where that varies. The attributes are of one of the spec's codes.
 */
int event_set_rate(struct perf_event_attr *attr, const struct event_spec *spec,
		   const struct settings *settings, long frequency_limit, struct error *err);
