# Sourced by .ci/run: `run_stages FOLDER STAGE...` runs shell functions, two at a time, in the order given.
# A stage stops at its first failing command, and its output is printed in one piece when it ends. The other stages
# still run, and the result is a failure unless every one passed.

STAGES_AT_ONCE=2

run_stage() {
    local folder=$1 stage=$2 started=$SECONDS
    echo "=== $stage: started"
    # Bash ignores `set -e` in a command whose status is tested, so the stage must not stand in an `if` or before `||`.
    set +e
    (set -e; "$stage") >"$folder/$stage.log" 2>&1
    local status=$? outcome=passed
    [ "$status" -eq 0 ] || outcome=FAILED
    echo "=== $stage: $outcome in $((SECONDS - started)) s" | tee -a "$folder/$stage.log" >"$folder/$stage.$outcome"
    flock "$folder" cat <(echo "=== $stage: output") "$folder/$stage.log"
}

run_stages() {
    local folder=$1 stage failed=0
    shift
    for stage in "$@"; do
        while [ "$(jobs -pr | wc -l)" -ge "$STAGES_AT_ONCE" ]; do
            wait -n || true
        done
        run_stage "$folder" "$stage" &
    done
    wait

    echo "=== Summary, after $SECONDS s"
    for stage in "$@"; do
        if [ -f "$folder/$stage.passed" ]; then
            cat "$folder/$stage.passed"
        else
            failed=1
            cat "$folder/$stage.FAILED" || true
        fi
    done
    return "$failed"
}
