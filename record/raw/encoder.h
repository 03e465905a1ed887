/* Turns events back into the kernel's records, whichever sampler made them. */
#pragma once

#include "lib/elf/elf_view.h"
#include "record/arch/arch.h"
#include "record/raw/fields.h"
#include "record/raw/notes.h"

/* An event as the file describes it. The type of each sample must point to one of these. */
struct raw_type {
	struct event_type type;
	uint64_t id;             /* from 1 */
	const struct arch *arch; /* for CALL_GRAPH_DWARF */
};

typedef VEC(struct raw_type *) raw_type_list;

/* Its perf_event_attr, of PERF_ATTR_SIZE bytes. */
void encode_attr(struct fields *to, const struct raw_type *raw, const struct origin *origin);

/* The notes that come before and after all other records. */
void encode_opening(struct fields *to, const raw_type_list *types, const struct origin *origin);
void encode_closing(struct fields *to, const struct outcome *outcome, const struct origin *origin);

/* One record, and before a sample the notes that it needs. */
void encode_event(struct fields *to, const struct event *event, const struct origin *origin);

/*
 * Goes before an EVENT_MAP. perf reads unwind tables through the mappings of a file's other
 * segments, which samplers do not report.
 */
void encode_data_maps(struct fields *to, const struct event *event, const elf_load_list *loads,
		      uint64_t page_size);

/* As many notes as it takes to hold the bytes. */
void encode_notes(struct fields *to, enum note_kind kind, struct str bytes);

/* Tells perf that it may sort and release what it holds. */
void encode_end_of_round(struct fields *to);
