/* Walks a copied stack from the sampled frame to the root. */
#pragma once

#include "record/unwind/site.h"

/* Why a stack ends where it does. All but the first leave it truncated. */
enum stack_end {
	END_ROOT,
	END_WINDOW,        /* the stack is deeper than the copy */
	END_HOLE,          /* the copy stopped early, at a page that was never touched */
	END_OTHER_STACK,   /* it goes on elsewhere, as after a handler on a sigaltstack */
	END_GOROUTINE,     /* it goes on in a goroutine's, to which no frame pointer leads */
	END_NO_RULE,       /* no call-frame information, and no frame pointer */
	END_BAD_RULE,      /* the rule leads nowhere, or to no code */
	END_CHAIN_LIMIT,   /* the kernel's frame-pointer walk reached its depth limit */
	END_BRANCH_LIMIT,  /* so did the CPU's record of calls */
	END_FOREIGN_CODE,  /* for a kind of CPU that is not unwound */
	END_PROFILE_LIMIT, /* another profiler, or the estimate from arcs, keeps no more frames */
	END_UNKNOWN_FRAME, /* it needs a register that a blocked thread does not show */
	END_NOT_COPIED,    /* a thread woke before its stack was read, or it may not be read */
	END_TOO_DEEP,      /* it has more than FRAMES_MAX */
	END_NOT_DELIVERED, /* the kernel put off the walk of user code, and its frames never came */
	END_AT_RETURN,     /* a precise sample of a return, whose address has left the stack */
	END_INTERPRETER,   /* an interpreter's calls could not be read, or not be placed */
	STACK_END_COUNT,
};

/* One frame of a walk. */
struct unwind_frame {
	const struct arch *arch;
	const struct address_space *space;
	const struct site *site;
	bool pc_is_return_addr;
	struct registers regs;
	struct stack_copy stack;
};

struct unwinder {
	const char *name;
	/* NULL, with destroy, if it keeps no state. */
	void *(*create)(void);
	void (*destroy)(void *state);
	/* Turns the frame's registers into its caller's. */
	bool (*step)(void *state, struct unwind_frame *frame);
};

extern const struct unwinder unwinder_rules, unwinder_libunwind;

/* NULL-terminated. The first is the default. */
extern const struct unwinder *const unwinders[];

/* From a frame's lowest saved register to just past the return address, which its call wrote. */
struct save_area {
	uint64_t start, cfa;
};

/* That of each user frame of a walk, from the leaf on; 0 for one that was passed over. */
typedef VEC(uint64_t) stack_pointer_list;

struct unwind_context {
	const struct unwinder *unwinder;
	void *state;
	struct sites *sites;
	/* A walk that ends with END_WINDOW sets it to the last frame's; zeroed if that is unknown.
	 */
	struct save_area *cut;
	stack_pointer_list *stack_pointers; /* if set, a walk fills it */
};

struct unwind_result {
	enum stack_end end;
	/* The first module whose frame pointer was followed, and may have skipped a caller; or
	 * NULL. */
	const struct module *without_tables;
};

/* Adds the sample's user frames to *frames, leaf first: none if the leaf is in no mapping. */
struct unwind_result unwind_stack(const struct unwind_context *context,
				  const struct address_space *space,
				  const struct sample_event *sample, site_list *frames);
