# Sourced by test/run, docs/examples/run and .ci/run, from the project's root.

build_packages=(g++ meson ninja-build pkg-config python3 libboost1.81-dev libprotozero-dev libeigen3-dev
  nlohmann-json3-dev libcli11-dev libzip-dev doctest-dev)
test_packages=(clang-19 graphviz groff-base zsh)
install_test_packages=(cmake git xz-utils)

is_debian_12() { grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

has_header() {
  # shellcheck disable=SC2046
  "${CXX:-c++}" $(pkg-config --cflags eigen3 2>/dev/null) -x c++ -E - >/dev/null 2>&1 \
    <<<"#if !__has_include(<$1>)"$'\n#error\n#endif'
}

# Whether what the Debian package provides is there, from whatever source.
has_equivalent() {
  case $1 in
    g++) command -v "${CXX:-c++}" ;;
    clang-19) true ;; # the compile-failure tests use the compilers that they find
    ninja-build) command -v ninja ;;
    graphviz) command -v dot ;;
    groff-base) command -v groff ;;
    xz-utils) command -v xz ;;
    libboost1.81-dev) has_header boost/hana.hpp && has_header boost/unordered/unordered_flat_map.hpp ;;
    libprotozero-dev) has_header protozero/pbf_reader.hpp ;;
    libeigen3-dev) has_header Eigen/Core ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libcli11-dev) has_header CLI/App.hpp ;;
    libzip-dev) pkg-config --exists libzip ;;
    doctest-dev) has_header doctest/doctest.h ;;
    libc++*) clang++-19 -stdlib=libc++ -x c++ -E - <<<"#include <version>" ;;
    g++-mingw-*) command -v x86_64-w64-mingw32-g++-posix ;;
    libz3-dev) has_header z3++.h ;;
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    libclang-rt-*) true ;;
    libmlir-19-dev | llvm-19-dev) command -v llvm-config-19 ;;
    llvm-19) command -v llvm-symbolizer-19 ;;
    *) command -v "$1" ;;
  esac >/dev/null
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# On Debian 12 this installs the packages that are missing. Elsewhere it names them, and fails.
require_packages() {
  local package missing=() present=has_equivalent as_root=()
  if is_debian_12; then present=is_installed; fi
  for package; do "$present" "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  if ! is_debian_12; then
    echo "Install your system's equivalents of these Debian packages: ${missing[*]}" >&2
    return 1
  fi
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER [MESON OPTIONS]. The lists of sources come from the file system, so a change of them reconfigures.
configure() {
  local folder=$1 state log
  shift
  state=$(echo "$@" && find include test docs -name '*.[chi]pp' -o -name meson.build | LC_ALL=C sort)
  [[ -f $folder/build.ninja && $state == "$(cat "$folder/.configured" 2>/dev/null)" ]] && return 0
  if [[ -f $folder/build.ninja ]]; then set -- --reconfigure "$@"; fi
  if ! log=$(meson setup "$folder" "$@" 2>&1); then
    echo "$log" >&2
    return 1
  fi
  echo "$state" >"$folder/.configured"
}

# Ninja's default of two more jobs than cores only costs memory here.
compile() { ninja -C "$1" -j "$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)" "${@:2}"; }

# run_tests FOLDER [OPTIONS OF MESON TEST]. It builds what the chosen tests need, and no more.
run_tests() {
  local folder=$1 status=0
  shift
  rm -f "$folder/meson-logs/testlog.json"
  meson test -C "$folder" --print-errorlogs "$@" || status=1
  python3 test/tally.py "$folder/meson-logs/testlog.json" || status=1
  return "$status"
}
