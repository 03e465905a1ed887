/* Binary search, for tables of any layout. */
#pragma once

#include <stddef.h>

/*
 * How many of the indexes 0 to count - 1 meet the condition, which is an expression of `index`.
 * Those that do must come first.
 */
#define partition_point(index, count, condition)                  \
	({                                                        \
		size_t low_ = 0, high_ = (count);                 \
		while (low_ < high_) {                            \
			size_t index = low_ + (high_ - low_) / 2; \
			if (condition)                            \
				low_ = (index) + 1;               \
			else                                      \
				high_ = (index);                  \
		}                                                 \
		low_;                                             \
	})
