/*
 * Names frames, for every input format, in two steps. The first depends on a frame's own text, so
 * a reader can cache its result. The second adds the module, mark and position that were asked for,
 * which may come from neighbouring lines and frames.
 */
#pragma once

#include "lib/fold/settings.h"
#include "lib/profile/frame_kinds.h"

/* A frame as the input gives it. What it lacks is empty. */
struct raw_frame {
	struct str address; /* in hex */
	struct str symbol;  /* without an offset */
	struct str module;  /* a path */
	bool inlined;
};

/* They fit in 16 bits. */
enum frame_flag {
	FRAME_KERNEL = 1 << 0,
	FRAME_JIT = 1 << 1,
	FRAME_INLINED = 1 << 2,
	FRAME_CHAINED = 1 << 3, /* inlined by a JVM, and so always marked */
	FRAME_UNNAMED = 1 << 4,
	FRAME_NEW_ROOT = 1 << 5, /* --skip-after names it */
	FRAME_MARKER = 1 << 6,
	FRAME_TRUNCATED = 1 << 7,
	FRAME_ESTIMATED = 1 << 8,
	FRAME_HAS_MODULE = 1 << 9,
	FRAME_NOTED = 1 << 10, /* its site is the inliner's number for it, until it is expanded */
	FRAME_CUT_BY_PERF = 1 << 11, /* where its DWARF walk ran out of stack */
	FRAME_TIME_GAP = 1 << 12,    /* a marker for CPU time that has no stack, and no moment */
	FRAME_OFF_CPU = 1 << 13,
	/* Whatever the settings. FRAME_KERNEL follows FlameGraph, and so includes the vDSO. */
	FRAME_KERNEL_SPACE = 1 << 15,
};

/* The first step's result. */
struct frame {
	uint32_t name;     /* in the profile's names */
	uint32_t module;   /* 0 for none */
	uint32_t position; /* from namer_position(), or 0 */
	uint32_t flags;
	uint32_t site; /* the low bits of the address, which ties an inlined frame to its holder */
};

typedef VEC(struct frame) frame_list;

struct namer {
	const struct fold_settings *settings;
	struct strtab *names;
	bool any_position;

	/* Private. */
	struct strtab parts;        /* modules and positions; their ids are one more */
	struct strtab combinations; /* of a name and what the second step adds */
	VEC(uint32_t) full_names;   /* for each combination */
	VEC(uint8_t) kinds_seen;    /* for each name, a bit for each kind that it was noted as */
	struct buf text;
};

void namer_init(struct namer *namer, const struct fold_settings *settings, struct strtab *names);
void namer_deinit(struct namer *namer);

/*
 * The first step. Appends one frame, or for a Java inline chain several, innermost first. in_jvm is
 * as for symbol_is_java().
 */
void namer_add_frames(struct namer *namer, const struct raw_frame *raw, bool in_jvm,
		      frame_list *frames);

/* Whether the first step's result can depend on the address of a frame that has a symbol. */
static inline bool namer_reads_addresses(const struct namer *namer)
{
	return namer->settings->modules || namer->settings->kernel || namer->settings->jit;
}

/* The id of "file:line"; 0 if that is no real position, or if positions were not asked for. */
uint32_t namer_position(struct namer *namer, struct str text);

/* Whether the second step can change a stack whose frames have, between them, these flags. */
static inline bool namer_decorates(const struct namer *namer, uint32_t flags)
{
	const struct fold_settings *settings = namer->settings;

	return settings->modules || settings->srcline || (flags & FRAME_CHAINED) ||
	       (settings->kernel && (flags & FRAME_KERNEL)) ||
	       (settings->jit && (flags & FRAME_JIT)) ||
	       (settings->mark_inlined && (flags & FRAME_INLINED));
}

/* The second step: replaces each name in a stack, which is given leaf first. */
void namer_decorate(struct namer *namer, struct frame *frames, size_t count);

/* Before that step: notes the kind of each frame, whether or not it is to be marked. */
void namer_note_kinds(struct namer *namer, const struct frame *frames, size_t count);

/* Adds all that was noted. */
void namer_add_kinds(const struct namer *namer, struct frame_kinds *kinds);
