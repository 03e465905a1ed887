#include "record/samplers/ptrace/syscall_resume.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "record/samplers/ptrace/transfer.h"

static bool set_registers(uint32_t tid, struct register_set *registers)
{
	return ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS,
		      &(struct iovec){ registers->words, registers->size }) == 0;
}

bool syscall_resume_begin(struct syscall_resume *resume, uint32_t tid,
			  const struct register_set *registers, const struct stopped_thread *thread)
{
	const struct arch *arch = arch_native();
	struct system_call rest;

	if (!arch->write_call || resume->state == RESUME_OVER || !transfer_rest(thread, tid, &rest))
		return false;

	struct register_set changed = *registers;
	rest.result = -RESTART_ALWAYS;
	arch->write_call(changed.words, &rest);
	if (!set_registers(tid, &changed))
		return false;
	resume->state = RESUME_UNDER_WAY;
	resume->call = thread->call;
	resume->registers = *registers;
	return true;
}

void syscall_resume_end(struct syscall_resume *resume, uint32_t tid, int64_t result)
{
	struct system_call *call = &resume->call;
	bool was_cut = result == -EINTR ||
		       (result <= -RESTART_IF_ASKED && result >= -RESTART_BY_OTHER_CALL);

	/* As in the kernel, bytes that were moved outweigh an error that came after them. */
	if (result > 0)
		call->result += result;
	resume->state = was_cut || (result > 0 && transfer_is_short(call, tid)) ? RESUME_PAUSED
										: RESUME_OVER;
	arch_native()->write_call(resume->registers.words, call);
	set_registers(tid, &resume->registers);
}
