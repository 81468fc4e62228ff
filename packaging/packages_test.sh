#!/bin/bash
# Unpacks the .deb and the tarball far from the sources, and uses each as its user would.
set -euo pipefail
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR
set -o errtrace

packages=$PWD/packaging
cd "$TEST_TMPDIR"
dpkg-deb --extract "$packages/tilewright.deb" deb
mkdir "tar ball"
tar --extract --file "$packages/tilewright.tar.gz" --directory "tar ball" --strip-components=1
ln --symbolic "tar ball" tarball  # pkg-config's output is split at spaces.

says() {
  local expected=$1 output
  shift
  output=$("$@")
  grep -qF -- "$expected" <<<"$output"
}

for prefix in "$PWD/deb/usr" "$PWD/tarball"; do
  examples=$prefix/share/doc/tilewright/examples
  for tool in "$prefix"/bin/*; do
    says "$(basename "$tool") (Tilewright)" "$tool" --version
    says "$(basename "$tool")" "$tool" --help
  done
  says match "$prefix/bin/hlo-run" "$examples/transformer.hlo" --xla_tensix_device=blackhole

  read -ra options < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs tilewright)
  cc -std=c99 -Wall -Wextra -pedantic -Werror "$examples/embedding/embed.c" "${options[@]}" \
    -Wl,-rpath,"$prefix/lib" -o embed_c
  says "state: 3 6 9 12" ./embed_c

  exported=$(nm --dynamic --defined-only --just-symbols "$prefix/lib/libtilewright.so")
  [[ -z $(sed '/^tilewright_/Id; /^GetPjrtApi/d' <<<"$exported") ]]
done

# Every library that the .deb needs is one that it asks for, and the tarball needs none of them.
says libprotobuf dpkg-deb --field "$packages/tilewright.deb" Depends
says lib/tilewright/libprotobuf ldd tarball/bin/hlo-serve
says lib/tilewright/libprotobuf ldd tarball/lib/libtilewright.so

read -ra options < <(PKG_CONFIG_PATH=deb/usr/lib/pkgconfig pkg-config --cflags --libs tilewright++)
c++ -std=c++20 deb/usr/share/doc/tilewright/examples/embedding/embed.cc "${options[@]}" -o embed
says "state: 3 6 9 12" ./embed

cmake -S tarball/share/doc/tilewright/examples/embedding -B build -DCMAKE_PREFIX_PATH="$PWD/tar ball"
cmake --build build --target embed_c custom_pass
says "state: 3 6 9 12" build/embed_c
says "with the pass" build/custom_pass
