/* The runtimes that generate code: how to tell them, and how to make them name it. */
#pragma once

#include "lib/base/str.h"

enum map_habit {
	MAP_UNKNOWN_HABIT,
	MAP_PROMPT,    /* each line is in the file before its code runs */
	MAP_SNAPSHOTS, /* the whole file is written anew, when asked for or at exit */
};

#define JVM_AT_EXIT_FLAG "-XX:+DumpPerfMapAtExit"
#define JVM_FRAME_POINTER_FLAG "-XX:+PreserveFramePointer"

struct jit_engine {
	const char *name;
	const char *files[4]; /* fnmatch patterns for the name of its program or library */
	/* What to do for names, as in "run node with --perf-basic-prof". */
	const char *for_names;
	const char *for_gaps; /* what to do if its map leaves code out; NULL if it is the same */
	const char *at_exit_flag; /* which makes it write its map as it exits; or NULL */
	/* The flag without which its code keeps no frame pointer; NULL if it needs none. */
	const char *frame_pointer_flag;
	enum map_habit habit;
	bool lists_own_code; /* its map also names code in its own file */
};

/* Stands for all others. */
extern const struct jit_engine jit_engine_unknown;

/* The runtime that a program or library is part of, or NULL. */
const struct jit_engine *jit_engine_of_file(const char *path);

/* Whether its compiler made part of that file, as V8's makes the built-in functions. */
bool jit_engine_file_holds_generated_code(const char *path);

/* Which of two to go by, where one process has both. Either may be NULL. */
const struct jit_engine *jit_engine_preferred(const struct jit_engine *a,
					      const struct jit_engine *b);
