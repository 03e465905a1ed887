#include "tests/unit/unit.h"

#include "lib/fold/perf_frames.h"
#include "lib/names/symbol.h"

static void assert_becomes(const char *symbol, const char *expected)
{
	struct buf name = { 0 };

	symbol_add_without_parameters(&name, str_from(symbol));
	assert_str_is(buf_str(&name), expected);
	buf_deinit(&name);
}

/* Each stays whole, and comes back when any parameter list and qualifiers are put after it. */
static void only_the_final_parameter_list_is_dropped(void **state)
{
	static const char *const names[] = {
		"f",
		"my_operator",
		"RegExp::exec",
		"RegExp::~RegExp",
		"f[abi:cxx11]",
		"(anonymous namespace)::f",
		"a::(anonymous namespace)::B::~B",
		"f(int)::Local::g",
		"A::f(int) const::{lambda(char const*)#2}::operator()",
		"f(int)::'lambda'(int)::operator()",
		"__invoke<main()::<lambda()> >",
		"std::function<void (int)>::operator()",
		"A::operator()<int>",
		"A::operator<",
		"A::operator<< <int>",
		"A::operator->",
		"A::operator->*",
		"A::operator&",
		"A::operator&&",
		"A::operator[]",
		"operator new[]",
		"operator\"\" _km",
		"A::operator bool",
		"A::operator char const*",
		"A::operator int const&",
		"Grid<(Axis)1>::step",
		"call<void (*)(int), &(f(int))>",
		"decltype (g({parm#1})) f<int>",
		"constant::throw_it",
	};
	static const char *const endings[] = {
		"",
		"()",
		"(int, char const*)",
		"(void (*)(Node*), std::pair<int, int>) const",
		"(int (&) [3]) const &&",
		"() const volatile &",
		"(int) noexcept",
		"(int) const noexcept(true)",
		"(A::{lambda(int)#1}) throw()",
	};

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		for (size_t j = 0; j < ARRAY_LEN(endings); j++) {
			char *symbol = xasprintf("%s%s", names[i], endings[j]);

			assert_becomes(symbol, names[i]);
			free(symbol);
		}
	}
}

static void names_that_end_in_a_type_keep_it(void **state)
{
	assert_becomes("A::operator void (*)(int)", "A::operator void (*)(int)");
	assert_becomes("A::operator void (*)()", "A::operator void (*)()");
	assert_becomes("A::operator void (*)(int)() const", "A::operator void (*)(int)");
	assert_becomes("A::operator decltype(nullptr)", "A::operator decltype(nullptr)");
	assert_becomes("A::operator decltype(nullptr)() const", "A::operator decltype(nullptr)");
}

static void variants_of_a_function_stay_apart(void **state)
{
	assert_becomes("f(int)@plt", "f@plt");
	assert_becomes("A::operator()@plt", "A::operator()@plt");
	assert_becomes("A::f(int) const@@LIB_1.2", "A::f@@LIB_1.2");
	assert_becomes("f(int) [clone .isra.0] [clone .cold]", "f [clone .isra.0] [clone .cold]");
	assert_becomes("void [app] A.B::Run(int32)[OptimizedTier1]",
		       "void [app] A.B::Run[OptimizedTier1]");
}

static void other_languages_keep_their_parentheses(void **state)
{
	static const char *const names[] = {
		"main.(*server).handle.func1",
		"main.Map[go.shape.func(int)]",
		"core::ptr::drop_in_place<(u8, alloc::string::String)>",
		"<fn(u8) -> (u8, u8) as core::ops::function::FnOnce<(u8,)>>::call_once",
		"<() as app::Run>::run",
		"JS:*Page /srv/app/(shop)[id].js:4:15",
		"JS:~get (cached) /srv/a.js:1:2",
		"RegExp:(\\w+)@(\\d+)",
		"RegExp: a+(b|c)",
		"RegExp::(\\w+)-(\\d+)",
		"RegExp.< src: 'a(b)[cd]' flags: 'g'",
		"StubRoutines (1)",
		"cut::short(int, cha",
		"odd)",
	};

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		assert_becomes(names[i], names[i]);
}

static void any_symbol_is_told_from_any_module(void **state)
{
	static const char *const symbols[] = {
		"f",
		"add",
		"[unknown]",
		"(anonymous namespace)::f(int)",
		"std::function<void (int)>::operator()",
		"<(u8, ([u8; 3], u8)) as T>::f",
		"JS:f (/srv/a.js)",
		"odd (name",
	};
	static const char *const modules[] = {
		"/usr/lib/libc.so.6",
		"/opt/Demo Suite/lib.so (deleted)",
		"/mnt/c/Program Files (x86)/a.so",
		"/opt/a (open/lib.so",
		"/opt/smile :)/lib.so",
		"[kernel.kallsyms]",
		"[anon:dalvik-jit (code)]",
		"//anon",
		"./app",
		"bpf_prog_2b95",
	};

	for (size_t i = 0; i < ARRAY_LEN(symbols) * ARRAY_LEN(modules) * 4; i++) {
		const char *symbol = symbols[i / 4 % ARRAY_LEN(symbols)];
		const char *module = modules[i / 4 / ARRAY_LEN(symbols)];
		char *line = xasprintf("\t%16x %s%s (%s%s)", 0x4011ab, symbol, i & 1 ? "+0x1f" : "",
				       module, i & 2 ? "+0x11ab" : "");
		struct raw_frame frame = frame_parse(str_from(line), true);

		assert_str_is(frame.address, "4011ab");
		assert_str_is(frame.symbol, symbol);
		assert_str_is(frame.module, module);
		free(line);
	}
}

static void modules_of_the_kernel_and_of_jits_are_known(void **state)
{
	assert_true(module_is_kernel(STR("[ext4]")));
	assert_true(module_is_kernel(STR("/usr/lib/debug/boot/vmlinux-6.1.0-9-amd64")));
	assert_true(module_is_kernel(STR("/lib/modules/6.1/kernel/fs/xfs/xfs.ko.xz")));
	assert_false(module_is_kernel(STR("[unknown]")));
	assert_false(module_is_kernel(STR("/opt/vmlinux-tools/bin/app")));
	assert_true(module_is_jit(STR("/tmp/perf-12.map")));
	assert_true(module_is_jit(STR("/var/jit/jitted-12-7.so")));
	assert_false(module_is_jit(STR("/tmp/perf-test.map")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_final_parameter_list_is_dropped),
		cmocka_unit_test(names_that_end_in_a_type_keep_it),
		cmocka_unit_test(variants_of_a_function_stay_apart),
		cmocka_unit_test(other_languages_keep_their_parentheses),
		cmocka_unit_test(any_symbol_is_told_from_any_module),
		cmocka_unit_test(modules_of_the_kernel_and_of_jits_are_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
