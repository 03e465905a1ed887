/*
 * Records a command as prec does, but takes every step with both unwinders, from the same registers
 * and stack copy. Prints "STEPS DISAGREEMENTS" for the steps that libunwind took by itself.
 */
#include <inttypes.h>
#include <stdio.h>

#include "lib/base/diag.h"
#include "record/live/live.h"
#include "record/unwind/unwind.h"

static uint64_t steps, disagreements;

static bool agree(const struct unwind_frame *a, const struct unwind_frame *b)
{
	const struct arch *arch = a->arch;
	uint64_t compared = arch->callee_saved | 1U << arch->sp_reg | UINT64_C(1) << arch->pc_reg;

	for (unsigned reg = 0; reg < arch->reg_count; reg++) {
		bool known = registers_has(&a->regs, reg);

		if (compared >> reg & 1 && (known != registers_has(&b->regs, reg) ||
					    (known && a->regs.values[reg] != b->regs.values[reg])))
			return false;
	}
	return true;
}

static bool reaches_caller(bool stepped, const struct unwind_frame *frame)
{
	return stepped && registers_has(&frame->regs, frame->arch->pc_reg);
}

static bool step_both(void *state, struct unwind_frame *frame)
{
	struct unwind_frame second = *frame;
	bool ours = reaches_caller(unwinder_rules.step(NULL, frame), frame);
	bool theirs = reaches_caller(unwinder_libunwind.step(state, &second), &second);

	steps += frame->site->rule.kind == RULE_EH_FRAME;
	if (ours != theirs || (ours && !agree(frame, &second))) {
		diag_error("the unwinders differ at %s+%#" PRIx64, frame->site->module->path,
			   frame->site->addr);
		disagreements++;
	}
	return ours;
}

int main(int argc, char **argv)
{
	struct unwinder both = unwinder_libunwind;
	struct settings settings = { .unwinder = &both };

	if (argc < 2)
		return 2;
	both.step = step_both;

	int status = live_record(&settings, &recorder_named, argv + 1, "/dev/null");
	fprintf(stderr, "%" PRIu64 " %" PRIu64 "\n", steps, disagreements);
	return status;
}
