/* How much memory the stacks may take before they go to disk. */
#pragma once

#include <stddef.h>

size_t memory_limit_for_stacks(size_t file_count);
