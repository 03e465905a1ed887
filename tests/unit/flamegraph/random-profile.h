/* Seeded profiles whose names hold any bytes, and much of what XML treats specially. */
#pragma once

#include "tests/unit/unit.h"

#include "lib/profile/profile.h"

/* Never adds a ';' or a newline; nor a NUL, if it is for an argument. */
static inline void add_awkward_text(struct buf *text, uint64_t *seed, bool is_argument)
{
	static const char *const pieces[] = {
		"<",   ">",       "&",    "\"",        "'",  "]]>",          "--",
		"-->", "<script", "\r",   "\t",        "::", "\xef\xbf\xbe", "\xed\xa0\x80",
		"é",   "関",      "_[k]", ":file.c:1", " 1", "\xef\xbb\xbf", "\xf0\x9f\x94",
	};

	for (uint32_t count = random_below(seed, 6); count; count--) {
		char byte = (char)random_below(seed, 256);

		if (random_below(seed, 2))
			buf_add(text, str_from(PICK(seed, pieces)));
		else if (byte != ';' && byte != '\n' && (byte || !is_argument))
			buf_add_char(text, byte);
	}
}

static inline struct weight random_weight(uint64_t *seed, bool has_fraction)
{
	uint64_t whole = (uint64_t)random_below(seed, 100) << random_below(seed, 50);
	uint64_t fraction = (uint64_t)random_below(seed, 1000000000) * 999999999;

	return (struct weight){ whole, has_fraction ? fraction : 0 };
}

static inline void add_random_meta(struct meta *meta, uint64_t *seed)
{
	static const char *const texts[] = { "command", "event", "unit", "other" };
	static const char *const numbers[] = { "samples", "weight",   "lost",
					       "unnamed", "duration", "unseen_system_time" };
	struct buf text = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(texts); i++, text.len = 0) {
		add_awkward_text(&text, seed, true);
		if (random_below(seed, 2))
			meta_set_text(meta, texts[i], buf_str(&text));
	}
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		if (random_below(seed, 2))
			meta_set_number(meta, numbers[i], random_weight(seed, false));
	}
	buf_deinit(&text);
}

/* Its total weight is above 0. */
static inline void random_profile_init(struct profile *profile, uint64_t *seed)
{
	bool has_fractions = random_below(seed, 2);
	struct buf name = { 0 };
	struct error err;

	profile_init(profile);
	profile->differential = random_below(seed, 4) == 0;
	profile->time_order = random_below(seed, 4) == 0;
	for (int i = 0; i < 8; i++, name.len = 0) {
		add_awkward_text(&name, seed, false);
		strtab_intern(&profile->names, buf_str(&name));
	}
	for (uint32_t count = 1 + random_below(seed, 30); count; count--) {
		struct stack stack = { random_below(seed, tree_count(&profile->tree)),
				       .weight = random_weight(seed, has_fractions) };

		for (uint32_t more = random_below(seed, 4) + !stack.node; more; more--)
			stack.node = tree_child(&profile->tree, stack.node,
						random_below(seed, strtab_count(&profile->names)));
		stack.weight.whole += count == 1;
		if (profile->differential)
			stack.before = random_weight(seed, has_fractions);
		assert_int_equal(profile_add(profile, stack, &err), 0);
	}
	if (random_below(seed, 2))
		add_random_meta(&profile->meta, seed);
	buf_deinit(&name);
}
