# Shared by the scripts beside it and by .ci/run. The caller sets `root` to the checkout.
# Everything here prints to standard error, which leaves standard output to notefolder.

# The commit of the last release, which later ones must stay compatible with.
released_commit=b4aa785ef4a533db513238a76f0fbb36e324642d

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "$*"
    exit 1
}

# Prints where to keep what is slow to get. By the XDG specification, a value that is empty or relative counts as unset.
cache_directory() {
    case ${XDG_CACHE_HOME-} in
    /*) printf '%s\n' "$XDG_CACHE_HOME/notefolder" ;;
    *) printf '%s\n' "${HOME:?Set HOME or XDG_CACHE_HOME, to say where downloads and builds are kept.}/.cache/notefolder" ;;
    esac
}

# Prints the packages named in the given lists that are neither installed nor provided by one that is.
# libinotifytools-dev needs the second test: some releases call it libinotifytools0-dev.
missing_packages() {
    dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | tr -d , | awk '
        FILENAME == "-" { if ($1 == "installed") for (i = 2; i <= NF; i++) have[$i]; next }
        NF && $1 !~ /^#/ && !($1 in have) { printf "%s%s", gap, $1; gap = " " }' - "$@"
}

# Installs what is missing from the given lists. This is the only use of sudo.
install_packages() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu. If the build fails, install your system's equivalents of:"
        say "  $(grep -hv '^#' "$@" | tr '\n' ' ')"
        return
    fi
    missing=$(missing_packages "$@")
    [ -n "$missing" ] || return 0
    as_root=
    if [ "$(id -u)" -ne 0 ]; then
        command -v sudo >/dev/null ||
            fail "Packages are missing, and so is sudo. As root, run: apt-get install $missing"
        as_root=sudo
    fi
    say "Installing with ${as_root:+sudo }apt-get: $missing"
    # One unreachable source fails the update, though the others may have all that is needed.
    $as_root apt-get update -qq </dev/null >&2 || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq \
        --no-install-recommends $missing </dev/null >&2 ||
        fail "Could not install them. As root, run: apt-get install $missing (on Ubuntu, enable universe)"
}

# Makes sure of the toolchain and the libraries.
prepare() {
    command -v swift >/dev/null ||
        fail "Swift 6.2 or later is needed. Install it from https://www.swift.org/install/linux/"
    install_packages "$root/Config/packages.txt"
}

# Builds the release binary with the given further options, and sets `binary` to its path.
build_release() {
    swift build --package-path "$root" -c release --product notefolder "$@" \
        -Xlinker --no-export-dynamic </dev/null >&2
    binary=$(swift build --package-path "$root" -c release --show-bin-path "$@" </dev/null)/notefolder
}

# As build_release, for a binary that stands alone. Config/order-functions says why its functions are put in order.
build_standalone() {
    build_release --static-swift-stdlib -Xswiftc -Xfrontend -Xswiftc -function-sections -Xswiftc -use-ld=lld \
        -Xlinker --symbol-ordering-file="$root/Config/busy-functions.txt" -Xlinker --no-warn-symbol-ordering "$@"
}

# Puts `binary`, its man page and its completions under a prefix. The second and third arguments are the
# directories, under share/, for zsh's and fish's completions.
place_files() {
    install -D -m 755 "$binary" "$1/bin/notefolder"
    if command -v strip >/dev/null; then strip "$1/bin/notefolder"; fi
    generate "$1/share/man/man1/notefolder.1" manual
    generate "$1/share/bash-completion/completions/notefolder" completions bash
    generate "$1/share/$2/_notefolder" completions zsh
    generate "$1/share/$3/notefolder.fish" completions fish
}

# Writes what a notefolder command prints to a file.
generate() {
    file=$1
    shift
    mkdir -p "$(dirname "$file")"
    "$binary" "$@" >"$file"
    chmod 644 "$file"
}
