#include "lib/formats/folded.h"

#include "lib/base/diag.h"
#include "lib/formats/folded_times.h"
#include "lib/profile/stack_order.h"

/* Lines are made in batches, so that the processor can fetch all their names at once. */
#define BATCH_LINES 32
#define BATCH_NAMES 1024
#define FETCH_AHEAD 8

/* How a line differs from the one before it. */
struct change {
	const struct stack *stack;
	uint32_t kept, added; /* frames */
};

struct writer {
	const struct profile *profile;
	const uint32_t *order; /* NULL for that of the stacks themselves */

	VEC(uint32_t) nodes; /* of the last line that was planned, from the root down */
	VEC(uint32_t) climb;
	struct change changes[BATCH_LINES];
	VEC(uint32_t) names; /* that the changes add */

	struct buf path;  /* of the last line that was made, with a ';' after each name */
	VEC(size_t) ends; /* of its first 0, 1, 2... frames */
};

bool folded_write_line(const struct folded_line *line, void *context)
{
	const struct folded_sink *sink = context;
	struct output *out = sink->out;

	buf_add(&out->buf, line->stack);
	if (sink->differential) {
		buf_add_char(&out->buf, ' ');
		weight_format(&out->buf, line->before);
	}
	buf_add_char(&out->buf, ' ');
	weight_format(&out->buf, line->weight);
	buf_add_char(&out->buf, '\n');
	if (sink->times)
		times_write(sink->times, line->source, line->stack);
	output_drain(out);
	return !out->write_errno;
}

static const struct stack *stack_of_line(const struct writer *writer, size_t line)
{
	return &writer->profile->stacks.items[writer->order ? writer->order[line] : line];
}

static void fetch_ahead(const struct writer *writer, size_t line)
{
	const struct tree_node *nodes = writer->profile->tree.nodes.items;

	if (line + 2 * FETCH_AHEAD >= writer->profile->stacks.count)
		return;
	fetch_memory(stack_of_line(writer, line + 2 * FETCH_AHEAD));

	/* A leaf's nearest callers usually stand just before it. */
	uint32_t leaf = stack_of_line(writer, line + FETCH_AHEAD)->node;
	for (uint32_t back = 0; back <= 16 && back <= leaf; back += 8)
		fetch_memory(&nodes[leaf - back]);
}

/* Climbs from the leaf until it meets the last line. Ids fall on the way up, in both. */
static struct change plan_line(struct writer *writer, const struct stack *stack)
{
	const struct tree *tree = &writer->profile->tree;
	size_t kept = writer->nodes.count, added = 0;

	for (uint32_t node = stack->node;; node = tree_parent(tree, node)) {
		while (kept && writer->nodes.items[kept - 1] > node)
			kept--;
		if (node == (kept ? writer->nodes.items[kept - 1] : TREE_ROOT))
			break;
		vec_reserve(&writer->climb, added + 1);
		writer->climb.items[added++] = node;
	}
	vec_reserve(&writer->nodes, kept + added);
	vec_reserve(&writer->names, writer->names.count + added);
	for (size_t i = 0; i < added; i++) {
		uint32_t node = writer->climb.items[added - 1 - i];

		writer->nodes.items[kept + i] = node;
		writer->names.items[writer->names.count + i] = tree_name(tree, node);
		strtab_fetch_place(&writer->profile->names, tree_name(tree, node));
	}
	writer->nodes.count = kept + added;
	writer->names.count += added;
	return (struct change){ stack, (uint32_t)kept, (uint32_t)added };
}

/* Plans some lines from `first` on, and returns how many. */
static size_t plan_batch(struct writer *writer, size_t first)
{
	size_t count = 0;

	writer->names.count = 0;
	for (; count < BATCH_LINES && writer->names.count < BATCH_NAMES &&
	       first + count < writer->profile->stacks.count;
	     count++) {
		fetch_ahead(writer, first + count);
		writer->changes[count] = plan_line(writer, stack_of_line(writer, first + count));
	}
	vec_foreach (name, &writer->names) {
		struct str text = strtab_get(&writer->profile->names, *name);

		fetch_memory(text.ptr);
		fetch_memory(str_end(text));
	}
	return count;
}

static struct folded_line make_line(struct writer *writer, struct change change,
				    const uint32_t *names)
{
	struct buf *path = &writer->path;

	vec_extend(&writer->ends, (size_t)change.kept + change.added + 1);
	path->len = writer->ends.items[change.kept];
	for (size_t i = 0; i < change.added; i++) {
		struct str name = strtab_get(&writer->profile->names, names[i]);

		*(char *)mempcpy(buf_reserve(path, name.len + 1), name.ptr, name.len) = ';';
		path->len += name.len + 1;
		writer->ends.items[change.kept + i + 1] = path->len;
	}
	return (struct folded_line){ { path->data, path->len - 1 },
				     change.stack->before,
				     change.stack->weight,
				     change.stack };
}

static void visit_lines(struct writer *writer, folded_visitor *visit, void *context)
{
	for (size_t first = 0, count; (count = plan_batch(writer, first)); first += count) {
		size_t name = 0;

		for (size_t i = 0; i < count; name += writer->changes[i++].added) {
			struct folded_line line =
				make_line(writer, writer->changes[i], writer->names.items + name);

			if (!visit(&line, context))
				return;
		}
	}
}

static inline bool would_start_a_comment(const struct profile *profile, uint32_t node)
{
	return tree_parent(&profile->tree, node) == TREE_ROOT &&
	       str_starts_with(str_trim_left(profile_name(profile, node)), STR("#"));
}

static inline bool would_leave_only_a_weight(const struct profile *profile, uint32_t node)
{
	return tree_parent(&profile->tree, node) == TREE_ROOT &&
	       !str_trim_left(profile_name(profile, node)).len;
}

static int rename_unreadable_roots(struct profile *profile, struct error *err)
{
	const struct tree *old = &profile->tree;
	uint32_t node = 1;

	while (node < tree_count(old) && !would_start_a_comment(profile, node) &&
	       !would_leave_only_a_weight(profile, node))
		node++;
	if (node == tree_count(old))
		return 0;

	uint32_t *node_map = xcalloc(tree_count(old), sizeof(*node_map));
	struct buf text = { 0 };
	struct tree renamed;

	tree_init(&renamed);
	for (node = 1; node < tree_count(old); node++) {
		uint32_t name = tree_name(old, node);

		if (would_start_a_comment(profile, node)) {
			text.len = 0;
			buf_add_char(&text, '_');
			buf_add(&text, profile_name(profile, node));
			name = strtab_intern(&profile->names, buf_str(&text));
		}
		node_map[node] = tree_child(&renamed, node_map[tree_parent(old, node)], name);
	}
	/* Only now, because the stacks that go on from a blank root can be read as they are. */
	for (node = 1; node < tree_count(old); node++) {
		if (would_leave_only_a_weight(profile, node))
			node_map[node] = tree_child(&renamed, TREE_ROOT,
						    strtab_intern(&profile->names, STR("_")));
	}

	int status = profile_remap(profile, &renamed, node_map, err);
	buf_deinit(&text);
	free(node_map);
	return status;
}

static void visit_all(const struct profile *profile, folded_visitor *visit, void *context)
{
	uint32_t *order = profile->time_order ? NULL : stack_order(profile);
	struct writer writer = { .profile = profile, .order = order };

	visit_lines(&writer, visit, context);
	vec_deinit(&writer.nodes);
	vec_deinit(&writer.climb);
	vec_deinit(&writer.names);
	vec_deinit(&writer.ends);
	buf_deinit(&writer.path);
	free(order);
}

int folded_visit(struct profile *profile, folded_visitor *visit, void *context, struct error *err)
{
	if (rename_unreadable_roots(profile, err) < 0)
		return -1;
	visit_all(profile, visit, context);
	return 0;
}

int folded_write(struct profile *profile, struct output *out, struct error *err)
{
	struct folded_sink sink = { out, profile->differential, NULL };

	if (rename_unreadable_roots(profile, err) < 0)
		return -1;
	meta_format(&profile->meta, &out->buf);
	if (profile->timeline.exists && profile->time_order)
		diag_warn("--time-order keeps the samples' order and drops their times");
	else if (profile->timeline.exists && profile->stacks.count)
		sink.times = times_writer_create(profile, out);
	visit_all(profile, folded_write_line, &sink);
	times_writer_destroy(sink.times);
	return 0;
}
