#include "record/arch/x86_64_frame.h"

#include "lib/base/intmap.h"
#include "lib/base/vec.h"
#include "record/arch/x86_64_decode.h"

#define WORD 8
#define PUSH_RBP 0x55
#define PROLOGUE_LEN 3

#define FUNCTION_LEN_MAX ((size_t)256 << 10)
#define INSTRUCTIONS_MAX 200000
/* A function may set its frame up in several places, each for some of its paths. */
#define PROLOGUES_MAX 4

/* A depth is the frame pointer less the stack pointer. These stand in for one. */
#define DEPTH_MAX (UINT32_C(1) << 30)
#define DEPTH_VARIES (DEPTH_MAX + 1)
#define DEPTH_UNREACHED INTMAP_NONE

enum opcode {
	OP_CMP_WITH_RM = 0x39,
	OP_PUSH = 0x50,
	OP_POP = 0x58,
	OP_PUSH_WORD = 0x68,
	OP_PUSH_BYTE = 0x6a,
	OP_JUMP_IF = 0x70,
	OP_ARITHMETIC_WORD = 0x81,
	OP_ARITHMETIC_BYTE = 0x83,
	OP_XCHG = 0x87,
	OP_MOV_TO_RM = 0x89,
	OP_MOV_TO_REG = 0x8b,
	OP_LEA = 0x8d,
	OP_POP_RM = 0x8f,
	OP_NOP = 0x90,
	OP_PUSH_FLAGS = 0x9c,
	OP_POP_FLAGS = 0x9d,
	OP_MOV_NUMBER = 0xb8,
	OP_RET_AND_POP = 0xc2,
	OP_RET = 0xc3,
	OP_ENTER = 0xc8,
	OP_LEAVE = 0xc9,
	OP_TRAP = 0xcc,
	OP_LOOP = 0xe0,
	OP_JUMP_LONG = 0xe9,
	OP_JUMP_SHORT = 0xeb,
	OP_HALT = 0xf4,
	OP_INDIRECT = 0xff,
	OP_UNDEFINED = X86_TWO_BYTE | 0x0b,
	OP_LONG_NOP = X86_TWO_BYTE | 0x1f,
	OP_MOV_IF = X86_TWO_BYTE | 0x40,
	OP_JUMP_LONG_IF = X86_TWO_BYTE | 0x80,
};

/* In ModRM's register field. */
enum operation {
	DO_ADD = 0,
	DO_JUMP = 4,
	DO_SUB = 5,
	DO_PUSH = 6,
	DO_CMP = 7,
};

struct walk {
	const struct frame_query *query;
	struct intmap depths; /* before each instruction, by its offset */
	VEC(size_t) pending;
	uint32_t table_depth; /* at jumps whose targets are in a table */
};

static bool decode_at(const struct frame_query *query, size_t at, struct x86_instruction *ret)
{
	return at < query->code.len && x86_decode(str_skip(query->code, at), ret);
}

static bool is_in_group(const struct x86_instruction *op, unsigned first, unsigned count)
{
	return op->opcode - first < count;
}

static bool is_indirect(const struct x86_instruction *op, enum operation operation)
{
	return op->opcode == OP_INDIRECT && (op->reg & 7) == operation;
}

static bool is_arithmetic(const struct x86_instruction *op)
{
	return op->opcode == OP_ARITHMETIC_WORD || op->opcode == OP_ARITHMETIC_BYTE;
}

static bool is_jump(const struct x86_instruction *op)
{
	return op->opcode == OP_JUMP_LONG || op->opcode == OP_JUMP_SHORT;
}

static bool is_branch(const struct x86_instruction *op)
{
	return is_in_group(op, OP_JUMP_IF, 16) || is_in_group(op, OP_JUMP_LONG_IF, 16) ||
	       is_in_group(op, OP_LOOP, 4);
}

static bool ends_block(const struct x86_instruction *op)
{
	return is_jump(op) || is_indirect(op, DO_JUMP) || op->opcode == OP_RET ||
	       op->opcode == OP_RET_AND_POP || op->opcode == OP_TRAP || op->opcode == OP_HALT ||
	       op->opcode == OP_UNDEFINED;
}

/* By the instructions that work on whole registers. */
static bool writes_to(const struct x86_instruction *op, uint8_t reg)
{
	bool is_basic = op->opcode < OP_CMP_WITH_RM;

	if (op->rm == reg && ((is_basic && (op->opcode & 7) == 1) || op->opcode == OP_MOV_TO_RM ||
			      op->opcode == OP_XCHG || (is_arithmetic(op) && op->reg != DO_CMP)))
		return true;
	if (op->reg == reg &&
	    ((is_basic && (op->opcode & 7) == 3) || op->opcode == OP_MOV_TO_REG ||
	     op->opcode == OP_XCHG || op->opcode == OP_LEA || is_in_group(op, OP_MOV_IF, 16)))
		return true;
	return op->opcode_reg == reg && (is_in_group(op, OP_POP, 8) || is_in_group(op, OP_NOP, 8) ||
					 is_in_group(op, OP_MOV_NUMBER, 8));
}

static bool leaves_frame(const struct x86_instruction *op)
{
	return op->opcode == OP_LEAVE || op->opcode == OP_ENTER || writes_to(op, X86_RBP);
}

static uint32_t deepen(uint32_t depth, int64_t bytes)
{
	int64_t sum = depth + bytes;

	return depth > DEPTH_MAX || sum < 0 || sum > DEPTH_MAX ? DEPTH_VARIES : (uint32_t)sum;
}

static uint32_t depth_after_write(const struct x86_instruction *op, uint32_t depth)
{
	if (is_arithmetic(op) && (op->reg == DO_SUB || op->reg == DO_ADD))
		return deepen(depth, op->reg == DO_SUB ? op->immediate : -op->immediate);
	if (op->opcode == OP_LEA && (op->base == X86_RSP || op->base == X86_RBP))
		return deepen(op->base == X86_RSP ? depth : 0, -op->displacement);
	/* alloca(), an array of variable length, or alignment. */
	return DEPTH_VARIES;
}

static bool saves_register(const struct x86_instruction *op)
{
	return is_in_group(op, OP_PUSH, 8) &&
	       (op->opcode_reg == X86_RBX || op->opcode_reg > X86_R11);
}

static uint32_t depth_after(const struct frame_query *query, const struct x86_instruction *op,
			    uint32_t depth)
{
	/* Code without tables may have callees pop their arguments, as V8's does. */
	bool is_push_known = query->has_frame_at || saves_register(op);

	if (writes_to(op, X86_RSP))
		return depth_after_write(op, depth);
	if (is_in_group(op, OP_PUSH, 8) || op->opcode == OP_PUSH_WORD ||
	    op->opcode == OP_PUSH_BYTE || op->opcode == OP_PUSH_FLAGS || is_indirect(op, DO_PUSH))
		return is_push_known ? deepen(depth, WORD) : DEPTH_VARIES;
	if (is_in_group(op, OP_POP, 8) || op->opcode == OP_POP_FLAGS || op->opcode == OP_POP_RM)
		return deepen(depth, -WORD);
	return depth;
}

static uint32_t merge(uint32_t known, uint32_t depth)
{
	return known == DEPTH_UNREACHED || known == depth ? depth : DEPTH_VARIES;
}

static void reach(struct walk *walk, size_t at, uint32_t depth)
{
	uint32_t known = intmap_get(&walk->depths, at);

	if (merge(known, depth) != known) {
		intmap_put(&walk->depths, at, merge(known, depth));
		vec_push(&walk->pending, at);
	}
}

/*
 * With -fstack-clash-protection, a large frame is made by a loop that touches each page: r11 is set
 * to its end, and then come sub, a store, "cmp %r11,%rsp" and jne. If that starts at *at, steps
 * over it and returns the bytes that it takes; else 0.
 */
static int64_t skip_probing_loop(const struct frame_query *query, size_t *at)
{
	struct x86_instruction op;
	size_t next = *at;
	int64_t size;

	if (!decode_at(query, next, &op))
		return 0;
	next += op.len;
	if (op.opcode == OP_LEA && op.reg == X86_R11 && op.base == X86_RSP) {
		size = -op.displacement;
	} else if (op.opcode == OP_MOV_TO_RM && op.rm == X86_R11 && op.reg == X86_RSP &&
		   decode_at(query, next, &op) && is_arithmetic(&op) && op.reg == DO_SUB &&
		   op.rm == X86_R11) {
		size = op.immediate;
		next += op.len;
	} else {
		return 0;
	}

	struct x86_instruction loop[4];
	for (size_t i = 0; i < ARRAY_LEN(loop); next += loop[i++].len) {
		if (!decode_at(query, next, &loop[i]))
			return 0;
	}
	if (!writes_to(&loop[0], X86_RSP) || loop[2].opcode != OP_CMP_WITH_RM ||
	    loop[2].reg != X86_R11 || loop[2].rm != X86_RSP || !is_branch(&loop[3]))
		return 0;
	*at = next;
	return size;
}

/* False if the function cannot be followed. */
static bool follow_one(struct walk *walk, size_t at)
{
	uint32_t depth = intmap_get(&walk->depths, at);
	int64_t probed = skip_probing_loop(walk->query, &at);
	struct x86_instruction op;

	if (probed) {
		reach(walk, at, deepen(depth, probed));
		return true;
	}
	/* The last call of all may be one that never returns. */
	if (!decode_at(walk->query, at, &op))
		return at == walk->query->code.len;
	if (leaves_frame(&op))
		return true;
	depth = depth_after(walk->query, &op, depth);
	if (is_jump(&op) || is_branch(&op))
		reach(walk, at + op.len + (size_t)op.immediate, depth);
	if (is_indirect(&op, DO_JUMP))
		walk->table_depth = merge(walk->table_depth, depth);
	if (!ends_block(&op))
		reach(walk, at + op.len, depth);
	return true;
}

static bool follow_pending(struct walk *walk)
{
	while (walk->pending.count) {
		if (walk->depths.count > INSTRUCTIONS_MAX ||
		    !follow_one(walk, walk->pending.items[--walk->pending.count]))
			return false;
	}
	return true;
}

static bool is_prologue(const struct frame_query *query, size_t at)
{
	struct str code = str_skip(query->code, at);

	/* "mov %rsp,%rbp" has two encodings, and may turn up inside other instructions. */
	if (!str_starts_with(code, STR("\x48\x89\xe5")) &&
	    !str_starts_with(code, STR("\x48\x8b\xec")))
		return false;
	if (!query->has_frame_at)
		return at > 0 && query->code.ptr[at - 1] == PUSH_RBP;
	return query->has_frame_at(query->context, at + PROLOGUE_LEN) &&
	       !query->has_frame_at(query->context, at);
}

/* The cases of a switch are the blocks, up to the next prologue, that no other jump leads to. */
static bool follow_tables(struct walk *walk, size_t start)
{
	const struct frame_query *query = walk->query;
	uint32_t table_depth = walk->table_depth;
	struct x86_instruction op;
	bool starts_block = false;

	if (!query->has_frame_at)
		return false;
	for (size_t at = start;
	     at - start < FUNCTION_LEN_MAX && decode_at(query, at, &op) && !is_prologue(query, at);
	     at += op.len) {
		bool is_new = intmap_get(&walk->depths, at) == DEPTH_UNREACHED;

		if (op.opcode == OP_NOP || op.opcode == OP_LONG_NOP)
			continue;
		if (starts_block && is_new && query->has_frame_at(query->context, at))
			reach(walk, at, table_depth);
		if (!follow_pending(walk))
			return false;
		starts_block = ends_block(&op);
	}
	return walk->table_depth == table_depth;
}

static uint32_t depth_from(const struct frame_query *query, size_t start)
{
	struct walk walk = { .query = query, .table_depth = DEPTH_UNREACHED };

	reach(&walk, start, 0);

	bool is_followed = follow_pending(&walk) &&
			   (walk.table_depth == DEPTH_UNREACHED || follow_tables(&walk, start));
	uint32_t depth = is_followed ? intmap_get(&walk.depths, query->at) : DEPTH_VARIES;

	intmap_deinit(&walk.depths);
	vec_deinit(&walk.pending);
	return depth;
}

int64_t x86_frame_depth(const struct frame_query *query)
{
	uint32_t depth = DEPTH_UNREACHED;
	unsigned tries = 0;

	for (size_t start = query->at;
	     depth == DEPTH_UNREACHED && tries < PROLOGUES_MAX && start >= PROLOGUE_LEN &&
	     query->at - start < FUNCTION_LEN_MAX;
	     start--) {
		if (is_prologue(query, start - PROLOGUE_LEN)) {
			depth = depth_from(query, start);
			tries++;
		}
	}
	return depth > DEPTH_MAX ? -1 : (int64_t)depth;
}
