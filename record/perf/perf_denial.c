#include "record/perf/perf_denial.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "record/os/procfs.h"
#include "record/perf/event_open.h"

#define PARANOID_USER_ONLY 2

int perf_denial_probe(void)
{
	struct perf_event_attr dummy = event_dummy();

	return event_try(&dummy, OWN_THREAD, ANY_CPU);
}

struct perf_denial perf_denial_here(int cause)
{
	return (struct perf_denial){
		.cause = cause,
		.paranoid = procfs_kernel_setting("perf_event_paranoid", PARANOID_USER_ONLY),
		.has_seccomp_filter = procfs_has_seccomp_filter(),
		.is_root = geteuid() == 0,
	};
}

int perf_denial_explain(struct perf_denial denial, struct error *err)
{
	int cause = denial.cause;
	bool refused = cause == EACCES || cause == EPERM;

	/* The setting gives EACCES; filters mostly give EPERM or ENOSYS. */
	if (refused && denial.paranoid > PARANOID_USER_ONLY &&
	    (cause == EACCES || !denial.has_seccomp_filter))
		return error_set(
			err,
			"perf events are denied because kernel.perf_event_paranoid is %ld; allow profiling of your own programs with: sudo sysctl kernel.perf_event_paranoid=2 (%s)",
			denial.paranoid,
			denial.is_root ? "on the host, or give this container CAP_SYS_ADMIN"
				       : "or run prec with sudo");
	if ((refused || cause == ENOSYS) && denial.has_seccomp_filter)
		return error_set(
			err,
			"perf events are denied: a seccomp filter blocks perf_event_open, as Docker's does by default; start the container with --cap-add PERFMON or --security-opt seccomp=unconfined (kernel.perf_event_paranoid must also be 2 or less, and is %ld)",
			denial.paranoid);
	if (refused)
		return error_set(
			err,
			"perf events are denied (%s) although kernel.perf_event_paranoid is %ld; a security module such as SELinux or AppArmor forbids them, so allow perf_event in its policy, or run prec with sudo",
			strerror(cause), denial.paranoid);
	if (cause == ENOSYS || cause == ENOENT || cause == ENODEV || cause == EOPNOTSUPP)
		return error_set(
			err,
			"this kernel or sandbox has no perf events (%s); use a kernel built with CONFIG_PERF_EVENTS",
			strerror(cause));
	if (cause == EMFILE)
		return error_set(
			err,
			"too many open files: sampling needs one for each CPU; raise ulimit -n");
	return error_set(
		err,
		"perf_event_open failed: %s; if this kernel is older than 4.8, use a newer one",
		strerror(cause));
}

static bool is_another_users(uint32_t pid, uint64_t *uid)
{
	struct buf status = procfs_status(pid);
	struct str uids = procfs_status_field(buf_str(&status), "Uid");
	bool is_other = str_to_u64(str_take_word(&uids), uid) && *uid != getuid();

	buf_deinit(&status);
	return is_other;
}

int perf_denial_explain_target(struct perf_denial denial, uint32_t pid, struct error *err)
{
	const char *remedy =
		denial.is_root ? "give this container CAP_PERFMON" : "run prec with sudo";
	uint64_t uid;

	if (denial.cause == EMFILE)
		return perf_denial_explain(denial, err);
	if (denial.cause != EACCES && denial.cause != EPERM)
		return error_set(err, "cannot open perf events on the target: %s",
				 strerror(denial.cause));
	if (!pid)
		return error_set(
			err,
			"-a and -C sample other users' processes too, which kernel.perf_event_paranoid %ld forbids; %s, or set it to 0, or name your own processes with -p",
			denial.paranoid, remedy);
	if (is_another_users(pid, &uid))
		return error_set(err,
				 "process %" PRIu32 " belongs to another user (uid %" PRIu64
				 "); %s, or as that user",
				 pid, uid,
				 denial.is_root ? "run prec with CAP_SYS_PTRACE" : remedy);
	return error_set(
		err,
		"process %" PRIu32
		" may not be inspected: it is setuid, has more privileges than prec, or has made itself undumpable; %s",
		pid, remedy);
}
