#include "record/samplers/offcpu/wait_accounting.h"

/*
 * By chance, sampling is always a few intervals ahead or behind. Settling that at once would shift
 * time between the waits that follow each other, so it is spread over this many.
 */
#define SPREAD 8
/* Chance hardly explains a larger debt, in intervals, and the next wait is not to blame for it. */
#define DEBT_MAX 8
/* A poll is late after this many intervals, and a wait that lasts no longer is short. */
#define LATE 2
/* With more skipped time than this, in intervals, timely polls are too rare to stand for it. */
#define SKIPPED_MAX 64

static uint64_t growth(uint64_t before, uint64_t after)
{
	return after > before ? after - before : 0;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
	if (value > most)
		value = most;
	return value < least ? least : value;
}

struct wait_account wait_account_open(uint64_t now_ns, struct schedule schedule)
{
	return (struct wait_account){ .polled_ns = now_ns,
				      .schedule = schedule,
				      .even_ns = now_ns,
				      .even_turns = schedule.turns };
}

/* Returns the time since the last poll. */
static int64_t advance(struct wait_account *account, uint64_t now_ns, struct schedule schedule)
{
	int64_t gap = (int64_t)growth(account->polled_ns, now_ns);
	uint64_t running = growth(account->schedule.running_ns, schedule.running_ns);
	uint64_t runnable = growth(account->schedule.runnable_ns, schedule.runnable_ns);

	account->owed_ns += gap - (int64_t)running - (int64_t)runnable;
	account->runnable_ns += runnable;
	account->polled_ns += (uint64_t)gap;
	account->schedule = schedule;
	return gap;
}

static uint64_t pay(struct wait_account *account, int64_t ns)
{
	account->owed_ns -= ns;
	return (uint64_t)ns;
}

static uint64_t pay_tail(struct wait_account *account, int64_t owed_ns)
{
	int64_t tail = clamp(owed_ns, 0, (int64_t)account->tail_ns);

	account->tail_ns = 0;
	return pay(account, tail);
}

/*
 * A hypervisor's stealing and a tracer's stops leave debts too. Only if the thread took many more
 * turns than there were polls was it surely blocked, and then the debt is returned.
 */
static uint64_t write_off(struct wait_account *account, uint64_t interval_ns)
{
	uint64_t polls = (account->polled_ns - account->even_ns) / interval_ns;
	bool is_restless = growth(account->even_turns, account->schedule.turns) > 2 * polls;
	uint64_t debt = account->owed_ns > (int64_t)(DEBT_MAX * interval_ns)
				? pay(account, account->owed_ns)
				: 0;

	account->even_ns = account->polled_ns;
	account->even_turns = account->schedule.turns;
	account->unseen_ns += is_restless ? 0 : debt;
	return is_restless ? debt : 0;
}

/* The opening schedule may have been behind, by a wait for a CPU that was under way. */
static void correct_opening(struct wait_account *account)
{
	if (!account->was_ever_blocked && account->owed_ns < 0) {
		account->runnable_ns = growth((uint64_t)-account->owed_ns, account->runnable_ns);
		account->owed_ns = 0;
	}
	account->was_ever_blocked = true;
}

static uint64_t take_skipped(struct wait_account *account, uint64_t ns)
{
	account->skipped_ns -= ns;
	return ns;
}

/*
 * For a timely poll. The first after a skip is still in step with the thread, and a wait that goes
 * on for long is not like those that were skipped.
 */
static uint64_t share_of_skipped(struct wait_account *account, uint64_t interval_ns)
{
	bool is_fair = account->polled_ns - account->last_skip_ns > interval_ns * 3 / 2 &&
		       account->polled_ns - account->seen_ns <= LATE * interval_ns;

	return is_fair ? take_skipped(account, account->skipped_ns / SPREAD) : 0;
}

/*
 * On a busy machine, a poll that is overdue gets a CPU when the thread gives one up by blocking. It
 * then finds each wait equally often, whatever its length, and so must not stand for short ones.
 */
static struct charge skip(struct wait_account *account, uint64_t interval_ns)
{
	account->last_skip_ns = account->polled_ns;
	account->tail_ns = 0;
	account->skipped_ns += pay(account, account->owed_ns > 0 ? account->owed_ns : 0);

	uint64_t excess_ns = growth(SKIPPED_MAX * interval_ns, account->skipped_ns);
	return (struct charge){ .missed_ns = take_skipped(account, excess_ns) };
}

static struct charge charge_new_wait(struct wait_account *account, int64_t gap,
				     uint64_t interval_ns)
{
	int64_t usual = clamp(gap, 0, LATE * (int64_t)interval_ns);
	struct charge charge = { 0 };

	/* A poll that comes late cannot tell when one wait gave way to the next. */
	if (account->was_blocked)
		account->tail_ns = (uint64_t)clamp(account->owed_ns - usual, 0, gap - usual) / 2;
	charge.last_ns = pay_tail(account, account->owed_ns - usual);

	/* And it may be late because this very thread had the CPU. */
	int64_t share = clamp(account->owed_ns, usual < gap ? (int64_t)interval_ns : gap, gap);
	int64_t debt = account->owed_ns - share;

	if (debt <= (int64_t)(DEBT_MAX * interval_ns))
		share += debt / SPREAD;
	charge.new_ns = pay(account, share > 0 ? share : 0);
	charge.missed_ns = write_off(account, interval_ns);
	return charge;
}

struct charge wait_account_blocked(struct wait_account *account, uint64_t now_ns,
				   struct schedule schedule, uint64_t interval_ns)
{
	bool is_same_wait = wait_account_is_same_wait(account, schedule);
	uint64_t turns = growth(account->schedule.turns, schedule.turns);
	int64_t gap = advance(account, now_ns, schedule);
	bool is_late = gap > LATE * (int64_t)interval_ns;

	if (is_same_wait) {
		account->even_ns = account->polled_ns;
		return (struct charge){ .last_ns = pay(account, gap) +
						   share_of_skipped(account, interval_ns) };
	}

	correct_opening(account);
	account->seen_ns = account->polled_ns;

	bool were_short = account->owed_ns <= (int64_t)(turns * LATE * interval_ns);
	struct charge charge = is_late && were_short ? skip(account, interval_ns)
						     : charge_new_wait(account, gap, interval_ns);
	if (!is_late)
		charge.new_ns += share_of_skipped(account, interval_ns);
	account->was_blocked = true;
	return charge;
}

void wait_account_awake(struct wait_account *account, uint64_t now_ns, struct schedule schedule,
			uint64_t interval_ns)
{
	uint64_t gap = (uint64_t)advance(account, now_ns, schedule);

	/* The schedule is behind while the thread is awake, so paying is put off. */
	if (account->was_blocked)
		account->tail_ns = gap > LATE * interval_ns ? gap - interval_ns : 0;
	account->was_blocked = false;
}

uint64_t wait_account_settle(struct wait_account *account, uint64_t interval_ns)
{
	uint64_t rest_ns = account->skipped_ns <= DEBT_MAX * interval_ns ? account->skipped_ns : 0;

	return pay_tail(account, account->owed_ns) + take_skipped(account, rest_ns);
}

uint64_t wait_account_close(struct wait_account *account, uint64_t interval_ns)
{
	return write_off(account, interval_ns) + take_skipped(account, account->skipped_ns);
}
