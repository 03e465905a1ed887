/* Reads the sample stream: the text of perf script, prec and simpleperf. */
#pragma once

#include "lib/fold/sink.h"
#include "lib/input/input.h"

/* The input proved to be something else, and some of its lines were rejected. */
#define PERF_SCRIPT_MISTAKEN 1

/* Reads to the end. Returns 0, PERF_SCRIPT_MISTAKEN or -1. */
int perf_script_read(struct input *in, struct sink *sink, struct error *err);
