#include "record/stat/counter.h"

#include <errno.h>
#include <unistd.h>

#include "record/os/procfs.h"
#include "record/perf/event_probe.h"

#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct counted_code {
	const struct event_code *code;
	struct perf_event_attr attr;
};

/*
 * The kernel takes a thread's event on one CPU to be due while the thread runs on the others too,
 * and to scale by that would make up counts. An event that needs no counter always runs when it
 * can, so one beside it tells the time that was really due.
 */
struct counter_part {
	int fd;
	int due_fd; /* the same as fd if the event needs no counter; -1 to take the kernel's word */
};

struct raw_reading {
	uint64_t count, enabled_ns, running_ns;
};

int counter_prepare(struct counter *counter)
{
	int cause = 0;

	vec_foreach (code, &counter->spec->codes) {
		struct counted_code counted = { code, event_spec_attr(counter->spec, code) };

		counted.attr.precise_ip = 0;
		counted.attr.read_format = READ_TIMES;
		cause = event_negotiate(counter->spec, code, &counted.attr);
		if (cause)
			continue;
		counter->is_held_to_user = event_is_held_to_user(counter->spec, &counted.attr);
		vec_push(&counter->codes, counted);
	}
	return counter->codes.count ? 0 : cause;
}

void counter_close(struct counter *counter)
{
	vec_foreach (part, &counter->parts) {
		if (part->due_fd >= 0 && part->due_fd != part->fd)
			close(part->due_fd);
		close(part->fd);
	}
	counter->parts.count = 0;
}

void counter_deinit(struct counter *counter)
{
	counter_close(counter);
	vec_deinit(&counter->parts);
	vec_deinit(&counter->codes);
}

static int open_at(struct perf_event_attr attr, struct counted_place place, int32_t cpu)
{
	attr.inherit = place.is_inherited;
	attr.disabled = attr.enable_on_exec = place.starts_at_exec;
	attr.read_format = READ_TIMES;
	return event_open(&attr, place.tid, cpu);
}

static int open_part(struct counter *counter, const struct counted_code *counted,
		     struct counted_place place, int32_t cpu)
{
	bool needs_counter = !event_code_is_software(counted->code);
	struct counter_part part = { open_at(counted->attr, place, cpu), -1 };

	/* ENODEV is for a CPU that is offline. */
	if (part.fd < 0)
		return errno == ESRCH || errno == ENODEV ? 0 : errno;
	if (!needs_counter)
		part.due_fd = part.fd;
	vec_push(&counter->parts, part);
	if (!needs_counter || cpu == ANY_CPU || place.tid == ANY_THREAD)
		return 0;
	vec_last(&counter->parts).due_fd = open_at(event_dummy(), place, cpu);
	return vec_last(&counter->parts).due_fd >= 0 || errno == ESRCH ? 0 : errno;
}

static int open_code(struct counter *counter, const struct counted_code *counted,
		     struct counted_place place)
{
	const struct event_code *code = counted->code;
	int64_t cpu_count = procfs_possible_cpus();
	int cause = 0;

	if (code->is_machine_wide && place.tid != ANY_THREAD)
		return EINVAL;
	if (place.tid != ANY_THREAD && !place.cpus->count && !code->cpus.count)
		return open_part(counter, counted, place, ANY_CPU);
	for (uint32_t cpu = 0; cpu < cpu_count && !cause; cpu++) {
		if (cpus_include(&code->cpus, cpu) &&
		    (code->is_machine_wide || cpus_include(place.cpus, cpu)))
			cause = open_part(counter, counted, place, (int32_t)cpu);
	}
	return cause;
}

int counter_open(struct counter *counter, struct counted_place place)
{
	int cause = 0;

	vec_foreach (counted, &counter->codes)
		cause = cause ? cause : open_code(counter, counted, place);
	return cause;
}

static struct raw_reading read_raw(int fd)
{
	struct raw_reading raw;

	return read(fd, &raw, sizeof(raw)) == sizeof(raw) ? raw : (struct raw_reading){ 0 };
}

static struct reading read_totals(const struct counter *counter)
{
	struct reading sum = { 0 };

	vec_foreach (part, &counter->parts) {
		/* First, so that the time between the two reads cannot look like multiplexing. */
		bool has_companion = part->due_fd >= 0 && part->due_fd != part->fd;
		uint64_t due_ns = has_companion ? read_raw(part->due_fd).running_ns : 0;
		struct raw_reading raw = read_raw(part->fd);

		if (!has_companion)
			due_ns = part->due_fd < 0 ? raw.enabled_ns : raw.running_ns;
		sum.count += raw.count;
		sum.due_ns += due_ns;
		sum.running_ns += raw.running_ns;
	}
	return sum;
}

void counter_restart(struct counter *counter)
{
	counter->at_start = read_totals(counter);
}

struct reading counter_read(const struct counter *counter)
{
	struct reading now = read_totals(counter), start = counter->at_start;

	return (struct reading){ now.count - start.count, now.due_ns - start.due_ns,
				 now.running_ns - start.running_ns };
}
