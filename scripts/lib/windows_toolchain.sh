# Builds what cmake/toolchains/windows.cmake describes. Source common.sh first.
# shellcheck shell=bash

readonly host_llvm=/usr/lib/llvm-19 windows_root=$PWD/build/toolchains/windows
readonly windows_llvm=$PWD/build/toolchains/windows-llvm

# unpack_debian_source PACKAGE FOLDER [TAR_OPTION...]: leaves the upstream source there, once.
# The package lists for this are kept apart from the system's.
unpack_debian_source() {
  local package=$1 folder=$2 mirror
  [[ ! -d $folder ]] || return 0
  say "Fetching Debian's source of $package"
  local work=$folder.part
  rm -rf "$work"
  mkdir -p "$work/lists/partial" "$work/source"
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm')
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "${mirror%%$'\n'*} bookworm main" >"$work/sources.list"
  local apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceParts=-
    -o Dir::Etc::SourceList="$work/sources.list" -o Dir::State::Lists="$work/lists"
    -o Dir::Cache="$work")
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" source --download-only "$package" >&2)
  tar -xf "$work"/*.orig.tar.?z -C "$work/source" --strip-components=1 "${@:3}"
  mv "$work/source" "$folder"
  rm -r "$work"
}

# cross_configure SOURCE BUILD [CMAKE_OPTION...]
cross_configure() {
  cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING --toolchain "$PWD/cmake/windows/Clang.cmake" \
    -DCMAKE_BUILD_TYPE=Release "${@:3}" >&2
}

# Prints the LLVM objects that Ilium needs, which are about half of those in its libraries. The
# linker finds them, among the host's. Windows needs a few more.
needed_llvm_objects() {
  compile ilium_codegen
  local patterns
  patterns=$(find "$build_folder/src/CMakeFiles/ilium_codegen.dir" -name '*.o' -exec \
    $host_llvm/bin/ld.lld --relocatable --trace -o /dev/null $host_llvm/lib/libLLVM*.a {} + |
    sed -nE 's|.*/lib(LLVM\w+)\.a\((.*)\.o\)|/\1\\.dir/(.*/)?\2\\.obj$|p')
  ninja -C "$windows_llvm/build" -t targets all | grep -oP '^lib/.*\.obj(?=:)' |
    grep -E -f <(echo "$patterns") -e '/BLAKE3/' -e 'Support\.dir/Atomic\.cpp'
}

# optimized_first OBJECT...: sorts them, since the linker keeps the first copy of an inline function.
optimized_first() {
  ninja -t commands -s "$@" | sed -E 's/.* -O([0-3]) .* -o (\S+) .*|.* -o (\S+) .*/\1 \2\3/' |
    sort -r | cut -d ' ' -f 2
}

# There is no package of LLVM for MinGW. This takes most of an hour of CPU time, once.
install_windows_llvm() {
  local objects library=$windows_root/lib/libLLVM.a
  unpack_debian_source llvm-toolchain-19 "$windows_llvm/source" \
    --wildcards --no-wildcards-match-slash --exclude='*/llvm/test' '*/llvm' '*/cmake'
  cross_configure "$windows_llvm/source/llvm" "$windows_llvm/build" \
    -DCMAKE_PROJECT_LLVM_INCLUDE="$PWD/cmake/windows/QuickLlvm.cmake" \
    -DCMAKE_CXX_FLAGS_RELEASE='-O1 -DNDEBUG' -DCMAKE_CXX_VISIBILITY_PRESET=hidden \
    -DLLVM_TARGETS_TO_BUILD='X86;NVPTX' -DLLVM_HOST_TRIPLE=x86_64-w64-windows-gnu \
    -DLLVM_NATIVE_TOOL_DIR=$host_llvm/bin -DLLVM_TABLEGEN=$host_llvm/bin/llvm-tblgen \
    -DLLVM_INCLUDE_{TOOLS,UTILS,TESTS,EXAMPLES,BENCHMARKS,DOCS,RUNTIMES}=OFF \
    -DLLVM_ENABLE_{ZLIB,ZSTD,LIBXML2,LIBEDIT,BINDINGS,WARNINGS,BACKTRACES,CRASH_OVERRIDES}=OFF \
    -DLLVM_ENABLE_RTTI=ON -DLLVM_APPEND_VC_REV=OFF
  objects=$(needed_llvm_objects)
  say "Building LLVM for Windows in build/toolchains/windows-llvm"
  # shellcheck disable=SC2086
  (cd "$windows_llvm/build" && ninja -j "$(nproc)" $objects >&2 && rm -f libLLVM.a &&
    optimized_first $objects | xargs $host_llvm/bin/llvm-ar qcs libLLVM.a)
  cmake -E copy_if_different "$windows_llvm/build/libLLVM.a" "$library"
  cp -ru --preserve=timestamps "$windows_llvm"/{source/llvm,build}/include/llvm* "$windows_root/include"
}

# install_windows_library SOURCE NAME [CMAKE_OPTION...]
install_windows_library() {
  local build=$windows_root/build/$2
  cross_configure "$1" "$build" -DCMAKE_INSTALL_PREFIX="$windows_root" \
    -DCMAKE_INSTALL_MESSAGE=NEVER "${@:3}"
  cmake --build "$build" --parallel "$(nproc)" --target install >&2
}

# MinGW's GCC 12.2 reads a path from bytes as Latin-1, though it writes one as UTF-8. A corrected copy
# of its header comes first in the search.
make_paths_utf8() {
  local header=bits/fs_path.h copy=$windows_root/build/fs_path.h
  sed 's/\(struct _UCvt : \)std::codecvt<wchar_t, char, std::mbstate_t>/\1std::codecvt_utf8_utf16<wchar_t>/' \
    /usr/lib/gcc/x86_64-w64-mingw32/12-posix/include/c++/$header >"$copy"
  cmake -E copy_if_different "$copy" "$windows_root/include/$header"
}

install_windows_libraries() {
  local package
  mkdir -p "$windows_root"/{build,include/bits,lib,share/cmake,third-party}
  make_paths_utf8
  # These are only headers, which suit any system.
  cp -rp /usr/include/{CL,CLI,fmt,nlohmann,xxhash.h} "$windows_root/include"
  cp -rp /usr/share/cmake/{CLI11,nlohmann_json} "$windows_root/share/cmake"
  unpack_debian_source libpng1.6 "$windows_root/libpng"
  install_windows_library "$windows_root/libpng" png -DPNG_{SHARED,TESTS,EXECUTABLES}=OFF -DAWK=OFF
  install_windows_library /usr/src/googletest googletest -DCMAKE_CXX_FLAGS_RELEASE=-O0
  for package in llvm-19-dev libfmt-dev libpng-dev libxxhash-dev libcli11-dev nlohmann-json3-dev \
    libz-mingw-w64-dev mingw-w64-common gcc-mingw-w64-base; do
    cp /usr/share/doc/$package/copyright "$windows_root/third-party/$package.txt"
  done
}

install_windows_toolchain() {
  command -v apt-get >/dev/null || die "the build for Windows takes its libraries from Debian 12"
  install_packages mingw32 mingw64 windows
  install_windows_libraries
  install_windows_llvm
}
