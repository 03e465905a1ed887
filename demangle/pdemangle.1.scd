pdemangle(1)

# NAME

pdemangle - demangle the C++, Rust and D names in folded stacks

# SYNOPSIS

*pdemangle* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*pdemangle* reads folded stacks from the files, or from standard input, makes
their names readable, and merges the stacks that become equal. Input may be
compressed with gzip or zstd.

C++
	Reads as *c++filt -p -i* prints it: no parameter list, and no suffix of a
	clone. So overloads share a frame, and so do a function's _.cold_,
	_.isra.0_ and _.llvm.N_ parts. Unlike c++filt, *pdemangle* also reads
	symbols of more than 1,024 bytes, and the C++20 manglings of Clang 18 and
	GCC 14 or later.

	Constraints are left out, so overloads that differ only in them share a
	frame. A constrained friend reads _A<int>::f[friend]_. In a few symbols the
	two compilers mean different types by the same text; unless the rest shows
	which compiler wrote it, such a type reads _?_.

Rust
	Both manglings, legacy and v0, without hashes, crate disambiguators or
	clone suffixes. Names that another tool demangled in part are finished:
	_$LT$_ and the other escapes are undone, ".." becomes "::", and
	_::h0123456789abcdef_ and the brackets in _core[846817f741e54dfd]::_ go.

D
	Without the final parameter list or clone suffixes.

Any other name passes through, C's _inflate.cold_ included. What surrounds a
symbol stays: a module prefix, _@plt_, a symbol version, an offset, a mark and a
source position. A ";" in a name, as in Rust's [u8; 4], becomes ":".

# OPTIONS

*--params*
	Keep parameter lists, and so distinguish overloads. C++ then reads as
	*c++filt -i* prints it, with return types and "[clone .cold]".

*--short*
	Fold template and generic arguments to <…>, or to !(…) in D, so that all
	instances of a template share a frame. This applies to names that arrive
	demangled too. Rust's <T as Trait>::f keeps its outer brackets. The tags with
	which libc++ marks its version, such as _[abi:ne190107]_, are left out.

*--text*
	Filter any text instead of folded stacks, as c++filt does: each word that
	is a mangled symbol is replaced, and every other byte is kept, but that
	UTF-16 becomes UTF-8. Each line is answered as it arrives. Names read as
	they do in stacks, so add *--params* for parameter lists. The options on
	order, metadata, differentials and unreadable lines have no effect.

; include lib/tool/manual/filter-options.scd

; include lib/tool/manual/folded-options.scd

; include lib/tool/manual/common-options.scd

; include lib/tool/manual/exit-status.scd

# LIMITS

A short symbol can stand for a name of astronomical length. *pdemangle* leaves a
symbol as it is, with a warning, if it is over 64 KiB, or if its name would be
over 1 MiB or take as much work. All symbols together may grow to 64 times their
size plus 32 MiB, so a file full of such symbols is quick too. These limits are
counted, so they give the same output on any machine.

The demanglers run in a child process. As a last resort, a symbol is also left
as it is if it crashes that process or takes 0.5 s of CPU time; after two such
symbols, 20 ms.

# EXAMPLES

```
$ echo 'app;_ZNSt6vectorIiSaIiEE9push_backERKi 7' > app.folded
$ pdemangle app.folded
app;std::vector<int, std::allocator<int> >::push_back 7
$ pdemangle --short --params app.folded
app;std::vector<…>::push_back(int const&) 7
$ echo 'call _ZN3foo3barEi@plt' | pdemangle --text --params
call foo::bar(int)@plt
```

# SEE ALSO

*pcollapse*(1), *precurse*(1), *pthreshold*(1), *pflame*(1), *c++filt*(1)
