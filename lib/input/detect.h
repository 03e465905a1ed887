/* Tells what an input is from its first bytes, so that a tool can say which other tool reads it. */
#pragma once

#include "lib/base/str.h"

enum content {
	CONTENT_UNKNOWN,
	CONTENT_FOLDED,
	CONTENT_PERF_SCRIPT,
	CONTENT_PERF_DATA,
	CONTENT_PROGRAM,
	CONTENT_GRAPH,
	CONTENT_ARCHIVE,
	CONTENT_TAR,
	CONTENT_RAW_PROFILE, /* what prec -i reads, other than perf.data */
	CONTENT_JSON,        /* of no kind that we read */
	CONTENT_PPROF,
	CONTENT_SPEEDSCOPE,
	CONTENT_CPUPROFILE,
	CONTENT_CHROME_TRACE,
	CONTENT_FIREFOX,
	CONTENT_BPFTRACE,
	CONTENT_BCC,
	CONTENT_DTRACE,
	CONTENT_GDB,
	CONTENT_EU_STACK,
	CONTENT_MASSIF,
	CONTENT_OPREPORT,
	CONTENT_OPREPORT_XML,
	CONTENT_CALLGRIND,
};

/* head is what input_peek() gives. */
enum content detect_content(struct str head);

/* "this is ...; what to do with it", for a tool that does not read it. NULL for CONTENT_UNKNOWN. */
const char *detect_advice(enum content content);
