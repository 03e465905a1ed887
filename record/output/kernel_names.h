/* Names for kernel code: from kallsyms, vmlinux or a module's file, whichever is at hand and right.
 */
#pragma once

#include "record/archive/archive.h"
#include "record/model/settings.h"
#include "record/unwind/site.h"

struct kernel_names;

/* Reads the symbols, and reports those that saved data needs and lacks. The arguments outlive it.
 */
struct kernel_names *kernel_names_create(const struct settings *settings,
					 const struct origin *origin);
void kernel_names_destroy(struct kernel_names *names);

/* *place gets the module to print. The results last until the next call. */
const struct source_frames *kernel_names_lookup(struct kernel_names *names, const struct site *site,
						const char **place);

/* Adds the files that the names came from. */
void kernel_names_archive(const struct kernel_names *names, struct archive *archive);
