#include "record/samplers/heap/stacks.h"

#include "lib/base/clock.h"
#include "lib/base/cursor.h"
#include "lib/base/hash.h"
#include "record/model/depth.h"
#include "record/samplers/heap/library.h"

/* Nothing announces generated code, so a stack that breaks off has the mappings read again. */
#define MAPS_READ_SHARE 20

/* A known stack is this, and then its sites. */
struct stack_head {
	const char *comm;
	const struct module *without_tables;
	uintptr_t end;
};

void heap_stacks_deinit(struct heap_stacks *stacks)
{
	strtab_deinit(&stacks->known);
	strtab_deinit(&stacks->walks);
	vec_deinit(&stacks->stack_of_walk);
	intmap_deinit(&stacks->mappings);
	vec_deinit(&stacks->frames);
	buf_deinit(&stacks->key);
}

struct maps_change {
	struct session *session;
	struct intmap before, *now;
	size_t new_count;
};

static void pass_on_if_new(void *context, const struct event *event)
{
	struct maps_change *change = context;
	const struct map_event *map = &event->map;
	uint64_t fields[] = { map->start, map->len, map->file_offset, map->identity.inode,
			      hash_str(map->path) };
	uint64_t hash = hash_str((struct str){ (const char *)fields, sizeof(fields) });

	intmap_put(change->now, hash, 0);
	if (intmap_get(&change->before, hash) == INTMAP_NONE) {
		session_handle(change->session, event);
		change->new_count++;
	}
}

void heap_stacks_read_maps(struct heap_stacks *stacks, bool is_new_program)
{
	uint64_t start_ns = monotonic_ns();

	if (is_new_program)
		intmap_clear(&stacks->mappings);

	struct maps_change change = { stacks->session, stacks->mappings, &stacks->mappings, 0 };
	stacks->mappings = (struct intmap){ 0 };
	maps_report(stacks->pid, pass_on_if_new, &change);
	intmap_deinit(&change.before);
	if (change.new_count) {
		strtab_deinit(&stacks->walks);
		stacks->walks = (struct strtab){ 0 };
		stacks->stack_of_walk.count = 0;
	} else {
		stacks->maps_due_ns = start_ns + (monotonic_ns() - start_ns) * MAPS_READ_SHARE;
	}
}

static struct str thread_name_of(const struct heap_allocation *allocation)
{
	return (struct str){ allocation->thread_name,
			     strnlen(allocation->thread_name, HEAP_NAME_SIZE) };
}

static uint32_t intern_frames(struct heap_stacks *stacks, const struct heap_allocation *allocation,
			      struct unwind_result result)
{
	const char *comm = stacks->comm
				   ? stacks->comm
				   : session_keep_comm(stacks->session, thread_name_of(allocation));
	struct stack_head head = { comm, result.without_tables, result.end };

	stacks->key.len = 0;
	buf_add(&stacks->key, (struct str){ (const char *)&head, sizeof(head) });
	/* A hook is on the stack if the allocator allocates in turn, as when new throws. */
	vec_foreach (site, &stacks->frames) {
		if (!heap_library_is_at((*site)->module->path))
			buf_add(&stacks->key, (struct str){ (const char *)site, sizeof(void *) });
	}
	return strtab_intern(&stacks->known, buf_str(&stacks->key));
}

static uint32_t intern_walk(struct heap_stacks *stacks, const struct heap_allocation *allocation,
			    struct str stack)
{
	stacks->key.len = 0;
	buf_add(&stacks->key, stack);
	buf_add(&stacks->key, (struct str){ allocation->thread_name, HEAP_NAME_SIZE });

	uint32_t walk = strtab_intern(&stacks->walks, buf_str(&stacks->key));
	if (walk < stacks->stack_of_walk.count)
		return stacks->stack_of_walk.items[walk];

	struct cursor pcs = { .rest = stack };
	size_t count = stack.len / sizeof(uintptr_t);
	struct unwind_result result = { .end = count > FRAMES_MAX ? END_TOO_DEEP : END_ROOT };
	stacks->frames.count = 0;
	for (size_t i = 0; i < count && i < FRAMES_MAX; i++)
		vec_push(&stacks->frames, session_site(stacks->session, stacks->pid,
						       cursor_word(&pcs, sizeof(uintptr_t)), true));

	uint32_t number = intern_frames(stacks, allocation, result);
	vec_push(&stacks->stack_of_walk, number);
	return number;
}

static struct unwind_result unwind(struct heap_stacks *stacks, const struct unwound_copy *copy,
				   bool is_whole, uint64_t time_ns)
{
	static const struct event_type type = { .call_graph = CALL_GRAPH_DWARF };
	const struct arch *arch = arch_native();
	struct event event = {
		.pid = stacks->pid,
		.tid = stacks->pid,
		.time_ns = time_ns,
		.sample = { .type = &type,
			    .is_32_bit = sizeof(uintptr_t) == sizeof(uint32_t),
			    .is_at_call = true,
			    .stack = copy->stack,
			    .window = copy->stack.len,
			    .stack_is_whole = is_whole },
	};

	registers_set(&event.sample.regs, arch->pc_reg, copy->leaf.pc);
	registers_set(&event.sample.regs, arch->sp_reg, copy->leaf.sp);
	if (HEAP_KNOWS_FP)
		registers_set(&event.sample.regs, arch->fp_reg, copy->leaf.fp);
	stacks->frames.count = 0;
	return session_unwind(stacks->session, &event, &stacks->frames);
}

uint32_t heap_stacks_intern(struct heap_stacks *stacks, const struct heap_allocation *allocation,
			    struct str stack, uint64_t time_ns)
{
	if (allocation->form == HEAP_STACK_WALKED)
		return intern_walk(stacks, allocation, stack);
	if (stack.len < sizeof(struct heap_frame))
		return UINT32_MAX;

	struct unwound_copy copy = { stacks->pid, allocation->space,
				     .stack = str_skip(stack, sizeof(copy.leaf)),
				     .frames = &stacks->frames };
	memcpy(&copy.leaf, stack.ptr, sizeof(copy.leaf));

	bool is_whole = allocation->form == HEAP_STACK_WHOLE;
	struct unwind_result result = unwind(stacks, &copy, is_whole, time_ns);

	if ((result.end != END_ROOT || stacks->frames.count < 2) &&
	    monotonic_ns() >= stacks->maps_due_ns) {
		heap_stacks_read_maps(stacks, false);
		result = unwind(stacks, &copy, is_whole, time_ns);
	}
	if (stacks->rules && is_whole)
		heap_rules_learn(stacks->rules, stacks->session, &copy);
	return intern_frames(stacks, allocation, result);
}

void heap_stacks_write(struct heap_stacks *stacks, uint32_t stack, struct queued_sample sample)
{
	struct str known = strtab_get(&stacks->known, stack);
	struct stack_head head;

	memcpy(&head, known.ptr, sizeof(head));
	sample.comm = head.comm;
	sample.unwound = (struct unwind_result){ (enum stack_end)head.end, head.without_tables };
	sample.pid = sample.tid = stacks->pid;
	sample.cpu = CPU_UNKNOWN;
	sample.repeat = 1;
	sample.frame_count = (uint32_t)((known.len - sizeof(head)) / sizeof(void *));

	/* The table does not align its strings. */
	vec_reserve(&stacks->frames, (size_t)sample.frame_count + 1);
	memcpy(stacks->frames.items, known.ptr + sizeof(head), known.len - sizeof(head));
	session_add_stack(stacks->session, &sample, stacks->frames.items);
}
