# shellcheck shell=bash
# The ctok wheel, and ctok itself as the oracle for Claude's count.

TARE_VOCAB=$(CARGO_TARGET_DIR=$TOOLS PYTHONPATH=scripts \
    python3 -B -c 'from packages import build; print(build.vocabulary())')
TARE_CTOK_PYTHON=$TOOLS/ctok/bin/python
export TARE_VOCAB TARE_CTOK_PYTHON

# ctok takes its character classes from Python and from regex, so both are pinned.
if ! "$TARE_CTOK_PYTHON" -c 'import ctok' 2>/dev/null; then
    rm -rf "$TOOLS/ctok"
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$TOOLS/ctok" -c conda-forge python=3.12 pip
    else
        python3.12 -m venv "$TOOLS/ctok"
    fi
    "$TARE_CTOK_PYTHON" -m pip install --quiet "$TARE_VOCAB" regex==2026.12.23
fi

# No registry has the tool lists with published counts, so they are tested only where given.
if [[ -z ${TARE_CORPUS-} ]]; then
    echo "TARE_CORPUS is not set: the tests against published counts are skipped"
    SKIPS+=(--skip corpus::)
fi

# The same holds for the real requests with their bills, which are looked for beside the checkout.
if [[ -z ${TARE_BILLED-} && -f ../shared/billed/requests.ndjson ]]; then
    TARE_BILLED=$(realpath ../shared/billed/requests.ndjson)
fi
export TARE_BILLED
if [[ -z ${TARE_BILLED-} ]]; then
    echo "TARE_BILLED is not set: the tests against billed requests are skipped"
    SKIPS+=(--skip billed::)
fi
