#include "flamegraph/model/names.h"

#include "flamegraph/model/charset.h"
#include "lib/names/label.h"
#include "lib/names/short_name.h"
#include "lib/names/symbol.h"

const char *const name_kind_words[KIND_COUNT] = {
	[KIND_PLAIN] = "function",  [KIND_INLINED] = "inlined", [KIND_JIT] = "JIT",
	[KIND_KERNEL] = "kernel",   [KIND_WAKER] = "waker",     [KIND_OFF_CPU] = "off-CPU",
	[KIND_UNNAMED] = "unnamed", [KIND_MARKER] = "marker",   [KIND_PYTHON] = "Python",
};

static enum name_kind kind_of(struct str raw, const struct frame_parts *parts,
			      const struct frame_kinds *kinds)
{
	if (symbol_is_python(parts->name))
		return KIND_PYTHON;
	switch (parts->mark ? parts->mark : frame_kinds_get(kinds, raw)) {
	case MARK_INLINED:
		return KIND_INLINED;
	case MARK_JIT:
	case MARK_INTERPRETED:
	case MARK_C1:
		return KIND_JIT;
	case MARK_KERNEL:
		return KIND_KERNEL;
	case MARK_WAKER:
		return KIND_WAKER;
	case MARK_NONE:
		break;
	}
	if (str_equal(raw, STR(MARKER_OFF_CPU)))
		return KIND_OFF_CPU;
	if (frame_is_marker(raw) || str_equal(raw, STR("-")) || str_equal(raw, STR("--")))
		return KIND_MARKER;
	if (frame_is_bracketed(parts->name))
		return KIND_UNNAMED;
	return KIND_PLAIN;
}

static struct str shown_text(struct str raw, const struct frame_parts *parts, const char *encoding,
			     struct buf *scratch, struct arena *arena)
{
	scratch->len = 0;
	charset_add_printable(scratch, str_between(raw.ptr, str_end(parts->name)), encoding);
	if (parts->file.len)
		charset_add_printable(scratch, str_between(parts->file.ptr - 1, str_end(raw)),
				      encoding);
	label_shorten(scratch, 0, NAME_SHOWN_MAX);
	if (str_starts_with(raw, buf_str(scratch)))
		return str_take(raw, scratch->len);
	return arena_copy_str(arena, buf_str(scratch));
}

struct name name_describe(struct str raw, const struct frame_kinds *kinds, const char *encoding,
			  struct arena *arena)
{
	struct frame_parts parts = frame_split(raw);
	struct name name = { .raw = raw, .brief = STR(""), .kind = kind_of(raw, &parts, kinds) };
	struct buf scratch = { 0 }, brief = { 0 };

	charset_add_printable(&scratch, parts.name, encoding);
	short_name_add(&brief, buf_str(&scratch));
	name.text = shown_text(raw, &parts, encoding, &scratch, arena);
	if (!str_equal(buf_str(&brief), name.text))
		name.brief = arena_copy_str(arena, buf_str(&brief));
	buf_deinit(&scratch);
	buf_deinit(&brief);
	return name;
}

bool name_is_called(struct str raw, struct str text)
{
	return str_equal(raw, text) || str_equal(frame_split(raw).name, text);
}
