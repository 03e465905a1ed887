/* What is drawn for CPU time that gave no sample. */
#include "tests/unit/unit.h"

#include "lib/base/clock.h"
#include "record/cputime/accounts.h"

#define PERIOD NS_PER_MS
#define SHELL 10

static const struct event_type timer = { .name = "cpu-clock", .has_period = true };
static struct accounts accounts;
static uint64_t samples[TIME_GAP_COUNT];

static void count(void *context, const struct event *event)
{
	if (event->kind != EVENT_SAMPLE)
		return;
	assert_int_equal(event->sample.period, PERIOD);
	samples[event->sample.gap]++;
}

static void start(bool is_user_only)
{
	accounts_deinit(&accounts);
	accounts = (struct accounts){
		.gaps = { .sink.handle = count, .type = &timer, .period_ns = PERIOD },
		.is_user_only = is_user_only,
	};
	memset(samples, 0, sizeof(samples));
	accounts_open(&accounts, SHELL, SHELL, STR("sh"));
}

static void tell(uint32_t pid, uint32_t tid, struct event event)
{
	event.pid = pid;
	event.tid = tid;
	accounts_handle(&accounts, &event);
}

static void start_task(uint32_t pid, uint32_t tid)
{
	tell(pid, tid, (struct event){ .kind = EVENT_FORK, .parent = { SHELL, SHELL } });
}

static void take_samples(uint32_t tid, int how_many, uint64_t period)
{
	for (int i = 0; i < how_many; i++)
		tell(tid, tid,
		     (struct event){ .kind = EVENT_SAMPLE,
				     .sample = { &timer, period, .is_extra = period < PERIOD } });
}

static void end_task(uint32_t tid, uint64_t total_ns)
{
	tell(tid, tid, (struct event){ .kind = EVENT_EXIT });
	tell(tid, tid, (struct event){ .kind = EVENT_CPU_TIME, .cpu_time = { total_ns, true } });
}

static void expect(uint64_t stacks, uint64_t unsampled, uint64_t system)
{
	assert_int_equal(samples[GAP_NONE], stacks);
	assert_int_equal(samples[GAP_UNSAMPLED], unsampled);
	assert_int_equal(samples[GAP_SYSTEM], system);
}

static void short_processes_add_up_with_their_teardown(void **state)
{
	start(false);
	for (uint32_t pid = 100; pid < 200; pid++) {
		start_task(pid, pid);
		end_task(pid, 400 * NS_PER_US);
	}
	expect(0, 40, 0);
	accounts_reconcile(&accounts, 50 * PERIOD, 0);
	expect(0, 50, 0);
	accounts_finish(&accounts, 50 * PERIOD, accounts.all.items->owner, 0);
	expect(0, 50, 0);
}

static void missed_periods_are_system_time_unless_samples_were_lost(void **state)
{
	start(true);
	take_samples(SHELL, 10, PERIOD);
	tell(0, 0, (struct event){ .kind = EVENT_LOST, .lost = 5 });
	end_task(SHELL, 100 * PERIOD);
	expect(10, 5, 85);
}

static void running_thread_is_not_drawn_twice(void **state)
{
	start(true);
	accounts.all.items->before_ns = 1000 * PERIOD;
	accounts_update(&accounts, accounts.all.items, 1050 * PERIOD, 0);
	expect(0, 0, 48);
	take_samples(SHELL, 2, PERIOD);
	end_task(SHELL, 1060 * PERIOD);
	end_task(SHELL, 1070 * PERIOD);
	expect(2, 0, 58);
}

static void small_gap_is_left_out(void **state)
{
	start(false);
	take_samples(SHELL, 1000, PERIOD);
	end_task(SHELL, 1005 * PERIOD);
	accounts_finish(&accounts, 1009 * PERIOD, accounts.all.items->owner, 0);
	expect(1000, 0, 0);
}

static void two_timers_count_the_time_once(void **state)
{
	start(false);
	for (int i = 0; i < 10; i++) {
		take_samples(SHELL, 4, PERIOD / 4);
		take_samples(SHELL, 1, PERIOD);
	}
	take_samples(SHELL, 5, PERIOD);
	end_task(SHELL, 15 * PERIOD);
	expect(15, 0, 0);
}

static void thread_that_calls_exec_keeps_its_account(void **state)
{
	start(false);
	start_task(SHELL, 11);
	take_samples(11, 30, PERIOD);
	end_task(SHELL, 0);
	tell(SHELL, SHELL, (struct event){ .kind = EVENT_COMM, .comm = { STR("new"), true } });
	end_task(SHELL, 32 * PERIOD);
	expect(30, 2, 0);
}

static void ended_threads_are_forgotten(void **state)
{
	start(false);
	start_task(100, 100);
	start_task(101, 101);
	end_task(100, 0);
	accounts_expire(&accounts);
	assert_non_null(accounts_find(&accounts, 100));
	accounts_expire(&accounts);
	assert_null(accounts_find(&accounts, 100));
	assert_int_equal(accounts_find(&accounts, 101)->owner.tid, 101);
	assert_int_equal(accounts.all.count, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_processes_add_up_with_their_teardown),
		cmocka_unit_test(missed_periods_are_system_time_unless_samples_were_lost),
		cmocka_unit_test(running_thread_is_not_drawn_twice),
		cmocka_unit_test(small_gap_is_left_out),
		cmocka_unit_test(two_timers_count_the_time_once),
		cmocka_unit_test(thread_that_calls_exec_keeps_its_account),
		cmocka_unit_test(ended_threads_are_forgotten),
	};
	int status = cmocka_run_group_tests(tests, NULL, NULL);

	accounts_deinit(&accounts);
	return status;
}
