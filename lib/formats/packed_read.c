#include "lib/formats/packed.h"

#include "lib/encoding/zlib_base64.h"
#include "lib/formats/packed_times.h"
#include "lib/profile/reshape.h"

#define UNPACKED_SIZE_MAX ((size_t)1 << 30)

struct reader {
	struct profile *profile;
	uint64_t flags;
	struct str sections[SECTION_COUNT]; /* what is left of each */
	VEC(uint32_t) name_ids;
	uint32_t node, depth;
	/* Once this is set, what is read means nothing, but reading stays safe. */
	const char *damage;
};

static uint64_t damaged(struct reader *reader, const char *damage)
{
	if (!reader->damage)
		reader->damage = damage;
	return 0;
}

static uint64_t take_number(struct reader *reader, struct str *bytes)
{
	uint64_t number = 0;

	for (unsigned shift = 0; bytes->len; shift += 7) {
		uint64_t byte = (unsigned char)*bytes->ptr;

		*bytes = str_skip(*bytes, 1);
		if (shift == 63 && byte > 1)
			return damaged(reader, "a number has more than 64 bits");
		number |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	return damaged(reader, "it ends too soon");
}

static struct str take_section(struct reader *reader, struct str *bytes)
{
	uint64_t len = take_number(reader, bytes);

	if (len > bytes->len)
		len = damaged(reader, "a section runs past the end");

	struct str section = str_take(*bytes, len);
	*bytes = str_skip(*bytes, len);
	return section;
}

static struct weight take_weight(struct reader *reader, enum packed_section section)
{
	struct weight weight = weight_of(take_number(reader, &reader->sections[section]));

	if (reader->flags & PACKED_FRACTIONS)
		weight.fraction = take_number(reader, &reader->sections[section]);
	if (weight.fraction >= WEIGHT_ONE)
		weight.fraction = damaged(reader, "a fraction is 1 or more");
	return weight;
}

static uint32_t take_name(struct reader *reader)
{
	uint64_t place = take_number(reader, &reader->sections[SECTION_FRAMES]);
	struct str *names = &reader->sections[SECTION_NAMES];

	if (place > reader->name_ids.count || (!place && !names->len))
		return damaged(reader, "a frame has no name");
	if (place)
		return reader->name_ids.items[place - 1];

	struct str name = str_split(names, '\n');
	if (str_find_char(name, ';'))
		return damaged(reader, "a name holds a ';'");
	vec_push(&reader->name_ids, strtab_intern(&reader->profile->names, name));
	return vec_last(&reader->name_ids);
}

static struct stack take_stack(struct reader *reader)
{
	struct tree *tree = &reader->profile->tree;
	uint64_t drop = take_number(reader, &reader->sections[SECTION_STEPS]);
	uint64_t add = take_number(reader, &reader->sections[SECTION_STEPS]);

	if (drop > reader->depth || add > STACK_FRAMES_MAX - (reader->depth - drop) ||
	    reader->depth - drop + add == 0)
		drop = add = damaged(reader, "a stack has an impossible depth");
	reader->depth += add - drop;
	for (; drop; drop--)
		reader->node = tree_parent(tree, reader->node);
	for (; add && !reader->damage; add--)
		reader->node = tree_child(tree, reader->node, take_name(reader));

	struct stack stack = { .node = reader->node };
	stack.weight = take_weight(reader, SECTION_WEIGHTS);
	if (reader->flags & PACKED_DIFFERENTIAL)
		stack.before = take_weight(reader, SECTION_BEFORE);
	return stack;
}

static int read_profile(struct reader *reader, struct str bytes, struct error *err)
{
	struct profile *profile = reader->profile;
	uint64_t version = take_number(reader, &bytes);

	reader->flags = take_number(reader, &bytes);
	if (version > PACKED_VERSION || reader->flags > PACKED_KNOWN_FLAGS)
		return error_set(err, "it is in a format newer than version %d; upgrade pflame",
				 PACKED_VERSION);
	profile->differential = reader->flags & PACKED_DIFFERENTIAL;
	profile->time_order = reader->flags & PACKED_TIME_ORDER;

	uint64_t stack_count = take_number(reader, &bytes);
	/* The number of frames is for readers that allocate ahead. */
	take_number(reader, &bytes);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		reader->sections[i] = take_section(reader, &bytes);
	for (; stack_count && !reader->damage; stack_count--) {
		struct stack stack = take_stack(reader);

		if (!reader->damage && profile_add(profile, stack, err) < 0)
			return -1;
	}

	/* A seventh section holds times if it starts with one of their two clocks. */
	struct str times = bytes.len && !reader->damage ? take_section(reader, &bytes) : STR("");
	if (times.len && (uint8_t)*times.ptr <= 1 && !packed_times_read(times, profile))
		damaged(reader, "its times are damaged");
	if (reader->damage)
		return error_set(err, "%s", reader->damage);

	struct str meta = str_split(&reader->sections[SECTION_META], '\n');
	if (meta.len && meta_join_line(&profile->meta, meta, err) != META_JOINED)
		return -1;
	return reader->flags & PACKED_REVERSED ? reshape_reverse(profile, err) : 0;
}

int packed_read(struct str text, struct profile *profile, struct error *err)
{
	struct reader reader = { .profile = profile };
	struct buf bytes = { 0 };
	int status = zlib_base64_decode(text, UNPACKED_SIZE_MAX, &bytes, err);

	if (status == 0)
		status = read_profile(&reader, buf_str(&bytes), err);
	vec_deinit(&reader.name_ids);
	buf_deinit(&bytes);
	return status < 0 ? error_set(err, "cannot read the embedded profile: %s", err->text) : 0;
}
