#include "lib/fold/queue.h"

/* Beyond this, waiting for memory costs more than walking again what neighbours share. */
#define CACHED_NODES_MAX (1 << 18)
/* About 3 MB. The stacks that matter soon come back into a queue that starts again. */
#define REMEMBERED_MAX (1 << 16)

struct path_step {
	uint32_t name, node;
};

void stack_queue_deinit(struct stack_queue *queue)
{
	vec_deinit(&queue->walks);
	vec_deinit(&queue->stacks);
	intmap_deinit(&queue->by_print);
	vec_deinit(&queue->names);
	vec_deinit(&queue->name_map);
	vec_deinit(&queue->node_map);
	vec_deinit(&queue->path);
}

void stack_queue_add(struct stack_queue *queue, uint32_t root, const frame_list *frames,
		     struct queued_stack stack)
{
	size_t count = frames->count;

	vec_push(&queue->walks, (struct tree_walk){ .node = root, .count = (uint32_t)count });
	vec_push(&queue->stacks, stack);
	vec_reserve(&queue->names, queue->names.count + count + 1);

	uint32_t *names = queue->names.items + queue->names.count;
	for (size_t i = 0; i < count; i++)
		names[i] = frames->items[count - 1 - i].name;
	queue->names.count += count;
}

void stack_queue_remember(struct stack_queue *queue, struct fingerprint print, uint64_t lines)
{
	vec_last(&queue->stacks).print_high = print.high;
	vec_last(&queue->stacks).lines = lines;
	intmap_put(&queue->by_print, print.low, (uint32_t)queue->stacks.count - 1);
}

struct queued_stack *stack_queue_find(struct stack_queue *queue, struct fingerprint print)
{
	uint32_t index = intmap_get(&queue->by_print, print.low);

	if (index == INTMAP_NONE || queue->stacks.items[index].print_high != print.high)
		return NULL;
	return &queue->stacks.items[index];
}

/* Neighbouring samples share most of their callers, which then need no search in the tree. */
static uint32_t find_leaf(struct stack_queue *queue, struct tree *tree, struct tree_walk walk)
{
	size_t known = queue->path_root == walk.node ? queue->path.count : 0;
	size_t depth = 0;

	if (known > walk.count)
		known = walk.count;
	vec_reserve(&queue->path, walk.count);

	struct path_step *path = queue->path.items;
	while (depth < known && path[depth].name == walk.names[depth])
		depth++;

	uint32_t node = depth ? path[depth - 1].node : walk.node;
	for (; depth < walk.count; depth++) {
		node = tree_child(tree, node, walk.names[depth]);
		path[depth] = (struct path_step){ walk.names[depth], node };
	}
	queue->path.count = walk.count;
	queue->path_root = walk.node;
	return node;
}

uint32_t stack_queue_place_one(struct stack_queue *queue, struct tree *tree)
{
	queue->walks.items->names = queue->names.items;

	uint32_t leaf = find_leaf(queue, tree, *queue->walks.items);
	queue->stacks.count = queue->walks.count = queue->names.count = 0;
	return leaf;
}

static void extend_maps(struct stack_queue *queue, const struct profile *from, struct profile *to)
{
	size_t known = queue->name_map.count, count = strtab_count(&from->names);

	vec_extend(&queue->name_map, count);
	if (count > known)
		strtab_intern_all(&to->names, from->names.strings.items + known, count - known,
				  queue->name_map.items + known);
	vec_extend(&queue->node_map, 1);
	for (uint32_t node = queue->node_map.count; node < tree_count(&from->tree); node++)
		vec_push(&queue->node_map,
			 tree_child(&to->tree,
				    queue->node_map.items[tree_parent(&from->tree, node)],
				    queue->name_map.items[tree_name(&from->tree, node)]));
}

static void translate(struct stack_queue *queue)
{
	const uint32_t *name_map = queue->name_map.items;
	uint32_t *names = queue->names.items;

	for (size_t i = 0; i < queue->names.count; i++)
		names[i] = name_map[names[i]];
	vec_foreach (walk, &queue->walks) {
		walk->node = queue->node_map.items[walk->node];
		walk->names = names;
		names += walk->count;
	}
}

static void place_new_stacks(struct stack_queue *queue, struct tree *tree)
{
	struct tree_walk *walks = queue->walks.items;
	size_t count = queue->walks.count, first = queue->stacks.count - count;
	bool is_large = tree_count(tree) > CACHED_NODES_MAX;

	if (is_large)
		tree_walk_all(tree, walks, count);
	for (size_t i = 0; i < count; i++)
		queue->stacks.items[first + i].leaf =
			is_large ? walks[i].node : find_leaf(queue, tree, walks[i]);
	queue->walks.count = queue->names.count = 0;
}

/* A sample weighs at least 1, so a weight of 0 has nothing to add. */
static int pay_weights(struct stack_queue *queue, size_t first, struct profile *to,
		       struct error *err)
{
	for (size_t i = first; i < queue->stacks.count; i++) {
		struct queued_stack *queued = &queue->stacks.items[i];
		struct stack stack = { .node = queued->leaf, .weight = weight_of(queued->weight) };

		if (queued->weight && profile_add(to, stack, err) < 0)
			return -1;
		queued->weight = 0;
	}
	return 0;
}

void stack_queue_place(struct stack_queue *queue, const struct profile *from, struct profile *to)
{
	queue->first_new = queue->stacks.count - queue->walks.count;
	extend_maps(queue, from, to);
	translate(queue);
	place_new_stacks(queue, &to->tree);
}

int stack_queue_pay(struct stack_queue *queue, struct profile *to, bool is_last, struct error *err)
{
	if (!is_last && queue->stacks.count < REMEMBERED_MAX)
		return pay_weights(queue, queue->first_new, to, err);

	int status = pay_weights(queue, 0, to, err);
	queue->stacks.count = 0;
	intmap_clear(&queue->by_print);
	return status;
}
