/* The bytes of chosen DWARF sections of a file. Only those are decompressed. */
#pragma once

#include "lib/symbols/elf_file.h"

/* The usually largest come first, and are started first. */
enum dwarf_section {
	DEBUG_INFO,
	DEBUG_STR,
	DEBUG_TYPES,
	DEBUG_LINE,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_ABBREV,
	DEBUG_STR_OFFSETS,
	DEBUG_ADDR,
	DEBUG_LINE_STR,
	/* libdw is not given these. */
	DEBUG_ARANGES,
	DEBUG_FRAME,
	DEBUG_CU_INDEX,
	DWARF_SECTION_COUNT,
};

/* "info" for .debug_info, and so on. */
extern const char *const dwarf_section_names[DWARF_SECTION_COUNT];

struct dwarf_bytes {
	struct str of[DWARF_SECTION_COUNT]; /* empty where absent or damaged */
	bool swap;                          /* they are in the other byte order */
	const char *problem;                /* static: why some cannot be decompressed; or NULL */
};

struct dwarf_request {
	unsigned sections; /* bits, by enum dwarf_section */
	bool is_split;     /* take .debug_NAME.dwo */
	/* The file's path, if its sections may be kept in the cache; otherwise NULL. */
	const char *cache_as;
};

struct dwarf_sections;

/* If there is much to decompress, other threads start on it now. The file must outlive it. */
struct dwarf_sections *dwarf_sections_create(Elf *elf, struct dwarf_request request);
void dwarf_sections_destroy(struct dwarf_sections *sections);

/* Waits for those threads for that long at most. Returns whether they have finished. */
bool dwarf_sections_wait(struct dwarf_sections *sections, uint64_t timeout_ns);

/* Finishes the work. The result lasts as long as sections. */
const struct dwarf_bytes *dwarf_sections_bytes(struct dwarf_sections *sections);

/* After dwarf_sections_bytes(): gives back the pages that can be read from the cache again. */
void dwarf_sections_release_pages(const struct dwarf_sections *sections);
