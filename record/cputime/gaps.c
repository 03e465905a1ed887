#include "record/cputime/gaps.h"

/* As the kernel calls a thread that is all but gone. */
#define NO_TASK UINT32_MAX

struct comm_gaps {
	uint64_t pending_ns[TIME_GAP_COUNT];
	uint64_t teardown_limit_ns;
};

void gaps_deinit(struct gaps *gaps)
{
	strtab_deinit(&gaps->comms);
	vec_deinit(&gaps->of_comm);
}

uint32_t gaps_comm(struct gaps *gaps, struct str name)
{
	uint32_t comm = strtab_intern(&gaps->comms, name);

	vec_extend(&gaps->of_comm, (size_t)comm + 1);
	return comm;
}

static void send(const struct gaps *gaps, struct gap_owner owner, uint64_t now_ns,
		 struct event event)
{
	event.pid = owner.pid;
	event.tid = owner.tid;
	event.time_ns = now_ns;
	gaps->sink.handle(gaps->sink.context, &event);
}

void gaps_add(struct gaps *gaps, struct gap_owner owner, enum time_gap gap, uint64_t ns,
	      uint64_t now_ns)
{
	uint64_t *pending_ns = &gaps->of_comm.items[owner.comm].pending_ns[gap];

	for (*pending_ns += ns; *pending_ns >= gaps->period_ns; *pending_ns -= gaps->period_ns)
		send(gaps, owner, now_ns,
		     (struct event){ .kind = EVENT_SAMPLE,
				     .sample = { .type = gaps->type,
						 .period = gaps->period_ns,
						 .cpu = CPU_UNKNOWN,
						 .gap = gap } });
}

void gaps_expect_teardown(struct gaps *gaps, uint32_t comm, uint64_t limit_ns)
{
	gaps->of_comm.items[comm].teardown_limit_ns += limit_ns;
	gaps->teardown_limit_ns += limit_ns;
}

void gaps_add_for_ended(struct gaps *gaps, uint32_t comm, enum time_gap gap, uint64_t ns,
			uint64_t now_ns)
{
	struct gap_owner owner = { NO_TASK, NO_TASK, comm };

	send(gaps, owner, now_ns,
	     (struct event){ .kind = EVENT_COMM, .comm.name = strtab_get(&gaps->comms, comm) });
	gaps_add(gaps, owner, gap, ns, now_ns);
	send(gaps, owner, now_ns, (struct event){ .kind = EVENT_EXIT });
}

/*
 * The time may be that of only some of the processes, as a parent's total takes a child in when it
 * has waited for it. So they all keep a claim, which fades as the others' grow.
 */
uint64_t gaps_add_teardown(struct gaps *gaps, enum time_gap gap, uint64_t ns, uint64_t now_ns)
{
	double share =
		ns < gaps->teardown_limit_ns ? (double)ns / (double)gaps->teardown_limit_ns : 1;
	uint64_t taken_ns = 0;

	for (uint32_t comm = 0; comm < gaps->of_comm.count; comm++) {
		uint64_t *limit_ns = &gaps->of_comm.items[comm].teardown_limit_ns;
		uint64_t part_ns = (uint64_t)(share * (double)*limit_ns);

		if (part_ns)
			gaps_add_for_ended(gaps, comm, gap, part_ns, now_ns);
		taken_ns += part_ns;
		*limit_ns = 0;
	}
	gaps->teardown_limit_ns = 0;
	return taken_ns;
}
