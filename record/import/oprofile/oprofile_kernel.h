/* How OProfile names the kernel, in sessions and in operf.data alike. */
#pragma once

#include "record/import/source.h"

enum oprofile_kernel {
	OPROFILE_KALLSYMS,   /* code starts at _stext */
	OPROFILE_VMLINUX,    /* code starts at that file's .text */
	OPROFILE_NO_VMLINUX, /* nothing is known of it */
	OPROFILE_MODULE,
};

/* For an image that is known to be kernel code. */
enum oprofile_kernel oprofile_kernel_kind(struct str path);

/*
 * Tells the origin that a kernel of one of the first two kinds has its code at map->start, and
 * which vmlinux it is. Where the start was not recorded, 0 stands for it. Returns the start to use.
 */
uint64_t oprofile_kernel_place(struct saved_input *input, const struct map_event *map);
