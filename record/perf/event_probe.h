/* Finds out what the kernel grants of an event, by trying it on prec itself. */
#pragma once

#include "record/perf/event_spec.h"

/* For trying whether an event can be sampled at all. */
#define ANY_PERIOD 1000003

/*
 * Gives up what the spec did not ask for in so many words, such as kernel code, until the event
 * opens. Returns 0, or the errno.
 */
int event_negotiate(const struct event_spec *spec, const struct event_code *code,
		    struct perf_event_attr *attr);

/* Whether the attributes leave out the kernel although the spec does not. */
static inline bool event_is_held_to_user(const struct event_spec *spec,
					 const struct perf_event_attr *attr)
{
	return attr->exclude_kernel && !spec->levels;
}

bool event_can_be_counted(const struct event_spec *spec, const struct event_code *code);

/* Whether this user gets any of the CPU's own counters. */
bool event_machine_has_pmu(void);

/* Says why the event cannot be sampled, and what to do. Returns -1. */
int event_explain(const struct event_spec *spec, const struct event_code *code, int cause,
		  struct error *err);
