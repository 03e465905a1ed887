/*
 * --commands: renames every thread after its process's command, such as "cc1plus parser.cc". It
 * sits between a sampler and the other takers of events. A process that has ended by the time that
 * its exec is reported keeps the kernel's name.
 */
#pragma once

#include "record/model/event.h"

/* How soon a sampler should be drained, for a command to be read while it still runs. */
#define COMMANDS_DRAIN_NS 2000000

struct commands;

/* Puts itself in front of the sink. */
struct commands *commands_create(struct event_sink *sink);
void commands_destroy(struct commands *self);
