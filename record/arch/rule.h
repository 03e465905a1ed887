/* How to get from a frame's registers to its caller's, at one address. */
#pragma once

#include "record/model/snapshot.h"

enum rule_kind {
	RULE_NONE,
	RULE_ROOT,        /* there is no caller */
	RULE_EH_FRAME,    /* from the compiler's call-frame information, */
	RULE_DEBUG_FRAME, /* in either section */
	RULE_EXIDX,       /* or in ARM's own tables */
	RULE_RUNTIME,     /* or in those of a language's runtime */
	RULE_KNOWN_CODE,  /* a PLT stub or signal trampoline, whose frame the ABI fixes */
	/* Guesses, which count only if they lead to an address that follows a call. */
	RULE_FRAMELESS,
	RULE_READ_CODE,
	RULE_FRAME_POINTER,
};

struct saved_register {
	uint8_t reg;
	int32_t cfa_offset;
};

struct computed_register {
	uint8_t reg;
	uint8_t source; /* without an expression: the register that holds it, or NO_REG */
	const struct expression *expression;
};

/*
 * The CFA, or canonical frame address, is the caller's stack pointer unless the rule sets that. The
 * return address goes to the program counter, so a link register is known only in a sampled or
 * interrupted frame.
 */
struct rule {
	enum rule_kind kind : 8;
	bool is_signal_frame : 1; /* the caller was interrupted, and made no call */
	bool follows_no_call : 1; /* as the end of a coroutine does */
	bool is_for_calls : 1;    /* its table may leave out the prologue and the epilogues */
	bool is_entry_code : 1;   /* a root, if the frame pointer is still as the kernel set it */
	/* For the rules of a runtime. */
	bool has_frame_record : 1; /* the frame pointer is this frame's own */
	bool is_injected : 1; /* a signal handler made it look as if interrupted code had called it
			       */
	bool has_own_step : 1;
	uint8_t role; /* what the function does in that runtime; never 0 */
	uint8_t cfa_reg, saved_count, computed_count;
	int32_t cfa_offset;
	const struct expression *cfa_expression; /* if set, in place of cfa_reg and cfa_offset */
	const struct computed_register *computed;
	const struct saved_register *saved;
};

static inline bool rule_is_guess(const struct rule *rule)
{
	return rule->kind >= RULE_FRAMELESS;
}

/* A trampoline's address is put on the stack by hand, so no call comes before it. */
static inline bool rule_is_returned_to_directly(const struct rule *rule)
{
	return rule->is_signal_frame || rule->follows_no_call;
}
