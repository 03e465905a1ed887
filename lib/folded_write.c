#include "lib/folded.h"

/*
 * A child adds two things to its parent's lines: its own line, whose text ends with its name, and
 * the lines below it, where a ';' follows. They sort apart: "f", "f.cold", "f;g".
 */
struct entry {
	uint32_t node : 31;
	uint32_t is_subtree : 1;
	uint32_t path_len; /* of the text before the node's name */
};

struct writer {
	const struct profile *profile;
	struct tree_children children;
	VEC(struct entry) pending; /* the next one last */
	struct buf path;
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
	output_drain(out);
	return !out->write_errno;
}

static struct folded_line line_of(const struct buf *path, const struct stack *stack)
{
	return (struct folded_line){ buf_str(path), stack->before, stack->weight };
}

/* The byte of an entry's text at an index no further than the end of its name; -1 past the text. */
static int byte_at(struct str name, size_t index, const struct entry *entry)
{
	if (index < name.len)
		return (unsigned char)name.ptr[index];
	return entry->is_subtree ? ';' : -1;
}

static int compare_descending(const void *left, const void *right, void *profile)
{
	const struct entry *a = left, *b = right;
	struct str a_name = profile_name(profile, a->node);
	struct str b_name = profile_name(profile, b->node);
	size_t len = a_name.len < b_name.len ? a_name.len : b_name.len;
	int order = memcmp(b_name.ptr, a_name.ptr, len);

	return order ? order : byte_at(b_name, len, b) - byte_at(a_name, len, a);
}

static void push_children(struct writer *writer, uint32_t parent)
{
	const uint32_t *first = writer->children.first;
	uint32_t path_len = (uint32_t)writer->path.len;
	size_t start = writer->pending.count;

	for (uint32_t i = first[parent]; i < first[parent + 1]; i++) {
		uint32_t child = writer->children.nodes[i];

		if (first[child] < first[child + 1])
			vec_push(&writer->pending, (struct entry){ child, true, path_len });
		if (profile_stack_at(writer->profile, child))
			vec_push(&writer->pending, (struct entry){ child, false, path_len });
	}
	if (first[parent + 1] - first[parent] > 1 && writer->pending.count > start)
		qsort_r(writer->pending.items + start, writer->pending.count - start,
			sizeof(struct entry), compare_descending, (void *)writer->profile);
}

static void visit_sorted(const struct profile *profile, folded_visitor *visit, void *context)
{
	struct writer writer = { .profile = profile };

	tree_children_init(&writer.children, &profile->tree);
	push_children(&writer, TREE_ROOT);
	while (writer.pending.count) {
		struct entry entry = writer.pending.items[--writer.pending.count];

		writer.path.len = entry.path_len;
		buf_add(&writer.path, profile_name(profile, entry.node));
		if (entry.is_subtree) {
			buf_add_char(&writer.path, ';');
			push_children(&writer, entry.node);
		} else {
			struct folded_line line =
				line_of(&writer.path, profile_stack_at(profile, entry.node));

			if (!visit(&line, context))
				break;
		}
	}
	tree_children_deinit(&writer.children);
	vec_deinit(&writer.pending);
	buf_deinit(&writer.path);
}

static void visit_in_order(const struct profile *profile, folded_visitor *visit, void *context)
{
	VEC(uint32_t) nodes = { 0 };
	struct buf path = { 0 };

	vec_foreach (stack, &profile->stacks) {
		for (uint32_t node = stack->node; node != TREE_ROOT;
		     node = tree_parent(&profile->tree, node))
			vec_push(&nodes, node);
		for (path.len = 0; nodes.count; nodes.count--) {
			buf_add(&path, profile_name(profile, vec_last(&nodes)));
			if (nodes.count > 1)
				buf_add_char(&path, ';');
		}

		struct folded_line line = line_of(&path, stack);
		if (!visit(&line, context))
			break;
	}
	vec_deinit(&nodes);
	buf_deinit(&path);
}

static bool would_start_a_comment(const struct profile *profile, uint32_t node)
{
	return tree_parent(&profile->tree, node) == TREE_ROOT &&
	       str_starts_with(str_trim_left(profile_name(profile, node)), STR("#"));
}

static bool would_leave_only_a_weight(const struct profile *profile, uint32_t node)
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

int folded_visit(struct profile *profile, folded_visitor *visit, void *context, struct error *err)
{
	if (rename_unreadable_roots(profile, err) < 0)
		return -1;
	if (profile->time_order)
		visit_in_order(profile, visit, context);
	else
		visit_sorted(profile, visit, context);
	return 0;
}

int folded_write(struct profile *profile, struct output *out, struct error *err)
{
	struct folded_sink sink = { out, profile->differential };

	meta_format(&profile->meta, &out->buf);
	return folded_visit(profile, folded_write_line, &sink, err);
}
