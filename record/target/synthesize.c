#include "record/target/synthesize.h"

#include <sys/stat.h>

#include "record/os/maps.h"
#include "record/os/procfs.h"

/* The inode that the kernel gives the pid namespace that it boots into. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

void synthesize_process(uint32_t pid, event_handler *handle, void *context)
{
	id_list tids = { 0 };

	procfs_list_threads(pid, &tids);
	vec_foreach (tid, &tids)
		procfs_report_comm(pid, *tid, handle, context);
	maps_report(pid, handle, context);
	vec_deinit(&tids);
}

/* Inside a container, the kernel gives the id 0 to every task outside it too. */
static struct str name_of_thread_0(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) == 0 && st.st_ino != FIRST_PID_NAMESPACE
		       ? STR("idle-or-outside")
		       : STR("swapper");
}

static void report_machine(event_handler *handle, void *context)
{
	id_list pids = { 0 };

	handle(context, &(struct event){ .kind = EVENT_COMM, .comm.name = name_of_thread_0() });
	procfs_list_processes(&pids);
	vec_foreach (pid, &pids)
		synthesize_process(*pid, handle, context);
	vec_deinit(&pids);
}

void synthesize_target(const struct target *target, event_handler *handle, void *context)
{
	if (target->kind == TARGET_MACHINE)
		report_machine(handle, context);
	vec_foreach (pid, &target->pids)
		synthesize_process(*pid, handle, context);
	vec_foreach (id, &target->tids) {
		procfs_report_comm(id->pid, id->tid, handle, context);
		if (id == target->tids.items || id[-1].pid != id->pid)
			maps_report(id->pid, handle, context);
	}
}
