/*
 * tests/fuzz/FOLDER/NAME.c lists entries for the parsers in FOLDER. With driver.c it makes one
 * program, which runs the entry that the variable ENTRY names, or else lists them all.
 */
#pragma once

#include "lib/io/output.h"

/* The paths in an input lead nowhere else. */
#define FUZZ_SYSROOT "tests/fixtures"

struct fuzz_entry {
	const char *name;
	const char *seeds; /* patterns for files to start from, below the project's root */
	void (*run)(struct str input, const struct fuzz_entry *entry);
};

/* Ends with a zeroed row. */
extern const struct fuzz_entry fuzz_entries[];

/* A path at which the bytes can be read, until the next call. */
char *fuzz_file(struct str bytes);

/* An output that is thrown away, and that fails as a full disk does after a megabyte. */
void fuzz_open_output(struct output *out);

/* Up to 64 bits that depend on the whole input, for choosing options without spoiling the seeds. */
uint64_t fuzz_choices(struct str input);

#define fuzz_check(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
