#include "lib/formats/packed.h"

#include "lib/encoding/protobuf.h"
#include "lib/encoding/zlib_base64.h"
#include "lib/formats/packed_times.h"

static void add_weight(struct buf *buf, struct weight weight, unsigned flags)
{
	proto_add_varint(buf, weight.whole);
	if (flags & PACKED_FRACTIONS)
		proto_add_varint(buf, weight.fraction);
}

static unsigned flags_of(const struct profile *profile, bool reversed)
{
	unsigned flags = (profile->differential ? PACKED_DIFFERENTIAL : 0) |
			 (profile->time_order ? PACKED_TIME_ORDER : 0) |
			 (reversed ? PACKED_REVERSED : 0);

	vec_foreach (stack, &profile->stacks) {
		if (stack->weight.fraction || stack->before.fraction)
			flags |= PACKED_FRACTIONS;
	}
	return flags;
}

static void fill_sections(const struct outline *outline, unsigned flags, struct buf *sections)
{
	uint32_t names_used = 0;

	vec_foreach (name, &outline->names) {
		buf_add(&sections[SECTION_NAMES], *name);
		buf_add_char(&sections[SECTION_NAMES], '\n');
	}
	vec_foreach (frame, &outline->frames) {
		bool is_new = *frame == names_used;

		proto_add_varint(&sections[SECTION_FRAMES], is_new ? 0 : *frame + 1);
		names_used += is_new;
	}
	vec_foreach (step, &outline->steps) {
		proto_add_varint(&sections[SECTION_STEPS], step->drop);
		proto_add_varint(&sections[SECTION_STEPS], step->add);
		add_weight(&sections[SECTION_WEIGHTS], step->stack->weight, flags);
		if (flags & PACKED_DIFFERENTIAL)
			add_weight(&sections[SECTION_BEFORE], step->stack->before, flags);
	}
}

static void move_section(struct buf *section, struct buf *bytes)
{
	proto_add_varint(bytes, section->len);
	buf_add(bytes, buf_str(section));
	buf_deinit(section);
}

void packed_write(const struct profile *profile, const struct outline *outline, bool reversed,
		  struct buf *text)
{
	struct buf sections[SECTION_COUNT] = { 0 }, times = { 0 }, bytes = { 0 };
	unsigned flags = flags_of(profile, reversed);

	meta_format(&profile->meta, &sections[SECTION_META]);
	fill_sections(outline, flags, sections);

	proto_add_varint(&bytes, PACKED_VERSION);
	proto_add_varint(&bytes, flags);
	proto_add_varint(&bytes, outline->steps.count);
	proto_add_varint(&bytes, outline->frames.count);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		move_section(&sections[i], &bytes);
	if (profile->timeline.exists && !profile->time_order) {
		packed_times_write(profile, outline, &times);
		move_section(&times, &bytes);
	}
	zlib_base64_encode(buf_str(&bytes), text);
	buf_deinit(&bytes);
}
