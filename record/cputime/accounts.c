#include "record/cputime/accounts.h"

#include "lib/base/clock.h"

/* A gap under this share of a thread's time is left out, so ordinary graphs have no marker. */
#define NEGLIGIBLE_PERCENT 1
/* Tearing a small process down takes a fraction of this. */
#define TEARDOWN_MAX_NS NS_PER_MS

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Takes up to that much from the stock, and returns how much. */
static uint64_t take(uint64_t *stock_ns, uint64_t ns)
{
	ns = least(ns, *stock_ns);
	*stock_ns -= ns;
	return ns;
}

static bool is_negligible(uint64_t part_ns, uint64_t whole_ns)
{
	return part_ns < whole_ns / 100 * NEGLIGIBLE_PERCENT;
}

void accounts_deinit(struct accounts *accounts)
{
	gaps_deinit(&accounts->gaps);
	vec_deinit(&accounts->all);
	intmap_deinit(&accounts->index_of);
}

struct account *accounts_find(const struct accounts *accounts, uint32_t tid)
{
	uint32_t index = intmap_get(&accounts->index_of, tid);

	return index == INTMAP_NONE ? NULL : &accounts->all.items[index];
}

static struct account *open_account(struct accounts *accounts, struct gap_owner owner)
{
	struct account *account = accounts_find(accounts, owner.tid);

	if (!account) {
		intmap_put(&accounts->index_of, owner.tid, (uint32_t)accounts->all.count);
		vec_push(&accounts->all, (struct account){ 0 });
		account = &vec_last(&accounts->all);
	}
	*account = (struct account){ .owner = owner };
	return account;
}

struct account *accounts_open(struct accounts *accounts, uint32_t pid, uint32_t tid,
			      struct str comm)
{
	return open_account(accounts,
			    (struct gap_owner){ pid, tid, gaps_comm(&accounts->gaps, comm) });
}

void accounts_expire(struct accounts *accounts)
{
	uint32_t kept = 0;

	vec_foreach (account, &accounts->all) {
		if (account->is_expiring && account->has_exited) {
			intmap_remove(&accounts->index_of, account->owner.tid);
			continue;
		}
		account->is_expiring = account->has_exited;
		if (account != &accounts->all.items[kept]) {
			intmap_put(&accounts->index_of, account->owner.tid, kept);
			accounts->all.items[kept] = *account;
		}
		kept++;
	}
	accounts->all.count = kept;
}

static void settle(struct accounts *accounts, struct account *account, uint64_t ns)
{
	account->settled_ns += ns;
	accounts->settled_ns += ns;
}

static uint64_t since_start(const struct account *account, uint64_t total_ns)
{
	return total_ns - least(total_ns, account->before_ns);
}

static uint64_t unsettled(const struct account *account, uint64_t ns)
{
	return ns - least(ns, account->settled_ns);
}

/* For whole periods that gave no sample. Unless samples were lost, they were due in the kernel. */
static void draw_missed(struct accounts *accounts, struct account *account, uint64_t ns,
			uint64_t now_ns)
{
	uint64_t lost_ns = accounts->is_user_only ? take(&accounts->lost_ns, ns) : ns;

	gaps_add(&accounts->gaps, account->owner, GAP_UNSAMPLED, lost_ns, now_ns);
	gaps_add(&accounts->gaps, account->owner, GAP_SYSTEM, ns - lost_ns, now_ns);
}

/* Each CPU has a timer of its own for the thread, and each may have run for a part of a period. */
static uint64_t other_cpus(const struct account *account)
{
	return account->cpus ? (uint64_t)__builtin_popcountll(account->cpus) - 1 : 0;
}

static uint64_t likely_tail(const struct accounts *accounts, const struct account *account,
			    uint64_t used_ns)
{
	uint64_t period_ns = accounts->gaps.period_ns;

	return used_ns % period_ns + other_cpus(account) * period_ns / 2;
}

void accounts_update(struct accounts *accounts, struct account *account, uint64_t total_ns,
		     uint64_t now_ns)
{
	uint64_t used_ns = since_start(account, total_ns);
	uint64_t missed_ns = unsettled(account, used_ns);

	take(&missed_ns, (other_cpus(account) + 2) * accounts->gaps.period_ns);
	if (account->is_closed || !missed_ns ||
	    (!account->has_gaps && is_negligible(missed_ns, used_ns)))
		return;
	account->has_gaps = true;
	settle(accounts, account, missed_ns);
	draw_missed(accounts, account, missed_ns, now_ns);
}

static void close_account(struct accounts *accounts, struct account *account,
			  const struct event *event)
{
	const struct cpu_time_event *count = &event->cpu_time;
	uint64_t used_ns = since_start(account, count->total_ns);
	uint64_t rest_ns = unsettled(account, used_ns);

	account->is_closed = true;
	if (count->lacks_teardown && account->owner.pid == account->owner.tid)
		gaps_expect_teardown(&accounts->gaps, account->owner.comm,
				     least(used_ns, TEARDOWN_MAX_NS));
	settle(accounts, account, rest_ns);
	if (!account->has_gaps && is_negligible(rest_ns, used_ns))
		return;
	gaps_add(&accounts->gaps, account->owner, GAP_UNSAMPLED,
		 take(&rest_ns,
		      count->tail_ns ? count->tail_ns : likely_tail(accounts, account, used_ns)),
		 event->time_ns);
	draw_missed(accounts, account, rest_ns, event->time_ns);
}

static uint64_t surplus(const struct accounts *accounts, uint64_t total_ns)
{
	return total_ns - least(total_ns, accounts->settled_ns);
}

void accounts_reconcile(struct accounts *accounts, uint64_t total_ns, uint64_t now_ns)
{
	if (surplus(accounts, total_ns))
		accounts->settled_ns += gaps_add_teardown(
			&accounts->gaps, accounts->is_user_only ? GAP_SYSTEM : GAP_UNSAMPLED,
			surplus(accounts, total_ns), now_ns);
}

void accounts_finish(struct accounts *accounts, uint64_t total_ns, struct gap_owner owner,
		     uint64_t now_ns)
{
	uint64_t rest_ns = surplus(accounts, total_ns);

	if (!is_negligible(rest_ns, total_ns))
		gaps_add_for_ended(&accounts->gaps, owner.comm, GAP_UNSAMPLED, rest_ns, now_ns);
}

static void pass_on(const struct accounts *accounts, const struct event *event)
{
	accounts->gaps.sink.handle(accounts->gaps.sink.context, event);
}

/* One in so many is kept, so that every sample that leaves here weighs a period. */
static void pass_on_partial(struct accounts *accounts, struct event event, uint64_t weight_ns)
{
	accounts->partial_ns += weight_ns;
	if (accounts->partial_ns < accounts->gaps.period_ns)
		return;
	accounts->partial_ns -= accounts->gaps.period_ns;
	event.sample.period = accounts->gaps.period_ns;
	pass_on(accounts, &event);
}

static void on_sample(struct accounts *accounts, struct account *account, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	uint64_t weight_ns = sample->period;

	if (!account) {
		/* Without an account, nothing would take its time from the plain samples. */
		if (!sample->is_extra) {
			accounts->settled_ns += weight_ns;
			pass_on(accounts, event);
		}
		return;
	}
	if (sample->is_extra)
		account->ahead_ns += weight_ns;
	else
		weight_ns -= take(&account->ahead_ns, weight_ns);
	account->cpus |= UINT64_C(1) << sample->cpu % 64;
	settle(accounts, account, weight_ns);
	if (sample->is_extra || weight_ns < sample->period)
		pass_on_partial(accounts, *event, weight_ns);
	else
		pass_on(accounts, event);
}

static void on_fork(struct accounts *accounts, const struct event *event)
{
	const struct account *parent = accounts_find(accounts, event->parent.tid);

	if (parent && !parent->is_alone)
		open_account(accounts,
			     (struct gap_owner){ event->pid, event->tid, parent->owner.comm });
}

/* A thread that calls exec ends all the others, and takes the id of the first. */
static void renumber(struct accounts *accounts, struct account *first)
{
	vec_foreach (account, &accounts->all) {
		if (account->owner.pid == first->owner.pid && !account->has_exited) {
			*first = *account;
			first->owner.tid = first->owner.pid;
			account->has_exited = account->is_closed = true;
			return;
		}
	}
}

static void on_comm(struct accounts *accounts, struct account *account, const struct event *event)
{
	if (event->comm.is_exec && account->has_exited)
		renumber(accounts, account);
	account->owner.comm = gaps_comm(&accounts->gaps, event->comm.name);
}

void accounts_handle(struct accounts *accounts, const struct event *event)
{
	struct account *account = accounts_find(accounts, event->tid);

	if (event->kind == EVENT_SAMPLE && !event->sample.type->is_off_cpu) {
		on_sample(accounts, account, event);
		return;
	}
	if (event->kind == EVENT_CPU_TIME) {
		if (account && !account->is_closed)
			close_account(accounts, account, event);
		return;
	}
	if (event->kind == EVENT_FORK)
		on_fork(accounts, event);
	else if (event->kind == EVENT_COMM && account)
		on_comm(accounts, account, event);
	else if (event->kind == EVENT_EXIT && account)
		account->has_exited = true;
	else if (event->kind == EVENT_LOST)
		accounts->lost_ns += event->lost * accounts->gaps.period_ns;
	/* Sampling pauses until the kernel's next tick. */
	else if (event->kind == EVENT_THROTTLE)
		accounts->lost_ns += 10 * NS_PER_MS;
	pass_on(accounts, event);
}
