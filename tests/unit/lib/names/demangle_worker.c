/* The worker, with a demangler that misbehaves on request, and the bounds on the real ones. */
#include "lib/names/demangle/worker.h"

#include <signal.h>

#include "lib/base/buf.h"
#include "tests/unit/unit.h"

/* Echoes the symbol; "grow N" gives N bytes. */
static bool misbehave(struct str symbol, bool params, struct answer *answer)
{
	uint64_t size;

	if (str_equal(symbol, STR("crash")))
		raise(SIGSEGV);
	if (str_equal(symbol, STR("killed")))
		raise(SIGKILL);
	for (volatile bool spin = str_equal(symbol, STR("spin")); spin;)
		;
	if (str_cut_prefix(&symbol, STR("grow ")) && str_to_u64(symbol, &size)) {
		answer_spend(answer, size);
		memset(answer->text, 'x', size);
		answer->len = size;
		return true;
	}
	answer_add(symbol.ptr, symbol.len, answer);
	return !str_equal(symbol, STR("invalid"));
}

static void run(struct worker *worker)
{
	struct error err;

	assert_int_equal(worker_run(worker, &err), 0);
	assert_int_equal(worker->names.count, strtab_count(&worker->symbols));
}

static void ask_numbered(struct worker *worker, const char *prefix, size_t number)
{
	char *symbol = xasprintf("%s%zu", prefix, number);

	strtab_intern(&worker->symbols, str_from(symbol));
	free(symbol);
}

static void a_bad_symbol_costs_only_its_own_name(void **state)
{
	static const char *const symbols[] = { "a", "crash", "b", "killed",
					       "c", "spin",  "d", "invalid" };
	struct worker worker = { .demangle = misbehave };

	for (size_t i = 0; i < ARRAY_LEN(symbols); i++)
		strtab_intern(&worker.symbols, str_from(symbols[i]));
	run(&worker);
	for (size_t i = 0; i < ARRAY_LEN(symbols); i++)
		assert_str_is(worker.names.items[i], i % 2 ? "" : symbols[i]);
	assert_int_equal(worker.refused_count, 3);
	assert_int_equal(worker.first_refused, 1);
	worker_deinit(&worker);
}

static void so_it_is_when_symbols_come_one_by_one(void **state)
{
	static const char *const symbols[] = { "a", "crash", "b", "killed", "a", "invalid", "c" };
	struct worker worker = { .demangle = misbehave };
	struct str too_long = { xcalloc(SYMBOL_LEN_MAX + 1, 1), SYMBOL_LEN_MAX + 1 }, name;
	struct error err;

	assert_int_equal(worker_ask(&worker, too_long, &name, &err), 0);
	assert_str_is(name, "");
	for (size_t i = 0; i < ARRAY_LEN(symbols); i++) {
		assert_int_equal(worker_ask(&worker, str_from(symbols[i]), &name, &err), 0);
		assert_str_is(name, i % 2 ? "" : symbols[i]);
	}
	assert_int_equal(worker.refused_count, 3);
	worker_deinit(&worker);
	free((char *)too_long.ptr);
}

static void a_name_may_reach_the_limit_but_not_pass_it(void **state)
{
	struct worker worker = { .demangle = misbehave };

	ask_numbered(&worker, "grow ", NAME_COST_MAX);
	ask_numbered(&worker, "grow ", NAME_COST_MAX + 1);
	run(&worker);
	assert_int_equal(worker.names.items[0].len, NAME_COST_MAX);
	assert_int_equal(worker.names.items[1].len, 0);
	worker_deinit(&worker);
}

static void long_names_run_out_of_credit_and_ordinary_ones_never(void **state)
{
	struct worker worker = { .demangle = misbehave };

	for (size_t i = 0; i < 40; i++)
		ask_numbered(&worker, "grow ", NAME_COST_MAX - i);
	ask_numbered(&worker, "grow ", 400);
	run(&worker);
	assert_int_equal(worker.first_refused, 32);
	assert_int_equal(worker.refused_count, 8);
	assert_int_equal(vec_last(&worker.names).len, 400);
	worker_deinit(&worker);
}

static void names_keep_their_ids_across_batches_and_calls(void **state)
{
	struct worker worker = { .demangle = misbehave };

	for (size_t i = 0; i < 70000; i++) {
		ask_numbered(&worker, "f", i);
		if (i == 10)
			run(&worker);
	}
	run(&worker);
	for (uint32_t id = 0; id < 70000; id++)
		assert_str_is(worker.names.items[id], strtab_get(&worker.symbols, id).ptr);
	worker_deinit(&worker);
}

/* Damaged symbols may come out as anything, but the sound one after them must be right. */
static void damaged_symbols_do_no_harm(void **state)
{
	static const char *const sound[] = {
		"_ZNSt6vectorIiSaIiEE12emplace_backIJRKiEEEvDpOT_",
		"_ZZN1AcvT_IiEEvENKUlT_E_clIiEEDTplfp_Li1EES0_",
		"_RINvMs_NtCs1234_3foo3barINtB5_1SFG_RL0_hEuE3bazKj3_EB7_",
		"_D3std4conv__T2toTAyaZ__TQlTiZQqFNaNbNfiZQv",
	};
	struct worker worker = { .demangle = demangle_any, .params = true };
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		char *symbol = xstrdup(sound[round % ARRAY_LEN(sound)]);
		uint32_t len = (uint32_t)strlen(symbol);

		for (int n = 0; n < 3; n++) {
			char c = symbol[random_below(&seed, len)];

			symbol[2 + random_below(&seed, len - 2)] = c;
		}
		strtab_intern(&worker.symbols, str_from(symbol));
		free(symbol);
	}
	strtab_intern(&worker.symbols, STR("_ZN3foo3barEi"));
	run(&worker);
	assert_str_is(vec_last(&worker.names), "foo::bar(int)");
	worker_deinit(&worker);
}

static void repeat(struct buf *buf, const char *text, int times)
{
	while (times--)
		buf_add(buf, str_from(text));
}

/* Refused, or found not valid; but with no death, so not stopped by the clock or a crash. */
static void check_stopped_by_counting(struct buf *symbol, uint32_t refusals)
{
	struct worker worker = { .demangle = demangle_any, .params = true };

	strtab_intern(&worker.symbols, buf_str(symbol));
	run(&worker);
	assert_str_is(worker.names.items[0], "");
	assert_int_equal(worker.refused_count, refusals);
	assert_int_equal(worker.deaths, 0);
	worker_deinit(&worker);
	symbol->len = 0;
}

/* A type of 2^33 parts: each template's arguments are the next one, and a reference to that. */
static void add_doubling_type(struct buf *symbol)
{
	buf_add(symbol, STR("1aI"));
	repeat(symbol, "S0_I", 32);
	buf_add(symbol, STR("Pi"));
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *digit; digit++)
		buf_printf(symbol, "S%c_E", *digit);
}

static void explosive_cxx_is_stopped_by_counting(void **state)
{
	struct buf symbol = { 0 };

	buf_add(&symbol, STR("_Z1fIJEEv"));
	add_doubling_type(&symbol);
	check_stopped_by_counting(&symbol, 1);

	buf_add(&symbol, STR("_Z1fIJEEvDp"));
	add_doubling_type(&symbol);
	check_stopped_by_counting(&symbol, 1);

	buf_add(&symbol, STR("_ZN1Acv"));
	repeat(&symbol, "T_I", 60);
	buf_add(&symbol, STR("i"));
	repeat(&symbol, "E", 61);
	check_stopped_by_counting(&symbol, 1);

	buf_add(&symbol, STR("_Z1f"));
	repeat(&symbol, "P", 60000);
	buf_add(&symbol, STR("i"));
	check_stopped_by_counting(&symbol, 1);
	buf_deinit(&symbol);
}

static void explosive_rust_is_stopped_by_counting(void **state)
{
	static const char digits[] =
		"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	struct buf symbol = { 0 };

	buf_add(&symbol, STR("_RNvMINvC1a1bFGzzzzzzzz_EuEu1f"));
	check_stopped_by_counting(&symbol, 0);
	buf_add(&symbol, STR("_RNvMINvC1a1bDGzzzzzzzz_EL_Eu1f"));
	check_stopped_by_counting(&symbol, 0);

	/* Each tuple holds the next and a reference to it. */
	buf_add(&symbol, STR("_RINvC1a1b"));
	repeat(&symbol, "T", 40);
	buf_add(&symbol, STR("u"));
	for (int i = 40; i > 0; i--)
		buf_printf(&symbol, "B%c_E", digits[7 + i]);
	buf_add(&symbol, STR("E"));
	check_stopped_by_counting(&symbol, 1);
	buf_deinit(&symbol);
}

static void explosive_d_is_stopped_by_counting(void **state)
{
	struct buf symbol = { 0 };

	/* Each associative array has the next as its key, and a reference to that as its value. */
	buf_add(&symbol, STR("_D1a1bF"));
	repeat(&symbol, "H", 40);
	buf_add(&symbol, STR("i"));
	for (int i = 0; i < 40; i++)
		buf_printf(&symbol, "Q%c%c", 'A' + (1 + 4 * i) / 26, 'a' + (1 + 4 * i) % 26);
	buf_add(&symbol, STR("Zv"));
	check_stopped_by_counting(&symbol, 1);
	buf_deinit(&symbol);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bad_symbol_costs_only_its_own_name),
		cmocka_unit_test(so_it_is_when_symbols_come_one_by_one),
		cmocka_unit_test(a_name_may_reach_the_limit_but_not_pass_it),
		cmocka_unit_test(long_names_run_out_of_credit_and_ordinary_ones_never),
		cmocka_unit_test(names_keep_their_ids_across_batches_and_calls),
		cmocka_unit_test(damaged_symbols_do_no_harm),
		cmocka_unit_test(explosive_cxx_is_stopped_by_counting),
		cmocka_unit_test(explosive_rust_is_stopped_by_counting),
		cmocka_unit_test(explosive_d_is_stopped_by_counting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
