#include "tests/unit/unit.h"

#include "flamegraph/model/names.h"
#include "lib/base/utf8.h"
#include "lib/names/label.h"

static void check_label(const char *frame, size_t columns, const char *expected)
{
	struct arena arena = { 0 };
	struct buf label = { 0 };
	struct name name = name_describe(str_from(frame), &(struct frame_kinds){ 0 }, NULL, &arena);

	label_add(&label, name.text, name.brief, columns);
	assert_str_is(buf_str(&label), expected);
	buf_deinit(&label);
	arena_deinit(&arena);
}

static void a_label_gives_up_the_least_useful_part_first(void **state)
{
	const char *name = "llvm::opt::PassManager<llvm::Function, Result<int> >::run";

	check_label(name, 57, name);
	check_label(name, 56, "llvm::opt::PassManager<…>::run");
	check_label(name, 29, "…opt::PassManager<…>::run");
	check_label(name, 24, "…PassManager<…>::run");
	check_label(name, 12, "PassMa…::run");
	check_label(name, 8, "run");
	check_label(name, 2, "");
	check_label("ns::a_long_function_name", 8, "a_long_…");
}

static void cpp_names_keep_their_own_name(void **state)
{
	check_label("std::basic_ostream<char>::operator<<", 12, "operator<<");
	check_label("std::less<std::string>::operator()", 12, "operator()");
	check_label("ns::Pointer<Widget>::operator->", 12, "operator->");
	check_label("ns::Big<int>::operator<=>", 12, "operator<=>");
	check_label("Apply<&A::operator>, long>::call", 20, "Apply<…>::call");
	check_label("Shift<(1>2), long long>::call", 20, "Shift<…>::call");
	check_label("(anonymous namespace)::Parser::parse", 15, "…Parser::parse");
	check_label("ns::Table::insert(std::pair<int, int> const&)", 12, "insert(…)");
	check_label("ns::Table::sort<std::greater<int> >", 10, "sort<…>");
	check_label("ns::Table::~Table", 7, "~Table");
	check_label("std::__1::vector<int>::push_back[abi:ne210108]", 12, "push_back");
	check_label("outer::work()::{lambda(int)#1}::operator()", 12, "work()::{la…");
}

static void rust_names_keep_their_own_name(void **state)
{
	check_label("<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop", 30,
		    "alloc::vec::Vec<…>::drop");
	check_label("<rustc_middle::ty::TyCtxt>::lookup", 16, "…TyCtxt::lookup");
	check_label("core::ptr::drop_in_place::<alloc::string::String>", 18, "drop_in_place<…>");
	check_label("app::main::serve::{{closure}}", 20, "serve::{{closure}}");
	check_label("app::call<fn(u8) -> Vec<u8>>::inner", 20, "app::call<…>::inner");
	check_label("core::fmt::write::h0123456789abcdef", 9, "write::h…");
}

static void other_languages_keep_their_own_name(void **state)
{
	check_label("java/util/concurrent/HashMap.putVal", 16, "…HashMap.putVal");
	check_label("Lio/netty/Channel:::write_[j]", 8, "write");
	check_label("net/http.(*conn).serve.func1", 12, "serve.func1");
	check_label("JS:*fib /opt/app/a.js:1:13_[j]", 12, "JS:*fib /op…");
	check_label("handle (app/server.py:12)", 10, "handle (…)");
	check_label("inflate_fast.part.0.cold", 14, "inflate_fast.…");
	check_label("[libz.so.1.2.13]", 9, "[libz.so…");
}

static void module_and_position_go_before_the_name_does(void **state)
{
	check_label("libc.so.6`qsort_[i]:/src/msort.c:44", 40, "libc.so.6`qsort:/src/msort.c:44");
	check_label("libc.so.6`qsort_[i]:/src/msort.c:44", 20, "qsort");
}

static void wide_characters_take_two_columns(void **state)
{
	check_label("関数の名前", 10, "関数の名前");
	check_label("関数の名前", 9, "関数の名…");
	check_label("größe", 5, "größe");
}

static void any_name_gives_valid_text_that_fits(void **state)
{
	static const char *const pieces[] = { "::",       "<",    ">",  "(",    ")",    "{",
					      "}",        "[",    "]",  " as ", ".",    "/",
					      "operator", "name", "関", "\t",   "\xff", "_[k]",
					      ":f:1",     "`",    "->" };
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		struct buf frame = { 0 }, label = { 0 };
		struct arena arena = { 0 };
		size_t columns = random_below(&seed, 40);

		for (uint32_t n = random_below(&seed, round % 100 ? 16 : 3000); n; n--)
			buf_add(&frame, str_from(PICK(&seed, pieces)));

		struct name name =
			name_describe(buf_str(&frame), &(struct frame_kinds){ 0 }, NULL, &arena);
		label_add(&label, name.text, name.brief, columns);
		assert_in_range(label_columns(buf_str(&label), 1000), 0, columns);
		assert_int_equal(label.len > 0, columns >= 3 && frame.len > 0);
		for (struct str rest = buf_str(&label); rest.len;)
			assert_in_range(utf8_next(&rest), ' ', 0xfffd);
		buf_deinit(&frame);
		buf_deinit(&label);
		arena_deinit(&arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_label_gives_up_the_least_useful_part_first),
		cmocka_unit_test(cpp_names_keep_their_own_name),
		cmocka_unit_test(rust_names_keep_their_own_name),
		cmocka_unit_test(other_languages_keep_their_own_name),
		cmocka_unit_test(module_and_position_go_before_the_name_does),
		cmocka_unit_test(wide_characters_take_two_columns),
		cmocka_unit_test(any_name_gives_valid_text_that_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
