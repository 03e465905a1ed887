/* The input formats. Each is a file or a folder, and a row of the table in formats.c. */
#pragma once

#include "lib/fold/sink.h"
#include "lib/input/detect.h"
#include "lib/input/input.h"

/* From read(): the input proved to be something else, and some of its lines were rejected. */
#define FORMAT_MISTAKEN 1

struct format {
	const char *name;
	/* The first row that claims an input reads it. Most claim what detect_content() finds. */
	enum content content;
	/* NULL, or what decides in place of that. head is what input_peek() gives. */
	bool (*claims)(struct str head, enum content sniffed);
	/* Reads to the end. Unreadable lines go to input_reject(), metadata to the sink. */
	int (*read)(struct input *in, struct sink *sink, struct error *err);
};

extern const struct format format_perf_script, format_pprof, format_speedscope, format_cpuprofile,
	format_chrome_trace, format_firefox, format_bpftrace, format_bcc, format_dtrace, format_gdb,
	format_eu_stack, format_massif, format_folded, format_opreport, format_opreport_xml,
	format_callgrind, format_graph;

/* For --format: points the target at the format with that name. */
option_setter option_format;

/*
 * Reads the NULL-terminated paths, as if joined, into a profile fresh from profile_init(). Warns of
 * what it skips. Keeping no sample at all is an error. The format is NULL to detect it.
 */
int collapse_files(char *const *paths, const struct format *format,
		   const struct fold_settings *settings, struct profile *profile,
		   struct error *err);
