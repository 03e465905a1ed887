#include "demangle/shorten.h"

#include "lib/names/brackets.h"
#include "lib/names/frame.h"

#define ELLIPSIS "\xe2\x80\xa6"

/*
 * Arguments follow a name. Any other '<' starts a part of the name itself, as in Rust's
 * "<T as Trait>::f", Java's "Foo::<init>" and Python's "py::<module>".
 */
static bool opens_arguments(struct str name, size_t at)
{
	static const char *const parts_of_names[] = { "<impl ",  "<init>",   "<clinit>",
						      "<lambda", "<unnamed", "<anonymous" };
	struct str before = str_take(name, at);

	if (str_ends_with(before, STR("::"))) {
		for (size_t i = 0; i < ARRAY_LEN(parts_of_names); i++) {
			if (str_starts_with(str_skip(name, at), str_from(parts_of_names[i])))
				return false;
		}
		return !str_equal(before, STR("py::"));
	}
	if (!at)
		return false;

	/* The signs that can end an operator's name, an ABI tag or a closure. */
	char last = name.ptr[at - 1];
	size_t signs = 0;
	while (signs < at && signs < 4 && name.ptr[at - signs - 1] &&
	       strchr("<>=!+-*/%^&|~,()[] ", name.ptr[at - signs - 1]))
		signs++;
	return is_name_char(last) || last == ']' || last == '}' ||
	       str_ends_with(str_take(name, at - signs), STR("operator"));
}

/* As in "f!(int)". */
static bool opens_d_arguments(struct str name, size_t at)
{
	return at > 1 && name.ptr[at - 1] == '!' && is_name_char(name.ptr[at - 2]) &&
	       !str_ends_with(str_take(name, at), STR("operator!"));
}

void shorten_name(struct buf *buf, struct str name)
{
	size_t copied = 0;

	for (size_t at = 0; at < name.len; at++) {
		size_t token = brackets_operator_len(name, at);

		if (token) {
			at += token - 1;
			continue;
		}
		if (name.ptr[at] == '[' && at &&
		    (token = frame_version_tag_len(str_skip(name, at)))) {
			buf_add(buf, str_between(name.ptr + copied, name.ptr + at));
			copied = at + token;
			/* "operator< <int>" */
			if (name.ptr[at - 1] == '<' && copied < name.len && name.ptr[copied] == '<')
				buf_add_char(buf, ' ');
			at = copied - 1;
			continue;
		}
		if (!(name.ptr[at] == '<' && opens_arguments(name, at)) &&
		    !(name.ptr[at] == '(' && opens_d_arguments(name, at)))
			continue;

		size_t close = brackets_find_closing(name, at);
		if (!close)
			break;
		if (close > at + 1) {
			buf_add(buf, str_between(name.ptr + copied, name.ptr + at + 1));
			buf_add(buf, STR(ELLIPSIS));
			copied = close;
		}
		at = close;
	}
	buf_add(buf, str_skip(name, copied));
}
