#include "lib/base/vec.h"

#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = *capacity + *capacity / 2 + 8;

	*capacity = grown > wanted ? grown : wanted;
	return xreallocarray(items, *capacity, item_size);
}

void vec_zero_fill(void *items, size_t *count, size_t wanted, size_t item_size)
{
	memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
	*count = wanted;
}
