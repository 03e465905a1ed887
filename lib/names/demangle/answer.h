/* Where libiberty writes one name, and the meter that stops it when the name costs too much. */
#pragma once

#include <setjmp.h>

#include "lib/base/str.h"

struct answer {
	char *text; /* has room for `allowance` bytes */
	size_t len;
	/* What may still be spent. A unit is a byte of output, or about as much other work. */
	size_t allowance;
	jmp_buf too_costly;
};

/* Abandons the name, and whatever libiberty has allocated for it. */
static inline _Noreturn void answer_refuse(struct answer *answer)
{
	longjmp(answer->too_costly, 1);
}

static inline void answer_spend(struct answer *answer, size_t cost)
{
	if (cost > answer->allowance)
		answer_refuse(answer);
	answer->allowance -= cost;
}

/* Has the signature of libiberty's callbacks. */
static inline void answer_add(const char *data, size_t size, void *opaque)
{
	struct answer *answer = opaque;

	answer_spend(answer, size);
	if (size)
		memcpy(answer->text + answer->len, data, size);
	answer->len += size;
}
