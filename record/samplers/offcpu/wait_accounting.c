#include "record/samplers/offcpu/wait_accounting.h"

/*
 * By chance, sampling is always a few intervals ahead or behind. Settling that at once would shift
 * time between the waits that follow each other, so it is spread over this many.
 */
#define SPREAD 8
/* Chance hardly explains a larger debt, in intervals, and the next wait is not to blame for it. */
#define DEBT_MAX 8
/* A look is late after this many intervals, and a wait that lasts no longer is short. */
#define LATE 2
/* With more skipped time than this, in intervals, timely looks are too rare to stand for it. */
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

struct ledger ledger_open(uint64_t now_ns, struct schedule schedule)
{
	return (struct ledger){ .looked_ns = now_ns,
				.schedule = schedule,
				.even_ns = now_ns,
				.even_turns = schedule.turns };
}

/* Returns the time since the last look. */
static int64_t advance(struct ledger *ledger, uint64_t now_ns, struct schedule schedule)
{
	int64_t gap = (int64_t)growth(ledger->looked_ns, now_ns);
	uint64_t running = growth(ledger->schedule.running_ns, schedule.running_ns);
	uint64_t runnable = growth(ledger->schedule.runnable_ns, schedule.runnable_ns);

	ledger->owed_ns += gap - (int64_t)running - (int64_t)runnable;
	ledger->runnable_ns += runnable;
	ledger->looked_ns += (uint64_t)gap;
	ledger->schedule = schedule;
	return gap;
}

static uint64_t pay(struct ledger *ledger, int64_t ns)
{
	ledger->owed_ns -= ns;
	return (uint64_t)ns;
}

static uint64_t pay_tail(struct ledger *ledger, int64_t owed_ns)
{
	int64_t tail = clamp(owed_ns, 0, (int64_t)ledger->tail_ns);

	ledger->tail_ns = 0;
	return pay(ledger, tail);
}

/*
 * A hypervisor's stealing and a tracer's stops leave debts too. Only if the thread took many more
 * turns than there were looks was it surely blocked, and then the debt is returned.
 */
static uint64_t write_off(struct ledger *ledger, uint64_t interval_ns)
{
	uint64_t looks = (ledger->looked_ns - ledger->even_ns) / interval_ns;
	bool is_restless = growth(ledger->even_turns, ledger->schedule.turns) > 2 * looks;
	uint64_t debt = ledger->owed_ns > (int64_t)(DEBT_MAX * interval_ns)
				? pay(ledger, ledger->owed_ns)
				: 0;

	ledger->even_ns = ledger->looked_ns;
	ledger->even_turns = ledger->schedule.turns;
	ledger->unseen_ns += is_restless ? 0 : debt;
	return is_restless ? debt : 0;
}

/* The opening schedule may have been behind, by a wait for a CPU that was under way. */
static void correct_opening(struct ledger *ledger)
{
	if (!ledger->was_ever_blocked && ledger->owed_ns < 0) {
		ledger->runnable_ns = growth((uint64_t)-ledger->owed_ns, ledger->runnable_ns);
		ledger->owed_ns = 0;
	}
	ledger->was_ever_blocked = true;
}

static uint64_t take_skipped(struct ledger *ledger, uint64_t ns)
{
	ledger->skipped_ns -= ns;
	return ns;
}

/*
 * For a timely look. The first after a skip is still in step with the thread, and a wait that goes
 * on for long is not like those that were skipped.
 */
static uint64_t share_of_skipped(struct ledger *ledger, uint64_t interval_ns)
{
	bool is_fair = ledger->looked_ns - ledger->last_skip_ns > interval_ns * 3 / 2 &&
		       ledger->looked_ns - ledger->seen_ns <= LATE * interval_ns;

	return is_fair ? take_skipped(ledger, ledger->skipped_ns / SPREAD) : 0;
}

/*
 * On a busy machine, a look that is overdue gets a CPU when the thread gives one up by blocking. It
 * then finds each wait equally often, whatever its length, and so must not stand for short ones.
 */
static struct charge skip(struct ledger *ledger, uint64_t interval_ns)
{
	ledger->last_skip_ns = ledger->looked_ns;
	ledger->tail_ns = 0;
	ledger->skipped_ns += pay(ledger, ledger->owed_ns > 0 ? ledger->owed_ns : 0);

	uint64_t excess_ns = growth(SKIPPED_MAX * interval_ns, ledger->skipped_ns);
	return (struct charge){ .missed_ns = take_skipped(ledger, excess_ns) };
}

static struct charge charge_new_wait(struct ledger *ledger, int64_t gap, uint64_t interval_ns)
{
	int64_t usual = clamp(gap, 0, LATE * (int64_t)interval_ns);
	struct charge charge = { 0 };

	/* A look that comes late cannot tell when one wait gave way to the next. */
	if (ledger->was_blocked)
		ledger->tail_ns = (uint64_t)clamp(ledger->owed_ns - usual, 0, gap - usual) / 2;
	charge.last_ns = pay_tail(ledger, ledger->owed_ns - usual);

	/* And it may be late because this very thread had the CPU. */
	int64_t share = clamp(ledger->owed_ns, usual < gap ? (int64_t)interval_ns : gap, gap);
	int64_t debt = ledger->owed_ns - share;

	if (debt <= (int64_t)(DEBT_MAX * interval_ns))
		share += debt / SPREAD;
	charge.new_ns = pay(ledger, share > 0 ? share : 0);
	charge.missed_ns = write_off(ledger, interval_ns);
	return charge;
}

struct charge ledger_blocked(struct ledger *ledger, uint64_t now_ns, struct schedule schedule,
			     uint64_t interval_ns)
{
	bool is_same_wait = ledger_is_same_wait(ledger, schedule);
	uint64_t turns = growth(ledger->schedule.turns, schedule.turns);
	int64_t gap = advance(ledger, now_ns, schedule);
	bool is_late = gap > LATE * (int64_t)interval_ns;

	if (is_same_wait) {
		ledger->even_ns = ledger->looked_ns;
		return (struct charge){ .last_ns = pay(ledger, gap) +
						   share_of_skipped(ledger, interval_ns) };
	}

	correct_opening(ledger);
	ledger->seen_ns = ledger->looked_ns;

	bool were_short = ledger->owed_ns <= (int64_t)(turns * LATE * interval_ns);
	struct charge charge = is_late && were_short ? skip(ledger, interval_ns)
						     : charge_new_wait(ledger, gap, interval_ns);
	if (!is_late)
		charge.new_ns += share_of_skipped(ledger, interval_ns);
	ledger->was_blocked = true;
	return charge;
}

void ledger_awake(struct ledger *ledger, uint64_t now_ns, struct schedule schedule,
		  uint64_t interval_ns)
{
	uint64_t gap = (uint64_t)advance(ledger, now_ns, schedule);

	/* The schedule is behind while the thread is awake, so paying is put off. */
	if (ledger->was_blocked)
		ledger->tail_ns = gap > LATE * interval_ns ? gap - interval_ns : 0;
	ledger->was_blocked = false;
}

uint64_t ledger_settle(struct ledger *ledger, uint64_t interval_ns)
{
	uint64_t rest_ns = ledger->skipped_ns <= DEBT_MAX * interval_ns ? ledger->skipped_ns : 0;

	return pay_tail(ledger, ledger->owed_ns) + take_skipped(ledger, rest_ns);
}

uint64_t ledger_close(struct ledger *ledger, uint64_t interval_ns)
{
	return write_off(ledger, interval_ns) + take_skipped(ledger, ledger->skipped_ns);
}
