/*
 * Go's function table, the walks that go by it, and the runtime's records of its stacks. The input
 * is a binary, whose sections .sample and .memory stand for the process that runs it.
 */
#include <linux/perf_event.h>

#include "lib/elf/elf_view.h"
#include "lib/symbols/symbolizer.h"
#include "record/raw/stack_trim.h"
#include "record/session/session.h"
#include "tests/fuzz/fuzz.h"

#define PID 1
#define CODE 0x400000
#define STACK UINT64_C(0xc000000000)
#define OTHER_STACK (STACK + 0x400)
#define C_STACK UINT64_C(0x7f0000000000)
#define WORDS_MAX 255

extern const struct inspector inspector_go;

static struct str memory;

/* The Makefile has the linker send procfs_read_memory() here. It repeats every 4 KiB. */
bool read_memory(uint32_t tid, uint64_t addr, void *data,
		 size_t len) __asm__("__wrap_procfs_read_memory");

bool read_memory(uint32_t tid, uint64_t addr, void *data, size_t len)
{
	struct cursor cur = { .rest = memory };

	cursor_bytes(&cur, addr % SMALLEST_PAGE_SIZE);
	memcpy(data, cursor_bytes(&cur, len).ptr, cur.failed ? 0 : len);
	return !cur.failed;
}

/* Most words are made to point into the code or a stack, or every walk would end at once. */
static uint64_t take_word(struct cursor *cur)
{
	uint16_t bits = cursor_u16(cur);

	if (bits >= 0xfff0)
		return cursor_u64(cur);
	return !bits ? 0 : (bits & 0x8000 ? STACK : CODE) + bits % 0x800;
}

static struct str take_words(struct cursor *cur, uint64_t *words, size_t first)
{
	size_t count = cursor_u8(cur);

	for (size_t i = first; i < count; i++)
		words[i] = take_word(cur);
	return (struct str){ (const char *)words, count * sizeof(*words) };
}

static void inspect(struct sample_event sample)
{
	struct stopped_thread thread = { .regs = sample.regs, .thread_pointer = STACK + 256 };

	inspector_go.find_stacks(PID, &thread, (struct addr_range){ STACK, OTHER_STACK },
				 &(struct found_stacks){ 0 });
	inspector_go.find_previous_stack(PID, C_STACK, memory);

	size_t len = sample.stack.len;
	stack_trim(&sample, &arch_x86_64, &inspector_go);
	fuzz_check(sample.stack.len <= len);
}

static void walk(struct session *session, struct symbolizer *symbolizer, struct cursor *cur)
{
	uint64_t stack[WORDS_MAX], other[WORDS_MAX], chain[WORDS_MAX] = { PERF_CONTEXT_USER };
	unsigned choice = cursor_u8(cur);
	struct event_type type = { .name = "cycles",
				   .call_graph = choice & 1 ? CALL_GRAPH_FP : CALL_GRAPH_DWARF };
	struct event event = { EVENT_SAMPLE, PID, PID,
			       .sample = { .type = session_add_event_type(session, type),
					   .ip = take_word(cur),
					   .stack_is_whole = choice & 2,
					   .other_stack_addr = OTHER_STACK } };
	struct sample_event *sample = &event.sample;
	site_list frames = { 0 };

	registers_set(&sample->regs, arch_x86_64.pc_reg, sample->ip);
	registers_set(&sample->regs, arch_x86_64.sp_reg, STACK);
	registers_set(&sample->regs, arch_x86_64.fp_reg, take_word(cur));
	sample->stack = take_words(cur, stack, 0);
	sample->other_stack = take_words(cur, other, 0);
	sample->chain = take_words(cur, chain, 1);
	sample->window = sample->stack.len;
	inspect(*sample);
	fuzz_check(session_unwind(session, &event, &frames).end < STACK_END_COUNT);
	vec_foreach (site, &frames)
		fuzz_check(symbolizer_lookup(symbolizer, (*site)->addr)->frames.count);
	vec_deinit(&frames);
}

static void run_binary(struct str input, const struct fuzz_entry *entry)
{
	static const struct settings settings = { .unwinder = &unwinder_rules,
						  .symbols = { .inlined = true, .lines = true } };
	static const struct origin origin = { .elf_machine = EM_X86_64 };
	struct cursor cur = { .rest = elf_view_section(input, ".sample") };
	const char *path = fuzz_file(input);
	Elf *elf = cur.rest.len ? elf_file_open(path) : NULL;
	struct session session;

	if (!elf)
		return;

	struct symbolizer *symbolizer = symbolizer_create(elf, path, &settings.symbols);
	memory = elf_view_section(input, ".memory");
	session_init(&session, &settings, &origin, NULL);
	session_add_event_type(&session,
			       (struct event_type){ "cycles", .call_graph = CALL_GRAPH_DWARF });
	session_handle(&session,
		       &(struct event){ EVENT_MAP, PID, PID,
					.map = { CODE, input.len, .path = str_from(path) } });
	while (cur.rest.len && !cur.failed)
		walk(&session, symbolizer, &cur);
	session_deinit(&session);
	symbolizer_destroy(symbolizer);
	elf_end(elf);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "go", "", run_binary },
	{ 0 },
};
