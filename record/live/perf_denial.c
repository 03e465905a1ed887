#include "record/live/perf_denial.h"

#include <errno.h>
#include <unistd.h>

#include "record/events/open.h"
#include "record/procfs.h"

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
