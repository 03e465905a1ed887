/* Symbols in Rust's v0 mangling, "_R...". */
#pragma once

#include "lib/base/buf.h"

/*
 * Adds the symbol of the same item without the hashes of its crates, the crate that instantiated
 * it, or any suffix. Adds nothing, and returns false, if the text is not such a symbol.
 */
bool rust_v0_add_unhashed(struct buf *buf, struct str symbol);
