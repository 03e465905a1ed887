/* The viewer's files, which the build embeds, as text for a <style> or a <script>. */
#pragma once

#include "flamegraph/model/settings.h"

/* Declares the string `symbol`, with the contents of a file under flamegraph/. */
#define ASSET(symbol, file)                           \
	__asm__(".pushsection .rodata\n"              \
		".globl " #symbol "\n"                \
		".hidden " #symbol "\n" #symbol ":\n" \
		".incbin \"flamegraph/" file "\"\n"   \
		".byte 0\n"                           \
		".popsection");                       \
	extern const char symbol[] /* NOLINT(bugprone-macro-parentheses): a declarator */

/* Leaves out indentation, comments that have lines of their own, `export`, and one-line imports. */
void assets_add_source(struct buf *buf, const char *source);

void assets_add_style(struct buf *buf, enum theme theme);

/* What a differential needs after that. */
void assets_add_change_style(struct buf *buf, enum theme theme);

/* The viewer's modules as one classic script, since browsers run no modules in SVG. */
void assets_add_script(struct buf *buf);

/* The same for other modules, after those of the viewer that do not depend on SVG. */
void assets_add_modules(struct buf *buf, const char *const *modules, size_t count);
