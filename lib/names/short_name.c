#include "lib/names/short_name.h"

#include <sys/param.h>

#include "lib/names/brackets.h"
#include "lib/names/frame.h"
#include "lib/names/label.h"

/* In bytes. No label is wide enough to show more. */
#define SCOPES_MAX 512
#define OWN_NAME_MAX 512
/* The longest bracketed text that is a name in itself, like "(anonymous namespace)". */
#define KEPT_GROUP_MAX 48
#define RUST_HASH_DIGITS 16

struct writer {
	struct buf *brief;
	size_t start;
	/* Until something shows that it is not Java's or Go's, a name has scopes at '.' and '/'. */
	bool may_be_dotted;
};

static bool is_word(char c)
{
	return is_alpha(c) || is_digit(c) || c == '_' || c == '$';
}

static size_t word_len(struct str text)
{
	size_t len = 0;

	while (len < text.len && is_word(text.ptr[len]))
		len++;
	return len;
}

/* The length of the word, operator or bracketed group that starts the text, which is not empty. */
static size_t token_len(struct str text)
{
	if (brackets_is_opening(text.ptr[0])) {
		size_t close = brackets_find_closing(text, 0);

		return close ? close + 1 : text.len;
	}

	size_t len = brackets_operator_len(text, 0);
	return len ? len : MAX(word_len(text), 1);
}

static struct str written(const struct writer *writer)
{
	return str_skip(buf_str(writer->brief), writer->start);
}

static void add_group(struct writer *writer, struct str group)
{
	struct str before = written(writer);
	char opening = group.ptr[0], last = before.len ? str_end(before)[-1] : SHORT_NAME_BREAK;
	bool is_arguments = (opening == '<' || opening == '(') && last != SHORT_NAME_BREAK;

	if (frame_version_tag_len(group))
		return;
	/* Rust's "name::<T>" belongs to the name. */
	if (opening == '<' && str_ends_with(before, STR("::\t")) &&
	    !str_starts_with(group, STR("<impl "))) {
		writer->brief->len -= strlen("::\t");
		is_arguments = true;
	}
	if (group.len <= (is_arguments ? strlen("<T>") : KEPT_GROUP_MAX) ||
	    (opening == '[' && !is_word(last))) {
		buf_add(writer->brief, group);
		return;
	}
	buf_add_char(writer->brief, opening);
	buf_add(writer->brief, STR(ELLIPSIS));
	buf_add_char(writer->brief, brackets_closing_of(opening));
}

/* Whether what follows a "::" says nothing without the scope before it. */
static bool needs_its_scope(struct str before, struct str rest)
{
	struct str word = str_take(rest, word_len(rest));

	if (str_cut_prefix(&word, STR("h")) && word.len == RUST_HASH_DIGITS)
		return str_all(word, is_hex);
	if (str_starts_with(rest, STR("operator()")))
		return str_ends_with(before, STR("}::")) ||
		       (before.len > 2 && is_digit(str_end(before)[-3]));
	return !rest.len || rest.ptr[0] == '{' || str_starts_with(rest, STR("$_"));
}

/* Whether what follows a '.' is a compiler's suffix, a file's, or Go's name for a closure. */
static bool is_suffix(struct str rest)
{
	static const char *const suffixes[] = {
		"cold", "part", "isra", "constprop", "llvm", "lto_priv", "localalias", "__uniq",
		"so",   "js",   "mjs",  "py",        "rb",   "php",      "lua",        "pl",
	};
	struct str word = str_take(rest, word_len(rest));

	for (size_t i = 0; i < ARRAY_LEN(suffixes); i++) {
		if (str_equal(word, str_from(suffixes[i])))
			return true;
	}
	str_cut_prefix(&word, STR("func"));
	return !rest.len || str_all(word, is_digit);
}

static void add_path(struct writer *writer, struct str rest)
{
	while (rest.len) {
		char c = rest.ptr[0];
		size_t len = token_len(rest);
		bool ends_scope = false;

		/* In Java's "Lpkg/Class:::method", the first colon was a ';'. */
		if (str_starts_with(rest, STR("::")))
			len = str_starts_with(rest, STR(":::")) ? 3 : 2;

		struct str token = str_take(rest, len);
		rest = str_skip(rest, len);
		if (brackets_is_opening(c))
			add_group(writer, token);
		else
			buf_add(writer->brief, token);

		if (c == ':' && len > 1)
			ends_scope = !needs_its_scope(written(writer), rest);
		else if (c == '.' || c == '/')
			ends_scope = writer->may_be_dotted && !is_suffix(rest);
		if (ends_scope)
			buf_add_char(writer->brief, SHORT_NAME_BREAK);
		if (c == ' ' || (c == ':' && !str_starts_with(rest, STR("."))))
			writer->may_be_dotted = false;
	}
}

/* Of Rust's "<Type as Trait>::method", the type says most. Returns what is left to add. */
static struct str add_self_type(struct writer *writer, struct str name)
{
	if (!str_starts_with(name, STR("<")))
		return name;

	size_t len = token_len(name);
	if (!str_starts_with(str_skip(name, len), STR("::")))
		return name;

	struct str inside = str_skip(str_take(name, len - 1), 1), rest = inside;
	while (rest.len && !str_starts_with(rest, STR(" as ")))
		rest = str_skip(rest, token_len(rest));
	add_path(writer, str_between(inside.ptr, rest.ptr));
	return str_skip(name, len);
}

/* The JVM's perf map has "TYPE package.Class.method(ARGUMENTS)", where the type says least. */
static struct str skip_java_return_type(struct str name)
{
	struct str rest = name, type = str_split(&rest, ' '), arguments = rest;
	struct str method = str_split(&arguments, '(');

	if (!str_ends_with(arguments, STR(")")) || !str_find_char(method, '.') ||
	    str_find_char(method, ' ') || str_find_char(type, '(') ||
	    str_find_char(str_between(name.ptr, str_end(method)), ':'))
		return name;
	return rest;
}

static void limit_length(const struct writer *writer)
{
	struct buf *brief = writer->brief;
	const char *last_break = str_find_last_char(written(writer), SHORT_NAME_BREAK);
	size_t own_start = last_break ? (size_t)(last_break + 1 - brief->data) : writer->start;

	label_shorten(brief, own_start, OWN_NAME_MAX);
	if (own_start - writer->start <= SCOPES_MAX)
		return;

	/* What is left starts with the ellipsis as a scope of its own. */
	const char *kept = rawmemchr(brief->data + own_start - SCOPES_MAX / 2, SHORT_NAME_BREAK);
	struct str tail = str_between(kept, brief->data + brief->len);

	brief->len = writer->start;
	buf_add(brief, STR(ELLIPSIS));
	memmove(brief->data + brief->len, tail.ptr, tail.len);
	brief->len += tail.len;
}

void short_name_add(struct buf *brief, struct str name)
{
	struct writer writer = { brief, brief->len, .may_be_dotted = true };

	add_path(&writer, add_self_type(&writer, skip_java_return_type(name)));
	limit_length(&writer);
}
