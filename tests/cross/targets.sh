# shellcheck shell=bash
# The machines that "make cross-test" builds for, and their libraries. It changes nothing outside
# $CROSS: apt keeps its lists there, and packages are only unpacked.

CROSS=${CROSS:-$ROOT/build/cross}

# NAME: the compiler's prefix, qemu's name for it, and Debian's.
declare -A TARGETS=(
	[aarch64]='aarch64-linux-gnu aarch64 arm64'
	[arm]='arm-linux-gnueabihf arm armhf'
	[mips]='mips-linux-gnu mips none'
	[mipsel]='mipsel-linux-gnu mipsel mipsel'
	[mips64el]='mips64el-linux-gnuabi64 mips64el mips64el'
	[s390x]='s390x-linux-gnu s390x s390x'
)

LIBRARIES='libdw-dev libdw1 libelf-dev libelf1 libunwind-dev libunwind8 libjansson-dev libjansson4
	zlib1g-dev zlib1g libzstd-dev libzstd1 liblzma-dev liblzma5 libbz2-1.0 libiberty-dev libxxhash-dev
	libxxhash0 libexpat1-dev libexpat1 libisal-dev libisal2 libcmocka-dev libcmocka0'

# choose NAME: sets what the functions below use.
choose() {
	TARGET=$1
	# shellcheck disable=SC2034
	read -r TRIPLE QEMU DEBIAN_ARCH <<<"${TARGETS[$1]}"
	SYSROOT=$CROSS/$1/root
}

target_apt() {
	local tool=$1 state=$CROSS/$TARGET/apt
	shift
	"$tool" -qq -o "APT::Architecture=$DEBIAN_ARCH" -o "APT::Architectures=$DEBIAN_ARCH" \
		-o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" \
		-o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)" "$@"
}

update_lists() {
	local state=$CROSS/$TARGET/apt
	[[ ! -e $state/updated ]] || return 0
	mkdir -p "$state/lists/partial"
	touch "$state/status"
	# A source that lacks the architecture is no loss, and any other fault shows in the download.
	target_apt apt-get update || true
}

# unpack DIRECTORY PACKAGE...
unpack() {
	local directory=$1 debs deb link
	shift
	[[ ! -e $directory/unpacked ]] || return 0
	update_lists
	debs=$(mktemp -d)
	(cd "$debs" && target_apt apt-get download "$@") || return
	touch "$CROSS/$TARGET/apt/updated"
	for deb in "$debs"/*.deb; do dpkg -x "$deb" "$directory" || return; done
	rm -r "$debs"
	while read -r link; do
		ln -sfn "$directory$(readlink "$link")" "$link"
	done < <(find "$directory" -lname '/lib/*')
	touch "$directory/unpacked"
}

unpack_libraries() {
	# shellcheck disable=SC2086
	unpack "$SYSROOT" $LIBRARIES
}

library_path() {
	echo "$SYSROOT/usr/lib/$TRIPLE:$SYSROOT/lib/$TRIPLE"
}

# cross_make ARGUMENT...
cross_make() {
	local path
	path=$(library_path)
	make -s -C "$ROOT" BUILD="$CROSS/$TARGET/build" STATIC="$CROSS/$TARGET/static" SANITIZE= \
		CC="$TRIPLE-gcc" AR="$TRIPLE-ar" CFLAGS=-O1 STATIC_CFLAGS=-O1 \
		PKG_CONFIG="env PKG_CONFIG_SYSROOT_DIR=$SYSROOT PKG_CONFIG_LIBDIR=$SYSROOT/usr/lib/$TRIPLE/pkgconfig pkg-config" \
		CPPFLAGS="-isystem $SYSROOT/usr/include -isystem $SYSROOT/usr/include/$TRIPLE" \
		LDFLAGS="-L${path/:/ -L} -Wl,-rpath-link,$path" "$@"
}
