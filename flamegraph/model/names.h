/* The distinct frames of a graph, as people see them. */
#pragma once

#include "flamegraph/model/color.h"
#include "lib/base/arena.h"
#include "lib/profile/frame_kinds.h"

/* A longer name is cut even in tooltips, where each of its boxes would repeat it. */
#define NAME_SHOWN_MAX 4096

enum name_kind {
	KIND_PLAIN, /* not known to be of another kind, which does not make it native code */
	KIND_INLINED,
	KIND_JIT,
	KIND_KERNEL,
	KIND_WAKER,
	KIND_OFF_CPU,
	KIND_UNNAMED, /* "[unknown]", or a module in brackets */
	KIND_MARKER,  /* also the root, and the separators "-" and "--" */
	KIND_PYTHON,
	KIND_COUNT,
};

struct name {
	struct str raw;   /* as in folded stacks */
	struct str text;  /* printable, and without its mark */
	struct str brief; /* see brief_add(); empty if that would equal the text */
	enum name_kind kind;
	color color;
};

/* What a legend calls each kind. */
extern const char *const name_kind_words[KIND_COUNT];

/* Leaves the colour unset. The strings point into raw or the arena. */
struct name name_describe(struct str raw, const struct frame_kinds *kinds, const char *encoding,
			  struct arena *arena);

/* Whether the text, which a user wrote, is the frame's whole text or only its function's name. */
bool name_is_called(struct str raw, struct str text);
