/* The code that the running kernel maps into every process, in one image for each word size. */
#pragma once

#include "lib/base/buf.h"
#include "record/model/event.h"

/* Whether the image is of the process's word size: only 64-bit ones have it above 4 GiB. */
bool vdso_fits_address(struct str image, uint64_t addr);

/* The image behind a mapping, which the caller frees; or empty. Without a process, pid is 0. */
struct buf vdso_copy(uint32_t pid, const struct map_event *map);
