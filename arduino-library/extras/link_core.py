"""Links the board's compiled core under PlatformIO, which does not do that for `precompiled=true`.

PlatformIO runs this in its own folder. On a board without a core, src/rungmq/board.h says so.
"""

from pathlib import Path

from SCons.Script import Import  # type: ignore[import-not-found]

Import("env")
env = globals()["env"]
# A project's tests on the host have no board.
board = env.BoardConfig() if "BOARD" in env else {}

# The folders are named for a chip, such as esp32, or else for a processor, such as cortex-m4. An
# Arm archive suits either float convention.
for key in ("build.mcu", "build.cpu"):
    folder = Path("../src", board.get(key, "")).resolve()
    if (folder / "librungmq.a").is_file():
        env.Append(LIBS=[env.File(str(folder / "librungmq.a"))])
        break
