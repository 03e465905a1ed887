/*
 * In a precise sample on x86 (PEBS, with :pp or more), the kernel sets the program counter to the
 * instruction that caused the event, but the other registers are from after it ran. The rule for
 * that instruction does not fit them if it moved the stack pointer.
 */
#pragma once

#include "record/unwind/site.h"

/*
 * Makes the registers of such a sample, whose address is at the site, agree with one another. False
 * if the instruction is a return: its address has left the stack, so the caller is unknown.
 */
bool precise_align_registers(const struct arch *arch, const struct site *site,
			     struct sample_event *sample);
