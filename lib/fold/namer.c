#include "lib/fold/namer.h"

#include "lib/names/frame.h"
#include "lib/names/symbol.h"

void namer_init(struct namer *namer, const struct fold_settings *settings, struct strtab *names)
{
	*namer = (struct namer){ .settings = settings, .names = names };
}

void namer_deinit(struct namer *namer)
{
	strtab_deinit(&namer->parts);
	strtab_deinit(&namer->combinations);
	vec_deinit(&namer->full_names);
	vec_deinit(&namer->kinds_seen);
	buf_deinit(&namer->text);
}

static uint32_t part_id(struct namer *namer, struct str text)
{
	return strtab_intern(&namer->parts, text) + 1;
}

static struct str part_text(const struct namer *namer, uint32_t id)
{
	return id ? strtab_get(&namer->parts, id - 1) : STR("");
}

static bool is_new_root(const struct namer *namer, struct str name)
{
	vec_foreach (wanted, &namer->settings->skip_after) {
		if (str_equal(name, str_from(*wanted)))
			return true;
	}
	return false;
}

/* Appends the frame, with the name in namer->text, which it empties. */
static void add_named(struct namer *namer, struct frame frame, frame_list *frames)
{
	struct str name = buf_str(&namer->text);

	if (is_new_root(namer, name))
		frame.flags |= FRAME_NEW_ROOT;
	for (char *at = (char *)str_find_char(name, ';'); at && at < str_end(name); at++) {
		if (*at == ';')
			*at = ':';
	}
	if (is_new_root(namer, name))
		frame.flags |= FRAME_NEW_ROOT;
	frame.name = strtab_intern(namer->names, name);
	vec_push(frames, frame);
	namer->text.len = 0;
}

static void add_marker(struct namer *namer, struct str name, frame_list *frames)
{
	struct frame frame = { .name = strtab_intern(namer->names, name), .flags = FRAME_MARKER };

	if (str_equal(name, STR(MARKER_TRUNCATED)))
		frame.flags |= FRAME_TRUNCATED;
	if (str_equal(name, STR(MARKER_OFF_CPU)))
		frame.flags |= FRAME_OFF_CPU;
	if (frame_is_time_gap(name))
		frame.flags |= FRAME_TIME_GAP;
	if (str_equal(name, STR(MARKER_ESTIMATED)))
		frame.flags |= FRAME_ESTIMATED;
	vec_push(frames, frame);
}

static bool is_known(struct str name)
{
	return name.len && !str_equal(name, STR(UNKNOWN_NAME));
}

static void add_unnamed(struct namer *namer, const struct raw_frame *raw, struct frame frame,
			frame_list *frames)
{
	struct buf *text = &namer->text;

	buf_add_char(text, '[');
	buf_add(text, is_known(raw->module) ? str_basename(raw->module) : STR("unknown"));
	if (namer->settings->addrs && raw->address.len) {
		buf_add(text, STR(" <"));
		buf_add(text, raw->address);
		buf_add_char(text, '>');
	}
	buf_add_char(text, ']');
	frame.flags |= FRAME_UNNAMED;
	if (!is_known(raw->module) && str_equal(raw->address, STR("ffffffffffffffff")))
		frame.flags |= FRAME_TRUNCATED | FRAME_CUT_BY_PERF;
	add_named(namer, frame, frames);
}

static void add_java_chain(struct namer *namer, struct str chain, bool in_jvm, struct frame frame,
			   frame_list *frames)
{
	size_t first = frames->count;

	while (chain.len) {
		struct str method = symbol_next_java_method(&chain, in_jvm);

		buf_add(&namer->text, method.len ? method : STR(UNKNOWN_NAME));
		add_named(namer, frame, frames);
		frame.flags |= FRAME_CHAINED;
	}
	for (size_t last = frames->count - 1; first < last; first++, last--) {
		frame = frames->items[first];
		frames->items[first] = frames->items[last];
		frames->items[last] = frame;
	}
}

/* A frame with all that its address and module tell. */
static struct frame locate(struct namer *namer, const struct raw_frame *raw)
{
	const struct fold_settings *settings = namer->settings;
	struct frame frame = { .flags = raw->inlined ? FRAME_INLINED : 0 };
	uint64_t address;

	if (namer_reads_addresses(namer) && str_hex_to_u64(raw->address, &address))
		frame.site = (uint32_t)address;
	if (!raw->module.len)
		return frame;
	frame.flags |= FRAME_HAS_MODULE;
	if (module_is_jit(raw->module))
		frame.flags |= FRAME_JIT;
	else if (module_is_kernel(raw->module))
		frame.flags |= (settings->kernel ? FRAME_KERNEL : 0) |
			       (module_is_user_area(raw->module) ? 0 : FRAME_KERNEL_SPACE);
	if (settings->modules && is_known(raw->module))
		frame.module = part_id(namer, str_basename(raw->module));
	return frame;
}

void namer_add_frames(struct namer *namer, const struct raw_frame *raw, bool in_jvm,
		      frame_list *frames)
{
	if (str_starts_with(raw->symbol, STR("[")) && frame_is_marker(raw->symbol)) {
		add_marker(namer, raw->symbol, frames);
		return;
	}

	struct frame frame = locate(namer, raw);

	if (is_new_root(namer, raw->symbol))
		frame.flags |= FRAME_NEW_ROOT;

	bool has_only_bounds = frame_is_unnamed_function(raw->symbol);
	if (!is_known(raw->symbol) || (has_only_bounds && namer->settings->addrs)) {
		add_unnamed(namer, raw, frame, frames);
	} else if (has_only_bounds) {
		buf_add(&namer->text, raw->symbol);
		frame.flags |= FRAME_UNNAMED;
		add_named(namer, frame, frames);
	} else if (symbol_is_java(raw->symbol, frame.flags & FRAME_JIT, in_jvm)) {
		add_java_chain(namer, raw->symbol, in_jvm, frame, frames);
	} else {
		symbol_add_without_parameters(&namer->text, raw->symbol);
		add_named(namer, frame, frames);
	}
}

uint32_t namer_position(struct namer *namer, struct str text)
{
	struct str line = text;
	struct str file = str_split(&line, ':');
	uint64_t number;

	if (!namer->settings->srcline)
		return 0;
	namer->any_position = true;
	/* A position must read back as one, so its file has no ':', nor a ';' to become one. */
	if (!str_to_u64(line, &number) || !number || !file.len || str_equal(file, STR("??")) ||
	    str_all(file, is_digit) || str_find_char(file, ';'))
		return 0;
	return part_id(namer, text);
}

static enum frame_mark mark_of(const struct fold_settings *settings, uint32_t flags)
{
	if ((flags & FRAME_CHAINED) || (settings->mark_inlined && (flags & FRAME_INLINED)))
		return MARK_INLINED;
	if (settings->kernel && (flags & FRAME_KERNEL))
		return MARK_KERNEL;
	return settings->jit && (flags & FRAME_JIT) ? MARK_JIT : MARK_NONE;
}

static uint32_t join_parts(struct namer *namer, const struct frame *frame, enum frame_mark mark)
{
	struct frame_parts parts = {
		.module = part_text(namer, frame->module),
		.name = strtab_get(namer->names, frame->name),
		.mark = mark,
		.line = part_text(namer, frame->position),
	};

	/* Some JIT agents mark their own names. */
	if (frame_split(parts.name).mark)
		parts.mark = MARK_NONE;
	/* "name::file:1" would not read back as a position. */
	if (parts.mark || !str_ends_with(parts.name, STR(":")))
		parts.file = str_split(&parts.line, ':');
	frame_join(&namer->text, &parts);

	uint32_t name = strtab_intern(namer->names, buf_str(&namer->text));
	namer->text.len = 0;
	return name;
}

static uint32_t full_name(struct namer *namer, const struct frame *frame)
{
	enum frame_mark mark = mark_of(namer->settings, frame->flags);
	const uint32_t key[] = { frame->name, frame->module, frame->position, mark };

	if ((frame->flags & FRAME_MARKER) || !(mark || frame->module || frame->position))
		return frame->name;

	uint32_t id =
		strtab_intern(&namer->combinations, (struct str){ (const char *)key, sizeof(key) });
	if (id == namer->full_names.count)
		vec_push(&namer->full_names, join_parts(namer, frame, mark));
	return namer->full_names.items[id];
}

void namer_decorate(struct namer *namer, struct frame *frames, size_t count)
{
	for (size_t i = count; i--;) {
		struct frame *frame = &frames[i];

		/*
		 * perf also calls a function inlined when only its DWARF name differs from its
		 * symbol's. Then no holder follows, and the caller may be in another module.
		 */
		if ((frame->flags & FRAME_INLINED) && !(frame->flags & FRAME_HAS_MODULE) &&
		    i + 1 < count && frame[1].site == frame->site) {
			frame->module = frame[1].module;
			frame->flags |= frame[1].flags & (FRAME_KERNEL | FRAME_JIT);
		}
		frame->name = full_name(namer, frame);
	}
}

/* A frame's kind is the first of these whose flags it has. */
static const struct {
	uint32_t flags;
	enum frame_mark mark;
} kinds_by_flags[] = {
	{ FRAME_INLINED | FRAME_CHAINED, MARK_INLINED },
	{ FRAME_JIT, MARK_JIT },
	{ FRAME_KERNEL_SPACE, MARK_KERNEL },
	{ 0, MARK_NONE },
};

void namer_note_kinds(struct namer *namer, const struct frame *frames, size_t count)
{
	vec_extend(&namer->kinds_seen, strtab_count(namer->names));

	uint8_t *seen = namer->kinds_seen.items;
	for (const struct frame *frame = frames; count--; frame++) {
		size_t kind = 0;

		while (kinds_by_flags[kind].flags && !(frame->flags & kinds_by_flags[kind].flags))
			kind++;
		seen[frame->name] |= 1 << kind;
	}
}

void namer_add_kinds(const struct namer *namer, struct frame_kinds *kinds)
{
	for (uint32_t name = 0; name < namer->kinds_seen.count; name++) {
		for (size_t kind = 0; kind < ARRAY_LEN(kinds_by_flags); kind++) {
			if (namer->kinds_seen.items[name] >> kind & 1)
				frame_kinds_add(kinds, strtab_get(namer->names, name),
						kinds_by_flags[kind].mark);
		}
	}
}
