#include "record/runtimes/jit/frames.h"

#include "record/cfi/frame_program.h"

#define WORD 8

/* x86-64 instructions. Those with a length have an operand after these bytes. */
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_RBP "\x55"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define HOTSPOT_MOV_RSP_TO_RBP "\x48\x8b\xec"
#define V8_LEAVE "\x48\x8b\xe5\x5d"
#define ADD_TO_RSP "\x48\x83\xc4"
#define SUB_FROM_RSP "\x48\x83\xec"
#define CHANGE_RSP_LEN 4
#define SUB_LONG_FROM_RSP "\x48\x81\xec"
#define SUB_LONG_LEN 7
#define SAVE_RBP_IN_FRAME "\x48\x89\x6c\x24"
#define SAVE_RBP_LEN 5
#define HOTSPOT_POLL "\x49\x3b\xa7"
#define HOTSPOT_POLL_LEN 7
/* The opcodes that leave a function or its frame: ret, leave, pop %rbp, call, jmp and int3. */
#define LEAVING_OPCODES "\xc3\xc2\xc9\x5d\xe8\xe9\xeb\xcc"
#define CPYTHON_TRAMPOLINE ENDBR64 SUB_FROM_RSP "\x08\xff\xd1" ADD_TO_RSP "\x08\xc3"

static uint8_t byte_at(struct str code, size_t place)
{
	return place < code.len ? (uint8_t)code.ptr[place] : 0;
}

/* The length of an operation on a register other than the two stack registers; 0 if it is none. */
static size_t register_operation_len(struct str code)
{
	static const char between_registers[] = "\x01\x09\x21\x29\x31\x39\x85\x89";
	size_t prefix_len = (byte_at(code, 0) & 0xf0) == 0x40;
	uint8_t opcode = byte_at(code, prefix_len), operands = byte_at(code, prefix_len + 1);
	bool is_extended = prefix_len && (byte_at(code, 0) & 1);

	if (operands < 0xc0 || (!is_extended && (operands & 6) == 4))
		return 0;
	if (opcode == 0x83 || opcode == 0x81)
		return prefix_len + (opcode == 0x83 ? 3 : 6);
	/* Of this group: inc, dec and call. */
	if (opcode == 0xff)
		return operands < 0xd8 ? prefix_len + 2 : 0;
	return opcode && strchr(between_registers, opcode) ? prefix_len + 2 : 0;
}

/* The length of a first instruction that leaves the stack as it is; 0 if that is not known. */
static size_t harmless_len(struct str code)
{
	if (byte_at(code, 0) == 0x90)
		return 1;
	/* Both ways of a branch have the same stack. */
	if ((byte_at(code, 0) & 0xf0) == 0x70)
		return 2;
	if (byte_at(code, 0) == 0x0f && (byte_at(code, 1) & 0xf0) == 0x80)
		return 6;
	if (str_starts_with(code, STR(ENDBR64)))
		return STR(ENDBR64).len;
	return str_starts_with(code, STR(HOTSPOT_POLL)) ? HOTSPOT_POLL_LEN
							: register_operation_len(code);
}

/* Follows the code to a return that comes with no frame pointer restored. */
static int words_until_return(struct str code)
{
	int bytes = 0;

	for (size_t len = 0; len < code.len;) {
		code = str_skip(code, len);
		len = CHANGE_RSP_LEN;
		if (byte_at(code, 0) == 0xc3 || byte_at(code, 0) == 0xc2)
			return bytes < 0 || bytes % WORD ? FRAME_IS_SET_UP : bytes / WORD;
		if (str_starts_with(code, STR(ADD_TO_RSP)))
			bytes += (int8_t)byte_at(code, len - 1);
		else if (str_starts_with(code, STR(SUB_FROM_RSP)))
			bytes -= (int8_t)byte_at(code, len - 1);
		else if (!(len = harmless_len(code)))
			break;
	}
	return FRAME_IS_SET_UP;
}

static bool starts_with_frame_move(struct str code)
{
	return str_starts_with(code, STR(MOV_RSP_TO_RBP)) ||
	       str_starts_with(code, STR(HOTSPOT_MOV_RSP_TO_RBP));
}

/* HotSpot's small methods make room first, and then store the frame pointer there. */
static bool starts_with_prologue(struct str code)
{
	if (str_cut_prefix(&code, STR(PUSH_RBP)))
		return starts_with_frame_move(code);
	return code.len > SUB_LONG_LEN && str_starts_with(code, STR(SUB_LONG_FROM_RSP)) &&
	       str_starts_with(str_skip(code, SUB_LONG_LEN), STR(SAVE_RBP_IN_FRAME));
}

/* V8 and HotSpot check a few things before they set up a frame. */
static bool comes_before_prologue(struct str code)
{
	for (; code.len && !str_find_char(STR(LEAVING_OPCODES), code.ptr[0]);
	     code = str_skip(code, 1)) {
		if (starts_with_prologue(code))
			return true;
	}
	return false;
}

static int words_in_prologue(const struct code_view *code)
{
	struct str store = code->after;

	if (starts_with_frame_move(code->after)) {
		if (str_ends_with(code->before, STR(PUSH_RBP)))
			return 1;
		if (code->before.len >= SAVE_RBP_LEN)
			store = str_skip(code->before, code->before.len - SAVE_RBP_LEN);
	} else if (store.len < SAVE_RBP_LEN ||
		   !starts_with_frame_move(str_skip(store, SAVE_RBP_LEN))) {
		return comes_before_prologue(code->after) ? 0 : FRAME_IS_SET_UP;
	}
	return str_starts_with(store, STR(SAVE_RBP_IN_FRAME))
		       ? byte_at(store, SAVE_RBP_LEN - 1) / WORD + 1
		       : FRAME_IS_SET_UP;
}

int frames_words_pushed(const struct arch *arch, const struct code_view *code)
{
	if (arch != &arch_x86_64)
		return FRAME_IS_SET_UP;

	struct str after =
		str_take(code->after,
			 code->after.len < FRAME_CODE_AFTER ? code->after.len : FRAME_CODE_AFTER);
	int words = words_until_return(after);
	if (words > FRAME_WORDS_MAX)
		return FRAME_IS_SET_UP;
	if (words != FRAME_IS_SET_UP || code->is_return_addr)
		return words;
	if (str_ends_with(code->before, STR(V8_LEAVE)))
		return 0;
	words = words_in_prologue(&(struct code_view){ .before = code->before, .after = after });
	if (words != FRAME_IS_SET_UP || !code->start_is_known)
		return words;

	struct rule rule = arch->guess_rule(code);
	return rule.kind == RULE_FRAMELESS ? rule.cfa_offset / WORD - 1 : FRAME_IS_SET_UP;
}

struct rule frames_rule_for_words(const struct arch *arch, int words, struct arena *arena)
{
	struct saved_register return_addr = { arch->pc_reg, -arch->word_size };

	return (struct rule){
		.kind = RULE_FRAMELESS,
		.cfa_reg = arch->sp_reg,
		.cfa_offset = (words + 1) * arch->word_size,
		.saved = arena_copy(arena, &return_addr, sizeof(return_addr)),
		.saved_count = 1,
	};
}

struct rule frames_rule_from_table(const struct arch *arch, struct str eh_frame, uint64_t code_size,
				   uint64_t offset, struct arena *arena)
{
	if (!eh_frame.len)
		return (struct rule){ .kind = RULE_NONE };

	/* The table follows the code, which is taken to be at address 0. */
	struct frame_table table = { .bytes = eh_frame,
				     .addr = (code_size + WORD - 1) / WORD * WORD,
				     .header = STR(""),
				     .is_eh_frame = true,
				     .has_mode_bit = arch->odd_address_form,
				     .address_size = arch->word_size };
	struct rule rule = frame_program_rule(&table, arch, offset, arena);

	frame_table_deinit(&table);
	/* The other unwinder would look for the table in a file. */
	if (rule.kind == RULE_EH_FRAME)
		rule.kind = RULE_KNOWN_CODE;
	return rule;
}

struct str frames_known_code(const struct arch *arch, struct str name, uint64_t size)
{
	struct str code = STR(CPYTHON_TRAMPOLINE);

	if (size != code.len)
		str_cut_prefix(&code, STR(ENDBR64));
	return arch == &arch_x86_64 && size == code.len && str_starts_with(name, STR("py::"))
		       ? code
		       : STR("");
}
