/* Finds the children that running processes have, their children, and so on. */
#pragma once

#include "record/model/settings.h"

/*
 * Adds those that this user may sample, each after its parent, but for prec and its own children.
 * Returns how many were left out for want of rights.
 */
size_t descendants_list(const id_list *ancestors, uint32_t prec_pid, id_list *pids);
