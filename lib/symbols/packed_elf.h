/* ELF files that are kept compressed: .gnu_debugdata, and kernel modules. */
#pragma once

#include "lib/base/buf.h"
#include "lib/symbols/elf_file.h"

/* These unpack into *image, which must outlive the handle, and give NULL on any failure. */

/* The symbols in a binary's .gnu_debugdata. */
Elf *packed_elf_from_debugdata(Elf *binary, struct buf *image);

/* A regular file, plain or packed with xz, gzip or zstd. */
Elf *packed_elf_open(const char *path, struct buf *image);
