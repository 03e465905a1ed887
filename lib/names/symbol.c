#include "lib/names/symbol.h"

#include "lib/names/brackets.h"

static bool ends_with_word(struct str text, struct str word)
{
	return str_cut_suffix(&text, word) && (!text.len || !is_name_char(str_end(text)[-1]));
}

/*
 * V8 names a regular expression's code after its pattern: "RegExp:x(a|b)", or in later versions
 * "RegExp.< src: 'x(a|b)' flags: ''". "RegExp::exec(int)" is C++.
 */
static bool is_regexp(struct str symbol)
{
	if (!str_cut_prefix(&symbol, STR("RegExp")))
		return false;
	if (str_cut_prefix(&symbol, STR("::")))
		return symbol.len && !is_name_char(*symbol.ptr) && *symbol.ptr != '~';
	return str_starts_with(symbol, STR(":")) || str_find(symbol, STR(" src: '"));
}

/* V8 puts the kind of code first: "JS:*f /a.js:1:2". */
static bool is_javascript(struct str symbol)
{
	size_t len = str_span(symbol, is_alpha);

	return is_regexp(symbol) || (len && len + 1 < symbol.len && symbol.ptr[len] == ':' &&
				     symbol.ptr[len + 1] != ':');
}

/* Cuts what names a variant of the function: "@plt", " [clone .cold]", .NET's "[Tier1]". */
static struct str without_variant(struct str symbol)
{
	const char *close = str_find_last_char(symbol, ')');

	for (const char *at = close; at && at < str_end(symbol); at++) {
		if (*at == '@' || *at == '[')
			return str_trim_right(str_between(symbol.ptr, at));
	}
	return symbol;
}

static bool cut_qualifier(struct str *text)
{
	static const char *const words[] = { "const",    "volatile", "restrict",
					     "noexcept", "throw",    "transaction_safe" };
	const char *open = brackets_last_group(*text);
	struct str head = open ? str_between(text->ptr, open) : *text;

	if (str_cut_suffix(text, STR("&")))
		return true;
	for (size_t i = 0; i < ARRAY_LEN(words); i++) {
		struct str rest = head;

		if (str_cut_suffix(&rest, str_from(words[i])) && rest.len &&
		    (str_end(rest)[-1] == ' ' || str_end(rest)[-1] == ')')) {
			*text = rest;
			return true;
		}
	}
	return false;
}

/* Whether the parenthesised group that follows name can be its parameter list. */
static bool takes_parameters(struct str name, struct str group)
{
	if (!name.len || strchr(" .:", str_end(name)[-1]) || ends_with_word(name, STR("decltype")))
		return false;
	if (str_equal(group, STR("()")) && ends_with_word(name, STR("operator")))
		return false;
	if (!str_ends_with(name, STR(")")) || str_ends_with(name, STR("operator()")))
		return true;
	/* A conversion to a type such as "void (*)(int)" ends in a group, and takes nothing. */
	return str_equal(group, STR("()")) && str_find(name, STR("operator ")) &&
	       !str_ends_with(name, STR("*)")) && !str_ends_with(name, STR("&)"));
}

/* A pattern that ends as a call does, "RegExp:a(b)", loses that group, as in stackcollapse-perf.pl.
 */
static bool may_have_parameters(struct str symbol)
{
	if (!is_regexp(symbol))
		return str_find_char(symbol, ')');

	const char *open = brackets_last_group(symbol);
	return open && is_name_char(open[-1]);
}

void symbol_add_without_parameters(struct buf *buf, struct str symbol)
{
	if (may_have_parameters(symbol)) {
		struct str function = is_javascript(symbol) ? symbol : without_variant(symbol);
		struct str text = function;

		while (cut_qualifier(&text))
			text = str_trim_right(text);

		const char *open = brackets_last_group(text);
		if (open && takes_parameters(str_between(text.ptr, open),
					     str_between(open, str_end(text)))) {
			buf_add(buf, str_between(text.ptr, open));
			symbol = str_skip(symbol, function.len);
		}
	}
	buf_add(buf, symbol);
}

/* "Lorg/x/C;.f" or "Lorg/x/C;::f" */
static bool has_class_descriptor(struct str symbol)
{
	const char *end = str_starts_with(symbol, STR("L")) ? str_find_char(symbol, ';') : NULL;

	return end && !str_find_char(str_between(symbol.ptr, end), ' ') &&
	       !is_javascript(str_between(symbol.ptr, end));
}

bool symbol_is_java(struct str symbol, bool is_jit, bool in_jvm)
{
	if (has_class_descriptor(symbol))
		return true;
	if (!(is_jit || in_jvm) || is_javascript(symbol) || str_find(symbol, STR("operator->")))
		return false;
	/* The JVM's own C++ is not Java, and has no package paths. */
	if (in_jvm)
		return is_jit || str_find_char(symbol, '/');
	/* Without descriptors, perf-map-agent writes "org.x.C::f->org.x.D::g". */
	return str_find(symbol, STR("->")) && str_find(symbol, STR("::")) &&
	       !str_find_char(symbol, ' ');
}

struct str symbol_next_java_method(struct str *chain, bool in_jvm)
{
	const char *arrow = str_find(*chain, STR("->"));
	struct str method = arrow ? str_between(chain->ptr, arrow) : *chain;
	const char *signature = str_find_char(method, '(');

	*chain = str_skip(*chain, method.len + (arrow ? 2 : 0));
	/* The JVM has stubs with names such as "StubRoutines (1)". */
	if (signature && signature > method.ptr && signature[-1] != ' ')
		method = str_between(method.ptr, signature);
	if (in_jvm && str_find_char(method, '/'))
		str_cut_prefix(&method, STR("L"));
	return method;
}

static struct str file_name(struct str path)
{
	str_cut_suffix(&path, STR(" (deleted)"));
	return str_basename(path);
}

bool module_is_kernel(struct str path)
{
	struct str name = file_name(path);

	if (str_starts_with(path, STR("[")))
		return !str_find(path, STR("unknown"));
	(void)(str_cut_suffix(&name, STR(".xz")) || str_cut_suffix(&name, STR(".zst")) ||
	       str_cut_suffix(&name, STR(".gz")));
	return str_ends_with(name, STR(".ko")) || str_ends_with(name, STR("vmlinux")) ||
	       str_starts_with(name, STR("vmlinux-")) || str_starts_with(name, STR("vmlinux.")) ||
	       str_starts_with(path, STR("bpf_prog_"));
}

bool module_is_user_area(struct str path)
{
	static const char *const prefixes[] = { "[vdso",     "[vsyscall]", "[vectors]",
						"[sigpage]", "[uprobes",   "[heap]",
						"[stack",    "[anon",      "[JIT" };

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		if (str_starts_with(path, str_from(prefixes[i])))
			return true;
	}
	return false;
}

bool symbol_is_operator_new(struct str symbol)
{
	return str_starts_with(symbol, STR("_Znw")) || str_starts_with(symbol, STR("_Zna"));
}

bool symbol_is_python(struct str symbol)
{
	if (!str_cut_prefix(&symbol, STR("py::")))
		return false;
	str_split(&symbol, ':');
	return symbol.len && symbol.ptr[0] != ':';
}

bool module_is_jit(struct str path)
{
	struct str name = file_name(path);

	if (str_cut_prefix(&name, STR("perf-")))
		return str_cut_suffix(&name, STR(".map")) && str_all(name, is_digit);
	if (str_starts_with(name, STR("jit-")) && str_ends_with(name, STR(".dump")))
		return true;
	return str_starts_with(name, STR("jitted-")) && str_ends_with(name, STR(".so"));
}
