#include "record/samplers/ptrace/denial.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "record/os/procfs.h"

enum yama_scope {
	YAMA_SAME_USER,
	YAMA_DESCENDANTS,
	YAMA_ADMIN_ONLY,
	YAMA_NOBODY,
};

struct ptrace_denial ptrace_denial_here(int cause, uint32_t tid, bool is_own_child)
{
	struct buf text = procfs_status(tid);
	struct str status = buf_str(&text), uids = procfs_status_field(status, "Uid");
	struct ptrace_denial denial = {
		.cause = cause,
		.tid = tid,
		.is_own_child = is_own_child,
		.tracer_pid = procfs_status_number(status, "TracerPid"),
		.is_kernel_thread = status.len && !procfs_status_field(status, "VmSize").len,
		.yama_scope = procfs_kernel_setting("yama/ptrace_scope", YAMA_SAME_USER),
		.has_seccomp_filter = procfs_has_seccomp_filter(),
	};

	for (uint64_t uid; str_to_u64(str_take_word(&uids), &uid);)
		denial.is_other_users |= uid != getuid();
	buf_deinit(&text);
	return denial;
}

static int explain_cause(struct ptrace_denial denial, struct error *err)
{
	if (denial.cause == ESRCH)
		return error_set(err, "it has ended");
	if (denial.tracer_pid)
		return error_set(
			err,
			"process %" PRIu64
			" traces it already, and there can be only one tracer; end that debugger, strace or prec first",
			denial.tracer_pid);
	if (denial.is_kernel_thread)
		return error_set(err,
				 "it is a thread of the kernel, which only perf events can sample");
	if (denial.yama_scope >= YAMA_NOBODY)
		return error_set(
			err,
			"kernel.yama.ptrace_scope is %ld, which forbids all tracing until the machine restarts with a lower value",
			denial.yama_scope);
	if (denial.is_other_users)
		return error_set(
			err,
			"it belongs to another user; run prec as that user or with sudo, and start a container with --cap-add SYS_PTRACE");
	if (denial.yama_scope > (denial.is_own_child ? YAMA_DESCENDANTS : YAMA_SAME_USER))
		return error_set(
			err,
			"kernel.yama.ptrace_scope is %ld; %srun prec with sudo, start a container with --cap-add SYS_PTRACE, or run: sudo sysctl kernel.yama.ptrace_scope=%d",
			denial.yama_scope,
			denial.yama_scope == YAMA_DESCENDANTS ? "let prec start the program, " : "",
			denial.is_own_child ? YAMA_DESCENDANTS : YAMA_SAME_USER);
	return error_set(
		err, "%s; %s%s", strerror(denial.cause),
		denial.is_own_child
			? ""
			: "a program that has made itself undumpable needs prec to run as root; or ",
		denial.has_seccomp_filter
			? "a seccomp filter blocks ptrace or process_vm_readv, so start the container with --cap-add SYS_PTRACE"
			: "a sandbox or a security module such as SELinux or AppArmor forbids ptrace, so allow it there");
}

int ptrace_denial_explain(struct ptrace_denial denial, struct error *err)
{
	explain_cause(denial, err);
	if (denial.is_own_child)
		return error_set(err, "cannot trace the program: %s", err->text);
	return error_set(err, "cannot trace %" PRIu32 ": %s", denial.tid, err->text);
}
