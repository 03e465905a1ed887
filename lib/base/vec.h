/* Growing arrays. One starts zeroed, and growing moves its items. */
#pragma once

#include "lib/base/mem.h"

#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* Makes room for n items in all. */
#define vec_reserve(vec, n)                                                                     \
	((n) > (vec)->capacity ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, \
								(n), sizeof(*(vec)->items)))    \
			       : (void)0)

/* Appends an item, which must not be computed from the same array's count. */
#define vec_push(vec, ...)                                                               \
	(vec_reserve(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__), \
	 (void)(vec)->count++)

/* Lengthens the array to n items, if it is shorter, filling it with zero bytes. */
#define vec_extend(vec, n)                                                                     \
	((n) > (vec)->count ? (vec_reserve(vec, n), vec_zero_fill((vec)->items, &(vec)->count, \
								  (n), sizeof(*(vec)->items))) \
			    : (void)0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

/* Declares item as a pointer to each item in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): item is a declarator */
#define vec_foreach(item, vec)                               \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define vec_sort(vec, compare)                                                                \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) \
			  : (void)0)

#define vec_deinit(vec) \
	(free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* For the macros above. */
ALLOCATES void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
void vec_zero_fill(void *items, size_t *count, size_t wanted, size_t item_size);
