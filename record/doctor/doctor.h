/* prec --doctor: what this machine and a program allow, and how to get more. It changes nothing. */
#pragma once

#include "lib/io/output.h"
#include "record/model/settings.h"

/* The program may be NULL, and is never run. Fails only if it cannot be found. */
int doctor_report(const struct settings *settings, const char *program, struct output *out,
		  struct error *err);
