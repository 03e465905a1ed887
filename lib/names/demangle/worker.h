/*
 * Demangles symbols in a child process, so that none can hang or crash the tool. Work is counted,
 * not timed, so the same symbols give the same names on any machine. Only a symbol that spins
 * without spending its allowance meets the last resort, a limit on CPU time.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"
#include "lib/base/strtab.h"
#include "lib/names/demangle/language.h"

#define SYMBOL_LEN_MAX ((size_t)64 << 10)
/* The most that one name may cost, and so its greatest length. */
#define NAME_COST_MAX ((size_t)1 << 20)

/* Starts zeroed, but for the first two fields. */
struct worker {
	demangle_fn *demangle;
	bool params;

	struct strtab symbols; /* the caller adds to these */
	/* By the symbol's id. The name of a symbol that was not demangled is empty. */
	VEC(struct str) names;
	/* The symbols that cost too much or crashed, as against those that are simply not valid. */
	uint32_t refused_count, first_refused;

	/* Private. */
	struct exchange *exchange;
	struct arena arena;
	uint32_t deaths;
	pid_t child;      /* 0 if none is running */
	int news_fd;      /* readable when it has more names or has ended; may be -1 */
	bool child_waits; /* for worker_ask(), which writes to news_fd too */
	uint32_t collected;
	size_t collected_len;
};

void worker_deinit(struct worker *worker);

/* Finds the names of the symbols added since the last call. Fails only if no process can start. */
int worker_run(struct worker *worker, struct error *err);

/*
 * The same, but returns once that symbol has its name, and goes on with the rest meanwhile. Add no
 * symbol until the last one has its name.
 */
int worker_reach(struct worker *worker, uint32_t id, struct error *err);

/*
 * For a caller that needs each name before it knows the next symbol: adds the symbol and gives its
 * name. The child stays for the next one. Use a worker in this way only, or not in this way at all.
 */
int worker_ask(struct worker *worker, struct str symbol, struct str *name, struct error *err);

/* Warns of the symbols that were refused, if any. */
void worker_warn(const struct worker *worker);
