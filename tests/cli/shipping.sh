#!/bin/bash
# Installing, packing, and the shells' completions.

# With the tools that were built already.
project_make() {
	make -s -C "$ROOT" BUILD="$BUILD" "$@"
}

draws_a_graph_with() {
	PATH=$1:/usr/bin:/bin bash -o pipefail -c 'pcollapse -q "$0" | pdemangle | pflame >flame.svg' \
		"$ROOT/sample-data/python.perf.zst"
	has flame.svg '<title>_PyEval_EvalFrameDefault '
}

test_uninstall_removes_all_that_was_installed() {
	local tool stage="$PWD/a stage"
	project_make install DESTDIR="$stage"
	for tool in "$BUILD"/bin/*; do
		test -x "$stage/usr/local/bin/${tool##*/}"
		has "$stage/usr/local/share/man/man1/${tool##*/}.1" '^\.SH SYNOPSIS'
		has "$stage/usr/local/share/bash-completion/completions/${tool##*/}" "^complete .* ${tool##*/}( |$)"
	done
	draws_a_graph_with "$stage/usr/local/bin"
	touch "$stage/usr/local/bin/other"
	project_make uninstall DESTDIR="$stage"
	same "$(find "$stage" ! -type d -o -name 'pflame*')" "$stage/usr/local/bin/other"
}

test_source_archive_is_whole_and_repeatable() {
	local archive
	archive=$(make -s -C "$ROOT" BUILD="$PWD/first" dist)
	tar xf "$archive"
	same "$(echo pflame-*)" "pflame-$(pflame --version | cut -d ' ' -f 3)"
	# It has all that make asks for, and packs itself again, now without git, to the same bytes.
	make -n -C pflame-* install >/dev/null
	cmp "$archive" "$(make -s -C pflame-* BUILD="$PWD/second" dist)"
	tar tf "$archive" >listing
	lacks listing '/(build|node_modules|\.git)/'
}

# deps_with LINE: installs the group "build" on a made-up system where dpkg lists that one package.
deps_with() {
	mkdir -p bin
	printf '#!/bin/sh\n[ $# = 3 ] && echo "%s"\n' "$1" >bin/dpkg-query
	printf '#!/bin/sh\necho "$*"\n' >bin/apt-get
	printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
	chmod +x bin/*
	PATH=$PWD/bin:$PATH run 0 "$ROOT/scripts/deps" install build
}

test_deps_removes_nothing() {
	deps_with 'install ok installed libunwind-x.y-dev, ,'
	has out '^install .*--no-remove .* libunwind-dev'
	deps_with 'install ok installed libunwind-dev, libunwind-x.y-dev, ,'
	has out '^install .*--no-remove .* libdw-dev'
	lacks out libunwind
}

test_deps_leaves_out_what_the_release_dropped() {
	deps_with ''
	printf '#!/bin/sh\n' >bin/npm
	# shellcheck disable=SC2016
	printf '#!/bin/sh\n[ "$2" = "$DROPPED" ] || echo " 500 file: sid/main Packages"\n' >bin/apt-cache
	chmod +x bin/*
	mkdir scripts node_modules && cp "$ROOT/scripts/deps" scripts && touch package-lock.json
	DROPPED=other PATH=$PWD/bin:$PATH run 0 scripts/deps install test
	has out '^install .* google-perftools'
	DROPPED=google-perftools PATH=$PWD/bin:$PATH run 0 scripts/deps install test
	has out '^install .* valgrind'
	lacks out google-perftools
}

test_llvms_libunwind_is_not_taken_for_the_other() {
	local object
	object=$PWD/build/obj/$(cd "$ROOT" && find record -name libunwind.c | sed 's/c$/o/')
	mkdir llvm
	echo '#define _LIBUNWIND_VERSION 15000' >llvm/libunwind.h
	project_make BUILD="$PWD/build" CPPFLAGS="-I$PWD/llvm" "$object"
	project_make BUILD="$PWD/build" -n "$PWD/build/bin/prec" >commands
	has commands ' -ldw '
	lacks commands ' -lunwind'
}

test_every_tool_has_one_version() {
	local tool
	for tool in "$BUILD"/bin/*; do
		same "$("$tool" --version)" "${tool##*/} $(pflame --version | cut -d ' ' -f 2-)"
	done
}

test_libraries_come_from_pkg_config() {
	mkdir pc
	printf '%s\n' 'Name: jansson' 'Description: elsewhere' 'Version: 2.14' 'Cflags: -I/elsewhere/include' \
		'Libs: -L/elsewhere/lib -ljansson' >pc/jansson.pc
	PKG_CONFIG_PATH=$PWD/pc project_make BUILD="$PWD/build" -n "$PWD/build/bin/pflame" >commands
	has commands ' -I/elsewhere/include .* -c '
	has commands ' -L/elsewhere/lib .*-ljansson'
	PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD/pc run 1 "$ROOT/scripts/deps" check
	has err '^Missing packages.* libdw-dev'
	lacks err jansson
}

test_compile_commands_compile() {
	need jq
	tar xf "$(make -s -C "$ROOT" BUILD="$PWD" dist)" --strip-components=1
	make -s BUILD=build CPPFLAGS='-DQUOTED=\"a\"' compile_commands.json
	jq -r '.[].file' compile_commands.json | grep '^lib/' | sort | diff <(find lib -name '*.c' | sort) -
	jq -r '.[] | select(.file == "record/main.c").command' compile_commands.json >compile
	has compile ' -DQUOTED=\\"a\\" '
	sh compile
	test -s main.o
}

test_debian_package() {
	local package
	need dpkg-deb dpkg-shlibdeps
	[[ -z ${SANITIZE:-} ]] || skip "sanitized tools are not for packing"
	package=$(project_make deb)
	dpkg-deb -f "$package" >control
	has control '^Depends: .*libdw1.*libjansson4'
	same "$(dpkg-deb -f "$package" Version)" "$(pflame --version | cut -d ' ' -f 3)"
	dpkg-deb -x "$package" root
	rm "$package"
	has root/usr/share/doc/pflame/copyright '^MIT License'
	draws_a_graph_with "$PWD/root/usr/bin"
}

# bash_offers WORD...: for the last word.
bash_offers() (
	set +eu
	trap - ERR
	# shellcheck source=completions/pflame.bash
	source "$BUILD/completions/pflame.bash"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_pflame "$1"
	echo "${COMPREPLY[*]}"
)

test_bash_completion() {
	local tool
	for tool in "$BUILD"/bin/*; do
		same "$(bash_offers "$tool" --)" "$("$tool" --help | grep -Eo '^ +(-., )?--[a-z-]+' | grep -Eo -- '--.*' | xargs)"
	done
	same "$(bash_offers pcollapse --time-)" --time-order
	same "$(bash_offers pexport --format s)" speedscope
	same "$(bash_offers pexport --format = s)" speedscope
	same "$(bash_offers prec --sampler '')" 'auto perf ptrace'
	same "$(bash_offers prec --unwinder l)" libunwind
	same "$(bash_offers prec -F 99 --call-graph '')" 'dwarf fp lbr none'
	install -D /dev/null bin/program-to-profile
	same "$(PATH=$PWD/bin:$PATH bash_offers prec -F 99 program-to-p)" program-to-profile
	same "$(PATH=$PWD/bin:$PATH bash_offers prec -- program-to-p)" program-to-profile
	same "$(bash_offers prec ./app --fol)" ''
	mkdir root && touch rootless
	same "$(bash_offers prec --sysroot ro)" root
}

test_zsh_completion() {
	need zsh
	cat >session.zsh <<-'EOF'
		zmodload zsh/zpty
		zpty shell zsh -fi
		zpty -w shell 'fpath=($BUILD/completions $fpath); autoload compinit; compinit -uD'
		zpty -w shell 'show() { print -r -- $BUFFER >>lines; BUFFER=; }; zle -N show; bindkey "^G" show'
		for typed; do zpty -wn shell "$typed"$'\t\a'; done
		zpty -w shell exit
		zpty -r shell >screen
	EOF
	TERM=xterm timeout 60 zsh -f session.zsh 'pcollapse --time-' 'pexport --format s' 'prec --sampler=pt' \
		'prec -F 99 pcollaps' 'pflame --flamech' 'pflame sess' 'prec --unwinder l' 'prec -- pgate --ju' \
		'prec --call-graph d' || true
	lines_are <(sed 's/ $//' lines) 'pcollapse --time-order' 'pexport --format speedscope' \
		'prec --sampler=ptrace' 'prec -F 99 pcollapse' 'pflame --flamechart' 'pflame session.zsh' \
		'prec --unwinder libunwind' 'prec -- pgate --junit' 'prec --call-graph dwarf'
}
