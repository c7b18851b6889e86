# ./dev demo: compiles a model with a custom op, then runs it without PyTorch and checks the answer.
source "$(dirname "$0")/common.sh"

(($# == 0)) || usage_error "demo takes no arguments"
folder=$CACHE/demo

env_prefix build >/dev/null
say "[1/3] compiling examples/nms/detector.py with PyTorch $DEFAULT_TORCH, in the background"
"$ROOT/dev" python -W ignore::FutureWarning "$ROOT/examples/nms/detector.py" "$folder" &

say "[2/3] building aoti, and examples/nms/nms_op.cc as a plugin (a few minutes the first time)"
"$ROOT/dev" bazel build --show_result=0 //aoti_runner/cli:aoti //examples/nms:libnms_op.so
aoti=$ROOT/bazel-bin/aoti_runner/cli/aoti
plugin=$ROOT/bazel-bin/examples/nms/libnms_op.so
wait $! || die "PyTorch could not compile the model"

say "[3/3] running it with aoti, and comparing with eager PyTorch's answer"
command=("$aoti" run "$folder/model.pt2" --ops "$plugin" -i "$folder/inputs.safetensors"
  --expect "$folder/eager.safetensors")
echo "\$ ${command[*]}"
# The dynamic linker logs every library that it starts, those opened later included.
rm -f "$folder"/linker.*
env -i LD_DEBUG=libs LD_DEBUG_OUTPUT="$folder/linker" "${command[@]}" ||
  die "the run failed, or its answer is not eager PyTorch's"
libraries=$(sed -n 's|.*calling init: .*/\(lib[^/]*\)$|\1|p' "$folder"/linker.* | sort -u | xargs)
say "libraries in that process: $libraries"
[[ ! $libraries =~ lib(torch|c10|python) ]] || die "the process loaded PyTorch"

say "aoti matches eager PyTorch, with no libtorch and no Python. To explore:"
echo "  $aoti inspect $folder/model.pt2"
echo "  $aoti ops stub $folder/model.pt2"
echo "  $aoti bench $folder/model.pt2 --ops $plugin -i $folder/inputs.safetensors"
