#include "record/os/descendants.h"

#include "lib/base/intmap.h"
#include "record/os/procfs.h"

static bool has(const struct intmap *set, uint32_t pid)
{
	return intmap_get(set, pid) != INTMAP_NONE;
}

/* Only some kernels list a task's children, but all give each process's parent. */
size_t descendants_list(const id_list *ancestors, uint32_t prec_pid, id_list *pids)
{
	struct intmap parent_of = { 0 }, found = { 0 };
	id_list all = { 0 };
	size_t forbidden = 0;
	struct task_stat stat;

	procfs_list_processes(&all);
	vec_foreach (pid, &all) {
		if (*pid != prec_pid && procfs_task_stat(*pid, *pid, &stat))
			intmap_put(&parent_of, *pid, stat.parent_pid);
	}
	vec_foreach (pid, ancestors)
		intmap_put(&found, *pid, 0);
	/* Ids wrap around, so a child may be listed before its parent. */
	for (size_t before = 0; before < found.count;) {
		before = found.count;
		vec_foreach (pid, &all) {
			if (has(&found, *pid) || !has(&found, intmap_get(&parent_of, *pid)))
				continue;
			intmap_put(&found, *pid, 0);
			if (procfs_may_sample(*pid))
				vec_push(pids, *pid);
			else
				forbidden++;
		}
	}
	intmap_deinit(&parent_of);
	intmap_deinit(&found);
	vec_deinit(&all);
	return forbidden;
}
