#!/bin/sh
# Put the C Breakout of PyPI's pufferlib 3.0.0 into a virtual environment of its own.
# Its installer wants Torch and downloads a graphics library, so this compiles the one game, without its drawing code.
# Usage: install_pufferlib.sh DIR [LATER], then python -m benchmarks.speed --python DIR/venv/bin/python
# LATER is ocean/breakout/breakout.h of a later PufferLib. A second copy of the game then gets its inner loop.
set -eu
later=${2:+$(realpath "$2")}
mkdir -p "$1/tmp" && cd "$1"
python3 -m venv venv
venv/bin/pip -q install wheel numpy==2.4.6 gymnasium==1.4.0 gym==0.26.2
# pip unpacks the source package and then stops at its `import torch`; --no-clean keeps what it unpacked.
TMPDIR=$PWD/tmp venv/bin/pip download --no-deps --no-build-isolation --no-clean pufferlib==3.0.0 >download.log 2>&1 || true
site=$(venv/bin/python -c 'import site; print(site.getsitepackages()[0])')
include=$(venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("include"))')
mv tmp/pip-download-*/pufferlib*/pufferlib "$site"
cd "$site/pufferlib/ocean/breakout"
sed -i '/^Color BRICK_COLORS/,$d' breakout.h
printf '#include <stdbool.h>\ntypedef int Texture2D;\n#define c_render(env)\n' >raylib.h
build() {
    gcc -shared -fPIC -w -DNDEBUG -fwrapv -O2 -flto "$@" \
        -I"$include" -I"$site/numpy/_core/include" binding.c -o binding.so -lm
}
build
[ -n "$later" ] || exit 0
# The inner loop is the observation and the search for collisions with bricks. The rest needs the later bindings.
first='/^void compute_observations/' after='/^bool calc_paddle_ball_collisions/'
cp -r . ../breakout_later && cd ../breakout_later
sed -i 's/ocean\.breakout/ocean.breakout_later/' breakout.py
{
    sed "$first,\$d" ../breakout/breakout.h
    sed -n "$first,${after}p" "$later" | sed '$d'
    sed -n "$after,\$p" ../breakout/breakout.h
} >breakout.h
# Later versions are built with Clang. With these flags GCC inlines as much, and its code is as fast.
build -fno-semantic-interposition -ffinite-math-only -fno-signed-zeros -march=native
