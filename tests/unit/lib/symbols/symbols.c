#include "tests/unit/unit.h"

#include "lib/base/buf.h"
#include "lib/elf/kallsyms.h"

static struct str name_at(const struct symtab *tab, uint64_t addr)
{
	struct symbol_match match;

	return symtab_lookup(tab, addr, &match) ? match.name : STR("");
}

static void ranges_agree_with_a_plain_search(void **state)
{
	range_table table = { 0 };
	uint64_t seed = 1;

	for (uint32_t i = 0; i < 500; i++) {
		uint64_t start = (uint64_t)random_below(&seed, 4) << 50 | random_below(&seed, 5000);

		ranges_add(&table, start, start + random_below(&seed, i % 50 ? 20 : 900), i);
	}
	ranges_sort(&table);
	for (int i = 0; i < 5000; i++) {
		uint64_t addr = (uint64_t)random_below(&seed, 4) << 50 | random_below(&seed, 6000);
		const struct range *best = NULL;

		vec_foreach (range, &table) {
			if (range->start <= addr && addr < range->end &&
			    (!best || range->start > best->start ||
			     (range->start == best->start && range->item > best->item)))
				best = range;
		}
		assert_ptr_equal(ranges_find(&table, addr), best);
	}
	vec_deinit(&table);
}

static void public_alias_wins(void **state)
{
	static const struct symbol aliases[][3] = {
		{ { "__GI___qsort_r", NULL, BINDING_LOCAL, false },
		  { "qsort_r", NULL, BINDING_WEAK, false },
		  { "__qsort_r", NULL, BINDING_GLOBAL, false } },
		{ { "cfree@GLIBC_2.2.5", NULL, BINDING_GLOBAL, false },
		  { "free@@GLIBC_2.2.5", NULL, BINDING_GLOBAL, false },
		  { "f", NULL, BINDING_LOCAL, false } },
		{ { "__GI____strtod", NULL, BINDING_LOCAL, false },
		  { "___strtod", NULL, BINDING_LOCAL, false },
		  { "___strtod.localalias", NULL, BINDING_LOCAL, false } },
	};
	struct symtab tab = { 0 };

	for (size_t i = 0; i < 9; i++)
		symtab_add(&tab, 100 * (i / 3), 100 * (i / 3) + 10, aliases[i / 3][i % 3]);
	symtab_add(&tab, 300, 310, (struct symbol){ .name = "__GI___tunables_init" });
	symtab_finish(&tab);
	assert_str_is(name_at(&tab, 9), "qsort_r");
	assert_str_is(name_at(&tab, 10), "");
	assert_str_is(name_at(&tab, 100), "free");
	assert_str_is(name_at(&tab, 200), "___strtod");
	assert_str_is(name_at(&tab, 300), "__tunables_init");
	symtab_deinit(&tab);
}

static void unsized_symbol_runs_to_the_next_unless_it_is_a_label(void **state)
{
	struct symtab tab = { 0 };

	symtab_add(&tab, 10, 1000, (struct symbol){ .name = "assembly", .unsized = true });
	symtab_add(&tab, 50, 80, (struct symbol){ .name = "sized" });
	symtab_add(&tab, 60, 1000, (struct symbol){ .name = "label", .unsized = true });
	symtab_finish(&tab);
	assert_str_is(name_at(&tab, 49), "assembly");
	assert_str_is(name_at(&tab, 70), "sized");
	assert_str_is(name_at(&tab, 90), "");
	symtab_deinit(&tab);
}

static void kallsyms_gives_functions_and_their_modules(void **state)
{
	struct str text =
		STR("1000 T _stext\n1000 T startup\n2000 D data\n3000 t helper\t[xfs]\nrubbish\n");
	struct symtab tab = { 0 };
	struct symbol_match match;

	kallsyms_add(&tab, text);
	assert_str_is(name_at(&tab, 0x1001), "startup");
	assert_true(symtab_lookup(&tab, 0x3004, &match));
	assert_string_equal(match.owner, "[xfs]");
	assert_int_equal(kallsyms_address(text, "_stext"), 0x1000);
	assert_false(kallsyms_has_addresses(STR("0000 T hidden\n")));
	symtab_deinit(&tab);
}

static void lines_near_an_address_name_it_as_all_lines_do(void **state)
{
	struct symtab all = { 0 }, near = { 0 };
	struct buf text = { 0 };
	unsigned addr = 0x1000, seed = 1;

	/* Aliases, long runs of data, and gaps beyond any function's size. */
	for (unsigned i = 0; i < 3000; i++) {
		unsigned dice = (unsigned)rand_r(&seed);

		addr += i % 500 == 499 ? 0x30000 : dice % 3 * 16;
		buf_printf(&text, "%016x %c %sf%u\n", addr,
			   i % 200 > 150 ? 'D' : "tT"[dice / 8 % 2], dice / 16 % 2 ? "__" : "", i);
	}
	buf_printf(&text, "%016x T _etext\n", addr += 16);

	size_t own_len = text.len;
	buf_printf(&text, "%016x t helper\t[xfs]\n", addr + 16);
	kallsyms_add(&all, buf_str(&text));

	struct str own = kallsyms_own_code(buf_str(&text));
	assert_int_equal(own.len, own_len);
	for (uint64_t at = 0x1020; at < addr; at += 37) {
		assert_true(kallsyms_add_near(&near, own, at));
		assert_true(str_equal(name_at(&near, at), name_at(&all, at)));
	}
	assert_false(kallsyms_add_near(&near, own, 0xfff));
	assert_false(kallsyms_add_near(&near, own, addr + 16));
	assert_int_equal(kallsyms_own_code(STR("20 T b\n10 T a\n30 T _etext\n")).len, 0);
	symtab_deinit(&all);
	symtab_deinit(&near);
	buf_deinit(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_agree_with_a_plain_search),
		cmocka_unit_test(public_alias_wins),
		cmocka_unit_test(unsized_symbol_runs_to_the_next_unless_it_is_a_label),
		cmocka_unit_test(kallsyms_gives_functions_and_their_modules),
		cmocka_unit_test(lines_near_an_address_name_it_as_all_lines_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
