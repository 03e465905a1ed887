#include "lib/analysis/arcs.h"

#include "lib/base/buf.h"
#include "lib/base/intmap.h"
#include "tests/unit/unit.h"

static int describe_stack(void *context, const struct arc_stack *stack, struct error *err)
{
	for (size_t i = 0; i < stack->depth; i++)
		buf_add_char(context, (char)stack->functions[i]);
	buf_add_char(context, '=');
	buf_add_u64(context, stack->weight);
	buf_add_char(context, ' ');
	return 0;
}

/* Functions are letters. "a=1 ab=2" is a self weight and an arc; the stacks read the same way. */
static void assert_stacks(enum arc_weights kind, const char *graph, const char *expected)
{
	struct arcs arcs = { 0 };
	struct buf stacks = { 0 }, wanted = { 0 };
	struct error err;

	for (struct str rest = str_from(graph); rest.len;) {
		struct str number = str_split(&rest, ' '), path = str_split(&number, '=');
		uint64_t weight;

		assert_true(str_to_u64(number, &weight));
		if (path.len == 1)
			arcs_add_self(&arcs, (uint32_t)path.ptr[0], weight);
		else
			arcs_add(&arcs, (uint32_t)path.ptr[0], (uint32_t)path.ptr[1], weight);
	}
	buf_add_char(&stacks, ' ');
	assert_int_equal(arcs_build_stacks(&arcs, kind, describe_stack, &stacks, &err), 0);
	for (struct str rest = str_from(expected); rest.len;) {
		struct str stack = str_split(&rest, ' ');

		wanted.len = 0;
		buf_printf(&wanted, " %.*s ", STR_BRIEF(stack));
		if (!str_find(buf_str(&stacks), buf_str(&wanted)))
			fail_msg("no%sin%s", buf_cstr(&wanted), buf_cstr(&stacks));
	}
	assert_int_equal(str_trim(buf_str(&stacks)).len, strlen(expected));
	buf_deinit(&stacks);
	buf_deinit(&wanted);
	arcs_deinit(&arcs);
}

static void weight_is_shared_in_proportion(void **state)
{
	assert_stacks(ARCS_HOLD_COSTS, "", "");
	assert_stacks(ARCS_HOLD_COSTS, "a=3 b=1 a=2", "a=5 b=1");
	assert_stacks(ARCS_HOLD_COSTS, "mp=60 mr=40 pd=60 rd=30 rd=10 ds=70 dt=30 s=70 t=30",
		      "mpds=42 mrds=28 mpdt=18 mrdt=12");
	assert_stacks(ARCS_HOLD_CALLS, "ma=1 mb=1 ac=30 bc=10 c=8", "mac=6 mbc=2");
	assert_stacks(ARCS_HOLD_CALLS, "ac=1 bc=2 c=1", "bc=1");
}

static void a_callee_keeps_its_share_as_a_root(void **state)
{
	assert_stacks(ARCS_HOLD_COSTS, "mw=10 wc=40 c=40", "mwc=10 wc=30");
	assert_stacks(ARCS_HOLD_CALLS, "mw=10 wc=40 c=40", "mwc=40");
}

static void recursion_is_folded_away(void **state)
{
	assert_stacks(ARCS_HOLD_COSTS, "mw=260 ww=1040 wv=260 v=260", "mwv=260");
	assert_stacks(ARCS_HOLD_COSTS, "me=9 et=30 tf=28 fe=21 t=2 f=7", "met=2 metf=7");
	assert_stacks(ARCS_HOLD_COSTS, "ba=9 ab=5 a=4 b=1", "ba=4 b=1");
	assert_stacks(ARCS_HOLD_CALLS, "mb=1 ba=9 ab=9 a=4 b=1", "mba=4 mb=1");
	assert_stacks(ARCS_HOLD_CALLS, "ab=1 ba=1 a=4 b=1", "a=4 ab=1");
}

static void each_way_into_a_cycle_keeps_its_cost(void **state)
{
	assert_stacks(ARCS_HOLD_COSTS, "pa=10 qb=990 ab=9000 ba=9490 a=500 b=500",
		      "pa=10 qba=490 qb=500");
}

static void weights_reach_64_bits_and_no_further(void **state)
{
	struct arcs arcs = { 0 };
	struct error err;

	assert_stacks(ARCS_HOLD_COSTS,
		      "ac=12297829382473034410 bc=6148914691236517205 c=18446744073709551615",
		      "ac=12297829382473034410 bc=6148914691236517205");
	assert_stacks(ARCS_HOLD_CALLS, "ac=18446744073709551615 bc=18446744073709551615 bc=9 c=8",
		      "ac=4 bc=4");
	arcs_add_self(&arcs, 0, UINT64_MAX);
	arcs_add_self(&arcs, 1, 1);
	assert_int_equal(arcs_build_stacks(&arcs, ARCS_HOLD_COSTS, describe_stack, NULL, &err), -1);
	assert_contains(err.text, "2^64");
	arcs_deinit(&arcs);
}

/* A graph, with what its stacks have yet to account for. */
struct audit {
	struct arcs arcs;
	VEC(uint64_t) self, as_root, arc_weights, last_seen_in;
	struct intmap arc_index;
	uint64_t stacks, frames, truncated, digest;
};

static void audit_init(struct audit *audit, size_t function_count)
{
	*audit = (struct audit){ 0 };
	vec_extend(&audit->self, function_count);
	vec_extend(&audit->as_root, function_count);
	vec_extend(&audit->last_seen_in, function_count);
}

static void audit_deinit(struct audit *audit)
{
	arcs_deinit(&audit->arcs);
	vec_deinit(&audit->self);
	vec_deinit(&audit->as_root);
	vec_deinit(&audit->arc_weights);
	vec_deinit(&audit->last_seen_in);
	intmap_deinit(&audit->arc_index);
}

static void audit_add_self(struct audit *audit, uint32_t function, uint64_t weight)
{
	arcs_add_self(&audit->arcs, function, weight);
	audit->self.items[function] += weight;
}

static void audit_add_arc(struct audit *audit, uint32_t caller, uint32_t callee, uint64_t weight)
{
	uint64_t key = (uint64_t)caller << 32 | callee;

	arcs_add(&audit->arcs, caller, callee, weight);
	if (intmap_get(&audit->arc_index, key) == INTMAP_NONE) {
		intmap_put(&audit->arc_index, key, (uint32_t)audit->arc_weights.count);
		vec_push(&audit->arc_weights, 0);
	}
	audit->arc_weights.items[intmap_get(&audit->arc_index, key)] += weight;
}

static int audit_stack(void *context, const struct arc_stack *stack, struct error *err)
{
	struct audit *audit = context;
	const uint32_t *functions = stack->functions;

	assert_true(stack->weight > 0);
	assert_true(audit->self.items[functions[stack->depth - 1]] >= stack->weight);
	audit->self.items[functions[stack->depth - 1]] -= stack->weight;
	audit->stacks++;
	audit->frames += stack->depth;
	audit->truncated += stack->truncated;
	if (!stack->truncated)
		audit->as_root.items[functions[0]] -= stack->weight;
	for (size_t i = 0; i < stack->depth; i++) {
		assert_true(audit->last_seen_in.items[functions[i]] != audit->stacks);
		audit->last_seen_in.items[functions[i]] = audit->stacks;
		audit->digest = audit->digest * 31 + functions[i] + stack->weight;
		if (!i)
			continue;

		uint32_t arc = intmap_get(&audit->arc_index,
					  (uint64_t)functions[i - 1] << 32 | functions[i]);
		assert_true(arc != INTMAP_NONE);
		audit->arc_weights.items[arc] -= stack->weight;
	}
	return 0;
}

static void run_audit(struct audit *audit, enum arc_weights kind)
{
	struct error err;

	assert_int_equal(arcs_build_stacks(&audit->arcs, kind, audit_stack, audit, &err), 0);
	vec_foreach (self, &audit->self)
		assert_int_equal(*self, 0);
	assert_true(audit->stacks <= audit->self.count + ARCS_EXTRA_STACKS_MAX);
	assert_true(audit->frames <= ARCS_FRAMES_MAX);
}

/* Reduces a random stack to arcs, as a profiler does. */
static void add_random_stack(struct audit *audit, uint64_t *seed, bool recursive, uint64_t weight)
{
	uint32_t count = (uint32_t)audit->self.count, function = random_below(seed, 3);

	audit->as_root.items[function] += weight;
	for (uint32_t calls = random_below(seed, 9); calls--;) {
		uint32_t callee = recursive ? random_below(seed, count)
					    : function + 1 + random_below(seed, 4);

		if (callee >= count)
			break;
		audit_add_arc(audit, function, callee, weight);
		function = callee;
	}
	audit_add_self(audit, function, weight);
}

static void roots_and_arcs_of_real_stacks_stay_exact(void **state)
{
	for (uint64_t round = 0; round < 600; round++) {
		uint64_t seed = round, scale = round % 3 ? 1 : UINT64_C(1) << 40;
		bool recursive = round % 2;
		struct audit audit;

		audit_init(&audit, 3 + random_below(&seed, 10));
		for (uint32_t i = random_below(&seed, 60); i--;)
			add_random_stack(&audit, &seed, recursive,
					 (1 + random_below(&seed, 50)) * scale + i % 2);
		run_audit(&audit, ARCS_HOLD_COSTS);
		vec_foreach (weight, &audit.as_root)
			assert_int_equal(*weight, 0);
		vec_foreach (weight, &audit.arc_weights)
			assert_true(recursive || *weight == 0);
		audit_deinit(&audit);
	}
}

static uint64_t audit_nonsense(uint64_t seed, bool backwards)
{
	struct arc list[80];
	struct audit audit;

	audit_init(&audit, 20);
	for (uint32_t f = 0; f < 20; f++)
		audit_add_self(&audit, f, (UINT64_MAX / 20) >> random_below(&seed, 64));
	for (size_t i = 0; i < ARRAY_LEN(list); i++) {
		list[i].caller = random_below(&seed, 20);
		list[i].callee = random_below(&seed, 20);
		list[i].weight = UINT64_MAX >> (random_below(&seed, 8) * 9);
	}
	for (size_t i = 0; i < ARRAY_LEN(list); i++) {
		struct arc arc = list[backwards ? ARRAY_LEN(list) - 1 - i : i];

		audit_add_arc(&audit, arc.caller, arc.callee, arc.weight);
	}
	run_audit(&audit, random_below(&seed, 2) ? ARCS_HOLD_COSTS : ARCS_HOLD_CALLS);
	audit_deinit(&audit);
	return audit.digest;
}

static void any_graph_keeps_self_weights_in_any_order(void **state)
{
	for (uint64_t seed = 0; seed < 60; seed++)
		assert_int_equal(audit_nonsense(seed, false), audit_nonsense(seed, true));
}

static void light_paths_reach_the_true_root(void **state)
{
	enum {
		LAYERS = 30,
		WIDTH = 10,
		COUNT = 1 + LAYERS * WIDTH
	};
	struct audit audit;

	audit_init(&audit, COUNT);
	for (uint32_t f = 1; f < COUNT; f++) {
		uint32_t layer = (f - 1) / WIDTH;

		audit_add_self(&audit, f, f % 2 ? 1 : 1000000000);
		for (uint32_t i = 0; i < WIDTH; i++)
			audit_add_arc(&audit, layer ? 1 + (layer - 1) * WIDTH + i : 0, f, 1 + i);
	}
	run_audit(&audit, ARCS_HOLD_CALLS);
	assert_int_equal(audit.truncated, 0);
	assert_true(audit.stacks > 1000);
	assert_int_equal(-audit.as_root.items[0], audit.arcs.total);
	audit_deinit(&audit);
}

static void a_dense_graph_stays_bounded(void **state)
{
	enum {
		COUNT = 50000
	};

	for (int kind = ARCS_HOLD_COSTS; kind <= ARCS_HOLD_CALLS; kind++) {
		struct audit audit;
		uint64_t seed = 1;

		audit_init(&audit, COUNT);
		for (uint32_t f = 0; f < COUNT; f++) {
			audit_add_self(&audit, f, UINT64_MAX / COUNT);
			for (int i = 0; i < 8; i++)
				audit_add_arc(&audit, f, random_below(&seed, COUNT),
					      UINT64_MAX >> random_below(&seed, 4));
		}
		run_audit(&audit, kind);
		audit_deinit(&audit);
	}
}

static void a_long_chain_is_cut_only_if_it_must_be(void **state)
{
	enum {
		COUNT = 50000
	};

	for (uint64_t self = 0; self <= 1; self++) {
		struct audit audit;

		audit_init(&audit, COUNT);
		for (uint32_t f = 0; f + 1 < COUNT; f++) {
			audit_add_self(&audit, f, self);
			audit_add_arc(&audit, f, f + 1, 1 + self * (COUNT - 2 - f));
		}
		audit_add_self(&audit, COUNT - 1, 1);
		run_audit(&audit, ARCS_HOLD_COSTS);
		assert_int_equal(audit.truncated > 0, self);
		assert_int_equal(-audit.as_root.items[0], audit.stacks - audit.truncated);
		assert_true(self || audit.frames == COUNT);
		audit_deinit(&audit);
	}
}

static int refuse_stack(void *context, const struct arc_stack *stack, struct error *err)
{
	++*(int *)context;
	return error_set(err, "no");
}

static void a_failing_visitor_ends_the_work(void **state)
{
	struct arcs arcs = { 0 };
	struct error err;
	int calls = 0;

	arcs_add_self(&arcs, 0, 1);
	arcs_add_self(&arcs, 1, 1);
	assert_int_equal(arcs_build_stacks(&arcs, ARCS_HOLD_COSTS, refuse_stack, &calls, &err), -1);
	assert_int_equal(calls, 1);
	arcs_deinit(&arcs);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(weight_is_shared_in_proportion),
		cmocka_unit_test(a_callee_keeps_its_share_as_a_root),
		cmocka_unit_test(recursion_is_folded_away),
		cmocka_unit_test(each_way_into_a_cycle_keeps_its_cost),
		cmocka_unit_test(weights_reach_64_bits_and_no_further),
		cmocka_unit_test(roots_and_arcs_of_real_stacks_stay_exact),
		cmocka_unit_test(any_graph_keeps_self_weights_in_any_order),
		cmocka_unit_test(light_paths_reach_the_true_root),
		cmocka_unit_test(a_dense_graph_stays_bounded),
		cmocka_unit_test(a_long_chain_is_cut_only_if_it_must_be),
		cmocka_unit_test(a_failing_visitor_ends_the_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
