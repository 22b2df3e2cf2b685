# Sourced by .ci/run: the two ends of the versions that pyproject.toml allows, and the platforms that CI cannot run.

OLDEST_PYTHON=3.11
export UV_PYTHON_DOWNLOADS=never

# `find_python REQUEST` prints the newest installed Python that fits. pyenv keeps all but one off the PATH.
find_python() {
    local path=$PATH found
    if command -v pyenv >/dev/null; then
        path=$(printf '%s:' "$(pyenv root)"/versions/*/bin)$path
    fi
    found=$(PATH=$path uv python list "$1" --only-installed --output-format json 2>/dev/null)
    python3 -c 'import json, sys; print(json.load(sys.stdin)[0]["path"])' <<<"$found" ||
        { echo "CI needs Python $1, and there is none." >&2 && return 1; }
}

# Each of our own dependencies at its floor. The test tools are the newest that go with those.
install_lowest() {
    local python
    python=$(find_python "$OLDEST_PYTHON")
    uv venv --quiet --python "$python" "$1"
    uv pip compile pyproject.toml --quiet --python "$1" --extra all --resolution lowest-direct --no-deps \
        --output-file "$1/floors.txt" >/dev/null
    uv pip install --quiet --python "$1" --refresh-package hornbeam --constraint "$1/floors.txt" ".[test]"
    print_versions "$1"
}

# Without --refresh-package, uv would reuse its last build of hornbeam until pyproject.toml changes.
install_newest() {
    local python
    python=$(find_python ">=$OLDEST_PYTHON")
    uv venv --quiet --python "$python" "$1"
    uv pip install --quiet --python "$1" --refresh-package hornbeam ".[test,lint,docs]"
    print_versions "$1"
}

print_versions() {
    "$1/bin/python" --version
    uv pip freeze --quiet --python "$1" | grep -E '^(numba|numpy|pandas|polars|rich|scikit-learn)==' | xargs
}

# Every dependency has a wheel, so that no user needs a compiler. liac-arff has none, but is plain Python.
other_platforms() {
    local newest platform python
    newest=$(python -c 'import platform; print(platform.python_version())')
    for platform in x86_64-pc-windows-msvc x86_64-apple-darwin aarch64-apple-darwin; do
        for python in "$OLDEST_PYTHON" "$newest"; do
            echo -n "$platform, Python $python: "
            uv pip compile pyproject.toml --quiet --extra all --only-binary :all: --no-binary liac-arff \
                --python-platform "$platform" --python-version "$python" | grep '^numba=='
        done
    done
}
