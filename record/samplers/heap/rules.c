#include "record/samplers/heap/rules.h"

#include <sys/param.h>

/* The table's pages count towards the program's resident size, so it starts small. */
#define FIRST_SLOT_COUNT 4096

static bool simplify(const struct arch *arch, const struct site *site, struct heap_step *ret)
{
	const struct rule *rule = &site->rule;

	if (site->module->kind != MODULE_FILE || site->module->holds_generated_code || rule->role)
		return false;
	if (rule->kind == RULE_ROOT) {
		ret->kind = HEAP_STEP_ROOT;
		return true;
	}
	if (rule_is_guess(rule) || rule->kind == RULE_NONE || rule->is_signal_frame ||
	    rule->cfa_offset < 0 || rule->is_entry_code || rule->cfa_expression ||
	    rule->computed_count ||
	    (rule->cfa_reg != arch->sp_reg && rule->cfa_reg != arch->fp_reg))
		return false;
	ret->kind = rule->cfa_reg == arch->sp_reg ? HEAP_STEP_SP : HEAP_STEP_FP;
	ret->cfa_offset = (uint32_t)rule->cfa_offset;
	for (size_t i = 0; i < rule->saved_count; i++) {
		const struct saved_register *saved = &rule->saved[i];

		if (saved->reg == arch->sp_reg || saved->cfa_offset > -(int)arch->word_size)
			return false;
		if (saved->reg == arch->pc_reg)
			ret->pc_depth = -(uint32_t)saved->cfa_offset;
		if (saved->reg == arch->fp_reg)
			ret->fp_depth = -(uint32_t)saved->cfa_offset;
	}
	return ret->pc_depth;
}

static void insert(struct heap_rules *rules, uintptr_t pc, const struct heap_rule *rule)
{
	struct heap_rule *slot =
		heap_rule_slot(rules->header, rules->slot_count - 1, rule->space, pc);

	if (slot->pc)
		return;
	slot->space = rule->space;
	slot->step = rule->step;
	slot->pc = pc;
	rules->count++;
}

/* At its greatest size the table is emptied, and the rules in use come back with the next copies.
 */
static void make_room(struct heap_rules *rules)
{
	struct heap_header *header = rules->header;
	size_t size = rules->slot_count * sizeof(*header->rules);
	size_t kept_count = rules->slot_count < HEAP_RULES_MAX ? rules->slot_count : 0;
	struct heap_rule *old = memcpy(xmalloc(size + 1), header->rules, size);

	header->rules_version++;
	memset((void *)header->rules, 0, size);
	rules->slot_count = MIN(MAX(2 * rules->slot_count, FIRST_SLOT_COUNT), HEAP_RULES_MAX);
	rules->count = 0;
	for (size_t i = 0; i < kept_count; i++) {
		if (old[i].pc)
			insert(rules, old[i].pc, &old[i]);
	}
	header->rules_mask = rules->slot_count - 1;
	header->rules_version++;
	free(old);
}

void heap_rules_learn(struct heap_rules *rules, struct session *session,
		      const struct unwound_copy *copy)
{
	struct heap_frame frame = copy->leaf;
	uintptr_t top = frame.sp + copy->stack.len;
	uintptr_t distance = (uintptr_t)copy->stack.ptr - frame.sp;

	vec_foreach (site, copy->frames) {
		struct heap_rule rule = { .space = copy->space };
		uintptr_t pc = frame.pc;

		if (!simplify(session->sites.arch, *site, &rule.step))
			return;
		if (rule.step.kind != HEAP_STEP_ROOT &&
		    (site == &vec_last(copy->frames) ||
		     !heap_step_apply(rule.step, &frame, top, distance) ||
		     session_site(session, copy->pid, frame.pc, true) != site[1]))
			return;
		if (rules->count >= rules->slot_count / 2)
			make_room(rules);
		insert(rules, pc, &rule);
	}
}
