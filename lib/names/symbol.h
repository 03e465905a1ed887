/* What a symbol's or a module's name says, by the conventions of each language and of Linux. */
#pragma once

#include "lib/base/buf.h"

/*
 * Adds the symbol without its final parameter list and the qualifiers after it. Other parentheses
 * stay: those of operator(), of an enclosing function, of a type, of a script's path, and of a
 * regular expression.
 */
void symbol_add_without_parameters(struct buf *buf, struct str symbol);

/*
 * Whether the symbol is a Java method, or a chain of inlined ones, "a->b".
 * in_jvm says that the thread is known to run Java, which settles the doubtful names.
 */
bool symbol_is_java(struct str symbol, bool is_jit, bool in_jvm);

/* Whether it is "py::FUNCTION:FILE", and no name in a C++ namespace called py. */
bool symbol_is_python(struct str symbol);

/* Whether a mangled name is a form of C++'s global operator new or new[]. */
bool symbol_is_operator_new(struct str symbol);

static inline bool comm_is_jvm(struct str comm)
{
	return str_starts_with(comm, STR("java"));
}

/* Takes the first method off a chain, and returns it without its signature. */
struct str symbol_next_java_method(struct str *chain, bool in_jvm);

bool module_is_kernel(struct str path);
/* A part of a process that has a name in brackets, as the kernel and its modules do. */
bool module_is_user_area(struct str path);
/* A perf map, a jitdump, or what perf inject makes of one. */
bool module_is_jit(struct str path);
