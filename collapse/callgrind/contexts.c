#include "collapse/callgrind/contexts.h"

struct context {
	struct context_name id;
	struct str function, callers; /* the parts of its name */
	uint32_t whole;               /* if it is one line, the context that has it; else itself */
	uint32_t position;
	bool is_defined;

	uint32_t parent; /* the context that its callers name, if the file has that call */
	bool is_cut;     /* it has calls that its callers do not account for */
	size_t first_frame, frame_count; /* in contexts->frames, once it is named */
};

/* The object and file that a name last came with, which are nearly always the next ones too. */
struct last_use {
	uint32_t object, file, context_plus_one;
};

/* A self cost has no caller. */
struct cost {
	uint32_t group, caller, context;
	uint64_t weight;
};

void contexts_init(struct contexts *contexts, struct sink *sink)
{
	*contexts = (struct contexts){ .sink = sink };
	strtab_intern(&contexts->texts, STR(""));
}

void contexts_deinit(struct contexts *contexts)
{
	strtab_deinit(&contexts->texts);
	strtab_deinit(&contexts->keys);
	strtab_deinit(&contexts->called_names);
	arc_groups_deinit(&contexts->groups);
	strtab_deinit(&contexts->spellings);
	vec_deinit(&contexts->spelled);
	vec_deinit(&contexts->last_uses);
	vec_deinit(&contexts->list);
	vec_deinit(&contexts->costs);
	vec_deinit(&contexts->frames);
	intmap_deinit(&contexts->cost_index);
	intmap_deinit(&contexts->namesakes);
	buf_deinit(&contexts->text);
}

/* Rust's lifetimes, as in "<&'a T>" and "for<'r>", and the primes of "f'", divide nothing. */
static bool divides_names(struct str before, struct str after)
{
	if (!before.len || !after.len || *after.ptr == '\'')
		return false;
	if (str_ends_with(before, STR("&")))
		return str_ends_with(before, STR(") &")) || str_ends_with(before, STR("const &")) ||
		       str_ends_with(before, STR("&&"));
	return !str_ends_with(before, STR("<")) && !str_ends_with(before, STR(" "));
}

static struct str take_name(struct str *chain)
{
	struct str name = *chain, rest = *chain;

	for (const char *quote; (quote = str_find_char(rest, '\''));) {
		rest = str_between(quote + 1, str_end(name));
		if (divides_names(str_between(name.ptr, quote), rest)) {
			*chain = rest;
			return str_between(name.ptr, quote);
		}
	}
	*chain = str_skip(name, name.len);
	return name;
}

static void split_name(const struct contexts *contexts, struct context *context)
{
	struct str rest = strtab_get(&contexts->texts, context->id.name);

	context->function = contexts->names_are_plain ? rest : take_name(&rest);
	context->callers = contexts->names_are_plain ? STR("") : rest;
	if (!contexts->names_are_plain && str_all(take_name(&rest), is_digit))
		context->callers = rest;
}

static uint32_t intern(struct contexts *contexts, const struct context *context)
{
	const uint32_t key[] = { context->id.object, context->id.file, context->id.name,
				 context->position };
	uint32_t id =
		strtab_intern(&contexts->keys, (struct str){ (const char *)key, sizeof(key) });

	if (id == contexts->list.count) {
		vec_push(&contexts->list, *context);
		if (!context->position)
			vec_last(&contexts->list).whole = id;
	}
	return id;
}

static uint64_t namesake_key(struct context_name name)
{
	return (uint64_t)name.object << 32 | name.name;
}

static uint32_t intern_name(struct contexts *contexts, struct context_name name)
{
	struct context context = { .id = name, .parent = CONTEXT_NONE };

	split_name(contexts, &context);
	/* Callers are named without their levels, so a context that has callers drops its own. */
	if (context.callers.len) {
		contexts->text.len = 0;
		buf_add(&contexts->text, context.function);
		buf_add_char(&contexts->text, '\'');
		buf_add(&contexts->text, context.callers);
		context.id.name = strtab_intern(&contexts->texts, buf_str(&contexts->text));
	}
	return intern(contexts, &context);
}

/* A line of a few bytes can stand for a name of any length, so each is split only once. */
static uint32_t intern_spelling(struct contexts *contexts, struct context_name name)
{
	uint32_t spelling = strtab_intern(&contexts->spellings,
					  (struct str){ (const char *)&name, sizeof(name) });

	if (spelling == contexts->spelled.count)
		vec_push(&contexts->spelled, intern_name(contexts, name));
	return contexts->spelled.items[spelling];
}

uint32_t contexts_find(struct contexts *contexts, struct context_name name, bool is_defined)
{
	vec_extend(&contexts->last_uses, (size_t)name.name + 1);

	struct last_use *last = &contexts->last_uses.items[name.name];
	if (!last->context_plus_one || last->object != name.object || last->file != name.file)
		*last = (struct last_use){ name.object, name.file,
					   intern_spelling(contexts, name) + 1 };

	uint32_t id = last->context_plus_one - 1;
	if (is_defined) {
		contexts->list.items[id].is_defined = true;
		intmap_put(&contexts->namesakes, namesake_key(contexts->list.items[id].id), id);
	}
	return id;
}

uint32_t contexts_find_line(struct contexts *contexts, uint32_t context, uint32_t file,
			    uint64_t line)
{
	struct context part = contexts->list.items[context];

	if (!line || !file)
		return context;
	contexts->text.len = 0;
	buf_add(&contexts->text, strtab_get(&contexts->texts, file));
	buf_add_char(&contexts->text, ':');
	buf_add_u64(&contexts->text, line);
	part.position = namer_position(&contexts->sink->namer, buf_str(&contexts->text));
	return intern(contexts, &part);
}

void contexts_add_self(struct contexts *contexts, uint32_t group, uint32_t context, uint64_t cost)
{
	uint64_t key = (uint64_t)group << 32 | context;
	uint32_t index = intmap_get(&contexts->cost_index, key);

	if (index != INTMAP_NONE) {
		contexts->costs.items[index].weight += cost;
		return;
	}
	intmap_put(&contexts->cost_index, key, (uint32_t)contexts->costs.count);
	vec_push(&contexts->costs, (struct cost){ group, CONTEXT_NONE, context, cost });
}

void contexts_add_call(struct contexts *contexts, uint32_t group, uint32_t caller, uint32_t callee,
		       uint64_t cost)
{
	vec_push(&contexts->costs, (struct cost){ group, caller, callee, cost });
}

/* Some writers give a callee the wrong file, or none. */
static uint32_t definition_of(const struct contexts *contexts, uint32_t id)
{
	const struct context *context = &contexts->list.items[id];
	uint32_t namesake = intmap_get(&contexts->namesakes, namesake_key(context->id));

	return context->is_defined || namesake == INTMAP_NONE ? id : namesake;
}

/* A chain that has reached its limit has lost the last of its caller's callers. */
static void check_call(struct contexts *contexts, const struct cost *call)
{
	const struct context *caller = &contexts->list.items[call->caller];
	struct context *callee = &contexts->list.items[call->context];

	if (call->caller == call->context)
		return;
	if (callee->callers.len &&
	    str_equal(callee->callers, strtab_get(&contexts->texts, caller->id.name)))
		callee->parent = call->caller;
	else
		callee->is_cut = true;
}

static void link_contexts(struct contexts *contexts)
{
	vec_foreach (cost, &contexts->costs) {
		if (cost->caller != CONTEXT_NONE) {
			cost->context = definition_of(contexts, cost->context);
			check_call(contexts, cost);
		}
	}
	vec_foreach (context, &contexts->list) {
		struct str name = context->function, rest = context->callers;

		for (; rest.len && !context->position; name = take_name(&rest))
			strtab_intern(&contexts->called_names, name);
	}
}

/* Valgrind calls code with no symbol by its address. */
static struct raw_frame raw_frame_of(struct str function, struct str object)
{
	struct raw_frame raw = { .symbol = function, .module = object };
	struct str address = function;

	if (str_cut_prefix(&address, STR("0x")) && str_all(address, is_hex)) {
		while (address.len > 1 && *address.ptr == '0')
			address = str_skip(address, 1);
		raw.address = address;
		raw.symbol = STR("");
	} else if (str_equal(function, STR("???"))) {
		raw.symbol = STR("");
	}
	return raw;
}

static void add_frames(struct contexts *contexts, struct context *context)
{
	struct sink *sink = contexts->sink;

	if (!context->frame_count) {
		struct raw_frame raw = raw_frame_of(
			context->function, strtab_get(&contexts->texts, context->id.object));

		context->first_frame = contexts->frames.count;
		namer_add_frames(&sink->namer, &raw, false, &contexts->frames);
		context->frame_count = contexts->frames.count - context->first_frame;
		contexts->frames.items[context->first_frame].position = context->position;
	}
	for (size_t i = 0; i < context->frame_count; i++)
		vec_push(&sink->frames, contexts->frames.items[context->first_frame + i]);
}

/*
 * Adds the callers that a stack's outermost context names, where the file has no call from them.
 * Returns whether they stop short of a root.
 */
static bool add_named_callers(struct contexts *contexts, const struct context *outermost)
{
	struct str rest = outermost->callers, name = STR("");

	while (rest.len) {
		name = take_name(&rest);

		struct raw_frame raw = raw_frame_of(name, STR(""));
		namer_add_frames(&contexts->sink->namer, &raw, false, &contexts->sink->frames);
	}
	return name.len && strtab_find(&contexts->called_names, name) != STRTAB_NONE;
}

/* A parent's name is shorter than its child's, so these walks end. */
static bool is_exact(const struct contexts *contexts, uint32_t id)
{
	for (id = contexts->list.items[id].whole; id != CONTEXT_NONE;
	     id = contexts->list.items[id].parent) {
		if (contexts->list.items[id].is_cut)
			return false;
	}
	return true;
}

static int put_exact_stack(struct contexts *contexts, const struct cost *cost, struct error *err)
{
	struct context *list = contexts->list.items, *context = &list[cost->context];
	struct sink *sink = contexts->sink;

	sink->frames.count = 0;
	add_frames(contexts, context);
	for (context = &list[context->whole]; context->parent != CONTEXT_NONE;) {
		context = &list[context->parent];
		add_frames(contexts, context);
	}
	mark_stack(sink, false, add_named_callers(contexts, context));
	return put_stack(sink, *arc_groups_sample(&contexts->groups, cost->group), cost->weight,
			 err);
}

static bool is_same_function(const struct context *a, const struct context *b)
{
	return a->id.object == b->id.object && a->id.file == b->id.file &&
	       str_equal(a->function, b->function);
}

/* A line and its function make one frame, and so do the levels of a direct recursion. */
static int name_estimated_stack(void *data, const struct arc_stack *stack, struct error *err)
{
	struct contexts *contexts = data;
	struct context *list = contexts->list.items;

	for (size_t i = stack->depth; i--;) {
		struct context *context = &list[stack->functions[i]];

		if (i + 1 == stack->depth ||
		    !is_same_function(context, &list[stack->functions[i + 1]]))
			add_frames(contexts, context);
	}

	bool truncated =
		stack->truncated || add_named_callers(contexts, &list[stack->functions[0]]);
	mark_stack(contexts->sink, true, truncated);
	return 0;
}

static int place_cost(struct contexts *contexts, const struct cost *cost, struct error *err)
{
	struct arc_groups *groups = &contexts->groups;

	if (cost->caller != CONTEXT_NONE) {
		arc_groups_add_arc(groups, cost->group, cost->caller, cost->context, cost->weight);
		return 0;
	}
	if (is_exact(contexts, cost->context))
		return put_exact_stack(contexts, cost, err);
	arc_groups_add_self(groups, cost->group, cost->context, cost->weight);
	arc_groups_add_arc(groups, cost->group, contexts->list.items[cost->context].whole,
			   cost->context, cost->weight);
	return 0;
}

int contexts_flush(struct contexts *contexts, struct error *err)
{
	link_contexts(contexts);
	vec_foreach (cost, &contexts->costs) {
		if (place_cost(contexts, cost, err) < 0)
			return -1;
	}
	for (uint32_t group = 0; group < arc_groups_count(&contexts->groups); group++) {
		if (arc_groups_flush(&contexts->groups, group, contexts->sink, name_estimated_stack,
				     contexts, err) < 0)
			return -1;
	}
	return 0;
}
