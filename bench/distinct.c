/*
 * distinct STACKS NAMES: prints perf script text in which every sample has a stack of its own, as
 * a fleet's profile of a large C++ service might. The same arguments give the same bytes.
 *
 * Functions stand in layers, and each calls a few in the next. A sample is a random walk from the
 * top, so samples share only their outermost frames, and neighbours no more than any others. A
 * caller's address is that of its call, and a leaf's is anywhere in its function.
 */
#include <inttypes.h>
#include <stdio.h>

#include "lib/base/buf.h"
#include "lib/base/hash.h"
#include "lib/base/intmap.h"
#include "lib/base/strtab.h"

#define DEPTH_MIN 8
#define DEPTH_MAX 32
#define CALLS 6
#define FUNCTION_SIZE 0x400
#define THREADS 16

static const char *const words[] = {
	"Request", "Buffer", "Index",  "Shard",  "Cache",  "Query",   "Plan",   "Row",
	"Column",  "Block",  "Stream", "Codec",  "Table",  "Filter",  "Merge",  "Scan",
	"Lock",    "Queue",  "Task",   "Timer",  "Socket", "Session", "Schema", "Value",
	"Key",     "Range",  "Log",    "Commit", "Page",   "Arena",   "Hash",   "Batch",
};
static const char *const verbs[] = { "get",   "set",   "read", "write",  "find",  "insert",
				     "parse", "visit", "run",  "update", "flush", "resolve" };
static const char *const spaces[] = { "db", "rpc", "storage", "net", "exec", "util", "sql", "io" };
static const char *const modules[] = { "/srv/bin/server", "/srv/lib/libstorage.so.3",
				       "/srv/lib/librpc.so.1",
				       "/usr/lib/x86_64-linux-gnu/libengine.so.12" };

struct program {
	struct strtab names;                 /* a function's number is that of its name */
	uint32_t layer_start[DEPTH_MAX + 1]; /* the first function of each layer */
};

/* SplitMix64 */
static uint32_t random_below(uint32_t limit)
{
	static uint64_t state = 1;
	uint64_t z = state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return (uint32_t)((z ^ z >> 31) % limit);
}

#define ANY(array) ((array)[random_below(ARRAY_LEN(array))])

static void add_name(struct strtab *names, struct buf *text)
{
	text->len = 0;
	buf_printf(text, "%s::", ANY(spaces));
	for (uint32_t left = 1 + random_below(3); left; left--)
		buf_add(text, str_from(ANY(words)));
	if (!random_below(5))
		buf_printf(text, "<std::unique_ptr<%s> >", ANY(words));
	buf_printf(text, "::%s", ANY(verbs));
	buf_add(text, str_from(ANY(words)));
	strtab_intern(names, buf_str(text));
}

/* Layers widen threefold from one function, until they can share the rest equally. */
static void program_init(struct program *program, uint32_t names)
{
	struct buf text = { 0 };
	uint32_t width = 1;

	*program = (struct program){ 0 };
	while (strtab_count(&program->names) < names)
		add_name(&program->names, &text);
	for (uint32_t layer = 0; layer < DEPTH_MAX; layer++, width *= 3) {
		uint32_t share = (names - program->layer_start[layer]) / (DEPTH_MAX - layer);

		width = width < share ? width : share;
		program->layer_start[layer + 1] = program->layer_start[layer] + width;
	}
	buf_deinit(&text);
}

/* Calls go round the next layer, so that every function has a caller. */
static uint32_t callee(const struct program *program, uint32_t layer, uint32_t function,
		       uint32_t call)
{
	const uint32_t *start = &program->layer_start[layer];

	return start[1] + ((function - start[0]) * CALLS + call) % (start[2] - start[1]);
}

struct walk {
	uint32_t depth;
	uint32_t functions[DEPTH_MAX], offsets[DEPTH_MAX];
};

static void take_walk(const struct program *program, struct walk *walk)
{
	walk->depth = DEPTH_MIN + random_below(DEPTH_MAX - DEPTH_MIN + 1);
	walk->functions[0] = 0;
	for (uint32_t layer = 0; layer + 1 < walk->depth; layer++) {
		uint32_t call = random_below(CALLS);

		walk->offsets[layer] = 0x1d + call * 0x9b + walk->functions[layer] % 0x40;
		walk->functions[layer + 1] = callee(program, layer, walk->functions[layer], call);
	}
	walk->offsets[walk->depth - 1] = random_below(FUNCTION_SIZE);
}

/* printf() would take most of the time. */
static void add_hex(struct buf *text, uint64_t value, size_t columns)
{
	char digits[16];
	size_t len = 0;

	memset(digits, ' ', sizeof(digits));
	do
		digits[sizeof(digits) - ++len] = "0123456789abcdef"[value % 16];
	while (value /= 16);
	len = len > columns ? len : columns;
	buf_add(text, (struct str){ digits + sizeof(digits) - len, len });
}

static void add_sample(struct buf *text, const struct program *program, const struct walk *walk,
		       uint64_t number)
{
	uint64_t time_us = 7000000000 + number * 63;

	buf_printf(text, "server %" PRIu32 " %5" PRIu64 ".%06" PRIu64 ": %10" PRIu32 " cycles: \n",
		   41200 + random_below(THREADS), time_us / 1000000, time_us % 1000000,
		   2400000 + random_below(400000));
	for (uint32_t layer = walk->depth; layer--;) {
		uint32_t function = walk->functions[layer];

		buf_add_char(text, '\t');
		add_hex(text, 0x400000 + (uint64_t)function * FUNCTION_SIZE + walk->offsets[layer],
			16);
		buf_add_char(text, ' ');
		buf_add(text, strtab_get(&program->names, function));
		buf_add(text, STR("+0x"));
		add_hex(text, walk->offsets[layer], 0);
		buf_add(text, STR(" ("));
		buf_add(text, str_from(modules[function % ARRAY_LEN(modules)]));
		buf_add(text, STR(")\n"));
	}
	buf_add_char(text, '\n');
}

int main(int argc, char **argv)
{
	uint64_t stacks, names;

	if (argc != 3 || !str_to_u64(str_from(argv[1]), &stacks) ||
	    !str_to_u64(str_from(argv[2]), &names) || names < 1000 || names > 10000000) {
		fputs("usage: distinct STACKS NAMES, with 1,000 to 10,000,000 names\n", stderr);
		return 2;
	}

	struct program program;
	struct intmap seen = { 0 };
	struct buf text = { 0 };
	struct walk walk;

	program_init(&program, (uint32_t)names);
	while (seen.count < stacks && !ferror(stdout)) {
		take_walk(&program, &walk);

		uint64_t hash = hash_str((struct str){ (const char *)walk.functions,
						       walk.depth * sizeof(*walk.functions) });
		if (intmap_get(&seen, hash) != INTMAP_NONE)
			continue;
		intmap_put(&seen, hash, 0);
		text.len = 0;
		add_sample(&text, &program, &walk, seen.count);
		fwrite(text.data, 1, text.len, stdout);
	}
	buf_deinit(&text);
	intmap_deinit(&seen);
	strtab_deinit(&program.names);
	return ferror(stdout) || fclose(stdout) != 0;
}
