# Installs compilers and standard libraries under $home, for .ci/platforms.

sysroot=$home/rust
library=$sysroot/lib/rustlib/src/rust/library
export PATH=$sysroot/bin:$PATH CARGO_TARGET_DIR=$home/target CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
# conda-forge's compiler would otherwise look for conda-forge's linker.
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc

install_debian() {
    if [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) != "$#" ]]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
    fi
}

# The compiler, and the packages that are named.
install_rust() {
    local package missing=()
    for package in rust rust-std-x86_64-unknown-linux-gnu "$@"; do
        compgen -G "$sysroot/conda-meta/$package-$version-*" >/dev/null || missing+=("$package=$version")
    done
    if ((${#missing[@]})); then
        micromamba "$([[ -d $sysroot ]] && echo install || echo create)" -q -y --no-deps -p "$sysroot" -c conda-forge "${missing[@]}"
    fi
}

# Builds the standard library for $target, and puts it where a packaged one would be. Cargo's arguments follow.
build_std() {
    local seed=$home/std lib=$sysroot/lib/rustlib/$target/lib
    mkdir -p "$seed/src" "$lib"
    printf '[package]\nname = "seed"\nedition = "2024"\n[workspace]\n' >"$seed/Cargo.toml"
    touch "$seed/src/lib.rs"
    (cd "$seed" && RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$seed/target RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes" \
        cargo build --release --target "$target" -Zbuild-std=std,panic_abort,panic_unwind,test "$@")
    find "$seed/target/$target" -name '*-*.rlib' ! -name 'libseed*' -exec cp -t "$lib" {} +
}

has_std() {
    compgen -G "$sysroot/lib/rustlib/$target/lib/libstd-*.rlib" >/dev/null
}

install_windows_std() {
    has_std && return
    local lib=$sysroot/lib/rustlib/$target/lib object
    mkdir -p "$lib"
    for object in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --target "$target" --emit=obj -o "$lib/$object.o" "$library/rtstartup/$object.rs"
    done
    build_std
}

# Wine 8 lacks the library from which std takes its random numbers.
start_wine() {
    export WINEPREFIX=$home/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LANG=C.UTF-8
    local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    if [[ ! -f $library ]]; then
        wineboot --init
        wineserver --wait
        "$linker" -shared -o "$library" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T length) { return RtlGenRandom(data, length); }
C
    fi
    # Otherwise the first program starts Wine's services, which then hold its output open.
    wineserver --persistent || true
    wineboot </dev/null &>/dev/null
    trap 'wineserver --kill' EXIT
}

# A static program also needs musl's own objects, and LLVM's unwinder, whose source comes with std's.
install_musl_std() {
    has_std && return
    local objects=$sysroot/lib/rustlib/$target/lib/self-contained unwind=$library/../src/llvm-project/libunwind
    mkdir -p "$objects" "$home/unwind"
    cp /usr/lib/x86_64-linux-musl/{libc.a,*crt*.o} "$(dirname "$(gcc -print-libgcc-file-name)")"/crt{begin,end}{,S}.o "$objects"
    (cd "$home/unwind" &&
        musl-gcc -c -w -O2 -fPIC -funwind-tables -fno-exceptions -DNDEBUG -D_LIBUNWIND_IS_NATIVE_ONLY -I"$unwind/include" \
            "$unwind"/src/{UnwindLevel1.c,UnwindLevel1-gcc-ext.c,UnwindRegistersRestore.S,UnwindRegistersSave.S} &&
        musl-gcc -c -w -O2 -fPIC -funwind-tables -fno-exceptions -fno-rtti -DNDEBUG -D_LIBUNWIND_IS_NATIVE_ONLY \
            -I"$unwind/include" "$unwind/src/libunwind.cpp" &&
        ar rcs "$objects/libunwind.a" ./*.o)
    build_std
}
