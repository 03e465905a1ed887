/* The system call that opens a perf event. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define ANY_CPU (-1)
#define ANY_THREAD (-1)
#define OWN_THREAD 0

/* Returns a descriptor that closes on exec, or -1 with errno set. */
int event_open(const struct perf_event_attr *attr, int32_t tid, int32_t cpu);

/* Opens the event and closes it again. Returns 0, or the errno. */
int event_try(const struct perf_event_attr *attr, int32_t tid, int32_t cpu);

/* A disabled event that counts nothing, and that needs the least of rights. */
struct perf_event_attr event_dummy(void);

/* Raises prec's own soft limit to the hard one. A program that was forked before keeps its own. */
void event_raise_own_limit(int resource);
