#include "lib/names/demangle/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/io/fd.h"

/*
 * Each symbol earns credit by its length and may spend what earlier ones left over. So any name
 * may be very long, yet a file full of explosive ones takes time in proportion to its size.
 */
#define CREDIT_PER_BYTE 64
#define FIRST_CREDIT (32 * NAME_COST_MAX)

#define BATCH_NAMES_MAX 65536
#define BATCH_TEXT_SIZE (8 * NAME_COST_MAX)
#define NAMES_PER_NEWS 256
#define REFUSED UINT32_MAX

/* Enough for libiberty to recurse on every byte of the longest symbol. */
#define STACK_SIZE (SYMBOL_LEN_MAX * 1024)

/* An ordinary name takes microseconds, and one of the greatest cost about two ticks. */
#define TICK_US 5000
#define PATIENT_TICKS 100
#define IMPATIENT_TICKS 4
#define PATIENT_DEATHS 2

/* The child's status when a name defeats it, as against 1 when memory runs out. */
#define GAVE_UP 2

#define START_FAILED "cannot start the process that demangles: %s"

/* Memory that the child shares. It holds the results so far, however the child ends. */
struct exchange {
	uint64_t credit;
	uint32_t count;
	bool ended_well;
	uint32_t lengths[BATCH_NAMES_MAX];
	char text[BATCH_TEXT_SIZE];
	/* From worker_ask(). A symbol that is too long is told only by its length. */
	size_t question_len;
	char question[SYMBOL_LEN_MAX + 1];
};

static volatile sig_atomic_t ticks_left;

static void wait_for_child(struct worker *worker)
{
	int status = 0;

	if (worker->child_waits)
		shutdown(worker->news_fd, SHUT_WR);
	/* Where SIGCHLD is ignored this fails, but only once the child has ended. */
	while (waitpid(worker->child, &status, 0) < 0 && errno == EINTR)
		;
	if (WIFEXITED(status) && WEXITSTATUS(status) == 1)
		diag_die("the process that demangles has failed");
	if (worker->news_fd >= 0)
		close(worker->news_fd);
	worker->child = 0;
}

void worker_deinit(struct worker *worker)
{
	if (worker->child)
		wait_for_child(worker);
	if (worker->exchange)
		munmap(worker->exchange, sizeof(*worker->exchange));
	strtab_deinit(&worker->symbols);
	vec_deinit(&worker->names);
	arena_deinit(&worker->arena);
}

static void on_tick(int signo)
{
	if (--ticks_left <= 0)
		_exit(GAVE_UP);
}

/* Exiting leaves no core file, and no report of a crash that the tool survives. */
static void on_crash(int signo)
{
	_exit(GAVE_UP);
}

static void handle(int signo, void (*handler)(int))
{
	sigset_t set;

	sigaction(signo, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	sigemptyset(&set);
	sigaddset(&set, signo);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static void guard_child(void)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };
	static char signal_stack[64 << 10];
	const struct timeval tick = { .tv_usec = TICK_US };
	struct rlimit stack;

	if (getrlimit(RLIMIT_STACK, &stack) == 0) {
		stack.rlim_cur = stack.rlim_max < STACK_SIZE ? stack.rlim_max : STACK_SIZE;
		setrlimit(RLIMIT_STACK, &stack);
	}
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) }, NULL);
	for (size_t i = 0; i < ARRAY_LEN(crashes); i++)
		handle(crashes[i], on_crash);
	ticks_left = PATIENT_TICKS;
	handle(SIGPROF, on_tick);
	setitimer(ITIMER_PROF, &(struct itimerval){ tick, tick }, NULL);
}

/* The length of the name, 0 if there is none, or REFUSED. */
static uint32_t attempt(const struct worker *worker, struct str symbol, struct answer *answer)
{
	if (symbol.len > SYMBOL_LEN_MAX)
		return REFUSED;
	if (setjmp(answer->too_costly))
		return REFUSED;
	return worker->demangle(symbol, worker->params, answer) ? (uint32_t)answer->len : 0;
}

/* Puts the next result in the exchange, and moves answer->text past it. */
static void add_result(const struct worker *worker, struct str symbol, struct answer *answer)
{
	struct exchange *exchange = worker->exchange;
	uint64_t credit = exchange->credit + (uint64_t)symbol.len * CREDIT_PER_BYTE;
	size_t allowance = credit < NAME_COST_MAX ? (size_t)credit : NAME_COST_MAX;

	ticks_left = worker->deaths < PATIENT_DEATHS ? PATIENT_TICKS : IMPATIENT_TICKS;
	answer->len = 0;
	answer->allowance = allowance;

	uint32_t len = attempt(worker, symbol, answer);
	exchange->credit = credit - (allowance - answer->allowance);
	exchange->lengths[exchange->count] = len;
	__atomic_store_n(&exchange->count, exchange->count + 1, __ATOMIC_RELEASE);
	answer->text += len == REFUSED ? 0 : len;
}

static void answer_batch(const struct worker *worker, int news_fd)
{
	struct exchange *exchange = worker->exchange;
	struct answer answer = { .text = exchange->text };

	for (uint32_t id = (uint32_t)worker->names.count;
	     id < strtab_count(&worker->symbols) && exchange->count < BATCH_NAMES_MAX &&
	     answer.text + NAME_COST_MAX <= exchange->text + BATCH_TEXT_SIZE;
	     id++) {
		add_result(worker, strtab_get(&worker->symbols, id), &answer);
		/* All the news of a batch fits in any pipe. */
		if (exchange->count % NAMES_PER_NEWS == 0 && news_fd >= 0)
			fd_write_all(news_fd, STR("."));
	}
	exchange->ended_well = true;
}

static void answer_questions(const struct worker *worker, int news_fd)
{
	struct exchange *exchange = worker->exchange;

	for (char call; fd_read(news_fd, &call, 1) > 0; fd_write_all(news_fd, STR("."))) {
		struct answer answer = { .text = exchange->text };

		add_result(worker, (struct str){ exchange->question, exchange->question_len },
			   &answer);
	}
}

static void note_refusal(struct worker *worker)
{
	if (worker->refused_count++ == 0)
		worker->first_refused = (uint32_t)worker->names.count;
	vec_push(&worker->names, STR(""));
}

static void collect(struct worker *worker)
{
	const struct exchange *exchange = worker->exchange;
	uint32_t count = __atomic_load_n(&exchange->count, __ATOMIC_ACQUIRE);

	for (; worker->collected < count; worker->collected++) {
		struct str name = { exchange->text + worker->collected_len,
				    exchange->lengths[worker->collected] };

		if (name.len == REFUSED) {
			note_refusal(worker);
			continue;
		}
		vec_push(&worker->names, arena_copy_str(&worker->arena, name));
		worker->collected_len += name.len;
	}
}

static void finish_batch(struct worker *worker)
{
	wait_for_child(worker);
	collect(worker);
	if (!worker->exchange->ended_well && worker->names.count < strtab_count(&worker->symbols)) {
		worker->deaths++;
		note_refusal(worker);
	}
}

static void clear_exchange(struct worker *worker)
{
	if (!worker->exchange) {
		worker->exchange = mmap(NULL, sizeof(*worker->exchange), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		if (worker->exchange == MAP_FAILED)
			out_of_memory();
		worker->exchange->credit = FIRST_CREDIT;
	}
	worker->exchange->count = 0;
	worker->exchange->ended_well = false;
	worker->collected_len = worker->collected = 0;
}

/* Takes over the descriptors, the parent's and then the child's. They may both be -1. */
static int start_child(struct worker *worker, const int news[2], struct error *err)
{
	pid_t child = fork();

	if (child == 0) {
		guard_child();
		if (worker->child_waits) {
			close(news[0]);
			answer_questions(worker, news[1]);
		} else {
			answer_batch(worker, news[1]);
		}
		_exit(0);
	}
	if (child < 0)
		error_format(err, START_FAILED "; raise the limit on processes (ulimit -u)",
			     strerror(errno));
	for (size_t end = child > 0; end < 2 && news[end] >= 0; end++)
		close(news[end]);
	if (child < 0)
		return -1;
	worker->child = child;
	worker->news_fd = news[0];
	return 0;
}

/* Without a pipe, all the names come at the end. */
static int start_batch(struct worker *worker, struct error *err)
{
	int news[2];

	clear_exchange(worker);
	if (pipe2(news, O_CLOEXEC) < 0)
		news[0] = news[1] = -1;
	return start_child(worker, news, err);
}

int worker_reach(struct worker *worker, uint32_t id, struct error *err)
{
	char news[BATCH_NAMES_MAX / NAMES_PER_NEWS];

	while (worker->names.count <= id) {
		if (!worker->child && start_batch(worker, err) < 0)
			return -1;
		if (worker->news_fd >= 0 && fd_read(worker->news_fd, news, sizeof(news)) > 0)
			collect(worker);
		else
			finish_batch(worker);
	}
	if (worker->child && worker->names.count == strtab_count(&worker->symbols))
		finish_batch(worker);
	return 0;
}

int worker_run(struct worker *worker, struct error *err)
{
	uint32_t count = strtab_count(&worker->symbols);

	return count ? worker_reach(worker, count - 1, err) : 0;
}

/* A socket, because writing to a pipe whose reader has died would end the tool. */
static int start_waiting_child(struct worker *worker, struct error *err)
{
	int news[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, news) < 0)
		return error_set(err, START_FAILED, strerror(errno));
	worker->child_waits = true;
	return start_child(worker, news, err);
}

static int ask_child(struct worker *worker, struct str symbol, struct error *err)
{
	char news;

	clear_exchange(worker);
	if (!worker->child && start_waiting_child(worker, err) < 0)
		return -1;
	worker->exchange->question_len = symbol.len;
	if (symbol.len <= SYMBOL_LEN_MAX)
		memcpy(worker->exchange->question, symbol.ptr, symbol.len + 1);
	if (send(worker->news_fd, "?", 1, MSG_NOSIGNAL) == 1 &&
	    fd_read(worker->news_fd, &news, 1) > 0)
		collect(worker);
	else
		finish_batch(worker);
	return 0;
}

int worker_ask(struct worker *worker, struct str symbol, struct str *name, struct error *err)
{
	uint32_t id = strtab_intern(&worker->symbols, symbol);

	if (id == worker->names.count &&
	    ask_child(worker, strtab_get(&worker->symbols, id), err) < 0)
		return -1;
	*name = worker->names.items[id];
	return 0;
}

void worker_warn(const struct worker *worker)
{
	if (!worker->refused_count)
		return;

	struct str first = strtab_get(&worker->symbols, worker->first_refused);
	if (worker->refused_count == 1)
		diag_warn("\"%.*s\" is too long or too complex to demangle; left it as it is",
			  STR_BRIEF(first));
	else
		diag_warn("\"%.*s\" and %" PRIu32
			  " more are too long or too complex to demangle; left them as they are",
			  STR_BRIEF(first), worker->refused_count - 1);
}
