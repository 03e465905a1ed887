# shellcheck shell=bash
# The text tools and their unit tests, built for another CPU and run under qemu-user.

# shellcheck source=tests/cross/targets.sh
source "$ROOT/tests/cross/targets.sh"

# For tests/run. The others record, build or install.
# shellcheck disable=SC2034
TEXT_TESTS=('unit/(lib|collapse|demangle|flamegraph|filters)/'
	'cli/p(annotate|callgraph|collapse|delta|demangle|export|flame|focus|gate|merge|recurse|report|threshold)'
	cli/saved-forms)

# wrap PROGRAM SCRIPT. qemu cannot grow a stack later, as pdemangle asks it to.
wrap() {
	mkdir -p "${2%/*}"
	rm -f "$2"
	printf '#!/bin/sh\nexec %s -s 128M -L %s -E LD_LIBRARY_PATH=%s -E GCONV_PATH=%s -0 %s %s "$@"\n' \
		"$(command -v "qemu-$QEMU")" "$SYSROOT-libc" "$SYSROOT-libc/lib/$TRIPLE:$(library_path)" \
		"$SYSROOT-libc/usr/lib/$TRIPLE/gconv" "${1##*/}" "$1" >"$2"
	chmod +x "$2"
}

# Makes a build directory for tests/run. What is not a text tool in it is this machine's.
emulate_text_tools() {
	local built=$CROSS/$TARGET/build emulated=$CROSS/$TARGET/emulated file programs=()

	for file in "$BUILD"/bin/*; do
		[[ $file == */prec || $file == */pflame-ci ]] || programs+=("bin/${file##*/}")
	done
	while read -r file; do
		programs+=("${file%.c}")
	done < <(cd "$ROOT" && find tests/unit -name '*.c' ! -path '*/record/*')
	unpack_libraries
	# The cross compilers' C library cannot convert text.
	unpack "$SYSROOT-libc" libc6
	cross_make "${programs[@]/#/$built/}"
	for file in "${programs[@]}"; do wrap "$built/$file" "$emulated/$file"; done
	for file in bin/prec bin/pflame-ci tests/tools man completions bench; do
		ln -sfn "$BUILD/$file" "$emulated/$file"
	done
}
