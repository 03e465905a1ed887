#include "lib/profile/tree_builder.h"

#include "lib/io/jobs.h"

/* What a profile holds for each, with its share of the hash tables. */
#define NODE_BYTES 24
#define STACK_BYTES 64
#define NAME_BYTES 48

/* Enough that neither thread waits when the other is slow to wake, and all stay in the cache. */
#define BATCH_COUNT 4
#define BATCH_SIZE STEP_SIZE(64 << 10)
/* Of a longer stack there is only one copy at a time, so that memory follows the longest line. */
#define KEPT_TEXT_MAX ((size_t)4 << 20)
#define CACHE_LINE_SIZE 128

/* Neighbouring stacks share most of their frames, so each is told by those that differ. */
struct change {
	struct stack stack;
	uint64_t line_number;
	uint32_t start, end; /* of those frames, in the stack's text */
};

struct batch {
	struct grower *grower;
	VEC(struct change) changes;
	struct buf text;    /* the changes' frames, each followed by ';' */
	size_t bytes_bound; /* the most that they can add to the profile */
	/* The grower's, after this batch. */
	size_t profile_bytes;
	bool has_failed;
};

/* A frame of the previous stack: where its text ends, and its node. */
struct step {
	uint32_t end, node;
};

/* The second thread's side. */
struct grower {
	struct profile *profile;
	const struct buf *root_name;
	VEC(struct step) steps;
	VEC(struct str) names; /* of the current batch */
	VEC(uint32_t) name_ids;
	size_t name_bytes; /* of the profile's first names_counted names */
	uint32_t names_counted;
	bool notes_leaves;
	VEC(uint32_t) leaves;
	bool has_failed;
	uint64_t failed_line;
	struct error why;
};

struct tree_builder {
	struct jobs jobs;
	struct batch batches[BATCH_COUNT];
	struct batch *open; /* the one being filled */
	struct buf previous;
	size_t bytes; /* the profile's as last heard, and the bounds of the batches since */
	char apart[CACHE_LINE_SIZE]; /* or the threads would take that line from each other */
	struct grower grower;
};

struct tree_builder *tree_builder_create(struct profile *profile)
{
	struct tree_builder *builder = xcalloc(1, sizeof(*builder));

	builder->grower.profile = profile;
	builder->open = builder->batches;
	for (size_t i = 0; i < BATCH_COUNT; i++)
		builder->batches[i].grower = &builder->grower;
	return builder;
}

void tree_builder_destroy(struct tree_builder *builder)
{
	if (!builder)
		return;
	jobs_deinit(&builder->jobs);
	for (size_t i = 0; i < BATCH_COUNT; i++) {
		vec_deinit(&builder->batches[i].changes);
		buf_deinit(&builder->batches[i].text);
	}
	buf_deinit(&builder->previous);
	vec_deinit(&builder->grower.steps);
	vec_deinit(&builder->grower.names);
	vec_deinit(&builder->grower.name_ids);
	vec_deinit(&builder->grower.leaves);
	free(builder);
}

static size_t count_bytes(struct grower *grower)
{
	const struct profile *profile = grower->profile;

	while (grower->names_counted < strtab_count(&profile->names))
		grower->name_bytes +=
			NAME_BYTES + strtab_get(&profile->names, grower->names_counted++).len;
	return grower->name_bytes + (size_t)tree_count(&profile->tree) * NODE_BYTES +
	       profile->stacks.count * STACK_BYTES;
}

void tree_builder_restart(struct tree_builder *builder, const struct buf *root_name)
{
	struct grower *grower = &builder->grower;

	builder->previous.len = 0;
	grower->root_name = root_name;
	if (!strtab_count(&grower->profile->names))
		grower->name_bytes = grower->names_counted = 0;
	builder->bytes = count_bytes(grower);
	if (root_name)
		builder->bytes += NODE_BYTES + NAME_BYTES + root_name->len;
}

/* Stops after a stack that is too deep, which may be one of millions of frames. */
static void look_up_names(struct grower *grower, const struct batch *batch)
{
	const char *end = str_end(buf_str(&batch->text));

	grower->names.count = 0;
	for (const char *at = batch->text.data;
	     at < end && grower->names.count <= BATCH_SIZE + STACK_FRAMES_MAX;) {
		const char *separator = rawmemchr(at, ';');

		vec_push(&grower->names, str_between(at, separator));
		at = separator + 1;
	}
	vec_reserve(&grower->name_ids, grower->names.count);
	strtab_intern_all(&grower->profile->names, grower->names.items, grower->names.count,
			  grower->name_ids.items);
}

/* Takes the change's frames from the batch's names, from *next on. */
static int place(struct grower *grower, const struct change *change, uint32_t root, size_t *next)
{
	size_t depth_max = STACK_FRAMES_MAX - (root != TREE_ROOT);
	struct stack stack = change->stack;

	while (grower->steps.count && vec_last(&grower->steps).end >= change->start)
		grower->steps.count--;
	stack.node = grower->steps.count ? vec_last(&grower->steps).node : root;
	for (uint32_t at = change->start; at <= change->end; at++, ++*next) {
		if (grower->steps.count == depth_max)
			return error_set(&grower->why,
					 STACK_TOO_DEEP_TEXT "; is this folded text?");
		at += (uint32_t)grower->names.items[*next].len;
		stack.node = tree_child(&grower->profile->tree, stack.node,
					grower->name_ids.items[*next]);
		vec_push(&grower->steps, (struct step){ at, stack.node });
	}
	if (grower->notes_leaves)
		vec_push(&grower->leaves, stack.node);
	return profile_add(grower->profile, stack, &grower->why);
}

static void place_all(struct grower *grower, const struct batch *batch)
{
	uint32_t root = TREE_ROOT;
	size_t next = 0;

	if (grower->root_name)
		root = profile_child(grower->profile, root, buf_str(grower->root_name));
	look_up_names(grower, batch);
	for (size_t i = 0, count = batch->changes.count; i < count && !grower->has_failed; i++) {
		grower->has_failed = place(grower, &batch->changes.items[i], root, &next) < 0;
		grower->failed_line = batch->changes.items[i].line_number;
	}
}

static void grow(void *context)
{
	struct batch *batch = context;
	struct batch own = *batch; /* its neighbour in memory is being filled */

	if (own.changes.count && !own.grower->has_failed)
		place_all(own.grower, &own);
	batch->profile_bytes = count_bytes(own.grower);
	batch->has_failed = own.grower->has_failed;
}

static void empty(struct batch *batch)
{
	batch->changes.count = batch->text.len = batch->bytes_bound = 0;
	if (batch->text.capacity > KEPT_TEXT_MAX)
		buf_deinit(&batch->text);
}

/* Hands the open batch over, and opens the oldest. */
static void pass_on(struct tree_builder *builder)
{
	jobs_add(&builder->jobs, grow, builder->open);
	jobs_wait(&builder->jobs, BATCH_COUNT - 1);
	builder->open = &builder->batches[(builder->open - builder->batches + 1) % BATCH_COUNT];
	if (!builder->open->changes.count)
		return;
	empty(builder->open);
	builder->bytes = builder->open->profile_bytes;
	for (size_t i = 0; i < BATCH_COUNT; i++)
		builder->bytes += builder->batches[i].bytes_bound;
}

static void catch_up(struct tree_builder *builder)
{
	jobs_wait(&builder->jobs, 0);
	grow(builder->open);
	builder->bytes = builder->open->profile_bytes;
	for (size_t i = 0; i < BATCH_COUNT; i++)
		empty(&builder->batches[i]);
}

/* Where the first frame starts that the previous stack does not have. */
static size_t find_change(struct buf *previous, struct str text)
{
	size_t shared = str_common_prefix(text, buf_str(previous));
	/* A frame carries over if the ';' after it does too. */
	const char *separator = str_find_last_char(str_take(text, shared), ';');

	previous->len = shared;
	if (text.len <= KEPT_TEXT_MAX)
		buf_add(previous, str_skip(text, shared));
	return separator ? (size_t)(separator + 1 - text.ptr) : 0;
}

bool tree_builder_add(struct tree_builder *builder, struct str text, const struct stack *stack,
		      uint64_t line_number)
{
	struct batch *batch = builder->open;
	size_t start = find_change(&builder->previous, text);
	/* Any byte can end a frame, but only every other one a frame with a new name. */
	size_t bound = STACK_BYTES + NAME_BYTES +
		       (text.len - start + 1) * ((NODE_BYTES + NAME_BYTES) / 2 + 1);

	vec_push(&batch->changes,
		 (struct change){ *stack, line_number, (uint32_t)start, (uint32_t)text.len });
	buf_add(&batch->text, str_skip(text, start));
	buf_add_char(&batch->text, ';');
	batch->bytes_bound += bound;
	builder->bytes += bound;
	/* It may be too deep, and that refusal should not wait for more input. */
	if (text.len + 1 >= STACK_FRAMES_MAX)
		catch_up(builder);
	else if (batch->text.len + batch->changes.count * sizeof(struct change) >= BATCH_SIZE)
		pass_on(builder);
	return !builder->open->has_failed;
}

int tree_builder_settle(struct tree_builder *builder, uint64_t *line_ret, struct error *err)
{
	catch_up(builder);
	if (!builder->grower.has_failed)
		return 0;
	*line_ret = builder->grower.failed_line;
	*err = builder->grower.why;
	return -1;
}

void tree_builder_note_leaves(struct tree_builder *builder)
{
	builder->grower.notes_leaves = true;
}

const uint32_t *tree_builder_leaves(const struct tree_builder *builder)
{
	return builder->grower.leaves.items;
}

size_t tree_builder_bytes(const struct tree_builder *builder)
{
	return builder->bytes;
}
