/* Writes samples as perf script prints them. Each site's lines are made once, and kept. */
#include <inttypes.h>

#include "lib/base/clock.h"
#include "lib/fold/perf_frames.h"
#include "lib/symbols/build_line.h"
#include "record/output/format.h"

#define HEADER_RULE "# ========\n"

struct site_text {
	struct str lines;
	struct site_size size;
};

struct stream_writer {
	struct output *out;
	struct naming *naming;
	bool with_positions;
	VEC(struct site_text) sites; /* by index */
	bool awaits_leaf;
	VEC(uint8_t) noted_states; /* by module: with a file, without, or both in turn */
	struct strtab build_lines;
	struct arena arena;
	struct buf text;
};

static void *stream_create(struct output *out, struct naming *naming, bool with_positions)
{
	struct stream_writer *self = xmalloc(sizeof(*self));

	*self = (struct stream_writer){ .out = out,
					.naming = naming,
					.with_positions = with_positions };
	return self;
}

static void stream_destroy(void *state)
{
	struct stream_writer *self = state;

	vec_deinit(&self->sites);
	vec_deinit(&self->noted_states);
	strtab_deinit(&self->build_lines);
	arena_deinit(&self->arena);
	buf_deinit(&self->text);
	free(self);
}

static void add_meta(void *state, const struct meta *meta)
{
	meta_format(meta, &((struct stream_writer *)state)->out->buf);
}

static void add_opening(void *state, const struct meta *meta)
{
	struct stream_writer *self = state;

	output_write(self->out, STR(HEADER_RULE));
	add_meta(self, meta);
	output_write(self->out, STR(HEADER_RULE "#\n"));
}

/* The kernel gives -1 for a thread that is all but gone. */
static void add_id(struct buf *text, uint32_t id)
{
	if (id == UINT32_MAX)
		buf_add(text, STR("-1"));
	else
		buf_add_u64(text, id);
}

static void begin_sample(void *state, const struct queued_sample *sample, struct str comm)
{
	struct stream_writer *self = state;
	struct buf *text = &self->out->buf;

	self->awaits_leaf = true;
	buf_add(text, comm);
	buf_add_char(text, ' ');
	add_id(text, sample->pid);
	buf_add_char(text, '/');
	add_id(text, sample->tid);
	if (sample->cpu != CPU_UNKNOWN) {
		buf_add(text, STR(" ["));
		buf_add_padded(text, sample->cpu, 3);
		buf_add_char(text, ']');
	}
	buf_add_char(text, ' ');
	buf_add_u64(text, sample->time_ns / NS_PER_S);
	buf_add_char(text, '.');
	buf_add_padded(text, sample->time_ns % NS_PER_S / NS_PER_US, 6);
	buf_add(text, STR(": "));
	if (sample->type->has_period) {
		buf_add_u64(text, sample->period);
		buf_add_char(text, ' ');
	}
	format_add_text(text, str_from(sample->type->name));
	buf_add(text, STR(": \n"));
}

static void add_marker(void *state, struct str marker)
{
	struct buf *text = &((struct stream_writer *)state)->out->buf;

	buf_add(text, STR(MARKER_FRAME_START));
	buf_add(text, marker);
	buf_add(text, STR(MARKER_FRAME_END));
}

static void add_position_line(struct buf *text, const struct site *site,
			      const struct source_frame *frame)
{
	buf_add(text, STR("  "));
	if (!format_add_position(text, site, frame)) {
		format_add_text(text, str_basename(str_from(site->label ? site->label->place
									: site->module->path)));
		buf_printf(text, "[%" PRIx64 "]", site->addr);
	}
	buf_add_char(text, '\n');
}

static struct site_text make_text(struct stream_writer *self, const struct site *site)
{
	struct named_site named = naming_look_up(self->naming, site);
	struct buf *text = &self->text;

	text->len = 0;
	for (uint32_t i = 0; i < named.frame_count; i++) {
		const struct source_frame *frame = &named.frames[i];

		buf_printf(text, "\t%16" PRIx64 " ", site->addr);
		if (frame->name.len) {
			format_add_text(text, frame->name);
			buf_printf(text, "+0x%" PRIx64 " (", named.offset);
		} else {
			buf_add(text, STR("[unknown] ("));
		}
		format_add_text(
			text, str_from(i + 1 < named.frame_count ? "inlined" : named.module_path));
		buf_add(text, STR(")\n"));
		if (self->with_positions && site->module->kind != MODULE_UNMAPPED)
			add_position_line(text, site, frame);
	}
	return (struct site_text){ arena_copy_str(&self->arena, buf_str(text)),
				   site_size_of(&named) };
}

/* Now, while its file is open. */
static void note_build(struct stream_writer *self, const struct module *module)
{
	struct buf *text = &self->text;
	uint8_t state = module->naming_elf ? 1 : 2;

	vec_extend(&self->noted_states, (size_t)module->index + 1);
	if (module->kind != MODULE_FILE || (self->noted_states.items[module->index] & state))
		return;
	self->noted_states.items[module->index] |= state;
	text->len = 0;
	buf_add(text, STR(BUILD_LINE_START));
	if (!module->naming_elf)
		buf_add(text, STR(BUILD_UNREAD));
	else if (module->identity.build_id.len)
		build_add_id(text, &module->identity.build_id);
	else
		build_add_file(text, module->naming_elf);
	buf_add(text, STR(" ("));
	format_add_text(text, str_from(module->path));
	buf_add(text, STR(")\n"));
	strtab_intern(&self->build_lines, buf_str(text));
}

static struct site_size add_site(void *state, const struct site *site, uint32_t room)
{
	struct stream_writer *self = state;

	if (self->awaits_leaf)
		note_build(self, site->module);
	self->awaits_leaf = false;
	vec_extend(&self->sites, (size_t)site->index + 1);

	struct site_text *known = &self->sites.items[site->index];
	if (!known->lines.ptr)
		*known = make_text(self, site);
	if (known->size.frame_count <= room)
		buf_add(&self->out->buf, known->lines);
	return known->size;
}

static void end_sample(void *state)
{
	output_write(((struct stream_writer *)state)->out, STR("\n"));
}

/* Comments among the samples would slow readers down. */
static void add_closing(void *state, const struct meta *meta)
{
	struct stream_writer *self = state;

	for (uint32_t i = 0; i < strtab_count(&self->build_lines); i++)
		output_write(self->out, strtab_get(&self->build_lines, i));
	add_meta(self, meta);
}

const struct sample_format format_stream = {
	.create = stream_create,
	.destroy = stream_destroy,
	.open = add_opening,
	.begin_sample = begin_sample,
	.add_marker = add_marker,
	.add_site = add_site,
	.end_sample = end_sample,
	.close = add_closing,
};
