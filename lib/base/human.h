/* Numbers as people read them, the same in every locale. */
#pragma once

#include "lib/base/buf.h"

/* "1,203" */
void human_count(struct buf *buf, uint64_t count);

/* Three significant digits: "1.21 s", "34.2 ms", "997 ns". */
void human_duration(struct buf *buf, double ns);
