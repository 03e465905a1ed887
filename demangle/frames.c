#include "demangle/frames.h"

#include "lib/names/frame.h"

struct frame {
	struct frame_parts parts;
	struct str symbol; /* within parts.name; "@plt", a version or an offset may follow it */
	uint32_t symbol_id;
};

static struct frame ask(struct demangler *demangler, struct str text)
{
	struct frame frame = { .parts = frame_split(text) };
	struct str name = frame.parts.name;
	size_t len = 0;

	/* Identifiers may be in UTF-8. */
	while (len < name.len &&
	       (is_symbol_char(name.ptr[len]) || (unsigned char)name.ptr[len] >= 0x80))
		len++;
	frame.symbol = str_take(name, len);
	frame.symbol_id = demangler_ask(demangler, &frame.symbol);
	return frame;
}

static void add_name(struct demangler *demangler, struct buf *buf, const struct frame *frame)
{
	struct str whole = frame->parts.name;

	if (frame->symbol_id == SYMBOL_NONE) {
		demangler_add_tidy(demangler, buf, whole);
		return;
	}

	struct str name = demangler->worker.names.items[frame->symbol_id];
	if (name.len) {
		buf_add(buf, str_between(whole.ptr, frame->symbol.ptr));
		demangler_add_tidy(demangler, buf, name);
		buf_add(buf, str_between(str_end(frame->symbol), str_end(whole)));
	} else if (str_end(frame->symbol) < str_end(whole) &&
		   strchr(":<", *str_end(frame->symbol))) {
		/* Demangled already, and only starts like a symbol: "_Rb_tree<int>::find". */
		demangler_add_tidy(demangler, buf, whole);
	} else {
		buf_add(buf, whole);
	}
}

static int rename_frames(struct demangler *demangler, struct profile *profile,
			 const struct frame *frames, struct error *err)
{
	uint32_t count = strtab_count(&profile->names);
	uint32_t *name_map = xcalloc(count, sizeof(*name_map));
	struct buf name = { 0 }, text = { 0 };
	bool changed = false;
	int status = 0;

	for (uint32_t id = 0; id < count; id++) {
		struct frame_parts parts = frames[id].parts;

		if (frames[id].symbol_id != SYMBOL_NONE &&
		    (status = worker_reach(&demangler->worker, frames[id].symbol_id, err)) < 0)
			break;
		name.len = text.len = 0;
		add_name(demangler, &name, &frames[id]);
		name_map[id] = id;
		if (str_equal(buf_str(&name), parts.name))
			continue;
		parts.name = buf_str(&name);
		frame_join(&text, &parts);
		name_map[id] = strtab_intern(&profile->names, buf_str(&text));
		changed = true;
	}
	if (status == 0 && changed)
		status = profile_rename(profile, name_map, err);
	buf_deinit(&name);
	buf_deinit(&text);
	free(name_map);
	return status;
}

int demangle_frames(struct demangler *demangler, struct profile *profile, struct error *err)
{
	struct frame *frames = xcalloc(strtab_count(&profile->names), sizeof(*frames));

	for (uint32_t id = 0; id < strtab_count(&profile->names); id++)
		frames[id] = ask(demangler, strtab_get(&profile->names, id));

	int status = rename_frames(demangler, profile, frames, err);
	free(frames);
	return status;
}
