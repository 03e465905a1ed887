/* The unwinder, on any stack, code and tables. */
#include "record/unwind/unwind.h"
#include "record/cfi/exidx.h"
#include "record/cfi/expression.h"
#include "record/cfi/frame_program.h"
#include "record/runtimes/jit/frames.h"
#include "tests/fuzz/fuzz.h"

#define CODE 0x400000
#define CODE_SIZE 0x2000
#define STACK 0x7000000

/* Most words are made to point into the code or the stack, or every walk would end at once. */
static uint64_t take_word(struct cursor *cur)
{
	uint16_t bits = cursor_u16(cur);

	if (bits >= 0xfff0)
		return cursor_u64(cur);
	return bits & 1 ? CODE + (bits >> 1) % (2 * CODE_SIZE) : STACK + (bits >> 1) % 2048 * 2;
}

static void unwind(struct str input, const struct fuzz_entry *entry)
{
	static const struct debug_search search = { .sysroot = FUZZ_SYSROOT };
	static const struct origin origin;
	static struct sites sites = { .arch = &arch_x86_64,
				      .debug_search = &search,
				      .origin = &origin };
	static struct modules modules;
	static struct address_space space;

	if (!modules.all.count) {
		modules_init(&modules);
		address_space_map(
			&space,
			(struct mapping){
				CODE, CODE + CODE_SIZE, CODE,
				modules_get(&modules,
					    &(struct map_event){ .path = STR("/demo/demo-pg") }) });
		address_space_map(&space, (struct mapping){ CODE + CODE_SIZE, CODE + 2 * CODE_SIZE,
							    0, modules.anonymous });
	}

	struct unwind_context context = { &unwinder_rules, .sites = &sites };
	struct cursor cur = { .rest = input };
	struct sample_event sample = { .window = cursor_u16(&cur) };
	VEC(uint64_t) words = { 0 };
	site_list frames = { 0 };

	for (unsigned reg = 0; reg < sites.arch->reg_count; reg++)
		registers_set(&sample.regs, reg, take_word(&cur));
	registers_set(&sample.regs, sites.arch->sp_reg, STACK);
	while (cur.rest.len && !cur.failed)
		vec_push(&words, take_word(&cur));
	sample.stack = (struct str){ words.count ? (const char *)words.items : "",
				     words.count * sizeof(uint64_t) };
	fuzz_check(unwind_stack(&context, &space, &sample, &frames).end < STACK_END_COUNT);
	/* Each step takes a word at least. */
	fuzz_check(frames.count <= words.count + 2);
	vec_deinit(&frames);
	vec_deinit(&words);
}

static void evaluate(struct str bytes, unsigned choice, struct arena *arena)
{
	const struct expression *expression = expression_parse(
		arena, (struct cursor){ bytes, choice & 16, false }, choice & 4, choice & 8);
	uint64_t value;

	if (expression)
		expression_evaluate(expression, &(struct registers){ .known = UINT32_MAX },
				    &(struct stack_copy){ .bytes = bytes }, 0, &value);
}

/* The same bytes as the code of each CPU, and as each kind of table. */
static void read_frames(struct str input, const struct fuzz_entry *entry)
{
	static const struct arch *const arches[] = { &arch_aarch64, &arch_arm,    &arch_mips,
						     &arch_mips64,  &arch_x86_64, &arch_i386 };
	struct cursor cur = { .rest = input };
	unsigned choice = cursor_u8(&cur);
	size_t at = cursor_u8(&cur) % (cur.rest.len + 1);
	const struct arch *arch = arches[choice & 0x80 ? 4 + choice % 2 : choice % 4];
	struct arena arena = { 0 };
	struct code_view code = { .before = str_take(cur.rest, at),
				  .after = str_skip(cur.rest, at),
				  .start_is_known = choice & 4,
				  .is_return_addr = choice & 8,
				  .around = cur.rest,
				  .at = at,
				  .form = choice >> 4 & (CODE_BIG_ENDIAN | CODE_THUMB),
				  .arena = &arena };
	struct frame_table table = { .bytes = cur.rest,
				     .header = choice & 4 ? code.after : STR(""),
				     .is_eh_frame = choice & 8,
				     .has_mode_bit = arch->odd_address_form,
				     .swap = choice & 16,
				     .address_size = arch->word_size };
	struct rule rules[] = { arch->guess_rule(&code),
				arch->signal_rule ? arch->signal_rule(&code) : (struct rule){ 0 },
				exidx_run(cur.rest, &arena),
				frame_program_rule(&table, arch, at, &arena) };

	for (size_t i = 0; i < ARRAY_LEN(rules); i++) {
		struct unwind_frame frame = { .arch = arch,
					      .site = &(struct site){ .rule = rules[i] },
					      .regs.known = UINT32_MAX,
					      .stack = { .bytes = cur.rest,
							 .is_32_bit = arch->word_size == 4,
							 .swap = table.swap } };

		fuzz_check(rules[i].cfa_reg < REGS_MAX);
		if (rules[i].kind > RULE_ROOT)
			unwinder_rules.step(NULL, &frame);
	}
	evaluate(code.after, choice, &arena);
	arch->ends_with_call(code.before, code.form);
	arch->system_call_len(code.before, code.form);
	if (arch->seems_thumb)
		arch->seems_thumb(&code);
	if (arch->frame_depth)
		arch->frame_depth(&(struct frame_query){ cur.rest, at, NULL, NULL });
	fuzz_check(frames_words_pushed(arch, &code) <= FRAME_WORDS_MAX);
	frame_table_deinit(&table);
	arena_deinit(&arena);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "unwind", "", unwind },
	{ "frames", "", read_frames },
	{ 0 },
};
