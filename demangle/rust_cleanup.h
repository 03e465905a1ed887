/* Finishes Rust names that another tool demangled in part. */
#pragma once

#include "lib/base/buf.h"

/*
 * Adds the name without its hash or crate disambiguators, and with escapes such as $LT$ and ".."
 * undone. A name that is not plainly Rust is added as it is.
 */
void rust_cleanup(struct buf *buf, struct str name);
