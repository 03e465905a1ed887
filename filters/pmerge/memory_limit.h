/* How much memory the stacks may take before they go to disk. */
#pragma once

#include <stddef.h>

size_t room_for_stacks(size_t file_count);
