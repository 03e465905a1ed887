#include "lib/analysis/recursion.h"

#include "lib/names/frame.h"
#include "lib/profile/comm.h"

/*
 * Frames are pushed on a path one by one, and a repeat is removed as soon as it ends, so only the
 * path's end is ever searched. A run of L to 8L frames can repeat only where the last L frames
 * occurred before. In a path without repeats such places lie more than L apart, so each level L
 * (1, 8, 64, ...) has fewer than eight to try, and finds them by hash.
 */
#define LEVEL_BITS 3
#define LEVELS 6
_Static_assert(1 << LEVEL_BITS * LEVELS > STACK_FRAMES_MAX / 2, "a level for the longest run");

/* A prime, because modulo 2^64 the very sequences that have no repeats collide. */
#define HASH_MODULUS UINT64_C(0x7fffffff)
#define HASH_BASE 1103515245

/* What the search knows of the path's first n frames. */
struct prefix {
	uint32_t hash;
	uint32_t power; /* HASH_BASE to the n */
	/* For each level: the bucket of the last L frames, and the prefix that was in it before. */
	uint32_t bucket[LEVELS], previous[LEVELS];
};

struct merger {
	struct profile *profile;
	VEC(uint32_t) function_of; /* for each name, a number that its function's frames share */
	VEC(uint32_t) names, functions; /* the path */
	VEC(uint32_t) unmerged;         /* the rest of the stack, leaf first */
	bool *is_comm; /* for each node; a thread that is named after a function is no call of it */
	struct buf text;

	bool cycles;
	/* For cycles. */
	struct prefix *prefixes;
	uint32_t *buckets, bucket_count; /* per level; each holds a prefix's length, or 0 */
};

/* A function is the same at any line, inlined or not. The kernel's "read" is not the program's. */
static void number_functions(struct merger *merger)
{
	const struct strtab *names = &merger->profile->names;
	struct strtab functions = { 0 };

	for (uint32_t id = 0; id < strtab_count(names); id++) {
		struct frame_parts parts = frame_split(strtab_get(names, id));

		parts.file = STR("");
		if (parts.mark == MARK_INLINED)
			parts.mark = MARK_NONE;
		merger->text.len = 0;
		frame_join(&merger->text, &parts);
		vec_push(&merger->function_of, strtab_intern(&functions, buf_str(&merger->text)));
	}
	strtab_deinit(&functions);
}

static void prepare_search(struct merger *merger)
{
	const struct tree *tree = &merger->profile->tree;
	uint32_t *depths = tree_depths(tree);
	uint32_t deepest = 0;

	for (uint32_t node = 0; node < tree_count(tree); node++)
		deepest = depths[node] > deepest ? depths[node] : deepest;
	free(depths);

	merger->prefixes = xcalloc(deepest + 1, sizeof(*merger->prefixes));
	merger->prefixes[0].power = 1;
	for (merger->bucket_count = 1; merger->bucket_count < 2 * deepest;)
		merger->bucket_count *= 2;
	merger->buckets = xcalloc((size_t)LEVELS * merger->bucket_count, sizeof(*merger->buckets));
}

static uint32_t level_len(int level)
{
	return UINT32_C(1) << LEVEL_BITS * level;
}

/* The hash of the len frames that end the prefix of length `end`. */
static uint32_t hash_run(const struct merger *merger, uint32_t end, uint32_t len)
{
	const struct prefix *prefixes = merger->prefixes;

	return (prefixes[end].hash +
		(HASH_MODULUS - prefixes[end - len].hash) * prefixes[len].power) %
	       HASH_MODULUS;
}

static void index_last_frame(struct merger *merger)
{
	uint32_t end = (uint32_t)merger->functions.count;
	struct prefix *prefix = &merger->prefixes[end];

	prefix->hash = ((uint64_t)prefix[-1].hash * HASH_BASE + vec_last(&merger->functions)) %
		       HASH_MODULUS;
	prefix->power = (uint64_t)prefix[-1].power * HASH_BASE % HASH_MODULUS;
	for (int level = 0; level < LEVELS && level_len(level) <= end; level++) {
		uint32_t bucket =
			level * merger->bucket_count +
			(hash_run(merger, end, level_len(level)) & (merger->bucket_count - 1));

		prefix->bucket[level] = bucket;
		prefix->previous[level] = merger->buckets[bucket];
		merger->buckets[bucket] = end;
	}
}

static void cut_path(struct merger *merger, uint32_t len)
{
	for (uint32_t end = (uint32_t)merger->names.count; merger->cycles && end > len; end--) {
		const struct prefix *prefix = &merger->prefixes[end];

		for (int level = 0; level < LEVELS && level_len(level) <= end; level++)
			merger->buckets[prefix->bucket[level]] = prefix->previous[level];
	}
	merger->names.count = merger->functions.count = len;
}

static bool ends_twice_with(const struct merger *merger, uint32_t len)
{
	const uint32_t *last = merger->functions.items + merger->functions.count - len;

	return memcmp(last - len, last, len * sizeof(*last)) == 0;
}

/* The length of the run that ends the path twice over, or 0. */
static uint32_t find_repeat(const struct merger *merger)
{
	uint32_t end = (uint32_t)merger->functions.count;

	if (!merger->cycles)
		return end >= 2 && ends_twice_with(merger, 1);
	for (int level = 0; level < LEVELS && 2 * level_len(level) <= end; level++) {
		for (uint32_t earlier = merger->prefixes[end].previous[level];
		     2 * earlier >= end && end - earlier < level_len(level + 1);
		     earlier = merger->prefixes[earlier].previous[level]) {
			uint32_t len = end - earlier;

			if (hash_run(merger, earlier, len) == hash_run(merger, end, len) &&
			    ends_twice_with(merger, len))
				return len;
		}
	}
	return 0;
}

/* The outer frame tells how the function was entered, and the inner one where it went on. */
static uint32_t merge_frames(struct merger *merger, uint32_t outer, uint32_t inner)
{
	struct strtab *names = &merger->profile->names;

	if (outer == inner)
		return inner;

	struct frame_parts parts = frame_split(strtab_get(names, inner));
	parts.mark = frame_split(strtab_get(names, outer)).mark;
	merger->text.len = 0;
	frame_join(&merger->text, &parts);
	return strtab_intern(names, buf_str(&merger->text));
}

static void push_frame(struct merger *merger, uint32_t name)
{
	vec_push(&merger->names, name);
	vec_push(&merger->functions, merger->function_of.items[name]);
	if (merger->cycles)
		index_last_frame(merger);

	uint32_t len = find_repeat(merger);
	uint32_t kept = (uint32_t)merger->names.count - len;
	uint32_t *names = merger->names.items;

	for (uint32_t i = kept - len; i < kept; i++)
		names[i] = merge_frames(merger, names[i], names[i + len]);
	cut_path(merger, kept);
}

static uint32_t merge_stack(struct merger *merger, uint32_t leaf)
{
	struct tree *tree = &merger->profile->tree;
	uint32_t node;

	for (node = leaf; node != TREE_ROOT && !merger->is_comm[node];
	     node = tree_parent(tree, node))
		vec_push(&merger->unmerged, tree_name(tree, node));

	size_t depth = merger->unmerged.count;
	cut_path(merger, 0);
	while (merger->unmerged.count)
		push_frame(merger, merger->unmerged.items[--merger->unmerged.count]);
	if (merger->names.count == depth)
		return leaf;
	vec_foreach (name, &merger->names)
		node = tree_child(tree, node, *name);
	return node;
}

int recursion_merge(struct profile *profile, bool cycles, struct error *err)
{
	uint32_t *node_map = xcalloc(tree_count(&profile->tree), sizeof(*node_map));
	struct merger merger = { .profile = profile,
				 .cycles = cycles,
				 .is_comm = comm_find_nodes(profile) };

	number_functions(&merger);
	if (cycles)
		prepare_search(&merger);
	vec_foreach (stack, &profile->stacks) {
		if (!node_map[stack->node])
			node_map[stack->node] = merge_stack(&merger, stack->node);
	}

	int status = profile_remap(profile, NULL, node_map, err);
	free(node_map);
	vec_deinit(&merger.function_of);
	vec_deinit(&merger.names);
	vec_deinit(&merger.functions);
	vec_deinit(&merger.unmerged);
	buf_deinit(&merger.text);
	free(merger.is_comm);
	free(merger.prefixes);
	free(merger.buckets);
	return status;
}
