/* The export formats. Each is a file, and a row of the table in main.c. */
#pragma once

#include "lib/io/output.h"
#include "lib/profile/outline.h"

/* A profile that is ready to be written. Its outline is sorted, unless it is in time order.
 * If it has times, it is not in time order and its tracks are sorted. */
struct exporter {
	const struct profile *profile;
	struct outline outline;
	struct weight total;
	/* The weights were multiplied by this power of ten, to make them whole. Usually 1. */
	uint64_t scale;
	struct output *out;
};

struct export_format {
	const char *name;
	bool is_binary;
	bool keeps_time_order;
	bool keeps_times;
	bool needs_utf8;
	/* If not 0, the weights must be whole, and add up to at most this. */
	uint64_t whole_total_max;
	/* Its readers hold numbers in doubles. */
	bool is_for_javascript;
	void (*write)(const struct exporter *exporter);
};

extern const struct export_format export_pprof, export_speedscope, export_firefox, export_callgrind,
	export_json;

/* Fits the profile to the format, with a warning of each change, and writes it. */
int export_profile(struct profile *profile, const struct export_format *format, struct output *out,
		   struct error *err);

/* Whether a double holds the weight exactly, and prints it as the same digits. */
static inline bool export_fits_double(struct weight weight)
{
	return !weight.fraction && weight.whole <= UINT64_C(1) << 53;
}

/* A frame as other formats hold it. The mark stays in the name, as they have no place for it. */
struct export_frame {
	struct str module, name;
	struct str qualified; /* module`name */
	struct str file;      /* empty if there is no position */
	uint64_t line;
};

struct export_frame export_split(struct str text);

/* The metadata's unit, or "samples". */
const char *export_unit(const struct exporter *exporter);

/* Says how the run ended, or is empty if it ended well. The caller frees it. */
char *export_ending(const struct exporter *exporter);

/* What was profiled, and how the run ended if not well. The caller frees it. */
char *export_title(const struct exporter *exporter);

/* Adds a JSON number. */
void export_add_number(struct buf *buf, struct weight weight);

/* The median time from one sample of a track to the next; 1 ms if there is none. */
uint64_t export_usual_gap_ns(const timed_list *samples);

/* Adds the metadata as a JSON object, if there is any. */
void export_add_meta(const struct exporter *exporter, struct buf *buf);

/* Names are indexes into the outline's. `total` includes `self`. */
struct export_visitor {
	void (*enter)(void *context, uint32_t name);
	void (*leave)(void *context, uint32_t name, struct weight self, struct weight total);
};

/* Visits the call tree depth first. */
void export_walk(const struct exporter *exporter, const struct export_visitor *visitor,
		 void *context);
