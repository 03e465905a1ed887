/* Names for the functions in DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/base/str.h"

struct dwarf_names;

struct dwarf_names *dwarf_names_create(void);
void dwarf_names_destroy(struct dwarf_names *names);

/*
 * The mangled name of a function or an inlined call. Where the compiler gave none, as GCC does not
 * for lambdas and file-local functions, it is the name with its scopes: "a::B::f". Empty if there
 * is no name at all. It lasts as long as both names and the DWARF.
 */
struct str dwarf_names_function(struct dwarf_names *names, Dwarf_Die *function);
