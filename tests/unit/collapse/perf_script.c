/* Prints random samples as perf does, with each selection of fields, and reads them back. */
#include "collapse/formats.h"
#include "lib/base/diag.h"
#include "tests/unit/lib/memory_file.h"

enum shape {
	COMM = 1 << 0,
	TID = 1 << 1,
	CPU = 1 << 2,
	TIME = 1 << 3,
	PERIOD = 1 << 4,
	EVENT = 1 << 5,
	DSO = 1 << 6,
	CHAINS = 1 << 7,
	SRCLINE = 1 << 8,
	SHAPES = 1 << 9,
	NO_HASH_COMM = 1 << 10, /* a header that starts with '#' is never plain */
};

#define DEFAULT_SHAPE (COMM | TID | TIME | PERIOD | EVENT | DSO | CHAINS)

static const struct name {
	const char *printed, *folded;
} comms[] = {
	{ "app", "app" },
	{ "dd", "dd" },
	{ "1234", "1234" },
	{ "Pool 3", "Pool_3" },
	{ "job 12345", "job_12345" },
	{ "dead beef", "dead_beef" },
	{ "kworker/0:1", "kworker/0:1" },
	{ "a: b:", "a:_b:" },
	{ "[x] [003]", "[x]_[003]" },
	{ "a;b", "a:b" },
	{ "1.234567:", "1.234567:" },
	{ "x 1/2 3.4: 5", "x_1/2_3.4:_5" },
	{ "#1 worker", "#1_worker" },
	{ "fifteen_letters", "fifteen_letters" },
}, symbols[] = {
	{ "main", "main" },
	{ "add", "add" },
	{ "A::operator()(int) const", "A::operator()" },
	{ "(anonymous namespace)::f", "(anonymous namespace)::f" },
	{ "<[u8; 3] as T>::f", "<[u8: 3] as T>::f" },
	{ "JS:*f /a.js:41:15", "JS:*f /a.js:41:15" },
	{ "LazyCompile: g a.js:3", "LazyCompile: g a.js:3" },
};

static void print_header(struct buf *text, unsigned shape, const char *comm, uint64_t period,
			 uint64_t *seed)
{
	static const int tids[] = { 0, 88, 5207, 31912, 4194303 };

	if (shape & COMM)
		buf_printf(text, shape & CHAINS ? "%s " : "%16s ", comm);
	if (shape & TID)
		buf_printf(text, "%5d ", PICK(seed, tids));
	if (shape & CPU)
		buf_printf(text, "[%03u] ", random_below(seed, 4));
	if (shape & TIME)
		buf_printf(text, "%5u.%06u: ", random_below(seed, 200000),
			   random_below(seed, 999999));
	if (shape & PERIOD)
		buf_printf(text, "%10u ", (unsigned)period);
	if (shape & EVENT)
		buf_printf(text, "cycles:u: ");
	buf_add_char(text, shape & CHAINS ? '\n' : ' ');
}

static void print_frame(struct buf *text, unsigned shape, const char *symbol, uint64_t *seed)
{
	static const unsigned long long addresses[] = { 0x993, 0x401000, 0x7f3c5bcb323a,
							0xffffffff810140a4 };

	buf_printf(text, "%s%16llx %s%s%s\n", shape & CHAINS ? "\t" : "", PICK(seed, addresses),
		   symbol, shape & DSO ? "+0x1f (/opt/My App (2)/lib.so)" : "",
		   shape & SRCLINE ? "\n  dl-reloc.c:170" : "");
}

/* Adds a sample to the text, and its stack to the profile that the text should give. */
static void add_sample(struct buf *text, struct profile *expected, unsigned shape, uint64_t *seed)
{
	static const uint64_t periods[] = { 1, 4000, 250000, 1003009, 3000000000 };
	struct name comm = PICK(seed, comms), frames[6];
	uint64_t period = shape & PERIOD ? PICK(seed, periods) : 1;
	size_t depth = shape & CHAINS ? 1 + random_below(seed, ARRAY_LEN(frames)) : 1;
	uint32_t node = TREE_ROOT;
	struct error err;

	if ((shape & NO_HASH_COMM) && *comm.printed == '#')
		comm = comms[0];
	print_header(text, shape, comm.printed, period, seed);
	for (size_t i = 0; i < depth; i++) {
		frames[i] = PICK(seed, symbols);
		print_frame(text, shape, frames[i].printed, seed);
	}
	if (shape & CHAINS)
		buf_add_char(text, '\n');
	if (shape & COMM)
		node = profile_child(expected, node, str_from(comm.folded));
	while (depth--)
		node = profile_child(expected, node, str_from(frames[depth].folded));
	assert_int_equal(profile_add(expected,
				     (struct stack){ .node = node, .weight = weight_of(period) },
				     &err),
			 0);
}

static int collapse(struct str text, const struct fold_settings *settings, struct profile *profile,
		    struct error *err)
{
	struct memory_file file;

	memory_file_init(&file, text);
	profile_init(profile);

	int status = collapse_files((char *[]){ file.path, NULL }, NULL, settings, profile, err);
	memory_file_deinit(&file);
	return status;
}

static bool same_stacks(const struct profile *a, struct profile *b)
{
	uint32_t *nodes = xcalloc(tree_count(&a->tree), sizeof(*nodes));
	bool same = a->stacks.count == b->stacks.count;

	for (uint32_t node = 1; node < tree_count(&a->tree); node++)
		nodes[node] =
			profile_child(b, nodes[tree_parent(&a->tree, node)], profile_name(a, node));
	vec_foreach (stack, &a->stacks) {
		const struct stack *other = profile_stack_at(b, nodes[stack->node]);

		same &= other && other->weight.whole == stack->weight.whole;
	}
	free(nodes);
	return same;
}

static bool reads_as(struct str text, const struct fold_settings *settings,
		     struct profile *expected)
{
	struct error err = { "the stacks differ" };
	struct profile profile;
	bool same =
		collapse(text, settings, &profile, &err) == 0 && same_stacks(expected, &profile);

	if (!same)
		print_error("%s\n", err.text);
	profile_deinit(&profile);
	return same;
}

static void every_selection_of_fields_gives_the_right_stacks(void **state)
{
	size_t wrong = 0;

	for (unsigned shape = 0; shape < SHAPES; shape++) {
		struct buf text = { 0 };
		struct profile expected;
		uint64_t seed = shape;

		profile_init(&expected);
		for (int i = 0; i < 100; i++)
			add_sample(&text, &expected, shape, &seed);
		if (!reads_as(buf_str(&text), &(struct fold_settings){ .strict = true },
			      &expected)) {
			print_error("in shape %#x\n", shape);
			wrong++;
		}
		profile_deinit(&expected);
		buf_deinit(&text);
	}
	assert_int_equal(wrong, 0);
}

/* Long runs of plain samples, between which come lines that only one thread may read. */
static void any_number_of_threads_gives_the_right_stacks(void **state)
{
	static const char *const sideband[] = {
		"# a comment\n",
		"app    12     3.000000: PERF_RECORD_EXIT(12:12):(1:1)\n",
		"Failed to open /tmp/perf-1.map, continuing without symbols\n",
		"\n\n",
	};
	static const unsigned shapes[] = { DEFAULT_SHAPE, DEFAULT_SHAPE | SRCLINE,
					   DEFAULT_SHAPE & ~CHAINS };
	struct buf text = { 0 };
	struct profile expected;
	uint64_t seed = 1;

	profile_init(&expected);
	for (int i = 0; i < 30000; i++) {
		unsigned shape = PICK(&seed, shapes) | (i % 2000 ? NO_HASH_COMM : 0);

		add_sample(&text, &expected, shape, &seed);
		if (random_below(&seed, 3000) == 0)
			buf_add(&text, str_from(PICK(&seed, sideband)));
	}
	for (uint32_t threads = 1; threads <= 5; threads += 2)
		assert_true(reads_as(buf_str(&text),
				     &(struct fold_settings){ .strict = true, .threads = threads },
				     &expected));
	profile_deinit(&expected);
	buf_deinit(&text);
}

/* Each pair differs only where a short cut might not look. The digits are 1 to 3. */
static void print_tricky_frame(struct buf *text, struct buf *name, uint32_t kind, uint32_t digit)
{
	buf_printf(text, "\t%16x ", 0x401000 + digit);
	switch (kind) {
	case 0:
		buf_printf(text, "f+0x%u (/app)\n", digit);
		buf_printf(name, "f");
		break;
	case 1:
		buf_printf(text, "g+0x%u+0x10 (/app)\n", digit);
		buf_printf(name, "g+0x%u", digit);
		break;
	case 2:
		buf_printf(text, "[unknown] (/lib+0x%u.so)\n", digit);
		buf_printf(name, "[lib+0x%u.so]", digit);
		break;
	case 3:
		buf_printf(text, "%020u_%0100u+0x1 (/app)\n", digit, 0);
		buf_printf(name, "%020u_%0100u", digit, 0);
		break;
	case 4: /* It ends with the whole of another line. */
		buf_printf(text, "h\t%16x f+0x%u (/app)\n", 0x401000 + digit, digit);
		buf_printf(name, "h\t%16x f", 0x401000 + digit);
		break;
	default:
		buf_printf(text, "a.B::c->a.B::d%u+0x1 (/tmp/perf-1.map)\n", digit);
		buf_printf(name, "a.B::c;a.B::d%u_[i]", digit);
	}
}

static void add_tricky_sample(struct buf *text, struct profile *expected, uint32_t depth_max,
			      uint64_t *seed)
{
	uint32_t tid = 100 + random_below(seed, 2), period = 1 + random_below(seed, 1200);
	uint32_t depth = 1 + random_below(seed, depth_max), node;
	struct buf names[64] = { 0 }, root = { 0 };
	struct error err;

	buf_printf(text, "app 7/%u 12.%06u: %10u cycles: \n", tid, random_below(seed, 999999),
		   period);
	for (uint32_t i = 0; i < depth; i++) {
		uint32_t kind = random_below(seed, 6);

		print_tricky_frame(text, &names[i], kind, 1 + random_below(seed, 3));
	}
	buf_add_char(text, '\n');
	buf_printf(&root, "app-7/%u", tid);
	node = profile_child(expected, TREE_ROOT, buf_str(&root));
	while (depth--) {
		for (struct str rest = buf_str(&names[depth]); rest.len;)
			node = profile_child(expected, node, str_split(&rest, ';'));
		buf_deinit(&names[depth]);
	}
	buf_deinit(&root);
	assert_int_equal(profile_add(expected,
				     (struct stack){ .node = node, .weight = weight_of(period) },
				     &err),
			 0);
}

static void check_tricky_samples(uint32_t count, uint32_t depth_max)
{
	struct buf text = { 0 };
	struct profile expected;
	uint64_t seed = 1;

	profile_init(&expected);
	while (count--)
		add_tricky_sample(&text, &expected, depth_max, &seed);
	for (uint32_t threads = 1; threads <= 3; threads += 2) {
		struct fold_settings settings = { .strict = true, .tid = true, .threads = threads };

		assert_true(reads_as(buf_str(&text), &settings, &expected));
	}
	profile_deinit(&expected);
	buf_deinit(&text);
}

static void chains_that_repeat_or_nearly_do_are_told_apart(void **state)
{
	check_tricky_samples(20000, 3);
}

/* The tree outgrows the CPU's cache, and one thread's queue has to start again. */
static void many_distinct_stacks_are_all_kept(void **state)
{
	check_tricky_samples(100000, 12);
}

static void assert_well_formed(const struct profile *profile)
{
	uint64_t weight = 0;

	for (uint32_t node = 1; node < tree_count(&profile->tree); node++) {
		struct str name = profile_name(profile, node);

		assert_true(name.len && !str_find_char(name, ';') && !str_find_char(name, '\n'));
	}
	vec_foreach (stack, &profile->stacks)
		weight += stack->weight.whole;
	assert_int_equal(weight, meta_number(&profile->meta, "weight").whole);
}

static void damaged_text_gives_well_formed_stacks_or_an_error(void **state)
{
	static const char bytes[] = " \t\n\n()[]:;/#+->.01aL\xff";
	const struct fold_settings settings = {
		.meta = true, .kernel = true, .modules = true, .srcline = true, .addrs = true
	};
	size_t read = 0;

	for (uint64_t round = 0; round < 3000; round++) {
		uint64_t seed = round;
		unsigned shape = random_below(&seed, SHAPES);
		struct buf text = { 0 };
		struct profile profile;
		struct error err;

		profile_init(&profile);
		for (int i = 0; i < 6; i++)
			add_sample(&text, &profile, shape, &seed);
		profile_deinit(&profile);
		for (uint32_t i = random_below(&seed, 40); i--;)
			text.data[random_below(&seed, text.len)] = PICK(&seed, bytes);
		text.len -= random_below(&seed, 40);
		if (collapse(buf_str(&text), &settings, &profile, &err) == 0) {
			assert_well_formed(&profile);
			read++;
		}
		profile_deinit(&profile);
		buf_deinit(&text);
	}
	assert_true(read > 1500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_selection_of_fields_gives_the_right_stacks),
		cmocka_unit_test(any_number_of_threads_gives_the_right_stacks),
		cmocka_unit_test(chains_that_repeat_or_nearly_do_are_told_apart),
		cmocka_unit_test(many_distinct_stacks_are_all_kept),
		cmocka_unit_test(damaged_text_gives_well_formed_stacks_or_an_error),
	};

	diag_set_quiet(true);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
