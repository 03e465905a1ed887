/* Mending and shortening names that are demangled already. */
#include "demangle/rust_cleanup.h"
#include "demangle/shorten.h"
#include "tests/unit/unit.h"

typedef void rewrite_fn(struct buf *buf, struct str name);

/* Also checks that the result is final. */
static void check(rewrite_fn *rewrite, const char *name, const char *expected)
{
	struct buf buf = { 0 };

	rewrite(&buf, str_from(name));
	assert_str_is(buf_str(&buf), expected);
	buf.len = 0;
	rewrite(&buf, str_from(expected));
	assert_str_is(buf_str(&buf), expected);
	buf_deinit(&buf);
}

static void check_unchanged(rewrite_fn *rewrite, const char *name)
{
	check(rewrite, name, name);
}

static void escapes_are_undone(void **state)
{
	check(rust_cleanup,
	      "_$LT$alloc..vec..Vec$LT$T$GT$$u20$as$u20$core..ops..Drop$GT$::drop::h0123456789abcdef",
	      "<alloc::vec::Vec<T> as core::ops::Drop>::drop");
	check(rust_cleanup, "std::rt::lang_start::_$u7b$$u7b$closure$u7d$$u7d$",
	      "std::rt::lang_start::{{closure}}");
	check(rust_cleanup, "f$LT$$LP$$RF$a$C$$BP$b$SP$$RP$$GT$", "f<(&a,*b@)>");
	check(rust_cleanup, "caf$ue9$$u4e2d$$u1f600$::h0123456789abcdef", "café中😀");
	check(rust_cleanup, "a$u0a$$XX$$ud800$::h0123456789abcdef", "a$u0a$$XX$$ud800$");
}

static void hashes_and_disambiguators_go(void **state)
{
	check(rust_cleanup, "core::fmt::write::h0123456789abcdef", "core::fmt::write");
	check(rust_cleanup, "a::b::h0123456789abcdef.llvm.123", "a::b");
	check(rust_cleanup, "a::b::h0123456789abcdef@plt", "a::b@plt");
	check(rust_cleanup, "<fn(...) as T>::f::h0123456789abcdef", "<fn(...) as T>::f");
	check(rust_cleanup, "<[u8] as core[846817f741e54dfd]::fmt::Debug>::fmt",
	      "<[u8] as core::fmt::Debug>::fmt");
}

static void other_languages_are_not_cleaned_up(void **state)
{
	check_unchanged(rust_cleanup, "type..eq.main.T");
	check_unchanged(rust_cleanup, "Outer$C$1.run");
	check_unchanged(rust_cleanup, "Lscala/Foo$LT$1:::apply");
	check_unchanged(rust_cleanup, "printf(char const*, ...)");
	check_unchanged(rust_cleanup, "name[abi:cxx11]::x");
	check_unchanged(rust_cleanup, "a::h0123456789abcde");
	check_unchanged(rust_cleanup, "a::h0123456789abcdef0");
	check_unchanged(rust_cleanup, "a::h0123456789abcdefg");
	check_unchanged(rust_cleanup, "::h0123456789abcdef");
}

static void cxx_arguments_fold(void **state)
{
	check(shorten_name, "std::map<int, std::vector<int> >::at<long>", "std::map<…>::at<…>");
	check(shorten_name, "f[abi:cxx11]<int>(std::less<>)", "f[abi:cxx11]<…>(std::less<>)");
	check(shorten_name, "f<((1)>(2)), (1)<(2), (1)>>(2), (1)>=(2)>::g", "f<…>::g");
	check(shorten_name, "async<function<void ()>>(int)", "async<…>(int)");
	check(shorten_name, "f<&A::operator<, &A::operator-> >::g", "f<…>::g");
	check(shorten_name, "f::{lambda(A<int>)#1}::operator()<int>",
	      "f::{lambda(A<…>)#1}::operator()<…>");
}

static void operators_are_not_brackets(void **state)
{
	static const char *const signs[] = { "<",  "<<", "<=",  "<<=", "<=>", ">",  ">>",
					     ">=", "->", "->*", "==",  "[]",  "--", "!" };

	for (size_t i = 0; i < ARRAY_LEN(signs); i++) {
		char *name = xasprintf("A<int>::operator%s <long>(B<int>)", signs[i]);
		char *expected = xasprintf("A<…>::operator%s <…>(B<…>)", signs[i]);

		check(shorten_name, name, expected);
		free(name);
		free(expected);
	}
	check(shorten_name, "operator<<(A<int>&, B<int>)", "operator<<(A<…>&, B<…>)");
	check(shorten_name, "operator<<<char>", "operator<<<…>");
	check(shorten_name, "operator<<char>", "operator<<…>");
	check(shorten_name, "operator>><char>", "operator>><…>");
	check(shorten_name, "my_operator<int>::f", "my_operator<…>::f");
	check(shorten_name, "A::operator B<int>", "A::operator B<…>");
	check_unchanged(shorten_name, "A::operator!(int)");
}

static void rust_keeps_its_qualified_paths(void **state)
{
	check(shorten_name, "<Vec<T> as Extend<T>>::extend::<I>",
	      "<Vec<…> as Extend<…>>::extend::<…>");
	check(shorten_name, "<<A<T> as B>::C as D>::f", "<<A<…> as B>::C as D>::f");
	check(shorten_name, "ptr::<impl Eq for Box<T>>::eq", "ptr::<impl Eq for Box<…>>::eq");
	check(shorten_name, "call::<fn(u8) -> Option<u8>, '>'>::{closure#0}",
	      "call::<…>::{closure#0}");
	check(shorten_name, "<fn() -> A<u8> as F>::call", "<fn() -> A<…> as F>::call");
	check_unchanged(shorten_name, "<&mut <T as A>::B as C>::f");
}

static void d_arguments_fold(void **state)
{
	check(shorten_name, "std.conv.to!(const(char)[], \")\", '(').to(int)",
	      "std.conv.to!(…).to(int)");
}

static void other_brackets_stay(void **state)
{
	check_unchanged(shorten_name, "<module>");
	check_unchanged(shorten_name, "py::<listcomp>:/a.py");
	check_unchanged(shorten_name, "java/lang/String::<init>");
	check_unchanged(shorten_name, "JS:*<anonymous> /a.js:1:2");
	check(shorten_name, "a<b>::cut<short, c<d>", "a<…>::cut<short, c<d>");
}

/* Each name has a block of its own, so that ASan sees a read past either end. */
static void any_name_survives(void **state)
{
	static const char *const pieces[] = { "<", ">", "(", ")",  "operator", "::", "a", "-",
					      "!", "'", "$", "LT", "$u20$",    "[",  "]", "\"" };
	struct buf name = { 0 }, out = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 50000; round++) {
		name.len = 0;
		for (uint32_t n = 1 + random_below(&seed, 10); n; n--)
			buf_add(&name, str_from(PICK(&seed, pieces)));

		char *exact = memcpy(xmalloc(name.len), name.data, name.len);
		out.len = 0;
		rust_cleanup(&out, (struct str){ exact, name.len });
		assert_in_range(out.len, 1, name.len);
		out.len = 0;
		shorten_name(&out, (struct str){ exact, name.len });
		assert_int_equal(out.data[0], name.data[0]);
		assert_int_equal(out.data[out.len - 1], name.data[name.len - 1]);
		free(exact);
	}
	buf_deinit(&name);
	buf_deinit(&out);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escapes_are_undone),
		cmocka_unit_test(hashes_and_disambiguators_go),
		cmocka_unit_test(other_languages_are_not_cleaned_up),
		cmocka_unit_test(cxx_arguments_fold),
		cmocka_unit_test(operators_are_not_brackets),
		cmocka_unit_test(rust_keeps_its_qualified_paths),
		cmocka_unit_test(d_arguments_fold),
		cmocka_unit_test(other_brackets_stay),
		cmocka_unit_test(any_name_survives),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
