#include "record/cfi/frame_program.h"

#include <dwarf.h>

#include "record/arch/rule_builder.h"
#include "record/cfi/expression.h"

#define REMEMBERED_MAX 8
#define OPERAND_MASK 0x3f
#define ARM_TWO_STEP_FRAME 1024

enum place_kind {
	PLACE_SAME,
	PLACE_UNDEFINED,
	PLACE_AT_OFFSET,
	PLACE_IS_OFFSET,
	PLACE_REGISTER,
	PLACE_AT_EXPRESSION,
	PLACE_IS_EXPRESSION,
};

struct place {
	enum place_kind kind;
	int64_t number;
	struct str expression;
};

struct row {
	uint64_t cfa_reg;
	struct place cfa; /* PLACE_IS_OFFSET from that register, or PLACE_IS_EXPRESSION */
	struct place regs[REGS_MAX];
};

struct machine {
	const struct frame_entry *entry;
	struct cursor cur;
	/* The first row that starts beyond the goal ends the run. */
	uint64_t row_start, goal;
	bool is_done;
	bool has_epilogue;
	struct row row, initial, remembered[REMEMBERED_MAX];
	size_t depth;
};

static void advance(struct machine *machine, uint64_t units)
{
	uint64_t bytes;

	machine->is_done = __builtin_mul_overflow(units, machine->entry->code_factor, &bytes) ||
			   __builtin_add_overflow(machine->row_start, bytes, &machine->row_start) ||
			   machine->row_start > machine->goal;
}

/* Floating-point registers come after the general ones, and no frame is found by them. */
static void set_place(struct machine *machine, uint64_t reg, struct place place)
{
	if (reg < REGS_MAX)
		machine->row.regs[reg] = place;
}

static int64_t read_factored(struct machine *machine, bool is_signed)
{
	uint64_t units = cursor_leb128(&machine->cur, is_signed);

	return (int64_t)(units * (uint64_t)machine->entry->data_factor);
}

static struct place read_place(struct machine *machine, unsigned op, uint64_t reg)
{
	struct cursor *cur = &machine->cur;
	struct place place = { .kind = PLACE_AT_OFFSET };

	switch (op) {
	case DW_CFA_restore_extended:
		machine->has_epilogue = true;
		return machine->initial.regs[reg < REGS_MAX ? reg : 0];
	case DW_CFA_undefined:
		return (struct place){ .kind = PLACE_UNDEFINED };
	case DW_CFA_same_value:
		return (struct place){ .kind = PLACE_SAME };
	case DW_CFA_register:
		return (struct place){ PLACE_REGISTER, .number = (int64_t)cursor_uleb128(cur) };
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		place.kind = op == DW_CFA_expression ? PLACE_AT_EXPRESSION : PLACE_IS_EXPRESSION;
		place.expression = cursor_bytes(cur, cursor_uleb128(cur));
		return place;
	default:
		if (op == DW_CFA_val_offset || op == DW_CFA_val_offset_sf)
			place.kind = PLACE_IS_OFFSET;
		place.number = read_factored(machine, op == DW_CFA_offset_extended_sf ||
							      op == DW_CFA_val_offset_sf);
		if (op == DW_CFA_GNU_negative_offset_extended)
			place.number = (int64_t)(0 - (uint64_t)place.number);
		return place;
	}
}

static void define_cfa(struct machine *machine, unsigned op)
{
	struct cursor *cur = &machine->cur;
	struct row *row = &machine->row;

	row->cfa.kind = op == DW_CFA_def_cfa_expression ? PLACE_IS_EXPRESSION : PLACE_IS_OFFSET;
	if (op == DW_CFA_def_cfa_expression)
		row->cfa.expression = cursor_bytes(cur, cursor_uleb128(cur));
	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register)
		row->cfa_reg = cursor_uleb128(cur);
	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
		row->cfa.number = (int64_t)cursor_uleb128(cur);
	if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
		row->cfa.number = read_factored(machine, true);
}

static void execute_extended(struct machine *machine, unsigned op)
{
	struct cursor *cur = &machine->cur;
	uint64_t reg;

	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* the walk strips signatures where it meets them */
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(cur);
		break;
	case DW_CFA_set_loc:
		machine->row_start = frame_entry_address(machine->entry, cur);
		machine->is_done = machine->row_start > machine->goal;
		break;
	case DW_CFA_advance_loc1:
		advance(machine, cursor_u8(cur));
		break;
	case DW_CFA_advance_loc2:
		advance(machine, cursor_u16(cur));
		break;
	case DW_CFA_advance_loc4:
	case DW_CFA_MIPS_advance_loc8:
		advance(machine, cursor_word(cur, op == DW_CFA_advance_loc4 ? 4 : 8));
		break;
	case DW_CFA_remember_state:
		cur->failed |= machine->depth == REMEMBERED_MAX;
		if (!cur->failed)
			machine->remembered[machine->depth++] = machine->row;
		break;
	case DW_CFA_restore_state:
		machine->has_epilogue = true;
		cur->failed |= !machine->depth;
		if (!cur->failed)
			machine->row = machine->remembered[--machine->depth];
		break;
	case DW_CFA_def_cfa ... DW_CFA_def_cfa_expression:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(machine, op);
		break;
	case DW_CFA_offset_extended ... DW_CFA_register:
	case DW_CFA_expression:
	case DW_CFA_offset_extended_sf:
	case DW_CFA_val_offset ... DW_CFA_val_expression:
	case DW_CFA_GNU_negative_offset_extended:
		reg = cursor_uleb128(cur);
		set_place(machine, reg, read_place(machine, op, reg));
		break;
	default:
		cur->failed = true;
	}
}

static bool run(struct machine *machine, struct cursor program)
{
	struct cursor *cur = &machine->cur;

	for (*cur = program; cur->rest.len && !cur->failed && !machine->is_done;) {
		unsigned op = cursor_u8(cur), operand = op & OPERAND_MASK;

		if (op >= DW_CFA_restore)
			set_place(machine, operand,
				  read_place(machine, DW_CFA_restore_extended, operand));
		else if (op >= DW_CFA_offset)
			set_place(machine, operand,
				  read_place(machine, DW_CFA_offset_extended, operand));
		else if (op >= DW_CFA_advance_loc)
			advance(machine, operand);
		else
			execute_extended(machine, op);
	}
	return !cur->failed;
}

/*
 * Whether the rest of the run leaves a frame that is never taken down. LLVM writes such tables for
 * ARM and MIPS, and up to version 14 for aarch64, where they pass over the prologue too.
 */
static bool omits_epilogues(struct machine *machine, const struct arch *arch)
{
	const struct row *row = &machine->row;

	machine->is_done = false;
	machine->goal = UINT64_MAX;
	return !machine->has_epilogue && run(machine, machine->cur) && !machine->has_epilogue &&
	       row->cfa.kind == PLACE_IS_OFFSET &&
	       (row->cfa.number || row->cfa_reg != arch->sp_reg);
}

struct output {
	struct rule_builder builder;
	bool swap;
	struct arena *arena;
};

static const struct expression *expression_of(const struct output *out, struct place place)
{
	Dwarf_Op sum[] = { { .atom = DW_OP_call_frame_cfa },
			   { .atom = DW_OP_plus_uconst, .number = (uint64_t)place.number },
			   { .atom = DW_OP_stack_value } };

	if (place.kind == PLACE_AT_OFFSET || place.kind == PLACE_IS_OFFSET)
		return expression_copy(out->arena, sum, place.kind == PLACE_IS_OFFSET ? 3 : 2);
	return expression_parse(out->arena, (struct cursor){ place.expression, .swap = out->swap },
				true, place.kind == PLACE_IS_EXPRESSION);
}

/* The column's place goes to the register, which for the return address is another. */
static void add_place(struct output *out, unsigned column, unsigned reg, struct place place)
{
	if (place.kind == PLACE_SAME && column != reg)
		rule_builder_moved(&out->builder, reg, column);
	else if (place.kind == PLACE_AT_OFFSET && place.number == (int32_t)place.number)
		rule_builder_saved(&out->builder, reg, (int32_t)place.number);
	else if (place.kind == PLACE_REGISTER && (uint64_t)place.number < REGS_MAX)
		rule_builder_moved(&out->builder, reg, (unsigned)place.number);
	else if (place.kind == PLACE_REGISTER || place.kind == PLACE_UNDEFINED)
		rule_builder_moved(&out->builder, reg, NO_REG);
	else if (place.kind != PLACE_SAME)
		rule_builder_computed(&out->builder, reg, expression_of(out, place));
}

static bool add_cfa(struct output *out, const struct row *row)
{
	struct rule *rule = &out->builder.rule;

	if (row->cfa.kind == PLACE_IS_EXPRESSION) {
		rule->cfa_expression = expression_parse(
			out->arena, (struct cursor){ row->cfa.expression, .swap = out->swap },
			false, false);
		return rule->cfa_expression != NULL;
	}
	rule->cfa_reg = (uint8_t)row->cfa_reg;
	rule->cfa_offset = (int32_t)row->cfa.number;
	return row->cfa.kind == PLACE_IS_OFFSET && row->cfa_reg < REGS_MAX &&
	       rule->cfa_offset == row->cfa.number;
}

/*
 * On aarch64, glibc's lazy-binding trampoline takes over two words from the PLT, of which the
 * second is the return address, and leaves them out of its frame's size.
 */
static void fix_binding_trampoline(struct row *row, const struct arch *arch)
{
	const struct place *link = &row->regs[arch->ra_reg];
	const int64_t size = 2 * (int64_t)arch->word_size;

	if (arch != &arch_aarch64 || link->kind != PLACE_AT_OFFSET ||
	    link->number != arch->word_size || row->cfa.number > INT32_MAX)
		return;
	row->cfa.number += size;
	for (size_t i = 0; i < REGS_MAX; i++) {
		if (row->regs[i].kind == PLACE_AT_OFFSET && row->regs[i].number > INT32_MIN)
			row->regs[i].number -= size;
	}
}

struct rule frame_program_rule(struct frame_table *table, const struct arch *arch, uint64_t addr,
			       struct arena *arena)
{
	struct output out = { .swap = table->swap, .arena = arena };
	struct rule none = { .kind = RULE_NONE };
	struct frame_entry entry;

	if (!frame_table_find(table, addr, &entry) || entry.return_column >= arch->reg_count)
		return none;

	struct machine machine = { .entry = &entry, .row_start = entry.start, .goal = addr };
	if (!run(&machine, entry.common_program))
		return none;
	machine.initial = machine.row;
	if (!run(&machine, entry.program))
		return none;
	fix_binding_trampoline(&machine.row, arch);
	if (!add_cfa(&out, &machine.row))
		return none;

	const struct place *places = machine.row.regs;
	unsigned link = (unsigned)entry.return_column;
	if (places[link].kind == PLACE_UNDEFINED)
		return (struct rule){ .kind = RULE_ROOT };
	out.builder.rule.kind = table->is_eh_frame ? RULE_EH_FRAME : RULE_DEBUG_FRAME;
	out.builder.rule.is_signal_frame = entry.is_signal_frame;
	add_place(&out, link, arch->pc_reg, places[link]);
	for (unsigned reg = 0; reg < arch->reg_count; reg++) {
		if (reg != link && reg != arch->pc_reg)
			add_place(&out, reg, reg, places[reg]);
	}

	/* gcc's table misses the first of the two additions that take down such a frame. */
	bool is_large = arch == &arch_arm && out.builder.rule.cfa_offset >= ARM_TWO_STEP_FRAME;
	out.builder.rule.is_for_calls = arch_has_link_register(arch) && !entry.is_signal_frame &&
					(is_large || omits_epilogues(&machine, arch));
	return rule_builder_finish(&out.builder, arena);
}
