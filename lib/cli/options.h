/* Command-line options as tables, from which both the parser and --help are made. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/error.h"

/* Stores an option's value in *target. The value is NULL for an option that takes none. */
typedef int option_setter(const char *value, void *target, struct error *err);

/* A table of these ends with a zeroed row. */
struct option_spec {
	const char *name;
	char letter;            /* 0 if it has no short form */
	const char *value_name; /* NULL if it takes no value */
	const char *help;       /* NULL to leave it out of --help */
	option_setter *set;
	void *target;
};

typedef VEC(const char *) string_list;

option_setter option_true;     /* bool */
option_setter option_false;    /* bool */
option_setter option_ignore;   /* no target */
option_setter option_string;   /* const char * */
option_setter option_append;   /* string_list */
option_setter option_count;    /* uint32_t, at least 1 */
option_setter option_positive; /* double, above 0 */

/* For a setter: the index of value among the NULL-terminated choices, or -1. */
int option_choose(const char *value, const char *const *choices, struct error *err);

/*
 * Applies the options in argv, from a NULL-terminated list of tables. Options may follow operands,
 * unless stop_at_operand. Returns the index of the first operand, or -1.
 */
int options_parse(const struct option_spec *const *tables, bool stop_at_operand, int argc,
		  char **argv, struct error *err);

/* Adds a line of help for each option. */
void options_describe(const struct option_spec *const *tables, struct buf *help);
