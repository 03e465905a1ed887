/* The weights of waits, on simulated threads; and kernel stacks that are given by name. */
#include "tests/unit/unit.h"

#include <linux/perf_event.h>

#include "lib/base/clock.h"
#include "record/samplers/offcpu/kernel_chain.h"
#include "record/samplers/offcpu/wait_accounting.h"

#define INTERVAL_US 1000
#define STEP_US 10
#define RUN_US 20000000

enum activity {
	WAIT_A,
	WAIT_B,
	RUNNING,
	RUNNABLE,
	STOLEN,
	MISSED, /* a wait that no look can catch */
	ACTIVITY_COUNT,
};

struct phase {
	enum activity activity;
	uint32_t us; /* 0 ends the cycle */
};

struct simulation {
	struct wait_account account;
	struct schedule schedule;
	enum activity last_seen;
	uint64_t true_ns[ACTIVITY_COUNT], found_ns[ACTIVITY_COUNT];
};

static void look(struct simulation *sim, enum activity activity, uint64_t now_ns)
{
	if (activity > WAIT_B) {
		wait_account_awake(&sim->account, now_ns, sim->schedule, INTERVAL_US * NS_PER_US);
		return;
	}

	struct charge charge =
		wait_account_blocked(&sim->account, now_ns, sim->schedule, INTERVAL_US * NS_PER_US);
	sim->found_ns[sim->last_seen] += charge.last_ns;
	sim->found_ns[activity] += charge.new_ns;
	sim->found_ns[MISSED] += charge.missed_ns;
	sim->last_seen = activity;
}

/* One poll in so many comes late by that much, and maybe only when the thread next blocks. */
struct stalls {
	uint32_t one_in, us;
	bool end_with_a_wait;
};

#define NO_STALLS ((struct stalls){ .one_in = 20 })

/* Goes round the cycle. */
static struct simulation simulate(const struct phase *cycle, struct stalls stalls)
{
	struct simulation sim = { .account = wait_account_open(0, (struct schedule){ 0 }) };
	uint64_t seed = 1, due_us = 0, now_us = 0;
	bool is_stalled = false;

	for (const struct phase *phase = cycle; now_us < RUN_US;
	     phase = phase[1].us ? phase + 1 : cycle) {
		sim.schedule.turns += phase->activity == RUNNING;
		for (uint64_t end_us = now_us + phase->us; now_us < end_us; now_us += STEP_US) {
			bool blocks = phase->activity <= WAIT_B && now_us + phase->us == end_us;

			if (now_us >= due_us &&
			    (blocks || !is_stalled || !stalls.end_with_a_wait)) {
				look(&sim, phase->activity, now_us * NS_PER_US);
				due_us =
					now_us + INTERVAL_US / 2 + random_below(&seed, INTERVAL_US);
				is_stalled = !random_below(&seed, stalls.one_in);
				due_us += is_stalled ? stalls.us : 0;
			}
			sim.true_ns[phase->activity] += STEP_US * NS_PER_US;
		}
		sim.schedule.running_ns = sim.true_ns[RUNNING];
		sim.schedule.runnable_ns = sim.true_ns[RUNNABLE];
	}
	sim.found_ns[sim.last_seen] += wait_account_settle(&sim.account, INTERVAL_US * NS_PER_US);
	sim.found_ns[MISSED] += wait_account_close(&sim.account, INTERVAL_US * NS_PER_US);
	return sim;
}

static void assert_near(uint64_t found, uint64_t expected, unsigned percent)
{
	assert_in_range(found, expected / 100 * (100 - percent), expected / 100 * (100 + percent));
}

static void a_short_wait_after_a_long_one_gets_its_own_share(void **state)
{
	const struct phase cycle[] = {
		{ RUNNING, 1000 }, { WAIT_A, 3000 }, { RUNNING, 1000 }, { WAIT_B, 200 }, { 0 }
	};
	struct simulation sim = simulate(cycle, NO_STALLS);

	assert_near(sim.found_ns[WAIT_A], sim.true_ns[WAIT_A], 2);
	assert_near(sim.found_ns[WAIT_B], sim.true_ns[WAIT_B], 10);
}

static void a_program_in_step_with_the_rate_is_not_misread(void **state)
{
	const struct phase cycle[] = {
		{ RUNNING, 200 }, { WAIT_A, 400 }, { RUNNING, 200 }, { WAIT_B, 200 }, { 0 }
	};
	struct simulation sim = simulate(cycle, NO_STALLS);

	assert_near(sim.found_ns[WAIT_A], sim.true_ns[WAIT_A], 5);
	assert_near(sim.found_ns[WAIT_B], sim.true_ns[WAIT_B], 5);
}

static void late_looks_on_a_loaded_machine_keep_the_sum(void **state)
{
	const struct phase cycle[] = { { RUNNING, 5000 },
				       { WAIT_A, 30000 },
				       { RUNNABLE, 9000 },
				       { RUNNING, 5000 },
				       { WAIT_B, 10000 },
				       { RUNNABLE, 2000 },
				       { 0 } };
	struct simulation sim = simulate(cycle, (struct stalls){ .one_in = 20, .us = 20000 });

	assert_near(sim.found_ns[WAIT_A], sim.true_ns[WAIT_A], 8);
	/* Half of the time passes with no look, in gaps that can hide this wait whole. */
	assert_in_range(sim.found_ns[WAIT_B], sim.true_ns[WAIT_B] / 4 * 3, sim.true_ns[WAIT_B]);
	assert_near(sim.found_ns[WAIT_A] + sim.found_ns[WAIT_B] + sim.account.unseen_ns,
		    sim.true_ns[WAIT_A] + sim.true_ns[WAIT_B], 1);
	assert_near(sim.account.runnable_ns, sim.true_ns[RUNNABLE], 1);
}

static void looks_that_get_a_cpu_when_the_thread_blocks_do_not_even_out_waits(void **state)
{
	const struct phase cycle[] = {
		{ RUNNING, 20 }, { WAIT_A, 1200 }, { RUNNING, 20 }, { WAIT_B, 300 }, { 0 }
	};
	struct simulation sim = simulate(cycle, (struct stalls){ 3, 4000, true });

	assert_near(sim.found_ns[WAIT_A], sim.true_ns[WAIT_A], 5);
	assert_near(sim.found_ns[WAIT_B], sim.true_ns[WAIT_B], 20);

	/* With no timely look at all, the time is kept and the stacks are not guessed. */
	sim = simulate(cycle, (struct stalls){ 1, 4000, true });
	assert_near(sim.found_ns[MISSED], sim.true_ns[WAIT_A] + sim.true_ns[WAIT_B], 1);
}

static void stolen_time_is_charged_to_no_wait(void **state)
{
	const struct phase cycle[] = {
		{ RUNNING, 100000 }, { STOLEN, 50000 }, { WAIT_A, 20000 }, { 0 }
	};
	struct simulation sim = simulate(cycle, NO_STALLS);

	assert_near(sim.found_ns[WAIT_A], sim.true_ns[WAIT_A], 5);
	assert_near(sim.account.unseen_ns, sim.true_ns[STOLEN], 5);
	assert_int_equal(sim.found_ns[MISSED], 0);
}

static void waits_that_no_look_catches_are_still_counted(void **state)
{
	const struct phase cycle[] = { { RUNNING, 20 }, { MISSED, 20 }, { 0 } };
	struct simulation sim = simulate(cycle, NO_STALLS);

	assert_near(sim.found_ns[MISSED], sim.true_ns[MISSED], 1);
}

static void waiting_for_a_cpu_before_the_start_shortens_no_wait(void **state)
{
	struct wait_account account = wait_account_open(0, (struct schedule){ 0 });
	struct schedule schedule = { .runnable_ns = 30 * NS_PER_MS };
	uint64_t found_ns = 0;

	for (schedule.turns = 1; schedule.turns <= 100; schedule.turns++)
		found_ns += wait_account_blocked(&account, schedule.turns * NS_PER_MS, schedule,
						 NS_PER_MS)
				    .new_ns;
	assert_near(found_ns, 100 * NS_PER_MS, 2);
	assert_in_range(account.runnable_ns, 0, NS_PER_MS);
}

static void kernel_names_become_addresses(void **state)
{
	const uint64_t expected[] = { (uint64_t)PERF_CONTEXT_KERNEL, 0x301f, 0x1001, 0x5008 };
	struct kernel_chains chains = { 0 };
	struct buf chain = { 0 };

	buf_add(&chains.kallsyms, STR("1000 t show\n2000 T do_wait_thread\n2800 d do_wait\n"
				      "3000 T do_wait\n4000 t show\n5000 t fuse_read\t[fuse]\n"));
	kernel_chains_convert(
		&chains,
		STR("[<0>] do_wait+0x20/0x90\n[<0>] show+0x1800/0x2000\n[<0>] 0xffff\n"
		    "[<0>] gone+0x1/0x2\n[<0>] fuse_read+0x8/0x10 [fuse]\n"),
		&chain);
	assert_true(str_equal(buf_str(&chain),
			      (struct str){ (const char *)expected, sizeof(expected) }));
	buf_deinit(&chain);
	kernel_chains_deinit(&chains);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_short_wait_after_a_long_one_gets_its_own_share),
		cmocka_unit_test(a_program_in_step_with_the_rate_is_not_misread),
		cmocka_unit_test(late_looks_on_a_loaded_machine_keep_the_sum),
		cmocka_unit_test(looks_that_get_a_cpu_when_the_thread_blocks_do_not_even_out_waits),
		cmocka_unit_test(stolen_time_is_charged_to_no_wait),
		cmocka_unit_test(waits_that_no_look_catches_are_still_counted),
		cmocka_unit_test(waiting_for_a_cpu_before_the_start_shortens_no_wait),
		cmocka_unit_test(kernel_names_become_addresses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
