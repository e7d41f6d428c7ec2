#!/bin/sh
# Installs rungmq's blocks on an OpenPLC controller, or removes them. It is safe to run again.
set -eu
export LC_ALL=C
umask 022

usage() {
    cat <<'END'
usage: install.sh [--uninstall] [--no-v3 | V3_FOLDER]

Installs the library that OpenPLC v4 loads, and makes the folder for profiles. It also adds the
blocks to OpenPLC v3: the one in V3_FOLDER, or else each that it finds.

  --uninstall  undo all that, but keep the profiles
  --no-v3      leave OpenPLC v3 alone

PREFIX (/usr/local) is where lib/ is. DESTDIR is the root of another system, such as an image.
END
}

fail() {
    printf 'install.sh: %s\n' "$*" >&2
    exit 1
}

say() { printf '%s\n' "$*"; }

package=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
root=${DESTDIR-}
prefix=${PREFIX:-/usr/local}
library=$root$prefix/lib/librungmq_openplc.so
settings=$root/etc/rungmq
# The v3 folders that have the blocks, so that an upgrade or a removal finds them again.
record=$settings/openplc-v3-folders
cr=$(printf '\r')
newline='
'

# A 64-bit kernel often runs a 32-bit system, so this goes by the ELF header of the system's shell.
find_cpu() {
    [ "$(uname -s)" = Linux ] || fail "the blocks need Linux, and this is $(uname -s)"
    shell=$root/bin/sh
    [ -f "$shell" ] || shell=/bin/sh
    # shellcheck disable=SC2046 # One word for each byte.
    set -- $(od -An -v -tu1 -N40 "$shell")
    # The word size, the byte order and the machine; for Arm also the hard-float flag.
    case ${5-}:${6-}:${19-}:$((${38-0} & 4)):$(uname -m) in
    2:1:62:*) cpu=x86_64 ;;
    2:1:183:*) cpu=aarch64 ;;
    1:1:40:4:armv[4-6]*) fail "this processor is $(uname -m), and the blocks need ARMv7 or later" ;;
    1:1:40:4:*) cpu=armv7 ;;
    *) fail "there is no library for this system's programs ($((${5-1} * 32))-bit, on $(uname -m));" \
        "there is one for x86-64, aarch64, and armv7 with hard float" ;;
    esac
}

find_glibc() {
    glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) ||
        fail "the library needs the GNU C library, as on Debian, Ubuntu or Raspberry Pi OS"
    glibc=${glibc#glibc }
}

glibc_is_before() { [ "$(say "$glibc" | awk -F . '{ print $1 * 1000 + $2 }')" -lt $(($1 * 1000 + $2)) ]; }

is_v3() { [ -f "$1/webserver/lib/ieclib.txt" ] && [ -f "$1/webserver/core/lib/iec_std_FB.h" ]; }

recorded_v3() { [ ! -f "$record" ] || cat "$record"; }

# Prints one folder on each line.
find_v3() {
    {
        recorded_v3
        for unit in "$root"/lib/systemd/system/openplc.service "$root"/etc/systemd/system/openplc.service; do
            [ ! -r "$unit" ] || sed -n 's/^WorkingDirectory=//p' "$unit" | while IFS= read -r folder; do
                say "$root$folder"
            done
        done
        printf '%s/OpenPLC_v3\n' "$root"/home/* "$root/root" "$root/opt"
    } | while IFS= read -r folder; do
        if is_v3 "$folder"; then (cd "$folder" && pwd -P); fi
    done | sort -u
}

# Runs a command with each v3 folder's webserver/ as its last argument.
for_each_v3() {
    while IFS= read -r folder; do
        [ -z "$folder" ] || "$@" "$folder/webserver"
    done <<END
$v3_folders
END
}

# A path that does not exist yet needs the right to make it.
need_rights() {
    for path; do
        while [ ! -e "$path" ]; do path=$(dirname "$path"); done
        [ -w "$path" ] || fail "no right to change $path; run this with sudo. Nothing was changed."
    done
}

need_v3_rights() {
    need_rights "$1/core" "$1/core/lib" "$1/core/lib/iec_std_FB.h" "$1/lib" "$1/lib/ieclib.txt"
}

# By a rename: a runtime that has the old file mapped keeps it, and a power cut leaves one whole.
place() {
    staged=$2.new.$$
    cp "$1" "$staged"
    chmod 644 "$staged"
    sync
    mv -f "$staged" "$2"
}

# add_line FILE NAME LINE includes NAME, with the file's own kind of line end. If the file's last
# line had no end, LINE says so in place of its `%s`, so that remove_line can restore that too.
add_line() {
    if grep -q "#include \"$2\"" "$1"; then return; fi
    end=$newline note=
    if head -n 1 "$1" | grep -q "$cr\$"; then end=$cr$newline; fi
    if [ -n "$(tail -c 1 "$1")" ]; then
        printf %s "$end" >>"$1"
        note=', with the line end before it'
    fi
    # shellcheck disable=SC2059 # The format is the caller's.
    printf "$3%s" "$2" "Added by rungmq$note." "$end" >>"$1"
}

# It writes in place, which keeps the file's owner, mode and links.
remove_line() {
    number=$(grep -n "#include \"$2\"" "$1" | sed 's/:.*//;q')
    [ -n "$number" ] || return 0
    sed "${number}d" "$1" >"$scratch/restored"
    # Only while ours is the last line, or this would join two.
    last=$(tail -n "+$number" "$1")
    case $last in
    *"$newline"*) ;;
    *'line end before it'*)
        text=$(cat "$scratch/restored")
        case $last in *"$cr") text=${text%"$cr"} ;; esac
        printf %s "$text" >"$scratch/restored"
        ;;
    esac
    cat "$scratch/restored" >"$1"
}

# The lines go in last and come out first, so that v3 can compile at every step.
install_v3() {
    place "$package/lib/$cpu/zz_rungmq.o" "$1/core/zz_rungmq.o"
    place "$package/v3/rungmq_glue.h" "$1/core/lib/rungmq_glue.h"
    place "$package/v3/rungmq_blocks.txt" "$1/lib/rungmq_blocks.txt"
    add_line "$1/core/lib/iec_std_FB.h" rungmq_glue.h '#include "%s" /* %s */'
    add_line "$1/lib/ieclib.txt" rungmq_blocks.txt '{#include "%s" } (* %s *)'
    recorded_v3 | grep -qxF "${1%/webserver}" || say "${1%/webserver}" >>"$record"
    say "Added the blocks to OpenPLC v3 in ${1%/webserver}. Compile the program again to use them."
}

uninstall_v3() {
    remove_line "$1/lib/ieclib.txt" rungmq_blocks.txt
    remove_line "$1/core/lib/iec_std_FB.h" rungmq_glue.h
    rm -f "$1/core/zz_rungmq.o" "$1/core/lib/rungmq_glue.h" "$1/lib/rungmq_blocks.txt"
    if [ -f "$record" ]; then
        grep -vxF "${1%/webserver}" "$record" >"$scratch/record" || :
        if [ -s "$scratch/record" ]; then cat "$scratch/record" >"$record"; else rm "$record"; fi
    fi
    say "Removed the blocks from OpenPLC v3 in ${1%/webserver}."
}

# The shared library is bound to glibc 2.34, which took in the threads' functions. The object is
# bound to none, and every OpenPLC controller has a compiler.
choose_library() {
    chosen=$package/lib/$cpu/librungmq_openplc.so
    glibc_is_before 2 34 || return 0
    chosen=$scratch/librungmq_openplc.so
    say "Linking the library for glibc $glibc."
    "${CC:-gcc}" -shared -Wl,-soname,librungmq_openplc.so,-z,nodelete,-z,now,-z,relro,-z,defs \
        "$package/lib/$cpu/zz_rungmq.o" -pthread -o "$chosen" ||
        fail "cannot link the library; it needs gcc, and glibc 2.17 or later. Nothing was changed."
}

install_all() {
    find_cpu
    find_glibc
    for part in "lib/$cpu/librungmq_openplc.so" "lib/$cpu/zz_rungmq.o" v3/rungmq_glue.h v3/rungmq_blocks.txt; do
        [ -f "$package/$part" ] || fail "$package/$part is missing; copy the whole package here"
    done
    choose_library

    mkdir -p "$(dirname "$library")" "$settings"
    place "$chosen" "$library"
    say "Installed $library for $cpu. Restart an OpenPLC v4 runtime that has used an older one."
    [ "$prefix" = /usr/local ] ||
        say "Start that runtime with RUNGMQ_LIBRARY=$prefix/lib/librungmq_openplc.so."
    [ ! -d "$root/var/lib/openplc-bootloader" ] ||
        say "OpenPLC v4 runs in a container here: add that file and /etc/rungmq to the" \
            '"extraBinds" in /var/lib/openplc-bootloader/runtime-spec.json.'
    # They hold passwords. An owner or a mode that has been changed since is left alone.
    [ -d "$settings/profiles" ] || mkdir -m 700 "$settings/profiles"
    say "Profiles go in $settings/profiles."

    for_each_v3 install_v3
    [ -n "$v3_folders" ] || [ "$v3" = none ] ||
        say "Found no OpenPLC v3. If you use it, run this again with its folder."
}

uninstall_all() {
    for_each_v3 uninstall_v3
    rm -f "$library"
    say "Removed $library. Any profiles stay in $settings/profiles."
}

action=install_all v3=search
for argument; do
    case $v3:$argument in
    *:--uninstall) action=uninstall_all ;;
    *:--help | *:-h) usage && exit ;;
    search:--no-v3) v3=none ;;
    search:[!-]*) v3=given given=$argument ;;
    *) usage >&2 && exit 2 ;;
    esac
done

case $v3 in
none) v3_folders= ;;
search) v3_folders=$(find_v3) ;;
given)
    is_v3 "$given" || ! is_v3 "$given/.." || given=$given/..
    is_v3 "$given" || fail "$given is not an OpenPLC v3 folder: it lacks webserver/lib/ieclib.txt" \
        "or webserver/core/lib/iec_std_FB.h. OpenPLC v4 needs no folder."
    v3_folders=$(CDPATH='' cd -P "$given" && pwd -P)
    ;;
esac
need_rights "$(dirname "$library")" "$settings" "$record"
for_each_v3 need_v3_rights

scratch=$(mktemp -d) staged=
trap 'rm -rf "$scratch" ${staged:+"$staged"}' EXIT
trap 'exit 1' HUP INT TERM
$action
