/* Address spaces, threads, /proc, and the advice for a machine that denies perf events. */
#include "tests/unit/unit.h"

#include <errno.h>

#include "record/os/procfs.h"
#include "record/perf/perf_denial.h"
#include "record/process/tasks.h"

#define ADDRESSES 64

static void newest_mapping_wins_at_every_address(void **state)
{
	struct address_space space = { 0 };
	uint64_t seed = 1, owner[ADDRESSES] = { 0 };

	for (uint64_t round = 1; round < 2000; round++) {
		uint64_t start = random_below(&seed, ADDRESSES);
		uint64_t end = start + random_below(&seed, round % 9 ? 4 : ADDRESSES);

		address_space_map(&space, (struct mapping){ start, end, round, NULL });
		for (uint64_t addr = 0; addr < ADDRESSES; addr++) {
			const struct mapping *found = address_space_find(&space, addr);

			owner[addr] = addr >= start && addr < end ? round : owner[addr];
			assert_int_equal(found ? found->bias : 0, owner[addr]);
		}
	}
	address_space_deinit(&space);
}

static void start(struct tasks *tasks, uint32_t pid, uint32_t tid, uint32_t parent)
{
	tasks_update(tasks, &(struct event){ .kind = EVENT_FORK,
					     .pid = pid,
					     .tid = tid,
					     .parent = { parent, parent, false } });
}

static bool has_code(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	return address_space_find(&tasks_thread(tasks, pid, tid)->process->space, 0x1000);
}

static void threads_share_mappings_and_children_copy_them(void **state)
{
	struct tasks tasks = { 0 };

	tasks_update(
		&tasks,
		&(struct event){ .kind = EVENT_COMM, .pid = 1, .tid = 1, .comm.name = STR("sh") });
	address_space_map(&tasks_thread(&tasks, 1, 1)->process->space,
			  (struct mapping){ 0x1000, 0x2000, 0, NULL });
	start(&tasks, 1, 2, 1);
	start(&tasks, 3, 3, 1);
	assert_string_equal(tasks_thread(&tasks, 3, 3)->comm, "sh");
	assert_true(has_code(&tasks, 3, 3));

	tasks_update(&tasks,
		     &(struct event){
			     .kind = EVENT_COMM, .pid = 3, .tid = 3, .comm = { STR("ls"), true } });
	assert_false(has_code(&tasks, 3, 3));
	tasks_update(&tasks, &(struct event){ .kind = EVENT_EXIT, .pid = 1, .tid = 1 });
	assert_true(has_code(&tasks, 1, 2));
	tasks_deinit(&tasks);
}

static void exited_processes_are_let_go(void **state)
{
	struct tasks tasks = { 0 };

	for (uint32_t pid = 2; pid < 10000; pid++) {
		start(&tasks, pid, pid, 1);
		tasks_update(&tasks, &(struct event){ .kind = EVENT_EXIT, .pid = pid, .tid = pid });
	}
	assert_int_equal(tasks.processes.slot_of.count, EXITED_THREADS_KEPT);
	tasks_deinit(&tasks);
}

static void assert_advice(struct perf_denial denial, const char *part)
{
	struct error err;

	assert_int_equal(perf_denial_explain(denial, &err), -1);
	assert_contains(err.text, part);
}

static void denial_names_its_cause_and_remedy(void **state)
{
	assert_advice((struct perf_denial){ EACCES, 3, false, false }, "perf_event_paranoid is 3");
	assert_advice((struct perf_denial){ EACCES, 4, true, false },
		      "sudo sysctl kernel.perf_event_paranoid=2");
	assert_advice((struct perf_denial){ EPERM, 3, true, true }, "--cap-add PERFMON");
	assert_advice((struct perf_denial){ EACCES, 2, false, false }, "SELinux");
	assert_advice((struct perf_denial){ ENOSYS, 2, false, false }, "CONFIG_PERF_EVENTS");
}

static void a_thread_may_be_named_like_the_fields_after_its_name(void **state)
{
	struct str status = STR("Name:\tTgid: 7\nNStgid:\t8\nTgid:\t9\nVmLib:\t  1532 kB\n");
	struct task_stat stat;

	assert_int_equal(procfs_status_number(status, "Tgid"), 9);
	assert_int_equal(procfs_status_number(status, "VmLib"), 1532);
	assert_int_equal(procfs_status_number(status, "Vm"), 0);
	assert_true(procfs_parse_stat(
		STR("9 (a) Z (1) S 1 9 9 0 -1 4194304 80 0 2 0 0 0 0 0 20 0 3 0 777 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 17 5 0\n"),
		&stat));
	assert_string_equal(stat.comm, "a) Z (1");
	assert_int_equal(stat.state, 'S');
	assert_int_equal(stat.faults, 82);
	assert_int_equal(stat.thread_count, 3);
	assert_int_equal(stat.start_ticks, 777);
	assert_int_equal(stat.cpu, 5);
	assert_false(procfs_parse_stat(STR("9 (a)"), &stat));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(newest_mapping_wins_at_every_address),
		cmocka_unit_test(threads_share_mappings_and_children_copy_them),
		cmocka_unit_test(exited_processes_are_let_go),
		cmocka_unit_test(denial_names_its_cause_and_remedy),
		cmocka_unit_test(a_thread_may_be_named_like_the_fields_after_its_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
