/* How to step out of generated code, whose frames are otherwise taken to have a frame pointer. */
#pragma once

#include "lib/base/arena.h"
#include "record/arch/arch.h"

/* The frame pointer is this frame's own, as far as the code shows. */
#define FRAME_IS_SET_UP (-1)
#define FRAME_WORDS_MAX 126

/* How much of the code around an address is worth showing to frames_words_pushed(). */
#define FRAME_CODE_BEFORE 16
#define FRAME_CODE_AFTER 48

/* In code with no frame pointer of its own: how many words lie on top of its return address. */
int frames_words_pushed(const struct arch *arch, const struct code_view *code);

/* The rule for that many words. What it points to goes in the arena. */
struct rule frames_rule_for_words(const struct arch *arch, int words, struct arena *arena);

/* The rule at an offset in code of that size, from a jitdump's .eh_frame; or RULE_NONE. */
struct rule frames_rule_from_table(const struct arch *arch, struct str eh_frame, uint64_t code_size,
				   uint64_t offset, struct arena *arena);

/* The code that a perf map's line must stand for, where a runtime writes but one kind; or empty. */
struct str frames_known_code(const struct arch *arch, struct str name, uint64_t size);
