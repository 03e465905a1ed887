#include "record/trace/sequel.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "lib/clock.h"
#include "record/trace/calls.h"

/* The kernel's own codes for "start again", which only a tracer sees. */
#define RESTART_CODE_FIRST 512
#define RESTART_CODE_LAST 516

static bool set_registers(uint32_t tid, struct register_set *registers)
{
	return ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS,
		      &(struct iovec){ registers->words, registers->size }) == 0;
}

bool sequel_is_possible(const struct system_call *call, uint32_t tid)
{
	struct system_call rest;

	return arch_native()->write_call &&
	       (call_timeout_ms(call) > 0 || call_rest_of_transfer(call, tid, &rest));
}

static bool find_rest_of_wait(struct sequel *sequel, const struct system_call *call,
			      uint64_t start_ns, struct system_call *rest)
{
	uint64_t now = monotonic_ns();

	if (sequel->state == SEQUEL_NONE) {
		if (!start_ns)
			return false;
		sequel->deadline_ns = start_ns + (uint64_t)call_timeout_ms(call) * NS_PER_MS;
	}

	uint64_t left_ns = sequel->deadline_ns > now ? sequel->deadline_ns - now : 0;
	*rest = call_with_timeout(call, (left_ns + NS_PER_MS - 1) / NS_PER_MS);
	return true;
}

bool sequel_begin(struct sequel *sequel, uint32_t tid, const struct register_set *registers,
		  const struct system_call *call, uint64_t start_ns)
{
	const struct arch *arch = arch_native();
	struct system_call rest;

	if (!arch->write_call || sequel->state == SEQUEL_OVER ||
	    !(call_timeout_ms(call) > 0 ? find_rest_of_wait(sequel, call, start_ns, &rest)
					: call_rest_of_transfer(call, tid, &rest)))
		return false;

	struct register_set changed = *registers;
	arch->write_call(changed.words, &rest);
	arch->repeat_call(changed.words, false);
	if (!set_registers(tid, &changed))
		return false;
	sequel->state = SEQUEL_UNDER_WAY;
	sequel->call = *call;
	sequel->registers = *registers;
	return true;
}

void sequel_end(struct sequel *sequel, uint32_t tid, int64_t result)
{
	struct system_call *call = &sequel->call;
	bool is_transfer = call->result > 0;
	bool was_cut =
		result == -EINTR || (result <= -RESTART_CODE_FIRST && result >= -RESTART_CODE_LAST);

	/* As in the kernel, bytes that were moved outweigh an error that came after them. */
	if (is_transfer && result > 0)
		call->result += result;
	else if (!is_transfer && !was_cut)
		call->result = result;
	sequel->state = was_cut || (is_transfer && result > 0 && sequel_is_possible(call, tid))
				? SEQUEL_PAUSED
				: SEQUEL_OVER;
	arch_native()->write_call(sequel->registers.words, call);
	set_registers(tid, &sequel->registers);
}
